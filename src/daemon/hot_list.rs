//! The list of what was in use, from which a restarted daemon fills its cache again.
//!
//! It is only a hint. A list that is stale or wrong costs some reads, and never gives a value.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use endbase_client::wire::Key;

use super::served::ServedFile;
use super::wishes::{Quota, Reason};
use super::{Daemon, lock};

const SAVE_INTERVAL: Duration = Duration::from_secs(300);
/// How often to look whether a listed file has come.
const LOOK_INTERVAL: Duration = Duration::from_millis(100);
const ITEMS_AT_ONCE: usize = 256;
const GLANCE: Duration = Duration::from_millis(2);

/// For each table's path, runs of item numbers: the first, and how many.
type Listing = BTreeMap<String, Vec<(u32, u16)>>;

#[derive(Default)]
pub(super) struct HotList {
    /// What is listed and not yet fetched. It stays in the list while its drive is away.
    awaited: Mutex<Listing>,
    /// The list as it was last read or written.
    saved: Mutex<Listing>,
}

fn name_of(table: &ServedFile) -> String {
    table.path.to_string_lossy().into_owned()
}

/// Fails where `path` holds something else, which must not be replaced.
fn read(path: &Path) -> io::Result<Listing> {
    let file = match endbase_folder::open_regular(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Listing::new()),
        opened => opened?,
    };
    if file.metadata()?.len() == 0 {
        return Ok(Listing::new());
    }
    let is_ours = |listing: &Listing| {
        let names_pages =
            |(name, runs): (&String, &Vec<_>)| name.starts_with('/') && !runs.is_empty();
        !listing.is_empty() && listing.iter().all(names_pages)
    };
    match serde_json::from_reader(io::BufReader::new(file.0)) {
        Ok(listing) if is_ours(&listing) => Ok(listing),
        Err(error) if error.is_io() => Err(error.into()),
        _ => Err(io::Error::other("it holds something else")),
    }
}

fn write(path: &Path, listing: &Listing) -> io::Result<()> {
    // Somebody may have put a file there since the start.
    read(path)?;
    let folder = path.parent().unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    io::Write::write_all(&mut file, &serde_json::to_vec(listing)?)?;
    // Half a list, as a power cut might leave, would be taken for something else.
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}

impl Daemon {
    /// Reads the list at `path`, unless that holds something else.
    pub(super) fn read_hot_list(&self, path: &Path) -> io::Result<()> {
        let listing = read(path)?;
        lock(&self.hot_list.awaited).clone_from(&listing);
        *lock(&self.hot_list.saved) = listing;
        Ok(())
    }

    pub(super) fn keep_hot_list(&'static self, path: &Path) {
        let mut saved = Instant::now();
        loop {
            let snapshot = self.library.snapshot.load_full();
            let is_awaiting = !lock(&self.hot_list.awaited).is_empty();
            for table in snapshot.tables.values().filter(|_| is_awaiting) {
                let runs = lock(&self.hot_list.awaited).get(&name_of(table)).cloned();
                if let Some(runs) = runs {
                    self.recall(table, &runs);
                    lock(&self.hot_list.awaited).remove(&name_of(table));
                }
            }
            drop(snapshot);
            std::thread::sleep(if is_awaiting {
                LOOK_INTERVAL
            } else {
                SAVE_INTERVAL
            });
            if saved.elapsed() >= SAVE_INTERVAL {
                self.save_hot_list(path);
                saved = Instant::now();
            }
        }
    }

    /// Has the items fetched in the file's order, as long as that evicts nothing.
    fn recall(&'static self, table: &std::sync::Arc<ServedFile>, runs: &[(u32, u16)]) {
        let numbers =
            (runs.iter()).flat_map(|&(first, count)| (first..=u32::MAX).take(count.into()));
        let mut items = numbers.filter_map(|number| table.item_of(Key::of(table.id, number)));
        let quota = Quota::default();
        while !self.cache().is_crowded() {
            let some = items.by_ref().take(ITEMS_AT_ONCE);
            let some: Vec<_> = some.map(|item| ((table, item), 1)).collect();
            if some.is_empty() {
                break;
            }
            self.wish_all(some, Reason::Recalled, &quota);
            while quota.used() > 0 {
                std::thread::sleep(GLANCE);
            }
        }
    }

    /// Writes the list if it has changed.
    pub(super) fn save_hot_list(&self, path: &Path) {
        let snapshot = self.library.snapshot.load_full();
        let mut keys = self.cache().hot_keys();
        keys.sort_unstable();
        let mut listing = Listing::new();
        let follows = |a: &Key, b: &Key| a.0 + 1 == b.0 && a.file() == b.file();
        for run in keys
            .chunk_by(follows)
            .flat_map(|run| run.chunks(u16::MAX.into()))
        {
            if let Some(table) = snapshot.tables.get(&run[0].file()) {
                let runs = listing.entry(name_of(table)).or_default();
                runs.push((run[0].0 as u32, run.len() as u16));
            }
        }
        let is_served =
            |name: &String| (self.config.dirs.iter()).any(|dir| Path::new(name).starts_with(dir));
        let awaited = lock(&self.hot_list.awaited).clone();
        listing.extend(awaited.into_iter().filter(|(name, _)| is_served(name)));
        let mut saved = lock(&self.hot_list.saved);
        // An empty cache, as after an ejection, is no reason to forget.
        if !listing.is_empty() && listing != *saved {
            match write(path, &listing) {
                Ok(()) => *saved = listing,
                Err(error) => log::warn!("cannot write {}: {error}", path.display()),
            }
        }
    }
}
