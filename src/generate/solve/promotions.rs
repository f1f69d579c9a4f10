//! The scores of promotions, gathered before the stages are solved.
//!
//! The endings that promotions lead to are as large as the one being solved. Taking them one at a
//! time, in the order of their own blocks, decodes each block once and needs little memory.

use endbase_core::index::Symmetry;
use endbase_core::{Color, Material, Piece, Result, Role};
use endbase_folder::Folder;
use rayon::prelude::*;

use super::bulk::Bulk;
use super::exit::Exit;
use super::exits::{PROMOTIONS, ahead, is_back_rank};
use super::journal::{Kind, StageKey};
use super::log::{Sorter, log_of};
use super::score::{Metric, NONE, Scores};
use super::{Analysis, Resources};

/// Few enough cells between two rounds of the threads that they work on the same blocks.
const BATCH_CELLS: usize = 1 << 24;

/// The checkpoints from here up count finished batches of promotions.
pub(super) const UNDER_WAY: u64 = 1 << 62;

/// A pawn that can promote in a slice.
struct Promotion {
    stage: usize,
    slice: usize,
    slot: usize,
}

fn find_all(analysis: &Analysis, side: Color) -> Vec<Promotion> {
    let Analysis {
        geometry, stages, ..
    } = analysis;
    let mut found = Vec::new();
    for stage in 0..stages.len() {
        let promotes = |&slot: &usize| {
            geometry.pieces()[slot].color == side
                && is_back_rank(ahead(stages.squares(stage)[slot], side))
        };
        for slot in (0..geometry.pawns).filter(promotes) {
            found.extend((0..geometry.slices.len()).map(|slice| Promotion { stage, slice, slot }));
        }
    }
    found.sort_by_cached_key(|&Promotion { stage, slice, slot }| {
        let others = (0..geometry.pawns)
            .filter(|&other| other != slot)
            .map(|other| stages.squares(stage)[other]);
        let board = |flip: u8| {
            others
                .clone()
                .fold(0u64, |board, square| board | 1 << (square ^ flip))
        };
        let kings = geometry.slices[slice].kings;
        let symmetry = Symmetry::canonical(kings[0], kings[1]);
        (
            board(0).min(board(7)),
            kings.map(|king| symmetry.square(king)),
        )
    });
    found
}

/// Skips the batches up to the checkpoint `finished`.
pub(super) fn record_all(
    analysis: &Analysis,
    smaller: &Folder,
    resources: &Resources,
    finished: u64,
) -> Result<()> {
    let Analysis {
        geometry,
        stages,
        metric,
        logs,
        ..
    } = analysis;
    let mut checkpoint = UNDER_WAY;
    for side in Color::ALL {
        let promotions = find_all(analysis, side);
        let Some(first) = promotions.first() else {
            continue;
        };
        for becomes in PROMOTIONS.map(|role: Role| Piece::new(side, role)) {
            let mut pieces = geometry.pieces().to_vec();
            pieces[first.slot] = becomes;
            let promoted = Material::of(&pieces).ending();
            let bulk = Bulk::for_promotions(
                smaller,
                promoted,
                analysis.exit_layer(),
                resources.cache_bytes,
            )?;
            let buffers = || (vec![[NONE; 64]; geometry.rows() * 64], Sorter::default());
            for batch in promotions.chunks(BATCH_CELLS / (geometry.rows() << 12)) {
                checkpoint += 1;
                if checkpoint <= finished {
                    continue;
                }
                batch.par_iter().try_for_each_init(
                    buffers,
                    |(scores, sorter), &Promotion { stage, slice, slot }| {
                        let fixed = geometry.fixed_squares(stages.squares(stage), slice);
                        let exit = Exit::new(geometry, fixed).move_pawn(
                            slot,
                            ahead(fixed[slot], side),
                            becomes,
                        );
                        let cells = scores.as_flattened_mut();
                        cells.fill(NONE);
                        let value =
                            |after: &mut Scores| Metric::from(*metric).before_zeroing(after);
                        exit.raise(&bulk.reader(), !side, cells, &value)?;
                        logs.append(
                            StageKey {
                                kind: Kind::Promotions,
                                stage,
                                side,
                                slice,
                            },
                            &log_of(scores, true, sorter),
                        )
                    },
                )?;
                logs.commit(checkpoint)?;
            }
        }
    }
    Ok(())
}
