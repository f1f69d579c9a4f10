//! Making tables: what a request needs, and each ending from analysis to file.

mod difficulty;
mod estimate;
mod limits;
mod making;
mod memory;
pub mod pack;
mod parts;
mod plan;
pub mod reach;
mod repack;
pub mod solve;

pub use estimate::Estimate;
pub use limits::{Shortfall, check_memory, check_space};
pub use making::{Builder, Progress};
pub use memory::default_memory;
pub use plan::{MAX_GENERATED_PIECES, Request, Step, own_tables};
pub use repack::{Repack, RepackError, Rewrite};
