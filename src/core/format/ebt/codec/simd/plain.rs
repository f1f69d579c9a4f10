//! Kernels for any processor, which the others are compared with.

use super::Kernels;
use crate::format::Racy;
use crate::format::codec::shape::{
    Activity, HIDDEN, HIDDEN_BIASES, HIDDEN_MAX, HIDDEN_SHIFT, HIDDEN_WEIGHTS, MAX_POSITION_ROWS,
    MAX_WIDTH, OUTPUT_BIASES, OUTPUT_SHIFT, Row, Scores, Shape, Sums, UNIT_MAX, UNIT_SHIFT,
};
use crate::index::Squares;
use crate::processor::Plain;

impl Kernels for Plain {
    #[inline(always)]
    fn position_rows(
        self,
        shape: &Shape,
        pieces: usize,
        squares: &Squares,
        rows: &mut [Row; MAX_POSITION_ROWS],
    ) {
        for piece in 0..pieces {
            shape.piece_rows(
                piece,
                0..piece,
                squares,
                &mut rows[piece * (piece + 1) / 2..],
            );
        }
    }

    fn add_rows(self, width: usize, table: Racy, start: &Sums, rows: &[Row], sums: &mut Sums) {
        *sums = *start;
        let weights = &mut [0; MAX_WIDTH][..width];
        for &row in rows {
            table.skip(row as usize).copy_to(weights);
            for (sum, &weight) in sums.0.iter_mut().zip(&*weights) {
                *sum = sum.wrapping_add(i16::from(weight) - 128);
            }
        }
    }

    fn scores(
        self,
        width: usize,
        head: Racy,
        table: Racy,
        partial: &[&Sums],
        rows: &[Row],
        activity: &mut Activity,
    ) -> Scores {
        let mut sums = Sums::ZERO;
        self.add_rows(width, table, &Sums::ZERO, rows, &mut sums);
        for part in partial {
            for (sum, &more) in sums.0.iter_mut().zip(&part.0) {
                *sum = sum.wrapping_add(more);
            }
        }
        let units = sums.0.map(|sum| (sum >> UNIT_SHIFT).clamp(0, UNIT_MAX));
        let mut products = [0i32; 4 * HIDDEN];
        for (group, units) in units[..width].as_chunks::<4>().0.iter().enumerate() {
            let weights: &[u8; 4 * HIDDEN] = &head.array(HIDDEN_WEIGHTS + group * 4 * HIDDEN);
            for (at, (product, &weight)) in products.iter_mut().zip(weights).enumerate() {
                *product += i32::from(i16::from(weight as i8) * units[at % 4]);
            }
        }
        let number = |at: usize| i32::from(head.u16(at) as i16);
        let hidden: [i32; HIDDEN] = std::array::from_fn(|at| {
            let sum: i32 = products[4 * at..][..4].iter().sum();
            ((sum >> HIDDEN_SHIFT) + number(HIDDEN_BIASES + 2 * at)).clamp(0, HIDDEN_MAX.into())
        });
        *activity = Activity {
            units: units.map(|unit| unit as u8),
            hidden: hidden.map(|unit| unit as i16),
        };
        std::array::from_fn(|output| {
            let terms = (0..HIDDEN).map(|at| hidden[at] * number(Shape::output_weight(at, output)));
            (terms.sum::<i32>() >> OUTPUT_SHIFT) + number(OUTPUT_BIASES + 2 * output)
        })
    }

    #[inline(always)]
    fn prefetch(self, _: Racy, _: usize) {}

    fn least_four(self, keys: &[u16; 64]) -> [u16; 4] {
        let mut floor = 0;
        std::array::from_fn(|_| {
            let least = keys
                .iter()
                .fold(u16::MAX, |least, &key| least.min(key.wrapping_sub(floor)))
                .wrapping_add(floor);
            floor = least.saturating_add(1);
            least
        })
    }

    #[inline(always)]
    fn first_within(self, numbers: &[u16; 32], low: u16, span: u16) -> usize {
        let is_within = |number: &u16| number.wrapping_sub(low) <= span;
        numbers.iter().position(is_within).unwrap_or(32)
    }

    fn convolve(self, key: u128, window: [u64; 3], bits: u32) -> u64 {
        let [low, middle, high] = window.map(u128::from);
        let (taps, below) = (key.reverse_bits(), middle << 64 | low);
        (0..bits).fold(0, |word, bit| {
            let shifted = below >> (bit + 1) | high << (127 - bit);
            word | u64::from((taps & shifted).count_ones() & 1) << bit
        })
    }
}
