//! The tables that are served at one moment. A request sees one snapshot from start to end.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use super::problem::{Problem, with_cure};
use super::served::ServedFile;
use super::watch::{Contents, Watch};
use crate::format::FileId;
use crate::probe::{Catalog, Skipped};
use crate::wire::Attachment;
use crate::{Error, Layer, Material};

#[derive(Default)]
pub(super) struct Snapshot {
    pub catalog: Catalog,
    /// The files that supply a layer.
    pub tables: HashMap<FileId, Arc<ServedFile>>,
    pub attachment: Attachment,
    pub problems: Vec<Problem>,
}

impl Snapshot {
    pub fn of(watches: &[Arc<Watch>], previous: &Self) -> Self {
        let mut snapshot = Self::default();
        let mut unusable = BTreeMap::new();
        for watch in watches {
            let contents = watch.contents();
            snapshot.add_folder(&contents, &mut unusable);
            if contents.syzygy_files > 0 {
                let message = format!(
                    "{} files here are Syzygy tables (.rtbw, .rtbz), another format that Endbase \
                     does not read: make its own with `endbase generate`",
                    contents.syzygy_files
                );
                snapshot.report(watch.root.clone(), message);
            }
        }
        for (ending, error) in unusable {
            if !snapshot.has(ending, Layer::Wdl) {
                snapshot.catalog.mark_unusable(ending, error.clone());
                snapshot.attachment.unusable.push((ending, error));
            }
        }
        snapshot.attachment.generation = previous.attachment.generation;
        snapshot.attachment.generation += u64::from(snapshot.attachment != previous.attachment);
        snapshot
    }

    fn add_folder(&mut self, contents: &Contents, unusable: &mut BTreeMap<Material, Error>) {
        let mut skipped = contents.unreadable.clone();
        for file in &contents.files {
            match &file.table {
                Ok(table) => self.add_table(table),
                Err(error) => skipped.push(Skipped {
                    path: file.path.clone(),
                    error: error.clone(),
                }),
            }
        }
        for file in skipped {
            if let Some(ending) = file.named_ending() {
                let error = || file.error.clone().at_path(&file.path);
                unusable.entry(ending).or_insert_with(error);
            }
            self.report(file.path, with_cure(&file.error));
        }
        for (&ending, error) in &contents.gone {
            unusable.entry(ending).or_insert_with(|| error.clone());
        }
    }

    fn add_table(&mut self, table: &Arc<ServedFile>) {
        if self.catalog.add(table.id, &table.description).is_empty() {
            let ending = table.description.ending();
            let message = format!("not used: earlier files supply its layers of {ending}");
            return self.report(table.path.clone(), message);
        }
        self.tables.insert(table.id, table.clone());
        (self.attachment.files).push((table.id, table.description.clone()));
    }

    fn report(&mut self, path: PathBuf, message: String) {
        self.problems.push(Problem { path, message });
    }

    pub fn has(&self, ending: Material, layer: Layer) -> bool {
        self.catalog.layers(ending).contains(layer)
    }

    /// For each ending with `layer`, the smaller endings without it that its positions can lead to.
    pub fn gaps(&self, layer: Layer) -> BTreeMap<Material, BTreeSet<Material>> {
        let served = self.catalog.entries().iter().map(|entry| entry.ending);
        let mut gaps = BTreeMap::<_, BTreeSet<_>>::new();
        // Each ending comes after those that it leads to.
        for ending in Material::with_successors(served) {
            let mut needs = BTreeSet::new();
            for next in ending.successors() {
                needs.extend(&gaps[&next]);
                needs.extend((!self.has(next, layer)).then_some(next));
            }
            gaps.insert(ending, needs);
        }
        gaps.retain(|&ending, needs| self.has(ending, layer) && !needs.is_empty());
        gaps
    }

    pub fn summary(&self) -> String {
        match (self.catalog.entries().len(), self.catalog.max_pieces()) {
            (0, _) => "no tables to serve: waiting for some".to_owned(),
            (1, pieces) => format!("serving 1 ending of {pieces} pieces"),
            (endings, pieces) => format!("serving {endings} endings of up to {pieces} pieces"),
        }
    }
}
