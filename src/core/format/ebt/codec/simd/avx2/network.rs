//! The network's layers in AVX2.

use std::arch::asm;
use std::arch::x86_64::*;
use std::hint::black_box;
use std::mem::transmute;

use crate::chess::squares_of;
use crate::format::Racy;
use crate::format::codec::shape::{
    Activity, HIDDEN, HIDDEN_BIASES, HIDDEN_MAX, HIDDEN_SHIFT, HIDDEN_WEIGHTS, LineInputs,
    LineScores, OUTPUT_BIASES, OUTPUT_SHIFT, OUTPUT_WEIGHTS, Row, Scores, Sums, UNIT_MAX,
    UNIT_SHIFT,
};

/// The sums of 32 units: the even ones, then the odd ones.
type Lanes = [__m256i; 2];

/// 32 bytes that may be changing, as [`Racy`] loads them.
///
/// # Safety
/// They are readable from byte `at` of `start`.
#[inline]
#[target_feature(enable = "avx2")]
pub unsafe fn load(start: *const u8, at: usize) -> __m256i {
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
/// The processor has AVX2, and `32 * N` bytes are readable from byte `row` of `table`.
#[inline(always)]
unsafe fn add_row<const N: usize>(sums: &mut [Lanes; N], table: *const u8, row: usize) {
    for (at, [words, odd]) in sums.iter_mut().enumerate() {
        // SAFETY: the caller vouches for AVX2 and for the bytes.
        unsafe {
            let weights = load(table.add(32 * at), row);
            *words = _mm256_add_epi16(*words, weights);
            *odd = _mm256_add_epi16(*odd, _mm256_srli_epi16::<8>(weights));
        }
    }
}

/// # Safety
/// The processor has AVX2.
#[inline(always)]
unsafe fn sum_rows<const N: usize>(table: Racy, partial: &[&Sums], rows: &[Row]) -> [Lanes; N] {
    let last = table.len().checked_sub(32 * N).expect("a table has a row");
    // SAFETY: the caller vouches for AVX2, and a row that starts by `last` ends within `table`.
    unsafe {
        let mut sums = [[_mm256_setzero_si256(); 2]; N];
        // The compiler unrolls no loop with assembly in it, unless its length is small and known.
        let (fours, rest) = rows.as_chunks::<4>();
        for four in fours {
            for &row in four {
                add_row(&mut sums, table.as_ptr(), (row as usize).min(last));
            }
        }
        for &row in rest {
            add_row(&mut sums, table.as_ptr(), (row as usize).min(last));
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
pub fn add_rows<const N: usize>(table: Racy, start: &Sums, rows: &[Row], sums: &mut Sums) {
    // SAFETY: AVX2 is enabled here, and `Sums` is aligned and has room for four `Lanes`.
    unsafe { *std::ptr::from_mut(sums).cast() = sum_rows::<N>(table, &[start], rows) }
}

/// The levels of 32 units, as bytes.
#[inline]
#[target_feature(enable = "avx2")]
fn unit_levels(mut sums: Lanes) -> __m256i {
    for half in &mut sums {
        let shifted = _mm256_srai_epi16::<UNIT_SHIFT>(*half);
        let raised = _mm256_max_epi16(shifted, _mm256_setzero_si256());
        *half = _mm256_min_epi16(raised, _mm256_set1_epi16(UNIT_MAX));
    }
    _mm256_or_si256(sums[0], _mm256_slli_epi16::<8>(sums[1]))
}

/// Adds the levels of `four` units, times their `weights`, to the hidden units' `sums`.
#[inline]
#[target_feature(enable = "avx2")]
fn add_group(sums: &mut [__m256i; 2], four: i32, weights: [__m256i; 2]) {
    for (sum, weights) in sums.iter_mut().zip(weights) {
        let pairs = _mm256_maddubs_epi16(_mm256_set1_epi32(four), weights);
        *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn hidden_levels(mut sums: [__m256i; 2], biases: __m256i) -> __m256i {
    // A sum is at most 2^21 before the shift, so it may saturate only after the bias.
    let biases = [
        _mm256_castsi256_si128(biases),
        _mm256_extracti128_si256::<1>(biases),
    ];
    for (sum, bias) in sums.iter_mut().zip(biases) {
        let shifted = _mm256_srai_epi32::<HIDDEN_SHIFT>(*sum);
        *sum = _mm256_add_epi32(shifted, _mm256_cvtepi16_epi32(bias));
    }
    let levels = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packus_epi32(sums[0], sums[1]));
    _mm256_min_epu16(levels, _mm256_set1_epi16(HIDDEN_MAX))
}

/// The scores of some cells, from their hidden levels in pairs.
///
/// # Safety
/// The processor has AVX2, and `head` starts a network.
#[inline(always)]
unsafe fn outputs<const CELLS: usize>(
    head: *const u8,
    hidden: &[[i32; 8]; CELLS],
) -> [__m256i; CELLS] {
    // SAFETY: the caller vouches for AVX2 and for the head.
    unsafe {
        let mut sums = [_mm256_setzero_si256(); CELLS];
        for pair in 0..HIDDEN / 2 {
            let weights = load(head, OUTPUT_WEIGHTS + 32 * pair);
            for (sum, hidden) in sums.iter_mut().zip(hidden) {
                let terms = _mm256_madd_epi16(_mm256_set1_epi32(hidden[pair]), weights);
                *sum = _mm256_add_epi32(*sum, terms);
            }
        }
        let biases = _mm256_extracti128_si256::<1>(load(head, OUTPUT_BIASES / 32 * 32));
        for sum in &mut sums {
            let shifted = _mm256_srai_epi32::<OUTPUT_SHIFT>(*sum);
            *sum = _mm256_add_epi32(shifted, _mm256_cvtepi16_epi32(biases));
        }
        sums
    }
}

/// # Safety
/// The processor has AVX2.
#[inline(always)]
pub unsafe fn scores<const N: usize>(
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
        let units = activity.units.as_chunks_mut::<32>().0;
        for (units, sums) in units.iter_mut().zip(sum_rows::<N>(table, partial, rows)) {
            *units = transmute::<__m256i, [u8; 32]>(unit_levels(sums));
        }
        // Broadcasts from memory are free, and the shuffles that the compiler prefers are not.
        let units = black_box(&activity.units)[..32 * N].as_chunks().0;
        let mut sums = [_mm256_setzero_si256(); 2];
        for (group, &four) in units.iter().enumerate() {
            let weights = load_two(head.add(HIDDEN_WEIGHTS + 64 * group));
            add_group(&mut sums, i32::from_le_bytes(four), weights);
        }
        let hidden = hidden_levels(sums, load(head, HIDDEN_BIASES));
        activity.hidden = transmute::<__m256i, [i16; HIDDEN]>(hidden);
        let pairs = transmute::<[i16; HIDDEN], [[i32; 8]; 1]>(*black_box(&activity.hidden));
        transmute(outputs(head, &pairs))
    }
}

/// Takes eight cells at a time through each layer, so that none waits for its own last step.
///
/// # Safety
/// The processor has AVX2.
#[inline(always)]
pub unsafe fn line_scores<const N: usize>(
    head: Racy,
    table: Racy,
    line: LineInputs,
    out: &mut LineScores,
) {
    assert!(head.len() >= HIDDEN_WEIGHTS + HIDDEN * 32 * N);
    let head = head.as_ptr();
    // SAFETY: the caller vouches for AVX2, each load lies within the head since a group is below
    // `8 * N`, and the casts are between plain data of equal size.
    unsafe {
        let zero = _mm256_setzero_si256();
        let (mut units, mut hidden) = ([[[[0i32; 8]; N]; 4]; 2], [[[0i32; 8]; 4]; 2]);
        for (eighth, squares) in line.squares.chunks(8).take(8).enumerate() {
            let mut busy_groups = [0; 2];
            for (half, units) in units.iter_mut().enumerate() {
                let mut any = [zero; N];
                for (cell, units) in units.iter_mut().enumerate() {
                    let (partial, row) =
                        line.parts(squares[(4 * half + cell).min(squares.len() - 1)]);
                    for (at, sums) in sum_rows::<N>(table, &partial, &[row])
                        .into_iter()
                        .enumerate()
                    {
                        let levels = unit_levels(sums);
                        any[at] = _mm256_or_si256(any[at], levels);
                        units[at] = transmute::<__m256i, [i32; 8]>(levels);
                    }
                }
                for (at, any) in any.into_iter().enumerate() {
                    let busy = _mm256_castsi256_ps(_mm256_cmpgt_epi32(any, zero));
                    busy_groups[half] |= (_mm256_movemask_ps(busy) as u64) << (8 * at);
                }
            }
            // Four units in five are at 0, and neighbouring cells agree on many of those.
            for ((units, busy), hidden) in units.iter().zip(busy_groups).zip(&mut hidden) {
                let mut sums = [[zero; 2]; 4];
                for group in squares_of(busy).map(|group| usize::from(group) % (8 * N)) {
                    let weights = load_two(head.add(HIDDEN_WEIGHTS + 64 * group));
                    for (sums, units) in sums.iter_mut().zip(units) {
                        add_group(sums, units.as_flattened()[group], weights);
                    }
                }
                let biases = load(head, HIDDEN_BIASES);
                for (hidden, sums) in hidden.iter_mut().zip(sums) {
                    *hidden = transmute::<__m256i, [i32; 8]>(hidden_levels(sums, biases));
                }
            }
            let hidden = black_box(&hidden).as_flattened().first_chunk();
            let scores = by_output(outputs::<8>(head, hidden.expect("eight cells")));
            for (out, scores) in out.iter_mut().zip(scores) {
                out.as_chunks_mut().0[eighth] = transmute::<__m256i, [i32; 8]>(scores);
            }
        }
    }
}

/// The first five scores of eight cells, with a vector for each output.
#[inline]
#[target_feature(enable = "avx2")]
fn by_output(cells: [__m256i; 8]) -> [__m256i; 5] {
    let four_by_output = |[a, b, c, d]: [__m256i; 4]| {
        let low = [_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d)];
        let high = [_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d)];
        [
            _mm256_unpacklo_epi64(low[0], low[1]),
            _mm256_unpackhi_epi64(low[0], low[1]),
            _mm256_unpacklo_epi64(high[0], high[1]),
            _mm256_unpackhi_epi64(high[0], high[1]),
        ]
    };
    let [a, b, c, d, e, f, g, h] = cells;
    let (front, back) = (four_by_output([a, b, c, d]), four_by_output([e, f, g, h]));
    let early = |at: usize| _mm256_permute2x128_si256::<0x20>(front[at], back[at]);
    let fifth = _mm256_permute2x128_si256::<0x31>(front[0], back[0]);
    [early(0), early(1), early(2), early(3), fifth]
}
