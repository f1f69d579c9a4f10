//! The distance codec that stands alone. It has no network, and needs no WDL: its symbols tell
//! wins, losses and draws apart.

mod kernels;
mod matching;
mod model;
mod outline;
mod questions;
mod reading;
pub mod symbol;
mod tactics;
mod walk;

pub use matching::PRIORS;
pub use model::{FEWEST_WEIGHTS, Model, PLACES, WEIGHT_UNIT};
pub use outline::Outline;
pub use questions::Respondent;
pub use reading::{chain_of, numbers, read_block, read_chain, read_lines};
pub use walk::Frame;
