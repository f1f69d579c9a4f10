//! Which cells of a block are won and which are lost, as WDL tells a distance codec.

use super::codec::{self, Codec, outcome};
use super::{Guide, PageSource, Stream, WDL_CELL_LIMIT};
use crate::chess::squares_of;
use crate::index::{BLOCK_CELLS, Layout, Run, Squares};
use crate::{Error, Result, Wdl};

/// Bit `b` of word `a` is cell `64a + b`. The other live cells are drawn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signs {
    pub wins: [u64; 64],
    pub losses: [u64; 64],
}

/// Gives the [`Signs`] of a stream's block.
pub type SignSource<'a> = &'a dyn Fn(&Stream, u64) -> Result<Signs>;

/// Some cells of a block, with its lines and columns exchanged.
pub(crate) fn transposed(cells: &[u64; 64]) -> [u64; 64] {
    let (mut cells, mut low) = (*cells, u64::MAX);
    for step in [32, 16, 8, 4, 2, 1] {
        low ^= low << step;
        for pair in cells.chunks_exact_mut(2 * step) {
            let (front, back) = pair.split_at_mut(step);
            for (front, back) in front.iter_mut().zip(back) {
                let swapped = (*front >> step ^ *back) & low;
                *front ^= swapped << step;
                *back ^= swapped;
            }
        }
    }
    cells
}

impl Signs {
    pub const DRAWN: Self = Self {
        wins: [0; 64],
        losses: [0; 64],
    };

    /// With lines and columns exchanged.
    pub(super) fn transposed(&self) -> Self {
        Self {
            wins: transposed(&self.wins),
            losses: transposed(&self.losses),
        }
    }

    /// Asks `outcome` about the pieces' squares in each live cell of a block of `stream`.
    pub fn by_asking(
        stream: &Stream,
        block: u64,
        outcome: impl Fn(&Squares) -> Result<Wdl>,
    ) -> Result<Self> {
        let (layout, mut signs) = (&stream.layout, Self::DRAWN);
        let outer = layout.outer_squares(block);
        for (line, live) in layout.live_cells(&outer, stream.side).iter().enumerate() {
            for column in squares_of(*live) {
                let outcome = outcome(&layout.with_inner(outer, 64 * line + usize::from(column)))?;
                signs.wins[line] |= u64::from(outcome > Wdl::Draw) << column;
                signs.losses[line] |= u64::from(outcome < Wdl::Draw) << column;
            }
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
        let outer = layout.outer_squares(block);
        let live = layout.live_cells(&outer, outcomes.side);
        let squares = (layout.places_of(outcomes.layout.pieces())).map(|place| outer[place & 7]);
        let places = outcomes.layout.places_of(layout.pieces());
        let [first, second] = [2, 1].map(|back| places[layout.pieces().len() - back]);
        // The piece that is later in WDL's order runs, since its cells lie nearer together there.
        let runs = match first < second {
            true => outcomes.layout.runs(squares, [first, second], &live),
            false => (outcomes.layout).runs(squares, [second, first], &transposed(&live)),
        };
        let mut cells = Vec::with_capacity(BLOCK_CELLS);
        runs.iter().for_each(|run| cells.extend(run.cells()));
        let mut numbers = vec![0; cells.len()];
        outcomes.with_guide(source, |guide| match outcomes.codec.has_ribbons() {
            true => outcome::read_runs(source, outcomes, guide, &runs, &cells, &mut numbers),
            false => read_by_blocks(source, outcomes, guide, &cells, &mut numbers),
        })??;
        let signs = Self::of_runs(&runs, &numbers)?;
        Ok(match first < second {
            true => signs,
            false => signs.transposed(),
        })
    }

    /// From WDL's number for each cell of `runs`.
    fn of_runs(runs: &[Run], numbers: &[u16]) -> Result<Self> {
        const DRAW: u16 = WDL_CELL_LIMIT / 2;
        if numbers.iter().copied().fold(0, u16::max) >= WDL_CELL_LIMIT {
            return Err(Error::corrupt("a WDL cell holds no outcome"));
        }
        let (mut signs, mut numbers) = (Self::DRAWN, numbers.iter());
        for run in runs {
            let (mut wins, mut losses) = (0, 0);
            for (square, &number) in squares_of(run.path).zip(&mut numbers) {
                wins |= u64::from(number > DRAW) << square;
                losses |= u64::from(number < DRAW) << square;
            }
            signs.wins[usize::from(run.line)] |= run.symmetry.board_before(wins);
            signs.losses[usize::from(run.line)] |= run.symmetry.board_before(losses);
        }
        Ok(signs)
    }
}

/// The numbers in `cells`. Each of their blocks is decoded once.
fn read_by_blocks(
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    cells: &[u64],
    mut numbers: &mut [u16],
) -> Result<()> {
    // Any block of a constant stream stands for all.
    let is_constant = stream.codec == Codec::Constant;
    let block_of = |cell: u64| u64::from(!is_constant) * (cell / BLOCK_CELLS as u64);
    let mut parts = Vec::new();
    for cells in cells.chunk_by(|&a, &b| block_of(a) == block_of(b)) {
        let (front, rest) = numbers.split_at_mut(cells.len());
        parts.push((block_of(cells[0]), cells, front));
        numbers = rest;
    }
    parts.sort_unstable_by_key(|&(block, ..)| block);
    let (mut values, mut decoded) = ([0; BLOCK_CELLS], None);
    for (block, cells, numbers) in parts {
        if decoded.replace(block) != Some(block) {
            codec::read_block(source, stream, guide, block, &mut values)?;
        }
        for (&cell, number) in cells.iter().zip(numbers) {
            *number = values[cell as usize % BLOCK_CELLS];
        }
    }
    Ok(())
}
