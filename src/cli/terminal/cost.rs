//! The estimates that go with a suggested command.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use endbase_core::probe::Catalog;
use endbase_core::{Layers, Material};
use endbase_generate::pack::Effort;
use endbase_generate::{Request, default_memory, own_tables};
use indicatif::HumanDuration;

use super::bytes;

/// A list of positions may ask thousands of times, and a server outlives the folder's contents.
const KEPT_FOR: Duration = Duration::from_secs(10);

struct Recent<K, V>(Mutex<BTreeMap<K, (Instant, V)>>);

impl<K: Ord, V: Clone> Recent<K, V> {
    const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// `make` holds no lock, since it may wait for a drive.
    fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, value)) = known().get(&key).filter(|it| it.0.elapsed() < KEPT_FOR) {
            return value.clone();
        }
        let value = make();
        known().insert(key, (Instant::now(), value.clone()));
        value
    }
}

/// Such as `3 minutes`.
pub fn duration(seconds: f64) -> String {
    HumanDuration(Duration::from_secs(seconds.ceil().max(1.0) as u64)).to_string()
}

/// Such as `about 3 minutes and 20.00 MiB`.
pub fn in_words(seconds: f64, size: u64) -> String {
    format!("about {} and {}", duration(seconds), bytes(size))
}

/// What `generate` would take in `folder` or else in the data folder, unless that has it all.
pub(super) fn of_tables(
    endings: &BTreeSet<Material>,
    layers: Layers,
    folder: Option<&Path>,
) -> Option<String> {
    type Wish = (BTreeSet<Material>, u8, Option<PathBuf>);
    static COSTS: Recent<Wish, Option<String>> = Recent::new();
    static FOLDERS: Recent<Option<PathBuf>, Arc<Catalog>> = Recent::new();
    let folder = (folder.map(Path::to_owned)).or_else(endbase_client::default_data_dir);
    // The folder of another user's daemon may be closed to us, and then counts as empty.
    let read = || (folder.as_deref()).and_then(|folder| own_tables(folder).ok());
    COSTS.get((endings.clone(), layers.bits(), folder.clone()), || {
        let request = Request {
            endings: endings.clone(),
            layers,
            effort: Effort::Default,
            memory: default_memory(),
            room: None,
        };
        let steps =
            request.plan(&FOLDERS.get(folder.clone(), || read().unwrap_or_default().into()));
        let estimates = || steps.iter().map(|step| step.estimate);
        let core_seconds: f64 = estimates().map(|it| it.core_seconds).sum();
        let seconds = core_seconds / rayon::current_num_threads() as f64;
        (!steps.is_empty()).then(|| in_words(seconds, estimates().map(|it| it.bytes).sum()))
    })
}
