//! Making tables: what a request needs, and each ending from analysis to file.

mod build;
mod difficulty;
mod estimate;
mod plan;
mod usefulness;

pub use build::{Builder, Progress};
pub use estimate::Estimate;
pub use plan::{MAX_GENERATED_PIECES, Request, Step};
pub use usefulness::commonest;
