//! The files of some folders, as they were at one moment.

use std::path::Path;

use endbase_core::Result;
use endbase_core::format::{DecodedBlocks, FileId, PageSource};
use endbase_core::probe::{Catalog, Prober};

use super::local_pages::LocalPages;
use super::{CheckedFile, Checker, Identity, Listing, OpenedFile, Skipped};

pub(super) struct Shelf {
    pub catalog: Catalog,
    pub pages: LocalPages,
    pub skipped: Vec<Skipped>,
    blocks: DecodedBlocks,
    /// Every table and seal that was there, whether it opened or not.
    seen: Vec<Identity>,
}

fn identities(listing: &Listing) -> impl Iterator<Item = Identity> {
    let files = listing.tables.iter().chain(&listing.seals);
    files.map(|found| Identity::from(&found.metadata))
}

/// The listing of `roots`. It fails only if a root itself cannot be read.
pub(super) fn list_roots(roots: &[impl AsRef<Path>]) -> Result<Listing> {
    let listing = super::list_tables(roots);
    let is_root = |skipped: &&Skipped| roots.iter().any(|root| root.as_ref() == skipped.path);
    match listing.unreadable.iter().find(is_root) {
        Some(root) => Err(root.error.clone().at_path(&root.path)),
        None => Ok(listing),
    }
}

impl Shelf {
    /// Reads the headers, and takes the files for which `keeps` holds.
    pub fn open(
        listing: Listing,
        cache_bytes: usize,
        checker: &Checker,
        keeps: impl Fn(&OpenedFile) -> bool,
    ) -> Self {
        let (mut files, mut skipped) = (Vec::new(), listing.unreadable.clone());
        let seals = listing.seals_by_name();
        for found in &listing.tables {
            let opened = OpenedFile::open(&found.path, &seals.paths_for(&found.path));
            match opened.and_then(|it| keeps(&it).then(|| checker.admit(it)).transpose()) {
                Ok(file) => files.extend(file),
                Err(error) => skipped.push(Skipped {
                    path: found.path.clone(),
                    error,
                }),
            }
        }
        files.sort_by_cached_key(CheckedFile::precedence);
        let mut catalog = Catalog::default();
        let is_used = |(number, file): &(u32, &CheckedFile)| {
            !catalog.add(FileId(*number), &file.description()).is_empty()
        };
        checker.plan((0..).zip(&files).filter(is_used).map(|it| it.1));
        for file in &skipped {
            if let Some(ending) = file.named_ending() {
                let error = file.error.clone().at_path(&file.path).in_ending(ending);
                catalog.mark_unusable(ending, error);
            }
        }
        Self {
            catalog,
            pages: LocalPages::new(files, cache_bytes),
            skipped,
            blocks: DecodedBlocks::default(),
            seen: identities(&listing).collect(),
        }
    }

    /// Whether `listing` has a file that is new or has changed. Files that have only gone are no
    /// news: what is cached of them stays good, and their drive may come back.
    pub fn is_behind(&self, listing: &Listing) -> bool {
        let seen: std::collections::HashSet<_> = self.seen.iter().collect();
        let may_open_now = |file: &Skipped| {
            file.error.kind() != endbase_core::ErrorKind::CorruptTable
                && listing.tables.iter().any(|it| it.path == file.path)
        };
        identities(listing).any(|identity| !seen.contains(&identity))
            || self.skipped.iter().any(may_open_now)
    }

    #[inline(always)]
    pub fn prober<'a, S: PageSource>(&'a self, pages: &'a S) -> Prober<'a, S> {
        Prober::new(&self.catalog, pages).keeping(&self.blocks)
    }
}
