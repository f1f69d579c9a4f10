//! Tables as files: finding, opening, sealing and reading them, on any operating system.

#[cfg(any(feature = "cli", feature = "generate"))]
pub mod check;
#[cfg(any(feature = "cli", feature = "generate"))]
pub mod copy;
mod direct;
mod local_guides;
mod local_pages;
pub mod lock;
#[cfg(any(feature = "cli", feature = "generate"))]
pub mod manifest;
mod opened;
mod regular;
mod scan;
mod seal;
#[cfg(any(feature = "cli", feature = "generate"))]
mod sealing;
mod shelf;
#[cfg(any(feature = "cli", feature = "generate"))]
pub mod space;
pub mod starter;
mod system;
pub mod writing;

pub use direct::Folder;
pub use opened::{ContentId, Format, OpenedFile, has_extension, has_syzygy_name, named_ending};
pub use regular::{DiskTable, RegularFile, open_regular, open_table};
pub use scan::{Found, Listing, Seals, Skipped, list_tables};
pub use seal::{SEAL_EXTENSION, Seal, seal_name};
#[cfg(any(feature = "cli", feature = "generate"))]
pub use sealing::{Sealed, Sealing};
pub use system::Identity;
