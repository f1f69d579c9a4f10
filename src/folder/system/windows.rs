//! Windows.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::windows::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_DELETE_PENDING, ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED,
    ERROR_SHARING_VIOLATION,
};

use super::Identity;

pub(super) const UNSUPPORTED: [i32; 2] = [ERROR_INVALID_FUNCTION as _, ERROR_NOT_SUPPORTED as _];

/// A file's number needs a handle here, so the time of its making stands in. Its attributes are
/// left out, since a backup changes them.
impl From<&Metadata> for Identity {
    fn from(it: &Metadata) -> Self {
        Self {
            device: 0,
            inode: it.creation_time(),
            changed: [0, 0],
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

pub fn write_all_at(file: &File, mut bytes: &[u8], mut offset: u64) -> io::Result<()> {
    while !bytes.is_empty() {
        let count = file.seek_write(bytes, offset)?;
        if count == 0 {
            return Err(io::ErrorKind::WriteZero.into());
        }
        (bytes, offset) = (&bytes[count..], offset + count as u64);
    }
    Ok(())
}

pub fn leave_signals_to_host() {}

pub fn open_without_blocking(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// Whether another process's handle may be the cause.
fn is_held(error: &io::Error) -> bool {
    matches!(
        error.raw_os_error().map(|code| code as u32),
        Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION | ERROR_DELETE_PENDING)
    )
}

/// Tries for two seconds. Virus scanners hold a new file for a moment, and a removed file keeps its
/// name until its last handle is closed.
pub fn outwait_holders<T>(attempt: impl Fn() -> io::Result<T>) -> io::Result<T> {
    for _ in 0..40 {
        match attempt() {
            Err(error) if is_held(&error) => std::thread::sleep(Duration::from_millis(50)),
            ended => return ended,
        }
    }
    attempt()
}

/// Gives `new` the name `path`. Whoever has the old file open reads on in that.
pub fn replace_file(new: &Path, path: &Path) -> io::Result<()> {
    let replaced = outwait_holders(|| match fs::rename(new, path) {
        Err(error) if is_held(&error) && path.is_file() => replace_in_steps(new, path),
        renamed => renamed,
    });
    replaced.map_err(|error| match is_held(&error) {
        true => io::Error::new(
            error.kind(),
            format!("{error}: if another program has the file open, close that and try again"),
        ),
        false => error,
    })
}

/// Only NTFS lets an open file be replaced, but any file system lets it be renamed. The old file
/// keeps its extension until the new one is in place, so that a pulled drive has one of them.
fn replace_in_steps(new: &Path, path: &Path) -> io::Result<()> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    let mark = format!("old-{:x}", now.unwrap_or_default().as_nanos());
    let extension = path.extension().unwrap_or_default().display();
    let aside = path.with_extension(format!("{mark}.{extension}").trim_end_matches('.'));
    fs::rename(path, &aside)?;
    if let Err(error) = fs::rename(new, path) {
        return fs::rename(&aside, path).and(Err(error));
    }
    // It stays in the folder's list for as long as it is open.
    let hidden = path.with_file_name(format!(".{mark}"));
    let _ = fs::rename(&aside, &hidden).and_then(|()| fs::remove_file(hidden));
    Ok(())
}

/// Waits until the drive has all of `file`.
pub fn sync_file(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// Has the next read of the file come from the drive.
#[cfg(feature = "copy")]
pub fn forget_cached(file: &Path) {
    use std::os::windows::fs::OpenOptionsExt;

    use windows_sys::Win32::Storage::FileSystem::FILE_FLAG_NO_BUFFERING as UNCACHED;

    let _ = File::options().read(true).custom_flags(UNCACHED).open(file);
}

/// Whether `folder` is on FAT32 or an older FAT. A share that does not say counts as none.
#[cfg(feature = "copy")]
#[allow(unsafe_code)]
pub fn is_fat(folder: &Path) -> io::Result<bool> {
    use std::os::windows::fs::OpenOptionsExt;
    use std::os::windows::io::AsRawHandle;
    use std::ptr::null_mut as unwanted;

    use windows_sys::Win32::Storage::FileSystem::{
        FILE_FLAG_BACKUP_SEMANTICS as MAY_BE_FOLDER, GetVolumeInformationByHandleW,
    };

    let mut options = File::options();
    let folder = (options.access_mode(0).custom_flags(MAY_BE_FOLDER)).open(folder)?;
    let mut name = [0; 261];
    // SAFETY: the handle is open, and `name` has the length that is given.
    unsafe {
        GetVolumeInformationByHandleW(
            folder.as_raw_handle(),
            unwanted(),
            0,
            unwanted(),
            unwanted(),
            unwanted(),
            name.as_mut_ptr(),
            name.len() as u32,
        )
    };
    Ok(String::from_utf16_lossy(&name).starts_with("FAT"))
}
