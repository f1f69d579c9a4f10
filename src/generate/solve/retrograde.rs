//! Thompson's loop for one stage: back from the mates, one ply at a time.
//!
//! A position is won in `n` plies if a move leads to one lost in fewer, and lost in `n` if no move
//! leads to one that is not won in fewer. Each level first finds its positions from the bitmaps
//! as they stand, then enters them, so that slices and sides need no order among themselves.

use endbase_core::index::Squares;
use endbase_core::{Color, Result};
use rayon::prelude::*;

use super::exits::Buffers;
use super::geometry::Geometry;
use super::journal::{Kind, Logs, StageKey};
use super::level::{self, Bitmaps, Found, LevelSearch, Work};
use super::log::{self, Sorter};
use super::score::{NONE, Scores};
use super::simd::{Row, dispatch};
use super::sparse::{Change, Mover};

/// Enough rows for one thread's turn to outweigh handing it over.
const TASK_ROWS: usize = 256;

/// Does [`super::exits::Exits::gather`] for a side to move and a slice.
pub(super) type Gather<'a> = &'a (dyn Fn(Color, usize, &[Row], &mut Buffers) -> Result<()> + Sync);

/// Hears of each level that is done. An error ends the work.
pub(super) type LevelDone<'a> = &'a dyn Fn(u16) -> Result<()>;

pub(super) struct Stage<'a> {
    geometry: &'a Geometry,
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
    pub fn min_slices(&self) -> usize {
        TASK_ROWS.div_ceil(self.geometry.rows())
    }

    /// The log of a slice's wins and losses, unless they were handed over.
    pub fn solved(&self, side: Color, slice: usize) -> &[u8] {
        &self.work[side as usize][slice].solved
    }

    /// Gathers the exits, slice by slice in rising `order`, and finds the mates.
    pub fn new(
        geometry: &'a Geometry,
        standing: Squares,
        order: &dyn Fn(usize) -> usize,
        gather: Gather,
    ) -> Result<Self> {
        let (rows, slices) = (geometry.rows(), geometry.slices.len());
        let bitmaps = Color::ALL.map(|_| Bitmaps {
            unwon: vec![Row::EMPTY; slices * rows],
            lost: vec![Row::EMPTY; slices * rows],
            new_wins: vec![Change::None; slices],
            new_losses: vec![Change::None; slices],
        });
        let mut stage = Self {
            geometry,
            bitmaps,
            work: Default::default(),
        };
        let min_slices = stage.min_slices();
        for side in Color::ALL {
            let work = &mut stage.work[side as usize];
            work.resize_with(slices, Work::default);
            let unwon = stage.bitmaps[side as usize].unwon.chunks_mut(rows);
            let mut tasks = Vec::from_iter(unwon.zip(work).enumerate());
            tasks.sort_by_cached_key(|&(slice, _)| order(slice));
            let buffers = || (Buffers::new(geometry), Sorter::default());
            (tasks.into_par_iter().with_min_len(min_slices)).try_for_each_init(
                buffers,
                |(buffers, sorter), (slice, (unwon, work))| -> Result<()> {
                    let fixed = geometry.fixed_squares(standing, slice);
                    geometry.legal(fixed, side, unwon);
                    gather(side, slice, unwon, buffers)?;
                    work.fixed = geometry.fixed_occupancy(&fixed);
                    work.open = vec![Row::EMPTY; rows];
                    split_by_exits(&buffers.scores, unwon, &mut work.open);
                    work.exits = log::log_of(&buffers.scores, false, sorter);
                    Ok(())
                },
            )?;
        }
        stage.each_slice(|search, work| search.mates(work));
        Ok(stage)
    }

    /// Runs `task` on each slice that has real positions.
    fn each_slice(&mut self, task: impl Fn(LevelSearch, &mut Work) + Sync) {
        let (geometry, min_slices) = (self.geometry, self.min_slices());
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
        let (geometry, min_slices) = (self.geometry, self.min_slices());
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

    /// Solves the levels up to `last`.
    pub fn solve(&mut self, last: u16, done: LevelDone) -> Result<()> {
        let mut level = 0;
        while let Some(next) = self.enter_level(level).filter(|&next| next <= last) {
            done(level)?;
            level = next;
            self.find_level(level);
        }
        Ok(())
    }

    /// Likewise for a stage without standing pieces, which goes to `logs` as their only one, with a
    /// checkpoint after each level. It starts from their last checkpoint.
    pub fn solve_into(&mut self, logs: &Logs, last: u16, done: LevelDone) -> Result<()> {
        let mut next = Some(0);
        if let Some(level) = logs.checkpoint() {
            self.resume(logs, level as u16)?;
            next = Some(level as u16 + 1);
        }
        while let Some(level) = next.filter(|&next| next <= last) {
            if level > 0 {
                self.find_level(level);
            }
            next = self.enter_level(level);
            self.hand_over(logs)?;
            logs.commit(level.into())?;
            done(level)?;
        }
        Ok(())
    }

    fn hand_over(&mut self, logs: &Logs) -> Result<()> {
        for side in Color::ALL {
            let slices = self.work[side as usize].par_iter_mut().enumerate();
            slices.try_for_each(|(slice, work)| {
                work.entered = 0;
                logs.append(only_stage(side, slice), &std::mem::take(&mut work.solved))
            })?;
        }
        Ok(())
    }

    /// Enters the levels up to `level` that an earlier run handed over, a few slices at a time.
    fn resume(&mut self, logs: &Logs, level: u16) -> Result<()> {
        for side in Color::ALL {
            self.work[side as usize]
                .iter_mut()
                .for_each(|work| work.solved.clear());
        }
        for slice in 0..self.work[0].len() {
            for side in Color::ALL {
                logs.read(
                    only_stage(side, slice),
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

/// Where [`Stage::solve_into`] keeps a slice.
pub(super) fn only_stage(side: Color, slice: usize) -> StageKey {
    StageKey {
        kind: Kind::Solved,
        stage: 0,
        side,
        slice,
    }
}
