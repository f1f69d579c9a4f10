//! Distance blocks, kept decoded: neighbouring positions and successive moves share them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::codec;
use super::codec::guided::{Known, Model};
use super::records::with_record;
use super::{Block, FileId, PageSource, SignSource, Stream};
use crate::index::{BLOCK_CELLS, Placement};
use crate::{Color, Layer, Result};

/// Two generations of this many blocks make 16 MiB, and with their symbols 32.
const GENERATION_BLOCKS: usize = 1024;

type BlockName = (FileId, Layer, Color, u64);

/// A block whose first `known` cells are decoded.
struct Decoded {
    known: usize,
    values: Block,
    /// Kept where the next block is decoded from them.
    symbols: Option<Box<Block>>,
}

// Apart, so that the steps along a chain do not each hold room for a block on the stack.
impl Decoded {
    #[inline(never)]
    fn alone(
        source: &impl PageSource,
        stream: &Stream,
        number: u64,
        cells: usize,
    ) -> Result<Arc<Self>> {
        let mut values = [0; BLOCK_CELLS];
        let known = stream.with_guide(source, |guide| {
            codec::read_start(source, stream, guide, number, cells, &mut values)
        })??;
        Ok(Arc::new(Self {
            known,
            values,
            symbols: None,
        }))
    }

    #[inline(never)]
    fn guided(source: &impl PageSource, stream: &Stream, known: &Known) -> Result<Arc<Self>> {
        stream.with_guide(source, |guide| {
            let model = Model::parse(guide.model, stream.layout.pieces().len())?;
            let decode = |record: &[u8]| Ok(Box::new(model.decode(known, record)));
            let symbols = with_record(source, stream, guide, known.block, decode)?;
            Ok(Arc::new(Self {
                known: BLOCK_CELLS,
                values: model.numbers(&symbols),
                symbols: (!(known.block + 1).is_multiple_of(model.chain())).then_some(symbols),
            }))
        })?
    }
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
        signs: SignSource,
    ) -> Result<u16> {
        let offset = placement.offset();
        Ok(self
            .start(source, stream, placement.block(), offset + 1, signs)?
            .values[offset])
    }

    /// Whether some of the block is decoded already.
    pub fn holds(&self, stream: &Stream, number: u64) -> bool {
        let name = (stream.file, stream.layer, stream.side, number);
        self.lock().get(name).is_some()
    }

    /// A whole block, in any codec. Only guided ones are kept.
    pub fn read_block(
        &self,
        source: &impl PageSource,
        stream: &Stream,
        number: u64,
        signs: SignSource,
        values: &mut Block,
    ) -> Result<()> {
        if !stream.codec.is_guided() {
            return stream.read_block(source, number, values);
        }
        *values = self
            .start(source, stream, number, BLOCK_CELLS, signs)?
            .values;
        Ok(())
    }

    /// A block of which at least the first `cells` cells are decoded.
    fn start(
        &self,
        source: &impl PageSource,
        stream: &Stream,
        number: u64,
        cells: usize,
        signs: SignSource,
    ) -> Result<Arc<Decoded>> {
        let name = (stream.file, stream.layer, stream.side, number);
        let cells = match self.lock().get(name) {
            Some(block) if cells <= block.known => return Ok(block),
            Some(_) => BLOCK_CELLS,
            // Most blocks give one cell, and are decoded only as far as that.
            None => cells,
        };
        let block = match stream.codec.is_guided() {
            true => self.decode_guided(source, stream, number, signs)?,
            false => Decoded::alone(source, stream, number, cells)?,
        };
        self.lock().insert(name, block.clone());
        Ok(block)
    }

    fn decode_guided(
        &self,
        source: &impl PageSource,
        stream: &Stream,
        number: u64,
        signs: SignSource,
    ) -> Result<Arc<Decoded>> {
        let pieces = stream.layout.pieces().len();
        let chain = stream.with_guide(source, |guide| {
            Model::parse(guide.model, pieces).map(|model| model.chain())
        })??;
        let before = match number % chain {
            0 => None,
            _ => Some(self.start(source, stream, number - 1, BLOCK_CELLS, signs)?),
        };
        let known = Known {
            layout: &stream.layout,
            side: stream.side,
            block: number,
            signs: &signs(stream, number)?,
            before: before.as_ref().and_then(|block| block.symbols.as_deref()),
        };
        Decoded::guided(source, stream, &known)
    }

    fn lock(&self) -> MutexGuard<'_, Generations> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
