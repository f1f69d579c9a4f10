//! The tables that are served at one moment. A request sees one snapshot from start to end.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use endbase_client::wire::{Attachment, Key};
use endbase_core::format::{DecodedBlocks, FileId};
use endbase_core::probe::Catalog;
use endbase_core::{Error, Layer, Material};
use endbase_folder::Skipped;

use super::problem::{Problem, with_cure};
use super::served::{CacheItem, ServedFile};
use super::watch::{Contents, Watch};

/// A whole guide is a little quicker to probe. They stay whole while all fit this part of the cache.
const WHOLE_GUIDE_SHARE: usize = 16;

#[derive(Default)]
pub(super) struct Snapshot {
    pub catalog: Catalog,
    /// The files that supply a layer.
    pub tables: HashMap<FileId, Arc<ServedFile>>,
    pub attachment: Attachment,
    pub problems: Vec<Problem>,
    /// A block rests on the WDL of its ending and of smaller ones, so it counts only with these files.
    pub blocks: Arc<DecodedBlocks>,
}

impl Snapshot {
    pub fn of(watches: &[Arc<Watch>], previous: &Self, cache_bytes: usize) -> Self {
        let mut snapshot = Self::default();
        let mut unusable = BTreeMap::new();
        let mut tables = Vec::new();
        for watch in watches {
            let contents = watch.contents();
            let opened = contents.files.iter().filter_map(|it| it.table.clone().ok());
            tables.extend(opened);
            snapshot.add_faults(&watch.root, &contents, &mut unusable);
        }
        tables.sort_by_cached_key(|table| table.opened.precedence());
        tables.iter().for_each(|table| snapshot.add_table(table));
        for (ending, error) in unusable {
            if !snapshot.has(ending, Layer::Wdl) {
                snapshot.catalog.mark_unusable(ending, error.clone());
                snapshot.attachment.unusable.push((ending, error));
            }
        }
        let may_part = (snapshot.tables.values()).all(|it| it.pages() <= Key::PARTED_PAGE_LIMIT);
        snapshot.attachment.parts_indexes =
            may_part && snapshot.guide_bytes() > cache_bytes / WHOLE_GUIDE_SHARE;
        snapshot.attachment.generation = previous.attachment.generation;
        snapshot.attachment.generation += u64::from(snapshot.attachment != previous.attachment);
        if snapshot.attachment.files == previous.attachment.files {
            snapshot.blocks.clone_from(&previous.blocks);
        }
        snapshot
    }

    fn add_faults(
        &mut self,
        root: &Path,
        contents: &Contents,
        unusable: &mut BTreeMap<Material, Error>,
    ) {
        let mut skipped = contents.unreadable.clone();
        for file in &contents.files {
            if let Err(error) = &file.table {
                let (path, error) = (file.path.clone(), error.clone());
                skipped.push(Skipped { path, error });
            }
        }
        for file in skipped {
            if let Some(ending) = file.named_ending() {
                let error = || file.error.clone().at_path(&file.path);
                unusable.entry(ending).or_insert_with(error);
            }
            // The folder's own line in the status says more of one that is not there.
            if file.path != root || file.error.io_kind() != Some(std::io::ErrorKind::NotFound) {
                self.report(file.path, with_cure(&file.error));
            }
        }
        for (&ending, error) in &contents.gone {
            unusable.entry(ending).or_insert_with(|| error.clone());
        }
    }

    fn add_table(&mut self, table: &Arc<ServedFile>) {
        if let Some(refusal) = table.opened.refusal() {
            self.report(table.path.clone(), refusal.to_string());
        }
        let is_used = !self.catalog.add(table.id, &table.description).is_empty();
        if is_used && table.lacks_room {
            let message = "not mapped, and so read more slowly: raise the daemon's `ulimit -v`";
            self.report(table.path.clone(), message.to_owned());
        }
        if is_used {
            self.tables.insert(table.id, table.clone());
            (self.attachment.files).push((table.id, table.description.clone()));
        } else if !table.opened.is_syzygy() {
            // Ours are meant to take the place of Syzygy's, one ending at a time.
            let ending = table.description.ending();
            let message = format!("not used: earlier files supply its layers of {ending}");
            self.report(table.path.clone(), message);
        }
    }

    fn report(&mut self, path: PathBuf, message: String) {
        self.problems.push(Problem { path, message });
    }

    pub fn guide_bytes(&self) -> usize {
        (self.tables.values().map(|it| it.description.guide_bytes())).sum()
    }

    pub fn find(&self, key: Key) -> Option<(&Arc<ServedFile>, CacheItem)> {
        let table = self.tables.get(&key.file())?;
        Some((table, table.item_of(key)?))
    }

    pub fn has(&self, ending: Material, layer: Layer) -> bool {
        self.catalog.layers(ending).contains(layer)
    }

    pub fn summary(&self) -> String {
        match (self.catalog.entries().len(), self.catalog.max_pieces()) {
            (0, _) => "no tables to serve: waiting for some".to_owned(),
            (1, pieces) => format!("serving 1 ending of {pieces} pieces"),
            (endings, pieces) => format!("serving {endings} endings of up to {pieces} pieces"),
        }
    }
}
