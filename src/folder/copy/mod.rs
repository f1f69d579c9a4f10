//! Putting endings in another folder, with the smaller ones that they need.

mod fit;
mod image;
mod plan;
mod survey;
mod transfer;

use std::fs;
use std::path::Path;

use endbase_core::{Error, Layers, Material, Result};
use fit::Room;
pub use fit::Selection;
use plan::Plan;
use survey::{Present, survey};
use transfer::{Transfer, partial_path};

use super::check::checked_digest;
use super::manifest::Manifest;
use super::space;
use super::writing::Workshop;
use crate::{Folder, Identity};

/// What a copy tells as it goes.
pub enum CopyEvent<'a> {
    /// It begins to read a file back.
    Checking { name: &'a str, bytes: u64 },
    /// It begins to write so many bytes of a file.
    Writing { name: &'a str, bytes: u64 },
    /// So many more of those bytes are done.
    Advanced(u64),
    /// Another writer has the ending's lock.
    Waiting(Material),
    /// A file that had a table's name, and could not be read as one, has been renamed.
    SetAside { path: &'a Path, aside: &'a Path },
    /// A file is in place. An earlier run had written `resumed` of its bytes.
    Copied {
        name: &'a str,
        layers: Layers,
        bytes: u64,
        resumed: u64,
    },
}

type OnCopyEvent<'a> = &'a dyn Fn(CopyEvent);

/// Why a copy did not finish. Only the last can come after something was written.
#[derive(Debug, thiserror::Error)]
pub enum CopyError {
    #[error("bare kings need no table")]
    NothingWanted,
    /// Each ending with the layers that it lacks, or none if it has no table.
    #[error("the source lacks tables")]
    Lacking(Vec<(Material, Layers)>),
    #[error("the tables need {needed} bytes more, and {free} are free")]
    NoRoom { needed: u64, free: u64 },
    #[error("no table fits in that space")]
    NothingFits,
    #[error(transparent)]
    Failed(#[from] Error),
}

/// What a finished copy did.
#[derive(Default)]
pub struct CopyTotals {
    pub files: u64,
    pub bytes: u64,
    /// The files that were there and intact.
    pub kept: usize,
    /// What there was no room for.
    pub left_out: Selection,
}

/// Copies `layers`, or all that are there, of `endings` and of those that they lead to. Run again,
/// it resumes and repairs.
///
/// With `fit` it copies only the most useful of them that the drive has room for, and that keep
/// the folder's tables within so many bytes.
pub fn copy(
    source: &Folder,
    endings: Vec<Material>,
    layers: Option<Layers>,
    fit: Option<u64>,
    target: &Path,
    hear: OnCopyEvent,
) -> Result<CopyTotals, CopyError> {
    let (mut wanted, mut totals) = (wanted(source, endings, layers)?, CopyTotals::default());
    let failure = |doing: &str, error: std::io::Error| {
        Error::from(error).at(format_args!("cannot {doing} {}", target.display()))
    };
    fs::create_dir_all(target).map_err(|error| failure("make the folder", error))?;
    Manifest::check(target)?;
    let mut present = survey(target, &[])?;
    if let Some(limit) = fit {
        let room = Room::new(source, target, &present, limit);
        (wanted, totals.left_out) = room
            .map_err(|error| failure("measure", error))?
            .choose(&wanted);
        if wanted.is_empty() {
            return Err(CopyError::NothingFits);
        }
    }
    let plan_for =
        |ending, present: &[_]| Plan::new(source, ending, wanted[&ending], target, present, hear);
    let plans: Result<Vec<_>> = wanted.keys().map(|&it| plan_for(it, &present)).collect();
    let plans = plans?;
    check_room(plans.iter().flat_map(|plan| &plan.transfers), target)?;
    let mut kept = Vec::new();
    for mut plan in plans {
        if !plan.transfers.is_empty() {
            let ending = plan.ending;
            let entered =
                Workshop::enter(target, None, ending, || hear(CopyEvent::Waiting(ending)));
            let workshop = entered.map_err(|error| failure("write to", error))?;
            present = survey(target, &present)?;
            if !plan.holds(&present) {
                plan = plan_for(ending, &present)?;
            }
            for transfer in &plan.transfers {
                transfer.run(target, &workshop, hear)?;
                totals.files += 1;
                totals.bytes += transfer.file_bytes();
            }
        }
        kept.extend(plan.kept);
    }
    totals.kept = kept.len();
    list_kept(target, &kept)?;
    Ok(totals)
}

/// The layers to copy of each ending.
fn wanted(
    source: &Folder,
    endings: Vec<Material>,
    layers: Option<Layers>,
) -> Result<Selection, CopyError> {
    let catalog = source.catalog();
    let is_too_large = |ending: &&Material| ending.piece_count() > endbase_core::index::MAX_PIECES;
    if let Some(&large) = endings.iter().find(is_too_large) {
        return Err(catalog.why_absent(large).into());
    }
    let (mut wanted, mut lacking) = (Selection::new(), Vec::new());
    for ending in Material::with_successors(endings) {
        let present = catalog.layers(ending);
        let absent = layers.unwrap_or(present).without(present);
        match catalog.unusable().find(|&(damaged, _)| damaged == ending) {
            Some((_, error)) if layers.map_or(present != Layers::ALL, |_| !absent.is_empty()) => {
                return Err(error.clone().into());
            }
            _ if present.is_empty() => lacking.push((ending, Layers::NONE)),
            _ if !absent.is_empty() => lacking.push((ending, absent)),
            _ => drop(wanted.insert(ending, layers.unwrap_or(present))),
        }
    }
    match (lacking.is_empty(), wanted.is_empty()) {
        (false, _) => Err(CopyError::Lacking(lacking)),
        (_, true) => Err(CopyError::NothingWanted),
        _ => Ok(wanted),
    }
}

fn check_room<'a>(
    transfers: impl Iterator<Item = &'a Transfer>,
    folder: &Path,
) -> Result<(), CopyError> {
    let mut needed = 0u64;
    for transfer in transfers {
        let size = transfer.file_bytes();
        space::check_file_size(folder, size).map_err(|error| {
            Error::from(error).at(format_args!("{} would have {size} bytes", transfer.name))
        })?;
        let begun = fs::metadata(partial_path(folder, &transfer.name)).map_or(0, |it| it.len());
        needed = needed.saturating_add(size.saturating_sub(begun));
    }
    match space::free_bytes(folder).map_err(|error| Error::from(error).at_path(folder))? {
        free if free < needed => Err(CopyError::NoRoom { needed, free }),
        _ => Ok(()),
    }
}

/// The SHA-256 of the table at `path`, if all of it is sound.
fn check(path: &Path, name: &str, hear: OnCopyEvent) -> Result<String> {
    let bytes = fs::metadata(path)?.len();
    hear(CopyEvent::Checking { name, bytes });
    checked_digest(path, |bytes| hear(CopyEvent::Advanced(bytes)))
}

/// Lists the files that were found intact, unless another writer has replaced them since.
fn list_kept(target: &Path, kept: &[(Present, String)]) -> Result<()> {
    let mut manifest = Manifest::lock(target)?;
    manifest.forget_deleted_tables();
    for (file, digest) in kept {
        if Identity::of(&target.join(&file.name)).ok() == file.identity {
            manifest.set(file.name.as_bytes(), digest);
        }
    }
    manifest.write()
}
