//! FEN, read as people paste it and written by the standard.

use std::fmt;
use std::str::FromStr;

use super::{Color, Piece, Position, Role, Setup, Square};
use crate::{Error, ErrorKind, Result};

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

/// Takes off a PGN tag or quotation marks.
fn unwrapped(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}').trim();
    match text.starts_with(['[', '"']) {
        true => text.split('"').nth(1).unwrap_or(text),
        false => text.trim_matches('\''),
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

/// Whether a right in `field` could ever be used. Board editors leave `KQkq` on any position, so
/// a right counts only with king and rook on their back rank, as Chess960 allows.
fn may_castle(field: &str, position: &Position) -> bool {
    field.chars().any(|letter| {
        let (color, rank) = match letter.is_ascii_uppercase() {
            true => (Color::White, 0),
            false => (Color::Black, 56),
        };
        let on_rank = |role| (position.board(Piece::new(color, role)) >> rank) as u8;
        let (king, rooks) = (on_rank(Role::King), on_rank(Role::Rook));
        let files = match letter.to_ascii_lowercase() {
            'k' => !king.wrapping_sub(1),
            'q' => king.wrapping_sub(1),
            file @ 'a'..='h' => 1 << (file as u8 - b'a'),
            _ => 0,
        };
        king & 0x7e != 0 && rooks & files != 0
    })
}

fn read_count(name: &str, field: &str) -> Result<u32> {
    let digits = field.trim_end_matches(';');
    match !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) {
        true => Ok(digits.parse().unwrap_or(u32::MAX)),
        false if digits == "-" => Ok(0),
        false => Err(bad(format!(
            "the {name} is {}, not a number",
            excerpt(field)
        ))),
    }
}

/// Reads the clock and move number from two FEN fields, or from EPD's `hmvc` and `fmvn`.
fn read_counters(fields: &[&str], setup: &mut Setup) -> Result<()> {
    let is_operation =
        |field: &&str| field.starts_with(|c: char| c.is_alphabetic() || "#;".contains(c));
    let mut counters = fields
        .iter()
        .copied()
        .take_while(|field| !is_operation(field));
    let (mut clock, mut move_number) = (counters.next(), counters.next());
    for pair in fields.windows(2) {
        match pair[0].rsplit(';').next() {
            Some("hmvc") => clock = Some(pair[1]),
            Some("fmvn") => move_number = Some(pair[1]),
            _ => {}
        }
    }
    if let (None, [lone] | [lone, _]) = (clock, fields)
        && fields
            .last()
            .is_some_and(|last| lone.len() == 1 && last.parse::<u32>().is_ok())
    {
        clock = Some(lone);
    }
    let count = |name, field: &str| read_count(name, field.split(';').next().unwrap_or(field));
    setup.clock = clock.map_or(Ok(0), |field| count("clock", field))?;
    setup.move_number = move_number
        .map_or(Ok(1), |field| count("move number", field))?
        .max(1);
    Ok(())
}

/// Reads FEN with two to six fields, EPD, or a PGN `FEN` tag. Underscores count as spaces.
impl FromStr for Position {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let separator = |c: char| c.is_whitespace() || c == '_';
        let fields: Vec<&str> = unwrapped(text)
            .split(separator)
            .filter(|f| !f.is_empty())
            .collect();
        let field = |at: usize| fields.get(at).map(|field| field.trim_end_matches(';'));
        let mut setup = Setup::new(Color::White);
        read_board(
            field(0).ok_or_else(|| bad("the position is empty"))?,
            &mut setup,
        )?;
        setup.turn = match field(1) {
            Some("w" | "W") => Color::White,
            Some("b" | "B") => Color::Black,
            Some(other) => {
                return Err(bad(format!(
                    "the side to move is {}, not w or b",
                    excerpt(other)
                )));
            }
            None => {
                return Err(bad(
                    "the side to move is missing: add w or b after the board",
                ));
            }
        };
        let castling = field(2).unwrap_or("-");
        if !castling
            .chars()
            .all(|c| "-KQkqABCDEFGHabcdefgh".contains(c))
        {
            return Err(bad(format!(
                "the castling field is {}, not - or letters like KQkq",
                excerpt(castling)
            )));
        }
        if let Some(passed) = field(3).filter(|&passed| passed != "-") {
            let square = passed.to_ascii_lowercase().parse::<Square>().ok();
            let square = square.filter(|&square| matches!(square as u8 / 8, 2 | 5));
            setup.en_passant = Some(square.ok_or_else(|| {
                bad(format!(
                    "the en passant field is {}, not - or a square on rank 3 or 6",
                    excerpt(passed)
                ))
            })?);
        }
        read_counters(fields.get(4..).unwrap_or_default(), &mut setup)?;
        let position = Position::try_from(setup)?;
        if may_castle(castling, &position) {
            let message = "tables do not cover castling: write - for the rights if they are gone";
            return Err(Error::new(ErrorKind::CastlingRights, message));
        }
        Ok(position)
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
        write!(f, "{board}{turn} - {passed} {clock} {move_number}")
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
            ("K3r3/8/5k2/Q7/8/8/8 w", BadFen),
            ("K3r3p/8/5k2/Q7/8/8/8/8 w", BadFen),
            ("8/8/5k2/Q7/8/8/8/8 w", IllegalPosition),
            ("K6P/8/5k2/8/8/8/8/8 w", IllegalPosition),
            ("4k3/8/8/8/8/8/8/K3R3 w", IllegalPosition),
            ("4k3/8/8/8/8/8/8/4K2R w K", CastlingRights),
            ("r3k3/8/8/8/8/8/8/4K3 w a", CastlingRights),
        ] {
            let error = text.replace('#', BOARD).parse::<Position>().unwrap_err();
            assert_eq!(error.kind(), kind, "{text}");
        }
    }

    #[test]
    fn en_passant_is_kept_only_where_it_is_legal() {
        let passed = |fen: &str| fen.parse::<Position>().unwrap().en_passant();
        assert_eq!(passed("8/8/7k/8/1pP5/7K/8/8 b - c3"), Some(Square::C3));
        assert_eq!(passed("8/8/8/8/kpP4R/7K/8/8 b - c3"), None);
    }
}
