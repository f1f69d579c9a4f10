//! A long stream's guide as the shared cache holds it: a *head*, and its index in parts.
//!
//! The head is the model and the first cell of each part. A part has what the guide says of a few
//! hundred pages, so a search keeps only those near its root.

use super::{Item, Part, Stream};
use crate::Layer;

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
    pub(super) fn model_bytes(&self) -> u64 {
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
