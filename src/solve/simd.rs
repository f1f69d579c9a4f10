//! Eight words at a time, with the instructions chosen at run time.
#![allow(unsafe_code)]

use std::sync::LazyLock;

use super::score::{Score, Scores};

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
pub(super) struct Plain([u64; 8]);

impl Plain {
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

impl Lanes for Plain {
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
        let equal = scores.map(|held| u8::from(held == score));
        // The product gathers the low bit of each of eight bytes in the top byte.
        let gather =
            |flags: [u8; 8]| u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        (0..8).fold(0, |cells, i| {
            cells | gather(equal.as_chunks().0[i]) << (8 * i)
        })
    }
    #[inline(always)]
    fn raise(scores: &mut Scores, cells: u64, score: Score) {
        for cell in crate::chess::squares_of(cells).map(usize::from) {
            scores[cell] = scores[cell].max(score);
        }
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

#[cfg(target_arch = "x86_64")]
pub(super) use avx512::Avx512;

#[cfg(target_arch = "x86_64")]
mod avx512 {
    use std::arch::x86_64::*;

    use super::{Lanes, Row, Score, Scores};

    /// Only [`super::dispatch`] names this type, after it has found the instructions.
    #[derive(Clone, Copy)]
    pub(in crate::solve) struct Avx512(__m512i);

    macro_rules! found {
        ($body:expr) => {
            // SAFETY: the type is in use only on a processor with these instructions, and every
            // pointer comes from a reference to at least the 64 bytes that are accessed.
            unsafe { $body }
        };
    }

    impl Lanes for Avx512 {
        #[inline(always)]
        fn splat(word: u64) -> Self {
            Self(found!(_mm512_set1_epi64(word as i64)))
        }
        #[inline(always)]
        fn load(row: &Row, rank: usize) -> Self {
            Self(found!(_mm512_loadu_epi64(
                row.0.as_chunks::<8>().0[rank].as_ptr().cast()
            )))
        }
        #[inline(always)]
        fn store(self, row: &mut Row, rank: usize) {
            found!(_mm512_storeu_epi64(
                row.0.as_chunks_mut::<8>().0[rank].as_mut_ptr().cast(),
                self.0
            ));
        }
        #[inline(always)]
        fn or(self, other: Self) -> Self {
            Self(found!(_mm512_or_si512(self.0, other.0)))
        }
        #[inline(always)]
        fn and(self, other: Self) -> Self {
            Self(found!(_mm512_and_si512(self.0, other.0)))
        }
        #[inline(always)]
        fn xor(self, other: Self) -> Self {
            Self(found!(_mm512_xor_si512(self.0, other.0)))
        }
        #[inline(always)]
        fn shift_bits(self, by: i32) -> Self {
            let count = Self::splat(by.unsigned_abs().into()).0;
            Self(match by >= 0 {
                true => found!(_mm512_sllv_epi64(self.0, count)),
                false => found!(_mm512_srlv_epi64(self.0, count)),
            })
        }
        #[inline(always)]
        fn shift_lanes(self, by: i32) -> Self {
            let inside = if by >= 0 { 0xff >> by } else { 0xff << -by };
            let from = found!(_mm512_add_epi64(
                _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7),
                _mm512_set1_epi64(by.into())
            ));
            Self(found!(_mm512_maskz_permutexvar_epi64(inside, from, self.0)))
        }
        #[inline(always)]
        fn keep_lanes(self, lanes: u8) -> Self {
            Self(found!(_mm512_maskz_mov_epi64(lanes, self.0)))
        }
        #[inline(always)]
        fn nonzero_lanes(self) -> u8 {
            found!(_mm512_test_epi64_mask(self.0, self.0))
        }
        #[inline(always)]
        fn cells_with(scores: &Scores, score: Score) -> u64 {
            let mut cells = 0;
            for (half, shift) in scores.as_chunks::<32>().0.iter().zip([0, 32]) {
                let equal = found!(_mm512_cmpeq_epi16_mask(
                    _mm512_loadu_epi16(half.as_ptr()),
                    _mm512_set1_epi16(score)
                ));
                cells |= u64::from(equal) << shift;
            }
            cells
        }
        #[inline(always)]
        fn raise(scores: &mut Scores, cells: u64, score: Score) {
            for (half, shift) in scores.as_chunks_mut::<32>().0.iter_mut().zip([0, 32]) {
                let held = found!(_mm512_loadu_epi16(half.as_ptr()));
                let raised = found!(_mm512_mask_max_epi16(
                    held,
                    (cells >> shift) as u32,
                    held,
                    _mm512_set1_epi16(score)
                ));
                found!(_mm512_storeu_epi16(half.as_mut_ptr(), raised));
            }
        }
        #[inline(always)]
        fn squeeze(word: u64) -> (u8, u64) {
            let bytes = found!(_mm_cvtsi64_si128(word as i64));
            let present = found!(_mm_test_epi8_mask(bytes, bytes)) as u8;
            (present, found!(_pext_u64(word, byte_mask(present))))
        }
        #[inline(always)]
        fn spread(present: u8, packed: u64) -> u64 {
            found!(_pdep_u64(packed, byte_mask(present)))
        }
    }

    #[inline(always)]
    fn byte_mask(present: u8) -> u64 {
        found!(_pdep_u64(present.into(), 0x0101_0101_0101_0101)).wrapping_mul(0xff)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Portable,
    Avx2,
    Avx512,
}

/// The best that the processor has. `ENDBASE_SIMD=portable` or `avx2` lowers it.
pub(super) static LEVEL: LazyLock<Level> = LazyLock::new(|| {
    let allowed = match std::env::var("ENDBASE_SIMD").as_deref() {
        Ok("portable") => Level::Portable,
        Ok("avx2") => Level::Avx2,
        _ => Level::Avx512,
    };
    detect().min(allowed)
});

fn detect() -> Level {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("popcnt") {
            let wide = has!("avx512f") && has!("avx512bw") && has!("avx512vl") && has!("avx512dq");
            return if wide { Level::Avx512 } else { Level::Avx2 };
        }
    }
    Level::Portable
}

/// Defines a function whose body, generic over `V: Lanes`, is compiled for each [`Level`].
macro_rules! dispatch {
    ($(#[$doc:meta])* $vis:vis fn $name:ident<$lanes:ident>($($arg:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block) => {
        $(#[$doc])*
        #[allow(unsafe_code, clippy::extra_unused_type_parameters)]
        $vis fn $name($($arg: $type),*) $(-> $result)? {
            use $crate::solve::simd;
            #[inline(always)]
            fn generic<$lanes: simd::Lanes>($($arg: $type),*) $(-> $result)? $body
            #[cfg(target_arch = "x86_64")]
            {
                #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
                fn avx2($($arg: $type),*) $(-> $result)? {
                    generic::<simd::Plain>($($arg),*)
                }
                #[target_feature(enable = "avx2,bmi1,bmi2,popcnt,avx512f,avx512bw,avx512vl,avx512dq")]
                fn avx512($($arg: $type),*) $(-> $result)? {
                    generic::<simd::Avx512>($($arg),*)
                }
                match *simd::LEVEL {
                    // SAFETY: `LEVEL` is no higher than what the processor reports.
                    simd::Level::Avx512 => return unsafe { avx512($($arg),*) },
                    // SAFETY: likewise.
                    simd::Level::Avx2 => return unsafe { avx2($($arg),*) },
                    simd::Level::Portable => {}
                }
            }
            generic::<simd::Plain>($($arg),*)
        }
    };
}
pub(super) use dispatch;
