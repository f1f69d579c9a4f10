//! One layer of one ending, as the prober sees it in any format.

use super::codec::Codec;
use super::syzygy::SyzygyTable;
use super::{DecodedBlocks, Item, PageSource, SignSource, Stream};
use crate::{Color, Error, Layer, Position, Result, Wdl};

/// How a position lies in its ending's tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orientation {
    /// Whether the position's colours are exchanged to match the table's.
    pub flip: bool,
    /// The side to move, in the table's colours.
    pub side: Color,
}

/// What a WDL table holds for a position, its en passant right aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoredOutcome {
    Final(Wdl),
    /// The outcome is this or that of the best capture, whichever is better.
    UnlessCapture(Wdl),
}

/// What a distance table holds for a position, in plies without a sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoredDistance {
    Exact(i32),
    /// This many, or one more.
    Rounded(i32),
    /// This many, or two more.
    OrMoveLonger(i32),
    /// Only the other side to move is stored.
    OtherSide,
    /// It is that of the best capture.
    ByCapture,
}

impl StoredDistance {
    /// What `number` means in a cell of `stream` whose side to move wins, or else loses.
    #[inline(always)]
    pub fn of_cell(stream: &Stream, number: u16, is_win: bool) -> Self {
        let number = i32::from(number);
        let plies = |moves: i32| 2 * moves - i32::from(is_win);
        match (stream.layer, stream.codec) {
            _ if number == 0 && stream.leaves_out_captures() => Self::ByCapture,
            (_, Codec::Halved) => Self::OrMoveLonger(plies(2 * number - 1)),
            (Layer::Dtm, _) => Self::Exact(plies(number)),
            _ => Self::Exact(number),
        }
    }
}

/// The positions for which a DTZ table holds nothing of use, beside draws and checkmates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blanks {
    /// Those won by a mate, a capture or a pawn move.
    WinsAtOnce,
    /// Also those where a capture or pawn move keeps a cursed win, or is all that can be played.
    SettledByZeroing,
}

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

    /// For a WDL table. It allocates nothing.
    #[inline]
    pub fn outcome(
        &self,
        source: &impl PageSource,
        position: &Position,
        orientation @ Orientation { flip, side }: Orientation,
    ) -> Result<StoredOutcome> {
        if let Self::Syzygy(table) = self {
            return (table.outcome(source, position, orientation))
                .map(StoredOutcome::UnlessCapture);
        }
        let Some(stream) = self.stream(side) else {
            return Err(Error::corrupt("the WDL layer lacks a side to move"));
        };
        let cell = stream.read_cell(source, &stream.locate(position, flip))?;
        match Wdl::ALL.get(usize::from(cell)) {
            Some(&wdl) => Ok(StoredOutcome::Final(wdl)),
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
