//! What both ends need to know about the socket's file.

use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use nix::sys::socket::{self, AddressFamily, SockFlag, SockType, UnixAddr};
use nix::unistd::geteuid;

/// Connects without waiting. A listener whose queue is full gives `WouldBlock`.
pub fn dial(path: &Path) -> io::Result<UnixStream> {
    let flags = SockFlag::SOCK_CLOEXEC | SockFlag::SOCK_NONBLOCK;
    let socket = socket::socket(AddressFamily::Unix, SockType::Stream, flags, None)?;
    socket::connect(socket.as_raw_fd(), &UnixAddr::new(path)?)?;
    let stream = UnixStream::from(socket);
    stream.set_nonblocking(false)?;
    Ok(stream)
}

/// Stands in for the runtime folder of a user who has none.
pub fn fallback_runtime_dir() -> PathBuf {
    format!("/tmp/endbase-{}", geteuid()).into()
}

/// Whether `socket` is in the stand-in runtime folder, and somebody else has made that folder.
pub fn is_squatted(socket: &Path) -> bool {
    let folder = fallback_runtime_dir();
    let is_foreign = |found: std::fs::Metadata| found.uid() != geteuid().as_raw();
    socket.starts_with(&folder) && folder.symlink_metadata().is_ok_and(is_foreign)
}
