//! One layer of one ending, as the prober sees it in any format.

use super::syzygy::SyzygyTable;
use super::{
    Blanks, DecodedBlocks, Item, Orientation, PageSource, SignSource, StoredDistance, Stream,
};
use crate::{Color, Error, Position, Result, Wdl};

#[derive(Clone, Debug)]
pub enum LayerTable {
    /// The stream of each side to move that is stored.
    Ebt([Option<Stream>; 2]),
    Syzygy(SyzygyTable),
}

impl LayerTable {
    /// The `.ebt` stream for `side`.
    #[inline]
    pub fn stream(&self, side: Color) -> Option<&Stream> {
        match self {
            Self::Ebt(streams) => streams[side as usize].as_ref(),
            Self::Syzygy(_) => None,
        }
    }

    pub fn streams(&self) -> impl Iterator<Item = &Stream> {
        Color::ALL.into_iter().filter_map(|side| self.stream(side))
    }

    /// Its size on disk.
    pub fn file_bytes(&self) -> u64 {
        match self {
            Self::Ebt(_) => self.streams().map(Stream::file_bytes).sum(),
            Self::Syzygy(table) => table.file_bytes,
        }
    }

    /// All that probes may need of it, as runs: a first item, and how many follow each other.
    pub fn runs(&self, with_parts: bool) -> Vec<(Item, u64)> {
        let runs = |it: &Stream| {
            let mut runs = match with_parts && it.is_long() {
                true => vec![(it.head_item(), 1), (it.part_item(0), it.part_count())],
                false => vec![(it.guide_item(), 1)],
            };
            runs.extend(it.network_items().map(|network| (network, 1)));
            runs.push((it.page_item(it.first_page), it.page_count));
            runs
        };
        match self {
            Self::Ebt(_) => self.streams().flat_map(runs).collect(),
            Self::Syzygy(table) => vec![
                (table.guide_item(), 1),
                (table.page_item(0), table.page_count()),
            ],
        }
    }

    pub fn blanks(&self) -> Blanks {
        match self {
            Self::Ebt(_) => Blanks::WinsAtOnce,
            Self::Syzygy(_) => Blanks::SettledByZeroing,
        }
    }

    /// Whether its outcomes may be too low where a capture is best.
    #[inline]
    pub fn leaves_out_captures(&self) -> bool {
        matches!(self, Self::Syzygy(_))
    }

    /// What a WDL table holds for a position, its en passant right aside. It allocates nothing.
    #[inline]
    pub fn outcome(
        &self,
        source: &impl PageSource,
        position: &Position,
        orientation @ Orientation { flip, side }: Orientation,
    ) -> Result<Wdl> {
        if let Self::Syzygy(table) = self {
            return table.outcome(source, position, orientation);
        }
        let Some(stream) = self.stream(side) else {
            return Err(Error::corrupt("the WDL layer lacks a side to move"));
        };
        let cell = stream.read_cell(source, &stream.locate(position, flip))?;
        match Wdl::ALL.get(usize::from(cell)) {
            Some(&wdl) => Ok(wdl),
            None => Err(Error::corrupt("a WDL cell holds no outcome")),
        }
    }

    /// For a distance table, and a position that is no blank and whose outcome is `wdl`.
    pub fn distance(
        &self,
        source: &impl PageSource,
        blocks: &DecodedBlocks,
        position: &Position,
        orientation @ Orientation { flip, side }: Orientation,
        wdl: Wdl,
        signs: SignSource,
    ) -> Result<StoredDistance> {
        if let Self::Syzygy(table) = self {
            return table.distance(source, position, orientation, wdl);
        }
        let Some(stream) = self.stream(side) else {
            return Ok(StoredDistance::OtherSide);
        };
        let number = blocks.cell(source, stream, &stream.locate(position, flip), signs)?;
        Ok(StoredDistance::of_cell(stream, number, wdl > Wdl::Draw))
    }
}
