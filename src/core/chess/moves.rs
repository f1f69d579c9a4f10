//! Forward move generation. It shares nothing with the solver's kernels, so each checks the other.

use std::ops::ControlFlow;

use super::position::BACK_RANKS;
use super::{Color, Move, Piece, Position, Role, Square, attacks, squares_of};

/// What `role` may turn into on square `to`.
#[inline]
fn promotions(role: Role, to: u8) -> &'static [Option<Role>] {
    match role == Role::Pawn && BACK_RANKS >> to & 1 == 1 {
        true => &[
            Some(Role::Queen),
            Some(Role::Rook),
            Some(Role::Bishop),
            Some(Role::Knight),
        ],
        false => &[None],
    }
}

/// One rank ahead for `color`.
#[inline]
fn advance(board: u64, color: Color) -> u64 {
    match color {
        Color::White => board << 8,
        Color::Black => board >> 8,
    }
}

#[inline]
fn square(number: u8) -> Square {
    Square::index(number.into())
}

impl Position {
    /// Calls `visit` with each legal move and the position that it leads to, until it breaks.
    #[inline]
    pub fn try_each_move<B>(
        &self,
        mut visit: impl FnMut(Move, &Position) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let us = self.turn();
        for role in Role::ALL {
            let piece = Piece::new(us, role);
            for from in squares_of(self.board(piece)) {
                for to in squares_of(self.targets(piece, from)) {
                    for &promotion in promotions(role, to) {
                        let after = self.moved(piece, from, to, promotion);
                        if !after.king_is_attacked(us) {
                            let (from, to) = (square(from), square(to));
                            visit(
                                Move {
                                    from,
                                    to,
                                    promotion,
                                },
                                &after,
                            )?;
                        }
                    }
                }
            }
        }
        if !self.castling().is_empty() {
            for (mv, after) in self.castling_moves() {
                visit(mv, &after)?;
            }
        }
        ControlFlow::Continue(())
    }

    /// Calls `visit` with the position after each legal capture other than en passant, until it
    /// breaks.
    #[inline]
    pub(crate) fn try_each_capture(
        &self,
        mut visit: impl FnMut(&Position) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let us = self.turn();
        let prey = self.0.by_color[!us as usize] & !self.0.by_role[Role::King as usize];
        for to in squares_of(prey) {
            for from in self.attackers(us, to) {
                let holds = |role: Role| self.0.by_role[role as usize] >> from & 1;
                let number: u64 = Role::ALL.map(|it| it as u64 * holds(it)).iter().sum();
                let piece = Piece::new(us, Role::index(number as usize));
                for &promotion in promotions(piece.role, to) {
                    let after = self.moved(piece, from, to, promotion);
                    if !after.king_is_attacked(us) {
                        visit(&after)?;
                    }
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// Each legal move, with the position that it leads to.
    pub fn successors(&self) -> Vec<(Move, Position)> {
        let mut found = Vec::with_capacity(32);
        let _ = self.try_each_move(|mv, after| {
            found.push((mv, *after));
            ControlFlow::<()>::Continue(())
        });
        found
    }

    /// The position after `mv`, if it is legal.
    pub fn play(&self, mv: Move) -> Option<Position> {
        self.try_each_move(|legal, after| match legal == mv {
            true => ControlFlow::Break(*after),
            false => ControlFlow::Continue(()),
        })
        .break_value()
    }

    /// Whether the side to move has a legal move.
    pub fn has_move(&self) -> bool {
        self.try_each_move(|_, _| ControlFlow::Break(())).is_break()
    }

    /// Whether the side to move is in check, and has no move.
    pub fn is_checkmate(&self) -> bool {
        self.is_check() && !self.has_move()
    }

    /// Whether the side to move has no move, and is not in check.
    pub fn is_stalemate(&self) -> bool {
        !self.is_check() && !self.has_move()
    }

    /// The positions after each legal en passant capture.
    #[doc(hidden)]
    pub fn en_passant_captures(&self) -> impl Iterator<Item = Position> {
        let us = self.turn();
        let pawn = Piece::new(us, Role::Pawn);
        self.en_passant().into_iter().flat_map(move |to| {
            let capturers = attacks(Piece::new(!us, Role::Pawn), to as u8, 0) & self.board(pawn);
            squares_of(capturers)
                .map(move |from| self.moved(pawn, from, to as u8, None))
                .filter(move |after| !after.king_is_attacked(us))
        })
    }

    #[inline]
    pub(super) fn drop_idle_en_passant(&mut self) {
        let Some(passed) = self.en_passant() else {
            return;
        };
        let (us, bit) = (self.turn(), passed.bitboard().0);
        let follows_double_push = passed.relative_to(us).rank() == cozy_chess::Rank::Sixth
            && self.board(Piece::new(!us, Role::Pawn)) & advance(bit, !us) != 0
            && self.occupied() & (bit | advance(bit, us)) == 0;
        if !follows_double_push || self.en_passant_captures().next().is_none() {
            self.0.en_passant = None;
        }
    }

    #[inline]
    fn targets(&self, piece: Piece, from: u8) -> u64 {
        let (us, empty) = (piece.color, !self.occupied());
        let attacked = attacks(piece, from, !empty);
        if !piece.is_pawn() {
            return attacked & !self.0.by_color[us as usize];
        }
        let third_rank = cozy_chess::Rank::Third.relative_to(us).bitboard().0;
        let single = advance(1 << from, us) & empty;
        let double = advance(single & third_rank, us) & empty;
        let passed = self.en_passant().map_or(0, |square| square.bitboard().0);
        single | double | attacked & (self.0.by_color[!us as usize] | passed)
    }

    #[inline]
    pub(super) fn moved(
        &self,
        piece: Piece,
        from: u8,
        to: u8,
        promotion: Option<Role>,
    ) -> Position {
        let us = piece.color;
        let mut taken = self.occupied() & 1 << to;
        if piece.is_pawn() && self.en_passant() == Some(square(to)) {
            taken = advance(1 << to, !us);
        }
        let mut setup = self.0;
        setup.by_color[!us as usize] &= !taken;
        setup.by_role = setup.by_role.map(|board| board & !taken);
        setup.toggle(piece, from);
        setup.toggle(Piece::new(us, promotion.unwrap_or(piece.role)), to);
        setup.turn = !us;
        setup.move_number = setup.move_number.saturating_add(us as u32);
        setup.clock = match piece.is_pawn() || taken != 0 {
            true => 0,
            false => setup.clock.saturating_add(1),
        };
        let double_push = piece.is_pawn() && from.abs_diff(to) == 16;
        setup.en_passant = double_push.then(|| square((from + to) / 2));
        let mut after = Position::trusting(setup);
        if !self.castling().is_empty() {
            after = after.with_castling(self.castling());
        }
        if double_push {
            after.drop_idle_en_passant();
        }
        after
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Castling;

    fn perft(position: &Position, depth: u32) -> usize {
        let successors = position.successors();
        match depth {
            1 => successors.len(),
            _ => successors
                .iter()
                .map(|(_, next)| perft(next, depth - 1))
                .sum(),
        }
    }

    /// The counts are from the Chess Programming Wiki and Andrew Wagner's promotion test.
    #[test]
    fn published_move_counts_hold() {
        for (fen, depth, leaves) in [
            ("8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w", 5, 674_624),
            ("n1n5/PPPk4/8/8/8/8/4Kppp/5N1N b", 4, 182_838),
        ] {
            assert_eq!(perft(&fen.parse().unwrap(), depth), leaves, "{fen}");
        }
    }

    /// The counts are those of the Chess Programming Wiki's positions 2, 4 and 5.
    #[test]
    fn published_move_counts_hold_with_castling() {
        for (board, rooks, leaves) in [
            (
                "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w",
                u64::MAX,
                97_862,
            ),
            (
                "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w",
                u64::MAX,
                9_467,
            ),
            (
                "rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w",
                0xff,
                62_379,
            ),
        ] {
            let position: Position = board.parse().unwrap();
            let position = position.with_castling(Castling::from_rooks(rooks));
            assert_eq!(perft(&position, 3), leaves, "{board}");
        }
    }
}
