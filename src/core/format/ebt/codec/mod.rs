//! The ways in which a stream's values are compressed.

pub mod context;
pub mod guessing;
pub mod guided;
pub mod lz4;
pub mod network;
pub mod outcome;
pub mod simd;

use super::records::with_record;
use super::{Block, Guide, PageSource, Stream};
use crate::index::{BLOCK_CELLS, Placement};
use crate::{Error, Layer, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Codec {
    /// Every cell has the value in the model, and there are no pages.
    Constant = 0,
    Lz4 = 1,
    /// A network and its exceptions, for WDL.
    Outcome = 2,
    /// A context model and an arithmetic coder, for distances.
    Context = 3,
    /// The same for the cells that WDL calls decided, with the block before as context too.
    Guided = 4,
    /// Guided DTM at half its resolution. A search of two plies finds the rest.
    Halved = 5,
    /// As `Outcome`, with a network for each square of the lead pawn.
    Regional = 6,
}

impl Codec {
    pub fn from_number(number: u16) -> Option<Self> {
        [
            Self::Constant,
            Self::Lz4,
            Self::Outcome,
            Self::Context,
            Self::Guided,
            Self::Halved,
            Self::Regional,
        ]
        .get(usize::from(number))
        .copied()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Constant => "constant",
            Self::Lz4 => "lz4",
            Self::Outcome => "outcome",
            Self::Context => "context",
            Self::Guided => "guided",
            Self::Halved => "halved",
            Self::Regional => "regional",
        }
    }

    /// Whether its blocks are decoded with WDL's help.
    #[inline(always)]
    pub fn is_guided(self) -> bool {
        matches!(self, Self::Guided | Self::Halved)
    }

    /// Whether its pages hold the exceptions to a network's ranking of the outcomes.
    #[inline(always)]
    pub fn has_ribbons(self) -> bool {
        matches!(self, Self::Outcome | Self::Regional)
    }

    /// Whether a stream of `layer` may use it.
    pub fn serves(self, layer: Layer) -> bool {
        match self {
            Self::Constant | Self::Lz4 => true,
            Self::Outcome | Self::Regional => layer == Layer::Wdl,
            Self::Context | Self::Guided => layer != Layer::Wdl,
            Self::Halved => layer == Layer::Dtm,
        }
    }
}

fn constant(guide: &Guide) -> Result<u16> {
    match guide.model.len() {
        2 => Ok(guide.model.u16(0)),
        _ => Err(Error::corrupt("a constant stream's model is not two bytes")),
    }
}

#[inline]
pub(super) fn read_cell(
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    placement: &Placement,
) -> Result<u16> {
    // Unwrapping here keeps the value in a register, where a whole result is copied byte by byte.
    Ok(match stream.codec {
        Codec::Outcome => outcome::read_cell(source, stream, guide, placement)?,
        Codec::Regional => outcome::read_regional_cell(source, stream, guide, placement)?,
        Codec::Constant => constant(guide)?,
        Codec::Lz4 => read_lz4_cell(source, stream, guide, placement)?,
        Codec::Context | Codec::Guided | Codec::Halved => {
            read_context_cell(source, stream, guide, placement)?
        }
    })
}

// These two are kept apart, so that the other codecs do not pay for a block's room on the stack.
#[inline(never)]
fn read_lz4_cell(
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    placement: &Placement,
) -> Result<u16> {
    with_record(source, stream, guide, placement.block(), |record| {
        lz4::decode_cell(record, placement.offset())
    })
}

#[inline(never)]
fn read_context_cell(
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    placement: &Placement,
) -> Result<u16> {
    let (mut values, offset) = ([0; BLOCK_CELLS], placement.offset());
    read_start(
        source,
        stream,
        guide,
        placement.block(),
        offset + 1,
        &mut values,
    )?;
    Ok(values[offset])
}

pub(super) fn read_block(
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    block: u64,
    values: &mut Block,
) -> Result<()> {
    read_start(source, stream, guide, block, BLOCK_CELLS, values).map(drop)
}

/// Decodes at least the first `cells` cells of a block, and says how many it did. A guided block
/// cannot be read alone: see [`super::DecodedBlocks`].
pub(crate) fn read_start(
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    block: u64,
    cells: usize,
    values: &mut Block,
) -> Result<usize> {
    match stream.codec {
        Codec::Constant => values.fill(constant(guide)?),
        Codec::Lz4 => with_record(source, stream, guide, block, |record| {
            lz4::decode(record, values)
        })?,
        Codec::Outcome | Codec::Regional => {
            outcome::read_block(source, stream, guide, block, values)?
        }
        Codec::Context => {
            let model = context::Model::parse(guide.model, stream.layout.pieces().len())?;
            let lines = cells.div_ceil(64);
            with_record(source, stream, guide, block, |record| {
                model.decode(stream, block, record, lines, values);
                Ok(())
            })?;
            return Ok(64 * lines);
        }
        Codec::Guided | Codec::Halved => {
            return Err(Error::missing(stream.layout.material(), Some(Layer::Wdl)));
        }
    }
    Ok(BLOCK_CELLS)
}
