//! What can be proved in a game, with its clock and its repetitions.
//!
//! The tables are right about a position. A [`Judge`] takes the game into account, and claims
//! less where it runs out of time: a win without a number, or a doubt. It makes no system calls.
//!
//! ```
//! use endbase_core::judge::{History, Judge};
//!
//! # std::env::set_current_dir("../..").unwrap();
//! let tables = endbase::Folder::open("format-tests/files/default")?;
//! let history = History::new("6k1/8/8/8/8/8/1Q6/K7 w".parse()?);
//! let mut judge = Judge::new(&tables, &history);
//! assert_eq!(judge.verdict()?.mate, Some(13));
//! assert_eq!(judge.line().count(), 13);
//! # Ok::<(), endbase::Error>(())
//! ```

mod claim;
mod entry;
mod grades;
mod history;
mod judging;
mod line;
mod lookups;
mod race;
mod repeated;
mod verdict;

pub use claim::Claim;
pub use grades::{GradedMove, grade};
pub use history::{
    FiftyMoveRule, Finish, FinishReason, History, has_mating_material, identity, result_tag,
};
pub use judging::Judge;
pub use line::lacks;
pub use lookups::contradiction;
pub use verdict::{Doubt, JudgedMove, Verdict};
