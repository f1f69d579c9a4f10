//! One layer for one side to move, and the items that its bytes are read as.

use std::fmt;
use std::ops::Range;

use super::codec_number::Codec;
use super::{Extent, FileId, Item, PAGE_BYTES, PAYLOAD_BYTES, Part};
use crate::chess::Color;
use crate::index::{BLOCK_CELLS, Layout, Placement, REGIONS};
use crate::{Layer, Position};

/// The values of a block's cells. Cells that are not live hold anything.
pub type Block = [u16; BLOCK_CELLS];

/// WDL cells hold values below this: an outcome's place in [`crate::Wdl::ALL`].
pub const WDL_CELL_LIMIT: u16 = 5;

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

    /// The length of each network that serves one region; 0 if it has none such.
    #[inline(always)]
    pub(super) fn network_bytes(&self) -> u64 {
        match self.codec {
            Codec::Regional => self.guide.len.saturating_sub(12 * self.page_count) / REGIONS as u64,
            _ => 0,
        }
    }

    #[inline(always)]
    pub fn network_item(&self, region: usize) -> Item {
        Item {
            file: self.file,
            part: Part::Network(32 * self.side as u8 + region as u8),
            len: self.network_bytes() as usize,
        }
    }

    /// The items that are cut off the front of its guide, since a search needs few of them.
    pub fn network_items(&self) -> impl Iterator<Item = Item> {
        let count = if self.network_bytes() > 0 { REGIONS } else { 0 };
        (0..count).map(|region| self.network_item(region))
    }

    /// The guide without those.
    #[inline(always)]
    pub(super) fn guide_extent(&self) -> Extent {
        let networks = REGIONS as u64 * self.network_bytes();
        Extent {
            offset: self.guide.offset + networks,
            len: self.guide.len - networks,
        }
    }

    #[inline(always)]
    pub fn guide_item(&self) -> Item {
        Item {
            file: self.file,
            part: Part::Guide(2 * self.layer as u16 + self.side as u16),
            len: self.guide_extent().len as usize,
        }
    }

    /// Where `part` lies, if it is this stream's guide or one of its networks.
    pub fn extent_of(&self, part: Part) -> Option<Extent> {
        if part == self.guide_item().part {
            return Some(self.guide_extent());
        }
        let region = self.network_items().position(|item| item.part == part)? as u64;
        let len = self.network_bytes();
        let offset = self.guide.offset + region * len;
        Some(Extent { offset, len })
    }

    /// The payload of page `number` of the file.
    #[inline(always)]
    pub fn page_item(&self, number: u64) -> Item {
        Item {
            file: self.file,
            part: Part::Page(number),
            len: PAYLOAD_BYTES,
        }
    }

    /// The cell of `position`, with its colours exchanged if `flip`.
    #[inline]
    pub fn locate(&self, position: &Position, flip: bool) -> Placement {
        self.layout.locate(self.layout.squares(position, flip))
    }

    /// Whether a cell that holds 0, and is no checkmate, has the distance of its best capture.
    #[inline]
    pub fn leaves_out_captures(&self) -> bool {
        self.codec.has_chains() && self.layer == Layer::Dtm
    }
}

/// Such as `DTM layer, White to move`.
impl fmt::Display for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} layer, {:?} to move", self.layer, self.side)
    }
}
