//! Kernels for 64-bit ARM.
#![allow(unsafe_code)]

mod network;

use std::arch::aarch64::*;
use std::arch::asm;
use std::mem::transmute;

use super::{Kernels, ROW_TERMS, row_terms};
use crate::format::Racy;
use crate::format::codec::shape::{Activity, MAX_POSITION_ROWS, Row, Scores, Shape, Sums};
use crate::index::Squares;
use crate::processor::Neon;

impl Kernels for Neon {
    #[inline(always)]
    fn position_rows(
        self,
        shape: &Shape,
        _: usize,
        squares: &Squares,
        rows: &mut [Row; MAX_POSITION_ROWS],
    ) {
        // SAFETY: `self` proves that the processor has NEON, and each cast keeps the size.
        unsafe {
            let terms = transmute::<[u64; 2], int8x16_t>(row_terms(squares));
            let plus = transmute::<[u8; 32], [uint8x8_t; 4]>(ROW_TERMS.0);
            let minus = transmute::<[u8; 32], [uint8x8_t; 4]>(ROW_TERMS.1);
            let mut numbers = transmute::<[i32; 32], [[int32x4_t; 2]; 4]>(ROW_TERMS.2);
            for (at, [low, high]) in numbers.iter_mut().enumerate() {
                let eight = vmovl_s8(vsub_s8(
                    vqtbl1_s8(terms, plus[at]),
                    vqtbl1_s8(terms, minus[at]),
                ));
                let stride = shape.position_stride as i32;
                *low = vmulq_n_s32(vaddw_s16(*low, vget_low_s16(eight)), stride);
                *high = vmulq_n_s32(vaddw_high_s16(*high, eight), stride);
            }
            *rows = transmute::<[[int32x4_t; 2]; 4], [Row; 32]>(numbers);
        }
    }

    #[inline(always)]
    fn add_rows(self, width: usize, table: Racy, start: &Sums, rows: &[Row], sums: &mut Sums) {
        match width {
            32 => self.add_rows_of::<1>(table, start, rows, sums),
            64 => self.add_rows_of::<2>(table, start, rows, sums),
            _ => self.add_rows_of::<4>(table, start, rows, sums),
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
        match width {
            32 => self.scores_of::<1>(head, table, partial, rows, activity),
            64 => self.scores_of::<2>(head, table, partial, rows, activity),
            _ => self.scores_of::<4>(head, table, partial, rows, activity),
        }
    }

    #[inline(always)]
    fn prefetch(self, bytes: Racy, at: usize) {
        // SAFETY: a prefetch reads nothing, whatever its address.
        unsafe {
            asm!("prfm pldl1keep, [{}, {}]", in(reg) bytes.as_ptr(), in(reg) at,
                options(nostack, readonly, preserves_flags));
        }
    }

    #[inline(always)]
    fn least_four(self, keys: &[u16; 64]) -> [u16; 4] {
        // SAFETY: `self` proves that the processor has NEON, and the sizes are equal.
        unsafe {
            // Sorts each half, so that the lesser of their ends are the four least of each lane.
            const SORTER: [(usize, usize); 5] = [(0, 1), (2, 3), (0, 2), (1, 3), (1, 2)];
            let sort = |mut four: [uint16x8_t; 4], steps: &[(usize, usize)]| {
                for &(a, b) in steps {
                    (four[a], four[b]) = (vminq_u16(four[a], four[b]), vmaxq_u16(four[a], four[b]));
                }
                four
            };
            let [front, back] = transmute::<[u16; 64], [[uint16x8_t; 4]; 2]>(*keys);
            let (mut lanes, back) = (sort(front, &SORTER), sort(back, &SORTER));
            for (at, lane) in lanes.iter_mut().enumerate() {
                *lane = vminq_u16(*lane, back[3 - at]);
            }
            let mut lanes = sort(lanes, &[(0, 2), (1, 3), (0, 1), (2, 3)]);
            let mut least = [0; 4];
            for (taken, found) in least.iter_mut().enumerate() {
                *found = vminvq_u16(lanes[0]);
                // The lane that had it moves up.
                let had = vceqq_u16(lanes[0], vdupq_n_u16(*found));
                for at in 0..3 - taken {
                    lanes[at] = vbslq_u16(had, lanes[at + 1], lanes[at]);
                }
            }
            least
        }
    }

    #[inline(always)]
    fn first_within(self, numbers: &[u16; 32], low: u16, span: u16) -> usize {
        const PLACES: [u8; 32] = {
            let (mut places, mut at) = ([0; 32], 0);
            while at < 32 {
                places[at] = at as u8;
                at += 1;
            }
            places
        };
        // SAFETY: `self` proves that the processor has NEON, and the sizes are equal.
        unsafe {
            let halves = transmute::<[u16; 32], [[uint16x8_t; 2]; 2]>(*numbers);
            let places = transmute::<[u8; 32], [uint8x16_t; 2]>(PLACES);
            let outside = |eight| {
                let above = vsubq_u16(eight, vdupq_n_u16(low));
                vreinterpretq_u8_u16(vcgtq_u16(above, vdupq_n_u16(span)))
            };
            let mut first = vdupq_n_u8(32);
            for ([front, back], places) in halves.into_iter().zip(places) {
                first = vminq_u8(
                    first,
                    vorrq_u8(places, vuzp1q_u8(outside(front), outside(back))),
                );
            }
            vminvq_u8(first).into()
        }
    }

    #[inline(always)]
    fn convolve(self, key: u128, window: [u64; 3], _: u32) -> u64 {
        if !self.has_long_pmull() {
            return self.convolve_bytes(key, window);
        }
        let product = |a: u64, b: u64| {
            let product: uint64x2_t;
            // SAFETY: the processor has reported this instruction, which touches no memory.
            unsafe {
                asm!(".arch_extension aes", "pmull {:v}.1q, {:v}.1d, {:v}.1d",
                    lateout(vreg) product, in(vreg) a, in(vreg) b,
                    options(pure, nomem, nostack, preserves_flags));
            }
            product
        };
        let (low, high) = (key as u64, (key >> 64) as u64);
        // SAFETY: `self` proves that the processor has NEON.
        unsafe {
            let carried = veorq_u64(product(low, window[1]), product(high, window[0]));
            let direct = veorq_u64(product(low, window[2]), product(high, window[1]));
            vgetq_lane_u64::<1>(carried) ^ vgetq_lane_u64::<0>(direct)
        }
    }
}

impl Neon {
    /// Byte `j` of the product has the low bytes of the products of bytes whose places add up to
    /// `j`, and the high bytes of those that add up to `j - 1`.
    fn convolve_bytes(self, key: u128, window: [u64; 3]) -> u64 {
        // SAFETY: `self` proves that the processor has NEON, each cast keeps the size, and each
        // load lies within the window.
        unsafe {
            let window = transmute::<[u64; 3], [u8; 24]>(window);
            let eight = |at: usize| vld1_p8(window[at..][..8].as_ptr());
            let times = |a, b| vreinterpretq_u16_p16(vmull_p8(a, b));
            // The places from 16 to 23.
            let mut sums = vdupq_n_u16(0);
            for (at, byte) in key.to_le_bytes().into_iter().enumerate() {
                sums = veorq_u16(sums, times(vdup_n_p8(byte), eight(16 - at)));
            }
            let [front, back] = transmute::<u128, [poly8x8_t; 2]>(key.swap_bytes());
            let place_15 = veorq_u16(times(front, eight(0)), times(back, eight(8)));
            let highs = |sums| transmute::<uint8x8_t, u64>(vshrn_n_u16::<8>(sums));
            let carry = [32, 16, 8]
                .iter()
                .fold(highs(place_15), |all, by| all ^ all >> by);
            transmute::<uint8x8_t, u64>(vmovn_u16(sums)) ^ highs(sums) << 8 ^ carry & 0xff
        }
    }
}
