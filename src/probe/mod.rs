//! Values and ranked moves, over any source of pages.

mod catalog;
mod distances;
mod folder;
mod local_guides;
mod local_pages;
mod mates;
mod prober;
mod ranking;
#[cfg(feature = "daemon")]
mod reach;
mod scan;
mod shelf;
mod tablebase;

pub use catalog::{Catalog, Entry, MAX_GENERATED_PIECES, Oriented};
pub use folder::Folder;
pub use prober::{Elsewhere, Prober};
#[cfg(feature = "daemon")]
pub use reach::{is_near_tables, position_in_reach};
pub use scan::{Found, Listing, Seals, Skipped, list_tables};
pub use tablebase::{EndingInfo, Tablebase};
