//! Where decoders get their bytes.

use std::io;

use super::Racy;
use crate::{Layer, Result};

/// The unit of reading, checking and caching.
pub const PAGE_BYTES: usize = 4096;

/// A source's own name for one file with one content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// A piece of a file that is read and kept as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// By its number in the file.
    Page(u64),
    /// What a decoder needs beside the pages. The format numbers a file's guides.
    Guide(u16),
    Statistics(Layer),
    /// What is left of a long guide without its index.
    Head(u8),
    /// A part of such an index.
    Index(u64),
    /// The network of one region of a WDL stream: 32 times the side, and the region.
    Network(u8),
}

/// A part of a file, and its length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    pub file: FileId,
    pub part: Part,
    pub len: usize,
}

/// Delivers checked bytes: from a file, the daemon's drives or the shared cache.
pub trait PageSource {
    /// Calls `read` on the whole of `item`. A page is asked for from inside its guide's `read`.
    ///
    /// A source whose memory changes during `read` discards that result, and may call it again.
    /// So `read` gives a result for any bytes at all, and its side effects are safe to repeat.
    fn with_item<R>(&self, item: Item, read: impl FnMut(Racy) -> R) -> Result<R>;

    /// Whether to ask it for a long guide's head and the parts of its index, and not for the whole.
    #[inline(always)]
    fn parts_indexes(&self) -> bool {
        false
    }
}

/// Bytes that can be read at any offset.
pub trait ReadAt {
    /// Fills `buffer` or fails.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;

    fn size(&self) -> io::Result<u64>;
}

impl ReadAt for Vec<u8> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let bytes =
            (usize::try_from(offset).ok()).and_then(|at| self.get(at..)?.get(..buffer.len()));
        buffer.copy_from_slice(bytes.ok_or(io::ErrorKind::UnexpectedEof)?);
        Ok(())
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }
}

impl<R: ReadAt> ReadAt for &R {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        R::read_at(self, buffer, offset)
    }

    fn size(&self) -> io::Result<u64> {
        R::size(self)
    }
}
