//! Tables as files: finding, opening, sealing and reading them, on any operating system.

#[cfg(feature = "copy")]
pub mod check;
mod checking;
#[cfg(feature = "copy")]
pub mod copy;
mod direct;
#[cfg(feature = "copy")]
mod image;
mod local_guides;
mod local_pages;
pub mod lock;
#[cfg(feature = "copy")]
pub mod manifest;
#[cfg(feature = "copy")]
pub mod mirror_index;
mod opened;
mod regular;
mod scan;
mod seal;
mod seal_home;
mod seal_notes;
mod sealing;
mod shelf;
#[cfg(feature = "copy")]
pub mod space;
pub mod starter;
#[cfg(feature = "copy")]
mod sums;
mod system;
pub mod usefulness;
mod user;
pub mod writing;

pub use checking::{CheckEvent, CheckProgress, CheckWait, CheckedFile, Checker, ContentId};
pub use direct::Folder;
pub use opened::{Format, OpenedFile, has_extension, has_syzygy_name, named_ending};
pub use regular::{DiskTable, RegularFile, open_regular, open_table};
pub use scan::{Found, Listing, Seals, Skipped, list_tables};
pub use seal::{SEAL_EXTENSION, Seal, seal_name};
pub use seal_home::SealHome;
pub use sealing::{Sealed, Sealing};
pub use system::{Identity, leave_signals_to_host, replace_file, sync_file};
pub use user::UserFolder;
