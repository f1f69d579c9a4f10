//! Where a section lies among a file's pages.

use std::ops::Range;

use super::PAYLOAD_BYTES;

/// A range of the file's payload bytes, counted as if the checksums were not there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    pub offset: u64,
    pub len: u64,
}

impl Extent {
    /// The pages that hold it.
    pub fn pages(&self) -> Range<u64> {
        let (first, payload) = (self.offset / PAYLOAD_BYTES as u64, PAYLOAD_BYTES as u64);
        match self.len {
            0 => first..first,
            len => first..(self.offset + len).div_ceil(payload),
        }
    }

    /// The part of page `number`'s payload that belongs to it.
    pub fn within(&self, number: u64) -> Range<usize> {
        let start = number * PAYLOAD_BYTES as u64;
        let clip = |offset: u64| offset.saturating_sub(start).min(PAYLOAD_BYTES as u64) as usize;
        clip(self.offset)..clip(self.offset + self.len)
    }
}
