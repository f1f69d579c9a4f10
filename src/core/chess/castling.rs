//! The rights to castle. No table covers a position with one, but it can be solved.

use std::fmt;

use super::{Color, Move, Piece, Position, Role, Square, between, squares_of};

/// The rooks' corners, in the order of FEN's letters.
const CORNERS: [(char, u8); 4] = [('K', 7), ('Q', 0), ('k', 63), ('q', 56)];

/// A set of rights to castle, as in standard chess. It is written as in FEN, such as `Kq` or `-`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Castling(u8);

impl Castling {
    /// No right.
    pub const NONE: Self = Self(0);

    /// The rights of the rooks on `squares`, where a1 is bit 0. Only corners count.
    pub fn from_rooks(squares: u64) -> Self {
        let bit = |at: usize| ((squares >> CORNERS[at].1 & 1) as u8) << at;
        Self((0..CORNERS.len()).map(bit).sum())
    }

    /// The squares of the rooks that have a right.
    pub fn rooks(self) -> u64 {
        self.corners().map(|(_, square)| 1 << square).sum()
    }

    /// Whether nobody may castle.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    fn corners(self) -> impl Iterator<Item = (char, u8)> {
        let held = (0..CORNERS.len()).filter(move |at| self.0 >> at & 1 == 1);
        held.map(|at| CORNERS[at])
    }
}

impl fmt::Display for Castling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_empty() {
            true => f.write_str("-"),
            false => f.write_str(&String::from_iter(self.corners().map(|(letter, _)| letter))),
        }
    }
}

fn kings_home(color: Color) -> u8 {
    [4, 60][color as usize]
}

impl Position {
    /// The rights that are left. A position from `parse` or from a [`super::Setup`] has none.
    #[inline]
    pub fn castling(&self) -> Castling {
        self.1
    }

    /// The same position with those of `rights` whose king and rook stand at home.
    #[cold]
    pub fn with_castling(self, rights: Castling) -> Self {
        let rooks = Color::ALL.map(|color| self.rooks_at_home(color));
        Self(
            self.0,
            Castling::from_rooks(rights.rooks() & (rooks[0] | rooks[1])),
        )
    }

    /// The rooks on the first rank of `color`, if its king is at home.
    fn rooks_at_home(&self, color: Color) -> u64 {
        let home = kings_home(color);
        match self.board(Piece::king(color)) == 1 << home {
            true => self.board(Piece::new(color, Role::Rook)) & 0xff << (home & 56),
            false => 0,
        }
    }

    /// Each legal way to castle, as the king's move, with the position that it leads to.
    #[cold]
    pub(super) fn castling_moves(&self) -> Vec<(Move, Position)> {
        let (us, from) = (self.turn(), kings_home(self.turn()));
        let castle = |rook: u8| {
            let (passed, to) = match rook > from {
                true => (from + 1, from + 2),
                false => (from - 1, from - 2),
            };
            let step = |to| self.moved(Piece::king(us), from, to, None);
            if between(from, rook) & self.occupied() != 0
                || self.is_check()
                || step(passed).king_is_attacked(us)
            {
                return None;
            }
            let mut after = step(to);
            after.0.toggle(Piece::new(us, Role::Rook), rook);
            after.0.toggle(Piece::new(us, Role::Rook), passed);
            let mv = Move {
                from: Square::index(from.into()),
                to: Square::index(to.into()),
                promotion: None,
            };
            (!after.king_is_attacked(us)).then_some((mv, after))
        };
        let rooks = self.castling().rooks() & self.rooks_at_home(us);
        squares_of(rooks).filter_map(castle).collect()
    }
}
