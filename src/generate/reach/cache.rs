//! Keeping the folder of solved stages within its size. Other files in it are left alone.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::solve::single::{JOURNAL_EXTENSION, PARTIAL_EXTENSION, STAGE_EXTENSION};

/// What the smallest file takes of a drive.
pub(super) const BLOCK_BYTES: u64 = 4096;
/// A partial file that has not grown for so long was left by a run that was killed.
const ABANDONED: Duration = Duration::from_secs(600);

/// Makes a file the last to be removed.
pub(super) fn mark_used(path: &Path) {
    let file = File::options().write(true).open(path);
    let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
}

/// Removes the files that were used longest ago, until at most `limit` bytes are left. Other runs may
/// be doing the same, so a file that cannot be read or removed is passed over.
pub(super) fn trim(folder: &Path, limit: u64) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files = Vec::from_iter(entries.filter_map(|entry| {
        let (path, metadata) = (entry.path(), entry.metadata().ok()?);
        let used = metadata.modified().ok()?;
        match path.extension()?.to_str()? {
            STAGE_EXTENSION | JOURNAL_EXTENSION => {
                Some((used, metadata.len().next_multiple_of(BLOCK_BYTES), path))
            }
            PARTIAL_EXTENSION if used.elapsed().is_ok_and(|age| age > ABANDONED) => {
                let _ = fs::remove_file(path);
                None
            }
            _ => None,
        }
    }));
    files.sort();
    let mut total: u64 = files.iter().map(|(_, bytes, _)| bytes).sum();
    for (_, bytes, path) in files {
        if total > limit && fs::remove_file(path).is_ok() {
            total -= bytes;
        }
    }
}
