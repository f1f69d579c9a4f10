//! The network in NEON. `N` counts its width in groups of 32 units.

use std::arch::aarch64::*;
use std::arch::asm;
use std::mem::transmute;

use crate::format::Racy;
use crate::format::codec::shape::{
    Activity, HIDDEN, HIDDEN_BIASES, HIDDEN_MAX, HIDDEN_SHIFT, HIDDEN_WEIGHTS, OUTPUT_BIASES,
    OUTPUT_SHIFT, OUTPUT_WEIGHTS, Row, Scores, Sums, UNIT_MAX, UNIT_SHIFT,
};
use crate::processor::Neon;

/// The sums of 32 units, in their order.
type Group = [int16x8_t; 4];

/// The next 32 bytes, which may be changing, as [`Racy`] loads them.
///
/// # Safety
/// They are readable from `cursor`.
#[inline(always)]
unsafe fn next_two(cursor: &mut *const u8) -> [int8x16_t; 2] {
    let (first, second);
    // SAFETY: the caller vouches for the bytes, and the instruction only loads them.
    unsafe {
        asm!("ldp {:q}, {:q}, [{}], #32", out(vreg) first, out(vreg) second, inout(reg) *cursor,
            options(nostack, readonly, preserves_flags));
    }
    [first, second]
}

/// As [`next_two`], for eight pairs of numbers: the first of each, and then the second.
#[inline(always)]
unsafe fn next_pairs(cursor: &mut *const u8) -> [int16x8_t; 2] {
    let (first, second);
    // SAFETY: the caller vouches for the bytes, and the instruction only loads them.
    unsafe {
        asm!("ld2 {{v30.8h, v31.8h}}, [{}], #32", inout(reg) *cursor,
            out("v30") first, out("v31") second, options(nostack, readonly, preserves_flags));
    }
    [first, second]
}

#[inline(always)]
fn groups(sums: &Sums) -> &[Group; 4] {
    // SAFETY: the sizes are equal, `Sums` is aligned to 64, and any bits are valid for both.
    unsafe { &*std::ptr::from_ref(sums).cast() }
}

impl Neon {
    #[inline(always)]
    fn sum_rows<const N: usize>(self, table: Racy, partial: &[&Sums], rows: &[Row]) -> [Group; N] {
        let last = table.len().checked_sub(32 * N).expect("a table has a row");
        // SAFETY: `self` proves that the processor has NEON, and a row that starts by `last` ends
        // within `table`.
        unsafe {
            let excess = ((rows.len() << 7) as i16).wrapping_neg();
            let mut sums = [[vdupq_n_s16(excess); 4]; N];
            for part in partial {
                for (sum, &more) in sums
                    .as_flattened_mut()
                    .iter_mut()
                    .zip(groups(part).as_flattened())
                {
                    *sum = vaddq_s16(*sum, more);
                }
            }
            for &row in rows {
                let mut cursor = table.as_ptr().add((row as usize).min(last));
                for group in &mut sums {
                    let halves = group.as_chunks_mut().0.iter_mut();
                    for ([low, high], weights) in halves.zip(next_two(&mut cursor)) {
                        let weights = vreinterpretq_u8_s8(weights);
                        let sum = vaddw_u8(vreinterpretq_u16_s16(*low), vget_low_u8(weights));
                        *low = vreinterpretq_s16_u16(sum);
                        let sum = vaddw_high_u8(vreinterpretq_u16_s16(*high), weights);
                        *high = vreinterpretq_s16_u16(sum);
                    }
                }
            }
            sums
        }
    }

    pub(super) fn add_rows_of<const N: usize>(
        self,
        table: Racy,
        start: &Sums,
        rows: &[Row],
        sums: &mut Sums,
    ) {
        let found = self.sum_rows::<N>(table, &[start], rows);
        // SAFETY: `Sums` is aligned, and has room for four groups.
        unsafe { *std::ptr::from_mut(sums).cast() = found }
    }

    #[inline(always)]
    pub(super) fn scores_of<const N: usize>(
        self,
        head: Racy,
        table: Racy,
        partial: &[&Sums],
        rows: &[Row],
        activity: &mut Activity,
    ) -> Scores {
        assert!(head.len() >= HIDDEN_WEIGHTS + HIDDEN * 32 * N);
        let (head, sums) = (head.as_ptr(), self.sum_rows::<N>(table, partial, rows));
        // SAFETY: `self` proves that the processor has NEON, each load lies within the head, and
        // the casts are between plain data of equal size.
        unsafe {
            let mut units = [[vdupq_n_s8(0); 2]; N];
            let (units, pairs) = (units.as_flattened_mut(), sums.as_flattened().as_chunks().0);
            for (at, &[low, high]) in pairs.iter().enumerate() {
                let bytes =
                    vqshrun_high_n_s16::<UNIT_SHIFT>(vqshrun_n_s16::<UNIT_SHIFT>(low), high);
                let bytes = vminq_u8(bytes, vdupq_n_u8(UNIT_MAX as u8));
                activity.units.as_chunks_mut().0[at] = transmute::<uint8x16_t, [u8; 16]>(bytes);
                units[at] = vreinterpretq_s8_u8(bytes);
            }
            let totals = match self.has_dot_product() {
                true => dot_products(units, head.add(HIDDEN_WEIGHTS)),
                false => long_products(units, head.add(HIDDEN_WEIGHTS)),
            };
            let biases = next_two(&mut head.add(HIDDEN_BIASES));
            let mut hidden = [vdupq_n_s16(0); 2];
            for (at, hidden) in hidden.iter_mut().enumerate() {
                let biases = vreinterpretq_s16_s8(biases[at]);
                let low =
                    vsraq_n_s32::<HIDDEN_SHIFT>(vmovl_s16(vget_low_s16(biases)), totals[2 * at]);
                let high = vsraq_n_s32::<HIDDEN_SHIFT>(vmovl_high_s16(biases), totals[2 * at + 1]);
                let levels = vqmovun_high_s32(vqmovun_s32(low), high);
                *hidden = vreinterpretq_s16_u16(vminq_u16(levels, vdupq_n_u16(HIDDEN_MAX as u16)));
            }
            activity.hidden = transmute::<[int16x8_t; 2], [i16; HIDDEN]>(hidden);

            let ([mut low, mut high], mut cursor) = ([vdupq_n_s32(0); 2], head.add(OUTPUT_WEIGHTS));
            for eight in hidden {
                macro_rules! add_pairs {
                    ($($even:literal $odd:literal),*) => {$(
                        let [even, odd] = next_pairs(&mut cursor);
                        low = vmlal_laneq_s16::<$even>(low, vget_low_s16(even), eight);
                        high = vmlal_high_laneq_s16::<$even>(high, even, eight);
                        low = vmlal_laneq_s16::<$odd>(low, vget_low_s16(odd), eight);
                        high = vmlal_high_laneq_s16::<$odd>(high, odd, eight);
                    )*};
                }
                add_pairs!(0 1, 2 3, 4 5, 6 7);
            }
            let biases = vreinterpretq_s16_s8(next_two(&mut head.add(OUTPUT_BIASES))[0]);
            transmute([
                vsraq_n_s32::<OUTPUT_SHIFT>(vmovl_s16(vget_low_s16(biases)), low),
                vsraq_n_s32::<OUTPUT_SHIFT>(vmovl_high_s16(biases), high),
            ])
        }
    }
}

/// The totals of the hidden units, whose weights come four units at a time.
///
/// # Safety
/// The processor has the dot product, and `weights` has 16 readable bytes for each unit.
#[inline(always)]
unsafe fn dot_products(units: &[int8x16_t], mut weights: *const u8) -> [int32x4_t; 4] {
    // SAFETY: the caller vouches for the instruction and for the bytes.
    unsafe {
        let mut totals = [vdupq_n_s32(0); 4];
        for &sixteen in units {
            macro_rules! add_fours {
                ($($four:literal)*) => {$(
                    for two in totals.as_chunks_mut::<2>().0 {
                        for (total, weights) in two.iter_mut().zip(next_two(&mut weights)) {
                            asm!(".arch_extension dotprod",
                                concat!("sdot {:v}.4s, {:v}.16b, {:v}.4b[", $four, "]"),
                                inout(vreg) *total, in(vreg) weights, in(vreg) sixteen,
                                options(pure, nomem, nostack, preserves_flags));
                        }
                    }
                )*};
            }
            add_fours!(0 1 2 3);
        }
        totals
    }
}

/// The same without the dot product. The sum of two products still fits 16 bits.
///
/// # Safety
/// The processor has NEON, and `weights` has 16 readable bytes for each unit.
#[inline(always)]
unsafe fn long_products(units: &[int8x16_t], mut weights: *const u8) -> [int32x4_t; 4] {
    // SAFETY: the caller vouches for NEON and for the bytes.
    unsafe {
        // Each hidden unit has two lanes here.
        let mut halves = [[vdupq_n_s32(0); 2]; 4];
        let mut add_eight = |first: int32x4_t, second: int32x4_t| {
            let (first, second) = (vreinterpretq_s8_s32(first), vreinterpretq_s8_s32(second));
            let front = [next_two(&mut weights), next_two(&mut weights)];
            let back = [next_two(&mut weights), next_two(&mut weights)];
            for (at, [low, high]) in halves.iter_mut().enumerate() {
                let (front, back) = (front[at / 2][at % 2], back[at / 2][at % 2]);
                let products = vmull_s8(vget_low_s8(front), vget_low_s8(first));
                *low = vpadalq_s16(
                    *low,
                    vmlal_s8(products, vget_low_s8(back), vget_low_s8(second)),
                );
                *high = vpadalq_s16(
                    *high,
                    vmlal_high_s8(vmull_high_s8(front, first), back, second),
                );
            }
        };
        for &sixteen in units {
            let fours = vreinterpretq_s32_s8(sixteen);
            add_eight(vdupq_laneq_s32::<0>(fours), vdupq_laneq_s32::<1>(fours));
            add_eight(vdupq_laneq_s32::<2>(fours), vdupq_laneq_s32::<3>(fours));
        }
        halves.map(|[low, high]| vpaddq_s32(low, high))
    }
}
