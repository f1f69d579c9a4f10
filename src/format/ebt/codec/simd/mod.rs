//! The inner loops of the codecs, once for each set of instructions.
//!
//! Code that needs them is generic over [`Kernels`], and [`with_kernels`] runs it with the best at
//! hand. A new set is a module here, a variant of [`Chosen`], an arm of that macro, and the
//! solver's lanes for it.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon;
mod plain;

use std::sync::LazyLock;

use super::network::{
    Activity, BEARINGS, Line, LineScores, MAX_POSITION_ROWS, Row, Scores, Shape, Sums,
};
use crate::format::Racy;
use crate::index::{MAX_PIECES, Squares};

#[cfg(target_arch = "x86_64")]
pub use avx2::Avx2;
#[cfg(target_arch = "x86_64")]
pub use avx512::Avx512;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
pub use neon::Neon;
pub use plain::Plain;

/// A value proves that the processor has the instructions. All give the results of [`Plain`].
pub trait Kernels: Copy {
    /// Runs `work` with these instructions open to the compiler. Only code that is inlined into
    /// `work` gains, so it and what it calls are marked `#[inline(always)]`.
    fn run<R>(self, work: impl FnOnce() -> R) -> R;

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
    fn line_scores(self, width: usize, head: Racy, table: Racy, line: Line, out: &mut LineScores) {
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

/// The kernels that this process uses.
#[derive(Clone, Copy, Debug)]
pub enum Chosen {
    Plain(Plain),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
    #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
    Neon(Neon),
}

impl Chosen {
    /// The best at hand, unless `ENDBASE_SIMD` names a lesser set.
    #[inline(always)]
    pub fn get() -> Self {
        static CHOSEN: LazyLock<Chosen> = LazyLock::new(|| {
            let wanted = std::env::var_os("ENDBASE_SIMD").unwrap_or_default();
            let all = Chosen::at_hand();
            let named = all.iter().find(|kernels| wanted == kernels.name());
            *named.unwrap_or(&all[all.len() - 1])
        });
        *CHOSEN
    }

    /// All that the processor can run, the best last.
    pub fn at_hand() -> Vec<Self> {
        let all = [Self::Plain(Plain)].into_iter();
        #[cfg(target_arch = "x86_64")]
        let all = all.chain(Avx2::detect().map(Self::Avx2));
        #[cfg(target_arch = "x86_64")]
        let all = all.chain(Avx512::detect().map(Self::Avx512));
        #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
        let all = all.chain(Neon::detect().map(Self::Neon));
        all.collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Plain(_) => "portable",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Self::Neon(neon) => neon.name(),
        }
    }
}

/// Evaluates an expression with the process's [`Kernels`], or with those in a given [`Chosen`].
/// The expression is compiled once for each set.
#[macro_export]
#[doc(hidden)]
macro_rules! with_kernels {
    (|$kernels:pat_param| $work:expr) => {
        $crate::with_kernels!($crate::format::codec::simd::Chosen::get(), |$kernels| $work)
    };
    ($chosen:expr, |$kernels:pat_param| $work:expr) => {{
        use $crate::format::codec::simd::Chosen;
        match $chosen {
            Chosen::Plain(set) => $crate::with_kernels!(@run set, $kernels, $work),
            #[cfg(target_arch = "x86_64")]
            Chosen::Avx2(set) => $crate::with_kernels!(@run set, $kernels, $work),
            #[cfg(target_arch = "x86_64")]
            Chosen::Avx512(set) => $crate::with_kernels!(@run set, $kernels, $work),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Chosen::Neon(set) => $crate::with_kernels!(@run set, $kernels, $work),
        }
    }};
    (@run $set:ident, $kernels:pat_param, $work:expr) => {
        $crate::format::codec::simd::Kernels::run(
            $set,
            #[inline(always)]
            || {
                let $kernels = $set;
                $work
            },
        )
    };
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
