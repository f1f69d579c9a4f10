//! One layer for one side to move, and reading its cells from any source of pages.

use std::fmt;
use std::ops::Range;

use super::codec::{self, Codec};
use super::{Extent, Guide, PAGE_BYTES, PAYLOAD_BYTES, Payload};
use crate::chess::Color;
use crate::index::{BLOCK_CELLS, Layout, Placement};
use crate::{Layer, Result};

/// The values of a block's cells. Cells that are not live hold anything.
pub type Block = [u16; BLOCK_CELLS];

/// WDL cells hold values below this: an outcome's place in [`crate::Wdl::ALL`].
pub const WDL_CELL_LIMIT: u16 = 5;

/// A source's own name for one file with one content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// Delivers checked bytes: from a file, the daemon's mapping or the shared cache.
///
/// A source whose memory can change during `read` discards that result, and may call it again.
/// So `read` gives a result for any bytes at all, and its side effects are safe to repeat.
/// `with_page` is called from inside `with_guide`.
pub trait PageSource {
    /// Calls `read` on the whole guide of `stream`.
    fn with_guide<R>(&self, stream: &Stream, read: impl FnMut(&[u8]) -> R) -> Result<R>;

    /// Calls `read` on page `number` of the file, which is one of `stream`'s pages.
    fn with_page<R>(
        &self,
        stream: &Stream,
        number: u64,
        read: impl FnMut(&Payload) -> R,
    ) -> Result<R>;
}

/// A header's entry for one layer and side to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream {
    pub file: FileId,
    pub layer: Layer,
    pub side: Color,
    pub codec: Codec,
    pub layout: Layout,
    pub guide: Extent,
    pub first_page: u64,
    pub page_count: u64,
}

impl Stream {
    /// The numbers of its pages in the file, the guide's aside.
    pub fn pages(&self) -> Range<u64> {
        self.first_page..self.first_page + self.page_count
    }

    /// Its pages and its guide, with their checksums.
    pub fn file_bytes(&self) -> u64 {
        let page = PAGE_BYTES as u64;
        self.page_count * page + (self.guide.len * page).div_ceil(PAYLOAD_BYTES as u64)
    }

    /// The value of one live cell. It allocates nothing in a WDL stream.
    #[inline]
    pub fn read_cell(&self, source: &impl PageSource, placement: &Placement) -> Result<u16> {
        source.with_guide(self, |guide| {
            codec::read_cell(source, self, &Guide::new(self, guide), placement)
        })?
    }

    pub fn read_block(
        &self,
        source: &impl PageSource,
        block: u64,
        values: &mut Block,
    ) -> Result<()> {
        source.with_guide(self, |guide| {
            codec::read_block(source, self, &Guide::new(self, guide), block, values)
        })?
    }
}

/// Such as `DTM layer, White to move`.
impl fmt::Display for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} layer, {:?} to move", self.layer, self.side)
    }
}
