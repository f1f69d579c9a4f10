//! Moves and values as chess players write them.

mod full_game;
mod pgn;
mod san;
mod words;

pub use full_game::{read_full_fen, table_position};
pub use pgn::{Pgn, result_tag, wrapped};
pub use san::{move_number, read_move, san};
pub use words::{outcome, verdict};
