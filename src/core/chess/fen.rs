//! FEN, read as people paste it and written by the standard.

use std::fmt;
use std::str::FromStr;

use super::{Castling, Color, MAX_PIECES, Piece, Position, Role, Setup, Square};
use crate::{Error, ErrorKind, Result};

const CHESS960: &str =
    "castling as in Chess960 is not covered: write - for the rights if they are gone";

/// The text of a position on one line of a file, or `None` for a blank line or a comment.
pub fn position_text(line: &str) -> Option<&str> {
    let text = line.trim_start_matches('\u{feff}').trim();
    let is_comment = ["#", ";", "%", "//"]
        .iter()
        .any(|mark| text.starts_with(mark));
    (!text.is_empty() && !is_comment).then_some(text)
}

fn bad(message: impl Into<std::borrow::Cow<'static, str>>) -> Error {
    Error::new(ErrorKind::BadFen, message)
}

/// Shortens `text` for a message, which may end up in a log.
fn excerpt(text: &str) -> String {
    format!("{:?}", text.chars().take(24).collect::<String>())
}

/// Takes off a PGN tag, quotation marks, or a label such as `FEN:` and UCI's `position fen`.
fn unwrapped(text: &str) -> &str {
    let mut text = text.trim_start_matches('\u{feff}').trim();
    for label in ["position ", "fen ", "fen:", "fen="] {
        let parts = text.split_at_checked(label.len());
        if let Some((_, rest)) = parts.filter(|(start, _)| start.eq_ignore_ascii_case(label)) {
            text = rest.trim_start();
        }
    }
    match text.starts_with(['[', '"']) {
        true => text.split('"').nth(1).unwrap_or(text),
        false => text.trim_matches(['\'', '`', '“', '”', '‘', '’']),
    }
}

fn read_board(field: &str, setup: &mut Setup) -> Result<()> {
    let ranks: Vec<&str> = field.trim_end_matches('/').split('/').collect();
    if ranks.len() != 8 {
        return Err(bad(format!(
            "a board has 8 ranks, and {} has {}",
            excerpt(field),
            ranks.len()
        )));
    }
    for (rank, text) in ranks.iter().rev().enumerate() {
        let mut file = 0;
        for letter in text.chars() {
            if let Some(empty @ 1..=8) = letter.to_digit(10) {
                file += empty as usize;
                continue;
            }
            let piece = Piece::from_letter(letter)
                .ok_or_else(|| bad(format!("{letter:?} on rank {} is not a piece", rank + 1)))?;
            if file < 8 {
                setup.put(piece, Square::index(rank * 8 + file));
            }
            file += 1;
        }
        if file != 8 {
            return Err(bad(format!("rank {} has {file} squares, not 8", rank + 1)));
        }
    }
    Ok(())
}

/// The letters in `field` whose rights could ever be used.
///
/// Board editors leave `KQkq` on any position. So a right needs king and rook on their usual
/// squares, unless it names a file or every right in the field fits Chess960.
fn usable_rights(field: &str, position: &Position) -> Vec<char> {
    let fits = |letter: char, chess960: bool| {
        let (color, rank) = match letter.is_ascii_uppercase() {
            true => (Color::White, 0),
            false => (Color::Black, 56),
        };
        let on_rank = |role| (position.board(Piece::new(color, role)) >> rank) as u8;
        let (king, rooks) = (on_rank(Role::King), on_rank(Role::Rook));
        let (homes, files) = match letter.to_ascii_lowercase() {
            'k' if chess960 => (0x7e, !king.wrapping_sub(1)),
            'q' if chess960 => (0x7e, king.wrapping_sub(1)),
            'k' => (0x10, 0x80),
            'q' => (0x10, 0x01),
            file => (0x7e, 1 << (file as u8 - b'a')),
        };
        king & homes != 0 && rooks & files != 0
    };
    let rights = || field.chars().filter(char::is_ascii_alphabetic);
    let chess960 = rights().all(|letter| fits(letter, true));
    rights().filter(|&letter| fits(letter, chess960)).collect()
}

/// The rights that `letters` give, unless one of them is only Chess960's.
fn standard_rights(letters: &[char], position: &Position) -> Option<Castling> {
    let corner = |letter: &char| {
        let file = match letter.to_ascii_lowercase() {
            'k' | 'h' => 7,
            'q' | 'a' => 0,
            _ => return None,
        };
        Some(1 << (file + if letter.is_ascii_uppercase() { 0 } else { 56 }))
    };
    let rooks = (letters.iter()).try_fold(0, |rooks, letter| Some(rooks | corner(letter)?))?;
    let rights = Castling::from_rooks(rooks);
    (position.with_castling(rights).castling() == rights).then_some(rights)
}

/// Dropping the rights is no cure where there are too many `pieces`.
#[cold]
pub fn castling_error(pieces: usize) -> Error {
    let message = match pieces > MAX_PIECES {
        true => Error::too_many_pieces(pieces, MAX_PIECES).to_string(),
        false => "tables do not cover castling: write - for the rights if they are gone".into(),
    };
    Error::new(ErrorKind::CastlingRights, message)
}

/// Why no table has a position with castling rights or with too many `pieces`.
pub fn uncovered(pieces: usize) -> Error {
    match pieces > MAX_PIECES {
        true => Error::too_many_pieces(pieces, MAX_PIECES),
        false => castling_error(pieces),
    }
}

fn read_count(name: &str, field: &str) -> Result<u32> {
    match !field.is_empty() && field.bytes().all(|byte| byte.is_ascii_digit()) {
        true => Ok(field.parse().unwrap_or(u32::MAX)),
        false if field == "-" => Ok(0),
        false => Err(bad(format!(
            "the {name} is {}, not a number",
            excerpt(field)
        ))),
    }
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || c == '_'
}

/// The first word of `text`, which a semicolon also ends, and the rest.
fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start_matches(is_separator);
    text.split_at(
        text.find(|c| is_separator(c) || c == ';')
            .unwrap_or(text.len()),
    )
}

/// Whether `word` is written like a move or its number. EPD's comments `c0` to `c9` are not.
fn is_like_move(word: &str) -> bool {
    let unnumbered = word.trim_start_matches(|c: char| c.is_ascii_digit());
    if let Some(rest) = unnumbered.strip_prefix('.').filter(|_| unnumbered != word) {
        return !rest.starts_with(|c: char| c.is_ascii_digit());
    }
    match word
        .trim_end_matches(|c| "+#!?,=QRBNqrbn".contains(c))
        .as_bytes()
    {
        [b'c', _] => false,
        [start @ .., b'a'..=b'h', b'1'..=b'8'] => {
            start.len() <= 4
                && start
                    .iter()
                    .all(|byte| b"KQRBNabcdefgh12345678x-".contains(byte))
        }
        word => word.starts_with(b"O-O"),
    }
}

/// Reads the clock and move number from EPD's `hmvc` and `fmvn`.
fn read_operations(text: &str, setup: &mut Setup) -> Result<()> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let ends_operation = |c: char| {
        is_quoted ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        c == ';' && !is_quoted
    };
    for operation in text.split(ends_operation) {
        match first_word(operation) {
            ("hmvc", rest) => setup.clock = read_count("clock", first_word(rest).0)?,
            ("fmvn", rest) => setup.move_number = read_count("move number", first_word(rest).0)?,
            (word, _) if word.starts_with('#') => break,
            _ => {}
        }
    }
    Ok(())
}

/// A FEN or EPD whose syntax has been read. Its board is not yet checked.
pub struct Fields<'a> {
    setup: Setup,
    castling: &'a str,
    /// The moves that follow it.
    pub moves: &'a str,
    /// Whether the word `moves` comes before them. Without it they may be a puzzle's solution.
    pub says_moves: bool,
}

impl<'a> Fields<'a> {
    pub fn read(text: &'a str) -> Result<Self> {
        let mut rest = unwrapped(text);
        let mut field = |is_counter: bool| {
            let (word, after) = first_word(rest);
            let is_remark = word.starts_with(['#', '[', '{', '(', '|']) || word.starts_with("//");
            let is_operation = word.starts_with(char::is_alphabetic) || is_like_move(word);
            let is_field = !(word.is_empty() || word == "moves" || is_remark);
            (is_field && !(is_counter && is_operation)).then(|| {
                rest = after;
                word
            })
        };
        let mut setup = Setup::new(Color::White);
        let board = field(false).unwrap_or(text.trim());
        if board.is_empty() {
            return Err(bad("the position is empty"));
        }
        read_board(board, &mut setup)?;
        setup.turn = read_turn(field(false))?;
        let castling = read_castling(field(false).unwrap_or("-"))?;
        setup.en_passant = read_en_passant(field(false).unwrap_or("-"))?;
        let [clock, move_number] = [field(true), field(true)];
        setup.clock = read_count("clock", clock.unwrap_or("0"))?;
        setup.move_number = read_count("move number", move_number.unwrap_or("1"))?;

        let (next, after) = first_word(rest);
        // A letter O for a zero is no operation.
        if clock.is_none() && next.len() == 1 && after.trim().parse::<u32>().is_ok() {
            read_count("clock", next)?;
        }
        let unmarked = first_word(rest.trim_start_matches(|c| is_separator(c) || c == ';'));
        let says_moves = unmarked.0.eq_ignore_ascii_case("moves") || unmarked.0 == "moves:";
        let moves = match says_moves {
            true => unmarked.1.trim_start_matches(is_separator),
            false if is_like_move(next) => rest,
            false => read_operations(rest, &mut setup).map(|()| "")?,
        };
        setup.move_number = setup.move_number.max(1);
        Ok(Self {
            setup,
            castling,
            moves,
            says_moves,
        })
    }

    /// The six fields, with nothing around them.
    pub fn fen(&self) -> String {
        let rights = self.castling.replace('-', "");
        let rights = if rights.is_empty() { "-" } else { &rights };
        Position::trusting(self.setup)
            .to_string()
            .replacen(" - ", &format!(" {rights} "), 1)
    }

    /// The board, whatever the castling rights and the moves.
    pub fn board(&self) -> Result<Position> {
        Position::try_from(self.setup)
    }

    /// A position for tables, in which nobody may castle.
    pub fn position(&self) -> Result<Position> {
        let position = self.position_with_castling()?;
        match position.castling().is_empty() {
            true => Ok(position),
            false => Err(castling_error(position.piece_count())),
        }
    }

    /// A position that keeps its rights, if it has few enough pieces to be solved.
    pub fn position_with_castling(&self) -> Result<Position> {
        if !self.moves.is_empty() {
            return Err(bad(match self.says_moves {
                true => "moves follow the position: give the position after them",
                false => {
                    "moves follow the position: put the word moves before them to mean the \
                    position after them, or a semicolon to mean this one"
                }
            }));
        }
        let position = self.board()?;
        let letters = usable_rights(self.castling, &position);
        match standard_rights(&letters, &position) {
            Some(Castling::NONE) => Ok(position),
            _ if position.piece_count() > MAX_PIECES => Err(castling_error(position.piece_count())),
            Some(rights) => Ok(position.with_castling(rights)),
            None => Err(Error::new(ErrorKind::CastlingRights, CHESS960)),
        }
    }
}

fn read_turn(field: Option<&str>) -> Result<Color> {
    match field {
        Some("w" | "W") => Ok(Color::White),
        Some("b" | "B") => Ok(Color::Black),
        Some(other) => Err(bad(format!(
            "the side to move is {}, not w or b",
            excerpt(other)
        ))),
        None => Err(bad(
            "the side to move is missing: add w or b after the board",
        )),
    }
}

/// Word processors turn a hyphen between spaces into a dash.
fn is_none(field: &str) -> bool {
    matches!(field, "-" | "–" | "—" | "−")
}

fn read_castling(field: &str) -> Result<&str> {
    match field.chars().all(|c| "-KQkqABCDEFGHabcdefgh".contains(c)) {
        _ if is_none(field) => Ok("-"),
        true => Ok(field),
        false => Err(bad(format!(
            "the castling field is {}, not - or letters like KQkq",
            excerpt(field)
        ))),
    }
}

fn read_en_passant(field: &str) -> Result<Option<Square>> {
    match field.to_ascii_lowercase().parse::<Square>() {
        Ok(square) if matches!(square as u8 / 8, 2 | 5) => Ok(Some(square)),
        _ if is_none(field) => Ok(None),
        _ => Err(bad(format!(
            "the en passant field is {}, not - or a square on rank 3 or 6",
            excerpt(field)
        ))),
    }
}

/// Reads FEN with two to six fields, EPD, or a PGN `FEN` tag. Underscores count as spaces. Moves
/// after it are an error, since the position that was meant is then in doubt.
impl FromStr for Position {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Fields::read(text)?.position()
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut board = String::new();
        for rank in (0..8).rev() {
            for file in 0..8 {
                let last = board.chars().next_back();
                match (self.piece_on(Square::index(rank * 8 + file)), last) {
                    (Some(piece), _) => board.push(piece.letter()),
                    (None, Some(run @ '1'..='7')) => {
                        board.pop();
                        board.push(char::from(run as u8 + 1));
                    }
                    (None, _) => board.push('1'),
                }
            }
            board.push(if rank == 0 { ' ' } else { '/' });
        }
        let passed = self
            .en_passant()
            .map_or("-".to_owned(), |square| square.to_string());
        let Setup {
            turn,
            clock,
            move_number,
            ..
        } = self.setup();
        let rights = self.castling();
        write!(f, "{board}{turn} {rights} {passed} {clock} {move_number}")
    }
}

impl fmt::Debug for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BOARD: &str = "K3r3/8/5k2/Q7/8/8/8/8";

    #[test]
    fn pasted_forms_are_read() {
        for (text, counters) in [
            ("# w", "0 1"),
            ("#_w_-_-_3_9", "3 9"),
            ("\u{feff}  #   w -  - 1 0\r", "1 1"),
            ("# w KQkq - 7", "7 1"),
            ("# w - e6 0 1", "0 1"),
            ("# w - - bm Qd5; id \"a b\";", "0 1"),
            ("# w - - hmvc 12; fmvn 40;", "12 40"),
            ("# w - - 5 6 ; a remark", "5 6"),
            ("[FEN \"# w - - 2 3\"]", "2 3"),
            ("# w - -; +- simple", "0 1"),
            ("# w; Qd5 wins", "0 1"),
            ("# w - - c0 \"set hmvc to taste\";", "0 1"),
            ("# w - - c1 \"a; hmvc 99; b\"; hmvc 4;", "4 1"),
            ("position fen # w – – 8 9 moves", "8 9"),
            ("FEN: # w - - 1 2 [0.5]", "1 2"),
        ] {
            let position: Position = text.replace('#', BOARD).parse().expect(text);
            assert_eq!(position.to_string(), format!("{BOARD} w - - {counters}"));
        }
    }

    #[test]
    fn each_fault_has_its_kind() {
        use ErrorKind::*;
        for (text, kind) in [
            ("", BadFen),
            ("#", BadFen),
            ("# x", BadFen),
            ("# w - e4", BadFen),
            ("# w - - -3 1", BadFen),
            ("# w - - x 1", BadFen),
            ("# w - - 0 1 moves a8b7", BadFen),
            ("# w moves a8b7", BadFen),
            ("# w - - 0 1 a8b7", BadFen),
            ("# w - - 1. Kb7", BadFen),
            ("K3r3/8/5k2/Q7/8/8/8 w", BadFen),
            ("K3r3p/8/5k2/Q7/8/8/8/8 w", BadFen),
            ("8/8/5k2/Q7/8/8/8/8 w", IllegalPosition),
            ("K6P/8/5k2/8/8/8/8/8 w", IllegalPosition),
            ("4k3/8/8/8/8/8/8/K3R3 w", IllegalPosition),
            ("4k3/8/8/8/8/8/8/4K2R w K", CastlingRights),
            ("r3k3/8/8/8/8/8/8/4K3 w a", CastlingRights),
            ("6k1/8/8/8/8/8/8/2K2R2 w K", CastlingRights),
            ("4k3/8/8/8/8/8/8/4K2R w KQkq", CastlingRights),
            ("4k3/pppp4/8/8/8/8/PPPP4/4K2R w K", CastlingRights),
        ] {
            let error = text.replace('#', BOARD).parse::<Position>().unwrap_err();
            assert_eq!(error.kind(), kind, "{text}");
        }
    }

    #[test]
    fn an_illegal_check_is_told_apart_from_those_that_the_other_turn_would_not_cure() {
        for (fen, why) in [
            (
                "8/8/8/3kK3/8/8/8/R7 w",
                "the kings stand next to each other",
            ),
            ("4k3/8/8/8/8/8/r7/K3R3 w", "both kings are in check"),
            (
                "4k3/8/8/8/8/8/8/K3R3 w",
                "the side that is not to move is in check",
            ),
        ] {
            assert_eq!(fen.parse::<Position>().unwrap_err().to_string(), why);
        }
    }

    #[test]
    fn stale_rights_are_not_taken_for_chess960() {
        for board in ["6k1/8/8/8/8/8/8/2K2R2", "6k1/8/8/8/8/8/8/4KR2"] {
            let position: Position = format!("{board} w KQkq").parse().unwrap();
            assert_eq!(position.to_string(), format!("{board} w - - 0 1"));
        }
    }

    #[test]
    fn standard_rights_are_kept_on_request_and_chess960s_never() {
        for (fen, rights) in [
            ("r3k2r/8/8/8/8/8/8/R3K2R w qkQK", Some("KQkq")),
            ("r3k3/8/8/8/8/8/8/4K2R w KQkq", Some("Kq")),
            ("r3k3/8/8/8/8/8/8/4K2R w Ha", Some("Kq")),
            ("r3k3/8/8/8/8/8/8/4K2R w q", Some("q")),
            ("r3k3/8/8/8/8/8/8/4K2R w k", Some("-")),
            ("4k3/8/8/8/8/8/8/R3K1R1 w KQ", None),
            ("4k3/8/8/8/8/8/8/3K3R w H", None),
        ] {
            let position = Fields::read(fen).unwrap().position_with_castling().ok();
            let written = position.map(|it| it.to_string());
            let field = written.as_ref().and_then(|it| it.split(' ').nth(2));
            assert_eq!(field, rights, "{fen}");
        }
    }

    #[test]
    fn en_passant_is_kept_only_where_it_is_legal() {
        let passed = |fen: &str| fen.parse::<Position>().unwrap().en_passant();
        assert_eq!(passed("8/8/7k/8/1pP5/7K/8/8 b - c3"), Some(Square::C3));
        assert_eq!(passed("8/8/8/8/kpP4R/7K/8/8 b - c3"), None);
    }
}
