//! Unix sockets and sealed memory.
#![allow(unsafe_code)]

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io::{self, IoSliceMut};
use std::num::NonZeroUsize;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
pub use std::os::unix::net::UnixStream as Stream;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;
use std::time::Duration;

use nix::fcntl::{FcntlArg, SealFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::mman::{MapFlags, ProtFlags, mmap, munmap};
use nix::sys::socket::{
    self, AddressFamily, ControlMessageOwned, MsgFlags, SockFlag, SockType, UnixAddr, recvmsg,
};
use nix::unistd::geteuid;

/// Connects without waiting. A listener whose queue is full gives `WouldBlock`.
pub fn dial(path: &Path) -> io::Result<Stream> {
    let flags = SockFlag::SOCK_CLOEXEC | SockFlag::SOCK_NONBLOCK;
    let socket = socket::socket(AddressFamily::Unix, SockType::Stream, flags, None)?;
    socket::connect(socket.as_raw_fd(), &UnixAddr::new(path)?)?;
    let stream = Stream::from(socket);
    stream.set_nonblocking(false)?;
    Ok(stream)
}

pub fn is_socket(path: &Path) -> bool {
    (path.metadata()).is_ok_and(|metadata| metadata.file_type().is_socket())
}

/// Stands in for the runtime folder of a user who has none.
pub fn fallback_runtime_dir() -> PathBuf {
    format!("/tmp/endbase-{}", geteuid()).into()
}

/// Whether `socket` is in the stand-in runtime folder, and somebody else has made that folder.
pub fn is_squatted(socket: &Path) -> bool {
    let folder = fallback_runtime_dir();
    let is_foreign = |found: Metadata| found.uid() != geteuid().as_raw();
    socket.starts_with(&folder) && folder.symlink_metadata().is_ok_and(is_foreign)
}

/// With the number of its device.
pub fn inode(metadata: &Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

/// A path as it crosses the socket.
pub fn path_from(bytes: &[u8]) -> &Path {
    OsStr::from_bytes(bytes).as_ref()
}

/// Sends what fits at once, without raising SIGPIPE, which a host program in C may not ignore.
pub fn send_some(stream: &Stream, bytes: &[u8]) -> io::Result<usize> {
    let flags = MsgFlags::MSG_NOSIGNAL | MsgFlags::MSG_DONTWAIT;
    Ok(socket::send(stream.as_raw_fd(), bytes, flags)?)
}

/// Reads from `socket`, and puts a descriptor that comes with the bytes into `received`.
pub fn receive_with_descriptor(
    socket: &Stream,
    buffer: &mut [u8],
    received: &mut Option<File>,
) -> io::Result<usize> {
    let mut control = nix::cmsg_space!(std::os::fd::RawFd);
    let mut buffers = [IoSliceMut::new(buffer)];
    let (socket, flags) = (socket.as_raw_fd(), MsgFlags::MSG_CMSG_CLOEXEC);
    let message = recvmsg::<()>(socket, &mut buffers, Some(&mut control), flags)?;
    for control in message.cmsgs()? {
        if let ControlMessageOwned::ScmRights(descriptors) = control {
            for descriptor in descriptors {
                // SAFETY: the kernel has just opened it for this call, so nothing else owns it.
                *received = Some(unsafe { OwnedFd::from_raw_fd(descriptor) }.into());
            }
        }
    }
    Ok(message.bytes)
}

fn is_ready(stream: &Stream, events: PollFlags, timeout: Duration) -> bool {
    let timeout = PollTimeout::try_from(timeout).unwrap_or(PollTimeout::MAX);
    poll(&mut [PollFd::new(stream.as_fd(), events)], timeout) == Ok(1)
}

pub fn is_readable(stream: &Stream) -> bool {
    is_ready(stream, PollFlags::POLLIN, Duration::ZERO)
}

pub fn becomes_writable(stream: &Stream, timeout: Duration) -> bool {
    is_ready(stream, PollFlags::POLLOUT, timeout)
}

/// An empty file in memory.
pub fn create_memory() -> io::Result<File> {
    let flags = MFdFlags::MFD_CLOEXEC | MFdFlags::MFD_ALLOW_SEALING;
    Ok(memfd_create(c"endbase-cache", flags)?.into())
}

/// Fixes the size of `memory`, and lets only the mappings that exist write to it.
pub fn seal(memory: &File) -> io::Result<()> {
    let seals = SealFlag::F_SEAL_FUTURE_WRITE
        | SealFlag::F_SEAL_SHRINK
        | SealFlag::F_SEAL_GROW
        | SealFlag::F_SEAL_SEAL;
    Ok(fcntl(memory, FcntlArg::F_ADD_SEALS(seals)).map(drop)?)
}

pub fn can_shrink(memory: &File) -> io::Result<bool> {
    let seals = SealFlag::from_bits_truncate(fcntl(memory, FcntlArg::F_GET_SEALS)?);
    Ok(!seals.contains(SealFlag::F_SEAL_SHRINK))
}

pub fn map(memory: &File, len: NonZeroUsize, is_writable: bool) -> io::Result<NonNull<u8>> {
    let mut protection = ProtFlags::PROT_READ;
    protection.set(ProtFlags::PROT_WRITE, is_writable);
    // SAFETY: a new mapping at an address of the kernel's choice overlaps nothing.
    Ok(unsafe { mmap(None, len, protection, MapFlags::MAP_SHARED, memory, 0)? }.cast())
}

/// # Safety
/// It is the whole of a mapping from [`map`], which nothing refers to any more.
pub unsafe fn unmap(base: NonNull<u8>, len: usize) {
    // SAFETY: the caller's duty.
    let _ = unsafe { munmap(base.cast(), len) };
}
