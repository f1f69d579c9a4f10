//! Table files, and the one interface through which the prober reads them.

mod description;
mod ebt;
mod layer_table;
mod racy;
mod source;
mod stored;
pub mod syzygy;

pub use description::Description;
pub use ebt::*;
pub use layer_table::LayerTable;
pub use racy::Racy;
pub use source::{FileId, Item, PAGE_BYTES, PageSource, Part, ReadAt};
pub use stored::{Blanks, Orientation, StoredDistance};
