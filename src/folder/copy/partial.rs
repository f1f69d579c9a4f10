//! Files that are still being written. They are hidden, and not named like tables, so that no
//! reader takes them for one.

use std::fs;
use std::path::{Path, PathBuf};

use endbase_core::Material;

use crate::named_ending;

const SUFFIX: &str = ".copying";

/// Where the file `name` is written.
pub(super) fn partial_path(target: &Path, name: &str) -> PathBuf {
    target.join(format!(".{name}{SUFFIX}"))
}

/// What earlier runs have written of the endings that are `wanted`, under any of their names.
pub(super) fn begun_bytes(target: &Path, wanted: impl Fn(Material) -> bool) -> u64 {
    let size = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let table = name.strip_prefix('.')?.strip_suffix(SUFFIX)?;
        named_ending(Path::new(table)).filter(|&it| wanted(it))?;
        Some(entry.metadata().ok()?.len())
    };
    let entries = fs::read_dir(target).into_iter().flatten().flatten();
    entries.filter_map(size).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_partial_file_counts_whatever_its_layers() {
        let folder = tempfile::tempdir().unwrap();
        let names = ["KQvK.ebt", "KQvK.dtz-dtm.ebt", "KQvK.rtbw", "KRvK.ebt"];
        for (name, bytes) in names.into_iter().zip([1, 10, 100, 1000]) {
            fs::write(partial_path(folder.path(), name), vec![0; bytes]).unwrap();
        }
        fs::write(folder.path().join("KQvK.ebt"), [0; 5]).unwrap();
        let wanted = |ending| ending == "KQvK".parse().unwrap();
        assert_eq!(begun_bytes(folder.path(), wanted), 111);
    }
}
