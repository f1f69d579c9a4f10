//! Moves and games as chess players write them.

mod export;
#[doc(hidden)]
pub mod full_game;
mod letters;
mod links;
mod pasted;
mod san;
mod spelling;
mod titles;
mod typed;

#[doc(hidden)]
pub use endbase_core::judge::result_tag;
pub use export::Pgn;
#[doc(hidden)]
pub use export::wrapped;
pub use letters::Letters;
#[doc(hidden)]
pub use pasted::check_game_lengths;
pub use pasted::{
    MainLine, PlayedMove, read_board, read_game, read_history, read_position, read_uci_position,
};
pub use san::{move_number, read_move, san};
pub(crate) use titles::looks_like_position;
#[doc(hidden)]
pub use titles::{is_position, without_title};
pub use typed::read_moves;

#[doc(hidden)]
pub use super::pgn::tree::{GameTree, MAX_LINE_PLIES};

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
