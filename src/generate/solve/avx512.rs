//! The solver's lanes in AVX-512, where a rank of words is one vector and a word is one mask.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::transmute;

use endbase_core::processor::Avx512;

use super::score::{NONE, Score, Scores};
use super::simd::{Lanes, Row, SolverKernels};

/// Only an [`Avx512`] makes one, so it too proves that the processor has the instructions.
#[derive(Clone, Copy)]
pub(super) struct Avx512Lanes(__m512i);

macro_rules! found {
    ($body:expr) => {
        // SAFETY: every way into this module takes a proof that the processor has the instructions.
        // Each cast is between plain data of equal size.
        unsafe { $body }
    };
}

#[inline(always)]
fn halves(scores: &Scores) -> [__m512i; 2] {
    found!(transmute::<Scores, [__m512i; 2]>(*scores))
}

#[inline(always)]
fn joined(halves: [__m512i; 2]) -> Scores {
    found!(transmute::<[__m512i; 2], Scores>(halves))
}

impl Avx512Lanes {
    #[inline(always)]
    fn splat(word: u64) -> Self {
        Self(found!(_mm512_set1_epi64(word as i64)))
    }
}

impl Lanes for Avx512Lanes {
    #[inline(always)]
    fn store(self, row: &mut Row, rank: usize) {
        row.0.as_chunks_mut().0[rank] = found!(transmute::<__m512i, [u64; 8]>(self.0));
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
        match by >= 0 {
            true => Self(found!(_mm512_sllv_epi64(self.0, count))),
            false => Self(found!(_mm512_srlv_epi64(self.0, count))),
        }
    }
    #[inline(always)]
    fn shift_lanes(self, by: i32) -> Self {
        let lanes = found!(_mm512_set_epi64(7, 6, 5, 4, 3, 2, 1, 0));
        let sources = found!(_mm512_add_epi64(lanes, _mm512_set1_epi64(by.into())));
        // A source off either end has its fourth bit set, which picks a zero.
        let zero = Self::splat(0).0;
        Self(found!(_mm512_permutex2var_epi64(self.0, sources, zero)))
    }
    #[inline(always)]
    fn keep_lanes(self, lanes: u8) -> Self {
        Self(found!(_mm512_maskz_mov_epi64(lanes, self.0)))
    }
    #[inline(always)]
    fn nonzero_lanes(self) -> u8 {
        found!(_mm512_test_epi64_mask(self.0, self.0))
    }
}

impl SolverKernels for Avx512 {
    type Lanes = Avx512Lanes;

    #[inline(always)]
    fn splat(self, word: u64) -> Avx512Lanes {
        Avx512Lanes::splat(word)
    }
    #[inline(always)]
    fn load(self, row: &Row, rank: usize) -> Avx512Lanes {
        let words = row.0.as_chunks().0[rank];
        Avx512Lanes(found!(transmute::<[u64; 8], __m512i>(words)))
    }
    #[inline(always)]
    fn cells_with(self, scores: &Scores, score: Score) -> u64 {
        let ([low, high], wanted) = (halves(scores), found!(_mm512_set1_epi16(score)));
        u64::from(found!(_mm512_cmpeq_epi16_mask(low, wanted)))
            | u64::from(found!(_mm512_cmpeq_epi16_mask(high, wanted))) << 32
    }
    #[inline(always)]
    fn raise(self, scores: &mut Scores, cells: u64, score: Score) {
        let ([low, high], floor) = (halves(scores), found!(_mm512_set1_epi16(score)));
        let upper = (cells >> 32) as u32;
        *scores = joined([
            found!(_mm512_mask_max_epi16(low, cells as u32, low, floor)),
            found!(_mm512_mask_max_epi16(high, upper, high, floor)),
        ]);
    }
    #[inline(always)]
    fn keep(self, scores: &mut Scores, cells: u64) {
        let ([low, high], none) = (halves(scores), found!(_mm512_set1_epi16(NONE)));
        *scores = joined([
            found!(_mm512_mask_mov_epi16(none, cells as u32, low)),
            found!(_mm512_mask_mov_epi16(none, (cells >> 32) as u32, high)),
        ]);
    }
    #[inline(always)]
    fn squeeze(self, word: u64) -> (u8, u64) {
        self.avx2().squeeze(word)
    }
    #[inline(always)]
    fn spread(self, present: u8, packed: u64) -> u64 {
        self.avx2().spread(present, packed)
    }
}
