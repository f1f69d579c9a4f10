//! The two strings of bits in a page, and the word that a cell draws from each.

use crate::format::codec::simd::Kernels;
use crate::format::{PAYLOAD_BYTES, PageSpan, Racy};
use crate::{Error, Result};

pub const WINDOW_BYTES: usize = 24;
/// The bytes at which a window of one ribbon or the other can start.
pub const PAGE_STARTS: usize = PAYLOAD_BYTES - 2 * WINDOW_BYTES;

/// What a cell's hash picks in a ribbon.
pub struct Draw {
    /// The window's first byte in the page.
    pub start: usize,
    pub key: u128,
    pub mask: u64,
}

/// A part of a page, and the seed of its hash.
#[derive(Clone, Copy, Debug)]
pub struct Ribbon {
    pub first: usize,
    /// How many bytes a window can start at.
    pub starts: usize,
    pub seed: u8,
}

impl Ribbon {
    /// The filter and the corrections, where the first may start at `split + 1` bytes.
    #[inline(always)]
    pub fn pair(split: usize, seeds: [u8; 2]) -> [Self; 2] {
        [
            Self {
                first: 0,
                starts: split + 1,
                seed: seeds[0],
            },
            Self {
                first: split + WINDOW_BYTES,
                starts: PAGE_STARTS - split + 1,
                seed: seeds[1],
            },
        ]
    }

    #[inline(always)]
    pub fn draw(&self, cell: u64) -> Draw {
        let fold = |number: u64, factor: u64| {
            let product = u128::from(number).wrapping_mul(factor.into());
            product as u64 ^ (product >> 64) as u64
        };
        let seeded = (cell << 8 | u64::from(self.seed)) ^ 0x243f_6a88_85a3_08d3;
        let mask = fold(seeded, 0x9e37_79b9_7f4a_7c15);
        let place = fold(mask, 0xb7e1_5162_8aed_2a6b) >> 32;
        let key = [0x6a09_e667_f3bc_c909, 0xbb67_ae85_84ca_a73b].map(|factor| fold(mask, factor));
        Draw {
            start: self.first + (place.wrapping_mul(self.starts as u64) >> 32) as usize,
            key: u128::from(key[1]) << 64 | u128::from(key[0]),
            mask,
        }
    }

    /// The word of `cell`, of which the first `bits` bits count.
    #[inline(always)]
    pub fn word(&self, kernels: impl Kernels, payload: Racy, cell: u64, bits: u32) -> u64 {
        let Draw { start, key, mask } = self.draw(cell);
        let window = [
            payload.u64(start),
            payload.u64(start + 8),
            payload.u64(start + 16),
        ];
        mask ^ kernels.convolve(key, window, bits)
    }
}

/// The ribbons that a page's entry in the model describes.
#[inline(always)]
pub(super) fn ribbons_of(span: &PageSpan) -> Result<[Ribbon; 2]> {
    let [low, high, seeds @ ..] = span.entry.to_le_bytes();
    match usize::from(u16::from_le_bytes([low, high])) {
        split @ ..=PAGE_STARTS => Ok(Ribbon::pair(split, seeds)),
        _ => Err(Error::corrupt("a ribbon lies outside its page")),
    }
}
