//! What the header of a table file says, in any format.

use super::syzygy::SyzygyTable;
use super::{FileId, Header, Item, LayerTable, PAYLOAD_BYTES, Part, StatisticsSection, Stream};
use crate::{Color, Layer, Layers, Material};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Description {
    Ebt(Header),
    Syzygy(SyzygyTable),
}

impl Description {
    pub fn ending(&self) -> Material {
        match self {
            Self::Ebt(header) => header.ending,
            Self::Syzygy(table) => table.ending,
        }
    }

    pub fn layers(&self) -> Layers {
        match self {
            Self::Ebt(header) => header.layers(),
            Self::Syzygy(table) => table.layer.into(),
        }
    }

    pub fn file_bytes(&self) -> u64 {
        match self {
            Self::Ebt(header) => header.file_bytes(),
            Self::Syzygy(table) => table.file_bytes,
        }
    }

    /// The bytes of all its guides.
    pub fn guide_bytes(&self) -> usize {
        match self {
            Self::Ebt(header) => header.streams.iter().map(|it| it.guide.len as usize).sum(),
            Self::Syzygy(table) => table.guide_bytes,
        }
    }

    pub fn statistics(&self) -> &[StatisticsSection] {
        match self {
            Self::Ebt(header) => &header.statistics,
            Self::Syzygy(_) => &[],
        }
    }

    /// One of its layers, in the file that a source calls `file`.
    pub fn layer_table(&self, file: FileId, layer: Layer) -> LayerTable {
        match self {
            Self::Syzygy(table) => LayerTable::Syzygy(SyzygyTable { file, ..*table }),
            Self::Ebt(header) => LayerTable::Ebt(
                Color::ALL.map(|side| header.stream(layer, side).map(|it| Stream { file, ..*it })),
            ),
        }
    }

    /// The item that `part` is, if the file has it; its layer; and for a page or a part of an
    /// index, its guide.
    pub fn find(&self, file: FileId, part: Part) -> Option<(Item, Layer, Option<Part>)> {
        let item = |len: u64| Item {
            file,
            part,
            len: len as usize,
        };
        match self {
            Self::Syzygy(table) => {
                let table = SyzygyTable { file, ..*table };
                let guide = table.guide_item();
                match part {
                    Part::Page(number) if number < table.page_count() => {
                        Some((table.page_item(number), table.layer, Some(guide.part)))
                    }
                    _ => (part == guide.part).then_some((guide, table.layer, None)),
                }
            }
            Self::Ebt(header) => match part {
                Part::Page(number) => {
                    let mut streams = header.streams.iter();
                    let stream = streams.find(|it| it.pages().contains(&number))?;
                    let guide = stream.guide_item().part;
                    Some((item(PAYLOAD_BYTES as u64), stream.layer, Some(guide)))
                }
                Part::Head(_) | Part::Index(_) => header.streams.iter().find_map(|stream| {
                    let (found, layer) = stream.parted_item(part)?;
                    let guide = matches!(part, Part::Index(_)).then_some(stream.guide_item().part);
                    Some((item(found.len as u64), layer, guide))
                }),
                _ => (header.section(part)).map(|(layer, extent)| (item(extent.len), layer, None)),
            },
        }
    }
}
