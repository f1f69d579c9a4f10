//! The one way to change a folder of tables.
//!
//! A writer enters the ending's [`Workshop`], which is its lock. Only then does it look at what the
//! folder has, and merge that with what it adds. It writes under a hidden name, checks what it
//! wrote, and calls [`publish`].

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use endbase_core::Material;

use super::lock::Lock;
use super::system::{is_unsupported, outwait_holders, replace_file, sync_file};

const LOCK: &str = "lock";

/// The folder that `path` lies in.
pub fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|it| !it.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}

/// Whether anything has this name, even a link that leads nowhere.
pub fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Gives a finished file its name, in a way that outlasts a pulled drive.
pub fn publish(finished: &Path, path: &Path) -> io::Result<()> {
    sync_file(&outwait_holders(|| {
        File::options().write(true).open(finished)
    })?)?;
    replace_file(finished, path)?;
    // Windows cannot sync a folder, and nor can some file systems.
    if cfg!(unix)
        && let Err(error) = File::open(folder_of(path))?.sync_all()
        && !is_unsupported(&error)
    {
        return Err(error);
    }
    Ok(())
}

/// Frees the name of a file that is not known to be ours, and returns where the file went.
pub fn set_aside(path: &Path) -> io::Result<PathBuf> {
    let numbered = |number: u32| {
        let mut name = path.as_os_str().to_owned();
        name.push(format!(".unusable-{number}"));
        PathBuf::from(name)
    };
    let aside = (1..).map(numbered).find(|name| !is_taken(name));
    let aside = aside.unwrap_or_default();
    fs::rename(path, &aside).map(|()| aside)
}

/// The hidden folder in which one writer at a time works on one ending. Dropped unfinished, it
/// leaves only what a later run can resume from.
pub struct Workshop {
    /// Beside the tables, so that a finished one is renamed into place.
    pub folder: PathBuf,
    /// For journals and finished layers. It is `folder` unless the user chose another drive.
    pub scratch: PathBuf,
    lock: Option<Lock>,
}

impl Workshop {
    fn place(tables: &Path, ending: Material) -> PathBuf {
        tables.join(format!(".{ending}.work"))
    }

    /// Whether a run that was killed has left it.
    pub fn is_abandoned(tables: &Path, ending: Material) -> bool {
        Lock::is_abandoned(&Self::place(tables, ending).join(LOCK))
    }

    /// Calls `waiting` if another run has the lock, and then waits for it.
    pub fn enter(
        tables: &Path,
        scratch: Option<&Path>,
        ending: Material,
        waiting: impl Fn(),
    ) -> io::Result<Self> {
        fs::create_dir_all(tables)?;
        let folder = Self::place(tables, ending);
        let lock = Lock::take(&folder.join(LOCK), waiting)?;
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
            lock: Some(lock),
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
        self.remove_files(|path| path.file_stem().is_none_or(|stem| stem != LOCK));
    }
}

impl Drop for Workshop {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.scratch);
        self.lock = None;
        let _ = fs::remove_dir(&self.folder);
    }
}
