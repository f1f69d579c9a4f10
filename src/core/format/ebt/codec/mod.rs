//! The ways in which a stream's values are compressed.

pub mod context;
pub mod guessing;
pub mod guided;
pub mod lz4;
pub mod network;
pub mod outcome;
mod shape;
pub mod simd;
pub mod standalone;

pub use super::codec_number::Codec;
use super::records::with_record;
use super::{Block, Guide, PageSource, Stream};
use crate::index::{BLOCK_CELLS, Placement};
use crate::{Error, Layer, Result};

impl Stream {
    /// The value of one live cell. It allocates nothing in a WDL stream.
    #[inline]
    pub fn read_cell(&self, source: &impl PageSource, placement: &Placement) -> Result<u16> {
        // The error goes round the source, since a nested result is copied byte by byte.
        let mut failure = None;
        let cell = self.with_guide(
            source,
            #[inline(always)]
            |guide| {
                let cell = read_cell(source, self, guide, placement);
                failure = None;
                cell.unwrap_or_else(|error| {
                    failure = Some(error);
                    0
                })
            },
        )?;
        failure.map_or(Ok(cell), Err)
    }

    pub fn read_block(
        &self,
        source: &impl PageSource,
        block: u64,
        values: &mut Block,
    ) -> Result<()> {
        self.with_guide(source, |guide| {
            read_block(source, self, guide, block, values)
        })?
    }
}

fn constant(guide: &Guide) -> Result<u16> {
    match guide.model.len() {
        2 => Ok(guide.model.u16(0)),
        _ => Err(Error::corrupt("a constant stream's model is not two bytes")),
    }
}

#[inline]
fn read_cell(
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
        Codec::Context | Codec::Guided | Codec::Halved | Codec::Standalone => {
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
        Codec::Standalone => {
            let symbols = standalone::read_block(source, stream, guide, block)?;
            *values = standalone::numbers(stream.layer, &symbols);
        }
        Codec::Guided | Codec::Halved => {
            return Err(Error::missing(stream.layout.material(), Some(Layer::Wdl)));
        }
    }
    Ok(BLOCK_CELLS)
}
