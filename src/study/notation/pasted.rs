//! Whatever people paste for a position or a game.

use std::borrow::Cow;

use shakmaty::{Chess, Position as _};

use super::full_game::{self, read_full_fen, table_position};
use super::{Letters, ReadError, excerpt};
use crate::chess::fen::{Fields, uncovered};
use crate::study::History;
use crate::study::pgn::{self, Kind};
use crate::{Error, ErrorKind, Position, Result};

const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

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

fn is_link(text: &str) -> bool {
    let starts = [
        "http://",
        "https://",
        "www.",
        "lichess.org/",
        "syzygy-tables.info/",
    ];
    starts.iter().any(|start| text.starts_with(start))
}

/// Whether `text` has a board in it, or a link with one, however badly written.
pub(crate) fn looks_like_position(text: &str) -> bool {
    let slashes = |word: &str| word.matches('/').count() + word.matches("%2F").count();
    let mut words = text.split([' ', ',', ';', '\t']);
    words.any(|word| slashes(word) >= 7 || word == "startpos")
}

fn bad(message: String) -> Error {
    Error::new(ErrorKind::BadFen, message)
}

/// The position in a link's `fen` parameter, or at the end of its path.
fn in_link(link: &str) -> Result<String> {
    let link = link.split('#').next().unwrap_or(link);
    let (path, query) = link.split_once('?').unwrap_or((link, ""));
    let decoded = form_urlencoded::parse(path.as_bytes()).next();
    let path = decoded.map(|(path, _)| path).unwrap_or_default();
    let parts: Vec<&str> = path.trim_end_matches('/').split('/').collect();
    let parameter = |wanted: &str| {
        let mut pairs = form_urlencoded::parse(query.as_bytes());
        pairs.find_map(|(name, value)| (name == wanted).then_some(value))
    };
    let variants = [
        "atomic",
        "antichess",
        "crazyhouse",
        "kingOfTheHill",
        "threeCheck",
        "horde",
        "racingKings",
    ];
    let named = parameter("variant");
    let mut names = parts.iter().copied().chain(named.as_deref());
    if let Some(variant) = names.find(|name| variants.iter().any(|v| v.eq_ignore_ascii_case(name)))
    {
        return Err(bad(format!(
            "the link is for the variant {variant}, which no table covers"
        )));
    }
    if let Some(fen) = parameter("fen") {
        return Ok(fen.into_owned());
    }
    match parts.iter().position(|&part| part == "pgn") {
        Some(at) => Ok(format!(
            "startpos moves {}",
            parts[at + 1..].join("/").replace('_', " ")
        )),
        None if parts.len() > 8 => Ok(parts[parts.len() - 8..].join("/")),
        None => Err(bad(format!(
            "the link {} has no position in it: paste the FEN, or the link of an analysis board",
            excerpt(link)
        ))),
    }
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
    let (mut game, moves) = (read_full_fen(&fields.fen(), false)?, fields.moves);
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

/// Reads what [`Position`] parses, and also a link to Lichess or syzygy-tables.info. If the word
/// `moves` and moves in SAN or UCI follow, it gives the position after them.
///
/// ```
/// use endbase::study::notation::read_position;
///
/// let link = read_position("https://lichess.org/analysis/6k1/8/8/8/8/8/6Q1/K7_b_-_-_1_1")?;
/// assert_eq!(read_position("6k1/8/8/8/8/8/1Q6/K7 w - - 0 1 moves b2g2")?, link);
/// # Ok::<(), endbase::Error>(())
/// ```
pub fn read_position(text: &str) -> Result<Position> {
    let text = unlinked(text)?;
    let fields = Fields::read(&text)?;
    if !fields.says_moves || fields.moves.is_empty() {
        return fields.position();
    }
    let game = play_through(&fields, |_, _| {})?;
    table_position(&game).ok_or_else(|| uncovered(game.board().occupied().count()))
}

/// Reads a position as [`read_position`] does, or the first game of a PGN.
///
/// ```
/// let game = endbase::study::notation::read_game("1. e4 (1. d4) c5 {Sicilian} *")?;
/// assert_eq!(game.moves[1].uci, "c7c5");
/// # Ok::<(), endbase::Error>(())
/// ```
pub fn read_game(text: &str) -> Result<MainLine> {
    let mut played = Vec::new();
    let mut note = |before: &Chess, mv| played.push((before.clone(), mv));
    let text = text.trim_start_matches('\u{feff}').trim();
    let first_line = text.lines().next().unwrap_or_default();
    let is_position = is_link(text) || first_line.contains('/') || text.contains("startpos");
    let is_pgn = text.starts_with(['[', '{', ';', '%']) || text.starts_with("1.");
    let end = if is_position && !is_pgn {
        play_through(&Fields::read(&unlinked(text)?)?, note)?
    } else {
        let game = pgn::Games::new(text.as_bytes()).read()?;
        let game = game.ok_or_else(|| bad("there is no position and no game".to_owned()))?;
        let replayed = pgn::replay(&game, Letters::default(), &mut note);
        let unread = |problem: pgn::Problem| bad(format!("line {}: {problem}", problem.line));
        replayed.map_err(unread)?.end
    };
    let positions = || played.iter().map(|(before, _)| before).chain([&end]);
    let moves = played.iter().zip(positions().skip(1));
    Ok(MainLine {
        start: full_game::fen(positions().next().unwrap_or(&end)),
        moves: moves
            .map(|((before, mv), after)| played_move(before, *mv, after))
            .collect(),
    })
}

fn played_move(before: &Chess, mv: Option<shakmaty::Move>, after: &Chess) -> PlayedMove {
    let san = |mv| shakmaty::san::SanPlus::from_move(before.clone(), mv).to_string();
    let uci = |mv: shakmaty::Move| mv.to_uci(before.castles().mode()).to_string();
    PlayedMove {
        uci: mv.map_or("0000".to_owned(), uci),
        san: mv.map_or("--".to_owned(), san),
        fen: full_game::fen(after),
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
        match (&mut history, table_position(&game)) {
            (Some(history), Some(position)) => history.push(position),
            (_, position) => history = position.map(History::new),
        }
    }
    Ok(history)
}
