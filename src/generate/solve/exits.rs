//! The values that enter a slice from outside its stage: those of captures, of pawn moves, and of
//! moves that give up a right to castle.

use endbase_core::chess::{attacks, squares_of};
use endbase_core::index::Squares;
use endbase_core::{Color, Piece, Position, Result, Role, Setup};

use super::exit::{Exit, Source};
use super::geometry::{Geometry, PROMOTIONS, ahead, is_back_rank};
use super::score::{self, DRAW, Metric, NONE, Score, Scores};
use super::simd::{Row, dispatch};

/// Buffers of one slice's size.
pub(super) struct Buffers {
    pub scores: Vec<Scores>,
    /// The scores after one move, while it is still open which cells may make it.
    pub moved: Vec<Scores>,
    pub legal: Vec<Row>,
    pub log: Vec<u8>,
}

impl Buffers {
    pub fn new(geometry: &Geometry) -> Self {
        let rows = geometry.rows();
        let with_standing = usize::from(geometry.standing > 0);
        Self {
            scores: vec![[NONE; 64]; rows * 64],
            moved: vec![[NONE; 64]; rows * 64 * with_standing],
            legal: vec![Row::EMPTY; rows * with_standing],
            log: Vec::new(),
        }
    }
}

/// What lies beyond a stage. Where it has a quicker way to a pawn's steps, it replaces the lookups.
pub(super) trait Beyond: Source {
    /// Raises `buffers.scores` to those of the promotions without capture.
    fn promotions(&self, exits: &Exits, buffers: &mut Buffers) -> Result<()> {
        for role in PROMOTIONS {
            for exit in exits.start().promotions(Piece::new(exits.side, role)) {
                exits.raise_by_zeroing(exit, &mut buffers.scores)?;
            }
        }
        Ok(())
    }

    /// Raises `buffers.moved` to the opponent's scores once a pawn's step has led to `fixed`.
    fn pushed(&self, exits: &Exits, fixed: Squares, buffers: &mut Buffers) -> Result<()> {
        let (exit, moved) = (Exit::new(exits.geometry, fixed), &mut buffers.moved);
        (exit.zeroing()).raise(exits.beyond, !exits.side, moved.as_flattened_mut(), &|_| {})
    }
}

/// One slice with one side to move.
pub(super) struct Exits<'a> {
    pub geometry: &'a Geometry,
    pub metric: Metric,
    pub beyond: &'a dyn Beyond,
    /// The squares of the standing pieces and the outer kings.
    pub fixed: Squares,
    pub side: Color,
}

impl Exits<'_> {
    fn start(&self) -> Exit {
        Exit::new(self.geometry, self.fixed)
    }

    fn slots(&self, color: Color) -> impl Iterator<Item = (usize, Piece)> {
        let pieces = self.geometry.pieces().iter().copied().enumerate();
        pieces.filter(move |(_, piece)| piece.color == color)
    }

    fn pawns(&self, color: Color) -> impl Iterator<Item = (usize, Piece)> {
        self.slots(color).filter(|(_, piece)| piece.is_pawn())
    }

    fn victims(&self, color: Color) -> impl Iterator<Item = usize> {
        (self.slots(color)).filter_map(|(slot, piece)| (piece.role != Role::King).then_some(slot))
    }

    /// The position in `cell`, where it is legal.
    fn position(&self, fixed: Squares, cell: usize, turn: Color) -> Position {
        let squares = self.geometry.cell_squares(fixed, cell);
        Position::trusting(Setup::placing(self.geometry.pieces(), &squares, turn))
    }

    /// Fills `buffers.scores`. A `legal` cell gets the score of its best move of a piece that is not
    /// free, and a cell that stands for a capture just made gets the score of what is left.
    pub fn gather(&self, legal: &[Row], buffers: &mut Buffers) -> Result<()> {
        let (geometry, side) = (self.geometry, self.side);
        buffers.scores.as_flattened_mut().fill(NONE);
        let has_standing = self.slots(side).any(|(slot, _)| slot < geometry.standing);
        if has_standing && geometry.fixed_occupancy(&self.fixed).is_some() {
            self.pawn_moves(buffers)?;
            self.moves_that_lose_rights(buffers)?;
            keep_cells(legal, &mut buffers.scores);
        }
        let scores = buffers.scores.as_flattened_mut();
        for (capturer, _) in self.slots(!side).filter(|it| geometry.is_free(it.0)) {
            for exit in (self.victims(side)).filter_map(|it| self.start().capture(capturer, it)) {
                exit.raise(self.beyond, side, scores, &|it| {
                    self.metric.after_zeroing(it)
                })?;
            }
        }
        Ok(())
    }

    fn raise_by_zeroing(&self, exit: Exit, scores: &mut [Scores]) -> Result<()> {
        let value = |after: &mut Scores| self.metric.before_zeroing(after);
        exit.raise(self.beyond, !self.side, scores.as_flattened_mut(), &value)
    }

    /// Takes in the captures on the square to which piece `slot` has `moved`.
    fn captures(&self, moved: Exit, slot: usize, scores: &mut [Scores]) -> Result<()> {
        (self.victims(!self.side))
            .filter_map(|victim| moved.capture(slot, victim))
            .try_for_each(|exit| self.raise_by_zeroing(exit, scores))
    }

    fn pawn_moves(&self, buffers: &mut Buffers) -> Result<()> {
        let (fixed, side) = (self.fixed, self.side);
        self.beyond.promotions(self, buffers)?;
        let is_empty = |square| !fixed[..self.geometry.inner.start].contains(&square);
        for (slot, pawn) in self.pawns(side) {
            let (from, next) = (fixed[slot], ahead(fixed[slot], side));
            if !is_back_rank(next) && is_empty(next) {
                self.push(slot, next, None, buffers)?;
                if is_back_rank(ahead(from, !side)) && is_empty(ahead(next, side)) {
                    self.push(slot, ahead(next, side), Some(next), buffers)?;
                }
            }
            let roles = match is_back_rank(next) {
                true => &PROMOTIONS[..],
                false => &[Role::Pawn],
            };
            for to in squares_of(attacks(pawn, from, 0)) {
                for &role in roles {
                    let moved = self.start().move_pawn(slot, to, Piece::new(side, role));
                    self.captures(moved, slot, &mut buffers.scores)?;
                }
            }
        }
        Ok(())
    }

    /// Takes in the move of pawn `slot` to `to`, over the square `passed` if it is a double push.
    fn push(&self, slot: usize, to: u8, passed: Option<u8>, buffers: &mut Buffers) -> Result<()> {
        let mut fixed = self.fixed;
        fixed[slot] = to;
        buffers.moved.as_flattened_mut().fill(NONE);
        self.beyond.pushed(self, fixed, buffers)?;
        if let Some(passed) = passed {
            let pushed = buffers.moved.as_flattened_mut();
            for stride in (self.geometry.inner.clone()).map(|slot| self.geometry.stride(slot)) {
                pushed
                    .chunks_mut(64 * stride)
                    .for_each(|run| run[usize::from(passed) * stride..][..stride].fill(NONE));
            }
            self.allow_en_passant(fixed, slot, passed, pushed)?;
        }
        raise_by_push(self.metric, &mut buffers.moved, &mut buffers.scores);
        Ok(())
    }

    /// Gives the opponent the capture of `victim` that the stored position after a double push lacks.
    fn allow_en_passant(
        &self,
        fixed: Squares,
        victim: usize,
        passed: u8,
        pushed: &mut [Score],
    ) -> Result<()> {
        let (side, mut taken) = (self.side, Vec::new());
        for (slot, pawn) in self.pawns(!side) {
            if attacks(pawn, fixed[slot], 0) >> passed & 1 == 1 {
                taken.resize(pushed.len(), NONE);
                let exit = Exit::new(self.geometry, fixed).move_pawn(slot, passed, pawn);
                let value = |after: &mut Scores| self.metric.at_clock_zero().before_zeroing(after);
                (exit.remove(victim)).raise(self.beyond, side, &mut taken, &value)?;
            }
        }
        for (cell, (stored, taken)) in pushed.iter_mut().zip(taken).enumerate() {
            // Where the capture is the only move, the stored stalemate does not happen.
            let is_forced = || *stored == DRAW && !self.position(fixed, cell, !side).has_move();
            if *stored != NONE && taken != NONE && (taken >= *stored || is_forced()) {
                *stored = taken;
            }
        }
        Ok(())
    }

    /// Takes in the moves of a king and of rooks that may castle.
    fn moves_that_lose_rights(&self, buffers: &mut Buffers) -> Result<()> {
        let (geometry, side) = (self.geometry, self.side);
        let king = geometry.standing + side as usize;
        let Some((_, home)) = geometry.homes().find(|&(slot, _)| slot == king) else {
            return Ok(());
        };
        let bound = |&(slot, piece): &(usize, Piece)| !piece.is_pawn() && !geometry.is_free(slot);
        for (slot, piece) in self.slots(side).filter(bound) {
            let from = if slot == king { home } else { self.fixed[slot] };
            for to in squares_of(attacks(piece, from, 0)) {
                let (moved, scores) = (self.start().move_piece(slot, to), &mut buffers.scores);
                self.captures(moved, slot, scores)?;
                moved.raise(
                    self.beyond,
                    !side,
                    scores.as_flattened_mut(),
                    &score::before_moves,
                )?;
            }
            if slot != king {
                self.castle(king, home, slot, buffers)?;
            }
        }
        Ok(())
    }

    fn castle(&self, king: usize, home: u8, rook: usize, buffers: &mut Buffers) -> Result<()> {
        let moved = buffers.moved.as_flattened_mut();
        moved.fill(NONE);
        let exit = self.start().castle(king, rook);
        exit.raise(self.beyond, !self.side, moved, &score::before_moves)?;
        let passed = if self.fixed[rook] > home {
            home + 1
        } else {
            home - 1
        };
        let scores = buffers.scores.as_flattened_mut();
        for (cell, (score, &castled)) in scores.iter_mut().zip(&*moved).enumerate() {
            let is_attacked = |square| {
                let mut squares = self.geometry.cell_squares(self.fixed, cell);
                squares[king] = square;
                let setup = Setup::placing(self.geometry.pieces(), &squares, self.side);
                Position::trusting(setup).is_check()
            };
            if castled > *score && !is_attacked(home) && !is_attacked(passed) {
                *score = castled;
            }
        }
        Ok(())
    }
}

dispatch! {
    fn raise_by_push<_>(metric: Metric, after: &mut [Scores], scores: &mut [Scores]) {
        for (scores, after) in scores.iter_mut().zip(after) {
            metric.before_zeroing(after);
            for (score, &after) in scores.iter_mut().zip(&*after) {
                *score = after.max(*score);
            }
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
