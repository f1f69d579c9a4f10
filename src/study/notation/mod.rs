//! Moves and games as chess players write them.

mod export;
pub(crate) mod full_game;
mod letters;
mod pasted;
mod san;
mod spelling;

pub use export::Pgn;
pub(crate) use export::{result_tag, wrapped};
pub use letters::Letters;
pub(crate) use pasted::looks_like_position;
pub use pasted::{MainLine, PlayedMove, read_game, read_position, read_uci_position};
pub use san::{move_number, read_move, san};

/// Why a text is not a move or a game.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ReadError(String);

impl ReadError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

/// The start of `text`, quoted and escaped for a message.
pub(crate) fn excerpt(text: &str) -> String {
    format!("{:?}", text.chars().take(40).collect::<String>())
}
