//! All of the daemon's folders, and the snapshot that is made from them.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use arc_swap::ArcSwap;
use endbase_core::format::FileId;
use endbase_core::{Error, ErrorKind, Result};
use endbase_folder::{ContentId, Seals};

use super::scanner::Scanner;
use super::snapshot::Snapshot;
use super::watch::{Order, Watch};
use super::{Daemon, lock, spawn};

#[derive(Default)]
pub(super) struct Library {
    /// Also held while a snapshot is made, so that snapshots appear in order.
    watches: Mutex<Vec<Arc<Watch>>>,
    /// By content. A number is never given to other content, so no cached
    /// page can be taken for a replacement's, and a drive that comes back finds its pages again.
    ids: Mutex<HashMap<ContentId, FileId>>,
    has_changed: AtomicBool,
    /// When an ejected drive was last seen to leave.
    pub departure: Mutex<Option<Instant>>,
    pub snapshot: ArcSwap<Snapshot>,
}

impl Library {
    pub fn identify(&self, content: ContentId) -> FileId {
        let mut ids = lock(&self.ids);
        let next = FileId(ids.len() as u32 + 1);
        *ids.entry(content).or_insert(next)
    }

    pub fn mark_changed(&self) {
        self.has_changed.store(true, SeqCst);
    }

    pub fn watches(&self) -> Vec<Arc<Watch>> {
        lock(&self.watches).clone()
    }

    /// The seals in all folders. It waits until `deadline` for folders that have not been listed
    /// yet, since a file that is opened before its seal is known would be read whole for nothing.
    pub fn seals(&self, deadline: Instant) -> Seals {
        let watches = self.watches();
        watches
            .iter()
            .for_each(|watch| watch.await_listing(deadline));
        watches
            .iter()
            .flat_map(|watch| watch.contents().seals.clone())
            .collect()
    }

    pub fn is_settled(&self) -> bool {
        let now = Instant::now();
        self.watches().iter().all(|watch| watch.settles_by(now))
    }

    /// Gives `order` to the folders at, under or above `place`, and waits for them.
    pub fn command(&self, order: Order, place: Option<&Path>, deadline: Instant) -> Result<()> {
        let mut watches = self.watches();
        if let Some(place) = place {
            watches.retain(|it| it.root.starts_with(place) || place.starts_with(&it.root));
            if watches.is_empty() {
                let message = format!("the daemon serves no folder in {}", place.display());
                return Err(Error::new(ErrorKind::MissingTable, message));
            }
        }
        watches.iter().for_each(|watch| watch.order(order));
        match watches.iter().find(|watch| !watch.settles_by(deadline)) {
            Some(late) => Err(Error::unavailable("the drive is still busy").at_path(&late.root)),
            None => Ok(()),
        }
    }
}

impl Daemon {
    /// Serves `roots`, the earlier first, and has each of them looked at.
    pub(super) fn set_folders(&'static self, roots: &[PathBuf]) -> io::Result<()> {
        let mut watches = lock(&self.library.watches);
        let find = |among: &[Arc<Watch>], root: &Path| {
            among.iter().find(|watch| watch.root == root).cloned()
        };
        let mut kept = Vec::new();
        for root in roots {
            if find(&kept, root).is_some() {
                continue;
            }
            kept.push(match find(&watches, root) {
                Some(watch) => watch,
                None => {
                    let watch = Arc::new(Watch::new(root.clone()));
                    let watched = watch.clone();
                    spawn("scanner", move || Scanner::run(self, watched))?;
                    watch
                }
            });
        }
        for watch in std::mem::replace(&mut *watches, kept) {
            if !roots.contains(&watch.root) {
                watch.order(Order::Close);
            }
        }
        watches.iter().for_each(|watch| watch.order(Order::Rescan));
        self.library.mark_changed();
        Ok(())
    }

    /// Makes what the scanners have found so far the tables that are served.
    pub(super) fn publish(&self) {
        let watches = lock(&self.library.watches);
        let has_refused = self.checker.take_refusal();
        if !self.library.has_changed.swap(false, SeqCst) && !has_refused {
            return;
        }
        let previous = self.library.snapshot.load_full();
        let snapshot = Arc::new(Snapshot::of(&watches, &previous, self.config.cache_bytes));
        self.library.snapshot.store(snapshot.clone());
        (self.cache()).announce(
            snapshot.attachment.generation,
            snapshot.catalog.max_pieces(),
        );
        (self.checker).plan(snapshot.tables.values().map(|table| &table.opened));
        drop(watches);
        self.pins.review();
        if snapshot.attachment.files != previous.attachment.files {
            log::info!("{}", snapshot.summary());
        }
    }
}
