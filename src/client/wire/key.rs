//! The names of the things that the shared cache holds.

use endbase_core::Layer;
use endbase_core::format::{FileId, Part};

/// A file's number, above the number of an item in it. No file has number 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub u64);

impl Key {
    pub const NONE: Self = Self(0);
    /// Item numbers below this are pages.
    pub const PAGE_LIMIT: u64 = 0xffff_0000;
    /// How many slots may hold a key.
    pub const CANDIDATES: usize = 8;

    /// Only a file of at most this many pages has its indexes in parts.
    pub const PARTED_PAGE_LIMIT: u64 = 1 << 30;

    const INDEXES: u64 = 1 << 31;
    const GUIDES: u64 = Self::PAGE_LIMIT;
    const HEADS: u64 = Self::PAGE_LIMIT + 0x20;
    const NETWORKS: u64 = Self::PAGE_LIMIT + 0x40;
    const STATISTICS: u64 = Self::PAGE_LIMIT + 0x200;

    #[inline(always)]
    pub fn new(file: FileId, part: Part) -> Self {
        let number = match part {
            Part::Page(number) => number,
            Part::Guide(number) => Self::GUIDES + u64::from(number),
            Part::Statistics(layer) => Self::STATISTICS + layer as u64,
            Part::Head(number) => Self::HEADS + u64::from(number),
            Part::Index(number) => Self::INDEXES + number,
            Part::Network(number) => Self::NETWORKS + u64::from(number),
        };
        Self(u64::from(file.0) << 32 | number)
    }

    pub fn of(file: FileId, number: u32) -> Self {
        Self::new(file, Part::Page(number.into()))
    }

    /// The head of the stream whose guide this is. A Syzygy file has none under that key.
    pub fn head(self) -> Self {
        Self::new(self.file(), Part::Head(self.0 as u8))
    }

    pub fn file(self) -> FileId {
        FileId((self.0 >> 32) as u32)
    }

    /// What it names in a file of so many `pages`, if anything can have that number.
    pub fn part(self, pages: u64) -> Option<Part> {
        match self.0 & u64::from(u32::MAX) {
            number @ Self::INDEXES..Self::GUIDES if pages <= Self::PARTED_PAGE_LIMIT => {
                Some(Part::Index(number - Self::INDEXES))
            }
            number @ Self::HEADS..Self::NETWORKS => Some(Part::Head((number - Self::HEADS) as u8)),
            number if (Self::NETWORKS..Self::NETWORKS + 64).contains(&number) => {
                Some(Part::Network((number - Self::NETWORKS) as u8))
            }
            number @ ..Self::GUIDES => Some(Part::Page(number)),
            number @ Self::GUIDES..Self::STATISTICS => {
                Some(Part::Guide((number - Self::GUIDES) as u16))
            }
            number => Layer::from_number((number - Self::STATISTICS).try_into().ok()?)
                .map(Part::Statistics),
        }
    }

    /// Where to look, in order, in a table of `mask + 1` slots.
    ///
    /// Sixteen neighbouring pages get neighbouring slots, so a layer takes few lines of CPU cache.
    #[inline]
    pub fn candidates(self, mask: usize) -> impl Iterator<Item = usize> {
        let mut mixed = self.0 >> 4;
        (0..Self::CANDIDATES).map(move |_| {
            mixed = mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (mixed >> 32).wrapping_add(self.0) as usize & mask
        })
    }
}
