//! Changing the effort or the layers of tables, without solving them again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use endbase_core::format::{Description, FileId, Header};
use endbase_core::probe::Catalog;
use endbase_core::{Error, Layer, Layers, Material, Result};
use endbase_folder::check::checked_digest;
use endbase_folder::writing::{folder_of, is_taken};
use endbase_folder::{
    DiskTable, Folder, OpenedFile, has_syzygy_name, list_tables, open_table, space,
};

use super::estimate::packing_seconds;
use super::making::{Clock, tables_for};
use super::parts::{Parts, check_rewritable};
use super::{Builder, Estimate, Progress};
use crate::pack::Effort;
use crate::solve::{Stored, cell_count};

/// Tables to change.
pub struct Repack {
    /// Table files, or folders of them.
    pub paths: Vec<PathBuf>,
    /// `None` keeps the encoding.
    pub effort: Option<Effort>,
    /// Those to keep, or `None` for all.
    pub layers: Option<Layers>,
    /// A folder to write to, so that the tables stay as they are.
    pub out: Option<PathBuf>,
    /// Other folders with smaller endings, or with the WDL layers.
    pub others: Vec<PathBuf>,
    /// Whether a table that is replaced may lose layers.
    pub may_drop: bool,
    /// The most memory to use.
    pub memory: u64,
}

/// The work on one file.
pub struct Rewrite {
    pub source: PathBuf,
    pub header: Header,
    pub target: PathBuf,
    /// The layers that are deleted with the source.
    dropped: Layers,
}

/// Why no table was touched.
#[derive(Debug, thiserror::Error)]
pub enum RepackError {
    #[error("there is no table that can be repacked")]
    NoTable,
    #[error("{} has no {layers} layer", path.display())]
    Lacks {
        path: PathBuf,
        ending: Material,
        layers: Layers,
    },
    #[error("{} would be overwritten by {}", target.display(), by.display())]
    Overwrites { target: PathBuf, by: PathBuf },
    #[error("this would delete the {layers} of {}", path.display())]
    Drops { path: PathBuf, layers: Layers },
    #[error("what would remain of {ending} cannot be read without the {layer} of {needs}")]
    Strands {
        ending: Material,
        layer: Layer,
        needs: Material,
    },
    #[error(transparent)]
    Failed(#[from] Error),
}

fn is_same_place(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}

/// Each ending with a layer that it needs, and the ending that lacks that layer.
fn needs_of(catalog: &Catalog) -> BTreeSet<(Material, Layer, Material)> {
    let gaps = catalog.gaps().into_iter();
    gaps.flat_map(|(layer, ending, needs)| needs.into_iter().map(move |it| (ending, layer, it)))
        .collect()
}

impl Repack {
    /// Every table, checked before any is touched. Larger endings come first, while the smaller
    /// ones that they read still have every layer.
    pub fn plan(&self) -> Result<Vec<Rewrite>, RepackError> {
        let listing = list_tables(&self.paths);
        if let Some(skipped) = listing.unreadable.into_iter().next() {
            return Err(skipped.error.at_path(&skipped.path).into());
        }
        let mut rewrites: Vec<Rewrite> = Vec::new();
        let paths = listing.tables.into_iter().map(|found| found.path);
        for source in paths.filter(|path| !has_syzygy_name(path)) {
            let rewrite = self.rewrite_of(source)?;
            if rewrites.iter().any(|other| other.target == rewrite.target) {
                let (target, by) = (rewrite.target, rewrite.source);
                return Err(RepackError::Overwrites { target, by });
            }
            rewrites.push(rewrite);
        }
        if rewrites.is_empty() {
            return Err(RepackError::NoTable);
        }
        self.check_drops(&rewrites)?;
        rewrites.sort_by_key(|it| std::cmp::Reverse(it.header.ending));
        Ok(rewrites)
    }

    fn rewrite_of(&self, source: PathBuf) -> Result<Rewrite, RepackError> {
        let in_source = |error: Error| error.at_path(&source);
        let table = open_table(&source, FileId::default()).map_err(in_source)?;
        let header = table.header().clone();
        let (ending, kept) = (header.ending, self.layers.unwrap_or(header.layers()));
        let layers = kept.without(header.layers());
        if !layers.is_empty() {
            return Err(RepackError::Lacks {
                path: source,
                ending,
                layers,
            });
        }
        let target =
            (self.out.as_ref()).map_or(source.clone(), |out| out.join(format!("{ending}.ebt")));
        let dropped = match is_taken(&target) {
            false => Layers::NONE,
            true if is_same_place(&target, &source) => {
                check_rewritable(&table).map_err(in_source)?;
                header.layers().without(kept)
            }
            true => return Err(RepackError::Overwrites { target, by: source }),
        };
        if self.effort.is_none() {
            let largest = kept.iter().map(|layer| header.layer_bytes(layer)).max();
            space::check_file_size(folder_of(&target), largest.unwrap_or(0))
                .map_err(Error::from)?;
        }
        Ok(Rewrite {
            source,
            header,
            target,
            dropped,
        })
    }

    /// Refuses to drop a layer that others need, or without leave.
    fn check_drops(&self, rewrites: &[Rewrite]) -> Result<(), RepackError> {
        let drops = Vec::from_iter(rewrites.iter().filter(|it| !it.dropped.is_empty()));
        let Some(first) = drops.first() else {
            return Ok(());
        };
        let folders = BTreeSet::from_iter(drops.iter().map(|it| folder_of(&it.source)));
        let others = self.paths.iter().chain(&self.others).map(PathBuf::as_path);
        let tables = Folder::open_all(&Vec::from_iter(others.chain(folders)), 0)?;
        let remains_of = |file: &OpenedFile| {
            let mut description = file.description();
            let own = drops.iter().find(|it| {
                it.header.ending == file.ending() && is_same_place(&it.source, &file.path)
            });
            if let (Description::Ebt(header), Some(own)) = (&mut description, own) {
                header.streams.retain(|it| !own.dropped.contains(it.layer));
            }
            description
        };
        let loses_wdl = |ending| {
            (drops.iter()).any(|it| it.header.ending == ending && it.dropped.contains(Layer::Wdl))
        };
        let (mut remaining, mut relied_on) = (Catalog::default(), Vec::new());
        for file in tables.opened() {
            let supplied = remaining.add(FileId::default(), &remains_of(file));
            if supplied.contains(Layer::Wdl) && loses_wdl(file.ending()) {
                relied_on.push(&file.path);
            }
        }
        let (before, after) = (needs_of(tables.catalog()), needs_of(&remaining));
        if let Some(&(ending, layer, needs)) = after.difference(&before).next() {
            return Err(RepackError::Strands {
                ending,
                layer,
                needs,
            });
        }
        if !self.may_drop {
            let (path, layers) = (first.source.clone(), first.dropped);
            return Err(RepackError::Drops { path, layers });
        }
        for path in relied_on {
            checked_digest(path, |_| {}).map_err(|error| {
                error
                    .at_path(path)
                    .at("the only WDL that would remain is not sound")
            })?;
        }
        Ok(())
    }

    /// Writes one table of the plan.
    pub fn run(&self, rewrite: &Rewrite, progress: &dyn Progress) -> Result<Header> {
        let Rewrite { source, target, .. } = rewrite;
        let ending = rewrite.header.ending;
        let builder = Builder {
            folder: folder_of(target),
            scratch: None,
            effort: self.effort.unwrap_or_default(),
            progress,
        };
        let workshop = builder.enter(ending)?;
        let (table, layers) = self.reopen(rewrite)?;
        let mut parts = Parts::default();
        if self.effort.is_none() {
            let kept = parts.keep(&table, layers, &workshop.scratch);
            kept.map_err(|error| error.at_path(source))?;
            return parts.install(ending, &workshop, target);
        }
        let others = self.others.iter().chain(&self.paths).map(PathBuf::as_path);
        let roots = Vec::from_iter([source, folder_of(source)].into_iter().chain(others));
        let tables = tables_for(ending, &roots)?;
        let has_wdl = self.keeps_wdl_beside(rewrite)?;
        let estimate = Estimate::new(ending, layers, builder.effort, has_wdl, self.memory);
        let seconds = |layer| packing_seconds(ending, layer, builder.effort, estimate.stands_alone);
        let mut clock = Clock::new(progress, layers.iter().map(seconds).sum());
        let cache_bytes = (self.memory / 2).min(16 * cell_count(ending));
        for layer in layers.iter() {
            let cells = Stored::new(&tables, ending, layer, cache_bytes)?;
            parts.extend(builder.pack(&cells, &workshop, &estimate, &mut clock)?);
        }
        parts.install(ending, &workshop, target)
    }

    /// Whether another file of ours has the ending's WDL: in the folders that were named for that, or
    /// where the table goes.
    fn keeps_wdl_beside(&self, rewrite: &Rewrite) -> Result<bool> {
        let others = self.others.iter().map(PathBuf::as_path);
        let roots = Vec::from_iter(others.chain([folder_of(&rewrite.target)]));
        let tables = Folder::open_all(&roots, 0)?;
        Ok(tables.opened().any(|file| {
            file.ending() == rewrite.header.ending
                && !file.is_syzygy()
                && file.description().layers().contains(Layer::Wdl)
                && !is_same_place(&file.path, &rewrite.target)
        }))
    }

    /// The source and the layers to write. Another writer may have changed either file since the plan.
    fn reopen(&self, rewrite: &Rewrite) -> Result<(DiskTable, Layers)> {
        let Rewrite { source, target, .. } = rewrite;
        let in_source = |error: Error| error.at_path(source);
        let table = open_table(source, FileId::default()).map_err(in_source)?;
        let (ending, present) = (rewrite.header.ending, table.header().layers());
        let layers = self.layers.unwrap_or(present);
        let lacking = layers.without(present);
        if table.header().ending != ending || !lacking.is_empty() {
            return Err(in_source(Error::missing(ending, lacking.iter().next())));
        }
        if is_taken(target) {
            let unplanned = present.without(layers).without(rewrite.dropped);
            if !is_same_place(target, source) || !unplanned.is_empty() {
                return Err(
                    Error::unavailable("another writer has changed it meanwhile").at_path(target),
                );
            }
            check_rewritable(&table).map_err(in_source)?;
        }
        Ok((table, layers))
    }
}
