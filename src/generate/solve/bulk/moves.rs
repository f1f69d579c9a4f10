//! The best move in each cell of a block, for a side to move that DTM does not store.
//!
//! A move of any piece but the last leads from one line of 64 cells to another, so it is tried for
//! all of them at once.

use endbase_core::chess::{attacks, between, fill_squares, legal_pairs, squares_of, squares_where};
use endbase_core::index::{Layout, Squares};
use endbase_core::{Color, Piece, Position, Result, Role, Setup};

use super::{Lookup, Reader};
use crate::solve::exits::{PROMOTIONS, ahead, is_back_rank};
use crate::solve::score::{self, DRAW, NONE, Scores};

/// The square that a pawn on `from` passes, if it may take two steps.
fn passed_square(from: u8, side: Color) -> Option<u8> {
    is_back_rank(ahead(from, !side)).then(|| ahead(from, side))
}

/// Where `piece` can go without a capture, if the last piece is not in the way.
#[inline(always)]
fn quiet_targets(piece: Piece, from: u8, occupied: u64) -> u64 {
    if !piece.is_pawn() {
        return attacks(piece, from, occupied) & !occupied;
    }
    let step = 1 << ahead(from, piece.color) & !occupied;
    let passed = passed_square(from, piece.color).filter(|_| step != 0);
    step | passed.map_or(0, |passed| 1 << ahead(passed, piece.color) & !occupied)
}

/// Whether a pawn of `side` might be taken en passant after its next move.
fn invites_en_passant(side: Color, pieces: &[Piece], outer: &Squares) -> bool {
    let pawns =
        |color| (0..pieces.len()).filter(move |&at| pieces[at] == Piece::new(color, Role::Pawn));
    let theirs = pawns(!side).fold(0u64, |board, at| board | 1 << outer[at]);
    let mut passed = pawns(side).filter_map(|at| passed_square(outer[at], side));
    passed.any(|square| attacks(Piece::new(side, Role::Pawn), square, 0) & theirs != 0)
}

impl Reader<'_> {
    /// The DTM scores of the block with the outer `squares`. A cell that is not live gets `NONE`.
    pub(super) fn best_moves(
        &self,
        side: Color,
        layout: &Layout,
        mut squares: Squares,
    ) -> Result<[Scores; 64]> {
        let (pieces, live) = (layout.pieces(), layout.live_cells(&squares, side));
        if live == [0; 64] || invites_en_passant(side, pieces, &squares) {
            return self.search_each(side, layout, squares, &live);
        }
        let mut best = self.best_captures(side, layout, squares, &live)?;
        let movers = self.movers(side, pieces, &squares)?;
        let unchecked = legal_pairs(pieces, squares, !side);
        for (line, best) in best.iter_mut().enumerate().filter(|it| live[it.0] != 0) {
            squares[pieces.len() - 2] = line as u8;
            let mut negated = [NONE; 64];
            for mover in &movers {
                mover.raise(pieces, squares, live[line], &mut negated)?;
            }
            for (best, negated) in best.iter_mut().zip(negated) {
                *best = score::before_move(negated.wrapping_neg()).max(*best);
            }
            let stuck = live[line] & squares_where(best, |score| score == NONE);
            fill_squares(best, stuck & unchecked[line], DRAW);
            fill_squares(best, stuck & !unchecked[line], score::loss(0));
        }
        Ok(best)
    }

    fn search_each(
        &self,
        side: Color,
        layout: &Layout,
        outer: Squares,
        live: &[u64; 64],
    ) -> Result<[Scores; 64]> {
        let mut best = [[NONE; 64]; 64];
        for (line, best) in best.iter_mut().enumerate() {
            for column in squares_of(live[line]).map(usize::from) {
                let squares = layout.with_inner(outer, 64 * line + column);
                let setup = Setup::placing(layout.pieces(), &squares, side);
                best[column] = self.search(&Position::trusting(setup))?;
            }
        }
        Ok(best)
    }

    fn movers(&self, side: Color, pieces: &[Piece], outer: &Squares) -> Result<Vec<Mover<'_>>> {
        let mut movers = Vec::new();
        for (slot, piece) in pieces.iter().enumerate().filter(|it| it.1.color == side) {
            let promotes = piece.is_pawn() && is_back_rank(ahead(outer[slot], side));
            for &role in if promotes {
                &PROMOTIONS[..]
            } else {
                std::slice::from_ref(&piece.role)
            } {
                let mut after = Vec::from_iter(pieces.iter().copied().map(Some));
                after[slot] = Some(Piece::new(side, role));
                let after = self.lookup(&after, !side)?;
                movers.push(Mover { slot, after });
            }
        }
        Ok(movers)
    }
}

/// A piece's moves that capture nothing. A pawn that promotes has one for each new piece.
struct Mover<'a> {
    slot: usize,
    after: Lookup<'a>,
}

impl Mover<'_> {
    /// Raises the `live` cells of a line to the negated scores after each move. Negating keeps `NONE`.
    #[inline(always)]
    fn raise(
        &self,
        pieces: &[Piece],
        mut squares: Squares,
        live: u64,
        negated: &mut Scores,
    ) -> Result<()> {
        let (last, piece) = (pieces.len() - 1, pieces[self.slot]);
        let occupied = (squares[..last].iter()).fold(0, |all, square| all | 1 << square);
        if self.slot == last {
            let after = self
                .after
                .line(squares, last, !occupied)?
                .map(i16::wrapping_neg);
            for from in squares_of(live) {
                let targets = squares_of(attacks(piece, from, occupied));
                let best = &mut negated[usize::from(from & 63)];
                *best = targets.fold(*best, |best, to| best.max(after[usize::from(to & 63)]));
            }
            return Ok(());
        }
        let from = squares[self.slot];
        for to in squares_of(quiet_targets(piece, from, occupied)) {
            squares[self.slot] = to;
            let after = (self.after).line(squares, last, live & !(between(from, to) | 1 << to))?;
            for (best, after) in negated.iter_mut().zip(after) {
                *best = after.wrapping_neg().max(*best);
            }
        }
        Ok(())
    }
}
