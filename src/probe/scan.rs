//! Finding table files in folders as drives really have them.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::{Error, Material};

/// A file that is named like a table.
#[derive(Clone, Debug)]
pub struct Found {
    pub path: PathBuf,
    pub metadata: Metadata,
}

/// A file or folder that could not be used.
#[derive(Clone, Debug)]
pub struct Skipped {
    pub path: PathBuf,
    pub error: Error,
}

impl Skipped {
    /// The ending that the file's name promises, for a file whose header cannot say.
    pub fn named_ending(&self) -> Option<Material> {
        self.path
            .file_name()?
            .to_str()?
            .split('.')
            .next()?
            .parse()
            .ok()
    }
}

/// What a walk through some folders met.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Listing {
    /// In the order of the folders; within one, its files by name and then its subfolders.
    pub tables: Vec<Found>,
    pub unreadable: Vec<Skipped>,
    /// How many Syzygy files lie there too.
    pub syzygy_files: usize,
}

/// Lists the `.ebt` files in `roots` and their subfolders, without opening them. A root may also
/// be a file of any name. Hidden names are passed over, and so is anything met twice.
pub fn list_tables(roots: &[impl AsRef<Path>]) -> Listing {
    let (mut listing, mut seen) = (Listing::default(), HashSet::new());
    for root in roots {
        visit(root.as_ref(), true, &mut listing, &mut seen);
    }
    listing
}

fn visit(path: &Path, is_root: bool, listing: &mut Listing, seen: &mut HashSet<(u64, u64)>) {
    let is = |wanted: &str| {
        path.extension()
            .is_some_and(|found| found.eq_ignore_ascii_case(wanted))
    };
    let skipped = |error: std::io::Error| Skipped {
        path: path.to_owned(),
        error: error.into(),
    };
    let metadata = match fs::metadata(path) {
        Ok(metadata) => metadata,
        Err(error) if is_root || is("ebt") => return listing.unreadable.push(skipped(error)),
        Err(_) => return,
    };
    if !metadata.is_dir() && !is_root && !is("ebt") {
        listing.syzygy_files += usize::from(is("rtbw") || is("rtbz"));
    } else if !seen.insert((metadata.dev(), metadata.ino())) {
        // A link has led back to it.
    } else if metadata.is_dir() {
        match visible_children(path) {
            Ok(children) => children
                .iter()
                .for_each(|child| visit(child, false, listing, seen)),
            Err(error) => listing.unreadable.push(skipped(error)),
        }
    } else {
        listing.tables.push(Found {
            path: path.to_owned(),
            metadata,
        });
    }
}

fn visible_children(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    const SYSTEM_FOLDERS: [&str; 3] = ["lost+found", "System Volume Information", "$RECYCLE.BIN"];
    let mut children = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name();
        if !name.as_encoded_bytes().starts_with(b".")
            && !SYSTEM_FOLDERS.iter().any(|system| name == *system)
        {
            children.push((
                entry.file_type().is_ok_and(|kind| kind.is_dir()),
                entry.path(),
            ));
        }
    }
    children.sort();
    Ok(children.into_iter().map(|(_, path)| path).collect())
}
