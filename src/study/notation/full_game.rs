//! Positions of whole games, with castling, and where they enter the tables.

use endbase_core::chess::MAX_PIECES;
use endbase_core::chess::fen::Fields;
use endbase_core::{
    Castling, Color, Error, ErrorKind, Move, Position, Result, Role, Setup, Square,
};
use shakmaty::fen::Fen;
use shakmaty::{
    Bitboard, CastlingMode, CastlingSide, Chess, EnPassantMode, Position as _, PositionError,
    PositionErrorKinds,
};

use super::{Letters, ReadError, excerpt, spelling};

/// Reads a FEN, and forgives what board editors get wrong.
///
/// They leave `KQkq` on any position. So a right needs king and rook on their usual squares, unless
/// the game is known to be Chess960, the rights name files, or they all fit a board too full for
/// the tables.
pub fn read_full_fen(text: &str, chess960: bool) -> Result<Chess> {
    let fen = text.trim().parse::<Fen>();
    let fen = fen.map_err(|error| Error::new(ErrorKind::BadFen, error.to_string()))?;
    let mut setup = fen.into_setup();
    let mut fields = text.split([' ', '_']).filter(|field| !field.is_empty());
    let rights = fields.nth(2).unwrap_or("-");
    let all_fit = || {
        let strict = setup.clone().position::<Chess>(CastlingMode::Chess960);
        let misfit = PositionErrorKinds::INVALID_CASTLING_RIGHTS;
        setup.board.occupied().count() > MAX_PIECES
            && !strict.is_err_and(|error| error.kinds().contains(misfit))
    };
    if !chess960 && rights.chars().all(|c| "KQkq-".contains(c)) && !all_fit() {
        setup.castling_rights = rights
            .chars()
            .filter_map(|c| usual_rook(c, &setup.board))
            .collect::<Bitboard>();
    }
    let mode = CastlingMode::detect(&setup);
    setup
        .position(mode)
        .or_else(PositionError::ignore_invalid_castling_rights)
        .or_else(PositionError::ignore_invalid_ep_square)
        .or_else(PositionError::ignore_too_much_material)
        .or_else(PositionError::ignore_impossible_check)
        .map_err(|error: PositionError<Chess>| {
            // Our own reasons are plainer.
            let ours = Fields::read(text).and_then(|fields| fields.board()).err();
            let ours = ours.filter(|it| it.kind() == ErrorKind::IllegalPosition);
            ours.unwrap_or_else(|| Error::new(ErrorKind::IllegalPosition, error.to_string()))
        })
}

/// The corner that `right` stands for, if the king is at home.
fn usual_rook(right: char, board: &shakmaty::Board) -> Option<shakmaty::Square> {
    use shakmaty::Square::*;
    let (king, rook) = match right {
        'K' => (E1, H1),
        'Q' => (E1, A1),
        'k' => (E8, H8),
        'q' => (E8, A8),
        _ => return None,
    };
    let color = shakmaty::Color::from_white(right.is_ascii_uppercase());
    (board.king_of(color) == Some(king)).then_some(rook)
}

pub fn fen(game: &Chess) -> String {
    Fen::from_position(game, EnPassantMode::Legal).to_string()
}

fn square(square: shakmaty::Square) -> Square {
    Square::index(square.into())
}

fn role(role: shakmaty::Role) -> Role {
    Role::index(role as usize - 1)
}

/// The same position for the tables, if any table could hold it.
pub fn table_position(game: &Chess) -> Option<Position> {
    solvable_position(game).filter(|position| position.castling().is_empty())
}

/// The same position with its rights, unless it has too many pieces or the rights are Chess960's.
pub fn solvable_position(game: &Chess) -> Option<Position> {
    let board = game.board();
    if board.occupied().count() > MAX_PIECES {
        return None;
    }
    let setup = Setup {
        by_color: [board.white().0, board.black().0],
        by_role: shakmaty::Role::ALL.map(|role| board.by_role(role).0),
        turn: game.turn().fold_wb(Color::White, Color::Black),
        en_passant: game.ep_square(EnPassantMode::Legal).map(square),
        clock: game.halfmoves(),
        move_number: game.fullmoves().get(),
    };
    let (position, rooks) = (
        Position::try_from(setup).ok()?,
        game.castles().castling_rights().0,
    );
    let position = match rooks {
        0 => position,
        _ => position.with_castling(Castling::from_rooks(rooks)),
    };
    (position.castling().rooks() == rooks).then_some(position)
}

/// The same move for the tables. Castling is the king's move.
pub fn table_move(mv: shakmaty::Move) -> Move {
    let to = match mv.castling_side() {
        Some(side) => shakmaty::Square::from_coords(side.king_to_file(), mv.to().rank()),
        None => mv.to(),
    };
    Move {
        from: square(mv.from().unwrap_or(mv.to())),
        to: square(to),
        promotion: mv.promotion().map(role),
    }
}

pub(super) fn castling_side(word: &str) -> Option<CastlingSide> {
    let mut signs = word.chars().filter(|c| c.is_alphanumeric());
    match signs.try_fold(0, |rings, sign| "0Oo".contains(sign).then_some(rings + 1))? {
        2 => Some(CastlingSide::KingSide),
        3 => Some(CastlingSide::QueenSide),
        _ => None,
    }
}

/// The legal moves that `word` may mean.
fn readings(game: &Chess, word: &str, letters: Letters) -> Vec<shakmaty::Move> {
    let legal = game.legal_moves();
    if let Some(side) = castling_side(word) {
        return legal
            .into_iter()
            .filter(|mv| mv.castling_side() == Some(side))
            .collect();
    }
    let named = |&mv: &shakmaty::Move| (role(mv.role()), table_move(mv));
    let places = spelling::fitting(word, letters, &legal.iter().map(named).collect::<Vec<_>>());
    let mut moves: Vec<_> = places.into_iter().map(|at| legal[at]).collect();
    // Only coordinates give castling as the king's move.
    let is_uci = |mv: &shakmaty::Move| {
        let bare: String = word.chars().filter(char::is_ascii_alphanumeric).collect();
        [CastlingMode::Standard, CastlingMode::Chess960]
            .iter()
            .any(|&mode| {
                let uci = mv.to_uci(mode).to_string();
                bare.strip_prefix('K')
                    .unwrap_or(&bare)
                    .eq_ignore_ascii_case(&uci)
            })
    };
    moves.retain(|mv| !mv.is_castle());
    if moves.is_empty() {
        moves.extend(legal.into_iter().filter(|mv| mv.is_castle() && is_uci(mv)));
    }
    moves
}

/// The move that `word` means, or `None` for a null move, and the position after it.
pub fn play(
    game: &Chess,
    word: &str,
    letters: Letters,
) -> Result<(Option<shakmaty::Move>, Chess), ReadError> {
    let unread = |why: &str| {
        let (word, number) = (excerpt(word), game.fullmoves());
        ReadError::new(format!("{word} {why} at move {number}"))
    };
    if crate::pgn::is_null_move(word.as_bytes()) {
        let after = game.clone().swap_turn();
        return Ok((None, after.map_err(|_| unread("passes while in check"))?));
    }
    match readings(game, word, letters)[..] {
        [] => Err(unread("is not a legal move")),
        [mv] => {
            let mut after = game.clone();
            after.play_unchecked(mv);
            Ok((Some(mv), after))
        }
        ref several => {
            let name = |&mv| shakmaty::san::San::from_move(game, mv).to_string();
            let names: Vec<String> = several.iter().map(name).collect();
            Err(unread(&format!("could be {}", names.join(" or "))))
        }
    }
}

/// A language in whose letters `word` is a legal move.
pub fn language_of(game: &Chess, word: &str) -> Option<&'static str> {
    let mut known = Letters::known();
    let (code, _) = known.find(|&(_, letters)| readings(game, word, letters).len() == 1)?;
    Some(code)
}
