//! Kernels for x86-64 with AVX-512 and its dot products, as in Ice Lake, Zen 4 and later.
#![allow(unsafe_code)]

use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::transmute;

use super::Kernels;
use crate::format::Racy;
use crate::format::codec::shape::{
    Activity, HIDDEN, HIDDEN_BIASES, HIDDEN_MAX, HIDDEN_SHIFT, HIDDEN_WEIGHTS, LineInputs,
    LineScores, MAX_POSITION_ROWS, OUTPUT_BIASES, OUTPUT_SHIFT, OUTPUT_WEIGHTS, Row, Scores, Shape,
    Sums, UNIT_SHIFT,
};
use crate::index::Squares;
use crate::processor::Avx512;

/// The sums of 64 units: the even ones, then the odd ones.
type Lanes = [__m512i; 2];

/// Calls a function with the width, and with the vectors that hold so many bytes.
macro_rules! by_width {
    ($width:expr, $function:ident($($argument:expr),*)) => {
        // SAFETY: an `Avx512` proves that the processor has the instructions.
        unsafe {
            match $width {
                32 => $function::<32, 1>($($argument),*),
                64 => $function::<64, 1>($($argument),*),
                _ => $function::<128, 2>($($argument),*),
            }
        }
    };
}

impl Kernels for Avx512 {
    #[inline(always)]
    fn position_rows(
        self,
        shape: &Shape,
        pieces: usize,
        squares: &Squares,
        rows: &mut [Row; MAX_POSITION_ROWS],
    ) {
        self.avx2().position_rows(shape, pieces, squares, rows);
    }

    #[inline(always)]
    fn add_rows(self, width: usize, table: Racy, start: &Sums, rows: &[Row], sums: &mut Sums) {
        by_width!(width, add_rows(table, start, rows, sums));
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
        by_width!(width, scores(head, table, partial, rows, activity))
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
        by_width!(width, line_scores(head, table, line, out));
    }

    #[inline(always)]
    fn prefetch(self, bytes: Racy, at: usize) {
        self.avx2().prefetch(bytes, at);
    }

    #[inline(always)]
    fn least_four(self, keys: &[u16; 64]) -> [u16; 4] {
        // SAFETY: `self` proves that the processor has the instructions, and the sizes are equal.
        unsafe {
            // Each step halves the lanes, and keeps the least four of each lane in order.
            let [front, back] = transmute::<[u16; 64], Lanes>(*keys);
            let two = [_mm512_min_epu16(front, back), _mm512_max_epu16(front, back)];
            let [[a, c], [b, d]] = transmute::<Lanes, [[__m256i; 2]; 2]>(two);
            let inner = [_mm256_max_epu16(a, c), _mm256_min_epu16(b, d)];
            let four = transmute::<[__m256i; 4], [[__m128i; 2]; 4]>([
                _mm256_min_epu16(a, c),
                _mm256_min_epu16(inner[0], inner[1]),
                _mm256_max_epu16(inner[0], inner[1]),
                _mm256_max_epu16(b, d),
            ]);
            let mut four = [
                _mm_min_epu16(four[0][0], four[3][1]),
                _mm_min_epu16(four[1][0], four[2][1]),
                _mm_min_epu16(four[2][0], four[1][1]),
                _mm_min_epu16(four[3][0], four[0][1]),
            ];
            for (low, high) in [(0, 2), (1, 3), (0, 1), (2, 3)] {
                (four[low], four[high]) = (
                    _mm_min_epu16(four[low], four[high]),
                    _mm_max_epu16(four[low], four[high]),
                );
            }
            let mut least = [0; 4];
            for (taken, found) in least.iter_mut().enumerate() {
                let key = _mm_minpos_epu16(four[0]);
                *found = _mm_cvtsi128_si32(key) as u16;
                let lane = _mm_cmpeq_epi16(four[0], _mm_broadcastw_epi16(key));
                for place in 0..3 - taken {
                    four[place] = _mm_blendv_epi8(four[place], four[place + 1], lane);
                }
            }
            least
        }
    }

    #[inline(always)]
    fn first_within(self, numbers: &[u16; 32], low: u16, span: u16) -> usize {
        // SAFETY: `self` proves that the processor has the instructions, and the sizes are equal.
        unsafe {
            let numbers = transmute::<[u16; 32], __m512i>(*numbers);
            let above = _mm512_sub_epi16(numbers, _mm512_set1_epi16(low as i16));
            _mm512_cmple_epu16_mask(above, _mm512_set1_epi16(span as i16)).trailing_zeros() as usize
        }
    }

    #[inline(always)]
    fn convolve(self, key: u128, window: [u64; 3], bits: u32) -> u64 {
        self.avx2().convolve(key, window, bits)
    }
}

/// 32 bytes and zeros, or else 64 bytes, that may be changing, as [`Racy`] loads them.
///
/// # Safety
/// They are readable from byte `at` of `start`.
#[inline]
#[target_feature(enable = "avx512f")]
unsafe fn load<const BYTES: usize>(start: *const u8, at: usize) -> __m512i {
    // SAFETY: the caller vouches for the bytes, and the instruction only loads them.
    unsafe {
        if BYTES == 32 {
            // Not `{:y}` on a wide register: LLVM misnames the halves of the upper sixteen.
            return _mm512_zextsi256_si512(super::avx2::load(start, at));
        }
        let vector;
        asm!("vmovdqu64 {}, [{} + {}]", out(zmm_reg) vector, in(reg) start, in(reg) at,
            options(nostack, readonly, preserves_flags));
        vector
    }
}

/// Adds bytes without widening them, as the AVX2 kernel does.
///
/// # Safety
/// Here and below, the processor has the instructions of [`Avx512`].
#[inline(always)]
unsafe fn sum_rows<const WIDTH: usize, const N: usize>(
    table: Racy,
    partial: &[&Sums],
    rows: &[Row],
) -> [Lanes; N] {
    let last = table.len().checked_sub(WIDTH).expect("a table has a row") as Row;
    // SAFETY: a row that starts by `last` ends within `table`, and `Sums` is two aligned `Lanes`.
    unsafe {
        let mut sums = [[_mm512_setzero_si512(); 2]; N];
        for &row in rows {
            for (at, [words, odd]) in sums.iter_mut().enumerate() {
                let weights = load::<WIDTH>(table.as_ptr().add(64 * at), row.min(last) as usize);
                *words = _mm512_add_epi16(*words, weights);
                *odd = _mm512_add_epi16(*odd, _mm512_srli_epi16::<8>(weights));
            }
        }
        let excess = _mm512_set1_epi16((rows.len() << 7) as i16);
        for (at, [even, odd]) in sums.iter_mut().enumerate() {
            let low = _mm512_sub_epi16(*even, _mm512_slli_epi16::<8>(*odd));
            let mut rest = [_mm512_sub_epi16(_mm512_setzero_si512(), excess); 2];
            for &part in partial {
                let part = &(*std::ptr::from_ref(part).cast::<[Lanes; 2]>())[at];
                rest = [
                    _mm512_add_epi16(rest[0], part[0]),
                    _mm512_add_epi16(rest[1], part[1]),
                ];
            }
            (*even, *odd) = (
                _mm512_add_epi16(low, rest[0]),
                _mm512_add_epi16(*odd, rest[1]),
            );
        }
        sums
    }
}

#[inline(always)]
unsafe fn add_rows<const WIDTH: usize, const N: usize>(
    table: Racy,
    start: &Sums,
    rows: &[Row],
    sums: &mut Sums,
) {
    // SAFETY: `Sums` is aligned, and has room for two `Lanes`.
    unsafe { *std::ptr::from_mut(sums).cast() = sum_rows::<WIDTH, N>(table, &[start], rows) }
}

/// The levels of 64 units, in their order.
#[inline(always)]
unsafe fn levels([even, odd]: Lanes) -> [i32; 16] {
    // SAFETY: the sizes are equal.
    unsafe {
        let interleave = _mm512_set4_epi32(0x0f07_0e06, 0x0d05_0c04, 0x0b03_0a02, 0x0901_0800);
        // Packing stops at 127, which is a unit's most.
        let bytes = _mm512_packs_epi16(
            _mm512_srai_epi16::<{ UNIT_SHIFT as u32 }>(even),
            _mm512_srai_epi16::<{ UNIT_SHIFT as u32 }>(odd),
        );
        let bytes = _mm512_max_epi8(bytes, _mm512_setzero_si512());
        transmute(_mm512_shuffle_epi8(bytes, interleave))
    }
}

/// The 16 biases at byte `at` of the head.
#[inline(always)]
unsafe fn biases(head: *const u8, at: usize) -> __m512i {
    // SAFETY: the caller has checked the head's length.
    unsafe { _mm512_cvtepi16_epi32(_mm512_castsi512_si256(load::<32>(head, at))) }
}

#[inline(always)]
unsafe fn scores<const WIDTH: usize, const N: usize>(
    head: Racy,
    table: Racy,
    partial: &[&Sums],
    rows: &[Row],
    activity: &mut Activity,
) -> Scores {
    assert!(head.len() >= HIDDEN_WEIGHTS + HIDDEN * WIDTH);
    let head = head.as_ptr();
    // SAFETY: each load lies within the head, and the casts are between plain data of equal size.
    unsafe {
        let zero = _mm512_setzero_si512();
        let units = activity.units.as_chunks_mut::<64>().0;
        for (units, sums) in (units.iter_mut()).zip(sum_rows::<WIDTH, N>(table, partial, rows)) {
            *units = transmute::<[i32; 16], [u8; 64]>(levels(sums));
        }
        // Broadcasts from memory are free, and the shuffles that the compiler prefers are not.
        let units = std::hint::black_box(&activity.units).as_chunks::<16>().0;
        let mut hidden = [zero; 4];
        for (first, units) in (0..WIDTH / 4).step_by(4).zip(units) {
            for (at, &four) in units.as_chunks().0.iter().enumerate() {
                let weights = load::<64>(head.add(HIDDEN_WEIGHTS), 64 * (first + at));
                let four = _mm512_set1_epi32(i32::from_le_bytes(four));
                hidden[at] = _mm512_dpbusd_epi32(hidden[at], four, weights);
            }
        }
        let hidden = _mm512_add_epi32(
            _mm512_add_epi32(hidden[0], hidden[1]),
            _mm512_add_epi32(hidden[2], hidden[3]),
        );
        let hidden = _mm512_srai_epi32::<{ HIDDEN_SHIFT as u32 }>(hidden);
        let hidden = _mm512_add_epi32(hidden, biases(head, HIDDEN_BIASES));
        let most = _mm512_set1_epi32(HIDDEN_MAX.into());
        let hidden = _mm512_cvtepi32_epi16(_mm512_min_epi32(_mm512_max_epi32(hidden, zero), most));
        activity.hidden = transmute::<__m256i, [i16; HIDDEN]>(hidden);
        let mut outputs = zero;
        for at in 0..4 {
            let pairs = _mm512_mask_set1_epi32(_mm512_set1_epi32(2 * at), 0xff00, 2 * at + 1);
            let pairs = _mm512_permutexvar_epi32(pairs, _mm512_castsi256_si512(hidden));
            let weights = load::<64>(head.add(OUTPUT_WEIGHTS), 64 * at as usize);
            outputs = _mm512_add_epi32(outputs, _mm512_madd_epi16(pairs, weights));
        }
        let [low, high] = transmute::<__m512i, [__m256i; 2]>(outputs);
        let outputs = _mm256_srai_epi32::<OUTPUT_SHIFT>(_mm256_add_epi32(low, high));
        let biases = _mm512_castsi512_si256(biases(head, OUTPUT_BIASES));
        transmute(_mm256_add_epi32(outputs, biases))
    }
}

/// Takes 16 cells at a time through each layer, with the last layer's lanes as cells.
#[inline(always)]
unsafe fn line_scores<const WIDTH: usize, const N: usize>(
    head: Racy,
    table: Racy,
    line: LineInputs,
    out: &mut LineScores,
) {
    assert!(head.len() >= HIDDEN_WEIGHTS + HIDDEN * WIDTH);
    let head = head.as_ptr();
    // SAFETY: each load lies within the head, and the casts are between plain data of equal size.
    unsafe {
        let zero = _mm512_setzero_si512();
        let mut output_weights = [[0; 16]; 4];
        for (at, weights) in output_weights.iter_mut().enumerate() {
            *weights = transmute::<__m512i, [i32; 16]>(load::<64>(head, OUTPUT_WEIGHTS + 64 * at));
        }
        let output_weights = std::hint::black_box(&output_weights).as_flattened();
        let output_biases = transmute::<__m512i, [i32; 16]>(biases(head, OUTPUT_BIASES));
        let hidden_biases = biases(head, HIDDEN_BIASES);
        let mut units = [[[0; 16]; N]; 16];
        for (group, squares) in line.squares.chunks(16).enumerate() {
            for (units, &square) in units.iter_mut().zip(squares) {
                let (partial, row) = line.parts(square);
                for (units, sums) in
                    (units.iter_mut()).zip(sum_rows::<WIDTH, N>(table, &partial, &[row]))
                {
                    *units = levels(sums);
                }
            }
            let units = std::hint::black_box(&units);
            let mut hidden = [zero; 16];
            for four in 0..WIDTH / 4 {
                let weights = load::<64>(head.add(HIDDEN_WEIGHTS), 64 * four);
                for (sum, units) in hidden.iter_mut().zip(units) {
                    let four = _mm512_set1_epi32(units[four / 16][four % 16]);
                    *sum = _mm512_dpbusd_epi32(*sum, four, weights);
                }
            }
            let mut pairs = [zero; 8];
            for (pairs, two) in pairs.iter_mut().zip(hidden.as_chunks_mut::<2>().0) {
                for sum in &mut *two {
                    let shifted = _mm512_srai_epi32::<{ HIDDEN_SHIFT as u32 }>(*sum);
                    *sum = _mm512_add_epi32(shifted, hidden_biases);
                }
                let packed = _mm512_packus_epi32(two[0], two[1]);
                let order = _mm512_set_epi64(7, 5, 3, 1, 6, 4, 2, 0);
                *pairs = _mm512_min_epu16(
                    _mm512_permutexvar_epi64(order, packed),
                    _mm512_set1_epi16(HIDDEN_MAX),
                );
            }
            let pairs = by_pair(pairs);
            for (output, out) in out.iter_mut().enumerate() {
                let mut sum = zero;
                for (pair, &cells) in pairs.iter().enumerate() {
                    let weights = _mm512_set1_epi32(output_weights[8 * pair + output]);
                    sum = _mm512_dpwssd_epi32(sum, cells, weights);
                }
                let sum = _mm512_srai_epi32::<{ OUTPUT_SHIFT as u32 }>(sum);
                let sum = _mm512_add_epi32(sum, _mm512_set1_epi32(output_biases[output]));
                out.as_chunks_mut().0[group] = transmute::<__m512i, [i32; 16]>(sum);
            }
        }
    }
}

/// Turns eight words for each of 16 cells into 16 cells for each word.
#[inline(always)]
unsafe fn by_pair(mut words: [__m512i; 8]) -> [__m512i; 8] {
    // SAFETY: it only moves registers.
    unsafe {
        let even = _mm512_set_epi32(30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0);
        let odd = _mm512_add_epi32(even, _mm512_set1_epi32(1));
        for _ in 0..3 {
            let before = words;
            for (at, &[low, high]) in before.as_chunks().0.iter().enumerate() {
                words[at] = _mm512_permutex2var_epi32(low, even, high);
                words[4 + at] = _mm512_permutex2var_epi32(low, odd, high);
            }
        }
        words
    }
}
