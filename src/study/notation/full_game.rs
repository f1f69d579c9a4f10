//! Positions of whole games, with castling, and where they enter the tables.

use shakmaty::fen::Fen;
use shakmaty::{CastlingMode, Chess, EnPassantMode, Position as _, PositionError, Role};

use crate::index::MAX_PIECES;
use crate::{Color, Error, ErrorKind, Position, Result, Setup, Square};

/// Reads a FEN, and forgives what board editors get wrong.
///
/// They leave `KQkq` on any position. So unless the game is known to be Chess960, or the rights
/// name files, a right counts only with king and rook on their first squares.
pub fn read_full_fen(text: &str, chess960: bool) -> Result<Chess> {
    let fen = text.trim().parse::<Fen>();
    let fen = fen.map_err(|error| Error::new(ErrorKind::BadFen, error.to_string()))?;
    let rights = text.split([' ', '_']).filter(|f| !f.is_empty()).nth(2);
    let names_files = rights.is_some_and(|rights| rights.contains(|c| !"KQkq-".contains(c)));
    let mode = CastlingMode::from_chess960(chess960 || names_files);
    let mut setup = fen.into_setup();
    if mode == CastlingMode::Standard {
        for color in shakmaty::Color::ALL {
            let home = shakmaty::Square::from_coords(shakmaty::File::E, color.backrank());
            if setup.board.king_of(color) != Some(home) {
                setup.castling_rights &= !shakmaty::Bitboard::from(color.backrank());
            }
        }
        setup.castling_rights &= shakmaty::Bitboard::CORNERS;
    }
    setup
        .position(mode)
        .or_else(PositionError::ignore_invalid_castling_rights)
        .or_else(PositionError::ignore_invalid_ep_square)
        .or_else(PositionError::ignore_too_much_material)
        .or_else(PositionError::ignore_impossible_check)
        .map_err(|error: PositionError<Chess>| {
            Error::new(ErrorKind::IllegalPosition, error.to_string())
        })
}

/// The same position for the tables, if any table could hold it.
pub fn table_position(game: &Chess) -> Option<Position> {
    let board = game.board();
    if board.occupied().count() > MAX_PIECES || game.castles().any() {
        return None;
    }
    let passed = game.ep_square(EnPassantMode::Legal);
    let setup = Setup {
        by_color: [board.white().0, board.black().0],
        by_role: Role::ALL.map(|role| board.by_role(role).0),
        turn: game.turn().fold_wb(Color::White, Color::Black),
        en_passant: passed.map(|square| Square::index(square.into())),
        clock: game.halfmoves(),
        move_number: game.fullmoves().get(),
    };
    Position::try_from(setup).ok()
}
