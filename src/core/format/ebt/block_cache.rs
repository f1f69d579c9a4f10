//! The one cache of decoded blocks. The least recently used go first.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::codec::guessing::coder::Bookmark;
use super::codec::standalone::Outline;
use super::{Block, FileId, Signs, Stream};
use crate::{Color, Layer};

/// The blocks' worth of memory behind one lock.
const SET_BLOCKS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct BlockName(u64, FileId, Layer, Color);

impl BlockName {
    #[inline(always)]
    pub fn of(stream: &Stream, number: u64) -> Self {
        Self(number, stream.file, stream.layer, stream.side)
    }
}

/// A block whose first `known` cells are decoded.
#[derive(Clone)]
pub(super) struct Decoded {
    pub known: usize,
    pub values: Arc<Block>,
    /// Kept where the next block, or the rest of this one, is decoded from them.
    pub symbols: Option<Arc<Block>>,
    pub unfinished: Option<Arc<Unfinished>>,
    /// In the codec that stands alone, the next block is decoded from this too.
    pub outline: Outline,
}

/// What else it takes to go on with a guided block.
pub(super) struct Unfinished {
    pub signs: Signs,
    pub bookmark: Bookmark,
    /// The fewest lines to decode next.
    pub stride: usize,
}

impl Decoded {
    fn bytes(&self) -> usize {
        size_of::<Block>() * (1 + usize::from(self.symbols.is_some()))
            + size_of::<Unfinished>() * usize::from(self.unfinished.is_some())
    }
}

/// The most recently used first.
type Set = Vec<(BlockName, Decoded)>;

/// Each block has its place in one of many small sets, so that threads seldom meet at a lock.
pub(super) struct BlockCache {
    /// Made on first use, since many requests decode no block.
    sets: OnceLock<Box<[Mutex<Set>]>>,
    set_count: usize,
}

impl BlockCache {
    pub fn new(bytes: usize) -> Self {
        let sets = bytes / (SET_BLOCKS * size_of::<Block>());
        Self {
            sets: OnceLock::new(),
            // Odd, since neighbouring blocks lie powers of two apart.
            set_count: sets.saturating_sub(1) | 1,
        }
    }

    #[inline(always)]
    fn set(&self, BlockName(number, file, layer, side): BlockName) -> MutexGuard<'_, Set> {
        let empty = || (0..self.set_count).map(|_| Mutex::default()).collect();
        let stream = 6 * u64::from(file.0) + 2 * layer as u64 + side as u64;
        let place = stream.wrapping_mul(0x9e37_79b9).wrapping_add(number) % self.set_count as u64;
        let set = self.sets.get_or_init(empty)[place as usize].lock();
        set.unwrap_or_else(PoisonError::into_inner)
    }

    /// What `read` makes of the block, if it is here.
    #[inline(always)]
    pub fn with<R>(&self, name: BlockName, read: impl FnOnce(&Decoded) -> R) -> Option<R> {
        let mut set = self.set(name);
        let place = set.iter().position(|(held, _)| *held == name)?;
        if place > 0 {
            set[..=place].rotate_right(1);
        }
        Some(read(&set[0].1))
    }

    pub fn insert(&self, name: BlockName, block: Decoded) {
        let (mut set, mut bytes) = (self.set(name), 0);
        set.retain(|(held, _)| *held != name);
        set.insert(0, (name, block));
        set.retain(|(_, block)| {
            bytes += block.bytes();
            bytes <= SET_BLOCKS * size_of::<Block>()
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_budget_counts_symbols_and_spares_a_block_in_use() {
        const BLOCKS: u64 = 160;
        let name = |number| BlockName(number, FileId(3), Layer::Dtm, Color::White);
        let values = Arc::new([0; crate::index::BLOCK_CELLS]);
        let cache = BlockCache::new(BLOCKS as usize * size_of::<Block>());
        for number in 0..1000 {
            let (values, symbols) = (values.clone(), (number % 2 == 0).then(|| values.clone()));
            let known = number as usize;
            cache.insert(
                name(64 * number),
                Decoded {
                    known,
                    values,
                    symbols,
                    unfinished: None,
                    outline: Outline::default(),
                },
            );
            assert_eq!(cache.with(name(64 * number), |it| it.known), Some(known));
            assert_eq!(cache.with(name(0), |it| it.known), Some(0));
        }
        let held = Arc::strong_count(&values) as u64 - 1;
        assert!((BLOCKS * 3 / 4..=BLOCKS).contains(&held), "{held}");
    }
}
