//! What the header of a table file says, in any format.

use std::ops::Range;

use super::{
    FileId, Header, Item, LayerTable, PAYLOAD_BYTES, Part, ReadAt, StatisticsSection, Stream,
    TableFile,
};
use crate::{Color, Layer, Layers, Material, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Description {
    Ebt(Header),
}

impl Description {
    /// Reads the header, and checks that the file is as long as it says.
    pub fn read(bytes: &impl ReadAt) -> Result<Self> {
        Ok(Self::Ebt(
            TableFile::new(bytes, FileId(0))?.header().clone(),
        ))
    }

    /// The checked bytes of `part`, and if that is a page, of the next `more` pages.
    pub fn read_part(&self, bytes: &impl ReadAt, part: Part, more: u64) -> Result<Vec<u8>> {
        match self {
            Self::Ebt(header) => {
                TableFile::with_header(bytes, header.clone()).read_part(part, more)
            }
        }
    }

    /// The pages of the file that [`Description::read_part`] reads.
    pub fn pages_of(&self, part: Part, more: u64) -> Range<u64> {
        match self {
            Self::Ebt(header) => header.locate(part, more).map_or(0..0, |it| it.1.pages()),
        }
    }

    /// Equal for two files only if their contents are.
    pub fn content_id(&self) -> (u64, u64) {
        match self {
            Self::Ebt(header) => {
                let checksum = crc32fast::hash(&header.to_page()[..PAYLOAD_BYTES]);
                (header.content_id, checksum.into())
            }
        }
    }

    pub fn ending(&self) -> Material {
        match self {
            Self::Ebt(header) => header.ending,
        }
    }

    pub fn layers(&self) -> Layers {
        match self {
            Self::Ebt(header) => header.layers(),
        }
    }

    pub fn file_bytes(&self) -> u64 {
        match self {
            Self::Ebt(header) => header.file_bytes(),
        }
    }

    pub fn statistics(&self) -> &[StatisticsSection] {
        match self {
            Self::Ebt(header) => &header.statistics,
        }
    }

    /// One of its layers, in the file that a source calls `file`.
    pub fn layer_table(&self, file: FileId, layer: Layer) -> LayerTable {
        match self {
            Self::Ebt(header) => LayerTable::Ebt(
                Color::ALL.map(|side| header.stream(layer, side).map(|it| Stream { file, ..*it })),
            ),
        }
    }

    /// The item that `part` is, if the file has it; its layer; and for a page, its guide.
    pub fn find(&self, file: FileId, part: Part) -> Option<(Item, Layer, Option<Part>)> {
        let item = |len: u64| Item {
            file,
            part,
            len: len as usize,
        };
        match self {
            Self::Ebt(header) => match part {
                Part::Page(number) => {
                    let mut streams = header.streams.iter();
                    let stream = streams.find(|it| it.pages().contains(&number))?;
                    let guide = stream.guide_item().part;
                    Some((item(PAYLOAD_BYTES as u64), stream.layer, Some(guide)))
                }
                _ => (header.section(part)).map(|(layer, extent)| (item(extent.len), layer, None)),
            },
        }
    }
}
