//! A long stream's guide as the shared cache holds it: a *head*, and its index in parts.
//!
//! The head is the model and the first cell of each part. A part has what the guide says of a few
//! hundred pages, so a search keeps only those near its root.

use std::ops::Range;

use super::{Extent, Item, Part, ReadAt, Stream, TableFile};
use crate::{Layer, Result};

/// So many pages' first cells, one more, and their entries fill a frame.
pub(super) const PART_PAGES: u64 = 340;
pub(super) const PART_CELL_BYTES: usize = 8 * (PART_PAGES as usize + 1);
const PART_BYTES: usize = PART_CELL_BYTES + 4 * PART_PAGES as usize;

impl Stream {
    /// Whether its index has more than one part.
    #[inline(always)]
    pub fn is_long(&self) -> bool {
        self.page_count > PART_PAGES
    }

    #[inline(always)]
    pub fn part_count(&self) -> u64 {
        self.page_count.div_ceil(PART_PAGES)
    }

    /// The bytes of its index that lie after the first so many `parts`.
    pub fn index_bytes_after(&self, parts: u64) -> u64 {
        8 * self.page_count.saturating_sub(parts * PART_PAGES)
    }

    /// The bytes that the codec's model has for each page, at its end.
    #[inline(always)]
    pub(super) fn entry_bytes(&self) -> u64 {
        4 * u64::from(self.codec.has_ribbons())
    }

    /// The length of the model without those.
    #[inline(always)]
    fn model_bytes(&self) -> u64 {
        (self.guide_extent().len).saturating_sub((8 + self.entry_bytes()) * self.page_count)
    }

    #[inline(always)]
    pub fn head_item(&self) -> Item {
        Item {
            file: self.file,
            part: Part::Head(2 * self.layer as u8 + self.side as u8),
            len: (self.model_bytes() + 8 * self.part_count()) as usize,
        }
    }

    /// Parts are numbered from the stream's first page on, so that no two in a file are alike.
    #[inline(always)]
    pub fn part_item(&self, number: u64) -> Item {
        Item {
            file: self.file,
            part: Part::Index(self.first_page + number),
            len: PART_BYTES,
        }
    }

    /// The item that `part` is, if it is this stream's head or a part of its index.
    pub fn parted_item(&self, part: Part) -> Option<(Item, Layer)> {
        let item = match part {
            Part::Index(number) => {
                let number = number.checked_sub(self.first_page);
                self.part_item(number.filter(|&it| it < self.part_count())?)
            }
            _ => self.head_item(),
        };
        (self.is_long() && item.part == part).then_some((item, self.layer))
    }
}

impl<R: ReadAt> TableFile<R> {
    /// The `bytes` of the stream's guide, as far as it has them.
    fn read_of_guide(&self, stream: &Stream, bytes: Range<u64>) -> Result<Vec<u8>> {
        let guide = stream.guide_extent();
        let [start, end] = [bytes.start, bytes.end].map(|at| at.min(guide.len));
        let (offset, len) = (guide.offset + start, end - start);
        self.read_named(
            Extent { offset, len },
            stream.layer,
            stream.guide_item().part,
        )
    }

    fn read_first_cells(&self, stream: &Stream, pages: Range<u64>) -> Result<Vec<u8>> {
        let start = stream
            .guide_extent()
            .len
            .saturating_sub(8 * stream.page_count);
        self.read_of_guide(stream, start + 8 * pages.start..start + 8 * pages.end)
    }

    /// The first cell of each of these `parts`, as far as the stream has them.
    pub fn read_summary(&self, stream: &Stream, parts: Range<u64>) -> Result<Vec<u8>> {
        let cells =
            self.read_first_cells(stream, parts.start * PART_PAGES..parts.end * PART_PAGES)?;
        let parts = cells.chunks(8 * PART_PAGES as usize);
        Ok(parts
            .flat_map(|part| part.iter().take(8))
            .copied()
            .collect())
    }

    pub fn read_head(&self, stream: &Stream, summary: &[u8]) -> Result<Vec<u8>> {
        let mut head = self.read_of_guide(stream, 0..stream.model_bytes())?;
        head.extend(summary);
        head.resize(stream.head_item().len, 0);
        Ok(head)
    }

    /// The stream's parts with these numbers, from 0.
    pub fn read_index_parts(&self, stream: &Stream, parts: Range<u64>) -> Result<Vec<u8>> {
        let pages = parts.start * PART_PAGES..stream.page_count.min(parts.end * PART_PAGES);
        let count = (parts.end - parts.start) as usize;
        let mut cells = self.read_first_cells(stream, pages.start..pages.end + 1)?;
        cells.resize(count * 8 * PART_PAGES as usize + 8, u8::MAX);
        let entry = |page: u64| stream.model_bytes() + page * stream.entry_bytes();
        let mut entries = self.read_of_guide(stream, entry(pages.start)..entry(pages.end))?;
        entries.resize(count * 4 * PART_PAGES as usize, 0);
        let cells = cells
            .windows(PART_CELL_BYTES)
            .step_by(8 * PART_PAGES as usize);
        let parts = cells.zip(entries.chunks(4 * PART_PAGES as usize));
        Ok(parts
            .flat_map(|(cells, entries)| [cells, entries].concat())
            .collect())
    }
}
