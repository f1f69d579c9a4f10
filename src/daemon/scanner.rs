//! The thread that follows one folder as its drive comes and goes.
//!
//! It looks at intervals: inotify misses mounts, and changes behind FUSE and network file systems.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use endbase_core::{Error, ErrorKind};
use endbase_folder::{Found, Identity, Listing, Seals, Skipped, has_syzygy_name, list_tables};

use super::problem::with_cure;
use super::served::{ServedFile, forget_pages};
use super::watch::{FileState, Order, Watch};
use super::{Daemon, lock};

/// How many looks the operator has to unmount a second drive, after ejecting all and unmounting one.
const GRACE_ROUNDS: u32 = 10;
/// A folder without tables is looked at this often, so that a drive is served soon after it comes.
const RETURN_INTERVAL: Duration = Duration::from_millis(500);
/// How long new Syzygy files wait for a folder on another drive, which may have their seals.
const SEAL_PATIENCE: Duration = Duration::from_secs(2);

pub(super) struct Scanner {
    daemon: &'static Daemon,
    watch: Arc<Watch>,
    /// While ejected, a file on each drive. When one of them leaves, the drive has been unmounted,
    /// and whatever comes next is served.
    witnesses: HashMap<u64, PathBuf>,
    /// When it was ejected, if that was together with all other folders.
    swept: Option<Instant>,
}

impl Scanner {
    pub fn run(daemon: &'static Daemon, watch: Arc<Watch>) {
        let mut scanner = Self {
            daemon,
            watch: watch.clone(),
            witnesses: HashMap::new(),
            swept: None,
        };
        watch.obey(|order| {
            let is_ejected = watch.contents().is_ejected;
            match order {
                Some(Order::Eject { all }) => scanner.eject(all),
                None if is_ejected && !scanner.is_ejection_over() => {}
                _ => scanner.scan(order == Some(Order::Rescan)),
            }
            daemon.publish();
            let (contents, interval) = (watch.contents(), daemon.config.rescan_interval);
            match contents.files.is_empty() {
                true => interval.min(RETURN_INTERVAL),
                false => interval,
            }
        });
    }

    /// It is when this folder's drive has left, or when another drive was the one that was meant.
    fn is_ejection_over(&self) -> bool {
        let device_of = |path: &PathBuf| Some(Identity::of(path).ok()?.device);
        let has_left =
            (self.witnesses.iter()).any(|(&device, path)| device_of(path) != Some(device));
        let mut departure = lock(&self.daemon.library.departure);
        if has_left {
            *departure = Some(Instant::now());
        }
        let grace = self.daemon.config.rescan_interval * GRACE_ROUNDS;
        let was_not_meant =
            |(swept, left): (Instant, Instant)| left > swept && left.elapsed() > grace;
        has_left || self.swept.zip(*departure).is_some_and(was_not_meant)
    }

    fn eject(&mut self, all: bool) {
        self.swept = all.then(Instant::now);
        let mut contents = self.watch.contents();
        let mut closing = Vec::new();
        for file in std::mem::take(&mut contents.files) {
            if let Ok(table) = file.table {
                contents
                    .gone
                    .insert(table.description.ending(), table.ejected());
                closing.push((table.close(), table.clone()));
                self.witnesses.insert(table.device, file.path);
            }
        }
        // A folder without tables has nothing to let go of, and must not miss its drive's arrival.
        contents.is_ejected = !self.witnesses.is_empty();
        drop(contents);
        self.daemon.library.mark_changed();
        self.daemon.publish();
        closing
            .iter()
            .for_each(|(_, table)| table.opened.withdraw());
        while closing.iter().any(|(file, _)| file.strong_count() > 0) {
            std::thread::sleep(Duration::from_millis(2));
        }
        log::info!("{}: ejected", self.watch.root.display());
    }

    fn scan(&mut self, afresh: bool) {
        self.witnesses.clear();
        let listing = list_tables(&[&self.watch.root]);
        let files = self.take_listing(&listing);
        let mut contents = self.watch.contents();
        contents.seals.clone_from(&listing.seals);
        contents.has_existed |= listing
            .unreadable
            .iter()
            .all(|it| it.path != self.watch.root);
        drop(contents);
        self.watch.note_listing();
        let is_new = |file: &FileState| file.identities.is_empty() && has_syzygy_name(&file.path);
        let patience = if files.iter().any(is_new) {
            SEAL_PATIENCE
        } else {
            Duration::ZERO
        };
        let seals = self.daemon.library.seals(Instant::now() + patience);
        for (place, (file, found)) in files.into_iter().zip(&listing.tables).enumerate() {
            self.watch.note_answer();
            if let Some(file) = self.examine(file, found, &seals) {
                let mut contents = self.watch.contents();
                if let Ok(lost) = &contents.files[place].table
                    && let Err(error) = &file.table
                {
                    let (ending, error) = (lost.description.ending(), error.clone());
                    contents.gone.insert(ending, error.at_path(&file.path));
                }
                if let Ok(table) = &file.table {
                    contents.gone.remove(&table.description.ending());
                }
                contents.files[place] = file;
                self.daemon.library.mark_changed();
            }
        }
        if afresh {
            self.watch.contents().gone.clear();
            self.daemon.library.mark_changed();
        }
    }

    /// Brings the list of files in line with `listing`, and returns it. New files are not yet open.
    fn take_listing(&self, listing: &Listing) -> Vec<FileState> {
        let mut contents = self.watch.contents();
        let paths = listing.tables.iter().map(|found| &found.path);
        let is_known = |new: &Skipped| contents.unreadable.iter().any(|old| old.path == new.path);
        let new_faults: Vec<_> = listing
            .unreadable
            .iter()
            .filter(|it| !is_known(it))
            .collect();
        let is_same = paths.clone().eq(contents.files.iter().map(|it| &it.path))
            && new_faults.is_empty()
            && contents.unreadable.len() == listing.unreadable.len()
            && !contents.is_ejected;
        if is_same {
            return contents.files.clone();
        }
        let by_path = |file: FileState| (file.path.clone(), file);
        let mut known: HashMap<_, _> = contents.files.drain(..).map(by_path).collect();
        let state_of = |path: &PathBuf| {
            known.remove(path).unwrap_or_else(|| FileState {
                path: path.clone(),
                identities: Vec::new(),
                table: Err(Error::unavailable(
                    "the drive has not yet delivered its header",
                )),
            })
        };
        let files: Vec<_> = paths.map(state_of).collect();
        for table in known.into_values().filter_map(|file| file.table.ok()) {
            let error = Error::unavailable("the file has gone: was its drive pulled out?");
            (contents.gone).insert(table.description.ending(), error.at_path(&table.path));
        }
        contents.files.clone_from(&files);
        contents.unreadable.clone_from(&listing.unreadable);
        contents.is_ejected = false;
        drop(contents);
        self.daemon.library.mark_changed();
        for Skipped { path, error } in new_faults {
            log::warn!("{}: {}", path.display(), with_cure(error));
        }
        files
    }

    /// Opens the file if it is new, changed, failing or suspect. `None` keeps what there is.
    fn examine(&self, old: FileState, found: &Found, seals: &Seals) -> Option<FileState> {
        let files = std::iter::once(found).chain(seals.of(&found.path));
        let identities: Vec<_> = files.map(|it| Identity::from(&it.metadata)).collect();
        let is_same_file = old.identities == identities;
        if is_same_file && old.table.as_ref().is_ok_and(|it| !it.take_suspicion()) {
            return None;
        }
        let table = ServedFile::open(
            &old.path,
            &seals.paths_for(&old.path),
            &self.daemon.checker,
            self.daemon.config.cache_bytes,
            |content| self.daemon.library.identify(content),
        );
        let is_news = match (&old.table, &table) {
            _ if !is_same_file => true,
            (Ok(old), Ok(new)) => old.id != new.id,
            // What is cached of a file on a failing drive is still good.
            (Ok(_), Err(error)) => error.kind() == ErrorKind::CorruptTable,
            (Err(old), new) => new.as_ref().err() != Some(old),
        };
        if let Err(error) = &table
            && is_news
            && (old.identities.is_empty() || old.table.is_ok())
        {
            let why = with_cure(error);
            log::warn!("skipping {}: {why}", old.path.display());
            forget_pages(&old.path, 0..1);
        }
        is_news.then(|| FileState {
            path: old.path,
            identities,
            table: table.map(Arc::new),
        })
    }
}
