//! The scores of promotions, gathered before the stages are solved.
//!
//! The endings that promotions lead to are as large as the one being solved. Taking them one at a
//! time, in the order of their own blocks, decodes each block once and needs little memory.
//!
//! Where such an ending does not store the side to move, its scores come from that side's replies,
//! which may promote too. Those replies are gathered first, in the same way.

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use endbase_core::index::Symmetry;
use endbase_core::{Color, Layer, Material, Piece, Result};
use endbase_folder::Folder;
use rayon::prelude::*;

use super::bulk::{Bulk, Reader};
use super::exit::{Board, Exit, Lines, Source};
use super::geometry::PROMOTIONS;
use super::journal::{Kind, StageKey};
use super::log::{Sorter, log_of, raise_to_log};
use super::score::{Metric, NONE, Scores};
use super::{Analysis, Resources};

/// Few enough cells between two rounds of the threads that they work on the same blocks.
const BATCH_CELLS: usize = 1 << 24;

/// The checkpoints from here up count finished batches of promotions.
pub(super) const UNDER_WAY: u64 = 1 << 62;

/// A pawn that can promote in a slice, maybe after others have.
struct Promotion {
    /// The number of what it is played from.
    origin: usize,
    exit: Exit,
}

/// For each of some promotions, a log of the scores of the best reply that promotes too.
struct Replies(Vec<Mutex<Vec<u8>>>);

impl Replies {
    fn to(&self, promotion: usize) -> Option<MutexGuard<'_, Vec<u8>>> {
        let log = self.0.get(promotion)?;
        Some(log.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// The smaller endings, without the [`Replies`] where their scores come from a search.
struct OtherReplies<'a>(Reader<'a>);

impl Source for OtherReplies<'_> {
    fn lines(&self, board: &Board, turn: Color) -> Result<Box<dyn Lines + '_>> {
        Ok(Box::new(
            self.0.lookup(&board.pieces, turn)?.but_promotions(),
        ))
    }
}

/// Promotions that all lead to one ending, and what it takes to score them.
struct Pass<'a> {
    analysis: &'a Analysis,
    promotions: &'a [Promotion],
    /// The side that replies.
    turn: Color,
    bulk: &'a Bulk<'a>,
    replies: Replies,
}

fn material_after(promotion: &Promotion) -> Material {
    let pieces = promotion.exit.board().pieces.into_iter().flatten();
    Material::of(&Vec::from_iter(pieces))
}

fn batch_len(analysis: &Analysis) -> usize {
    BATCH_CELLS / (analysis.geometry.rows() << 12)
}

/// The promotions to `becomes` from each of `origins`, with those together that read the same blocks.
fn find_all(
    analysis: &Analysis,
    origins: impl Iterator<Item = Exit>,
    becomes: Piece,
) -> Vec<Promotion> {
    let mut found = Vec::from_iter(origins.enumerate().flat_map(|(origin, exit)| {
        (exit.promotions(becomes)).map(move |exit| Promotion { origin, exit })
    }));
    found.sort_by_cached_key(|promotion| {
        let board = promotion.exit.board();
        // File by file, so that a pawn's step leads to blocks that were read just before.
        let pawns = [0, 7].map(|flip| {
            let pawns = board.placed().filter(|(piece, _)| piece.is_pawn());
            let symmetry = Symmetry {
                flip,
                transpose: true,
            };
            pawns.fold(0u64, |all, (_, square)| all | 1 << symmetry.square(square))
        });
        let kings = [0, 1].map(|king| board.squares[analysis.geometry.pawns + king]);
        let symmetry = Symmetry::canonical(kings[0], kings[1]);
        (
            pawns[0].min(pawns[1]),
            kings.map(|king| symmetry.square(king)),
        )
    });
    found
}

impl<'a> Pass<'a> {
    /// `promotions` are those of `side`, and there is at least one.
    fn new(
        analysis: &'a Analysis,
        bulk: &'a Bulk<'a>,
        promotions: &'a [Promotion],
        side: Color,
    ) -> Result<Self> {
        let mut pass = Self {
            analysis,
            promotions,
            turn: !side,
            bulk,
            replies: Replies(Vec::new()),
        };
        if (pass.bulk).searches(material_after(&promotions[0]), pass.turn) {
            pass.replies = pass.gather_replies()?;
        }
        Ok(pass)
    }

    fn gather_replies(&self) -> Result<Replies> {
        let best = Replies(self.promotions.iter().map(|_| Mutex::default()).collect());
        for role in PROMOTIONS {
            let origins = self.promotions.iter().map(|promotion| promotion.exit);
            let replies = find_all(self.analysis, origins, Piece::new(self.turn, role));
            if replies.is_empty() {
                break;
            }
            let bulk = self.bulk.for_replies();
            let pass = Pass::new(self.analysis, &bulk, &replies, self.turn)?;
            for batch in pass.batches() {
                pass.score(batch, |origin, scores, sorter| {
                    let mut log = best.to(origin).expect("each promotion has a log");
                    raise_to_log(&log, scores);
                    *log = log_of(scores, true, sorter);
                    Ok(())
                })?;
            }
        }
        Ok(best)
    }

    fn batches(&self) -> impl Iterator<Item = Range<usize>> {
        let (all, len) = (self.promotions.len(), batch_len(self.analysis));
        (0..all).step_by(len).map(move |at| at..all.min(at + len))
    }

    /// Gives `keep` the origin and the scores of each promotion in `batch`.
    fn score(
        &self,
        batch: Range<usize>,
        keep: impl Fn(usize, &mut [Scores], &mut Sorter) -> Result<()> + Sync,
    ) -> Result<()> {
        let (lines, metric) = (
            self.analysis.geometry.rows() * 64,
            Metric::from(self.analysis.metric),
        );
        let buffers = || (vec![[NONE; 64]; lines], Vec::new(), Sorter::default());
        (batch.into_par_iter()).try_for_each_init(buffers, |(scores, replied, sorter), at| {
            let Promotion { origin, exit } = self.promotions[at];
            let cells = scores.as_flattened_mut();
            cells.fill(NONE);
            exit.raise(&OtherReplies(self.bulk.reader()), self.turn, cells, &|_| {})?;
            if let Some(log) = self.replies.to(at).filter(|log| !log.is_empty()) {
                replied.clear();
                replied.resize(lines, [NONE; 64]);
                raise_to_log(&log, replied);
                for (cell, &reply) in cells.iter_mut().zip(replied.as_flattened()) {
                    *cell = if *cell == NONE {
                        NONE
                    } else {
                        reply.max(*cell)
                    };
                }
            }
            (scores.iter_mut()).for_each(|line| metric.before_zeroing(line));
            keep(origin, scores, sorter)
        })
    }
}

/// What scores the promotions into `ending`. If that has to be solved, it has this `journal`.
fn bulk_for<'a>(
    ending: Material,
    layer: Layer,
    smaller: &'a Folder,
    resources: &Resources,
    journal: Option<&Path>,
) -> Result<Bulk<'a>> {
    let bulk = Bulk::for_promotions(smaller, layer, resources.cache_bytes);
    if !resources.solves_promoted {
        return bulk.resolving([ending]);
    }
    let resources = Resources {
        journal,
        progress: &|_| {},
        ..*resources
    };
    bulk.solving(ending, &resources)
}

/// Skips the batches up to the checkpoint `finished`. `progress` hears the share that is done.
pub(super) fn record_all(
    analysis: &Analysis,
    smaller: &Folder,
    resources: &Resources,
    finished: u64,
    progress: &dyn Fn(f64),
) -> Result<()> {
    let Analysis {
        geometry,
        stages,
        logs,
        ..
    } = analysis;
    let (slices, layer) = (geometry.slices.len(), analysis.exit_layer());
    let has_pawn = |it: &Piece| geometry.ending.side_pieces(it.color).any(Piece::is_pawn);
    let pieces = PROMOTIONS.map(|role| Color::ALL.map(|side| Piece::new(side, role)));
    let pieces = Vec::from_iter(pieces.into_iter().flatten().filter(has_pawn));
    let (mut checkpoint, mut last) = (UNDER_WAY, None::<Bulk>);
    for (passes, &becomes) in pieces.iter().enumerate() {
        let origins = (0..stages.len() * slices).map(|at| {
            let fixed = geometry.fixed_squares(stages.squares(at / slices), at % slices);
            Exit::new(geometry, fixed)
        });
        let (all, side) = (find_all(analysis, origins, becomes), becomes.color);
        let batches = all.len().div_ceil(batch_len(analysis)) as u64;
        let skipped = finished.saturating_sub(checkpoint).min(batches);
        checkpoint += skipped;
        let Some(left @ [first, ..]) = all.get(skipped as usize * batch_len(analysis)..) else {
            continue;
        };
        let ending = material_after(first).ending();
        let journal = (resources.journal.filter(|_| resources.solves_promoted))
            .map(|path| path.with_extension(format!("{ending}.journal")));
        // Where both sides have the same pieces, two passes in a row lead to one ending.
        let bulk = match last.take().filter(|last| last.has_solved(ending)) {
            Some(last) => last,
            None => bulk_for(ending, layer, smaller, resources, journal.as_deref())?,
        };
        let pass = Pass::new(analysis, &bulk, left, side)?;
        for batch in pass.batches() {
            let share = 1.0 - (left.len() - batch.end) as f64 / all.len() as f64;
            pass.score(batch, |origin, scores, sorter| {
                let key = StageKey {
                    kind: Kind::Promotions,
                    stage: origin / slices,
                    side,
                    slice: origin % slices,
                };
                logs.append(key, &log_of(scores, true, sorter))
            })?;
            checkpoint += 1;
            logs.commit(checkpoint)?;
            progress((passes as f64 + share) / pieces.len() as f64);
        }
        last = journal.is_none().then_some(bulk);
        _ = journal.map(fs::remove_file);
    }
    Ok(())
}
