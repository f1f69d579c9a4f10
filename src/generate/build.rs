//! One ending, from analysis or from an existing table to a file.

use std::fs;
use std::path::{Path, PathBuf};

use super::estimate::{analyses, packing_seconds, solving_seconds};
use super::{Estimate, Step};
use crate::folder::{DiskTable, open_table};
use crate::format::{FileId, Header, Stream};
use crate::pack::{Cells, Effort, EncodedStream, Job, MEMO_EXTENSION, pack_layer, write_table};
use crate::probe::Catalog;
use crate::solve::{Resources, Stored, solve};
use crate::writing::{Workshop, publish};
use crate::{Error, ErrorKind, Folder, Layer, Layers, Material, Result, Statistics, space};

/// Smaller endings are read in bulk, so few of their pages are wanted twice.
const PAGE_CACHE_BYTES: usize = 4 << 20;

/// Our own tables of `ending` and of those that it leads to, as they are now. The solver reads whole
/// blocks, which Syzygy files do not have.
fn tables_for(ending: Material, roots: &[&Path]) -> Result<Folder> {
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

/// The streams and statistics of a table in the making.
#[derive(Default)]
struct Parts {
    streams: Vec<EncodedStream>,
    statistics: Statistics,
}

impl Parts {
    /// Takes `layers` from `table` as they are.
    fn keep(&mut self, table: &DiskTable, layers: Layers, scratch: &Path) -> Result<()> {
        let statistics = table.statistics()?;
        for stream in table
            .header()
            .streams
            .iter()
            .filter(|stream| layers.contains(stream.layer))
        {
            self.streams
                .push(EncodedStream::copy_of(table, stream, scratch)?);
            if let Some(depths) = statistics.depths(stream.layer) {
                self.statistics.set(stream.layer, depths.clone());
            }
        }
        Ok(())
    }

    fn pack(cells: &dyn Cells, job: &Job) -> Result<Self> {
        let mut parts = Self {
            streams: pack_layer(cells, job)?,
            ..Self::default()
        };
        parts.statistics.set(cells.layer(), cells.depths().clone());
        Ok(parts)
    }

    fn extend(&mut self, other: Self) {
        self.streams.extend(other.streams);
        self.statistics.dtz = other.statistics.dtz.or(self.statistics.dtz.take());
        self.statistics.dtm = other.statistics.dtm.or(self.statistics.dtm.take());
    }

    /// Puts the table at `path`, and beside it any layers that the file system has no room for in
    /// one file. Those come first, so that no layer is ever absent.
    fn install(mut self, ending: Material, workshop: &Workshop, path: &Path) -> Result<Header> {
        self.streams
            .sort_by_key(|encoded| (encoded.stream.layer, encoded.stream.side as u8));
        let streams = || self.streams.iter().map(|encoded| &encoded.stream);
        let bytes = |layer| {
            (streams()
                .filter(|it| it.layer == layer)
                .map(Stream::file_bytes))
            .sum()
        };
        let files = space::split_by_layer(
            &workshop.folder,
            streams().map(|it| it.layer).collect(),
            bytes,
        )?;
        for &layers in files.iter().skip(1) {
            let beside = path.with_file_name(space::name_beside(ending, layers));
            let other = open_table(&beside, FileId::default());
            if other.is_ok_and(|it| !it.header().layers().without(layers).is_empty()) {
                return Err(Error::unavailable("the file is in the way").at_path(&beside));
            }
            let moved = (self.streams).extract_if(.., |it| layers.contains(it.stream.layer));
            Self::publish(
                ending,
                &Vec::from_iter(moved),
                &self.statistics,
                workshop,
                &beside,
            )?;
        }
        Self::publish(ending, &self.streams, &self.statistics, workshop, path)
    }

    /// Writes in the workshop, so that a killed run leaves nothing beside the tables.
    fn publish(
        ending: Material,
        streams: &[EncodedStream],
        statistics: &Statistics,
        workshop: &Workshop,
        path: &Path,
    ) -> Result<Header> {
        let finished = workshop.folder.join("table");
        let header = write_table(&finished, ending, streams, statistics)?;
        publish(&finished, path).map_err(|error| Error::from(error).at(path.display()))?;
        Ok(header)
    }
}

/// Turns the shares of consecutive activities into the share of the whole.
struct Clock<'a> {
    progress: &'a dyn Progress,
    total: f64,
    spent: f64,
}

impl Clock<'_> {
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
    fn enter(&self, ending: Material) -> Result<Workshop> {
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
        if fs::symlink_metadata(&path).is_err() {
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
                let mut names =
                    (1..).map(|number| path.with_extension(format!("ebt.unusable-{number}")));
                let aside = names.find(|name| !name.exists()).unwrap_or_default();
                fs::rename(&path, &aside).map_err(|error| Error::from(error).at(path.display()))?;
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
        let mut parts = Parts::default();
        if let Some(table) = self.existing(ending)? {
            parts
                .keep(&table, Layers::ALL, &workshop.scratch)
                .map_err(|error| error.at(self.path(ending).display()))?;
        }
        let mut clock = Clock {
            progress: self.progress,
            total: estimate.core_seconds,
            spent: 0.0,
        };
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
                solving_seconds(ending, metric),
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
                        },
                    )
                },
            )?;
            for layer in lacking.iter() {
                let packed = match self.effort {
                    Effort::Quick => {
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

    fn pack(
        &self,
        cells: &dyn Cells,
        workshop: &Workshop,
        estimate: &Estimate,
        clock: &mut Clock,
    ) -> Result<Parts> {
        let memory = (estimate.least_memory / 2).max(estimate.cache / 2);
        clock.during(
            &format!("packing {}", cells.layer()),
            packing_seconds(cells.ending(), cells.layer(), self.effort),
            |progress| {
                let job = Job {
                    effort: self.effort,
                    scratch: &workshop.scratch,
                    resumable: estimate.journal,
                    memory,
                    progress,
                };
                Parts::pack(cells, &job)
                    .map_err(|error| error.at(format!("packing in {}", workshop.scratch.display())))
            },
        )
    }

    /// Writes `layers`, or all, of the table of `ending` at `source` to `path`, which is in this
    /// builder's folder. With `roots`, which begin with that file and hold the smaller endings, they
    /// are encoded anew; without, they are copied.
    pub fn repack(
        &self,
        ending: Material,
        source: &Path,
        roots: Option<&[&Path]>,
        layers: Option<Layers>,
        memory: u64,
        path: &Path,
    ) -> Result<Header> {
        let workshop = self.enter(ending)?;
        // Another writer may have changed either file while this one waited.
        let in_source = |error: Error| error.at_path(source);
        let table = open_table(source, FileId::default()).map_err(in_source)?;
        let layers = layers.unwrap_or(table.header().layers());
        if table.header().ending != ending || !layers.without(table.header().layers()).is_empty() {
            return Err(in_source(Error::missing(
                ending,
                layers.without(table.header().layers()).iter().next(),
            )));
        }
        if path.exists() && path.canonicalize()? != source.canonicalize()? {
            return Err(Error::unavailable("another writer has made it meanwhile").at_path(path));
        }
        let tables = roots.map(|roots| tables_for(ending, roots)).transpose()?;
        let mut parts = Parts::default();
        match &tables {
            None => parts
                .keep(&table, layers, &workshop.scratch)
                .map_err(in_source)?,
            Some(tables) => {
                let estimate = Estimate::new(ending, layers, self.effort, memory);
                let total = (layers.iter())
                    .map(|it| packing_seconds(ending, it, self.effort))
                    .sum();
                let mut clock = Clock {
                    progress: self.progress,
                    total,
                    spent: 0.0,
                };
                for layer in layers.iter() {
                    let cells = Stored::new(
                        tables,
                        ending,
                        layer,
                        (memory / 2).min(16 * crate::solve::cell_count(ending)),
                    )?;
                    parts.extend(self.pack(&cells, &workshop, &estimate, &mut clock)?);
                }
            }
        }
        parts.install(ending, &workshop, path)
    }
}
