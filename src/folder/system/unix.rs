//! Linux and macOS.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

use nix::libc;

use super::{Identity, is_unsupported};

pub(super) const UNSUPPORTED: [i32; 2] = [libc::ENOLCK, libc::ENOTSUP];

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

pub fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// For a thread of the library, inside a program that expects no other.
pub fn leave_signals_to_host() {
    let _ = nix::sys::signal::SigSet::all().thread_block();
}

/// A FIFO under a table's name would block a plain open for ever.
pub fn open_without_blocking(path: &Path) -> io::Result<File> {
    let flags = libc::O_NONBLOCK;
    File::options().read(true).custom_flags(flags).open(path)
}

/// Runs `attempt` once, since no process keeps another from a file here.
pub fn outwait_holders<T>(attempt: impl Fn() -> io::Result<T>) -> io::Result<T> {
    attempt()
}

/// Gives `new` the name `path`. Whoever has the old file open reads on in that.
pub fn replace_file(new: &Path, path: &Path) -> io::Result<()> {
    fs::rename(new, path)
}

/// Waits until the drive has all of `file`.
pub fn sync_file(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // macOS asks for a flush of the drive's own cache, which network shares refuse.
        Err(error) if is_unsupported(&error) => Ok(nix::unistd::fsync(file)?),
        synced => synced,
    }
}

/// Has the next read of the file come from the drive. macOS has no call for that.
#[cfg(feature = "copy")]
pub fn forget_cached(_file: &Path) {
    #[cfg(target_os = "linux")]
    if let Ok(file) = File::open(_file) {
        let advice = nix::fcntl::PosixFadviseAdvice::POSIX_FADV_DONTNEED;
        let _ = nix::fcntl::posix_fadvise(file, 0, 0, advice);
    }
}

/// Whether `folder` is on FAT32 or an older FAT.
#[cfg(feature = "copy")]
pub fn is_fat(folder: &Path) -> io::Result<bool> {
    let drive = nix::sys::statfs::statfs(folder)?;
    #[cfg(target_os = "linux")]
    let is_fat = drive.filesystem_type() == nix::sys::statfs::MSDOS_SUPER_MAGIC;
    #[cfg(not(target_os = "linux"))]
    let is_fat = drive.filesystem_type_name() == "msdos";
    Ok(is_fat)
}
