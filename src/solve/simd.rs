//! Eight words at a time, with the instructions chosen at run time.

use super::score::{NONE, Score, Scores};
use crate::format::codec::simd;

/// The cells of the last two pieces: word `a`, bit `b` has them on squares `a` and `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(64))]
pub(super) struct Row(pub [u64; 64]);

impl Row {
    pub const EMPTY: Self = Self([0; 64]);
}

/// One rank of a [`Row`], and the few other operations that gain from special instructions.
pub(super) trait Lanes: Copy {
    fn splat(word: u64) -> Self;
    fn load(row: &Row, rank: usize) -> Self;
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

    /// The cells that hold `score`.
    fn cells_with(scores: &Scores, score: Score) -> u64;
    /// Raises the scores of `cells` to at least `score`.
    fn raise(scores: &mut Scores, cells: u64, score: Score);
    /// Gives the cells outside `cells` the score `NONE`.
    fn keep(scores: &mut Scores, cells: u64);
    /// Which bytes of `word` are not zero, and those bytes moved together.
    fn squeeze(word: u64) -> (u8, u64);
    /// The inverse of `squeeze`. Surplus bytes of `packed` are ignored.
    fn spread(present: u8, packed: u64) -> u64;

    #[inline(always)]
    fn add_to(self, row: &mut Row, rank: usize) {
        self.or(Self::load(row, rank)).store(row, rank);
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
    fn splat(word: u64) -> Self {
        Self([word; 8])
    }
    #[inline(always)]
    fn load(row: &Row, rank: usize) -> Self {
        Self(row.0.as_chunks().0[rank])
    }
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
    #[inline(always)]
    fn cells_with(scores: &Scores, score: Score) -> u64 {
        crate::chess::squares_where(scores, |held| held == score)
    }
    #[inline(always)]
    fn raise(scores: &mut Scores, cells: u64, score: Score) {
        for cell in crate::chess::squares_of(cells).map(usize::from) {
            scores[cell] = scores[cell].max(score);
        }
    }
    #[inline(always)]
    fn keep(scores: &mut Scores, cells: u64) {
        crate::chess::squares_of(!cells).for_each(|cell| scores[usize::from(cell)] = NONE);
    }
    #[inline(always)]
    fn squeeze(word: u64) -> (u8, u64) {
        let bytes = word.to_le_bytes().into_iter().rev();
        bytes.fold((0, 0), |(present, packed), byte| {
            let kept = u8::from(byte != 0);
            (present << 1 | kept, packed << (8 * kept) | u64::from(byte))
        })
    }
    #[inline(always)]
    fn spread(present: u8, mut packed: u64) -> u64 {
        (0..8).fold(0, |word, i| {
            let kept = u64::from(present >> i & 1);
            let byte = packed & (0xff * kept);
            packed >>= 8 * kept;
            word | byte << (8 * i)
        })
    }
}

/// The lanes that go with a set of kernels.
pub(super) trait SolverKernels {
    type Lanes: Lanes;
}

impl SolverKernels for simd::Plain {
    type Lanes = PlainLanes;
}

#[cfg(target_arch = "x86_64")]
impl SolverKernels for simd::Avx2 {
    type Lanes = super::avx2::Avx2Lanes;
}

#[cfg(target_arch = "x86_64")]
impl SolverKernels for simd::Avx512 {
    type Lanes = super::avx512::Avx512Lanes;
}

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
impl SolverKernels for simd::Neon {
    type Lanes = super::neon::NeonLanes;
}

/// Defines a function whose body, generic over `V: Lanes`, runs with the process's kernels.
macro_rules! dispatch {
    ($(#[$doc:meta])* $vis:vis fn $name:ident<$lanes:ident>($($arg:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block) => {
        $(#[$doc])*
        #[allow(clippy::extra_unused_type_parameters)]
        $vis fn $name($($arg: $type),*) $(-> $result)? {
            use $crate::solve::simd::{Lanes, SolverKernels};
            #[inline(always)]
            fn generic<$lanes: Lanes>($($arg: $type),*) $(-> $result)? $body
            #[inline(always)]
            fn with<K: SolverKernels>(_: K, $($arg: $type),*) $(-> $result)? {
                generic::<K::Lanes>($($arg),*)
            }
            $crate::with_kernels!(|kernels| with(kernels, $($arg),*))
        }
    };
}
pub(super) use dispatch;
