//! Records and models that break one rule each.

use std::collections::BTreeMap;

use endbase::format::PAYLOAD_BYTES;
use endbase::format::codec::context::SYMBOL_ROWS;
use endbase::format::codec::network::OUTPUT_BIASES;
use endbase::index::BLOCK_CELLS;
use endbase::{Color, Layer};

use super::Maker;
use super::codecs::{AXES_BYTES, CONTEXT, OUTCOME, sequence, shape};
use super::draft::*;
use super::invalid::{KNIGHT, ROOK};
use super::valid::drawn;

use Color::{Black, White};
use Layer::{Dtm, Wdl};

pub fn make(maker: &mut Maker) {
    broken_records(maker);
    broken_models(maker);
}

/// KNvK with another stream for White's WDL.
fn drawn_by(stream: Section) -> Draft {
    let mut draft = drawn();
    draft.sections[0] = stream;
    draft
}

/// KRvK in which the context codec gives White's DTM as 9, from a record of `record_bytes`.
fn sure_context(symbols: usize, record_bytes: usize, surplus: usize) -> Vec<u8> {
    let mut model =
        shape(&"KkR".parse().unwrap(), [32, 0, 0], SYMBOL_ROWS + symbols).blank_network();
    put(
        &mut model,
        OUTPUT_BIASES,
        [-2000i16, 2000].map(i16::to_le_bytes).as_flattened(),
    );
    model.extend(
        [
            vec![0; AXES_BYTES],
            [9, 0].repeat(symbols),
            vec![0; surplus],
        ]
        .concat(),
    );
    let records = BTreeMap::from([(0, vec![0x80; record_bytes])]);
    let dtm = Section {
        model,
        ..Section::stream(Dtm, White, CONTEXT, "KkR").with_records(&records)
    };
    let outcomes =
        [(White, 4), (Black, 0)].map(|(side, number)| Section::constant(Wdl, side, "KkR", number));
    Draft::new("KRvK", outcomes).with(dtm).bytes()
}

fn broken_records(maker: &mut Maker) {
    let stream = || Section::stream(Wdl, White, LZ4, "KkN");
    let page = |payload: &[u8]| {
        drawn_by(Section {
            pages: vec![(0, payload.to_vec())],
            ..stream()
        })
        .bytes()
    };
    let record = |record: Vec<u8>| drawn_by(stream().with_records(&BTreeMap::from([(0, record)])));
    let draws = |first: usize, distance: u16, total: usize| {
        let sequences = [
            sequence(&vec![2; first], Some((distance, total - first - 12))),
            sequence(&[2; 12], None),
        ];
        record(sequences.concat()).bytes()
    };
    let two_pages = record(sequence(&[2; BLOCK_CELLS], None));
    let one_page_less = two_pages.edited(|space| {
        put_u64(space, entry(0) + EXTENT_LENGTH, 8);
        put_u64(space, entry(0) + OWN_PAGES, 1);
    });
    let mut cut = sequence(&[2; BLOCK_CELLS + 1], None);
    cut.pop();
    for (rule, what, bytes) in [
        (
            "K1",
            "constant of three bytes",
            drawn_by(Section {
                model: vec![2, 0, 0],
                ..drawn().sections.remove(0)
            })
            .bytes(),
        ),
        ("K2", "carry fills the page", page(&[0xfa, 0x0f])),
        (
            "K2",
            "length of ten bytes",
            page(&[&[0, 0, 0x81][..], &[0x80; 8], &[0, 2]].concat()),
        ),
        ("K4", "record past the last page", one_page_less),
        (
            "K5",
            "wrong carry",
            two_pages.edited(|space| space[2 * PAYLOAD_BYTES] += 1),
        ),
        ("K6", "literals cut short", record(cut).bytes()),
        (
            "K6",
            "no last sequence",
            record(sequence(&[2], Some((1, BLOCK_CELLS - 1)))).bytes(),
        ),
        ("K6", "distance of 0", draws(4000, 0, BLOCK_CELLS)),
        (
            "K6",
            "distance before the start",
            draws(4000, 4001, BLOCK_CELLS),
        ),
        ("K6", "4095 bytes", draws(1, 1, BLOCK_CELLS - 1)),
        ("K6", "4097 bytes", draws(1, 1, BLOCK_CELLS + 1)),
        ("K6", "12288 bytes", draws(1, 1, 3 * BLOCK_CELLS)),
    ] {
        maker.invalid(rule, what, KNIGHT, bytes);
    }
    let in_block_1 = "8/8/8/3k4/8/8/8/NK6 w - - 0 1";
    maker.invalid(
        "K2",
        "earlier record past the page",
        in_block_1,
        page(&[0, 0, 0xa8, 0x46]),
    );
    maker.invalid(
        "K3",
        "record of 16384 bytes",
        ROOK,
        sure_context(1, 16384, 0),
    );
}

fn broken_models(maker: &mut Maker) {
    let sure_of_a_draw = |width, context_rows, edit: &dyn Fn(&mut Vec<u8>)| {
        let mut model = shape(&"KkN".parse().unwrap(), [width, 1, 1], context_rows).blank_network();
        put(&mut model, OUTPUT_BIASES + 4, &2000i16.to_le_bytes());
        model.extend([0; 4]);
        edit(&mut model);
        let pages = vec![(0, Vec::new())];
        drawn_by(Section {
            model,
            pages,
            ..Section::stream(Wdl, White, OUTCOME, "KkN")
        })
        .bytes()
    };
    let wide_split = |model: &mut Vec<u8>| {
        let entry = model.len() - 4;
        put(model, entry, &4045u16.to_le_bytes());
    };
    for (rule, what, bytes) in [
        ("K7", "width of 96", sure_of_a_draw(96, 1, &|_| {})),
        ("K8", "no model", sure_of_a_draw(32, 1, &Vec::clear)),
        (
            "K8",
            "rows cut short",
            sure_of_a_draw(32, 1, &|model| model.truncate(model.len() - 5)),
        ),
        ("K9", "two context rows", sure_of_a_draw(32, 2, &|_| {})),
        (
            "K9",
            "one entry too many",
            sure_of_a_draw(32, 1, &|model| model.extend([0; 4])),
        ),
        ("K10", "split of 4045", sure_of_a_draw(32, 1, &wide_split)),
    ] {
        maker.invalid(rule, what, KNIGHT, bytes);
    }
    for (what, symbols, surplus) in [
        ("no symbols", 0, 0),
        ("4097 symbols", 4097, 0),
        ("byte after the values", 1, 1),
    ] {
        maker.invalid("K11", what, ROOK, sure_context(symbols, 4, surplus));
    }
}
