//! The values that enter a slice from outside its stage: those of captures and pawn moves.

use super::Analysis;
use super::bulk::{Lookup, Reader};
use super::geometry::{Geometry, occupancy};
use super::journal::{Key, Kind};
use super::log::{fill_draws, raise_to_log};
use super::score::{self, NONE, Score, Scores};
use super::simd::{Row, dispatch};
use crate::chess::{attacks, squares_of};
use crate::index::{Squares, Symmetry};
use crate::{Color, Layer, Piece, Position, Result, Role, Setup, Square};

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

/// The board after a capture or promotion, as far as a slice fixes it.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    pieces: [Option<Piece>; 8],
    squares: Squares,
    /// What a step of each piece adds to the cell; 0 for a piece whose square is settled.
    strides: [usize; 8],
    first_cell: usize,
}

impl Exit {
    pub fn new(geometry: &Geometry, fixed: Squares) -> Self {
        Self {
            pieces: std::array::from_fn(|slot| geometry.pieces().get(slot).copied()),
            squares: fixed,
            strides: std::array::from_fn(|slot| {
                if geometry.inner.contains(&slot) {
                    geometry.stride(slot)
                } else {
                    0
                }
            }),
            first_cell: 0,
        }
    }

    /// Takes off `victim`, in the cells in which it shares a square with `capturer`.
    fn capture(mut self, capturer: usize, victim: usize) -> Option<Self> {
        match (self.strides[capturer], self.strides[victim]) {
            (0, 0) if self.squares[capturer] != self.squares[victim] => return None,
            (0, stride) => self.first_cell += stride * usize::from(self.squares[capturer]),
            (stride, 0) => {
                self.first_cell += stride * usize::from(self.squares[victim]);
                (self.squares[capturer], self.strides[capturer]) = (self.squares[victim], 0);
            }
            (_, stride) => self.strides[capturer] += stride,
        }
        (self.pieces[victim], self.strides[victim]) = (None, 0);
        Some(self)
    }

    pub fn move_pawn(mut self, slot: usize, to: u8, becomes: Piece) -> Self {
        (self.squares[slot], self.pieces[slot]) = (to, Some(becomes));
        self
    }

    /// Calls `visit` with the cell and score of each legal position with `turn` to move.
    #[inline(always)]
    pub fn each_cell(
        &self,
        reader: &Reader,
        turn: Color,
        mut visit: impl FnMut(usize, Score),
    ) -> Result<()> {
        let mut occupied = 0u64;
        for slot in (0..8).filter(|&slot| self.pieces[slot].is_some() && self.strides[slot] == 0) {
            if occupied >> self.squares[slot] & 1 == 1 {
                return Ok(());
            }
            occupied |= 1 << self.squares[slot];
        }
        let slots: Vec<usize> = (0..8).filter(|&slot| self.strides[slot] != 0).collect();
        let walk = Walk {
            exit: self,
            lookup: reader.lookup(&self.pieces, turn)?,
            orders: self.twin_orders(&slots),
        };
        walk.vary(self.squares, &slots, !occupied, !0, &mut visit)
    }

    /// The strides for each order in which like pieces among `slots` can stand.
    fn twin_orders(&self, slots: &[usize]) -> Vec<[usize; 8]> {
        let mut orders = vec![self.strides];
        for twins in slots.chunk_by(|&a, &b| self.pieces[a] == self.pieces[b]) {
            for (at, &slot) in twins.iter().enumerate().skip(1) {
                let known = orders.len();
                for &earlier in &twins[..at] {
                    let first = orders.len();
                    orders.extend_from_within(..known);
                    orders[first..]
                        .iter_mut()
                        .for_each(|order| order.swap(earlier, slot));
                }
            }
        }
        orders
    }
}

/// Like pieces are looked up in ascending order only, and the answer serves every order.
struct Walk<'a> {
    exit: &'a Exit,
    lookup: Lookup<'a>,
    orders: Vec<[usize; 8]>,
}

impl Walk<'_> {
    /// Places `slots` on `empty` squares, the first of them on an `allowed` one.
    fn vary(
        &self,
        mut squares: Squares,
        slots: &[usize],
        empty: u64,
        allowed: u64,
        visit: &mut impl FnMut(usize, Score),
    ) -> Result<()> {
        let slot = slots[0];
        if let Some(&next) = slots.get(1) {
            let has_twin = self.exit.pieces[slot] == self.exit.pieces[next];
            return squares_of(empty & allowed).try_for_each(|square| {
                squares[slot] = square;
                let allowed = if has_twin { !1 << square } else { !0 };
                self.vary(squares, &slots[1..], empty & !(1 << square), allowed, visit)
            });
        }
        squares[slot] = 0;
        let mut lines = [(0, 0); 24];
        for (line, strides) in lines.iter_mut().zip(&self.orders) {
            let steps = strides
                .iter()
                .zip(squares)
                .map(|(stride, square)| stride * usize::from(square));
            *line = (self.exit.first_cell + steps.sum::<usize>(), strides[slot]);
        }
        let lines = &lines[..self.orders.len()];
        self.lookup
            .each_square(squares, slot, empty & allowed, |square, score| {
                for (first, stride) in lines {
                    visit(first + stride * usize::from(square), score);
                }
            })
    }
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
                    exit.each_cell(self.reader, self.side, |cell, left| {
                        scores[cell] = score::after_zeroing(*metric, left)
                    })?;
                }
            }
        }
        Ok(())
    }

    fn pawn_moves(&self, buffers: &mut Buffers) -> Result<()> {
        let Analysis { geometry, logs, .. } = self.analysis;
        let (fixed, side) = (self.fixed(), self.side);
        let key = Key {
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
                exit.each_cell(self.reader, !self.side, |cell, after| {
                    scores[cell] = scores[cell].max(score::before_zeroing(*metric, after));
                })?;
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
            Key {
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
    fn raise_by_move<V>(metric: Layer, after: &[Score], scores: &mut [Score]) {
        for (score, &after) in scores.iter_mut().zip(after) {
            *score = score::before_zeroing(metric, after).max(*score);
        }
    }
}

dispatch! {
    fn keep_cells<V>(cells: &[Row], scores: &mut [Scores]) {
        for (row, scores) in cells.iter().zip(scores.chunks_mut(64)) {
            for (&cells, scores) in row.0.iter().zip(scores) {
                V::keep(scores, cells);
            }
        }
    }
}
