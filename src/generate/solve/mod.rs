//! Retrograde analysis on bitmaps.
//!
//! An ending splits into *stages*, one for each placement of its pawns, solved from the most
//! advanced backwards. A stage splits into *slices*, one for each placement of the kings. A slice
//! is a bitmap in which one word is the 64 squares of the last piece.
//!
//! A cell in which two enemies share a square stands for the position after the capture, and
//! takes its value from the smaller ending. Captures then cost nothing extra: they are moves
//! onto such cells.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod blanks;
mod bulk;
mod depths;
mod exit;
mod exits;
mod geometry;
mod journal;
mod level;
mod log;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon;
mod outcomes;
mod predecessors;
mod promotions;
mod retrograde;
pub(crate) mod score;
mod simd;
pub(crate) mod single;
mod solution;
mod sparse;
mod stages;
mod stored;
mod whole;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use bulk::Bulk;
use endbase_core::{Color, Layer, Material, Piece, Result, Role};
use endbase_folder::Folder;
use geometry::Geometry;
use journal::Logs;
use rayon::prelude::*;
pub use solution::Solution;
use stages::Stages;
pub use stored::Stored;

/// Stages up to this many cells are solved several at a time.
const SMALL_STAGE_CELLS: u64 = 1 << 24;
const SMALL_STAGES_PER_CHECKPOINT: usize = 256;

/// What one analysis may use.
#[derive(Clone, Copy)]
pub struct Resources<'a> {
    /// The bytes for decoded blocks of smaller endings, and later for those of the solution.
    pub cache_bytes: u64,
    /// A file for finished levels, from which an interrupted analysis resumes. Without one they
    /// stay in memory.
    pub journal: Option<&'a Path>,
    /// Whether the endings that promotions lead to are solved on the way, and need no tables.
    pub solves_promoted: bool,
    /// Hears the share that is done, from 0 to 1.
    pub progress: &'a (dyn Fn(f64) + Sync),
}

impl Resources<'_> {
    /// Enough for five pieces, with nothing on disk.
    pub fn resident() -> Self {
        Self {
            cache_bytes: 850 << 20,
            journal: None,
            solves_promoted: false,
            progress: &|_| {},
        }
    }
}

/// The cells of one stage, and the placements of the pawns. Plans ask thousands of times, and a
/// geometry takes far longer to make than the rest of an estimate.
fn dimensions(ending: Material) -> (u64, u64) {
    type Counts = (usize, [usize; 2]);
    static KNOWN: Mutex<BTreeMap<Counts, (u64, u64)>> = Mutex::new(BTreeMap::new());
    let pawns = Color::ALL.map(|color| ending.count(Piece::new(color, Role::Pawn)));
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    *known
        .entry((ending.piece_count(), pawns))
        .or_insert_with(|| {
            let geometry = Geometry::new(ending);
            (geometry.stage_cells(), stages::placement_count(&geometry))
        })
}

/// The bytes of one bit for each position of one stage of `ending`, with one side to move.
pub fn bitmap_bytes(ending: Material) -> u64 {
    dimensions(ending).0 / 8
}

/// The cells that the solver visits for one side to move.
pub fn cell_count(ending: Material) -> u64 {
    let (cells, placements) = dimensions(ending);
    cells * placements
}

/// What every part of one analysis shares.
struct Analysis {
    geometry: Geometry,
    stages: Stages,
    /// DTZ or DTM.
    metric: Layer,
    /// Whether finished stages with pawns keep their outcomes alone, in a fraction of the space.
    drops_depths: bool,
    logs: Logs,
}

/// Solves `ending` for DTM, for WDL, or for DTZ and WDL together. `smaller` has the endings that it leads to.
pub fn solve(
    smaller: &Folder,
    ending: Material,
    metric: Layer,
    resources: &Resources,
) -> Result<Solution> {
    let geometry = Geometry::new(ending);
    let stages = Stages::new(&geometry);
    let logs = Logs::open(stages.len(), geometry.slices.len(), resources.journal)?;
    let drops_depths = metric == Layer::Wdl;
    let metric = if metric == Layer::Dtm {
        Layer::Dtm
    } else {
        Layer::Dtz
    };
    let analysis = Analysis {
        geometry,
        stages,
        metric,
        drops_depths,
        logs,
    };
    if analysis.logs.checkpoint() != Some(journal::FINISHED) {
        analysis.run(smaller, resources)?;
        analysis.logs.commit(journal::FINISHED)?;
    }
    (resources.progress)(1.0);
    Solution::new(analysis, resources.cache_bytes)
}

impl Analysis {
    /// The layer that gives the value of a capture or promotion.
    fn exit_layer(&self) -> Layer {
        if self.metric == Layer::Dtm {
            Layer::Dtm
        } else {
            Layer::Wdl
        }
    }

    /// A checkpoint counts finished levels without pawns, and with them batches of promotions,
    /// then finished stages.
    fn run(&self, smaller: &Folder, resources: &Resources) -> Result<()> {
        let ending = self.geometry.ending;
        let checkpoint = self.logs.checkpoint().unwrap_or(promotions::UNDER_WAY);
        // With several pawns, the endings that promotions lead to are mostly the larger ones.
        let early = match (self.metric, ending.pawn_count()) {
            (Layer::Dtm, 2..) => 0.8,
            _ => 0.3,
        };
        if ending.pawn_count() > 0 && checkpoint >= promotions::UNDER_WAY {
            let progress = |share| (resources.progress)(early * share);
            promotions::record_all(self, smaller, resources, checkpoint, &progress)?;
            self.logs.commit(0)?;
        }
        let bulk = Bulk::for_captures(smaller, ending, self.exit_layer(), resources.cache_bytes)?;
        if ending.pawn_count() == 0 {
            return whole::solve_only_stage(self, bulk, resources.progress);
        }
        let together = match self.geometry.stage_cells() <= SMALL_STAGE_CELLS {
            true => SMALL_STAGES_PER_CHECKPOINT,
            false => 1,
        };
        let mut done = self.logs.checkpoint().unwrap_or(0) as usize;
        while done < self.stages.len() {
            let end = self.stages.end_of_independent(done).min(done + together);
            (done..end)
                .into_par_iter()
                .try_for_each(|stage| whole::solve_stage(self, &bulk, stage))?;
            done = end;
            self.logs.commit(done as u64)?;
            (resources.progress)(early + (1.0 - early) * done as f64 / self.stages.len() as f64);
        }
        Ok(())
    }
}
