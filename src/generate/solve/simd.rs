//! Eight words at a time, with the instructions chosen at run time.

use endbase_core::processor::{InstructionSet, Plain};

use super::score::{NONE, Score, Scores};

/// The cells of the last two pieces: word `a`, bit `b` has them on squares `a` and `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(64))]
pub(super) struct Row(pub [u64; 64]);

impl Row {
    pub const EMPTY: Self = Self([0; 64]);
}

/// One rank of a [`Row`].
pub(super) trait Lanes: Copy {
    fn store(self, row: &mut Row, rank: usize);
    fn or(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    /// Shifts each word towards its high bits, or its low ones if `by` is negative.
    fn shift_bits(self, by: i32) -> Self;
    /// Lane `i` becomes lane `i + by`, or zero if there is none.
    fn shift_lanes(self, by: i32) -> Self;
    /// Zeroes the lanes whose bit in `lanes` is clear.
    fn keep_lanes(self, lanes: u8) -> Self;
    fn nonzero_lanes(self) -> u8;
}

/// The solver's operations in one set of instructions. They take the set, since that is the proof
/// that the processor can run them.
pub(super) trait SolverKernels: InstructionSet {
    type Lanes: Lanes;

    fn splat(self, word: u64) -> Self::Lanes;
    fn load(self, row: &Row, rank: usize) -> Self::Lanes;
    /// The cells that hold `score`.
    fn cells_with(self, scores: &Scores, score: Score) -> u64;
    /// Raises the scores of `cells` to at least `score`.
    fn raise(self, scores: &mut Scores, cells: u64, score: Score);
    /// Gives the cells outside `cells` the score `NONE`.
    fn keep(self, scores: &mut Scores, cells: u64);
    /// Which bytes of `word` are not zero, and those bytes moved together.
    fn squeeze(self, word: u64) -> (u8, u64);
    /// The inverse of `squeeze`. Surplus bytes of `packed` are ignored.
    fn spread(self, present: u8, packed: u64) -> u64;

    #[inline(always)]
    fn add(self, lanes: Self::Lanes, row: &mut Row, rank: usize) {
        lanes.or(self.load(row, rank)).store(row, rank);
    }
}

/// Portable lanes, which the compiler vectorises as far as the target allows.
#[derive(Clone, Copy)]
pub(super) struct PlainLanes([u64; 8]);

impl PlainLanes {
    #[inline(always)]
    fn each(lane: impl Fn(usize) -> u64) -> Self {
        Self([
            lane(0),
            lane(1),
            lane(2),
            lane(3),
            lane(4),
            lane(5),
            lane(6),
            lane(7),
        ])
    }
}

impl Lanes for PlainLanes {
    #[inline(always)]
    fn store(self, row: &mut Row, rank: usize) {
        row.0.as_chunks_mut().0[rank] = self.0;
    }
    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self::each(|i| self.0[i] | other.0[i])
    }
    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self::each(|i| self.0[i] & other.0[i])
    }
    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self::each(|i| self.0[i] ^ other.0[i])
    }
    #[inline(always)]
    fn shift_bits(self, by: i32) -> Self {
        Self::each(|i| {
            if by >= 0 {
                self.0[i] << by
            } else {
                self.0[i] >> -by
            }
        })
    }
    #[inline(always)]
    fn shift_lanes(self, by: i32) -> Self {
        Self::each(|i| *self.0.get(i.wrapping_add_signed(by as isize)).unwrap_or(&0))
    }
    #[inline(always)]
    fn keep_lanes(self, lanes: u8) -> Self {
        Self::each(|i| self.0[i] & u64::from(lanes >> i & 1).wrapping_neg())
    }
    #[inline(always)]
    fn nonzero_lanes(self) -> u8 {
        (0..8).fold(0, |lanes, i| lanes | u8::from(self.0[i] != 0) << i)
    }
}

impl SolverKernels for Plain {
    type Lanes = PlainLanes;

    #[inline(always)]
    fn splat(self, word: u64) -> PlainLanes {
        PlainLanes([word; 8])
    }
    #[inline(always)]
    fn load(self, row: &Row, rank: usize) -> PlainLanes {
        PlainLanes(row.0.as_chunks().0[rank])
    }
    #[inline(always)]
    fn cells_with(self, scores: &Scores, score: Score) -> u64 {
        endbase_core::chess::squares_where(scores, |held| held == score)
    }
    #[inline(always)]
    fn raise(self, scores: &mut Scores, cells: u64, score: Score) {
        for cell in endbase_core::chess::squares_of(cells).map(usize::from) {
            scores[cell] = scores[cell].max(score);
        }
    }
    #[inline(always)]
    fn keep(self, scores: &mut Scores, cells: u64) {
        endbase_core::chess::squares_of(!cells).for_each(|cell| scores[usize::from(cell)] = NONE);
    }
    #[inline(always)]
    fn squeeze(self, word: u64) -> (u8, u64) {
        let bytes = word.to_le_bytes().into_iter().rev();
        bytes.fold((0, 0), |(present, packed), byte| {
            let kept = u8::from(byte != 0);
            (present << 1 | kept, packed << (8 * kept) | u64::from(byte))
        })
    }
    #[inline(always)]
    fn spread(self, present: u8, mut packed: u64) -> u64 {
        (0..8).fold(0, |word, i| {
            let kept = u64::from(present >> i & 1);
            let byte = packed & (0xff * kept);
            packed >>= 8 * kept;
            word | byte << (8 * i)
        })
    }
}

/// Defines a function whose body runs with the process's [`SolverKernels`], under the name in
/// angle brackets.
macro_rules! dispatch {
    ($(#[$doc:meta])* $vis:vis fn $name:ident<$kernels:tt>($($arg:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block) => {
        $(#[$doc])*
        $vis fn $name($($arg: $type),*) $(-> $result)? {
            use $crate::solve::simd::SolverKernels;
            #[inline(always)]
            fn generic($kernels: impl SolverKernels, $($arg: $type),*) $(-> $result)? $body
            endbase_core::with_kernels!(|kernels| generic(kernels, $($arg),*))
        }
    };
}
pub(super) use dispatch;
