//! The stages of a whole ending, whose exits lead to each other and to the tables of smaller ones.

use endbase_core::index::{Squares, Symmetry};
use endbase_core::{Color, Result};
use rayon::prelude::*;

use super::Analysis;
use super::bulk::{Bulk, Reader};
use super::depths::Tally;
use super::exit::{Board, Lines, Source};
use super::exits::{Beyond, Buffers, Exits};
use super::journal::{Kind, StageKey};
use super::log::{self, RecordBuilder, fill_draws, raise_to_log};
use super::retrograde::Stage;
use super::score::Score;
use super::simd::Row;

/// What lies beyond one slice of an analysis.
struct Around<'a> {
    analysis: &'a Analysis,
    reader: Reader<'a>,
    stage: usize,
    slice: usize,
}

impl Source for Around<'_> {
    fn lines(&self, board: &Board, turn: Color) -> Result<Box<dyn Lines + '_>> {
        self.reader.lines(board, turn)
    }
}

impl Beyond for Around<'_> {
    fn promotions(&self, exits: &Exits, buffers: &mut Buffers) -> Result<()> {
        let key = StageKey {
            kind: Kind::Promotions,
            stage: self.stage,
            side: exits.side,
            slice: self.slice,
        };
        self.analysis.logs.read(key, &mut buffers.log)?;
        self.analysis.logs.forget(key);
        raise_to_log(&buffers.log, &mut buffers.scores);
        Ok(())
    }

    fn pushed(&self, exits: &Exits, fixed: Squares, buffers: &mut Buffers) -> Result<()> {
        let (geometry, side) = (exits.geometry, !exits.side);
        let (stage, mirrored) = self.analysis.stages.find(fixed);
        let mirror = if mirrored {
            Symmetry::MIRROR_FILES
        } else {
            Symmetry::IDENTITY
        };
        let kings = geometry.slices[self.slice]
            .kings
            .map(|king| mirror.square(king));
        let Some((slice, _)) = geometry.slice_of(kings) else {
            return Ok(());
        };
        let key = StageKey {
            kind: Kind::Solved,
            stage,
            side,
            slice,
        };
        self.analysis.logs.read(key, &mut buffers.log)?;
        raise_to_log(&buffers.log, &mut buffers.moved);
        if mirrored {
            mirror_files(buffers.moved.as_flattened_mut());
        }
        geometry.legal(fixed, side, &mut buffers.legal);
        fill_draws(&buffers.legal, &mut buffers.moved);
        Ok(())
    }
}

fn mirror_files(scores: &mut [Score]) {
    let flip = 0o0707_0707 & (scores.len() - 1);
    (0..scores.len())
        .filter(|cell| cell & 4 == 0)
        .for_each(|cell| scores.swap(cell, cell ^ flip));
}

fn begin<'a>(analysis: &'a Analysis, bulk: &Bulk, stage: usize) -> Result<Stage<'a>> {
    let (geometry, pawns) = (&analysis.geometry, analysis.stages.squares(stage));
    let gather = |side, slice, legal: &[Row], buffers: &mut Buffers| {
        let around = Around {
            analysis,
            reader: bulk.reader(),
            stage,
            slice,
        };
        let exits = Exits {
            geometry,
            metric: analysis.metric.into(),
            beyond: &around,
            fixed: geometry.fixed_squares(pawns, slice),
            side,
        };
        exits.gather(legal, buffers)
    };
    Stage::new(geometry, pawns, &|slice| slice, &gather)
}

/// Solves one stage of an ending with pawns, and hands it over with its tally.
pub(super) fn solve_stage(analysis: &Analysis, bulk: &Bulk, number: usize) -> Result<()> {
    let mut stage = begin(analysis, bulk, number)?;
    stage.solve(u16::MAX, &|_| Ok(()))?;
    let rows = || vec![Row::EMPTY; analysis.geometry.rows()];
    for side in Color::ALL {
        let key = |kind, slice| StageKey {
            kind,
            stage: number,
            side,
            slice,
        };
        let slices = (0..analysis.geometry.slices.len()).into_par_iter();
        let tallies = slices.with_min_len(stage.min_slices()).map_init(
            || (rows(), RecordBuilder::default()),
            |(rows, builder), slice| -> Result<Tally> {
                let (key, solved) = (key(Kind::Solved, slice), stage.solved(side, slice));
                let merged =
                    (analysis.drops_depths).then(|| log::merged_by_outcome(solved, rows, builder));
                (analysis.logs).append(key, merged.as_deref().unwrap_or(solved))?;
                Ok(Tally::of_slice(analysis, key, solved, rows))
            },
        );
        let tally = tallies.try_reduce(Tally::default, |a, b| Ok(a.merge(b)))?;
        analysis.logs.append(key(Kind::Tally, 0), &tally.encode())?;
    }
    Ok(())
}

/// Solves an ending without pawns, with a checkpoint after each level.
pub(super) fn solve_only_stage(
    analysis: &Analysis,
    bulk: Bulk,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<()> {
    let mut stage = begin(analysis, &bulk, 0)?;
    drop(bulk);
    stage.solve_into(&analysis.logs, u16::MAX, &|level| {
        // The depth is unknown until the end, so this only ever approaches it.
        progress(1.0 - 0.8 * 60.0 / (60.0 + f64::from(level)));
        Ok(())
    })
}
