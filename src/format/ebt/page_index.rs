//! A stream's model, and the index that finds the page of a cell.

use std::ops::Range;

use super::{Racy, Stream};
use crate::{Error, Result};

/// A view of a stream's guide: the codec's model, then the first cell of each page.
#[derive(Clone, Copy)]
pub struct Guide<'a> {
    pub model: Racy<'a>,
    first_cells: Racy<'a>,
    first_page: u64,
}

/// A page of a stream, and the cells that start in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PageSpan {
    /// The page's number in its file.
    pub page: u64,
    /// The last page's range ends at `u64::MAX`.
    pub cells: Range<u64>,
}

impl<'a> Guide<'a> {
    #[inline]
    pub fn new(stream: &Stream, bytes: Racy<'a>) -> Self {
        let model_len = bytes.len().saturating_sub(stream.page_count as usize * 8);
        Self {
            model: bytes.take(model_len),
            first_cells: bytes.skip(model_len),
            first_page: stream.first_page,
        }
    }

    #[inline(always)]
    fn page_count(&self) -> usize {
        self.first_cells.len() / 8
    }

    #[inline(always)]
    fn first_cell(&self, page: usize) -> u64 {
        self.first_cells.u64(8 * page)
    }

    /// The bytes of the guide with this model and index.
    pub fn encode(model: &[u8], first_cells: &[u64]) -> Vec<u8> {
        let index = first_cells.iter().flat_map(|cell| cell.to_le_bytes());
        model.iter().copied().chain(index).collect()
    }

    /// The last page whose first cell is at most `cell`.
    #[inline]
    pub fn find(&self, cell: u64) -> Result<PageSpan> {
        let after = self.pages_up_to(cell);
        let first_cell = |at: usize| (at < self.page_count()).then(|| self.first_cell(at));
        let cells = first_cell(after.wrapping_sub(1)).unwrap_or(u64::MAX)
            ..first_cell(after).unwrap_or(u64::MAX);
        match cells.contains(&cell) {
            true => Ok(PageSpan {
                page: self.first_page + after as u64 - 1,
                cells,
            }),
            false => Err(Error::corrupt("the index has no page for a cell")),
        }
    }

    /// How many pages start at or before `cell`. A probe waits for this, so each round of the
    /// search has several loads in flight where a binary one would have one.
    #[inline]
    fn pages_up_to(&self, cell: u64) -> usize {
        const PARTS: usize = 8;
        let has_begun = |page: usize| usize::from(self.first_cell(page) <= cell);
        let (mut start, mut len) = (0, self.page_count());
        while len >= PARTS {
            let step = len / PARTS;
            let passed = (1..PARTS).map(|part| has_begun(start + part * step));
            start += step * passed.sum::<usize>();
            len -= (PARTS - 1) * step;
        }
        start + (start..start + len).map(has_begun).sum::<usize>()
    }

    /// Checks that the index starts at cell 0, never falls, and stays within the stream.
    pub fn check(&self, stream: &Stream) -> Result<()> {
        let cells = || (0..self.page_count()).map(|page| self.first_cell(page));
        let sound = cells().next().unwrap_or(0) == 0
            && cells().is_sorted()
            && cells().next_back().unwrap_or(0) <= stream.layout.cell_count();
        sound
            .then_some(())
            .ok_or(Error::corrupt("the index is out of order"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_agrees_with_a_binary_one() {
        let mut random = fastrand::Rng::with_seed(7);
        for len in (0..200).chain([511, 512, 4999]) {
            let mut cells: Vec<u64> = (0..len).map(|_| random.u64(1..=len)).collect();
            cells.sort();
            let bytes = Guide::encode(&[], &cells);
            let guide = Guide {
                model: Racy::from(&[]),
                first_cells: Racy::from(&bytes),
                first_page: 0,
            };
            for cell in 0..=len {
                let wanted = cells.partition_point(|&first| first <= cell);
                assert_eq!(guide.pages_up_to(cell), wanted);
            }
        }
    }
}
