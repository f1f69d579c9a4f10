//! Each set of kernels that the processor can run, against the plain one.

use endbase_core::format::codec::network::{
    Activity, BlockSums, MAX_POSITION_ROWS, Network, OUTPUT_BIASES, Shape,
};
use endbase_core::format::codec::outcome::{PAGE_STARTS, Ribbon};
use endbase_core::format::codec::simd::Kernels;
use endbase_core::format::{PAYLOAD_BYTES, Racy};
use endbase_core::index::{MAX_PIECES, Squares};
use endbase_core::processor::{Chosen, Plain};
use endbase_core::with_kernels;

#[test]
fn whole_and_incremental_evaluation_agree_on_any_weights() {
    for chosen in Chosen::at_hand() {
        with_kernels!(chosen, |kernels| compare_networks(kernels));
    }
}

fn compare_networks(kernels: impl Kernels) {
    let mut random = fastrand::Rng::with_seed(3);
    for trial in 0..60 {
        let shape = Shape {
            pieces: random.usize(3..=MAX_PIECES),
            width: 32 << (trial % 3),
            position_stride: random.usize(..256),
            context_stride: random.usize(..256),
            context_rows: 40,
        };
        let mut model = shape.blank_network();
        let (weights, head) = (
            &mut model[OUTPUT_BIASES..],
            shape.head_len() - OUTPUT_BIASES,
        );
        match trial / 3 % 4 {
            0 => weights.fill_with(|| [0x7f, 0x80, 0xff][random.usize(..3)]),
            // Every product and every sum is at its bound.
            1 => {
                weights.fill(0xff);
                weights[..head].fill([0x7f, 0x80][random.usize(..2)]);
            }
            _ => random.fill(weights),
        }
        let network = Network::parse(&model, shape.pieces).unwrap().0;
        let squares: Squares = std::array::from_fn(|_| random.u8(..64));
        let [first, second] = [2, 1].map(|back| usize::from(squares[shape.pieces - back]));
        let [mut rows, mut found] = [[0; MAX_POSITION_ROWS]; 2];
        let count = network.position_rows(Plain, shape.pieces, &squares, &mut rows);
        network.position_rows(kernels, shape.pieces, &squares, &mut found);
        assert_eq!(found[..count], rows[..count]);

        let mut rows = rows[..count].to_vec();
        rows.extend((0..30).map(|_| shape.context_row(random.usize(..40))));
        let [mut plain_activity, mut activity] = [Activity::NONE; 2];
        let wanted = network.trace(Plain, &[], &rows, &mut plain_activity);
        assert_eq!(network.trace(kernels, &[], &rows, &mut activity), wanted);
        assert_eq!(activity.hidden, plain_activity.hidden);
        assert_eq!(
            activity.units[..shape.width],
            plain_activity.units[..shape.width]
        );

        let mut sums = BlockSums::new(kernels, &network, &squares, &rows[count..=count]);
        sums.place_first(first);
        let rest = [&[sums.inner_row(first, second)], &rows[count + 1..]].concat();
        assert_eq!(sums.scores(second, &rest), wanted);

        let (line, mut scores) = (
            Vec::from_iter((0..64).filter(|_| random.usize(..60) < trial)),
            [[0; 64]; 5],
        );
        sums.line_scores(&line, &mut scores);
        for (at, second) in line.into_iter().map(usize::from).enumerate() {
            let wanted = sums.scores(second, &[sums.inner_row(first, second)]);
            assert_eq!(scores.map(|scores| scores[at]), wanted[..5]);
        }
    }
}

#[test]
fn ribbons_agree() {
    let mut random = fastrand::Rng::with_seed(4);
    let payload: [u8; PAYLOAD_BYTES] = std::array::from_fn(|_| random.u8(..));
    let (payload, sets) = (Racy::from(&payload), Chosen::at_hand());
    for split in [0, 1, 2000, PAGE_STARTS] {
        for ribbon in Ribbon::pair(split, [7, 255]) {
            for cell in (0..500).map(|_| random.u64(..1 << 44)) {
                let wanted = ribbon.word(Plain, payload, cell, 64);
                for &chosen in &sets {
                    let word =
                        with_kernels!(chosen, |kernels| ribbon.word(kernels, payload, cell, 64));
                    assert_eq!(word, wanted, "{chosen:?}");
                }
            }
        }
    }
}

#[test]
fn searches_agree_with_sorting_and_scanning() {
    let (mut random, sets) = (fastrand::Rng::with_seed(6), Chosen::at_hand());
    for present in (0..5000).map(|trial| trial % 65) {
        let keys = std::array::from_fn(|square| match random.usize(..64) < present {
            true => [0, random.u16(..1023), 1022][random.usize(..3)] << 6 | square as u16,
            false => u16::MAX,
        });
        let mut sorted = keys;
        sorted.sort();
        let numbers: [u16; 32] = std::array::from_fn(|_| random.u16(..60));
        let (low, span) = (random.u16(..60), random.u16(..4));
        let first = numbers
            .iter()
            .position(|number| (low..=low + span).contains(number));
        for &chosen in &sets {
            with_kernels!(chosen, |kernels| {
                assert_eq!(kernels.least_four(&keys), sorted[..4], "{chosen:?}");
                assert_eq!(
                    kernels.first_within(&numbers, low, span),
                    first.unwrap_or(32),
                    "{chosen:?}"
                );
            });
        }
    }
}
