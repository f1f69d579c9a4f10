//! Positions as C programs pass them.

use endbase_core::{Color, Error, ErrorKind, Position, Result, Setup, Square};

/// White, Black, kings, queens, rooks, bishops, knights and pawns.
pub type Bitboards = [u64; 8];

/// An `en_passant` of 0 is none, since no pawn passes over a1.
#[inline(always)]
pub fn position(
    boards: Bitboards,
    clock: u32,
    en_passant: u32,
    white_to_move: bool,
) -> Result<Position> {
    let [white, black, kings, queens, rooks, bishops, knights, pawns] = boards;
    let mut setup = Setup::new(match white_to_move {
        true => Color::White,
        false => Color::Black,
    });
    setup.by_color = [white, black];
    setup.by_role = [pawns, knights, bishops, rooks, queens, kings];
    setup.clock = clock;
    setup.en_passant = match en_passant {
        // Many engines number "no square" 64.
        0 | 64 => None,
        1..64 => Some(Square::index(en_passant as usize)),
        _ => {
            let message = "the en passant square is off the board";
            return Err(Error::new(ErrorKind::IllegalPosition, message));
        }
    };
    Position::try_from(setup)
}

pub fn bitboards(position: &Position) -> Bitboards {
    let [white, black] = position.setup().by_color;
    let [pawns, knights, bishops, rooks, queens, kings] = position.setup().by_role;
    [white, black, kings, queens, rooks, bishops, knights, pawns]
}
