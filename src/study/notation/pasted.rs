//! Whatever people paste for a position or a game.

use std::borrow::Cow;

use endbase_core::chess::MAX_PIECES;
use endbase_core::chess::fen::{Fields, uncovered};
use endbase_core::{Error, ErrorKind, Position, Result};
use shakmaty::san::SanPlus;
use shakmaty::{Chess, Position as _};

use super::full_game::{self, read_full_fen, solvable_position, table_position};
use super::links::{in_link, is_link};
use super::titles::{is_position, without_title};
use super::{Letters, ReadError, excerpt};
use crate::pgn::Kind;
use crate::{History, pgn};

const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
/// The rules allow no game of more than 17,697.
const MAX_GAME_PLIES: usize = 20_000;

/// The main line of a game, with any number of pieces.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct MainLine {
    /// The FEN of the first position.
    pub start: String,
    /// The moves.
    pub moves: Vec<PlayedMove>,
}

/// One move of a [`MainLine`].
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct PlayedMove {
    /// Such as `b2g7`, or `0000` for a null move.
    pub uci: String,
    /// Such as `Qg7+`, or `--`.
    pub san: String,
    /// The FEN of the position after it.
    pub fen: String,
}

fn bad(message: String) -> Error {
    Error::new(ErrorKind::BadFen, message)
}

/// `text` without what surrounds the FEN and its moves.
fn unlinked(text: &str) -> Result<Cow<'_, str>> {
    let text = text.trim_start_matches('\u{feff}').trim();
    let unquoted = text.trim_matches(['"', '\'', '<', '>']);
    let text = match is_link(unquoted) {
        true => Cow::Owned(in_link(unquoted)?),
        false => Cow::Borrowed(text),
    };
    let bare = text.strip_prefix("position ").unwrap_or(&text).trim_start();
    Ok(match bare.strip_prefix("startpos") {
        Some(moves) => format!("{START} {moves}").into(),
        None => text,
    })
}

/// Calls `visit` with each position and move in `fields`, and gives the last position.
fn play_through(
    fields: &Fields,
    mut visit: impl FnMut(&Chess, Option<shakmaty::Move>),
) -> Result<Chess> {
    let (mut game, moves) = (
        read_full_fen(&fields.fen(), false)?,
        fields.moves.replace('_', " "),
    );
    for token in pgn::tokens(moves.as_bytes()) {
        let word = String::from_utf8_lossy(&moves.as_bytes()[token.span]);
        match token.kind {
            Kind::Move => {
                let (mv, after) = full_game::play(&game, &word, Letters::default())
                    .map_err(|error| bad(error.to_string()))?;
                visit(&game, mv);
                game = after;
            }
            Kind::StartVariation => return Err(bad("the moves have a variation".to_owned())),
            _ => {}
        }
    }
    Ok(game)
}

/// Reads what [`Position`] parses, and also a link to Lichess, chessdb or syzygy-tables.info. If
/// the word `moves` and moves in SAN or UCI follow, it gives the position after them. It keeps
/// castling rights, other than Chess960's, and tables refuse a position that has one.
///
/// ```
/// use endbase::study::notation::read_position;
///
/// let link = read_position("https://lichess.org/analysis/6k1/8/8/8/8/8/6Q1/K7_b_-_-_1_1")?;
/// assert_eq!(read_position("6k1/8/8/8/8/8/1Q6/K7 w - - 0 1 moves b2g2")?, link);
/// # Ok::<(), endbase::Error>(())
/// ```
pub fn read_position(text: &str) -> Result<Position> {
    Ok(*read_history(text)?.current())
}

/// Reads what [`read_position`] does, and keeps the positions that its moves pass through, from
/// where they enter the tables.
pub fn read_history(text: &str) -> Result<History> {
    let text = unlinked(text)?;
    let fields = Fields::read(&text)?;
    if !fields.says_moves || fields.moves.is_empty() {
        return fields.position_with_castling().map(History::new);
    }
    let mut history = None;
    let game = play_through(&fields, |before, _| {
        follow(&mut history, solvable_position(before))
    })?;
    follow(&mut history, solvable_position(&game));
    history.ok_or_else(|| uncovered(game.board().occupied().count()))
}

/// Adds the next position to `history`, or ends it where the game has none that can be answered.
fn follow(history: &mut Option<History>, next: Option<Position>) {
    match (history.as_mut(), next) {
        (Some(history), Some(position)) => history.push(position),
        (_, position) => *history = position.map(History::new),
    }
}

/// Reads a FEN to show on a board. With too many pieces for any table it drops the castling
/// rights, so that a probe gives the reason that matters.
pub fn read_board(fen: &str) -> Result<Position> {
    let fields = Fields::read(fen)?;
    match fields.position_with_castling() {
        Err(error) if error.kind() == ErrorKind::CastlingRights => {
            let board = fields.board()?;
            (board.piece_count() > MAX_PIECES)
                .then_some(board)
                .ok_or(error)
        }
        read => read,
    }
}

/// Reads a position as [`read_position`] does, or the first game of a PGN. A title above either
/// is passed over. A game may have 20,000 plies, with its variations.
///
/// ```
/// let game = endbase::study::notation::read_game("1. e4 (1. d4) c5 {Sicilian} *")?;
/// assert_eq!(game.moves[1].uci, "c7c5");
/// # Ok::<(), endbase::Error>(())
/// ```
pub fn read_game(text: &str) -> Result<MainLine> {
    let (mut start, mut moves) = (None, Vec::new());
    let mut note = |before: &Chess, mv| {
        start.get_or_insert_with(|| full_game::fen(before));
        moves.push(played_move(before, mv));
    };
    let text = without_title(text);
    let end = if is_position(text) {
        let text = unlinked(text)?.replace('_', " ");
        let fields = Fields::read(&text)?;
        check_length(fields.moves.as_bytes())?;
        play_through(&fields, note)?
    } else {
        let game = pgn::Games::new(text.as_bytes()).read()?;
        let game = game.ok_or_else(|| bad("there is no position and no game".to_owned()))?;
        check_length(&game.bytes)?;
        let replayed = pgn::replay(&game, Letters::default(), &mut note);
        let unread = |problem: pgn::Problem| bad(format!("line {}: {problem}", problem.line));
        replayed.map_err(unread)?.end
    };
    let start = start.unwrap_or_else(|| full_game::fen(&end));
    Ok(MainLine { start, moves })
}

fn check_length(game: &[u8]) -> Result<()> {
    let mut moves = pgn::tokens(game).filter(|token| token.kind == Kind::Move);
    match moves.nth(MAX_GAME_PLIES) {
        None => Ok(()),
        Some(_) => Err(bad(format!(
            "a game may have at most {MAX_GAME_PLIES} plies, with its variations"
        ))),
    }
}

/// Refuses a text with a game that [`read_game`] would find too long, and plays no move.
pub fn check_game_lengths(text: &str) -> Result<()> {
    let mut games = pgn::Games::new(text.as_bytes());
    while let Some(game) = games.read()? {
        check_length(&game.bytes)?;
    }
    Ok(())
}

fn played_move(before: &Chess, mv: Option<shakmaty::Move>) -> PlayedMove {
    let mut after = before.clone();
    let san = match mv {
        Some(mv) => SanPlus::from_move_and_play_unchecked(&mut after, mv).to_string(),
        None => {
            after = after.swap_turn().unwrap_or_else(|_| before.clone());
            "--".to_owned()
        }
    };
    let uci = |mv: shakmaty::Move| mv.to_uci(before.castles().mode()).to_string();
    PlayedMove {
        uci: mv.map_or("0000".to_owned(), uci),
        san,
        fen: full_game::fen(&after),
    }
}

/// Reads what follows UCI's `position`. It gives the game from where it entered the tables, or
/// `None` if it has not.
pub fn read_uci_position(text: &str, chess960: bool) -> Result<Option<History>, ReadError> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let mut parts = words.splitn(2, |&word| word == "moves");
    let mut game = match parts.next().unwrap_or_default() {
        ["startpos", ..] => Chess::default(),
        ["fen", fields @ ..] => read_full_fen(&fields.join(" "), chess960)
            .map_err(|error| ReadError::new(error.to_string()))?,
        _ => return Err(ReadError::new("a position starts with fen or startpos")),
    };
    let mut history = table_position(&game).map(History::new);
    for word in parts.next().unwrap_or_default() {
        let uci = word.parse::<shakmaty::uci::UciMove>().ok();
        let illegal = || ReadError::new(format!("{} is not a legal move", excerpt(word)));
        game = match uci.ok_or_else(illegal)? {
            shakmaty::uci::UciMove::Null => game.swap_turn().map_err(|_| illegal())?,
            uci => {
                game.play_unchecked(uci.to_move(&game).map_err(|_| illegal())?);
                game
            }
        };
        follow(&mut history, table_position(&game));
    }
    Ok(history)
}
