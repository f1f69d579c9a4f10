//! Finding table files in folders as drives really have them.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use endbase_core::{Error, Material};

use super::system::{Place, place_of};
use super::{SEAL_EXTENSION, has_extension, has_syzygy_name, named_ending, seal_name};

/// A file that is named like a table, or like a seal.
#[derive(Clone, Debug)]
pub struct Found {
    pub path: PathBuf,
    pub metadata: Metadata,
}

/// A file or folder that could not be used.
#[derive(Clone, Debug)]
pub struct Skipped {
    /// Where it is.
    pub path: PathBuf,
    /// Why it could not.
    pub error: Error,
}

impl Skipped {
    /// The ending that the file's name promises, for a file whose header cannot say.
    pub fn named_ending(&self) -> Option<Material> {
        named_ending(&self.path)
    }
}

/// What a walk through some folders met.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Listing {
    /// In the order of the folders; within one, the files that are named after an
    /// ending, the other files, and then its subfolders.
    pub tables: Vec<Found>,
    pub unreadable: Vec<Skipped>,
    pub seals: Vec<Found>,
}

impl Listing {
    pub fn seals_by_name(&self) -> Seals {
        self.seals.iter().cloned().collect()
    }
}

/// Seals by their names. A seal serves the file of its name in whichever folder that lies.
#[derive(Default)]
pub struct Seals(HashMap<OsString, Vec<Found>>);

impl FromIterator<Found> for Seals {
    fn from_iter<I: IntoIterator<Item = Found>>(seals: I) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for seal in seals {
            let name = seal.path.file_name().unwrap_or_default();
            by_name
                .entry(name.to_ascii_lowercase())
                .or_default()
                .push(seal);
        }
        Self(by_name)
    }
}

impl Seals {
    /// Those that go by the name of `table`.
    pub fn of(&self, table: &Path) -> &[Found] {
        let name = seal_name(table.file_name().unwrap_or_default());
        self.0
            .get(&name.to_ascii_lowercase())
            .map_or(&[], Vec::as_slice)
    }

    pub fn paths_for(&self, table: &Path) -> Vec<&Path> {
        self.of(table).iter().map(|seal| &*seal.path).collect()
    }
}

/// Lists the tables and seals in `roots` and their subfolders, without opening them. A root may
/// also be a file of any name. Hidden names are passed over, and so is anything met twice.
pub fn list_tables(roots: &[impl AsRef<Path>]) -> Listing {
    let (mut listing, mut seen) = (Listing::default(), HashSet::new());
    for root in roots {
        visit(root.as_ref(), true, &mut listing, &mut seen);
    }
    listing
}

fn visit(path: &Path, is_root: bool, listing: &mut Listing, seen: &mut HashSet<Place>) {
    let is_table = has_extension(path, "ebt") || has_syzygy_name(path);
    let is_seal = has_extension(path, SEAL_EXTENSION);
    let skipped = |error: std::io::Error| Skipped {
        path: path.to_owned(),
        error: error.into(),
    };
    let metadata = match fs::metadata(path) {
        Ok(metadata) => metadata,
        Err(error) if is_root || is_table => return listing.unreadable.push(skipped(error)),
        Err(_) => return,
    };
    if !metadata.is_dir() && !is_root && !is_table && !is_seal {
        // It is none of ours.
    } else if !seen.insert(place_of(path, &metadata)) {
        // A link has led back to it.
    } else if metadata.is_dir() {
        match visible_children(path) {
            Ok(children) => children
                .iter()
                .for_each(|child| visit(child, false, listing, seen)),
            Err(error) => listing.unreadable.push(skipped(error)),
        }
    } else {
        let path = path.to_owned();
        if is_root && has_syzygy_name(&path) {
            visit(
                Path::new(&seal_name(path.as_os_str())),
                false,
                listing,
                seen,
            );
        }
        match is_seal {
            true => listing.seals.push(Found { path, metadata }),
            false => listing.tables.push(Found { path, metadata }),
        }
    }
}

fn visible_children(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    const SYSTEM_FOLDERS: [&str; 3] = ["lost+found", "System Volume Information", "$RECYCLE.BIN"];
    let mut children = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name();
        if !name.as_encoded_bytes().starts_with(b".")
            && !SYSTEM_FOLDERS
                .iter()
                .any(|system| name.eq_ignore_ascii_case(system))
        {
            let (path, is_folder) = (entry.path(), entry.file_type().is_ok_and(|it| it.is_dir()));
            // A second download, such as `KRvKN (1).rtbw`, is the likelier to be unfinished.
            let is_odd = !is_folder && named_ending(&path).is_none();
            children.push((is_folder, is_odd, path));
        }
    }
    children.sort();
    Ok(children.into_iter().map(|(.., path)| path).collect())
}
