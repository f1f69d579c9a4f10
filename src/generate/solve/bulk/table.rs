//! The score of one position: from stored cells where it has them, else from its moves.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicI16;
use std::sync::atomic::Ordering::Relaxed;

use endbase_core::format::codec::Codec;
use endbase_core::format::{StoredDistance, Stream};
use endbase_core::index::{BLOCK_CELLS, Layout};
use endbase_core::{Color, Error, Layer, Material, Position, Result, Setup, Wdl};

use super::{DEEPEST_PLIES, ILLEGAL, Kept, Lazy, Reader, beyond_chess};
use crate::solve::score::{self, DRAW, NONE, Score};

/// The score of a cell of a kept block of outcomes. It has no branch, so that loops are vectorised.
#[inline(always)]
pub(super) fn score_of_cell(cell: u8) -> Score {
    let if_it_is = |value: u8, score: Score| score & -Score::from(cell == value);
    let outcomes = (0..).zip(Wdl::ALL);
    outcomes.fold(if_it_is(ILLEGAL, NONE), |score, (value, wdl)| {
        score | if_it_is(value, score::of_outcome(wdl))
    })
}

/// The greatest `value` of the positions that the moves lead to, or the score of having no move.
#[inline(always)]
pub(super) fn best_move(
    position: &Position,
    value: impl Fn(&Position) -> Result<Score>,
) -> Result<Score> {
    let mut best = None;
    let failure = position.try_each_move(|_, after| {
        match value(after) {
            Ok(value) => best = best.max(Some(value)),
            Err(error) => return ControlFlow::Break(error),
        }
        ControlFlow::Continue(())
    });
    let without_move = || {
        if position.is_check() {
            score::loss(0)
        } else {
            DRAW
        }
    };
    (failure.break_value()).map_or_else(|| Ok(best.unwrap_or_else(without_move)), Err)
}

/// One ending with one side to move.
#[derive(Clone, Copy)]
pub(super) struct Table<'a> {
    pub reader: &'a Reader<'a>,
    pub kept: &'a Kept,
    pub outcomes: &'a Stream,
    distances: Option<&'a Stream>,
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
        let distances = found.entry.stream(layer, found.side);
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
        if let Some(mates) = self.mates(position.material(), position.turn()) {
            let layout = mates.layout();
            return mates.score(layout.locate(layout.squares(position, mates.flip)).cell);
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
    pub(super) fn search(&self, position: &Position) -> Result<Score> {
        let layer = self.bulk.layer;
        best_move(position, |after| {
            match after.clock() == 0 && layer != Layer::Dtm {
                true => (self.outcome(after)).map(|after| score::before_zeroing(layer, after)),
                false => self.score(after).map(score::before_move),
            }
        })
    }

    /// The DTM of a position whose cell is blank.
    fn best_capture(&self, position: &Position) -> Result<Score> {
        let best = best_move(position, |after| {
            match after.piece_count() < position.piece_count() {
                true => self.score(after).map(score::before_move),
                false => Ok(NONE),
            }
        })?;
        match best {
            NONE | DRAW => Err(Error::corrupt(format!(
                "no capture gives the DTM of {position}"
            ))),
            best => Ok(best),
        }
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
        self.distances.map(|stream| &stream.layout)
    }

    #[inline(always)]
    pub fn outcome_block(&self, block: u64) -> Result<&'a [u8; BLOCK_CELLS]> {
        let bulk = self.reader.bulk;
        bulk.block(&self.kept.outcomes, &self.outcomes.layout, block, |block| {
            bulk.decode_outcomes(self.outcomes, block)
        })
    }

    #[inline(always)]
    pub fn outcome(&self, cell: u64) -> Result<Score> {
        let block = self.outcome_block(cell / BLOCK_CELLS as u64)?;
        Ok(score_of_cell(block[cell as usize % BLOCK_CELLS]))
    }

    /// The score of the position in `cell` of the WDL stream; `locate` finds it in another order.
    #[inline(always)]
    pub fn score(&self, cell: u64, locate: impl FnOnce(&Layout) -> u64) -> Result<Score> {
        let outcome = self.outcome(cell)?;
        match (self.reader.bulk.layer, self.distances) {
            _ if outcome == DRAW || outcome == NONE => Ok(outcome),
            (Layer::Wdl, _) => Ok(outcome),
            (Layer::Dtm, Some(stream)) => {
                match self.mate(stream, locate(&stream.layout), outcome)? {
                    StoredDistance::Exact(plies) => Ok(score::decided(outcome, plies)),
                    StoredDistance::OrMoveLonger(plies) => {
                        self.settled(cell, score::decided(outcome, plies))
                    }
                    _ => self.recall(&self.kept.searched, cell, &|it| {
                        self.reader.best_capture(it)
                    }),
                }
            }
            (_, None) => self.recall(&self.kept.searched, cell, &|it| self.reader.search(it)),
            (_, Some(stream)) => {
                let stored = locate(&stream.layout);
                self.recall(&self.kept.searched, cell, &|position| {
                    let is_win = outcome == score::of_outcome(Wdl::Win);
                    Ok(match is_win && self.reader.wins_at_once(position)? {
                        true => score::win(1),
                        false => outcome.signum() * score::win(self.distance(stream, stored)?),
                    })
                })
            }
        }
    }

    /// Its distances, if they are stored at half their resolution.
    pub fn halved(&self) -> Option<&'a Stream> {
        self.distances
            .filter(|stream| stream.codec == Codec::Halved)
    }

    /// What its DTM `stream` holds for the decided position in `cell`.
    #[inline(always)]
    pub fn mate(&self, stream: &Stream, cell: u64, outcome: Score) -> Result<StoredDistance> {
        let number = self.distance(stream, cell)?;
        Ok(StoredDistance::of_cell(stream, number, outcome > DRAW))
    }

    #[inline(always)]
    fn distance(&self, stream: &Stream, cell: u64) -> Result<u16> {
        let bulk = self.reader.bulk;
        let value = bulk.cell(&self.kept.distances, &stream.layout, cell, |block| {
            bulk.folder.prober().block(stream, block)
        })?;
        match *value {
            0..DEEPEST_PLIES => Ok(*value),
            _ => Err(beyond_chess()),
        }
    }

    /// What `work` makes of the decided position in `cell` of the WDL stream. It is kept in `scores`.
    #[inline(never)]
    pub fn recall(
        &self,
        scores: &Lazy<AtomicI16>,
        cell: u64,
        work: &dyn Fn(&Position) -> Result<Score>,
    ) -> Result<Score> {
        let Stream { layout, side, .. } = self.outcomes;
        let known = self.reader.bulk.cell(scores, layout, cell, |_| {
            Ok(Arc::new([const { AtomicI16::new(DRAW) }; BLOCK_CELLS]))
        })?;
        if known.load(Relaxed) == DRAW {
            let outer = layout.outer_squares(cell / BLOCK_CELLS as u64);
            let squares = layout.with_inner(outer, cell as usize);
            let setup = Setup::placing(layout.pieces(), &squares, *side);
            known.store(work(&Position::trusting(setup))?, Relaxed);
        }
        Ok(known.load(Relaxed))
    }
}
