//! One of the daemon's folders: what was last found there, and orders for the thread that looks.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use endbase_core::{Error, Material, Result};
use endbase_folder::{Found, Identity, Skipped};

use super::served::ServedFile;
use super::{lock, wait_until};

#[derive(Clone)]
pub(super) struct FileState {
    pub path: PathBuf,
    /// Of the file and its seals. Empty until the first attempt to open it.
    pub identities: Vec<Identity>,
    pub table: Result<Arc<ServedFile>>,
}

#[derive(Default)]
pub(super) struct Contents {
    pub files: Vec<FileState>,
    pub unreadable: Vec<Skipped>,
    /// Endings that were served from here. They are unavailable, which is not the same as missing.
    pub gone: BTreeMap<Material, Error>,
    pub seals: Vec<Found>,
    pub is_ejected: bool,
    pub has_existed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    /// Also ends an ejection, and forgets the endings that have gone.
    Rescan,
    /// With `all`, the operator did not say which drive is about to go.
    Eject {
        all: bool,
    },
    Close,
}

#[derive(Default)]
struct Progress {
    order: Option<Order>,
    ordered: u64,
    obeyed: u64,
    is_listed: bool,
    /// When the drive last answered, while the thread waits for it.
    busy_since: Option<Instant>,
}

pub(super) struct Watch {
    pub root: PathBuf,
    contents: Mutex<Contents>,
    progress: Mutex<Progress>,
    changed: Condvar,
}

impl Watch {
    pub fn new(root: PathBuf) -> Self {
        Self {
            root,
            contents: Mutex::default(),
            progress: Mutex::default(),
            changed: Condvar::new(),
        }
    }

    /// Nobody holds this while touching the drive.
    pub fn contents(&self) -> MutexGuard<'_, Contents> {
        lock(&self.contents)
    }

    /// The devices that its open files lie on.
    pub fn devices(&self) -> Vec<u64> {
        let contents = self.contents();
        let tables = contents
            .files
            .iter()
            .filter_map(|it| it.table.as_ref().ok());
        let mut devices: Vec<_> = tables.map(|table| table.device).collect();
        devices.dedup();
        devices
    }

    /// Replaces any order that has not been taken up.
    pub fn order(&self, order: Order) {
        let mut progress = lock(&self.progress);
        if progress.order != Some(Order::Close) {
            progress.order = Some(order);
        }
        progress.ordered += 1;
        self.changed.notify_all();
    }

    /// Whether all orders so far are carried out by `deadline`.
    pub fn settles_by(&self, deadline: Instant) -> bool {
        let progress = lock(&self.progress);
        let ordered = progress.ordered;
        wait_until(&self.changed, progress, deadline, |it| it.obeyed >= ordered).obeyed >= ordered
    }

    pub fn note_listing(&self) {
        lock(&self.progress).is_listed = true;
        self.changed.notify_all();
    }

    pub fn await_listing(&self, deadline: Instant) {
        drop(wait_until(
            &self.changed,
            lock(&self.progress),
            deadline,
            |it| it.is_listed,
        ));
    }

    pub fn busy_for(&self) -> Duration {
        (lock(&self.progress).busy_since).map_or(Duration::ZERO, |since| since.elapsed())
    }

    pub fn note_answer(&self) {
        lock(&self.progress).busy_since = Some(Instant::now());
    }

    /// Calls `work` with each order, and with `None` after the time that it last gave has passed
    /// without one.
    pub fn obey(&self, mut work: impl FnMut(Option<Order>) -> Duration) {
        let (mut progress, mut interval) = (lock(&self.progress), Duration::from_secs(1));
        loop {
            let deadline = Instant::now() + interval;
            progress = wait_until(&self.changed, progress, deadline, |it| it.order.is_some());
            let (order, ordered) = (progress.order.take(), progress.ordered);
            if order == Some(Order::Close) {
                return;
            }
            progress.busy_since = Some(Instant::now());
            drop(progress);
            interval = work(order);
            progress = lock(&self.progress);
            (progress.obeyed, progress.busy_since) = (ordered, None);
            self.changed.notify_all();
        }
    }
}
