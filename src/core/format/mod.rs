//! Table files, and the one interface through which the prober reads them.

mod description;
mod ebt;
mod layer_table;
mod racy;
mod source;
pub mod syzygy;

pub use description::Description;
pub use ebt::*;
pub use layer_table::{Blanks, LayerTable, Orientation, StoredDistance, StoredOutcome};
pub use racy::Racy;
pub use source::{FileId, Item, PAGE_BYTES, PageSource, Part, ReadAt};
