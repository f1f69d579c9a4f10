//! What one ending is likely to take. The rates are those of a server core of about 2024.

use endbase_core::{Color, Layer, Layers, Material, Piece, Role};

use super::difficulty::{self, distinct_cells};
use crate::pack::Effort;
use crate::solve;

/// The program itself, the trainer's samples and small buffers.
const BASE_BYTES: u64 = 32 << 20;
/// What five pieces with at most one pawn can make use of, and still stay under 2 GB with their logs.
const FIVE_PIECE_CACHE_BYTES: u64 = 850 << 20;
const SIX_PIECE_CACHE_BYTES: u64 = 8 << 30;

/// Estimates for making some layers of one ending.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// The least memory with which it can be done.
    pub least_memory: u64,
    /// The memory that it will use, within the limit that it was given.
    pub memory: u64,
    /// The part of `memory` for decoded blocks.
    pub cache: u64,
    /// Whether finished levels go to a file, from which an interrupted run resumes.
    pub journal: bool,
    /// Whether distances get the codec that stands alone.
    pub stands_alone: bool,
    pub scratch: u64,
    /// The size of the table. Real sizes differ widely with how drawn the ending is.
    pub bytes: u64,
    /// The part of `bytes` that cannot be split into several files.
    pub largest_layer: u64,
    /// Seconds for one core.
    pub core_seconds: f64,
}

/// Bits for each distinct cell of one side.
fn bits_per_cell(ending: Material, layer: Layer, effort: Effort, stands_alone: bool) -> f64 {
    let outcomes = 2.2 * ending.sides().len() as f64 * difficulty::of_outcomes(ending);
    let distances = difficulty::of_distances(ending);
    let to_zeroing = difficulty::of_zeroing(ending);
    match (effort, layer) {
        (Effort::Quick, Layer::Wdl) => outcomes,
        (_, Layer::Dtz) if stands_alone => 0.3 * to_zeroing,
        (_, Layer::Dtm) if stands_alone => 0.45 * distances,
        (Effort::Quick, Layer::Dtz) => 4.0 * to_zeroing,
        (Effort::Quick, _) => 9.0 * distances,
        (_, Layer::Wdl) if ending.piece_count() < 6 => 0.035 * outcomes,
        (_, Layer::Wdl) => 0.07 * outcomes,
        (_, Layer::Dtz) => 0.2 * to_zeroing,
        (Effort::Default, _) => 0.36 * distances,
        (Effort::Max, _) => 0.25 * distances,
    }
}

/// The size of the solver's logs, in memory or in a journal.
fn log_bytes(ending: Material, layers: Layers) -> u64 {
    let per_cell = match ending.piece_count() {
        _ if layers == Layers::WDL => 0.4,
        // These may have to fit in memory, so this is a bound and no average.
        ..6 => 2.0,
        _ if layers.contains(Layer::Dtm) => 0.75 + 0.5 * difficulty::of_distances(ending),
        _ => 0.4 + 0.8 * difficulty::of_zeroing(ending),
    };
    (solve::cell_count(ending) as f64 * per_cell) as u64
}

fn both_have_pawns(ending: Material) -> bool {
    (Color::ALL.iter()).all(|&color| ending.count(Piece::new(color, Role::Pawn)) > 0)
}

/// Core-seconds to solve one metric.
pub(super) fn solving_seconds(ending: Material, metric: Layer, stands_alone: bool) -> f64 {
    // Mates of six pieces go deep, and their bitmaps outgrow the processor's caches.
    let nanoseconds = match (ending.piece_count(), metric) {
        (6.., Layer::Dtm) => 40.0,
        _ => 20.0 + 15.0 * ending.pawn_count().min(2) as f64,
    };
    // Four tables for each colour's promotions are decoded, or with five pieces may be solved again.
    let promotions = match (ending.piece_count(), ending.pawn_count()) {
        _ if metric != Layer::Dtm || !stands_alone => 0.0,
        (_, 0) => 0.0,
        (..6, 1) => 30.0,
        (_, 1) => 90.0,
        // The reply to a promotion may promote too, and then its tables are decoded as well.
        (_, 2) if both_have_pawns(ending) => 1400.0,
        (_, 2) => 400.0,
        _ if both_have_pawns(ending) => 4500.0,
        _ => 1300.0,
    };
    solve::cell_count(ending) as f64 * (nanoseconds + promotions) * 1e-9
}

/// Core-seconds to pack one layer.
pub(super) fn packing_seconds(
    ending: Material,
    layer: Layer,
    effort: Effort,
    stands_alone: bool,
) -> f64 {
    let trained = match layer {
        Layer::Wdl => {
            let training = if ending.pawn_count() > 0 {
                240.0
            } else {
                130.0
            };
            ending.sides().len() as f64 * (50.0 + training * difficulty::of_outcomes(ending))
        }
        _ => 40.0 + 360.0 * difficulty::of_distances(ending),
    };
    let nanoseconds = match effort {
        _ if stands_alone && layer != Layer::Wdl => {
            55.0 + 130.0
                * if layer == Layer::Dtm {
                    difficulty::of_distances(ending)
                } else {
                    difficulty::of_zeroing(ending)
                }
        }
        Effort::Quick => 8.0,
        Effort::Default => trained,
        Effort::Max => 3.0 * trained,
    };
    distinct_cells(ending) * nanoseconds * 1e-9
}

/// The metrics to solve for `layers`, each with the layers that it gives.
pub(super) fn analyses(layers: Layers) -> impl Iterator<Item = (Layer, Layers)> {
    let by_zeroing = match layers.contains(Layer::Dtz) {
        true => Layer::Dtz,
        false => Layer::Wdl,
    };
    let parts = [
        (by_zeroing, layers.without(Layers::DTM)),
        (Layer::Dtm, layers.without(Layers::WDL | Layers::DTZ)),
    ];
    parts.into_iter().filter(|(_, layers)| !layers.is_empty())
}

impl Estimate {
    /// `has_wdl` says whether the ending has WDL of ours already.
    pub fn new(
        ending: Material,
        layers: Layers,
        effort: Effort,
        has_wdl: bool,
        memory_limit: u64,
    ) -> Self {
        let stands_alone = effort.stands_alone(ending, has_wdl || layers.contains(Layer::Wdl));
        let (bitmap, cells) = (solve::bitmap_bytes(ending), solve::cell_count(ending));
        let threads = rayon::current_num_threads() as u64;
        // Three bitmaps a side, the exits, and the level being found. Pawns add their moves' scores
        // and a whole stage's log, and small stages are solved one for each thread.
        let stage = match ending.pawn_count() {
            0 => 10 * bitmap,
            _ => {
                32 * bitmap
                    * if ending.piece_count() < 6 {
                        threads.min(8)
                    } else {
                        1
                    }
            }
        };
        // Two scores a cell for a slice in each thread, and the list of logs.
        let buffers = threads * bitmap / 12 + cells / 64 * u64::from(ending.pawn_count() > 0) / 2;
        let reads_mates = stands_alone && layers.contains(Layer::Dtm);
        // Promotions read these many decoded cells at once. With less they decode them over and over.
        let least_cache = match (ending.piece_count(), ending.pawn_count()) {
            // A whole ending without pawns.
            (5, 1..) if reads_mates => 320 << 20,
            // The placements of the kings that are a move apart.
            (6.., 1) if reads_mates => 1 << 30,
            // A pawn's square, and the two that it may step to.
            (6.., 2..) if reads_mates => 7 << 30,
            _ => (2 * bitmap).min(1 << 30),
        };
        let least_memory = BASE_BYTES + stage + buffers + least_cache;
        let logs = log_bytes(ending, layers);
        let most_cache = match ending.piece_count() {
            6.. => SIX_PIECE_CACHE_BYTES,
            // In the other codecs, the replies to a promotion read four more tables at once.
            _ if ending.pawn_count() > 1 && layers.contains(Layer::Dtm) && !stands_alone => {
                (2 * FIVE_PIECE_CACHE_BYTES).min(32 * cells)
            }
            _ => FIVE_PIECE_CACHE_BYTES.min(8 * cells).max(least_cache),
        };
        let spare = memory_limit.saturating_sub(least_memory);
        let journal = ending.piece_count() >= 6 || spare < logs + most_cache;
        let cache = (least_cache + spare / 2).min(most_cache);
        let cache = if journal { cache } else { most_cache };
        let table_cells = distinct_cells(ending);
        let size = |layer| {
            (table_cells * bits_per_cell(ending, layer, effort, stands_alone) / 8.0) as u64 + 4096
        };
        let bytes = layers.iter().map(size).sum();
        let solving =
            analyses(layers).map(|(metric, _)| solving_seconds(ending, metric, stands_alone));
        let packing = layers
            .iter()
            .map(|layer| packing_seconds(ending, layer, effort, stands_alone));
        Self {
            least_memory,
            memory: least_memory - least_cache + cache + if journal { 0 } else { logs },
            cache,
            journal,
            stands_alone,
            // Pages wait there, and so do finished layers while others are made.
            scratch: bytes * layers.iter().count().min(2) as u64 + if journal { logs } else { 0 },
            bytes,
            largest_layer: layers.iter().map(size).max().unwrap_or(0),
            core_seconds: solving.chain(packing).sum(),
        }
    }
}
