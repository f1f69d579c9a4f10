//! A lock between processes, on any number of machines that share a folder.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use same_file::Handle;

use super::system::{is_unsupported, outwait_holders};

/// How long to wait for a holder on a file system that cannot say whether it lives.
const TOKEN_PATIENCE: Duration = Duration::from_secs(10);

/// Held until it is dropped, which removes its file.
pub struct Lock {
    path: PathBuf,
    _file: Handle,
    /// Stands for the lock on a file system that has none.
    token: Option<PathBuf>,
}

/// NFS gives an exclusive lock only to a descriptor that may write.
fn lockable() -> fs::OpenOptions {
    let mut options = File::options();
    options.read(true).write(true);
    options
}

/// Opens the lock's file, whose folder the last holder may just be removing.
fn create(path: &Path) -> io::Result<File> {
    let open = || {
        outwait_holders(|| {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            lockable().create(true).open(path)
        })
    };
    let is_final = |opened: &io::Result<File>| {
        let kind = opened.as_ref().err().map(io::Error::kind);
        !matches!(kind, Some(ErrorKind::NotFound | ErrorKind::AlreadyExists))
    };
    (0..100).map(|_| open()).find(is_final).unwrap_or_else(open)
}

/// Makes a file that only one process can make. A run that is killed leaves it behind.
fn take_token(lock: &Path, patience: Duration) -> io::Result<PathBuf> {
    const TRIES: u32 = 50;
    let token = lock.with_extension("held");
    for _ in 0..TRIES {
        match File::create_new(&token) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                std::thread::sleep(patience / TRIES)
            }
            made => return made.map(|_| token),
        }
    }
    let message = format!(
        "another run is at work, or was killed, and this file system has no locks to tell which: \
         if none is running, remove {}",
        token.display()
    );
    Err(io::Error::new(ErrorKind::ResourceBusy, message))
}

impl Lock {
    /// Calls `waiting` if another process has the lock, and then waits for it. Makes its folder.
    pub fn take(path: &Path, waiting: impl Fn()) -> io::Result<Self> {
        Self::acquire(path, TOKEN_PATIENCE, |file| {
            waiting();
            file.lock()
        })
    }

    /// `None` if another process has the lock.
    pub fn try_take(path: &Path) -> io::Result<Option<Self>> {
        match Self::acquire(
            path,
            Duration::ZERO,
            |_| Err(ErrorKind::ResourceBusy.into()),
        ) {
            Err(error) if error.kind() == ErrorKind::ResourceBusy => Ok(None),
            taken => taken.map(Some),
        }
    }

    /// Whether a living process has the lock.
    pub fn is_held(path: &Path) -> bool {
        let tried = lockable().open(path).map(|file| file.try_lock());
        matches!(tried, Ok(Err(TryLockError::WouldBlock)))
    }

    /// Whether a process that was killed has left the lock's file.
    pub fn is_abandoned(path: &Path) -> bool {
        lockable().open(path).is_ok_and(|it| it.try_lock().is_ok())
    }

    fn acquire(
        path: &Path,
        patience: Duration,
        wait: impl Fn(&File) -> io::Result<()>,
    ) -> io::Result<Self> {
        loop {
            let (file, mut token) = (create(path)?, None);
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => wait(&file)?,
                Err(TryLockError::Error(error)) if is_unsupported(&error) => {
                    token = Some(take_token(path, patience)?)
                }
                other => other?,
            }
            // The last holder has removed the file that this process waited on.
            let held = Handle::from_file(file)?;
            if token.is_some() || Handle::from_path(path).is_ok_and(|named| named == held) {
                let path = path.to_owned();
                return Ok(Self {
                    path,
                    _file: held,
                    token,
                });
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        for path in [&self.path].into_iter().chain(&self.token) {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_lock_is_tried_through_a_descriptor_that_may_write() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("work/lock");
        let lock = Lock::take(&path, || {}).unwrap();
        lockable().open(&path).unwrap().write_all(b"x").unwrap();
        assert!(Lock::is_held(&path) && !Lock::is_abandoned(&path));
        assert!(Lock::try_take(&path).unwrap().is_none());
        drop(lock);
        assert!(!path.exists() && !Lock::is_held(&path));
        fs::write(&path, "").unwrap();
        assert!(Lock::is_abandoned(&path));
    }

    #[test]
    fn without_locks_a_second_writer_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let take = || take_token(&folder.path().join("lock"), Duration::ZERO);
        let token = take().unwrap();
        assert!(take().unwrap_err().to_string().contains("lock.held"));
        fs::remove_file(token).unwrap();
        take().unwrap();
    }
}
