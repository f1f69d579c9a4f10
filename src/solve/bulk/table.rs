//! The score of one position: from stored cells where it has them, else from its moves.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicI16, Ordering::Relaxed};

use super::{ILLEGAL, Kept, Reader};
use crate::format::Stream;
use crate::index::{BLOCK_CELLS, Layout};
use crate::pack::Cells;
use crate::solve::Solution;
use crate::solve::score::{self, DRAW, NONE, Score};
use crate::{Color, Error, Layer, Material, Position, Result, Setup, Wdl};

/// Where a table's distances for one side come from.
#[derive(Clone, Copy)]
enum Distances<'a> {
    Stream(&'a Stream),
    Solved(&'a Solution),
    Absent,
}

/// One ending with one side to move.
#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    reader: &'a Reader<'a>,
    kept: &'a Kept,
    pub outcomes: &'a Stream,
    distances: Distances<'a>,
    pub flip: bool,
}

impl Reader<'_> {
    /// `None` for bare kings.
    pub(super) fn table(&self, material: Material, turn: Color) -> Result<Option<Table<'_>>> {
        if material == Material::KINGS {
            return Ok(None);
        }
        let (layer, catalog) = (self.bulk.layer, self.bulk.folder.catalog());
        let found = catalog.require(material, turn)?;
        let ending = found.entry.ending;
        if !found.entry.has(layer) {
            return Err(Error::missing(ending, Some(layer)));
        }
        let distances = match (
            self.bulk.solved.get(&ending),
            found.entry.stream(layer, found.side),
        ) {
            (Some(solution), _) => Distances::Solved(solution),
            (_, Some(stream)) => Distances::Stream(stream),
            _ => Distances::Absent,
        };
        let outcomes = found
            .entry
            .stream(Layer::Wdl, found.side)
            .ok_or_else(|| catalog.why_absent(material))?;
        let kept = &self.kept[&ending][found.side as usize];
        Ok(Some(Table {
            reader: self,
            kept,
            outcomes,
            distances,
            flip: found.flip,
        }))
    }

    /// The score of a legal position.
    pub fn score(&self, position: &Position) -> Result<Score> {
        if position.en_passant().is_some() {
            return self.search(position);
        }
        let Some(table) = self.table(position.material(), position.turn())? else {
            return Ok(DRAW);
        };
        let cell = |layout: &Layout| layout.locate(layout.squares(position, table.flip)).cell;
        table.score(cell(&table.outcomes.layout), cell)
    }

    /// The score of a legal position as far as WDL tells it.
    fn outcome(&self, position: &Position) -> Result<Score> {
        let table = self.table(position.material(), position.turn())?;
        match table.filter(|_| position.en_passant().is_none()) {
            Some(table) => table.outcome(
                table
                    .outcomes
                    .layout
                    .locate(table.outcomes.layout.squares(position, table.flip))
                    .cell,
            ),
            None => self
                .bulk
                .folder
                .prober()
                .wdl(position)
                .map(score::of_outcome),
        }
    }

    /// The score of the best move.
    fn search(&self, position: &Position) -> Result<Score> {
        let layer = self.bulk.layer;
        let mut best = NONE;
        let failure = position.try_each_move(|_, after| {
            let value = match after.clock() == 0 && layer != Layer::Dtm {
                true => self
                    .outcome(after)
                    .map(|after| score::before_zeroing(layer, after)),
                false => self.score(after).map(score::before_move),
            };
            match value {
                Ok(value) => best = best.max(value),
                Err(error) => return ControlFlow::Break(error),
            }
            ControlFlow::Continue(())
        });
        let without_move = if position.is_check() {
            score::loss(0)
        } else {
            DRAW
        };
        failure
            .break_value()
            .map_or(Ok(if best == NONE { without_move } else { best }), Err)
    }

    /// Whether DTZ is 1 by a move that needs no DTZ to see, in which case the cell holds anything.
    fn wins_at_once(&self, position: &Position) -> Result<bool> {
        let found = position.try_each_move(|_, after| {
            let wins = match after.clock() {
                0 => self
                    .outcome(after)
                    .map(|after| after == score::of_outcome(Wdl::Loss)),
                _ => Ok(after.is_checkmate()),
            };
            if wins == Ok(false) {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(wins)
            }
        });
        found.break_value().unwrap_or(Ok(false))
    }
}

impl<'a> Table<'a> {
    #[inline(always)]
    pub fn distance_layout(&self) -> Option<&'a Layout> {
        match self.distances {
            Distances::Stream(stream) => Some(&stream.layout),
            Distances::Solved(solution) => Some(solution.layout()),
            Distances::Absent => None,
        }
    }

    #[inline(always)]
    fn outcome(&self, cell: u64) -> Result<Score> {
        let bulk = self.reader.bulk;
        let value = *bulk.cell(&self.kept.outcomes, &self.outcomes.layout, cell, |block| {
            bulk.decode_outcomes(self.outcomes, block)
        })?;
        match Wdl::ALL.get(usize::from(value)) {
            Some(&wdl) => Ok(score::of_outcome(wdl)),
            None if value == ILLEGAL => Ok(NONE),
            None => Err(Error::corrupt("a WDL cell holds no outcome")),
        }
    }

    /// The score of the position in `cell` of the WDL stream; `locate` finds it in another order.
    #[inline(always)]
    pub fn score(&self, cell: u64, locate: impl FnOnce(&Layout) -> u64) -> Result<Score> {
        let outcome = self.outcome(cell)?;
        match (self.reader.bulk.layer, self.distance_layout()) {
            _ if outcome == DRAW || outcome == NONE => Ok(outcome),
            (Layer::Wdl, _) => Ok(outcome),
            (Layer::Dtm, Some(layout)) => {
                let moves = self.distance(layout, locate(layout))?;
                Ok(if outcome > 0 {
                    score::win((2 * moves).saturating_sub(1))
                } else {
                    score::loss(2 * moves)
                })
            }
            (_, layout) => {
                self.searched(cell, outcome, layout.map(|layout| (layout, locate(layout))))
            }
        }
    }

    #[inline(always)]
    fn distance(&self, layout: &Layout, cell: u64) -> Result<u16> {
        let (bulk, side) = (self.reader.bulk, self.outcomes.side);
        let value = bulk.cell(&self.kept.distances, layout, cell, |block| {
            let mut values = [0; BLOCK_CELLS];
            match self.distances {
                Distances::Stream(stream) => return bulk.decode(stream, block),
                Distances::Solved(solution) => {
                    solution
                        .cells(Layer::Dtm)
                        .read_block(side, layout, block, &mut values)?
                }
                Distances::Absent => {}
            }
            Ok(values)
        })?;
        match *value {
            0..10_000 => Ok(*value),
            _ => Err(Error::corrupt(
                "a table holds a distance beyond any in chess",
            )),
        }
    }

    #[inline(never)]
    fn searched(&self, cell: u64, outcome: Score, stored: Option<(&Layout, u64)>) -> Result<Score> {
        let layout = &self.outcomes.layout;
        let known = self
            .reader
            .bulk
            .cell(&self.kept.searched, layout, cell, |_| {
                Ok([const { AtomicI16::new(DRAW) }; BLOCK_CELLS])
            })?;
        if known.load(Relaxed) == DRAW {
            let squares = layout.with_inner(
                layout.outer_squares(cell / BLOCK_CELLS as u64),
                cell as usize,
            );
            let position = Position::trusting(Setup::placing(
                layout.pieces(),
                &squares,
                self.outcomes.side,
            ));
            let score = match stored {
                None => self.reader.search(&position)?,
                Some(_)
                    if outcome == score::of_outcome(Wdl::Win)
                        && self.reader.wins_at_once(&position)? =>
                {
                    score::win(1)
                }
                Some((layout, cell)) => outcome.signum() * score::win(self.distance(layout, cell)?),
            };
            known.store(score, Relaxed);
        }
        Ok(known.load(Relaxed))
    }
}
