//! The ways in which a stream's values are compressed.

pub mod lz4;

use byteorder::{ByteOrder, LE};

use super::records::with_record;
use super::{Block, Guide, PageSource, Stream};
use crate::index::Placement;
use crate::{Error, Layer, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Codec {
    /// Every cell has the value in the model, and there are no pages.
    Constant = 0,
    Lz4 = 1,
}

impl Codec {
    pub fn from_number(number: u16) -> Option<Self> {
        [Self::Constant, Self::Lz4]
            .get(usize::from(number))
            .copied()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Constant => "constant",
            Self::Lz4 => "lz4",
        }
    }

    /// Whether a stream of `layer` may use it.
    pub fn serves(self, _layer: Layer) -> bool {
        true
    }
}

fn constant(guide: &Guide) -> Result<u16> {
    match guide.model.len() {
        2 => Ok(LE::read_u16(guide.model)),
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
    match stream.codec {
        Codec::Constant => constant(guide),
        Codec::Lz4 => with_record(source, stream, guide, placement.block(), |record| {
            lz4::decode_cell(record, placement.offset())
        }),
    }
}

pub(super) fn read_block(
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    block: u64,
    values: &mut Block,
) -> Result<()> {
    match stream.codec {
        Codec::Constant => constant(guide).map(|value| values.fill(value)),
        Codec::Lz4 => with_record(source, stream, guide, block, |record| {
            lz4::decode(record, values)
        }),
    }
}
