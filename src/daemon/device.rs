//! One drive's queues of reads, and what they show of its health.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use super::lock;
use super::served::{CacheItem, ServedFile};
use crate::{ErrorKind, Result};

pub(super) const READERS_PER_DEVICE: usize = 16;
/// The other readers stay free for probes that wait.
const BACKGROUND_READERS: usize = 8;
/// A file that hangs must not take all of its device's readers.
const READERS_PER_FILE: usize = 4;

/// Counts one connection's background reads, by the references that they hold.
#[derive(Clone, Default)]
pub(super) struct Quota(Arc<()>);

impl Quota {
    pub fn used(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }
}

pub(super) struct Job {
    pub table: Arc<ServedFile>,
    pub item: CacheItem,
    /// For a pin, which has the cache filled itself: how many further pages to read.
    pub pinning: Option<u64>,
    /// When the drive last gave a piece of it.
    pub advanced: Mutex<Instant>,
    pub result: Mutex<Option<Result<Arc<Vec<u8>>>>>,
    pub done: Condvar,
}

/// A job in a queue or with a reader.
pub(super) struct Entry {
    pub job: Arc<Job>,
    pub since: Instant,
    /// `None` if somebody waits for it.
    pub quota: Option<Quota>,
}

#[derive(Default)]
pub(super) struct Device {
    pub urgent: VecDeque<Entry>,
    pub background: VecDeque<Entry>,
    /// Oldest first.
    pub running: Vec<Entry>,
    pub readers: usize,
    pub idle: usize,
    pub has_work: Arc<Condvar>,
    /// When the oldest running read became that. Later reads that end before it prove nothing,
    /// since the kernel may have had their pages.
    head_since: Option<Instant>,
    /// How long the reads have taken that have failed since the last one succeeded.
    failing_for: Option<Duration>,
}

impl Device {
    /// The first job that may start now: whether it is urgent, and its place in that queue.
    pub fn next(&self) -> Option<(bool, usize)> {
        let may_start = |entry: &Entry| {
            let same_file = |other: &&Entry| other.job.table.id == entry.job.table.id;
            self.running.iter().filter(same_file).count() < READERS_PER_FILE
        };
        if let Some(place) = self.urgent.iter().position(may_start) {
            return Some((true, place));
        }
        let background = self.running.iter().filter(|entry| entry.quota.is_some());
        (background.count() < BACKGROUND_READERS).then_some(())?;
        Some((false, self.background.iter().position(may_start)?))
    }

    pub fn start_next(&mut self) -> Option<Arc<Job>> {
        let entry = match self.next()? {
            (true, place) => self.urgent.remove(place)?,
            (false, place) => self.background.remove(place)?,
        };
        let (job, since) = (entry.job.clone(), Instant::now());
        self.head_since.get_or_insert(since);
        self.running.push(Entry { since, ..entry });
        Some(job)
    }

    pub fn end(&mut self, job: &Arc<Job>, failure: Option<ErrorKind>) {
        let Some(place) = (self.running.iter()).position(|it| Arc::ptr_eq(&it.job, job)) else {
            return;
        };
        let took = self.running.remove(place).since.elapsed();
        // A damaged page has been delivered all the same.
        self.failing_for = (failure == Some(ErrorKind::StorageUnavailable))
            .then(|| self.failing_for.unwrap_or_default() + took);
        if place == 0 {
            self.head_since = self.running.first().map(|_| Instant::now());
        }
    }

    /// How long its oldest read has gone without a sign from the drive.
    pub fn silent_for(&self) -> Duration {
        let head = self.running.first().zip(self.head_since);
        head.map_or(Duration::ZERO, |(head, since)| {
            since.max(*lock(&head.job.advanced)).elapsed()
        })
    }

    /// How long it has been busy without delivering.
    pub fn fruitless_for(&self) -> Duration {
        self.silent_for() + self.failing_for.unwrap_or_default()
    }

    pub fn is_failing(&self) -> bool {
        self.failing_for.is_some()
    }
}
