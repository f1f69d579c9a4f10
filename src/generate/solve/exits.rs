//! The values that enter a slice from outside its stage: those of captures and pawn moves.

use endbase_core::chess::{attacks, squares_of};
use endbase_core::index::{Squares, Symmetry};
use endbase_core::{Color, Layer, Piece, Position, Result, Role, Setup, Square};

use super::Analysis;
use super::bulk::Reader;
use super::exit::Exit;
use super::geometry::{Geometry, occupancy};
use super::journal::{Kind, StageKey};
use super::log::{fill_draws, raise_to_log};
use super::score::{self, NONE, Score, Scores};
use super::simd::{Row, dispatch};

pub(super) const PROMOTIONS: [Role; 4] = [Role::Queen, Role::Rook, Role::Bishop, Role::Knight];

/// The square ahead of a pawn of `color`.
pub(super) fn ahead(square: u8, color: Color) -> u8 {
    if color == Color::White {
        square + 8
    } else {
        square - 8
    }
}

pub(super) fn is_back_rank(square: u8) -> bool {
    matches!(square / 8, 0 | 7)
}

/// Buffers of one slice's size.
pub(super) struct Buffers {
    pub scores: Vec<Scores>,
    pushed: Vec<Scores>,
    legal: Vec<Row>,
    log: Vec<u8>,
}

impl Buffers {
    pub fn new(geometry: &Geometry) -> Self {
        let (rows, with_pawns) = (geometry.rows(), usize::from(geometry.pawns > 0));
        Self {
            scores: vec![[NONE; 64]; rows * 64],
            pushed: vec![[NONE; 64]; rows * 64 * with_pawns],
            legal: vec![Row::EMPTY; rows * with_pawns],
            log: Vec::new(),
        }
    }
}

/// One slice with one side to move.
pub(super) struct Exits<'a> {
    pub analysis: &'a Analysis,
    pub reader: &'a Reader<'a>,
    pub stage: usize,
    pub slice: usize,
    pub side: Color,
}

impl Exits<'_> {
    fn fixed(&self) -> Squares {
        self.analysis
            .geometry
            .fixed_squares(self.analysis.stages.squares(self.stage), self.slice)
    }

    fn slots(&self, color: Color) -> impl Iterator<Item = (usize, Piece)> {
        let pieces = self.analysis.geometry.pieces().iter().copied().enumerate();
        pieces.filter(move |(_, piece)| piece.color == color)
    }

    /// Fills `buffers.scores`. A `legal` cell gets the score of its best pawn move, and a cell that
    /// stands for a capture just made gets the score of what is left.
    pub fn gather(&self, legal: &[Row], buffers: &mut Buffers) -> Result<()> {
        let Analysis {
            geometry, metric, ..
        } = self.analysis;
        let fixed = self.fixed();
        buffers.scores.as_flattened_mut().fill(NONE);
        let has_pawn = self.slots(self.side).any(|(_, piece)| piece.is_pawn());
        if has_pawn && geometry.fixed_occupancy(&fixed).is_some() {
            self.pawn_moves(buffers)?;
            keep_cells(legal, &mut buffers.scores);
        }
        let scores = buffers.scores.as_flattened_mut();
        for (capturer, _) in self.slots(!self.side).filter(|(_, piece)| !piece.is_pawn()) {
            for (victim, _) in self
                .slots(self.side)
                .filter(|(_, piece)| piece.role != Role::King)
            {
                if let Some(exit) = Exit::new(geometry, fixed).capture(capturer, victim) {
                    let value = |left| score::after_zeroing(*metric, left);
                    exit.raise(self.reader, self.side, scores, value)?;
                }
            }
        }
        Ok(())
    }

    fn pawn_moves(&self, buffers: &mut Buffers) -> Result<()> {
        let Analysis { geometry, logs, .. } = self.analysis;
        let (fixed, side) = (self.fixed(), self.side);
        let key = StageKey {
            kind: Kind::Promotions,
            stage: self.stage,
            side,
            slice: self.slice,
        };
        logs.read(key, &mut buffers.log)?;
        logs.forget(key);
        raise_to_log(&buffers.log, &mut buffers.scores);
        let is_empty = |square| !fixed[..geometry.inner.start].contains(&square);
        for (slot, pawn) in self.slots(side).filter(|(_, piece)| piece.is_pawn()) {
            let (from, next) = (fixed[slot], ahead(fixed[slot], side));
            if !is_back_rank(next) && is_empty(next) {
                self.push(slot, next, None, buffers)?;
                if is_back_rank(ahead(from, !side)) && is_empty(ahead(next, side)) {
                    self.push(slot, ahead(next, side), Some(next), buffers)?;
                }
            }
            for to in squares_of(attacks(pawn, from, 0)) {
                self.pawn_captures(slot, to, buffers.scores.as_flattened_mut())?;
            }
        }
        Ok(())
    }

    fn pawn_captures(&self, slot: usize, to: u8, scores: &mut [Score]) -> Result<()> {
        let Analysis {
            geometry, metric, ..
        } = self.analysis;
        for &role in if is_back_rank(to) {
            &PROMOTIONS[..]
        } else {
            &[Role::Pawn]
        } {
            let moved =
                Exit::new(geometry, self.fixed()).move_pawn(slot, to, Piece::new(self.side, role));
            let victims = self
                .slots(!self.side)
                .filter(|(_, piece)| piece.role != Role::King);
            for exit in victims.filter_map(|(victim, _)| moved.capture(slot, victim)) {
                let value = |after| score::before_zeroing(*metric, after);
                exit.raise(self.reader, !self.side, scores, value)?;
            }
        }
        Ok(())
    }

    /// Takes in the move of pawn `slot` to `to`, over the square `passed` if it is a double push.
    fn push(&self, slot: usize, to: u8, passed: Option<u8>, buffers: &mut Buffers) -> Result<()> {
        let Analysis {
            geometry,
            stages,
            metric,
            logs,
            ..
        } = self.analysis;
        let mut fixed = self.fixed();
        fixed[slot] = to;
        let (stage, mirrored) = stages.find(fixed);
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
        logs.read(
            StageKey {
                kind: Kind::Solved,
                stage,
                side: !self.side,
                slice,
            },
            &mut buffers.log,
        )?;
        buffers.pushed.as_flattened_mut().fill(NONE);
        raise_to_log(&buffers.log, &mut buffers.pushed);
        if mirrored {
            mirror_files(buffers.pushed.as_flattened_mut());
        }
        geometry.legal(fixed, !self.side, &mut buffers.legal);
        fill_draws(&buffers.legal, &mut buffers.pushed);
        if let Some(passed) = passed {
            let pushed = buffers.pushed.as_flattened_mut();
            for stride in geometry.inner.clone().map(|slot| geometry.stride(slot)) {
                pushed
                    .chunks_mut(64 * stride)
                    .for_each(|run| run[usize::from(passed) * stride..][..stride].fill(NONE));
            }
            self.allow_en_passant(fixed, passed, pushed)?;
        }
        raise_by_move(
            *metric,
            buffers.pushed.as_flattened(),
            buffers.scores.as_flattened_mut(),
        );
        Ok(())
    }

    /// Gives the opponent the capture that the stored position after a double push lacks.
    fn allow_en_passant(&self, fixed: Squares, passed: u8, pushed: &mut [Score]) -> Result<()> {
        let Analysis {
            geometry, metric, ..
        } = self.analysis;
        let capturers = attacks(Piece::new(self.side, Role::Pawn), passed, 0);
        if !self
            .slots(!self.side)
            .any(|(slot, piece)| piece.is_pawn() && capturers >> fixed[slot] & 1 == 1)
        {
            return Ok(());
        }
        let origin = ahead(passed, !self.side);
        for (cell, stored) in pushed
            .iter_mut()
            .enumerate()
            .filter(|(_, stored)| **stored != NONE)
        {
            let squares = geometry.cell_squares(fixed, cell);
            if occupancy(&squares[..geometry.inner.end])
                .is_none_or(|occupied| occupied >> origin & 1 == 1)
            {
                continue;
            }
            let mut setup = Setup::placing(geometry.pieces(), &squares, !self.side);
            setup.en_passant = Some(Square::index(passed.into()));
            let position = Position::try_from(setup)?;
            if position.en_passant().is_some() && !position.without_en_passant().has_move() {
                *stored = NONE;
            }
            for after in position.en_passant_captures() {
                *stored = score::before_zeroing(*metric, self.reader.score(&after)?).max(*stored);
            }
        }
        Ok(())
    }
}

fn mirror_files(scores: &mut [Score]) {
    let flip = 0o0707_0707 & (scores.len() - 1);
    (0..scores.len())
        .filter(|cell| cell & 4 == 0)
        .for_each(|cell| scores.swap(cell, cell ^ flip));
}

dispatch! {
    fn raise_by_move<_>(metric: Layer, after: &[Score], scores: &mut [Score]) {
        for (score, &after) in scores.iter_mut().zip(after) {
            *score = score::before_zeroing(metric, after).max(*score);
        }
    }
}

dispatch! {
    fn keep_cells<kernels>(cells: &[Row], scores: &mut [Scores]) {
        for (row, scores) in cells.iter().zip(scores.chunks_mut(64)) {
            for (&cells, scores) in row.0.iter().zip(scores) {
                kernels.keep(scores, cells);
            }
        }
    }
}
