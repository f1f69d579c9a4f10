//! The names of `linux.rs` on a system with no daemon, where dialling fails and nothing follows.
#![allow(unsafe_code)]

use std::convert::Infallible;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;
use std::time::Duration;

fn unsupported<T>() -> io::Result<T> {
    Err(io::ErrorKind::Unsupported.into())
}

pub struct Stream(Infallible);

impl Stream {
    pub fn set_read_timeout(&self, _: Option<Duration>) -> io::Result<()> {
        match self.0 {}
    }
}

impl Read for Stream {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        match self.0 {}
    }
}

pub fn dial(_: &Path) -> io::Result<Stream> {
    unsupported()
}

/// Whether it is named like one, as in a setting that was written for Linux.
pub fn is_socket(path: &Path) -> bool {
    path.extension() == Some("sock".as_ref()) && !path.is_dir()
}

pub fn fallback_runtime_dir() -> PathBuf {
    std::env::temp_dir()
}

pub fn is_squatted(_: &Path) -> bool {
    false
}

pub fn inode(_: &Metadata) -> (u64, u64) {
    (0, 0)
}

pub fn path_from(bytes: &[u8]) -> &Path {
    str::from_utf8(bytes).unwrap_or_default().as_ref()
}

pub fn send_some(stream: &Stream, _: &[u8]) -> io::Result<usize> {
    match stream.0 {}
}

pub fn receive_with_descriptor(
    stream: &Stream,
    _: &mut [u8],
    _: &mut Option<File>,
) -> io::Result<usize> {
    match stream.0 {}
}

pub fn is_readable(stream: &Stream) -> bool {
    match stream.0 {}
}

pub fn becomes_writable(stream: &Stream, _: Duration) -> bool {
    match stream.0 {}
}

pub fn create_memory() -> io::Result<File> {
    unsupported()
}

pub fn seal(_: &File) -> io::Result<()> {
    unsupported()
}

pub fn can_shrink(_: &File) -> io::Result<bool> {
    unsupported()
}

pub fn map(_: &File, _: NonZeroUsize, _: bool) -> io::Result<NonNull<u8>> {
    unsupported()
}

pub unsafe fn unmap(_: NonNull<u8>, _: usize) {}
