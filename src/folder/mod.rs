//! Tables as files: finding, opening, sealing and reading them, on any operating system.

mod direct;
mod local_guides;
mod local_pages;
mod opened;
mod regular;
mod scan;
mod seal;
#[cfg(feature = "cli")]
mod sealing;
mod shelf;
mod system;

pub use direct::Folder;
pub use opened::{ContentId, Format, OpenedFile, has_extension, has_syzygy_name, named_ending};
pub use regular::{DiskTable, RegularFile, open_regular, open_table};
pub use scan::{Found, Listing, Seals, Skipped, list_tables};
pub use seal::{SEAL_EXTENSION, Seal, seal_name};
#[cfg(feature = "cli")]
pub use sealing::{Sealed, Sealing};
pub use system::Identity;
