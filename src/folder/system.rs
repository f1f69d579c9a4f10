//! What each operating system does in its own way.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

pub(super) use os::{Place, leave_signals_to_host, open_without_blocking, place_of, read_exact_at};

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

#[cfg(unix)]
mod os {
    use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};

    use super::{File, Identity, Metadata, Path, io};

    impl From<&Metadata> for Identity {
        fn from(it: &Metadata) -> Self {
            Self {
                device: it.dev(),
                inode: it.ino(),
                changed: [it.ctime(), it.ctime_nsec()],
                writing: [it.len() as i64, it.mtime(), it.mtime_nsec()],
            }
        }
    }

    /// Equal for all paths that lead to one file.
    pub type Place = (u64, u64);

    pub fn place_of(_: &Path, metadata: &Metadata) -> Place {
        (metadata.dev(), metadata.ino())
    }

    pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        file.read_exact_at(buffer, offset)
    }

    /// For a thread of the library, inside a program that expects no other.
    pub fn leave_signals_to_host() {
        let _ = nix::sys::signal::SigSet::all().thread_block();
    }

    /// A FIFO under a table's name would block a plain open for ever.
    pub fn open_without_blocking(path: &Path) -> io::Result<File> {
        let flags = nix::libc::O_NONBLOCK;
        File::options().read(true).custom_flags(flags).open(path)
    }
}

#[cfg(windows)]
mod os {
    use std::os::windows::fs::{FileExt, MetadataExt};
    use std::path::PathBuf;

    use super::{File, Identity, Metadata, Path, io};

    /// A file's number needs a handle here, so the time of its making stands in.
    impl From<&Metadata> for Identity {
        fn from(it: &Metadata) -> Self {
            Self {
                device: 0,
                inode: it.creation_time(),
                changed: [it.file_attributes().into(), 0],
                writing: [it.len() as i64, it.last_write_time() as i64, 0],
            }
        }
    }

    /// Equal for all paths that lead to one file through symbolic links.
    pub type Place = PathBuf;

    pub fn place_of(path: &Path, _: &Metadata) -> Place {
        path.canonicalize().unwrap_or_else(|_| path.to_owned())
    }

    pub fn read_exact_at(file: &File, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
        while !buffer.is_empty() {
            let count = file.seek_read(buffer, offset)?;
            if count == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            (buffer, offset) = (&mut buffer[count..], offset + count as u64);
        }
        Ok(())
    }

    pub fn open_without_blocking(path: &Path) -> io::Result<File> {
        File::open(path)
    }

    pub fn leave_signals_to_host() {}
}
