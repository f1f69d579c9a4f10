//! A stream's blocks, from its pages.

use std::ops::Range;

use super::symbol::{self, is_number};
use super::{Frame, Model, Outline};
use crate::format::ebt::records::with_record;
use crate::format::{Block, Guide, PageSource, Stream};
use crate::index::BLOCK_CELLS;
use crate::{Layer, Result};

/// The blocks of the chain that holds `block`.
pub fn chain_of(source: &impl PageSource, stream: &Stream, block: u64) -> Result<Range<u64>> {
    stream.with_guide(source, |guide| chain_in(stream, guide, block))?
}

fn chain_in(stream: &Stream, guide: &Guide, block: u64) -> Result<Range<u64>> {
    let chain = Model::chain(guide.model)?;
    let first = block - block % chain;
    Ok(first..stream.layout.block_count().min(first + chain))
}

/// Decodes a stream's blocks. It copies the model only for a record that needs it.
struct Blocks<'a, S> {
    source: &'a S,
    stream: &'a Stream,
    guide: &'a Guide<'a>,
    model: Option<Model>,
}

impl<S: PageSource> Blocks<'_, S> {
    fn symbols(
        &mut self,
        block: u64,
        before: Option<(&Block, Outline)>,
        lines: usize,
    ) -> Result<(Block, Outline)> {
        let frame = Frame {
            layout: &self.stream.layout,
            side: self.stream.side,
            block,
            before,
        };
        with_record(self.source, self.stream, self.guide, block, |record| {
            Ok(match &mut self.model {
                _ if record.is_empty() => (frame.drawn(), Outline::default()),
                Some(model) => model.decode(&frame, record, lines),
                unread => {
                    (unread.insert(Model::parse(self.guide.model)?)).decode(&frame, record, lines)
                }
            })
        })
    }
}

/// The symbols of at least the first `lines` lines of a block. `before` has as many of the block
/// before it in its chain.
pub fn read_lines(
    source: &impl PageSource,
    stream: &Stream,
    block: u64,
    before: Option<(&Block, Outline)>,
    lines: usize,
) -> Result<(Block, Outline)> {
    stream.with_guide(source, |guide| {
        let mut blocks = Blocks {
            source,
            stream,
            guide,
            model: None,
        };
        blocks.symbols(block, before, lines)
    })?
}

/// Calls `visit` with the symbols of `last` and of the blocks before it in its chain, in order.
pub fn read_chain(
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    last: u64,
    mut visit: impl FnMut(u64, &Block) -> Result<()>,
) -> Result<()> {
    let mut blocks = Blocks {
        source,
        stream,
        guide,
        model: None,
    };
    let mut before: Option<(Block, Outline)> = None;
    for block in chain_in(stream, guide, last)?.start..=last {
        let known = before
            .as_ref()
            .map(|(symbols, outline)| (symbols, *outline));
        let decoded = blocks.symbols(block, known, BLOCK_CELLS / 64)?;
        visit(block, &before.insert(decoded).0)?;
    }
    Ok(())
}

/// The symbols of one block, for a caller that keeps none of its chain.
pub fn read_block(
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    block: u64,
) -> Result<Block> {
    let mut last = [0; BLOCK_CELLS];
    read_chain(source, stream, guide, block, |_, symbols| {
        last = *symbols;
        Ok(())
    })?;
    Ok(last)
}

/// What `symbols` stand for in the cells of `layer`. All but numbers give 0.
pub fn numbers(layer: Layer, symbols: &Block) -> Block {
    let (halving, mut numbers) = (u16::from(layer == Layer::Dtm), [0; BLOCK_CELLS]);
    for (number, &symbol) in numbers.iter_mut().zip(symbols) {
        *number = u16::from(is_number(symbol)) * ((symbol::plies(symbol) + halving) >> halving);
    }
    numbers
}
