//! Kernels for x86-64 with AVX2 and carry-less multiplication.
#![allow(unsafe_code)]

mod network;

use std::arch::x86_64::*;

pub(super) use network::load;
use network::{add_rows, line_scores, scores};

use super::{Kernels, ROW_TERMS, row_terms};
use crate::format::Racy;
use crate::format::codec::shape::{
    Activity, LineInputs, LineScores, MAX_POSITION_ROWS, Row, Scores, Shape, Sums,
};
use crate::index::Squares;
use crate::processor::Avx2;

impl Kernels for Avx2 {
    #[inline(always)]
    fn add_rows(self, width: usize, table: Racy, start: &Sums, rows: &[Row], sums: &mut Sums) {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe {
            match width {
                32 => add_rows::<1>(table, start, rows, sums),
                64 => add_rows::<2>(table, start, rows, sums),
                _ => add_rows::<4>(table, start, rows, sums),
            }
        }
    }

    #[inline(always)]
    fn scores(
        self,
        width: usize,
        head: Racy,
        table: Racy,
        partial: &[&Sums],
        rows: &[Row],
        activity: &mut Activity,
    ) -> Scores {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe {
            match width {
                32 => scores::<1>(head, table, partial, rows, activity),
                64 => scores::<2>(head, table, partial, rows, activity),
                _ => scores::<4>(head, table, partial, rows, activity),
            }
        }
    }

    #[inline(always)]
    fn line_scores(
        self,
        width: usize,
        head: Racy,
        table: Racy,
        line: LineInputs,
        out: &mut LineScores,
    ) {
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe {
            match width {
                32 => line_scores::<1>(head, table, line, out),
                64 => line_scores::<2>(head, table, line, out),
                _ => line_scores::<4>(head, table, line, out),
            }
        }
    }

    #[inline(always)]
    fn position_rows(
        self,
        shape: &Shape,
        _: usize,
        squares: &Squares,
        found: &mut [Row; MAX_POSITION_ROWS],
    ) {
        let ([spread, squares], stride) = (row_terms(squares), shape.position_stride);
        // SAFETY: `self` proves that the processor has AVX2, and each cast keeps the size.
        unsafe {
            let terms = _mm256_broadcastsi128_si256(_mm_set_epi64x(squares as i64, spread as i64));
            let plus = _mm256_shuffle_epi8(terms, vector(&ROW_TERMS.0));
            let minus = _mm256_shuffle_epi8(terms, vector(&ROW_TERMS.1));
            let eights = std::mem::transmute::<__m256i, [i64; 4]>(_mm256_sub_epi8(plus, minus));
            let mut rows = std::mem::transmute::<[i32; 32], [__m256i; 4]>(ROW_TERMS.2);
            for (rows, eight) in rows.iter_mut().zip(eights) {
                let numbers =
                    _mm256_add_epi32(*rows, _mm256_cvtepi8_epi32(_mm_cvtsi64_si128(eight)));
                // Both factors fit 15 bits.
                *rows = _mm256_madd_epi16(numbers, _mm256_set1_epi32(stride as i32));
            }
            *found = std::mem::transmute::<[__m256i; 4], [Row; 32]>(rows);
        }
    }

    #[inline(always)]
    fn prefetch(self, bytes: Racy, at: usize) {
        // SAFETY: a prefetch reads nothing, whatever its address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(bytes.as_ptr().wrapping_add(at).cast()) }
    }

    #[inline(always)]
    fn least_four(self, keys: &[u16; 64]) -> [u16; 4] {
        // SAFETY: `self` proves that the processor has AVX2, and the sizes are equal.
        unsafe {
            // Each lane is sorted across the vectors, so that the least key is always in the first.
            let mut keys = std::mem::transmute::<[u16; 64], [__m256i; 4]>(*keys);
            for (low, high) in [(0, 1), (2, 3), (0, 2), (1, 3), (1, 2)] {
                let (a, b) = (keys[low], keys[high]);
                (keys[low], keys[high]) = (_mm256_min_epu16(a, b), _mm256_max_epu16(a, b));
            }
            // A bitonic merge keeps the least four of each two lanes.
            let mut piles = [_mm_setzero_si128(); 4];
            for (at, pile) in piles.iter_mut().enumerate() {
                let back = _mm256_extracti128_si256::<1>(keys[3 - at]);
                *pile = _mm_min_epu16(_mm256_castsi256_si128(keys[at]), back);
            }
            for (low, high) in [(0, 2), (1, 3), (0, 1), (2, 3)] {
                let (a, b) = (piles[low], piles[high]);
                (piles[low], piles[high]) = (_mm_min_epu16(a, b), _mm_max_epu16(a, b));
            }
            let mut least = [0; 4];
            for found in &mut least {
                let key = _mm_minpos_epu16(piles[0]);
                *found = _mm_cvtsi128_si32(key) as u16;
                let taken = _mm_cmpeq_epi16(piles[0], _mm_broadcastw_epi16(key));
                for at in 0..3 {
                    piles[at] = _mm_blendv_epi8(piles[at], piles[at + 1], taken);
                }
            }
            least
        }
    }

    #[inline(always)]
    fn first_within(self, numbers: &[u16; 32], low: u16, span: u16) -> usize {
        // SAFETY: `self` proves that the processor has AVX2, and the sizes are equal.
        unsafe {
            let halves = std::mem::transmute::<[u16; 32], [__m256i; 2]>(*numbers);
            let mut within = 0;
            for (at, half) in halves.into_iter().enumerate() {
                let above = _mm256_sub_epi16(half, _mm256_set1_epi16(low as i16));
                let capped = _mm256_min_epu16(above, _mm256_set1_epi16(span as i16));
                within |= u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi16(above, capped)) as u32)
                    << (32 * at);
            }
            within.trailing_zeros() as usize / 2
        }
    }

    #[inline(always)]
    fn convolve(self, key: u128, window: [u64; 3], _: u32) -> u64 {
        // SAFETY: `self` proves that the processor has these instructions.
        unsafe {
            let key = _mm_set_epi64x((key >> 64) as i64, key as i64);
            let low = _mm_set_epi64x(window[1] as i64, window[0] as i64);
            let high = _mm_set_epi64x(window[2] as i64, window[1] as i64);
            let carried = _mm_xor_si128(
                _mm_clmulepi64_si128::<0x10>(key, low),
                _mm_clmulepi64_si128::<0x01>(key, low),
            );
            let direct = _mm_xor_si128(
                _mm_clmulepi64_si128::<0x10>(key, high),
                _mm_clmulepi64_si128::<0x01>(key, high),
            );
            _mm_cvtsi128_si64(_mm_xor_si128(_mm_srli_si128::<8>(carried), direct)) as u64
        }
    }
}

#[inline(always)]
fn vector(bytes: &[u8; 32]) -> __m256i {
    // SAFETY: the sizes are equal, and any bits are a valid vector.
    unsafe { std::mem::transmute(*bytes) }
}
