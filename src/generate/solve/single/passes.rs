//! From a stage's exits to its file.

use std::borrow::Cow;
use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use endbase_core::index::Symmetry;
use endbase_core::{CLOCK_LIMIT, Color, Error, ErrorKind, Result};
use endbase_folder::lock::Lock;
use rayon::prelude::*;

use super::file::{JOURNAL_EXTENSION, LogOf, StageFile, discard};
use super::id::StageId;
use super::measure::Measure;
use super::sources::Sources;
use crate::solve::exits::{Buffers, Exits};
use crate::solve::geometry::Geometry;
use crate::solve::journal::Logs;
use crate::solve::log::{self, RecordBuilder, records};
use crate::solve::retrograde::{Stage, only_stage};
use crate::solve::score::{self, ANY_SPARE};
use crate::solve::simd::Row;

/// The kernels move at most four pieces within a slice.
pub(crate) const MOST_FREE_PIECES: usize = 4;
/// The part of a pass that gathers its exits.
const GATHERING_SHARE: f64 = 0.3;
const LOCK_INTERVAL: Duration = Duration::from_millis(200);

/// Hears the share that is done. An error ends the work.
type Pulse<'a> = &'a (dyn Fn(f64) -> Result<()> + Sync);

/// One stage to solve for one measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Job {
    pub stage: StageId,
    pub measure: Measure,
}

/// The depth is unknown until the end, so this only ever approaches it.
fn share_after(level: u16) -> f64 {
    1.0 - (1.0 - GATHERING_SHARE) * 20.0 / (20.0 + f64::from(level))
}

impl Job {
    /// Whether its levels go to a file as they are found, which saves memory and lets it resume.
    pub fn has_journal(self) -> bool {
        !self.stage.has_standing()
            && self.stage.free_count() >= MOST_FREE_PIECES
            && !matches!(self.measure, Measure::Dtm50 { .. })
    }

    pub fn run(self, sources: &Sources, pulse: Pulse) -> Result<()> {
        // Another run may have solved it since it was planned.
        if sources.store.path(self.stage, self.measure).exists() {
            return Ok(());
        }
        let geometry = sources.store.geometry(self.stage)?;
        let run = Run {
            job: self,
            geometry: &geometry,
            sources,
        };
        match self.measure {
            Measure::Dtm50 { .. } => run.merging_passes(pulse),
            _ if self.has_journal() => run.with_journal(pulse),
            pass => {
                let stage = run.pass(pass, pulse)?;
                run.keep(&|side, slice| Ok(stage.solved(side, slice).into()))
            }
        }
    }
}

struct Run<'a> {
    job: Job,
    geometry: &'a Geometry,
    sources: &'a Sources<'a>,
}

impl<'a> Run<'a> {
    fn keep(&self, log_of: LogOf) -> Result<()> {
        let (store, slices) = (self.sources.store, self.geometry.slices.len());
        let path = store.path(self.job.stage, self.job.measure);
        StageFile::write(store.folder(), &path, slices, log_of)
    }

    fn begin(&self, pass: Measure, pulse: Pulse) -> Result<Stage<'a>> {
        let (geometry, sources) = (self.geometry, self.sources);
        let (standing, gathered) = (self.job.stage.standing_squares(), AtomicUsize::new(0));
        let gather = |side, slice, legal: &[Row], buffers: &mut Buffers| {
            let share = gathered.fetch_add(1, Relaxed) as f64 / (2 * geometry.slices.len()) as f64;
            pulse(GATHERING_SHARE * share)?;
            let exits = Exits {
                geometry,
                metric: pass.levels().0,
                beyond: &sources.reading(pass),
                fixed: geometry.fixed_squares(standing, slice),
                side,
            };
            exits.gather(legal, buffers)
        };
        // Eight placements of the kings lead to one slice of a stage without pawns.
        let order = |slice: usize| {
            let [white, black] = geometry.slices[slice].kings;
            let symmetry = Symmetry::canonical(white, black);
            usize::from(symmetry.square(white)) << 6 | usize::from(symmetry.square(black))
        };
        Stage::new(geometry, standing, &order, &gather)
    }

    fn pass(&self, pass: Measure, pulse: Pulse) -> Result<Stage<'a>> {
        let mut stage = self.begin(pass, pulse)?;
        stage.solve(pass.levels().1, &|level| pulse(share_after(level)))?;
        Ok(stage)
    }

    fn with_journal(&self, pulse: Pulse) -> Result<()> {
        let (store, pass) = (self.sources.store, self.job.measure);
        let _turn = take_turn(store.folder(), pulse)?;
        let path = store.path(self.job.stage, pass);
        if path.exists() {
            return Ok(());
        }
        let journal = path.with_extension(JOURNAL_EXTENSION);
        let logs = Logs::open(1, self.geometry.slices.len(), Some(&journal))?;
        let done = |level| pulse(share_after(level));
        (self.begin(pass, pulse)?).solve_into(&logs, pass.levels().1, &done)?;
        self.keep(&|side, slice| {
            let mut log = Vec::new();
            match logs.read(only_stage(side, slice), &mut log) {
                Err(error) if error.kind() == ErrorKind::CorruptTable => Err(discard(&journal)),
                read => read.map(|()| Cow::Owned(log)),
            }
        })?;
        let _ = fs::remove_file(journal);
        Ok(())
    }

    /// A position's mate at clock 0 is that of the first pass that decides it.
    fn merging_passes(&self, pulse: Pulse) -> Result<()> {
        let (passes, slices) = (self.job.measure.passes(), self.geometry.slices.len());
        let (mut merged, mut decidable) = (vec![Vec::new(); 2 * slices], 0);
        for (number, &pass) in passes.iter().enumerate() {
            let pulse = |share| pulse((number as f64 + share) / passes.len() as f64);
            let (stage, Measure::Clock { spare, .. }) = (self.pass(pass, &pulse)?, pass) else {
                unreachable!("the passes for a mate under the rule count the clock");
            };
            let buffers = || (vec![Row::EMPTY; self.geometry.rows()], Default::default());
            let logs = merged.par_iter_mut().enumerate();
            let counts = logs.map_init(buffers, |(rows, builder), (at, merged)| {
                let found = stage.solved(Color::index(at / slices), at % slices);
                match spare {
                    ANY_SPARE => {}
                    0 => merged.extend_from_slice(found),
                    _ => add_late_mates(found, spare, rows, builder, merged),
                }
                count_cells(found, rows)
            });
            match counts.sum::<u64>() {
                decided if spare == ANY_SPARE => decidable = decided,
                decided if decided == decidable => break,
                _ => {}
            }
        }
        self.keep(&|side, slice| Ok(merged[side as usize * slices + slice].as_slice().into()))
    }
}

/// Adds what a pass with an odd number of `spare` plies has `found`, and `merged` lacks.
fn add_late_mates(
    found: &[u8],
    spare: u16,
    rows: &mut [Row],
    builder: &mut RecordBuilder,
    merged: &mut Vec<u8>,
) {
    let plies = CLOCK_LIMIT as u16 + spare;
    for score in [score::win(plies), score::loss(plies - 1)] {
        rows.fill(Row::EMPTY);
        let is_alike = |record: &log::Record| (record.score > 0) == (score > 0);
        (records(found).filter(is_alike)).for_each(|it| log::insert(it, rows));
        (records(merged).filter(is_alike)).for_each(|it| log::remove(it, rows));
        log::append_set(rows, false, rows, score, builder, merged);
    }
}

fn count_cells(log: &[u8], rows: &mut [Row]) -> u64 {
    rows.fill(Row::EMPTY);
    records(log).for_each(|record| log::insert(record, rows));
    let words = rows.iter().flat_map(|row| row.0);
    words.map(|word| u64::from(word.count_ones())).sum()
}

/// Waits until no other run writes a journal in `folder`.
fn take_turn(folder: &Path, pulse: Pulse) -> Result<Lock> {
    let path = folder.join("journal.lock");
    loop {
        match Lock::try_take(&path).map_err(|error| Error::from(error).at_path(&path))? {
            Some(lock) => return Ok(lock),
            None => pulse(0.0)?,
        }
        std::thread::sleep(LOCK_INTERVAL);
    }
}
