//! Reading PGN without losing a byte of it.

mod games;
mod lexer;
mod replay;
mod tags;
pub(super) mod tree;

use std::fmt;

pub use games::{GameText, Games, MAX_GAME_BYTES};
pub use lexer::{Kind, is_null_move, tokens};
pub use replay::{Replayed, SIGNATURE, SUMMARY_SIGNATURE, TableMove, replay};

/// Why a game or one of its variations cannot be followed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// The number of the line, from 1.
    pub line: u64,
    /// The cause.
    pub message: String,
    /// The code of a language in whose letters the move would be legal, such as `de`.
    pub language: Option<&'static str>,
    /// Whether it costs only the rest of a variation. Otherwise no move of the game is judged.
    pub is_in_variation: bool,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Line ends of any kind.
fn line_breaks(text: &[u8], after_cr: bool) -> u64 {
    let previous = std::iter::once(if after_cr { &b'\r' } else { &0 }).chain(text);
    let breaks =
        |pair: &(&u8, &u8)| matches!(pair, (_, b'\r')) || (*pair.1 == b'\n' && *pair.0 != b'\r');
    previous.zip(text).filter(breaks).count() as u64
}
