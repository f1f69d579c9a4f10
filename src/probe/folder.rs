//! Tables opened directly, with no daemon.

use std::path::Path;

use super::local_pages::LocalPages;
use super::{Catalog, EndingInfo, Prober, Skipped, Tablebase, list_tables};
use crate::format::{
    DecodedBlocks, Depths, Description, FileId, Header, PageSource, Part, Statistics, open_regular,
};
use crate::{Layers, Material, Position, RankedMove, Result, Value, Wdl};

/// The tables in some folders and their subfolders.
///
/// Opening reads headers only. A damaged file is skipped, and its ending answers with its error.
///
/// ```no_run
/// use endbase::{Folder, Layers, Tablebase};
///
/// let tables = Folder::open("tables")?;
/// let value = tables.probe(&"K3r3/8/5k2/Q7/8/8/8/8 w".parse()?, Layers::ALL)?;
/// assert_eq!(value.dtm, Some(69));
/// # Ok::<(), endbase::Error>(())
/// ```
pub struct Folder {
    catalog: Catalog,
    pages: LocalPages,
    blocks: DecodedBlocks,
    skipped: Vec<Skipped>,
}

impl Folder {
    /// The most memory that [`Folder::open`] fills with pages.
    pub const DEFAULT_CACHE_BYTES: usize = 256 << 20;

    /// Fails only if `folder` itself cannot be read.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open_all(&[folder], Self::DEFAULT_CACHE_BYTES)
    }

    /// Opens several folders or files. Where two supply one layer, the earlier is used.
    pub fn open_all(roots: &[impl AsRef<Path>], cache_bytes: usize) -> Result<Self> {
        let listing = list_tables(roots);
        let mut skipped = listing.unreadable;
        let is_root = |skipped: &&Skipped| roots.iter().any(|root| root.as_ref() == skipped.path);
        if let Some(root) = skipped.iter().find(is_root) {
            return Err(root.error.clone().at_path(&root.path));
        }
        let (mut catalog, mut files) = (Catalog::default(), Vec::new());
        for found in listing.tables {
            let id = FileId(files.len() as u32);
            let opened = open_regular(&found.path).map_err(Into::into);
            match opened.and_then(|file| Description::read(&file)) {
                Ok(description) => {
                    catalog.add(id, &description);
                    files.push((found.path, description));
                }
                Err(error) => skipped.push(Skipped {
                    path: found.path,
                    error,
                }),
            }
        }
        for file in &skipped {
            if let Some(ending) = file.named_ending() {
                catalog.mark_unusable(ending, file.error.clone().at_path(&file.path));
            }
        }
        Ok(Self {
            catalog,
            pages: LocalPages::new(files, cache_bytes),
            blocks: DecodedBlocks::default(),
            skipped,
        })
    }

    /// The files and subfolders that could not be used.
    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    /// The piece count of the largest ending with WDL, or 0.
    pub fn max_pieces(&self) -> usize {
        self.catalog.max_pieces()
    }

    #[inline]
    pub(crate) fn answer<T>(&self, ask: impl Fn(Prober<LocalPages>) -> Result<T>) -> Result<T> {
        ask(Prober::new(&self.catalog, &self.pages).keeping(&self.blocks))
    }

    /// The `.ebt` files that opened.
    #[doc(hidden)]
    pub fn files(&self) -> impl Iterator<Item = (&Path, &Header)> {
        (self.pages.files()).map(|(path, Description::Ebt(header))| (path, header))
    }

    #[doc(hidden)]
    #[inline]
    pub fn prober(&self) -> Prober<'_, impl PageSource + Sync + use<>> {
        Prober::new(&self.catalog, &self.pages)
    }

    #[doc(hidden)]
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }
}

impl Tablebase for Folder {
    fn probe(&self, position: &Position, layers: Layers) -> Result<Value> {
        self.answer(|prober| prober.probe(position, layers))
    }

    fn probe_wdl(&self, position: &Position) -> Result<Wdl> {
        self.answer(|prober| prober.wdl(position))
    }

    fn moves(&self, position: &Position, layers: Layers) -> Result<Vec<RankedMove>> {
        self.answer(|prober| prober.moves(position, layers))
    }

    fn endings(&self) -> Result<Vec<EndingInfo>> {
        Ok(self.catalog.endings())
    }

    fn statistics(&self, ending: Material) -> Result<Statistics> {
        let entry = self
            .catalog
            .entry(ending)
            .ok_or_else(|| self.catalog.why_absent(ending))?;
        let mut statistics = Statistics::default();
        for &(file, section) in &entry.statistics {
            let bytes = self.pages.read(file, Part::Statistics(section.layer))?;
            statistics.set(section.layer, Depths::decode(entry.ending, &bytes)?);
        }
        Ok(statistics)
    }
}
