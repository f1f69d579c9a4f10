//! The one way to change a folder of tables.
//!
//! A writer enters the ending's [`Workshop`], which is its lock. Only then does it look at what the
//! folder has, and merge that with what it adds. It writes under a hidden name, checks what it
//! wrote, and calls [`publish`].

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::Material;

/// Gives a finished file its name, in a way that outlasts a pulled drive.
pub fn publish(finished: &Path, path: &Path) -> io::Result<()> {
    File::open(finished)?.sync_all()?;
    fs::rename(finished, path)?;
    match File::open(Path::new(".").join(path).with_file_name(""))?.sync_all() {
        // Some file systems cannot sync a folder at all.
        Err(error) if is_unsupported(&error) => Ok(()),
        synced => synced,
    }
}

fn is_unsupported(error: &io::Error) -> bool {
    use nix::libc::{EINVAL, ENOLCK, ENOSYS, EOPNOTSUPP};
    matches!(
        error.raw_os_error(),
        Some(EINVAL | ENOLCK | ENOSYS | EOPNOTSUPP)
    )
}

/// The hidden folder in which one writer at a time works on one ending. Dropped unfinished, it leaves only what a later run can resume from.
pub struct Workshop {
    /// Beside the tables, so that a finished one is renamed into place.
    pub folder: PathBuf,
    /// For journals and finished layers. It is `folder` unless the user chose another drive.
    pub scratch: PathBuf,
    _lock: File,
}

impl Workshop {
    fn folder_of(tables: &Path, ending: Material) -> PathBuf {
        tables.join(format!(".{ending}.work"))
    }

    /// Whether a run that was killed has left it.
    pub fn is_abandoned(tables: &Path, ending: Material) -> bool {
        let lock = File::open(Self::folder_of(tables, ending).join("lock"));
        lock.is_ok_and(|lock| lock.try_lock().is_ok())
    }

    /// Calls `waiting` if another run has the lock, and then waits for it.
    pub fn enter(
        tables: &Path,
        scratch: Option<&Path>,
        ending: Material,
        waiting: impl Fn(),
    ) -> io::Result<Self> {
        fs::create_dir_all(tables)?;
        let folder = Self::folder_of(tables, ending);
        let lock_path = folder.join("lock");
        let lock = loop {
            let opened = fs::create_dir_all(&folder).and_then(|()| File::create(&lock_path));
            let lock = match opened {
                // The other run is just removing the folder.
                Err(error)
                    if matches!(
                        error.kind(),
                        io::ErrorKind::NotFound | io::ErrorKind::AlreadyExists
                    ) && tables.is_dir()
                        && !folder.is_file() =>
                {
                    continue;
                }
                other => other?,
            };
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    waiting();
                    lock.lock()?;
                }
                // A file system that cannot lock is still worth writing to.
                Err(TryLockError::Error(error)) if is_unsupported(&error) => {}
                other => other?,
            }
            let held = lock.metadata()?.ino();
            if fs::metadata(&lock_path).is_ok_and(|named| named.ino() == held) {
                break lock;
            }
        };
        let scratch = match scratch {
            // Runs on different folders may share a scratch drive, and the lock does not cover that.
            Some(scratch) => {
                let owner = crc32fast::hash(tables.canonicalize()?.as_os_str().as_encoded_bytes());
                scratch.join(format!(".{ending}.{owner:08x}.work"))
            }
            None => folder.clone(),
        };
        fs::create_dir_all(&scratch)?;
        let workshop = Self {
            folder,
            scratch,
            _lock: lock,
        };
        workshop.remove_all("partial");
        Ok(workshop)
    }

    pub fn remove_all(&self, extension: &str) {
        self.remove_files(|path| path.extension().is_some_and(|found| found == extension));
    }

    pub fn remove_files(&self, doomed: impl Fn(&Path) -> bool) {
        let files = [&self.scratch, &self.folder]
            .into_iter()
            .flat_map(fs::read_dir)
            .flatten()
            .flatten();
        for path in files.map(|entry| entry.path()).filter(|path| doomed(path)) {
            let _ = fs::remove_file(path);
        }
    }

    pub fn finish(self) {
        self.remove_files(|path| !path.ends_with("lock"));
    }
}

impl Drop for Workshop {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.folder.join("lock"));
        let _ = fs::remove_dir(&self.scratch);
        let _ = fs::remove_dir(&self.folder);
    }
}
