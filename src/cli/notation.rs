//! Moves and values as chess players write them.

mod san;
mod words;

pub use san::san;
pub use words::{outcome, verdict};
