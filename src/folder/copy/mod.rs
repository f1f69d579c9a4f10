//! Putting endings in another folder, with the smaller ones that they need.

mod crew;
mod event;
mod fit;
mod origin;
mod partial;
mod plan;
mod source;
mod survey;
mod transfer;

use std::fs;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

pub use crew::{CONNECTIONS, Halt, share_out};
use endbase_core::index::MAX_PIECES;
use endbase_core::{Error, Layers, Material, Result};
pub use event::CopyEvent;
use event::OnCopyEvent;
use fit::Allowance;
pub use fit::Selection;
pub use origin::{Origin, RunReader};
use partial::{begun_bytes, partial_path};
use plan::Plan;
pub use source::{Offer, Source, syzygy_name};
use survey::{Present, files_of, survey};
use transfer::Transfer;

use super::manifest::Manifest;
use super::space;
use super::writing::Workshop;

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
    source: &Source,
    endings: Vec<Material>,
    layers: Option<Layers>,
    fit: Option<u64>,
    target: &Path,
    hear: OnCopyEvent,
) -> Result<CopyTotals, CopyError> {
    let present = match target.is_dir() {
        true => survey(target, &[])?,
        false => Vec::new(),
    };
    let wanted = wanted(source, endings, layers, &present)?;
    let route = Route {
        source,
        target,
        hear,
    };
    fs::create_dir_all(target).map_err(|error| route.failure("make the folder", error))?;
    Manifest::check(target)?;
    let (plans, left_out) = match fit {
        Some(limit) => route.plan_within(limit, &wanted, &present)?,
        None => (route.plan(&wanted, &present)?, Selection::new()),
    };
    let transfers = || plans.iter().flat_map(|plan| &plan.transfers);
    hear(CopyEvent::Planned {
        files: transfers().count(),
        bytes: transfers().map(Transfer::file_bytes).sum(),
    });
    // A drive is quickest with one file at a time.
    let threads = match transfers().any(|it| it.offer.origin.is_remote()) {
        true => CONNECTIONS,
        false => 1,
    };
    let present = Mutex::new(present);
    let carry_out = |plan, halt: &Halt| route.carry_out(plan, &present, halt);
    let (mut sizes, mut kept) = (Vec::new(), Vec::new());
    for (plan, written) in share_out(plans, threads, carry_out)? {
        sizes.extend(written);
        kept.extend(plan.kept);
    }
    list_kept(target, &kept)?;
    Ok(CopyTotals {
        files: sizes.len() as u64,
        bytes: sizes.iter().sum(),
        kept: kept.len(),
        left_out,
    })
}

/// Where a copy goes from and to.
struct Route<'a> {
    source: &'a Source,
    target: &'a Path,
    hear: OnCopyEvent<'a>,
}

impl<'a> Route<'a> {
    fn failure(&self, doing: &str, error: std::io::Error) -> Error {
        Error::from(error).at(format_args!("cannot {doing} {}", self.target.display()))
    }

    fn plan_one(&self, ending: Material, layers: Layers, present: &[Present]) -> Result<Plan<'a>> {
        Plan::new(self.source, ending, layers, self.target, present, self.hear)
    }

    fn plan(&self, wanted: &Selection, present: &[Present]) -> Result<Vec<Plan<'a>>, CopyError> {
        let plans = (wanted.iter()).map(|(&it, &layers)| self.plan_one(it, layers, present));
        let plans = plans.collect::<Result<Vec<_>>>()?;
        check_room(plans.iter().flat_map(|plan| &plan.transfers), self.target)?;
        Ok(plans)
    }

    /// Plans for what fits, and also gives what does not.
    fn plan_within(
        &self,
        limit: u64,
        wanted: &Selection,
        present: &[Present],
    ) -> Result<(Vec<Plan<'a>>, Selection), CopyError> {
        let plan = |begun| {
            let allowance = Allowance::new(self.source, self.target, present, limit, begun);
            let allowance = allowance.map_err(|error| self.failure("measure", error))?;
            match allowance.choose(wanted) {
                (chosen, _) if chosen.is_empty() => Err(CopyError::NothingFits),
                (chosen, left_out) => Ok((self.plan(&chosen, present)?, left_out)),
            }
        };
        // A run that resumes chooses as the one before it did.
        let begun = begun_bytes(self.target, |ending| wanted.contains_key(&ending));
        match plan(begun) {
            // The partial files are those of another choice.
            Err(CopyError::NoRoom { .. }) if begun > 0 => plan(0),
            planned => planned,
        }
    }

    /// Gives the plan that held in the end, and the sizes of the files that it wrote.
    fn carry_out(
        &self,
        mut plan: Plan<'a>,
        present: &Mutex<Vec<Present>>,
        halt: &Halt,
    ) -> Result<(Plan<'a>, Vec<u64>)> {
        let (ending, target, hear) = (plan.ending, self.target, self.hear);
        if plan.transfers.is_empty() {
            return Ok((plan, Vec::new()));
        }
        let entered = Workshop::enter(target, None, ending, || hear(CopyEvent::Waiting(ending)));
        let workshop = entered.map_err(|error| self.failure("write to", error))?;
        let found = {
            let mut present = present.lock().unwrap_or_else(PoisonError::into_inner);
            *present = survey(target, &present)?;
            files_of(ending, &present)
        };
        if !plan.holds(&found) {
            plan = self.plan_one(ending, plan.layers, &found)?;
        }
        let sizes = (plan.transfers.iter()).map(|it| it.run(target, &workshop, halt, hear));
        let sizes = sizes.collect::<Result<_>>()?;
        Ok((plan, sizes))
    }
}

/// The layers to copy of each ending. What is `present` in the target need not be in the source.
fn wanted(
    source: &Source,
    endings: Vec<Material>,
    layers: Option<Layers>,
    present: &[Present],
) -> Result<Selection, CopyError> {
    if let Some(large) = endings.iter().find(|it| it.piece_count() > MAX_PIECES) {
        return Err(Error::too_many_pieces(large.piece_count(), MAX_PIECES).into());
    }
    let (mut wanted, mut lacking) = (Selection::new(), Vec::new());
    for ending in Material::with_successors(endings) {
        let offered = source.layers(ending);
        let held = files_of(ending, present);
        let held = Layers::from_iter(held.iter().flat_map(|it| it.layers.iter()));
        let asked = layers.unwrap_or(if offered.is_empty() { held } else { offered });
        let absent = asked.without(offered | held);
        match source.fault(ending) {
            Some(error) if layers.map_or(offered != Layers::ALL, |_| !absent.is_empty()) => {
                return Err(error.clone().into());
            }
            _ if (offered | held).is_empty() => lacking.push((ending, Layers::NONE)),
            _ if !absent.is_empty() => lacking.push((ending, absent)),
            _ => drop(wanted.insert(ending, asked)),
        }
    }
    match (lacking.is_empty(), wanted.is_empty()) {
        (false, _) => Err(CopyError::Lacking(lacking)),
        (_, true) => Err(CopyError::NothingWanted),
        _ => Ok(wanted),
    }
}

fn check_room<'a>(
    transfers: impl Iterator<Item = &'a Transfer<'a>>,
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

/// Lists the files that were found intact.
fn list_kept(target: &Path, kept: &[(Present, String)]) -> Result<()> {
    let mut manifest = Manifest::start(target)?;
    manifest.forget_deleted_tables();
    for (file, digest) in kept {
        if let Some(identity) = file.identity {
            manifest.add_unchanged(&target.join(&file.name), identity, digest)?;
        }
    }
    manifest.write()
}
