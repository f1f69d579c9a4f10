//! Carrying out a plan.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use endbase_core::{Error, Result, Tablebase};
use endbase_folder::Folder;
use rayon::prelude::*;

use super::cache;
use super::plan::{Plan, Step};
use super::settings::Settings;
use crate::solve::single::{Sources, Store};

/// Stages up to this many cells are solved several at a time.
const SMALL_STAGE_CELLS: u64 = 1 << 20;
/// Progress is reported in steps of at least this share.
const LEAST_ADVANCE: f64 = 1e-4;

/// Hears how the work goes, and may end it.
pub(super) struct Watch<'a> {
    progress: &'a (dyn Fn(f64) + Sync),
    cancel: &'a AtomicBool,
    state: Mutex<Shares>,
}

#[derive(Default)]
struct Shares {
    /// The shares of the whole at which the running plan starts and ends.
    span: [f64; 2],
    /// The share of that plan in its finished steps.
    finished: f64,
    reported: f64,
}

impl<'a> Watch<'a> {
    pub fn new(progress: &'a (dyn Fn(f64) + Sync), cancel: &'a AtomicBool) -> Self {
        Self {
            progress,
            cancel,
            state: Mutex::default(),
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.load(Relaxed)
    }

    /// The next plan is `part` of the work that is left.
    pub fn begin_plan(&self, part: f64) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let start = state.reported;
        (state.span, state.finished) = ([start, start + (1.0 - start) * part], 0.0);
    }

    /// `finished` more of the plan is done for good, and `under_way` more within a step.
    fn advance(&self, finished: f64, under_way: f64) -> Result<()> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.finished += finished;
        let [start, end] = state.span;
        let share = start + (end - start) * (state.finished + under_way).min(1.0);
        if share >= state.reported + LEAST_ADVANCE {
            state.reported = share;
            (self.progress)(share);
        }
        match self.is_cancelled() {
            true => Err(Error::unavailable("cancelled")),
            false => Ok(()),
        }
    }
}

/// `folder` has those of the `tables` whose blocks can be read.
pub(super) fn run(
    plan: &Plan,
    tables: &dyn Tablebase,
    folder: &Folder,
    settings: &Settings,
    watch: &Watch,
) -> Result<()> {
    plan.kept.iter().for_each(|path| cache::mark_used(path));
    let room = settings.cache_bytes.saturating_sub(plan.cost.disk);
    cache::trim(&settings.cache, room);
    let store = Store::new(&settings.cache, plan.score_bytes);
    let sources = Sources::new(&store, &plan.origins, tables, folder, plan.block_bytes);
    let total: f64 = plan.steps.iter().map(|step| step.core_seconds).sum();
    let solve = |step: &Step| {
        let (job, part, start) = (step.job, step.core_seconds / total, Instant::now());
        job.run(&sources, &|share| watch.advance(0.0, part * share))?;
        log::debug!(
            "solved {} for {} in {:.3?}",
            job.stage,
            job.measure,
            start.elapsed()
        );
        watch.advance(part, 0.0)
    };
    for round in plan.steps.chunk_by(|a, b| a.round == b.round) {
        let is_small = |step: &&Step| step.job.stage.cells() <= SMALL_STAGE_CELLS;
        let (small, large): (Vec<_>, Vec<_>) = round.iter().partition(is_small);
        small.into_par_iter().try_for_each(solve)?;
        large.into_iter().try_for_each(solve)?;
    }
    Ok(())
}
