//! The one reader of whole blocks, in any codec. It keeps what it has decoded, since neighbouring
//! positions and successive moves share blocks.

use std::sync::Arc;

use super::block_cache::{BlockCache, BlockName, Decoded};
use super::codec::guided::{Known, Model};
use super::records::with_record;
use super::{Block, PageSource, SignSource, Stream, codec};
use crate::Result;
use crate::index::{BLOCK_CELLS, Placement};

const DEFAULT_BYTES: usize = 32 << 20;

// These two are apart, so that the steps along a chain do not each hold room for a block on the stack.
#[inline(never)]
fn decode_alone(
    source: &impl PageSource,
    stream: &Stream,
    number: u64,
    cells: usize,
) -> Result<Decoded> {
    let mut values = [0; BLOCK_CELLS];
    let known = stream.with_guide(source, |guide| {
        codec::read_start(source, stream, guide, number, cells, &mut values)
    })??;
    Ok(Decoded {
        known,
        values: Arc::new(values),
        symbols: None,
    })
}

#[inline(never)]
fn decode_in_chain(source: &impl PageSource, stream: &Stream, known: &Known) -> Result<Decoded> {
    stream.with_guide(source, |guide| {
        let model = Model::parse(guide.model, stream.layout.pieces().len())?;
        let decode = |record: &[u8]| Ok(Arc::new(model.decode(known, record)));
        let symbols = with_record(source, stream, guide, known.block, decode)?;
        Ok(Decoded {
            known: BLOCK_CELLS,
            values: Arc::new(model.numbers(&symbols)),
            symbols: (!(known.block + 1).is_multiple_of(model.chain())).then_some(symbols),
        })
    })?
}

/// The blocks last decoded from one source, within a fixed budget.
pub struct DecodedBlocks(BlockCache);

impl Default for DecodedBlocks {
    fn default() -> Self {
        Self::within(DEFAULT_BYTES)
    }
}

impl DecodedBlocks {
    pub fn within(bytes: usize) -> Self {
        Self(BlockCache::new(bytes))
    }

    /// The number in a cell. Its block is kept.
    #[inline]
    pub fn cell(
        &self,
        source: &impl PageSource,
        stream: &Stream,
        placement: &Placement,
        signs: SignSource,
    ) -> Result<u16> {
        let (number, offset) = (placement.block(), placement.offset());
        let read = |block: &Decoded| (offset < block.known).then(|| block.values[offset]);
        match self.0.with(BlockName::of(stream, number), read).flatten() {
            Some(value) => Ok(value),
            None => Ok(self
                .start(source, stream, number, offset + 1, signs)?
                .values[offset]),
        }
    }

    /// Whether some of the block is decoded already.
    pub fn holds(&self, stream: &Stream, number: u64) -> bool {
        self.0.with(BlockName::of(stream, number), |_| ()).is_some()
    }

    /// A whole block, which lasts for as long as the caller holds it. Only guided ones are kept
    /// here too, for the next in their chain.
    pub fn block(
        &self,
        source: &impl PageSource,
        stream: &Stream,
        number: u64,
        signs: SignSource,
    ) -> Result<Arc<Block>> {
        let block = match stream.codec.is_guided() {
            true => self.start(source, stream, number, BLOCK_CELLS, signs),
            false => decode_alone(source, stream, number, BLOCK_CELLS),
        };
        Ok(block?.values)
    }

    /// Like [`DecodedBlocks::block`], into the caller's room.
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
        *values = *self.block(source, stream, number, signs)?;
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
    ) -> Result<Decoded> {
        let name = BlockName::of(stream, number);
        let cells = match self.0.with(name, Decoded::clone) {
            Some(block) if cells <= block.known => return Ok(block),
            Some(_) => BLOCK_CELLS,
            // Most blocks give one cell, and are decoded only as far as that.
            None => cells,
        };
        let block = match stream.codec.is_guided() {
            true => self.decode_guided(source, stream, number, signs)?,
            false => decode_alone(source, stream, number, cells)?,
        };
        self.0.insert(name, block.clone());
        Ok(block)
    }

    fn decode_guided(
        &self,
        source: &impl PageSource,
        stream: &Stream,
        number: u64,
        signs: SignSource,
    ) -> Result<Decoded> {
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
        decode_in_chain(source, stream, &known)
    }
}
