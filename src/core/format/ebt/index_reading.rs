//! Reading a long guide's head, and the parts of its index, from a file.

use std::ops::Range;

use super::index_parts::{PART_CELL_BYTES, PART_PAGES};
use super::{Extent, ReadAt, Stream, TableFile};
use crate::Result;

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
