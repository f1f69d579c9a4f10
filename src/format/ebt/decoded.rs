//! Distance blocks, kept decoded: neighbouring positions and successive moves share them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Block, FileId, Guide, PageSource, Stream, codec};
use crate::index::{BLOCK_CELLS, Placement};
use crate::{Color, Layer, Result};

/// Two generations of this many blocks make 16 MiB.
const GENERATION_BLOCKS: usize = 1024;

type BlockName = (FileId, Layer, Color, u64);

/// A block whose first `known` cells are decoded.
struct Decoded {
    known: usize,
    values: Block,
}

#[derive(Default)]
struct Generations {
    young: HashMap<BlockName, Arc<Decoded>>,
    /// Dropped when `young` is full, but for the blocks that were used again.
    old: HashMap<BlockName, Arc<Decoded>>,
}

impl Generations {
    fn get(&mut self, name: BlockName) -> Option<Arc<Decoded>> {
        if let Some(block) = self.old.remove(&name) {
            self.insert(name, block);
        }
        self.young.get(&name).cloned()
    }

    fn insert(&mut self, name: BlockName, block: Arc<Decoded>) {
        if self.young.len() == GENERATION_BLOCKS {
            self.old = std::mem::take(&mut self.young);
        }
        self.young.insert(name, block);
    }
}

/// The blocks last decoded from one source, within a fixed budget.
#[derive(Default)]
pub struct DecodedBlocks(Mutex<Generations>);

impl DecodedBlocks {
    pub fn cell(
        &self,
        source: &impl PageSource,
        stream: &Stream,
        placement: &Placement,
    ) -> Result<u16> {
        let (number, offset) = (placement.block(), placement.offset());
        let name = (stream.file, stream.layer, stream.side, number);
        let cells = match self.lock().get(name) {
            Some(block) if offset < block.known => return Ok(block.values[offset]),
            Some(_) => BLOCK_CELLS,
            // Most blocks give one cell, and are decoded only as far as that.
            None => offset + 1,
        };
        let mut values = [0; BLOCK_CELLS];
        let known = source.with_item(stream.guide_item(), |guide| {
            let guide = Guide::new(stream, guide);
            codec::read_start(source, stream, &guide, number, cells, &mut values)
        })??;
        let block = Arc::new(Decoded { known, values });
        self.lock().insert(name, block);
        Ok(values[offset])
    }

    fn lock(&self) -> MutexGuard<'_, Generations> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
