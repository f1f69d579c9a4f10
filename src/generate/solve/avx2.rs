//! The solver's lanes in AVX2 and BMI2.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use endbase_core::processor::Avx2;

use super::score::{NONE, Score, Scores};
use super::simd::{Lanes, Row, SolverKernels};

/// Only an [`Avx2`] makes one, so it too proves that the processor has the instructions.
#[derive(Clone, Copy)]
pub(super) struct Avx2Lanes([__m256i; 2]);

macro_rules! found {
    ($body:expr) => {
        // SAFETY: every way into this module takes a proof that the processor has the instructions.
        // Every pointer comes from a reference to the 32 bytes that are accessed.
        unsafe { $body }
    };
}

macro_rules! both_halves {
    ($instruction:ident, $left:expr, $right:expr) => {{
        let (left, right) = ($left, $right);
        Avx2Lanes([
            found!($instruction(left[0], right[0])),
            found!($instruction(left[1], right[1])),
        ])
    }};
}

#[inline(always)]
fn load<T, const N: usize>(from: &[T; N]) -> __m256i {
    const { assert!(size_of::<[T; N]>() == 32) };
    found!(_mm256_loadu_si256(from.as_ptr().cast()))
}

#[inline(always)]
fn store<T, const N: usize>(to: &mut [T; N], value: __m256i) {
    const { assert!(size_of::<[T; N]>() == 32) };
    found!(_mm256_storeu_si256(to.as_mut_ptr().cast(), value));
}

/// All ones in the scores whose bit in the low 16 of `cells` is clear.
#[inline(always)]
fn unset_scores(cells: u64) -> __m256i {
    const BITS: [u16; 16] = [
        1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768,
    ];
    let own_bits = found!(_mm256_and_si256(
        _mm256_set1_epi16(cells as i16),
        load(&BITS)
    ));
    found!(_mm256_cmpeq_epi16(own_bits, _mm256_setzero_si256()))
}

#[inline(always)]
fn byte_mask(present: u8) -> u64 {
    found!(_pdep_u64(present.into(), 0x0101_0101_0101_0101)).wrapping_mul(0xff)
}

/// The four lanes that start `by` lanes into `low` and run on into `high`.
#[inline(always)]
fn window(low: __m256i, high: __m256i, by: i32) -> __m256i {
    let middle = found!(_mm256_permute2x128_si256::<0x21>(low, high));
    match by {
        0 => low,
        1 => found!(_mm256_alignr_epi8::<8>(middle, low)),
        2 => middle,
        3 => found!(_mm256_alignr_epi8::<8>(high, middle)),
        _ => high,
    }
}

impl Avx2Lanes {
    #[inline(always)]
    fn splat(word: u64) -> Self {
        Self([found!(_mm256_set1_epi64x(word as i64)); 2])
    }
}

impl Lanes for Avx2Lanes {
    #[inline(always)]
    fn store(self, row: &mut Row, rank: usize) {
        let halves = row.0.as_chunks_mut::<4>().0;
        store(&mut halves[2 * rank], self.0[0]);
        store(&mut halves[2 * rank + 1], self.0[1]);
    }
    #[inline(always)]
    fn or(self, other: Self) -> Self {
        both_halves!(_mm256_or_si256, self.0, other.0)
    }
    #[inline(always)]
    fn and(self, other: Self) -> Self {
        both_halves!(_mm256_and_si256, self.0, other.0)
    }
    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        both_halves!(_mm256_xor_si256, self.0, other.0)
    }
    #[inline(always)]
    fn shift_bits(self, by: i32) -> Self {
        let count = Self::splat(by.unsigned_abs().into()).0;
        match by >= 0 {
            true => both_halves!(_mm256_sllv_epi64, self.0, count),
            false => both_halves!(_mm256_srlv_epi64, self.0, count),
        }
    }
    #[inline(always)]
    fn shift_lanes(self, by: i32) -> Self {
        let ([low, high], zero) = (self.0, Self::splat(0).0[0]);
        match by >= 0 {
            true => Self([window(low, high, by), window(high, zero, by)]),
            false => Self([window(zero, low, 4 + by), window(low, high, 4 + by)]),
        }
    }
    #[inline(always)]
    fn keep_lanes(self, lanes: u8) -> Self {
        let bits = Self([load(&[1u64, 2, 4, 8]), load(&[16u64, 32, 64, 128])]);
        self.and(both_halves!(
            _mm256_cmpeq_epi64,
            Self::splat(lanes.into()).and(bits).0,
            bits.0
        ))
    }
    #[inline(always)]
    fn nonzero_lanes(self) -> u8 {
        let Self([low, high]) = both_halves!(_mm256_cmpeq_epi64, self.0, Self::splat(0).0);
        !found!(
            _mm256_movemask_pd(_mm256_castsi256_pd(low))
                | _mm256_movemask_pd(_mm256_castsi256_pd(high)) << 4
        ) as u8
    }
}

impl SolverKernels for Avx2 {
    type Lanes = Avx2Lanes;

    #[inline(always)]
    fn splat(self, word: u64) -> Avx2Lanes {
        Avx2Lanes::splat(word)
    }
    #[inline(always)]
    fn load(self, row: &Row, rank: usize) -> Avx2Lanes {
        let halves = row.0.as_chunks::<4>().0;
        Avx2Lanes([load(&halves[2 * rank]), load(&halves[2 * rank + 1])])
    }
    #[inline(always)]
    fn cells_with(self, scores: &Scores, score: Score) -> u64 {
        let (quarters, wanted) = (
            scores.as_chunks::<16>().0,
            [found!(_mm256_set1_epi16(score)); 2],
        );
        let mut cells = 0;
        for half in 0..2 {
            let Avx2Lanes([low, high]) = both_halves!(
                _mm256_cmpeq_epi16,
                [load(&quarters[2 * half]), load(&quarters[2 * half + 1])],
                wanted
            );
            let in_order = found!(_mm256_permute4x64_epi64::<0b11_01_10_00>(
                _mm256_packs_epi16(low, high)
            ));
            cells |= u64::from(found!(_mm256_movemask_epi8(in_order)) as u32) << (32 * half);
        }
        cells
    }
    #[inline(always)]
    fn raise(self, scores: &mut Scores, cells: u64, score: Score) {
        for (at, quarter) in scores.as_chunks_mut::<16>().0.iter_mut().enumerate() {
            let unset = unset_scores(cells >> (16 * at));
            let floor = found!(_mm256_blendv_epi8(
                _mm256_set1_epi16(score),
                _mm256_set1_epi16(NONE),
                unset
            ));
            store(quarter, found!(_mm256_max_epi16(load(quarter), floor)));
        }
    }
    #[inline(always)]
    fn keep(self, scores: &mut Scores, cells: u64) {
        for (at, quarter) in scores.as_chunks_mut::<16>().0.iter_mut().enumerate() {
            let unset = unset_scores(cells >> (16 * at));
            store(
                quarter,
                found!(_mm256_blendv_epi8(
                    load(quarter),
                    _mm256_set1_epi16(NONE),
                    unset
                )),
            );
        }
    }
    #[inline(always)]
    fn squeeze(self, word: u64) -> (u8, u64) {
        let zero_bytes = found!(_mm_cmpeq_epi8(
            _mm_cvtsi64_si128(word as i64),
            _mm_setzero_si128()
        ));
        let present = !found!(_mm_movemask_epi8(zero_bytes)) as u8;
        (present, found!(_pext_u64(word, byte_mask(present))))
    }
    #[inline(always)]
    fn spread(self, present: u8, packed: u64) -> u64 {
        found!(_pdep_u64(packed, byte_mask(present)))
    }
}
