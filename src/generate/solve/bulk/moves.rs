//! The best move in each cell of a line or a block, for a side to move that DTM does not store.
//!
//! A move of any piece but the last leads from one line of 64 cells to another, so it is tried for
//! all of them at once.

use endbase_core::chess::{attacks, between, legal_squares, squares_of, squares_where};
use endbase_core::index::{Layout, Squares};
use endbase_core::{Color, Piece, Position, Result, Role, Setup};

use super::captures::Captures;
use super::table::best_move;
use super::{Lookup, Reader};
use crate::solve::geometry::{PROMOTIONS, ahead, is_back_rank};
use crate::solve::score::{self, NONE, Score, Scores};

/// What becomes of the promotions without capture, which lead to four more large endings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Promotions {
    Searched,
    /// Each counts as the worst of moves.
    LeftOut,
}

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

/// The moves of one side, with the pawns on given squares.
struct Moves<'a> {
    reader: &'a Reader<'a>,
    side: Color,
    pieces: &'a [Piece],
    captures: Captures<'a>,
    movers: Vec<Mover<'a>>,
    invites_en_passant: bool,
    promotions: Promotions,
}

impl Moves<'_> {
    fn position(&self, mut squares: Squares, column: u8) -> Position {
        squares[self.pieces.len() - 1] = column;
        Position::trusting(Setup::placing(self.pieces, &squares, self.side))
    }

    fn search(&self, position: &Position) -> Result<Score> {
        let counts = |it: &Position| (it.piece_count(), it.material().pawn_count());
        let (pieces, pawns) = counts(position);
        best_move(position, |after| match self.promotions {
            Promotions::LeftOut if counts(after) == (pieces, pawns.wrapping_sub(1)) => {
                Ok(score::loss(0))
            }
            _ => self.reader.score(after).map(score::before_move),
        })
    }

    /// The scores with the last piece on each of the `legal` squares, and `NONE` elsewhere.
    fn best(&self, squares: Squares, legal: u64) -> Result<Scores> {
        let (mut best, mut negated) = ([NONE; 64], [NONE; 64]);
        if !self.invites_en_passant {
            (self.captures).raise(self.pieces, &squares, legal, &mut best)?;
            for mover in &self.movers {
                mover.raise(self.pieces, squares, legal, &mut negated)?;
            }
            for (best, negated) in best.iter_mut().zip(negated) {
                *best = score::before_move(negated.wrapping_neg()).max(*best);
            }
        }
        // What is left has no move, or one that no cell tells the score of.
        for column in squares_of(legal & squares_where(&best, |score| score == NONE)) {
            best[usize::from(column)] = self.search(&self.position(squares, column))?;
        }
        Ok(best)
    }
}

impl Reader<'_> {
    /// The DTM scores of the block with the outer `squares`. A cell that is not live gets `NONE`.
    pub(super) fn best_moves(
        &self,
        side: Color,
        layout: &Layout,
        mut squares: Squares,
    ) -> Result<[Scores; 64]> {
        let (live, mut best) = (layout.live_cells(&squares, side), [[NONE; 64]; 64]);
        if live != [0; 64] {
            let moves = self.moves(side, layout.pieces(), &squares, Promotions::Searched)?;
            for (line, best) in best.iter_mut().enumerate().filter(|it| live[it.0] != 0) {
                squares[layout.pieces().len() - 2] = line as u8;
                *best = moves.best(squares, live[line])?;
            }
        }
        Ok(best)
    }

    /// Likewise with piece `slot`, which is no pawn, on each of the `empty` squares. A piece that is
    /// `None` has been captured.
    pub(super) fn best_moves_along(
        &self,
        side: Color,
        pieces: &[Option<Piece>; 8],
        squares: &Squares,
        slot: usize,
        empty: u64,
        promotions: Promotions,
    ) -> Result<Scores> {
        let (mut present, mut placed) = (Vec::with_capacity(8), [0; 8]);
        for at in (0..8).filter(|&at| at != slot).chain([slot]) {
            if let Some(piece) = pieces[at] {
                placed[present.len()] = squares[at];
                present.push(piece);
            }
        }
        match empty & legal_squares(&present, &placed, side) {
            0 => Ok([NONE; 64]),
            legal => (self.moves(side, &present, &placed, promotions)?).best(placed, legal),
        }
    }

    fn moves<'a>(
        &'a self,
        side: Color,
        pieces: &'a [Piece],
        squares: &Squares,
        promotions: Promotions,
    ) -> Result<Moves<'a>> {
        Ok(Moves {
            reader: self,
            side,
            pieces,
            captures: self.captures(side, pieces, squares)?,
            movers: self.movers(side, pieces, squares, promotions)?,
            invites_en_passant: invites_en_passant(side, pieces, squares),
            promotions,
        })
    }

    fn movers(
        &self,
        side: Color,
        pieces: &[Piece],
        outer: &Squares,
        promotions: Promotions,
    ) -> Result<Vec<Mover<'_>>> {
        let mut movers = Vec::new();
        for (slot, piece) in pieces.iter().enumerate().filter(|it| it.1.color == side) {
            let promotes = piece.is_pawn() && is_back_rank(ahead(outer[slot], side));
            let roles = match (promotes, promotions) {
                (false, _) => std::slice::from_ref(&piece.role),
                (true, Promotions::Searched) => &PROMOTIONS,
                (true, Promotions::LeftOut) => &[],
            };
            for &role in roles {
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
