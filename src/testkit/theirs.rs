//! Our positions as shakmaty's.

use endbase::{Color, Setup};
use shakmaty::{Bitboard, Board, ByColor, ByRole, CastlingMode, Chess, FromSetup, PositionError};

/// The position, if shakmaty too holds it to be legal.
pub fn position(setup: &Setup) -> Option<Chess> {
    let [pawn, knight, bishop, rook, queen, king] = setup.by_role.map(Bitboard);
    let [white, black] = setup.by_color.map(Bitboard);
    let board = Board::try_from_bitboards(
        ByRole {
            pawn,
            knight,
            bishop,
            rook,
            queen,
            king,
        },
        ByColor { black, white },
    );
    let setup = shakmaty::Setup {
        board: board.ok()?,
        turn: shakmaty::Color::from_white(setup.turn == Color::White),
        ep_square: setup
            .en_passant
            .map(|square| shakmaty::Square::new(square as u32)),
        ..shakmaty::Setup::empty()
    };
    Chess::from_setup(setup, CastlingMode::Standard)
        .or_else(PositionError::ignore_impossible_check)
        .or_else(PositionError::ignore_too_much_material)
        .ok()
}
