//! Values and ranked moves, over any source of pages.

mod blocks;
mod catalog;
mod distances;
mod late_mates;
mod mates;
mod prober;
mod ranking;
mod reach;
mod tablebase;

pub use catalog::{Catalog, Entry, MAX_GENERATED_PIECES, Oriented};
pub use late_mates::LateMates;
pub use prober::{Elsewhere, Prober};
pub use reach::{is_near_tables, position_in_reach};
pub use tablebase::{EndingInfo, Tablebase};
