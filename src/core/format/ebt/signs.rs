//! Which cells of a block are won and which are lost, as WDL tells a distance codec.

use super::codec::outcome;
use super::{Guide, PageSource, Stream, WDL_CELL_LIMIT};
use crate::chess::squares_of;
use crate::index::{BLOCK_CELLS, Layout, Placement, Squares};
use crate::{Color, Error, Result, Wdl};

/// From here on, a WDL model ranks a whole block for less than it takes cell by cell.
const WHOLE_BLOCK_CELLS: usize = 2000;

/// Bit `b` of word `a` is cell `64a + b`. The other live cells are drawn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signs {
    pub wins: [u64; 64],
    pub losses: [u64; 64],
}

/// Gives the [`Signs`] of a stream's block.
pub type SignSource<'a> = &'a dyn Fn(&Stream, u64) -> Result<Signs>;

/// The offset and the placement of each live cell of a block.
fn live_placements(layout: &Layout, side: Color, block: u64) -> Vec<(usize, Squares)> {
    let (outer, mut found) = (layout.outer_squares(block), Vec::with_capacity(BLOCK_CELLS));
    for (line, columns) in layout.live_cells(&outer, side).into_iter().enumerate() {
        let offsets = squares_of(columns).map(|column| 64 * line + usize::from(column));
        found.extend(offsets.map(|offset| (offset, layout.with_inner(outer, offset))));
    }
    found
}

impl Signs {
    pub const DRAWN: Self = Self {
        wins: [0; 64],
        losses: [0; 64],
    };

    #[inline(always)]
    fn set(&mut self, offset: usize, outcome: Wdl) {
        self.wins[offset / 64] |= u64::from(outcome > Wdl::Draw) << (offset % 64);
        self.losses[offset / 64] |= u64::from(outcome < Wdl::Draw) << (offset % 64);
    }

    /// Asks `outcome` about the pieces' squares in each live cell of a block of `stream`.
    pub fn by_asking(
        stream: &Stream,
        block: u64,
        outcome: impl Fn(&Squares) -> Result<Wdl>,
    ) -> Result<Self> {
        let mut signs = Self::DRAWN;
        for (offset, squares) in live_placements(&stream.layout, stream.side, block) {
            signs.set(offset, outcome(&squares)?);
        }
        Ok(signs)
    }

    /// Reads them from `outcomes`, the WDL stream of the same ending and side in any order.
    pub fn read(
        source: &impl PageSource,
        outcomes: &Stream,
        layout: &Layout,
        block: u64,
    ) -> Result<Self> {
        let places = layout.places_of(outcomes.layout.pieces());
        let locate = |(offset, squares): (usize, Squares)| {
            let arranged = places.map(|place| squares[place & 7]);
            (outcomes.layout.locate(arranged), offset)
        };
        let live = live_placements(layout, outcomes.side, block);
        let mut cells: Vec<(Placement, usize)> = live.into_iter().map(locate).collect();
        // Each page is then visited once.
        cells.sort_by_key(|(placement, _)| placement.cell);
        let (placements, offsets): (Vec<_>, Vec<_>) = cells.into_iter().unzip();
        let mut numbers = vec![0; placements.len()];
        outcomes.with_guide(source, |guide| {
            read_ascending(source, outcomes, guide, &placements, &mut numbers)
        })??;
        let mut signs = Self::DRAWN;
        for (offset, number) in offsets.into_iter().zip(numbers) {
            if number >= WDL_CELL_LIMIT {
                return Err(Error::corrupt("a WDL cell holds no outcome"));
            }
            signs.set(offset, Wdl::ALL[usize::from(number)]);
        }
        Ok(signs)
    }
}

fn read_ascending(
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    placements: &[Placement],
    numbers: &mut [u16],
) -> Result<()> {
    let blocks = || placements.chunk_by(|a, b| a.block() == b.block());
    if stream.codec.has_ribbons() && blocks().all(|cells| cells.len() < WHOLE_BLOCK_CELLS) {
        return outcome::read_cells(source, stream, guide, placements, numbers);
    }
    let (mut values, mut numbers) = ([0; BLOCK_CELLS], numbers.iter_mut());
    for cells in blocks() {
        super::codec::read_block(source, stream, guide, cells[0].block(), &mut values)?;
        for (placement, number) in cells.iter().zip(&mut numbers) {
            *number = values[placement.offset()];
        }
    }
    Ok(())
}
