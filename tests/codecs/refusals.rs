//! Streams that pass their checksums and are nonsense.

use endbase::ErrorKind;
use endbase_core::format::PAYLOAD_BYTES;
use endbase_core::format::codec::network::Shape;
use endbase_core::format::codec::{Codec, lz4};

use crate::loose::{Loose, example_distances, example_outcomes, record_page};

fn assert_refused(stream: &Loose, block: u64, cause: &str) {
    for error in [
        stream.block(block).err(),
        stream.cell(4096 * block + 136).err(),
    ] {
        let error = error.unwrap_or_else(|| panic!("not refused: {cause}"));
        assert_eq!(error.kind(), ErrorKind::CorruptTable);
        assert!(error.to_string().contains(cause), "{error}");
    }
}

fn changed(mut stream: Loose, change: impl FnOnce(&mut Vec<u8>)) -> Loose {
    change(&mut stream.model);
    stream
}

fn lz4_stream(pages: Vec<(u64, Vec<u8>)>) -> Loose {
    Loose {
        codec: Codec::Lz4,
        order: "KkR",
        model: Vec::new(),
        pages,
    }
}

/// Rules K1, K7, K8, K9, K10, K11.
#[test]
fn malformed_models_are_refused() {
    let constant = Loose {
        codec: Codec::Constant,
        ..lz4_stream(Vec::new())
    };
    assert_refused(&changed(constant, |model| model.push(1)), 0, "two bytes");
    for example in [example_outcomes, example_distances] {
        assert_refused(&changed(example(), |model| model[0] = 48), 0, "width");
        for len in [0, 5, 400, 2000] {
            assert_refused(
                &changed(example(), |model| model.truncate(len)),
                0,
                "shorter",
            );
        }
        assert_refused(&changed(example(), |model| model.push(0)), 0, "add up");
        assert_refused(
            &changed(example(), |model| model[4..6].fill(0)),
            0,
            "add up",
        );
    }
    let with_split = |split: u16| {
        changed(example_outcomes(), |model| {
            let entry = model.len() - 4;
            model[entry..][..2].copy_from_slice(&split.to_le_bytes());
        })
    };
    assert!(with_split(4044).block(0).is_ok());
    assert_refused(&with_split(4045), 0, "outside its page");
}

/// Rules K2, K3, K4, K5, K6.
#[test]
fn malformed_records_are_refused() {
    for start in [
        &[0xfa, 0x0f][..],
        &[0, 0, 0x80, 0x80, 0x01],
        &[0, 0, 0xa8, 0x46],
    ] {
        assert_refused(&lz4_stream(vec![(0, start.to_vec())]), 0, "past its page");
    }
    let pages = vec![(0, vec![0, 0, 0xa8, 0x46]), (4096, vec![0xf9, 0x0f])];
    assert_refused(&lz4_stream(pages), 0, "wrong number of bytes");

    let record = lz4::encode(&std::array::from_fn(|at| at as u16 % 7));
    assert_eq!(
        lz4_stream(vec![record_page(&record)]).cell(136),
        Ok(136 % 7)
    );
    let cut = &record[..record.len() - 1];
    for record in [cut, &[0x10, 1, 0, 0, 0], &[0x10, 1, 2, 0, 0], &[0x20, 1, 2]] {
        assert_refused(&lz4_stream(vec![record_page(record)]), 0, "LZ4");
    }
}

/// Noise, or the bytes that make sums largest.
fn wild_bytes(random: &mut fastrand::Rng, len: usize) -> Vec<u8> {
    let kind = random.u8(..4);
    let byte = |_| match kind {
        0 => [0, 0x7f, 0x80, 0xff][random.usize(..4)],
        1 => 0xff,
        _ => random.u8(..),
    };
    (0..len).map(byte).collect()
}

#[test]
fn any_weights_and_pages_give_numbers_and_any_damage_an_answer() {
    let mut random = fastrand::Rng::with_seed(7);
    for trial in 0..120 {
        let order = ["QkK", "PKk", "KkNN", "PpKkRR", "KkQRBnn"][trial % 5];
        let symbols = [0, 1, 0, 2, 0, 300, 0, 4096][trial % 8];
        let shape = Shape {
            pieces: order.len(),
            width: 32 << (trial % 3),
            position_stride: random.usize(..256),
            context_stride: random.usize(..256),
            context_rows: if symbols == 0 { 1 } else { 442 + symbols },
        };
        let mut model = shape.blank_network();
        model.truncate(6);
        model.extend(wild_bytes(&mut random, shape.head_len() - 6));
        model.extend(wild_bytes(&mut random, shape.rows_len()));
        let (codec, pages) = if symbols == 0 {
            model.extend(
                (0..3).flat_map(|_| (random.u32(..) << 16 | random.u32(..=4044)).to_le_bytes()),
            );
            let page = |first_cell| (first_cell, wild_bytes(&mut random, PAYLOAD_BYTES));
            (
                Codec::Outcome,
                [0, 4096 * 9 + 1000, 4096 * 9 + 1001].map(page).to_vec(),
            )
        } else {
            model.extend(wild_bytes(&mut random, 276 + 2 * symbols));
            let (_, page) = record_page(&wild_bytes(&mut random, 3000));
            (Codec::Context, vec![(4096 * 9, page)])
        };
        let mut stream = Loose {
            codec,
            order,
            model,
            pages,
        };
        let values = stream.block(9).unwrap();
        let live = stream.live_offsets(9);
        for &at in live.iter().step_by(if symbols == 0 { 97 } else { 4096 }) {
            assert_eq!(stream.cell(4096 * 9 + at as u64), Ok(values[at]));
            assert!(symbols > 0 || values[at] < 5);
        }

        stream.model[random.usize(..6)] = random.u8(..);
        stream.pages[0] = (
            random.u64(..) >> random.u32(..64),
            wild_bytes(&mut random, 50),
        );
        for error in [stream.block(9).err(), stream.cell(4096 * 9 + 5).err()]
            .into_iter()
            .flatten()
        {
            assert_eq!(error.kind(), ErrorKind::CorruptTable);
        }
    }
}
