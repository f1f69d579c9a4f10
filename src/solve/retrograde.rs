//! Thompson's loop for one stage: back from the mates, one ply at a time.
//!
//! A position is won in `n` plies if a move leads to one lost in fewer, and lost in `n` if no move
//! leads to one that is not won in fewer. Each level first finds its positions from the bitmaps
//! as they stand, then enters them, so that slices and sides need no order among themselves.

use rayon::prelude::*;

use super::Analysis;
use super::bulk::Bulk;
use super::exits::{Buffers, Exits};
use super::geometry::Geometry;
use super::journal::{Key, Kind};
use super::log::{self, Record, RecordBuilder, Sorter, append_set, next_record, records};
use super::predecessors::{Set, add_predecessors, keep_free};
use super::score::{self, NONE, Scores};
use super::simd::{Row, dispatch};
use crate::{Color, Result};

/// Enough rows for one thread's turn to outweigh handing it over.
const TASK_ROWS: usize = 256;

/// What one slice with one side to move keeps to itself.
#[derive(Default)]
struct Work {
    /// The squares of the pawns and outer kings; `None` if a king has just taken a pawn.
    fixed: Option<u64>,
    /// The positions that are lost as soon as every piece's move loses.
    open: Vec<Row>,
    /// The log of captures and pawn moves, and how much of it is spent.
    exits: Vec<u8>,
    spent: usize,
    /// The solved positions that are not yet handed over, and how much of that is entered.
    solved: Vec<u8>,
    entered: usize,
}

impl Work {
    fn exits_at(&self, level: u16) -> impl Iterator<Item = Record<'_>> {
        records(&self.exits[self.spent..])
            .take_while(move |record| score::plies(record.score) <= level)
    }
}

/// What the other side reads about one side to move.
struct Bitmaps {
    /// The positions, captures included, that are not won so far.
    unwon: Vec<Row>,
    lost: Vec<Row>,
    /// The slices in which the last level changed each bitmap.
    has_new_wins: Vec<bool>,
    has_new_losses: Vec<bool>,
}

struct Stage<'a> {
    analysis: &'a Analysis,
    number: usize,
    bitmaps: [Bitmaps; 2],
    work: [Vec<Work>; 2],
}

dispatch! {
    /// Splits the `legal` cells: `open` loses those with a pawn move, and `legal` gains captures.
    fn split_by_exits<V>(scores: &[Scores], legal: &mut [Row], open: &mut [Row]) {
        for ((legal, open), scores) in legal.iter_mut().zip(open).zip(scores.chunks(64)) {
            for ((legal, open), scores) in legal.0.iter_mut().zip(&mut open.0).zip(scores) {
                let without_exit = V::cells_with(scores, NONE);
                *open = *legal & without_exit;
                *legal |= !without_exit;
            }
        }
    }
}

dispatch! {
    /// Adds to `rows` the record's real positions, or else its captures.
    fn insert_part<V>(geometry: &Geometry, fixed: Option<u64>, record: Record, real: bool, rows: &mut [Row]) {
        let mut entries = record.entries();
        while let Some((word, cells)) = entries.next::<V>() {
            let free = geometry.free_cells(fixed, word);
            rows[word / 64].0[word % 64] |= cells & if real { free } else { !free };
        }
    }
}

impl<'a> Stage<'a> {
    fn min_slices(&self) -> usize {
        TASK_ROWS.div_ceil(self.analysis.geometry.rows())
    }

    fn key(&self, side: Color, slice: usize) -> Key {
        Key {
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
            has_new_wins: vec![false; slices],
            has_new_losses: vec![false; slices],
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
        stage.find_mates();
        Ok(stage)
    }

    /// Runs `task` on each slice that has real positions, with a buffer of a slice's size.
    fn each_slice(
        &mut self,
        task: impl Fn(&[Bitmaps; 2], Color, usize, u64, &mut Work, &mut (Vec<Row>, RecordBuilder))
        + Sync,
    ) {
        let (rows, min_slices) = (self.analysis.geometry.rows(), self.min_slices());
        let [white, black] = &mut self.work;
        let slices = white
            .par_iter_mut()
            .zip(black)
            .enumerate()
            .with_min_len(min_slices);
        let buffers = || (vec![Row::EMPTY; rows], RecordBuilder::default());
        slices.for_each_init(buffers, |buffers, (slice, (white, black))| {
            for (side, work) in Color::ALL.into_iter().zip([white, black]) {
                if let Some(fixed) = work.fixed {
                    task(&self.bitmaps, side, slice, fixed, work, buffers);
                }
            }
        });
    }

    fn find_mates(&mut self) {
        let geometry = &self.analysis.geometry;
        self.each_slice(|bitmaps, side, slice, fixed, work, (found, builder)| {
            let others = &bitmaps[!side as usize].unwon;
            found.fill(Row::EMPTY);
            add_predecessors(
                geometry,
                fixed,
                slice,
                side,
                Set {
                    rows: others,
                    only: None,
                },
                found,
            );
            // The side to move is in check where it would be illegal for the other to move.
            let out_of_check = &others[slice * found.len()..][..found.len()];
            for ((open, found), out_of_check) in
                work.open.iter_mut().zip(&mut *found).zip(out_of_check)
            {
                for ((open, found), out_of_check) in
                    open.0.iter_mut().zip(&mut found.0).zip(out_of_check.0)
                {
                    (*open, *found) = (*open & *found, *open & !*found & !out_of_check);
                }
            }
            append_set(
                found,
                false,
                found,
                score::loss(0),
                builder,
                &mut work.solved,
            );
        });
    }

    fn find_level(&mut self, level: u16) {
        let geometry = &self.analysis.geometry;
        self.each_slice(|bitmaps, side, slice, fixed, work, (found, builder)| {
            let (own, other) = (&bitmaps[side as usize], &bitmaps[!side as usize]);
            let neighbours = &geometry.slices[slice].neighbours[side as usize];
            let is_near = |changed: &[bool]| {
                changed[slice] || neighbours.iter().any(|&(next, _)| changed[next])
            };
            let has_exits = |wins: bool| {
                geometry.pawns > 0
                    && work
                        .exits_at(level)
                        .any(|record| (record.score > 0) == wins)
            };
            let (may_win, may_lose) = (
                has_exits(true) || is_near(&other.has_new_losses),
                has_exits(false) || is_near(&other.has_new_wins),
            );
            let exits = records(&work.exits[work.spent..])
                .take_while(|record| geometry.pawns > 0 && score::plies(record.score) <= level);
            if may_win {
                found.fill(Row::EMPTY);
            }
            for record in exits {
                match record.score > 0 {
                    true => log::insert(record, found),
                    false => insert_part(geometry, work.fixed, record, true, &mut work.open),
                }
            }
            if may_win {
                add_predecessors(
                    geometry,
                    fixed,
                    slice,
                    side,
                    Set {
                        rows: &other.lost,
                        only: Some(&other.has_new_losses),
                    },
                    found,
                );
                keep_free(geometry, fixed, found);
                let unwon = &own.unwon[slice * found.len()..][..found.len()];
                append_set(
                    found,
                    false,
                    unwon,
                    score::win(level),
                    builder,
                    &mut work.solved,
                );
            }
            if may_lose {
                found.fill(Row::EMPTY);
                add_predecessors(
                    geometry,
                    fixed,
                    slice,
                    side,
                    Set {
                        rows: &other.unwon,
                        only: None,
                    },
                    found,
                );
                append_set(
                    found,
                    true,
                    &work.open,
                    score::loss(level),
                    builder,
                    &mut work.solved,
                );
            }
        });
    }

    /// Enters what was found, and the captures up to `level`. Returns the next level worth trying.
    fn enter_level(&mut self, level: u16) -> Option<u16> {
        let (geometry, min_slices) = (&self.analysis.geometry, self.min_slices());
        let sides = self
            .bitmaps
            .iter_mut()
            .zip(&mut self.work)
            .map(|(bitmaps, work)| {
                let (unwon, lost) = (
                    bitmaps.unwon.par_chunks_mut(geometry.rows()),
                    bitmaps.lost.par_chunks_mut(geometry.rows()),
                );
                let slices = (
                    work,
                    unwon,
                    lost,
                    &mut bitmaps.has_new_wins,
                    &mut bitmaps.has_new_losses,
                )
                    .into_par_iter();
                let next_levels = slices.with_min_len(min_slices).filter_map(
                    |(work, unwon, lost, has_new_wins, has_new_losses)| {
                        (*has_new_wins, *has_new_losses) = (false, false);
                        let mut note = |record: Record| {
                            *if record.score > 0 {
                                &mut *has_new_wins
                            } else {
                                &mut *has_new_losses
                            } = true
                        };
                        let mut exits = &work.exits[work.spent..];
                        let mut next_exit = None;
                        while let Some(record) = next_record(&mut exits) {
                            if score::plies(record.score) > level {
                                next_exit = Some(score::plies(record.score));
                                break;
                            }
                            match record.score > 0 {
                                true => log::remove(record, unwon),
                                false => insert_part(geometry, work.fixed, record, false, lost),
                            }
                            note(record);
                            work.spent = work.exits.len() - exits.len();
                        }
                        for record in records(&work.solved[work.entered..]) {
                            log::remove(
                                record,
                                if record.score > 0 {
                                    unwon
                                } else {
                                    &mut work.open
                                },
                            );
                            if record.score < 0 {
                                log::insert(record, lost);
                            }
                            note(record);
                        }
                        work.entered = work.solved.len();
                        if *has_new_wins || *has_new_losses {
                            Some(level + 1)
                        } else {
                            next_exit
                        }
                    },
                );
                next_levels.min()
            });
        sides.flatten().min()
    }

    fn hand_over(&mut self) -> Result<()> {
        for side in Color::ALL {
            for slice in 0..self.work[0].len() {
                let key = self.key(side, slice);
                let work = &mut self.work[side as usize][slice];
                work.entered = 0;
                self.analysis
                    .logs
                    .append(key, &std::mem::take(&mut work.solved))?;
            }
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
            bitmaps.has_new_wins.fill(true);
            bitmaps.has_new_losses.fill(true);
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
    stage.hand_over()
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
