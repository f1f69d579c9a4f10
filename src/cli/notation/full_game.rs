//! Positions of whole games, with castling, and where they enter the tables.

use anyhow::anyhow;
use endbase::index::MAX_PIECES;
use endbase::{Color, Position, Setup, Square};
use shakmaty::fen::Fen;
use shakmaty::{CastlingMode, Chess, EnPassantMode, Position as _, PositionError, Role};

/// Reads the FEN of standard chess or Chess960, and forgives what board editors get wrong.
pub fn read_full_fen(text: &str) -> anyhow::Result<Chess> {
    let fen: Fen = text.trim().parse()?;
    fen.into_position(CastlingMode::Chess960)
        .or_else(PositionError::ignore_invalid_castling_rights)
        .or_else(PositionError::ignore_invalid_ep_square)
        .or_else(PositionError::ignore_too_much_material)
        .or_else(PositionError::ignore_impossible_check)
        .map_err(|error: PositionError<Chess>| anyhow!("{error}"))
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
