//! Thompson's loop for one stage: back from the mates, one ply at a time.
//!
//! A position is won in `n` plies if a move leads to one lost in fewer, and lost in `n` if no move
//! leads to one that is not won in fewer. Each level first finds its positions from the bitmaps
//! as they stand, then enters them, so that slices and sides need no order among themselves.

use endbase_core::{Color, Result};
use rayon::prelude::*;

use super::Analysis;
use super::bulk::Bulk;
use super::depths::Tally;
use super::exits::{Buffers, Exits};
use super::journal::{Kind, StageKey};
use super::level::{self, Bitmaps, Found, LevelSearch, Work};
use super::log::{self, RecordBuilder, Sorter};
use super::score::{NONE, Scores};
use super::simd::{Row, dispatch};
use super::sparse::{Change, Mover};

/// Enough rows for one thread's turn to outweigh handing it over.
const TASK_ROWS: usize = 256;

struct Stage<'a> {
    analysis: &'a Analysis,
    number: usize,
    bitmaps: [Bitmaps; 2],
    work: [Vec<Work>; 2],
}

dispatch! {
    /// Splits the `legal` cells: `open` loses those with a pawn move, and `legal` gains captures.
    fn split_by_exits<kernels>(scores: &[Scores], legal: &mut [Row], open: &mut [Row]) {
        for ((legal, open), scores) in legal.iter_mut().zip(open).zip(scores.chunks(64)) {
            for ((legal, open), scores) in legal.0.iter_mut().zip(&mut open.0).zip(scores) {
                let without_exit = kernels.cells_with(scores, NONE);
                *open = *legal & without_exit;
                *legal |= !without_exit;
            }
        }
    }
}

impl<'a> Stage<'a> {
    fn min_slices(&self) -> usize {
        TASK_ROWS.div_ceil(self.analysis.geometry.rows())
    }

    fn key(&self, side: Color, slice: usize) -> StageKey {
        StageKey {
            kind: Kind::Solved,
            stage: self.number,
            side,
            slice,
        }
    }

    /// Gathers the exits, and finds the mates.
    fn new(analysis: &'a Analysis, bulk: &Bulk, number: usize) -> Result<Self> {
        let geometry = &analysis.geometry;
        let (rows, slices) = (geometry.rows(), geometry.slices.len());
        let bitmaps = Color::ALL.map(|_| Bitmaps {
            unwon: vec![Row::EMPTY; slices * rows],
            lost: vec![Row::EMPTY; slices * rows],
            new_wins: vec![Change::None; slices],
            new_losses: vec![Change::None; slices],
        });
        let mut stage = Self {
            analysis,
            number,
            bitmaps,
            work: Default::default(),
        };
        let min_slices = stage.min_slices();
        for side in Color::ALL {
            let unwon = stage.bitmaps[side as usize]
                .unwon
                .par_chunks_mut(rows)
                .enumerate()
                .with_min_len(min_slices);
            let buffers = || (Buffers::new(geometry), Sorter::default());
            let work = unwon.map_init(buffers, |(buffers, sorter), (slice, unwon)| {
                let fixed = geometry.fixed_squares(analysis.stages.squares(number), slice);
                geometry.legal(fixed, side, unwon);
                Exits {
                    analysis,
                    reader: &bulk.reader(),
                    stage: number,
                    slice,
                    side,
                }
                .gather(unwon, buffers)?;
                let mut open = vec![Row::EMPTY; rows];
                split_by_exits(&buffers.scores, unwon, &mut open);
                let exits = log::log_of(&buffers.scores, false, sorter);
                Ok(Work {
                    fixed: geometry.fixed_occupancy(&fixed),
                    open,
                    exits,
                    ..Work::default()
                })
            });
            stage.work[side as usize] = work.collect::<Result<_>>()?;
        }
        stage.each_slice(|search, work| search.mates(work));
        Ok(stage)
    }

    /// Runs `task` on each slice that has real positions.
    fn each_slice(&mut self, task: impl Fn(LevelSearch, &mut Work) + Sync) {
        let (geometry, min_slices) = (&self.analysis.geometry, self.min_slices());
        let [white, black] = &mut self.work;
        let slices = (white, black).into_par_iter().enumerate();
        let buffers = || Found::new(geometry);
        (slices.with_min_len(min_slices)).for_each_init(
            buffers,
            |found, (slice, (white, black))| {
                for (side, work) in Color::ALL.into_iter().zip([white, black]) {
                    if let Some(fixed) = work.fixed {
                        let search = LevelSearch {
                            mover: Mover {
                                geometry,
                                fixed,
                                slice,
                                side,
                            },
                            own: &self.bitmaps[side as usize],
                            other: &self.bitmaps[!side as usize],
                            found,
                        };
                        task(search, work);
                    }
                }
            },
        );
    }

    fn find_level(&mut self, level: u16) {
        self.each_slice(|search, work| search.level(level, work));
    }

    /// Enters what was found, and the captures up to `level`. Returns the next level worth trying.
    fn enter_level(&mut self, level: u16) -> Option<u16> {
        let (geometry, min_slices) = (&self.analysis.geometry, self.min_slices());
        let sides = self.bitmaps.iter_mut().zip(&mut self.work);
        let next_levels = sides.filter_map(|(bitmaps, work)| {
            let slices = (
                work,
                bitmaps.unwon.par_chunks_mut(geometry.rows()),
                bitmaps.lost.par_chunks_mut(geometry.rows()),
                &mut bitmaps.new_wins,
                &mut bitmaps.new_losses,
            );
            let slices = slices.into_par_iter().with_min_len(min_slices);
            let next_levels = slices.filter_map(|(work, unwon, lost, wins, losses)| {
                level::enter(geometry, level, work, [unwon, lost], [wins, losses])
            });
            next_levels.min()
        });
        next_levels.min()
    }

    /// Hands over a whole stage with pawns, and its tally.
    fn finish(self) -> Result<()> {
        let (analysis, min_slices) = (self.analysis, self.min_slices());
        let rows = || vec![Row::EMPTY; analysis.geometry.rows()];
        for side in Color::ALL {
            let slices = self.work[side as usize].par_iter().enumerate();
            let tallies = slices.with_min_len(min_slices).map_init(
                || (rows(), RecordBuilder::default()),
                |(rows, builder), (slice, Work { solved, .. })| -> Result<Tally> {
                    let key = self.key(side, slice);
                    let merged = (analysis.drops_depths)
                        .then(|| log::merged_by_outcome(solved, rows, builder));
                    analysis
                        .logs
                        .append(key, merged.as_ref().unwrap_or(solved))?;
                    Ok(Tally::of_slice(analysis, key, solved, rows))
                },
            );
            let tally = tallies.try_reduce(Tally::default, |a, b| Ok(a.merge(b)))?;
            let key = StageKey {
                kind: Kind::Tally,
                ..self.key(side, 0)
            };
            analysis.logs.append(key, &tally.encode())?;
        }
        Ok(())
    }

    fn hand_over(&mut self) -> Result<()> {
        for side in Color::ALL {
            let key = self.key(side, 0);
            let slices = self.work[side as usize].par_iter_mut().enumerate();
            slices.try_for_each(|(slice, work)| {
                work.entered = 0;
                let solved = std::mem::take(&mut work.solved);
                self.analysis
                    .logs
                    .append(StageKey { slice, ..key }, &solved)
            })?;
        }
        Ok(())
    }

    /// Enters the levels up to `level` that an earlier run handed over, a few slices at a time.
    fn resume(&mut self, level: u16) -> Result<()> {
        for side in Color::ALL {
            self.work[side as usize]
                .iter_mut()
                .for_each(|work| work.solved.clear());
        }
        for slice in 0..self.work[0].len() {
            for side in Color::ALL {
                self.analysis.logs.read(
                    self.key(side, slice),
                    &mut self.work[side as usize][slice].solved,
                )?;
            }
            self.enter_level(level);
            for work in &mut self.work {
                (work[slice].solved, work[slice].entered) = (Vec::new(), 0);
            }
        }
        for bitmaps in &mut self.bitmaps {
            bitmaps.new_wins.fill(Change::Much);
            bitmaps.new_losses.fill(Change::Much);
        }
        Ok(())
    }
}

/// Solves one stage of an ending with pawns.
pub(super) fn solve_stage(analysis: &Analysis, bulk: &Bulk, number: usize) -> Result<()> {
    let mut stage = Stage::new(analysis, bulk, number)?;
    let mut level = 0;
    while let Some(next) = stage.enter_level(level) {
        level = next;
        stage.find_level(level);
    }
    stage.finish()
}

/// Solves an ending without pawns, with a checkpoint after each level.
pub(super) fn solve_only_stage(
    analysis: &Analysis,
    bulk: Bulk,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<()> {
    let mut stage = Stage::new(analysis, &bulk, 0)?;
    drop(bulk);
    let mut next = Some(0);
    if let Some(done) = analysis.logs.checkpoint() {
        stage.resume(done as u16)?;
        next = Some(done as u16 + 1);
    }
    while let Some(level) = next {
        if level > 0 {
            stage.find_level(level);
        }
        next = stage.enter_level(level);
        stage.hand_over()?;
        analysis.logs.commit(level.into())?;
        // The depth is unknown until the end, so this only ever approaches it.
        progress(1.0 - 0.8 * 60.0 / (60.0 + f64::from(level)));
    }
    Ok(())
}
