//! What a stage is likely to take. The rates are those of a server core of about 2024.

use endbase_core::{Layer, Material};

use super::cache::BLOCK_BYTES;
use super::installed::Installed;
use crate::difficulty;
use crate::solve::single::{Job, Measure, Origin, StageId};

/// The program itself, geometries and small buffers.
const BASE_BYTES: u64 = 24 << 20;
/// Making a stage's file, however small it is.
const STAGE_SECONDS: f64 = 0.000_4;

/// What is left to do for a position.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// A stage counts once for each distance that it is solved for.
    pub stages: usize,
    /// Of one side to move.
    pub cells: u64,
    /// By the clock, on all of rayon's threads.
    pub seconds: f64,
    pub memory: u64,
    /// What it adds to the cache.
    pub disk: u64,
    /// The stages that it takes from the cache.
    pub kept_stages: usize,
}

fn threads() -> u64 {
    rayon::current_num_threads() as u64
}

/// Threads share the memory's bandwidth, and a stage's file is written by one of them.
pub(super) fn seconds_by_the_clock(core_seconds: f64) -> f64 {
    core_seconds / (threads() as f64).powf(0.85)
}

/// From 0 to 1: how many depths a stage has, and how much they are mixed.
fn variety(ending: Material, measure: Measure) -> f64 {
    match measure {
        Measure::Wdl | Measure::Dtz => difficulty::of_zeroing(ending),
        _ => difficulty::of_distances(ending),
    }
}

/// Without the lookups of its exits.
pub(super) fn core_seconds(Job { stage, measure }: Job) -> f64 {
    let nanoseconds = match measure {
        Measure::Dtz => 8.0 + 14.0 * variety(stage.material, measure),
        _ => 10.0 + 18.0 * variety(stage.material, measure),
    };
    let pass = STAGE_SECONDS + stage.cells() as f64 * nanoseconds * 1e-9;
    pass * measure.passes().len() as f64
}

/// The cells of the blocks of `stage` that so many lookups touch.
pub(super) fn touched_cells(stage: StageId, lookups: f64) -> u64 {
    stage.cells().min(64 * lookups.ceil() as u64)
}

/// For so many positions of `stage`. A solved stage is read whole, however few they are.
pub(super) fn lookup_seconds(
    installed: &Installed,
    stage: StageId,
    origin: Origin,
    lookups: f64,
) -> f64 {
    let touched = touched_cells(stage, lookups) as f64;
    let nanoseconds = match origin {
        Origin::Solved(_) => 2.0 * stage.cells() as f64 + 4.0 * lookups,
        // Each takes a look at its moves.
        Origin::Blocks(Layer::Dtz) => 100.0 * touched + 2_000.0 * lookups,
        Origin::Blocks(layer) if installed.is_modelled(stage.material, layer) => {
            100.0 * touched + 10.0 * lookups
        }
        Origin::Blocks(_) => 4.0 * touched + 10.0 * lookups,
        Origin::Probes(Layer::Wdl) => 300.0 * lookups,
        Origin::Probes(_) => 5_000.0 * lookups,
    };
    nanoseconds * 1e-9
}

pub(super) fn file_bytes(Job { stage, measure }: Job) -> u64 {
    let per_cell = 0.2 + 0.7 * variety(stage.material, measure);
    let bytes = (stage.cells() as f64 * per_cell) as u64 + 24 * stage.slices() as u64;
    bytes.next_multiple_of(BLOCK_BYTES)
}

/// The scores that are worth keeping of the stages that one leads to, whose largest slice has so many
/// cells: a slice for each of its exits in each thread.
pub(super) fn score_bytes(slice_cells: u64) -> u64 {
    (16 << 20) + threads() * 8 * 2 * slice_cells
}

/// Without what is read of other stages.
pub(super) fn memory(job: Job) -> u64 {
    let cells = job.stage.cells();
    // Three bitmaps a side, and the exits.
    let solving = cells * 10 / 8;
    // Logs grow level by level, and the allocator keeps much of what they outgrow.
    let logs = match job.measure {
        _ if job.has_journal() => 0,
        Measure::Dtm50 { .. } => 5 * file_bytes(job),
        _ => 4 * file_bytes(job),
    };
    BASE_BYTES + solving + logs + threads() * 5 * job.stage.slice_cells()
}
