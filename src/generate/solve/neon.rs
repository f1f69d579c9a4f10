//! The solver's lanes in NEON.
#![allow(unsafe_code)]

use std::arch::aarch64::*;
use std::mem::transmute;

use endbase_core::processor::Neon;

use super::score::{NONE, Score, Scores};
use super::simd::{Lanes, Row, SolverKernels};

/// Only a [`Neon`] makes one, so it too proves that the processor has the instructions.
#[derive(Clone, Copy)]
pub(super) struct NeonLanes([uint64x2_t; 4]);

macro_rules! found {
    ($body:expr) => {
        // SAFETY: every way into this module takes a proof that the processor has the instructions.
        // Each cast is between plain data of equal size.
        unsafe { $body }
    };
}

/// For each set of bytes that are present: where each packed byte comes from, and where each
/// spread byte does. A place past the end gives zero.
static SHUFFLES: [[[u8; 8]; 2]; 256] = {
    let mut shuffles = [[[0xff; 8]; 2]; 256];
    let mut present = 0;
    while present < 256 {
        let (mut byte, mut packed) = (0, 0);
        while byte < 8 {
            if present >> byte & 1 == 1 {
                shuffles[present][0][packed] = byte as u8;
                shuffles[present][1][byte] = packed as u8;
                packed += 1;
            }
            byte += 1;
        }
        present += 1;
    }
    shuffles
};

const BITS: u64 = 0x8040_2010_0804_0201;

#[inline(always)]
fn shuffle(word: u64, places: [u8; 8]) -> u64 {
    let places = u64::from_le_bytes(places);
    found!(transmute(vtbl1_u8(vcreate_u8(word), vcreate_u8(places))))
}

/// A bit for each byte that is all ones.
#[inline(always)]
fn gather(flags: uint8x8_t) -> u8 {
    found!(vaddv_u8(vand_u8(flags, vcreate_u8(BITS))))
}

/// Changes each eight scores, given all ones in those whose bit in `cells` is set.
#[inline(always)]
fn update(scores: &mut Scores, cells: u64, change: impl Fn(int16x8_t, uint16x8_t) -> int16x8_t) {
    for (at, sixteen) in scores.as_chunks_mut::<16>().0.iter_mut().enumerate() {
        let cells = found!(vdupq_n_u16((cells >> (16 * at)) as u16));
        let low_bits = found!(vmovl_u8(vcreate_u8(BITS)));
        let bits = [low_bits, found!(vshlq_n_u16::<8>(low_bits))];
        for (eight, bits) in sixteen.as_chunks_mut().0.iter_mut().zip(bits) {
            let old = found!(transmute::<[Score; 8], int16x8_t>(*eight));
            let new = change(old, found!(vtstq_u16(cells, bits)));
            *eight = found!(transmute::<int16x8_t, [Score; 8]>(new));
        }
    }
}

impl NeonLanes {
    #[inline(always)]
    fn each(pair: impl Fn(usize) -> uint64x2_t) -> Self {
        Self([pair(0), pair(1), pair(2), pair(3)])
    }

    #[inline(always)]
    fn of(words: [u64; 8]) -> Self {
        Self(found!(transmute::<[u64; 8], [uint64x2_t; 4]>(words)))
    }
}

impl Lanes for NeonLanes {
    #[inline(always)]
    fn store(self, row: &mut Row, rank: usize) {
        row.0.as_chunks_mut().0[rank] = found!(transmute::<[uint64x2_t; 4], [u64; 8]>(self.0));
    }
    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self::each(|i| found!(vorrq_u64(self.0[i], other.0[i])))
    }
    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self::each(|i| found!(vandq_u64(self.0[i], other.0[i])))
    }
    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self::each(|i| found!(veorq_u64(self.0[i], other.0[i])))
    }
    #[inline(always)]
    fn shift_bits(self, by: i32) -> Self {
        Self::each(|i| found!(vshlq_u64(self.0[i], vdupq_n_s64(by.into()))))
    }
    #[inline(always)]
    fn shift_lanes(self, by: i32) -> Self {
        let pair = |i: usize| {
            let from = self.0.get(i.wrapping_add_signed(by as isize >> 1));
            from.copied().unwrap_or(found!(vdupq_n_u64(0)))
        };
        match by % 2 {
            0 => Self::each(pair),
            _ => Self::each(|i| found!(vextq_u64::<1>(pair(i), pair(i + 1)))),
        }
    }
    #[inline(always)]
    fn keep_lanes(self, lanes: u8) -> Self {
        let bits = Self::of([1, 2, 4, 8, 16, 32, 64, 128]);
        self.and(Self::each(|i| {
            found!(vtstq_u64(vdupq_n_u64(lanes.into()), bits.0[i]))
        }))
    }
    #[inline(always)]
    fn nonzero_lanes(self) -> u8 {
        let flags = |i: usize| found!(vreinterpretq_u32_u64(vtstq_u64(self.0[i], self.0[i])));
        let four = |i: usize| found!(vreinterpretq_u16_u32(vuzp1q_u32(flags(i), flags(i + 1))));
        gather(found!(vmovn_u16(vuzp1q_u16(four(0), four(2)))))
    }
}

impl SolverKernels for Neon {
    type Lanes = NeonLanes;

    #[inline(always)]
    fn splat(self, word: u64) -> NeonLanes {
        NeonLanes([found!(vdupq_n_u64(word)); 4])
    }
    #[inline(always)]
    fn load(self, row: &Row, rank: usize) -> NeonLanes {
        NeonLanes::of(row.0.as_chunks().0[rank])
    }
    #[inline(always)]
    fn cells_with(self, scores: &Scores, score: Score) -> u64 {
        let eights = found!(transmute::<Scores, [int16x8_t; 8]>(*scores));
        let equal = |i: usize| {
            found!(vreinterpretq_u8_u16(vceqq_s16(
                eights[i],
                vdupq_n_s16(score)
            )))
        };
        let bits = found!(vreinterpretq_u8_u64(vdupq_n_u64(BITS)));
        let sixteen = |i: usize| found!(vandq_u8(vuzp1q_u8(equal(i), equal(i + 1)), bits));
        let half = |i: usize| found!(vpaddq_u8(sixteen(i), sixteen(i + 2)));
        let fours = found!(vpaddq_u8(half(0), half(4)));
        found!(vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(
            fours, fours
        ))))
    }
    #[inline(always)]
    fn raise(self, scores: &mut Scores, cells: u64, score: Score) {
        update(scores, cells, |old, set| {
            found!(vbslq_s16(set, vmaxq_s16(old, vdupq_n_s16(score)), old))
        });
    }
    #[inline(always)]
    fn keep(self, scores: &mut Scores, cells: u64) {
        update(scores, cells, |old, set| {
            found!(vbslq_s16(set, old, vdupq_n_s16(NONE)))
        });
    }
    #[inline(always)]
    fn squeeze(self, word: u64) -> (u8, u64) {
        let present = gather(found!(vtst_u8(vcreate_u8(word), vcreate_u8(word))));
        (present, shuffle(word, SHUFFLES[usize::from(present)][0]))
    }
    #[inline(always)]
    fn spread(self, present: u8, packed: u64) -> u64 {
        shuffle(packed, SHUFFLES[usize::from(present)][1])
    }
}
