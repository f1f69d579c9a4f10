//! What each operating system does in its own way.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io;
use std::path::Path;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// What tells a file from its replacement without opening it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    pub device: u64,
    inode: u64,
    pub(super) changed: [i64; 2],
    /// Its length and when it was written. These outlast a drive's leaving and coming back.
    pub(super) writing: [i64; 3],
}

impl Identity {
    pub fn of(path: &Path) -> io::Result<Self> {
        Ok(Self::from(&path.metadata()?))
    }
}

/// Whether the file system has no such operation.
pub fn is_unsupported(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidInput, Unsupported};
    matches!(error.kind(), InvalidInput | Unsupported)
        || (error.raw_os_error()).is_some_and(|code| UNSUPPORTED.contains(&code))
}
