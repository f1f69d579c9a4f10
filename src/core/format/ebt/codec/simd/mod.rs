//! The inner loops of the codecs, once for each set of instructions.
//!
//! Code that needs them is generic over [`Kernels`], and `with_kernels!` runs it with the best set
//! at hand.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon;
mod plain;

use super::shape::{
    Activity, BEARINGS, LineInputs, LineScores, MAX_POSITION_ROWS, Row, Scores, Shape, Sums,
};
use crate::format::Racy;
use crate::index::{MAX_PIECES, Squares};
use crate::processor::InstructionSet;

/// Every set gives the results of the portable one.
pub trait Kernels: InstructionSet {
    /// Writes the rows of the first `pieces` pieces, and may write more.
    fn position_rows(
        self,
        shape: &Shape,
        pieces: usize,
        squares: &Squares,
        rows: &mut [Row; MAX_POSITION_ROWS],
    );

    /// Makes `sums` the sum of `start` and these `rows` of `table`.
    fn add_rows(self, width: usize, table: Racy, start: &Sums, rows: &[Row], sums: &mut Sums);

    /// The scores of the network with this `head`, for `partial` and `rows` together.
    fn scores(
        self,
        width: usize,
        head: Racy,
        table: Racy,
        partial: &[&Sums],
        rows: &[Row],
        activity: &mut Activity,
    ) -> Scores;

    /// The first scores of each cell of `line`, in its order. It may write more.
    #[inline(always)]
    fn line_scores(
        self,
        width: usize,
        head: Racy,
        table: Racy,
        line: LineInputs,
        out: &mut LineScores,
    ) {
        let mut activity = Activity::NONE;
        for (at, &square) in line.squares.iter().enumerate() {
            let (partial, row) = line.parts(square);
            let scores = self.scores(width, head, table, &partial, &[row], &mut activity);
            for (out, score) in out.iter_mut().zip(scores) {
                out[at & 63] = score;
            }
        }
    }

    /// Starts to bring byte `at` of `bytes` into the cache.
    fn prefetch(self, bytes: Racy, at: usize);

    /// The four least of `keys`, which differ from each other unless they are `u16::MAX`.
    fn least_four(self, keys: &[u16; 64]) -> [u16; 4];

    /// The place of the first of `numbers` from `low` to `low + span`, or 32.
    fn first_within(self, numbers: &[u16; 32], low: u16, span: u16) -> usize;

    /// Bits 128 to 191 of the carry-less product of `key` and `window`. Only the first `bits` count.
    fn convolve(self, key: u128, window: [u64; 3], bits: u32) -> u64;
}

/// Each position row is a base, plus one byte of [`row_terms`], less another.
#[allow(dead_code, reason = "some processors have only the plain kernels")]
const ROW_TERMS: ([u8; 32], [u8; 32], [i32; 32]) = {
    const ZERO: u8 = 0x80;
    let (mut plus, mut minus, mut bases) = ([ZERO; 32], [ZERO; 32], [0; 32]);
    let (mut piece, mut at) = (0, 0);
    while piece < MAX_PIECES {
        (plus[at], bases[at]) = (8 + piece as u8, Shape::rows_before(piece) as i32);
        at += 1;
        let mut earlier = 0;
        while earlier < piece {
            (plus[at], minus[at]) = (piece as u8, earlier as u8);
            bases[at] = (Shape::rows_before(piece) + 64 + BEARINGS * earlier + BEARINGS / 2) as i32;
            (at, earlier) = (at + 1, earlier + 1);
        }
        piece += 1;
    }
    (plus, minus, bases)
};

/// The pieces' squares on a board 15 wide, and then their plain squares.
#[allow(dead_code, reason = "some processors have only the plain kernels")]
#[inline(always)]
fn row_terms(squares: &Squares) -> [u64; 2] {
    let squares = u64::from_le_bytes(*squares) & 0x3f3f_3f3f_3f3f_3f3f;
    [
        squares + 7 * (squares >> 3 & 0x0707_0707_0707_0707),
        squares,
    ]
}
