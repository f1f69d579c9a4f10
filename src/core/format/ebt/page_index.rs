//! A stream's model, and the index that finds the page of a cell.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::index_parts::{PART_CELL_BYTES, PART_PAGES};
use super::{PageSource, Racy, Stream};
use crate::{Error, Result};

/// A view of a stream's guide: the codec's model, then the first cell of each page.
#[derive(Clone, Copy)]
pub struct Guide<'a> {
    pub model: Racy<'a>,
    first_cells: Racy<'a>,
    /// It is only a head, and `first_cells` are those of the index's parts.
    is_head: bool,
}

/// A page of a stream, and the cells that start in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PageSpan {
    /// The page's number in its file.
    pub page: u64,
    /// The last page's range ends at `u64::MAX`.
    pub cells: Range<u64>,
    /// The page's four bytes in the model, where the codec has them.
    pub entry: u32,
}

#[cold]
fn no_page() -> Error {
    Error::corrupt("the index has no page for a cell")
}

/// The last page that starts at or before `cell`, or else 0. A probe waits for this, so each round
/// of the search has three loads in flight where a binary one would have one. Inlined into a probe,
/// it would find no registers free.
#[inline(never)]
fn last_begun(first_cells: Racy, cell: u64) -> usize {
    let count = first_cells.len() / 8;
    if count < 2 {
        return 0;
    }
    let later = |start, at| select_unpredictable(first_cells.u64(at) <= cell, at, start);
    // Four spans of a power of four cover all pages, if the last ones are moved back to fit.
    let mut span = 8 << ((count - 1).ilog2() & !1);
    let starts = [1, 2, 3].map(|number| (number * span).min(8 * count - span));
    let mut start = starts.into_iter().fold(0, later);
    while span > 8 {
        span /= 4;
        let starts = [1, 2, 3].map(|number| start + number * span);
        start = starts.into_iter().fold(start, later);
    }
    start / 8
}

impl<'a> Guide<'a> {
    #[inline]
    pub fn new(stream: &Stream, bytes: Racy<'a>) -> Self {
        Self::either(stream, bytes, false)
    }

    /// From the stream's whole guide, or else from its head.
    #[inline(always)]
    pub(super) fn either(stream: &Stream, bytes: Racy<'a>, is_head: bool) -> Self {
        let count = if is_head {
            stream.part_count()
        } else {
            stream.page_count
        };
        let model_len = bytes.len().saturating_sub(count as usize * 8);
        Self {
            model: bytes.take(model_len),
            first_cells: bytes.skip(model_len),
            is_head,
        }
    }

    /// How many pages have their entries at the end of `model`, if the codec has such.
    #[inline(always)]
    pub(super) fn entry_count(&self) -> u64 {
        if self.is_head {
            0
        } else {
            self.page_count() as u64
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
    #[inline(always)]
    pub fn find(&self, source: &impl PageSource, stream: &Stream, cell: u64) -> Result<PageSpan> {
        let (at, cells) = self.search(cell)?;
        if self.is_head {
            return Self::find_in_part(source, stream, at as u64, cell);
        }
        let entry = (self.model.len()).saturating_sub(4 * (self.page_count() - at));
        Ok(PageSpan {
            page: stream.first_page + at as u64,
            cells,
            entry: self.model.u32(entry),
        })
    }

    #[inline]
    fn find_in_part(
        source: &impl PageSource,
        stream: &Stream,
        part: u64,
        cell: u64,
    ) -> Result<PageSpan> {
        let found = source.with_item(stream.part_item(part), |bytes| {
            let index = Guide {
                model: bytes.skip(PART_CELL_BYTES),
                first_cells: bytes.take(PART_CELL_BYTES),
                is_head: false,
            };
            let (at, cells) = index.search(cell).ok()?;
            Some(PageSpan {
                page: stream.first_page + part * PART_PAGES + at as u64,
                cells,
                entry: index.model.u32(4 * at),
            })
        })?;
        found.ok_or_else(no_page)
    }

    /// The place of the last first cell that is at most `cell`, and the cells up to the next.
    #[inline(always)]
    fn search(&self, cell: u64) -> Result<(usize, Range<u64>)> {
        let at = last_begun(self.first_cells, cell);
        let first_cell = |at: usize| match at < self.page_count() {
            true => self.first_cell(at),
            false => u64::MAX,
        };
        let cells = first_cell(at)..first_cell(at + 1);
        match cells.contains(&cell) {
            true => Ok((at, cells)),
            false => Err(no_page()),
        }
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

impl Stream {
    /// Calls `read` on its guide, in the form that `source` has.
    #[inline(always)]
    pub fn with_guide<R>(
        &self,
        source: &impl PageSource,
        mut read: impl FnMut(&Guide) -> R,
    ) -> Result<R> {
        let is_head = source.parts_indexes() && self.is_long();
        source.with_item(
            if is_head {
                self.head_item()
            } else {
                self.guide_item()
            },
            #[inline(always)]
            |bytes| read(&Guide::either(self, bytes, is_head)),
        )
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
            for cell in 0..=len {
                let wanted = cells.partition_point(|&first| first <= cell);
                assert_eq!(
                    last_begun(Racy::from(&bytes), cell),
                    wanted.saturating_sub(1)
                );
            }
        }
    }
}
