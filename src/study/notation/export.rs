//! Writing a game in PGN's export format.

use std::fmt;

use endbase_core::{Color, Move, Position};

use super::{Letters, move_number, san};

const COLUMNS: usize = 79;

/// `words` in lines of at most `columns`.
pub fn wrapped(words: impl IntoIterator<Item = impl AsRef<str>>, columns: usize) -> String {
    let (mut text, mut column) = (String::new(), 0);
    for word in words {
        let word = word.as_ref();
        if column + 1 + word.len() > columns && column > 0 {
            text.push('\n');
            column = 0;
        } else if column > 0 {
            text.push(' ');
            column += 1;
        }
        text += word;
        column += word.len();
    }
    text
}

/// A game from a set-up position. It displays as PGN.
#[derive(Clone, Debug)]
pub struct Pgn {
    pub(crate) event: &'static str,
    /// White's name, then Black's.
    pub(crate) players: [&'static str; 2],
    pub(crate) result: &'static str,
    pub(crate) letters: Letters,
    start: Position,
    words: Vec<String>,
    needs_number: bool,
}

impl Pgn {
    /// An unfinished game with no moves.
    pub(crate) fn new(start: Position) -> Self {
        Self {
            event: "?",
            players: ["Endbase"; 2],
            result: "*",
            letters: Letters::default(),
            start,
            words: Vec::new(),
            needs_number: true,
        }
    }

    /// Adds `mv`, played in `position`, with `mark` straight after it.
    pub(crate) fn push_move(&mut self, position: &Position, mv: Move, mark: &str) {
        let name = self.letters.translate(&san(position, mv));
        let numbered = std::mem::take(&mut self.needs_number) || position.turn() == Color::White;
        self.words.push(match numbered {
            true => format!("{} {name}{mark}", move_number(position)),
            false => format!("{name}{mark}"),
        });
    }

    pub(crate) fn push_comment(&mut self, text: &str) {
        let comment = format!("{{{text}}}");
        self.words.extend(comment.split(' ').map(str::to_owned));
        self.needs_number = true;
    }

    /// The moves and the result, without the tags.
    pub fn movetext(&self) -> String {
        wrapped(
            self.words.iter().map(String::as_str).chain([self.result]),
            COLUMNS,
        )
    }
}

impl fmt::Display for Pgn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, value) in [
            ("Event", self.event),
            ("Site", "?"),
            ("Date", "????.??.??"),
            ("Round", "-"),
            ("White", self.players[0]),
            ("Black", self.players[1]),
            ("Result", self.result),
            ("FEN", &self.start.to_string()),
            ("SetUp", "1"),
        ] {
            writeln!(f, "[{name} \"{value}\"]")?;
        }
        writeln!(f, "\n{}\n", self.movetext())
    }
}
