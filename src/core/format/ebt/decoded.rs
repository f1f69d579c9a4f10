//! The one reader of whole blocks, in any codec. It keeps what it has decoded, since neighbouring
//! positions and successive moves share blocks.

use std::sync::Arc;

use super::block_cache::{BlockCache, BlockName, Decoded, Unfinished};
use super::codec::guessing::neighbours::VOID;
use super::codec::guided::{Known, Model};
use super::codec::standalone::{self, Outline};
use super::codec_number::Codec;
use super::records::with_record;
use super::{Block, PageSource, SignSource, Stream, codec};
use crate::index::{BLOCK_CELLS, Placement};
use crate::{Result, Role};

const DEFAULT_BYTES: usize = 32 << 20;
/// Going on with a guided block costs as much as a few lines, so each step is this much longer
/// than the last.
const STRIDE_GROWTH: usize = 4;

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
        unfinished: None,
        outline: Outline::default(),
    })
}

/// The first `lines` lines of a block, of which `held` has fewer.
#[inline(never)]
fn decode_in_chain(
    source: &impl PageSource,
    stream: &Stream,
    known: &Known,
    held: Option<&Decoded>,
    lines: usize,
) -> Result<Decoded> {
    stream.with_guide(source, |guide| {
        let model = Model::parse(guide.model, stream.layout.pieces().len())?;
        with_record(source, stream, guide, known.block, |record| {
            Ok(decode_record(&model, known, record, held, lines))
        })
    })?
}

fn decode_record(
    model: &Model,
    known: &Known,
    record: &[u8],
    held: Option<&Decoded>,
    lines: usize,
) -> Decoded {
    let cells = held.map_or(0, |held| held.known)..64 * lines;
    let earlier = held.and_then(|held| held.unfinished.as_deref());
    let mut values = held.map_or([0; BLOCK_CELLS], |held| *held.values);
    let mut symbols = *(held.and_then(|it| it.symbols.as_deref())).unwrap_or(&[VOID; BLOCK_CELLS]);
    let bookmark = earlier.map(|earlier| earlier.bookmark);
    let bookmark = model.decode(
        known,
        record,
        bookmark,
        cells.start / 64..lines,
        &mut symbols,
    );
    model.write_numbers(&symbols[cells.clone()], &mut values[cells.clone()]);
    let unfinished = (cells.end < BLOCK_CELLS).then(|| {
        Arc::new(Unfinished {
            signs: known.signs.clone(),
            bookmark,
            stride: STRIDE_GROWTH * earlier.map_or(1, |earlier| earlier.stride),
        })
    });
    let has_next = !(known.block + 1).is_multiple_of(model.chain());
    Decoded {
        known: cells.end,
        values: Arc::new(values),
        symbols: (has_next || unfinished.is_some()).then(|| Arc::new(symbols)),
        unfinished,
        outline: Outline::default(),
    }
}

/// The first `lines` lines of a block in the codec that stands alone. `before` has as many.
#[inline(never)]
fn decode_standalone(
    source: &impl PageSource,
    stream: &Stream,
    number: u64,
    before: Option<&Decoded>,
    lines: usize,
) -> Result<Decoded> {
    let before = before.and_then(|block| Some((block.symbols.as_deref()?, block.outline)));
    let (symbols, outline) = standalone::read_lines(source, stream, number, before, lines)?;
    let has_next = standalone::chain_of(source, stream, number)?.contains(&(number + 1));
    Ok(Decoded {
        known: 64 * lines,
        values: Arc::new(standalone::numbers(stream.layer, &symbols)),
        symbols: has_next.then(|| Arc::new(symbols)),
        unfinished: None,
        outline,
    })
}

/// The lines to decode for the first cell that is wanted of a block, which is among its first
/// `cells`. A search will want those that the moves of the line's piece lead to.
fn lines_in_reach(stream: &Stream, cells: usize) -> usize {
    const KINGS_STEP: usize = 9;
    let pieces = stream.layout.pieces();
    match pieces[pieces.len() - 2].role {
        Role::King => (cells.div_ceil(64) + 2 * KINGS_STEP).min(64),
        _ => 64,
    }
}

impl Stream {
    /// The blocks in each chain of a guided stream.
    pub fn guided_chain(&self, source: &impl PageSource) -> Result<u64> {
        self.with_guide(source, |guide| {
            Model::parse(guide.model, self.layout.pieces().len()).map(|model| model.chain())
        })?
    }
}

/// What is known of a cell without decoding anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Held {
    Number(u16),
    /// Only so many cells of its block are decoded.
    Only(usize),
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
        match self.held(stream, placement) {
            Held::Number(value) => Ok(value),
            Held::Only(_) => Ok(self
                .start(source, stream, number, offset + 1, signs)?
                .values[offset]),
        }
    }

    #[inline]
    pub fn held(&self, stream: &Stream, placement: &Placement) -> Held {
        let read = |block: &Decoded| match placement.offset() < block.known {
            true => Held::Number(block.values[placement.offset()]),
            false => Held::Only(block.known),
        };
        let name = BlockName::of(stream, placement.block());
        self.0.with(name, read).unwrap_or(Held::Only(0))
    }

    /// How many cells of a block are decoded.
    #[inline]
    pub fn known(&self, stream: &Stream, number: u64) -> usize {
        let known = self.0.with(BlockName::of(stream, number), |it| it.known);
        known.unwrap_or(0)
    }

    /// A whole block, which lasts for as long as the caller holds it. Only those of a chain are
    /// kept here too, for the next in it.
    pub fn block(
        &self,
        source: &impl PageSource,
        stream: &Stream,
        number: u64,
        signs: SignSource,
    ) -> Result<Arc<Block>> {
        let block = match stream.codec.has_chains() {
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
        if !stream.codec.has_chains() {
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
        // Most blocks give a few cells, and are decoded only as far as those.
        let block = match self.0.with(name, Decoded::clone) {
            Some(block) if cells <= block.known => return Ok(block),
            held if stream.codec == Codec::Standalone => {
                let lines = held.map_or(lines_in_reach(stream, cells), |_| 64);
                return self.standalone_lines(source, stream, number, lines);
            }
            held if stream.codec.is_guided() => {
                self.decode_guided(source, stream, number, held.as_ref(), cells, signs)?
            }
            Some(_) => decode_alone(source, stream, number, BLOCK_CELLS)?,
            None => decode_alone(source, stream, number, cells)?,
        };
        self.0.insert(name, block.clone());
        Ok(block)
    }

    fn standalone_lines(
        &self,
        source: &impl PageSource,
        stream: &Stream,
        number: u64,
        lines: usize,
    ) -> Result<Decoded> {
        let name = BlockName::of(stream, number);
        let is_enough = |block: &Decoded| block.known >= 64 * lines;
        if let Some(block) = self.0.with(name, Decoded::clone).filter(is_enough) {
            return Ok(block);
        }
        let before = (standalone::chain_of(source, stream, number)?.start < number)
            .then(|| self.standalone_lines(source, stream, number - 1, lines))
            .transpose()?;
        let block = decode_standalone(source, stream, number, before.as_ref(), lines)?;
        self.0.insert(name, block.clone());
        Ok(block)
    }

    fn decode_guided(
        &self,
        source: &impl PageSource,
        stream: &Stream,
        number: u64,
        held: Option<&Decoded>,
        cells: usize,
        signs: SignSource,
    ) -> Result<Decoded> {
        let earlier = held.and_then(|held| Some((held.known / 64, held.unfinished.as_ref()?)));
        let least = earlier.map_or(0, |(done, earlier)| done + earlier.stride);
        let lines = cells.div_ceil(64).max(least).min(64);
        let before = match number % stream.guided_chain(source)? {
            0 => None,
            _ => Some(self.start(source, stream, number - 1, 64 * lines, signs)?),
        };
        let signs = match earlier {
            Some((_, earlier)) => &earlier.signs,
            None => &signs(stream, number)?,
        };
        let known = Known {
            layout: &stream.layout,
            side: stream.side,
            block: number,
            signs,
            before: before.as_ref().and_then(|block| block.symbols.as_deref()),
        };
        decode_in_chain(source, stream, &known, held, lines)
    }
}
