//! The socket and the shared memory, which only Linux has.

#[cfg(not(target_os = "linux"))]
mod elsewhere;
#[cfg(target_os = "linux")]
mod linux;

#[cfg(not(target_os = "linux"))]
pub use elsewhere::*;
use endbase_core::error::Details;
use endbase_core::{Error, ErrorKind};
#[cfg(target_os = "linux")]
pub use linux::*;

/// Whether a daemon can run on this system.
pub const HAS_DAEMON: bool = cfg!(target_os = "linux");

/// What a socket gives on a system that has no daemon.
pub fn needs_linux() -> Error {
    let details = Details {
        message: "the daemon and its socket need Linux".to_owned(),
        advice: Some("name a folder of tables instead".to_owned()),
        io_kind: Some(std::io::ErrorKind::ConnectionRefused),
        ..Details::default()
    };
    Error::detailed(ErrorKind::StorageUnavailable, details)
}
