//! What the explorer's page asks for. `page/types.d.ts` has the same types.
//!
//! The page and these routes change together, so they are no interface for other programs.

mod board;
mod endings;
mod pasted;
mod replay;
mod review;
mod solving;
mod train;
mod views;

pub use board::{best, line, map, pgn, position};
pub use endings::{ending, endings, practice, zugzwangs};
pub use pasted::open;
pub use review::review;
pub use solving::{cancel, job, offer, solve};
pub use train::{exercises, solutions};
pub use views::ProblemView;
