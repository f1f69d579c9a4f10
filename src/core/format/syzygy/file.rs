//! Checked reads from one Syzygy file.

use std::ops::Range;

use super::head::{Head, ensure};
use super::{CHECKSUM_BYTES, SyzygyTable, guide};
use crate::format::{FileId, PAGE_BYTES, Part, ReadAt};
use crate::{Error, Result};

const PAGE: u64 = PAGE_BYTES as u64;

/// What is known of a file once its head has been read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyzygyFile {
    pub table: SyzygyTable,
    /// As the file's last bytes have it.
    pub checksum: [u8; 16],
    head_pages: u64,
}

impl SyzygyFile {
    /// Reads the head, and checks that the file is as long as it says.
    pub fn read(bytes: &impl ReadAt) -> Result<Self> {
        Ok(Self::read_with_head(bytes)?.0)
    }

    /// Also gives the first pages of the file, which hold the head.
    pub fn read_with_head(bytes: &impl ReadAt) -> Result<(Self, Vec<u8>)> {
        let (head, size) = (Head::read(bytes)?, bytes.size()?);
        if size < head.file_bytes || size % 64 != CHECKSUM_BYTES {
            let how = if size < head.file_bytes {
                "cut short"
            } else {
                "too long"
            };
            return Err(Error::corrupt(format!(
                "the file is {how}: it has {size} bytes, and its header says {}",
                head.file_bytes
            )));
        }
        let mut checksum = [0; CHECKSUM_BYTES as usize];
        bytes.read_at(&mut checksum, size - CHECKSUM_BYTES)?;
        let file = Self {
            table: SyzygyTable {
                file: FileId(0),
                ending: head.ending,
                layer: head.layer,
                file_bytes: size,
                guide_bytes: guide::build(&head)?.len(),
            },
            checksum,
            head_pages: head.pages.len().div_ceil(PAGE_BYTES) as u64,
        };
        Ok((file, head.pages))
    }

    /// The pages of the file that [`SyzygyFile::read_part`] reads.
    pub fn pages_of(&self, part: Part, more: u64) -> Range<u64> {
        match part {
            Part::Page(first) => first..first + 1 + more,
            _ => 0..self.head_pages,
        }
    }

    /// The guide, or a page and the next `more`. `check` is shown each run of pages that is read,
    /// with the number of the first, before they are used.
    pub fn read_part(
        &self,
        bytes: &impl ReadAt,
        part: Part,
        more: u64,
        check: impl FnOnce(u64, &[u8]) -> Result<()>,
    ) -> Result<Vec<u8>> {
        let read = || match part {
            Part::Page(first) => {
                let mut pages = self.read_pages(bytes, first, 1 + more)?;
                check(first, &pages)?;
                pages.resize((1 + more) as usize * PAGE_BYTES, 0);
                Ok(pages)
            }
            _ => {
                let head = Head::read(bytes)?;
                check(0, &head.pages)?;
                self.guide_from(&head)
            }
        };
        read().map_err(|error: Error| error.in_layer(self.table.ending, self.table.layer))
    }

    fn guide_from(&self, head: &Head) -> Result<Vec<u8>> {
        let (guide, table) = (guide::build(head)?, &self.table);
        ensure(
            (head.ending, head.layer, guide.len())
                == (table.ending, table.layer, table.guide_bytes),
            "the header has changed",
        )?;
        Ok(guide)
    }

    fn read_pages(&self, bytes: &impl ReadAt, first: u64, count: u64) -> Result<Vec<u8>> {
        let is_inside = first.saturating_add(count) <= self.table.page_count();
        ensure(is_inside, "a page lies outside the file")?;
        let mut pages = vec![0; (count * PAGE).min(self.table.file_bytes - first * PAGE) as usize];
        bytes.read_at(&mut pages, first * PAGE)?;
        Ok(pages)
    }
}
