//! Making tables: what a request needs, and each ending from analysis to file.

mod build;
mod difficulty;
mod estimate;
mod limits;
mod memory;
mod parts;
mod plan;
mod repack;
mod usefulness;

pub use build::{Builder, Progress};
pub use estimate::Estimate;
pub use limits::{Shortfall, check_memory, check_space};
pub use memory::default_memory;
pub use plan::{MAX_GENERATED_PIECES, Request, Step, own_tables};
pub use repack::{Repack, RepackError, Rewrite};
pub use usefulness::commonest;
