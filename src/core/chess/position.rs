//! A legal position.

use cozy_chess::{get_bishop_rays, get_rook_rays};

use super::{Castling, Color, Material, Piece, Role, Square, attacks, between, squares_of};
use crate::{Error, ErrorKind, Result};

pub(super) const BACK_RANKS: u64 = 0xff00_0000_0000_00ff;

/// A board as an engine holds it, not yet checked. Bit 0 is a1 and bit 63 is h8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Setup {
    /// White's pieces, then Black's.
    pub by_color: [u64; 2],
    /// Pawns, knights, bishops, rooks, queens, kings.
    pub by_role: [u64; 6],
    /// The side to move.
    pub turn: Color,
    /// The square that a pawn has just passed over.
    pub en_passant: Option<Square>,
    /// Plies since the last capture or pawn move.
    pub clock: u32,
    /// FEN's last field. No value depends on it.
    pub move_number: u32,
}

impl Setup {
    /// An empty board.
    pub fn new(turn: Color) -> Self {
        Self {
            by_color: [0; 2],
            by_role: [0; 6],
            turn,
            en_passant: None,
            clock: 0,
            move_number: 1,
        }
    }

    /// `pieces` on `squares`, pair by pair.
    #[inline]
    #[doc(hidden)]
    pub fn placing(pieces: &[Piece], squares: &[u8], turn: Color) -> Self {
        let mut setup = Self::new(turn);
        for (&piece, &square) in pieces.iter().zip(squares) {
            setup.toggle(piece, square);
        }
        setup
    }

    /// Puts `piece` on `square`, which is empty.
    pub fn put(&mut self, piece: Piece, square: Square) {
        self.toggle(piece, square as u8);
    }

    #[inline]
    pub(super) fn toggle(&mut self, piece: Piece, square: u8) {
        self.by_color[piece.color as usize] ^= 1 << square;
        self.by_role[piece.role as usize] ^= 1 << square;
    }
}

/// A position that tables can answer, given few enough pieces and no castling rights.
///
/// It has one king a side, no pawn on a back rank, and the side that is not to move is not in
/// check. It need not be reachable in a game.
///
/// ```
/// let position: endbase::Position = "K3r3/8/5k2/Q7/8/8/8/8 w".parse()?;
/// assert_eq!(position.material().to_string(), "KQvKR");
/// # Ok::<(), endbase::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Position(pub(super) Setup, pub(super) Castling);

impl TryFrom<Setup> for Position {
    type Error = Error;

    /// An en passant square is dropped unless the capture is legal.
    #[inline(always)]
    fn try_from(setup: Setup) -> Result<Self> {
        let illegal = |why: &'static str| Err(Error::new(ErrorKind::IllegalPosition, why));
        let mut position = Self::trusting(setup);
        let [white, black] = setup.by_color;
        let (mut any, mut twice) = (0, white & black);
        for board in setup.by_role {
            twice |= any & board;
            any |= board;
        }
        if twice != 0 || any != white | black {
            return illegal("the bitboards disagree about what stands on a square");
        }
        let has_king = |color| position.board(Piece::king(color)).is_power_of_two();
        if !has_king(Color::White) || !has_king(Color::Black) {
            return illegal("each side needs exactly one king");
        }
        if setup.by_role[Role::Pawn as usize] & BACK_RANKS != 0 {
            return illegal("a pawn stands on the first or last rank");
        }
        if position.king_is_attacked(!setup.turn) {
            return illegal(position.why_not_its_turn());
        }
        position.drop_idle_en_passant();
        Ok(position)
    }
}

impl Position {
    /// For callers that know `setup` to be legal.
    #[inline]
    #[doc(hidden)]
    pub fn trusting(setup: Setup) -> Self {
        Self(setup, Castling::NONE)
    }

    /// Its bitboards and counters.
    #[inline]
    pub fn setup(&self) -> &Setup {
        &self.0
    }

    /// The side to move.
    #[inline]
    pub fn turn(&self) -> Color {
        self.0.turn
    }

    /// Set only where the capture is legal.
    #[inline]
    pub fn en_passant(&self) -> Option<Square> {
        self.0.en_passant
    }

    /// Plies since the last capture or pawn move.
    #[inline]
    pub fn clock(&self) -> u32 {
        self.0.clock
    }

    /// The same position, `clock` plies after the last capture or pawn move.
    pub fn with_clock(mut self, clock: u32) -> Self {
        self.0.clock = clock;
        self
    }

    pub(crate) fn without_counters(mut self) -> Self {
        (self.0.clock, self.0.move_number) = (0, 1);
        self
    }

    #[doc(hidden)]
    pub fn without_en_passant(mut self) -> Self {
        self.0.en_passant = None;
        self
    }

    /// The squares of all pieces, with a1 as bit 0.
    #[inline]
    pub fn occupied(&self) -> u64 {
        self.0.by_color[0] | self.0.by_color[1]
    }

    /// The squares on which `piece` stands.
    #[inline]
    pub fn board(&self, piece: Piece) -> u64 {
        self.0.by_color[piece.color as usize] & self.0.by_role[piece.role as usize]
    }

    /// What stands on `square`.
    #[inline]
    pub fn piece_on(&self, square: Square) -> Option<Piece> {
        let holds = |board: &u64| board >> square as u8 & 1 == 1;
        let color = Color::index(self.0.by_color.iter().position(holds)?);
        let role = Role::index(self.0.by_role.iter().position(holds)?);
        Some(Piece::new(color, role))
    }

    /// Every piece with its square, from a1 to h8.
    pub fn pieces(&self) -> impl Iterator<Item = (Piece, Square)> {
        let squares = squares_of(self.occupied()).map(|square| Square::index(square.into()));
        squares.filter_map(|square| Some((self.piece_on(square)?, square)))
    }

    /// The number of pieces, kings included.
    #[inline]
    pub fn piece_count(&self) -> usize {
        self.occupied().count_ones() as usize
    }

    /// The pieces of each side, without their squares.
    #[inline]
    pub fn material(&self) -> Material {
        Material::of_few(&self.0.by_role, self.0.by_color[Color::Black as usize])
            .unwrap_or_else(|| self.crowded_material())
    }

    #[cold]
    fn crowded_material(&self) -> Material {
        Material::from_counts(|piece| self.board(piece).count_ones())
    }

    /// Whether the side to move is in check.
    pub fn is_check(&self) -> bool {
        self.king_is_attacked(self.turn())
    }

    /// Changing the side to move is no cure for the first two.
    #[cold]
    fn why_not_its_turn(self) -> &'static str {
        let king = Piece::king(Color::White);
        let reach = attacks(king, self.board(king).trailing_zeros() as u8, 0);
        if reach & self.board(Piece::king(Color::Black)) != 0 {
            "the kings stand next to each other"
        } else if self.is_check() {
            "both kings are in check"
        } else {
            "the side that is not to move is in check"
        }
    }

    /// The pieces of `color` that attack `target`. Sliders are seldom in line with it, and their
    /// table of attacks would crowd a model out of the cache.
    #[inline(always)]
    pub(super) fn attackers(&self, color: Color, target: u8) -> impl Iterator<Item = u8> {
        let square = Square::index(usize::from(target & 63));
        let reach = |role| attacks(Piece::new(!color, role), target, 0);
        let [pawns, knights, bishops, rooks, queens, kings] = self.0.by_role;
        let leapers =
            reach(Role::Pawn) & pawns | reach(Role::Knight) & knights | reach(Role::King) & kings;
        let in_line = get_bishop_rays(square).0 & (bishops | queens)
            | get_rook_rays(square).0 & (rooks | queens);
        let occupied = self.occupied();
        squares_of((leapers | in_line) & self.0.by_color[color as usize])
            .filter(move |&from| between(from, target) & occupied == 0)
    }

    #[inline(always)]
    pub(super) fn king_is_attacked(&self, color: Color) -> bool {
        let king = self.board(Piece::king(color)).trailing_zeros() as u8;
        self.attackers(!color, king).next().is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn material_counts_each_piece_and_never_carries_into_another() {
        for pawns in [0, 1, 14, 15, 16, 24] {
            let mut setup = Setup::new(Color::White);
            setup.put(Piece::new(Color::Black, Role::Rook), Square::A8);
            for square in 8..8 + pawns {
                setup.put(Piece::new(Color::White, Role::Pawn), Square::index(square));
            }
            let material = Position::trusting(setup).material();
            let count = |color, role| material.count(Piece::new(color, role));
            assert_eq!(count(Color::White, Role::Pawn), pawns.min(15));
            assert_eq!(count(Color::Black, Role::Rook), 1);
            assert_eq!(count(Color::White, Role::Knight), 0);
        }
    }
}
