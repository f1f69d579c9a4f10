//! One ending, from analysis to a file.

use std::fs;
use std::path::{Path, PathBuf};

use endbase_core::format::{FileId, Header};
use endbase_core::probe::Catalog;
use endbase_core::{Error, ErrorKind, Layer, Layers, Material, Result};
use endbase_folder::writing::{Workshop, is_taken, set_aside};
use endbase_folder::{DiskTable, Folder, open_table};

use super::estimate::{analyses, packing_seconds, solving_seconds};
use super::parts::{Parts, check_rewritable};
use super::{Estimate, Step};
use crate::pack::{Cells, Effort, MEMO_EXTENSION, Packing, write_table};
use crate::solve::{Resources, solve};

/// Smaller endings are read in bulk, so few of their pages are wanted twice.
const PAGE_CACHE_BYTES: usize = 4 << 20;

/// Our own tables of `ending` and of those that it leads to, as they are now. The solver reads whole
/// blocks, which Syzygy files do not have.
pub(super) fn tables_for(ending: Material, roots: &[&Path]) -> Result<Folder> {
    let needed = Material::with_successors([ending]);
    Folder::open_fixed(roots, PAGE_CACHE_BYTES, |file| {
        !file.is_syzygy() && needed.contains(&file.ending())
    })
}

/// Hears how the work on an ending goes.
pub trait Progress: Sync {
    /// `share` of the ending's work is done, and `activity` is under way.
    fn advance(&self, activity: &str, share: f64);

    /// Something that the user should be told.
    fn note(&self, message: &str);
}

/// Makes tables in one folder.
pub struct Builder<'a> {
    pub folder: &'a Path,
    /// Another place for scratch files.
    pub scratch: Option<&'a Path>,
    pub effort: Effort,
    pub progress: &'a dyn Progress,
}

/// Turns the shares of consecutive activities into the share of the whole.
pub(super) struct Clock<'a> {
    progress: &'a dyn Progress,
    total: f64,
    spent: f64,
}

impl<'a> Clock<'a> {
    pub fn new(progress: &'a dyn Progress, total: f64) -> Self {
        Self {
            progress,
            total,
            spent: 0.0,
        }
    }

    fn during<R>(
        &mut self,
        activity: &str,
        seconds: f64,
        work: impl FnOnce(&(dyn Fn(f64) + Sync)) -> R,
    ) -> R {
        let report = |share: f64| {
            self.progress
                .advance(activity, (self.spent + share * seconds) / self.total)
        };
        report(0.0);
        let result = work(&report);
        self.spent += seconds;
        result
    }
}

impl Builder<'_> {
    pub(super) fn enter(&self, ending: Material) -> Result<Workshop> {
        let waiting = || {
            self.progress.note(&format!(
                "{ending}: waiting for another run that is making it"
            ))
        };
        Workshop::enter(self.folder, self.scratch, ending, waiting).map_err(|error| {
            Error::from(error).at(format!("cannot write to {}", self.folder.display()))
        })
    }

    /// Removes the scratch files of layers that are `present`. A run that is killed just as its
    /// table gets its name leaves those, and no later run has a reason to enter that workshop.
    pub fn clear_leftovers(&self, present: &Catalog) {
        let entries = present.entries().iter();
        for entry in entries.filter(|it| Workshop::is_abandoned(self.folder, it.ending)) {
            let is_spent = |path: &Path| {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                (entry.layers().iter()).any(|layer| name.starts_with(&format!("{}.", layer.name())))
            };
            if let Ok(workshop) = self.enter(entry.ending) {
                workshop.remove_files(is_spent);
            }
        }
    }

    /// Where the table of `ending` goes.
    pub fn path(&self, ending: Material) -> PathBuf {
        self.folder.join(format!("{ending}.ebt"))
    }

    /// The table that stands under the ending's name. Anything else there is moved aside.
    fn existing(&self, ending: Material) -> Result<Option<DiskTable>> {
        let path = self.path(ending);
        if !is_taken(&path) {
            return Ok(None);
        }
        match open_table(&path, FileId::default()) {
            Ok(table) if table.header().ending == ending => Ok(Some(table)),
            Ok(table) => {
                let message = format!(
                    "it holds {}, not {ending}: rename it",
                    table.header().ending
                );
                Err(Error::corrupt(message).at(path.display()))
            }
            Err(error) if error.kind() == ErrorKind::CorruptTable => {
                let aside = set_aside(&path).map_err(|error| Error::from(error).at_path(&path))?;
                self.progress.note(&format!(
                    "{}: {error}; moved to {}",
                    path.display(),
                    aside.display()
                ));
                Ok(None)
            }
            Err(error) => Err(error.at(path.display())),
        }
    }

    /// Adds the step's layers to the ending's table. `None` if another run did so meanwhile.
    pub fn generate(&self, step: &Step) -> Result<Option<Header>> {
        let Step {
            ending, estimate, ..
        } = *step;
        let workshop = self.enter(ending)?;
        let tables = tables_for(ending, &[self.folder])?;
        let layers = step.layers.without(tables.catalog().layers(ending));
        if layers.is_empty() {
            workshop.finish();
            return Ok(None);
        }
        // Another run may have added WDL since the plan.
        let has_wdl = (layers | tables.catalog().layers(ending)).contains(Layer::Wdl);
        let estimate = Estimate {
            stands_alone: self.effort.stands_alone(ending, has_wdl),
            ..estimate
        };
        let mut parts = Parts::default();
        if let Some(table) = self.existing(ending)? {
            check_rewritable(&table)
                .and_then(|()| parts.keep(&table, Layers::ALL, &workshop.scratch))
                .map_err(|error| error.at(self.path(ending).display()))?;
        }
        let mut clock = Clock::new(self.progress, estimate.core_seconds);
        let last_layer = layers.iter().last();
        for (metric, layers) in analyses(layers) {
            let saved = |layer: Layer| {
                workshop
                    .scratch
                    .join(format!("{}.{}.layer", layer.name(), self.effort.name()))
            };
            let mut lacking = layers;
            for layer in layers.iter() {
                let mut resumed = Parts::default();
                let table = open_table(&saved(layer), FileId::default());
                if table
                    .and_then(|table| resumed.keep(&table, layer.into(), &workshop.scratch))
                    .is_ok()
                {
                    self.progress.note(&format!(
                        "{ending}: resuming with the finished {layer} layer"
                    ));
                    parts.extend(resumed);
                    lacking = lacking.without(layer.into());
                }
            }
            if lacking.is_empty() {
                continue;
            }
            let journal = workshop.scratch.join(format!("{}.journal", metric.name()));
            if journal.exists() {
                self.progress
                    .note(&format!("{ending}: resuming the {metric} analysis"));
            }
            let solution = clock.during(
                &format!("solving {metric}"),
                solving_seconds(ending, metric, estimate.stands_alone),
                |progress| {
                    let journal =
                        (estimate.journal || journal.exists()).then_some(journal.as_path());
                    solve(
                        &tables,
                        ending,
                        metric,
                        &Resources {
                            cache_bytes: estimate.cache,
                            journal,
                            progress,
                            ..Resources::resident()
                        },
                    )
                },
            )?;
            for layer in lacking.iter() {
                let packed = match self.effort {
                    Effort::Quick if !estimate.stands_alone => {
                        self.pack(&solution.cells(layer), &workshop, &estimate, &mut clock)
                    }
                    _ => self.pack(
                        &solution.cells_beside(layer, &tables)?,
                        &workshop,
                        &estimate,
                        &mut clock,
                    ),
                }?;
                // The last goes straight into the table, and until then the journal stands for it.
                if estimate.journal && Some(layer) != last_layer {
                    write_table(&saved(layer), ending, &packed.streams, &packed.statistics)?;
                    workshop.remove_all(MEMO_EXTENSION);
                }
                parts.extend(packed);
            }
            if layers.iter().last() != last_layer {
                let _ = fs::remove_file(journal);
            }
        }
        let header = parts.install(ending, &workshop, &self.path(ending))?;
        workshop.finish();
        Ok(Some(header))
    }

    pub(super) fn pack(
        &self,
        cells: &dyn Cells,
        workshop: &Workshop,
        estimate: &Estimate,
        clock: &mut Clock,
    ) -> Result<Parts> {
        let memory = (estimate.least_memory / 2).max(estimate.cache / 2);
        clock.during(
            &format!("packing {}", cells.layer()),
            packing_seconds(
                cells.ending(),
                cells.layer(),
                self.effort,
                estimate.stands_alone,
            ),
            |progress| {
                let packing = Packing {
                    effort: self.effort,
                    stands_alone: estimate.stands_alone,
                    scratch: &workshop.scratch,
                    resumable: estimate.journal,
                    memory,
                    progress,
                };
                Parts::pack(cells, &packing)
                    .map_err(|error| error.at(format!("packing in {}", workshop.scratch.display())))
            },
        )
    }
}
