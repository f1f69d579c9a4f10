//! A cache of whole blocks, which the threads of a proof share.

use std::sync::atomic::AtomicU16;
use std::sync::{Arc, Mutex, PoisonError};

use endbase_core::index::BLOCK_CELLS;
use endbase_core::{Color, Layer, Result};

/// A gibibyte when full. Prime, since neighbouring blocks lie powers of two apart.
const SHARED_SLOTS: u64 = 131_071;
const NEAR_BITS: u32 = 11;

pub type Cells = [AtomicU16; BLOCK_CELLS];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    /// A layer's cells as the file has them.
    Stored(Layer),
    /// The scores of the layer under proof, filled in as they are asked for.
    Scores,
    /// Likewise, but with every position that is not checkmate taken as drawn.
    Mates,
    /// The least that each score can be, by halved cells alone.
    Floors,
    /// Likewise the most.
    Ceilings,
}

impl Content {
    /// What it follows from, one move on.
    #[inline]
    pub fn for_opponent(self) -> Self {
        match self {
            Self::Floors => Self::Ceilings,
            Self::Ceilings => Self::Floors,
            other => other,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct BlockName {
    /// The ending's place in the catalog.
    pub ending: usize,
    pub side: Color,
    pub content: Content,
    pub block: u64,
}

impl BlockName {
    /// Consecutive for the blocks of one stream, with the streams of an ending far apart.
    #[inline]
    fn number(&self) -> u64 {
        let content = match self.content {
            Content::Stored(Layer::Wdl) => 0,
            Content::Stored(_) => 2,
            Content::Scores => 4,
            Content::Mates | Content::Floors => 6,
            Content::Ceilings => 8,
        };
        let stream = (content + self.side as u64) * (SHARED_SLOTS / 10);
        self.ending as u64 * 7919 + stream + self.block
    }
}

type Slot = Option<(BlockName, Arc<Cells>)>;

pub struct SharedBlocks(Vec<Mutex<Slot>>);

impl SharedBlocks {
    pub fn new() -> Self {
        Self((0..SHARED_SLOTS).map(|_| Mutex::default()).collect())
    }

    #[inline(never)]
    fn get(&self, key: BlockName, make: impl FnOnce() -> Result<Cells>) -> Result<Arc<Cells>> {
        let slot = &self.0[(key.number() % SHARED_SLOTS) as usize];
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        match &*slot {
            Some((held, cells)) if *held == key => Ok(cells.clone()),
            _ => Ok(slot.insert((key, Arc::new(make()?))).1.clone()),
        }
    }
}

/// One thread's view: the blocks that it used last take no lock.
pub struct Blocks<'a> {
    shared: &'a SharedBlocks,
    near: Vec<Slot>,
}

impl<'a> Blocks<'a> {
    pub fn new(shared: &'a SharedBlocks) -> Self {
        let near = vec![None; 1 << NEAR_BITS];
        Self { shared, near }
    }

    #[inline(always)]
    pub fn get(&mut self, key: BlockName, make: impl FnOnce() -> Result<Cells>) -> Result<&Cells> {
        let hash = key.number().wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = &mut self.near[(hash >> (64 - NEAR_BITS)) as usize];
        if slot.as_ref().is_none_or(|(held, _)| *held != key) {
            *slot = Some((key, self.shared.get(key, make)?));
        }
        Ok(&slot.as_ref().expect("the slot has just been filled").1)
    }
}
