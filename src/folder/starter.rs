//! The starter set: the endings of three and four pieces, which `serve` adds to the data folder.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use endbase_core::{Layer, Material, Result};

use super::lock::Lock;
use crate::Folder;

const MOST_PIECES: usize = 4;
const LOCK: &str = ".first-run";

/// The endings of the set whose outcomes `folder` has in neither format.
pub fn lacking(folder: &Path) -> Result<BTreeSet<Material>> {
    let tables = Folder::open_all(&[folder], 0)?;
    let mut endings = Material::all_up_to(MOST_PIECES);
    endings.retain(|&ending| !tables.catalog().layers(ending).contains(Layer::Wdl));
    Ok(endings)
}

/// Tells other processes that the set is being made, for as long as the result lives.
pub fn announce(folder: &Path) -> io::Result<Option<Lock>> {
    Lock::try_take(&folder.join(LOCK))
}

/// Whether a running process is about to put `ending` in `folder`.
pub fn is_coming(folder: &Path, ending: Material) -> bool {
    ending.piece_count() <= MOST_PIECES && Lock::is_held(&folder.join(LOCK))
}
