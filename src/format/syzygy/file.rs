//! Checked reads from one Syzygy file.

use std::ops::Range;

use super::head::{Head, ensure};
use super::{CHECKSUM_BYTES, Seal, SyzygyTable, guide};
use crate::format::{FileId, PAGE_BYTES, Part, ReadAt};
use crate::{Error, Result};

const PAGE: u64 = PAGE_BYTES as u64;

/// What is known of a file once its head has been read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyzygyFile {
    pub table: SyzygyTable,
    /// As the file's last bytes have it.
    pub checksum: [u8; 16],
    pub seal: Option<Seal>,
    head_pages: u64,
}

pub fn unfinished() -> Error {
    Error::corrupt("a part of the file is empty: its download has not finished")
}

impl SyzygyFile {
    /// Reads the head, and checks that the file is as long as it says. If there are `seals` under
    /// the file's name, one of them has to be its own.
    pub fn read(bytes: &impl ReadAt, seals: &[Result<Seal>]) -> Result<Self> {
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
        if checksum == [0; 16] {
            return Err(unfinished());
        }
        let seal = Seal::choose(seals, size, checksum)?;
        let guide = checked_guide(&head, seal.as_ref())?;
        Ok(Self {
            table: SyzygyTable {
                file: FileId(0),
                ending: head.ending,
                layer: head.layer,
                file_bytes: size,
                guide_bytes: guide.len(),
            },
            checksum,
            seal,
            head_pages: head.pages.len().div_ceil(PAGE_BYTES) as u64,
        })
    }

    /// The pages of the file that [`SyzygyFile::read_part`] reads.
    pub fn pages_of(&self, part: Part, more: u64) -> Range<u64> {
        match part {
            Part::Page(first) => first..first + 1 + more,
            _ => 0..self.head_pages,
        }
    }

    /// The guide, or a page and the next `more`.
    pub fn read_part(&self, bytes: &impl ReadAt, part: Part, more: u64) -> Result<Vec<u8>> {
        let read = match part {
            Part::Page(first) => self.read_pages(bytes, first, 1 + more),
            _ => self.read_guide(bytes),
        };
        read.map_err(|error| error.in_layer(self.table.ending, self.table.layer))
    }

    fn read_guide(&self, bytes: &impl ReadAt) -> Result<Vec<u8>> {
        let guide = checked_guide(&Head::read(bytes)?, self.seal.as_ref())?;
        ensure(
            guide.len() == self.table.guide_bytes,
            "the header has changed",
        )?;
        Ok(guide)
    }

    fn read_pages(&self, bytes: &impl ReadAt, first: u64, count: u64) -> Result<Vec<u8>> {
        let is_inside = first.saturating_add(count) <= self.table.page_count();
        ensure(is_inside, "a page lies outside the file")?;
        let mut pages = vec![0; (count * PAGE).min(self.table.file_bytes - first * PAGE) as usize];
        bytes.read_at(&mut pages, first * PAGE)?;
        let is_empty = |page: &[u8]| page.iter().all(|&byte| byte == 0);
        match &self.seal {
            Some(seal) => seal.check(first, &pages)?,
            // Zeros would be the rarest symbol thousands of times over.
            None if pages.chunks(PAGE_BYTES).any(is_empty) => return Err(unfinished()),
            None => {}
        }
        pages.resize((count * PAGE) as usize, 0);
        Ok(pages)
    }
}

fn checked_guide(head: &Head, seal: Option<&Seal>) -> Result<Vec<u8>> {
    if let Some(seal) = seal {
        seal.check(0, &head.pages)?;
    }
    guide::build(head)
}
