//! The `.ebt` file, as `spec/format.md` defines it.
//!
//! A file is a run of checked *pages*. The first holds the *header*, which lists *streams*: one
//! layer for one side to move. A stream has a *guide*, which is its model and its index, and the
//! pages that the index points into.

mod block_cache;
pub mod codec;
mod codec_number;
mod decoded;
mod extent;
mod file;
mod header;
mod index_parts;
mod index_reading;
mod page;
mod page_index;
mod records;
mod signs;
mod statistics;
mod stream;
pub mod varint;
mod writer;

pub use decoded::{DecodedBlocks, Held};
pub use extent::Extent;
pub use file::{Fault, MemoryTable, TableFile};
pub use header::{FORMAT_VERSION, Header, MAX_GUIDE_BYTES, StatisticsSection};
pub use page::{PAYLOAD_BYTES, Page, Payload, check_page, seal_page};
pub use page_index::{Guide, PageSpan};
pub use records::{MAX_RECORD_BYTES, RecordWriter};
pub use signs::{SignSource, Signs};
pub use statistics::{Depths, SideDepths, Statistics};
pub use stream::{Block, Stream, WDL_CELL_LIMIT};
pub use writer::PayloadSink;

use super::{FileId, Item, PAGE_BYTES, PageSource, Part, Racy, ReadAt};
