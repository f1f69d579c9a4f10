//! Kernels for x86-64 with AVX2 and carry-less multiplication.
#![allow(unsafe_code)]

use std::arch::asm;
use std::arch::x86_64::*;

use super::{Kernels, ROW_TERMS, row_terms};
use crate::format::Racy;
use crate::format::codec::network::{
    Activity, HIDDEN, HIDDEN_BIASES, HIDDEN_MAX, HIDDEN_SHIFT, HIDDEN_WEIGHTS, MAX_POSITION_ROWS,
    OUTPUT_BIASES, OUTPUT_SHIFT, OUTPUT_WEIGHTS, Row, Scores, Shape, Sums, UNIT_MAX, UNIT_SHIFT,
};
use crate::index::Squares;

#[derive(Clone, Copy, Debug)]
pub struct Avx2(());

/// The sums of 32 units: the even ones, then the odd ones.
type Lanes = [__m256i; 2];

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        let is_present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("pclmulqdq")
            && is_x86_feature_detected!("popcnt");
        is_present.then_some(Self(()))
    }
}

impl Kernels for Avx2 {
    #[inline(always)]
    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,pclmulqdq,popcnt")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` proves that the processor has these features.
        unsafe { enabled(work) }
    }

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
            let keys = std::mem::transmute::<[u16; 64], [__m256i; 4]>(*keys);
            let (mut least, mut floor) = ([0; 4], _mm256_setzero_si256());
            for found in &mut least {
                // Keys below the floor wrap round to the top.
                let front = _mm256_min_epu16(
                    _mm256_sub_epi16(keys[0], floor),
                    _mm256_sub_epi16(keys[1], floor),
                );
                let back = _mm256_min_epu16(
                    _mm256_sub_epi16(keys[2], floor),
                    _mm256_sub_epi16(keys[3], floor),
                );
                let all = _mm256_min_epu16(front, back);
                let all = _mm_min_epu16(
                    _mm256_castsi256_si128(all),
                    _mm256_extracti128_si256::<1>(all),
                );
                let key = _mm256_add_epi16(_mm256_broadcastw_epi16(_mm_minpos_epu16(all)), floor);
                *found = _mm256_cvtsi256_si32(key) as u16;
                floor = _mm256_adds_epu16(key, _mm256_set1_epi16(1));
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

/// 32 bytes that may be changing, as [`Racy`] loads them.
///
/// # Safety
/// They are readable from byte `at` of `start`.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) unsafe fn load(start: *const u8, at: usize) -> __m256i {
    let vector;
    // SAFETY: the caller vouches for the bytes, and the instruction only loads them.
    unsafe {
        asm!("vmovdqu {}, [{} + {}]", out(ymm_reg) vector, in(reg) start, in(reg) at,
            options(nostack, readonly, preserves_flags));
    }
    vector
}

/// # Safety
/// As for [`load`], with 64 bytes.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn load_two(start: *const u8) -> [__m256i; 2] {
    let (first, second);
    // SAFETY: the caller vouches for the bytes, and the instructions only load them.
    unsafe {
        asm!("vmovdqu {0}, [{2}]", "vmovdqu {1}, [{2} + 32]",
            out(ymm_reg) first, out(ymm_reg) second, in(reg) start,
            options(nostack, readonly, preserves_flags));
    }
    [first, second]
}

#[inline(always)]
fn lanes(sums: &Sums) -> &[Lanes; 4] {
    // SAFETY: the sizes are equal, `Sums` is aligned to 64, and any bits are valid for both.
    unsafe { &*std::ptr::from_ref(sums).cast() }
}

/// Adds bytes without widening them: whole 16-bit words in one sum and their high bytes in
/// another, from which the low bytes' sum follows.
///
/// # Safety
/// The processor has AVX2.
#[inline(always)]
unsafe fn sum_rows<const N: usize>(table: Racy, partial: &[&Sums], rows: &[Row]) -> [Lanes; N] {
    let last = table.len().checked_sub(32 * N).expect("a table has a row");
    // SAFETY: the caller vouches for AVX2, and a row that starts by `last` ends within `table`.
    unsafe {
        let mut sums = [[_mm256_setzero_si256(); 2]; N];
        for &row in rows {
            let row = (row as usize).min(last);
            for (at, [words, odd]) in sums.iter_mut().enumerate() {
                let weights = load(table.as_ptr().add(32 * at), row);
                *words = _mm256_add_epi16(*words, weights);
                *odd = _mm256_add_epi16(*odd, _mm256_srli_epi16::<8>(weights));
            }
        }
        let excess = _mm256_set1_epi16((rows.len() << 7) as i16);
        for (at, [even, odd]) in sums.iter_mut().enumerate() {
            *even = _mm256_sub_epi16(
                _mm256_sub_epi16(*even, excess),
                _mm256_slli_epi16::<8>(*odd),
            );
            *odd = _mm256_sub_epi16(*odd, excess);
            for part in partial {
                *even = _mm256_add_epi16(*even, lanes(part)[at][0]);
                *odd = _mm256_add_epi16(*odd, lanes(part)[at][1]);
            }
        }
        sums
    }
}

#[target_feature(enable = "avx2")]
fn add_rows<const N: usize>(table: Racy, start: &Sums, rows: &[Row], sums: &mut Sums) {
    // SAFETY: AVX2 is enabled here, and `Sums` is aligned and has room for four `Lanes`.
    unsafe { *std::ptr::from_mut(sums).cast() = sum_rows::<N>(table, &[start], rows) }
}

/// # Safety
/// The processor has AVX2.
#[inline(always)]
unsafe fn scores<const N: usize>(
    head: Racy,
    table: Racy,
    partial: &[&Sums],
    rows: &[Row],
    activity: &mut Activity,
) -> Scores {
    assert!(head.len() >= HIDDEN_WEIGHTS + HIDDEN * 32 * N);
    let head = head.as_ptr();
    // SAFETY: the caller vouches for AVX2, each load lies within the head, and the casts are
    // between plain data of equal size.
    unsafe {
        let zero = _mm256_setzero_si256();
        let (ones, most) = (_mm256_set1_epi16(1), _mm256_set1_epi16(UNIT_MAX));
        let units = activity.units.as_chunks_mut::<32>().0;
        for (units, mut pair) in units.iter_mut().zip(sum_rows::<N>(table, partial, rows)) {
            for half in &mut pair {
                let shifted = _mm256_srai_epi16::<UNIT_SHIFT>(*half);
                *half = _mm256_min_epi16(_mm256_max_epi16(shifted, zero), most);
            }
            let bytes = _mm256_or_si256(pair[0], _mm256_slli_epi16::<8>(pair[1]));
            *units = std::mem::transmute::<__m256i, [u8; 32]>(bytes);
        }
        // Broadcasts from memory are free, and the shuffles that the compiler prefers are not.
        let units = std::hint::black_box(&activity.units)[..32 * N]
            .as_chunks()
            .0;
        let mut hidden = [zero; 2];
        for (group, &four) in units.iter().enumerate() {
            let weights = load_two(head.add(HIDDEN_WEIGHTS + 64 * group));
            for (sum, weights) in hidden.iter_mut().zip(weights) {
                let pairs =
                    _mm256_maddubs_epi16(_mm256_set1_epi32(i32::from_le_bytes(four)), weights);
                *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pairs, ones));
            }
        }
        // A sum is at most 2^21 before the shift, so it may saturate only after the bias.
        let biases = load(head, HIDDEN_BIASES);
        let biases = [
            _mm256_castsi256_si128(biases),
            _mm256_extracti128_si256::<1>(biases),
        ];
        for (sum, bias) in hidden.iter_mut().zip(biases) {
            let shifted = _mm256_srai_epi32::<HIDDEN_SHIFT>(*sum);
            *sum = _mm256_add_epi32(shifted, _mm256_cvtepi16_epi32(bias));
        }
        let hidden =
            _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packus_epi32(hidden[0], hidden[1]));
        let hidden = _mm256_min_epu16(hidden, _mm256_set1_epi16(HIDDEN_MAX));
        activity.hidden = std::mem::transmute::<__m256i, [i16; HIDDEN]>(hidden);
        let pairs =
            std::mem::transmute::<[i16; HIDDEN], [i32; 8]>(*std::hint::black_box(&activity.hidden));
        let mut outputs = zero;
        for (pair, two) in pairs.into_iter().enumerate() {
            let weights = load(head, OUTPUT_WEIGHTS + 32 * pair);
            outputs = _mm256_add_epi32(outputs, _mm256_madd_epi16(_mm256_set1_epi32(two), weights));
        }
        let biases = _mm256_extracti128_si256::<1>(load(head, OUTPUT_BIASES / 32 * 32));
        let outputs = _mm256_srai_epi32::<OUTPUT_SHIFT>(outputs);
        std::mem::transmute(_mm256_add_epi32(outputs, _mm256_cvtepi16_epi32(biases)))
    }
}
