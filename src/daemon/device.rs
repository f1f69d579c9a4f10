//! One drive's queues of reads, and what they show of its health.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use endbase_client::wire::Key;
use endbase_core::format::FileId;
use endbase_core::{ErrorKind, Result};

use super::lock;
use super::served::{CacheItem, ServedFile};
use super::wishes::{Reason, Wishes};

pub(super) const READERS_PER_DEVICE: usize = 16;
/// The other readers stay free for probes that wait.
const BACKGROUND_READERS: usize = 8;
/// A file that hangs must not take all of its device's readers.
const READERS_PER_FILE: usize = 4;

/// Two reads keep a stick busy. More would only queue inside it, ahead of better ones. A guess
/// starts only on an idle drive.
const FRESH_WANTED_READS: usize = 2;
const FRESH_GUESSES: usize = 1;
/// An older read may be hanging, or its drive may serve many at once.
const FRESH: Duration = Duration::from_millis(25);

#[derive(PartialEq, Eq)]
pub(super) enum Purpose {
    /// A probe waits for the one item.
    Waited,
    /// A pin waits for this many items, and has the cache filled itself.
    Pinned(u64),
    /// Nobody waits. There is a reason for each item.
    Wished(Vec<Reason>),
    /// A piece of the index that a wished head needs. Other wishes get their turn between two.
    Piece,
}

/// One read, of `item` and maybe of those after it.
pub(super) struct DriveRead {
    pub table: Arc<ServedFile>,
    pub item: CacheItem,
    pub purpose: Purpose,
    /// When the drive last gave a piece of it.
    pub advanced: Mutex<Instant>,
    pub result: Mutex<Option<Result<Arc<Vec<u8>>>>>,
    pub done: Condvar,
}

impl DriveRead {
    pub fn new(table: Arc<ServedFile>, item: CacheItem, purpose: Purpose) -> Arc<Self> {
        Arc::new(Self {
            table,
            item,
            purpose,
            advanced: Mutex::new(Instant::now()),
            result: Mutex::new(None),
            done: Condvar::new(),
        })
    }

    pub fn item_count(&self) -> u64 {
        match &self.purpose {
            Purpose::Waited | Purpose::Piece => 1,
            Purpose::Pinned(count) => *count,
            Purpose::Wished(reasons) => reasons.len() as u64,
        }
    }

    /// Those that it brings into the cache.
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        let is_pin = matches!(self.purpose, Purpose::Pinned(_));
        (self.item.key.0..)
            .take(if is_pin {
                0
            } else {
                self.item_count() as usize
            })
            .map(Key)
    }
}

/// What a device reads next.
pub(super) enum Next {
    /// A job with this place in the queue.
    Urgent(usize),
    Wish(Arc<ServedFile>, CacheItem),
}

/// A job in a queue or with a reader.
pub(super) struct QueuedRead {
    pub job: Arc<DriveRead>,
    pub since: Instant,
}

#[derive(Default)]
pub(super) struct Device {
    pub urgent: VecDeque<QueuedRead>,
    pub wishes: Wishes,
    /// Oldest first.
    pub running: Vec<QueuedRead>,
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
    /// The first read that may start now.
    pub fn next(&self) -> Option<Next> {
        let may_start = |file: FileId| {
            let same_file = |other: &&QueuedRead| other.job.table.id == file;
            self.running.iter().filter(same_file).count() < READERS_PER_FILE
        };
        if let Some(place) = self.urgent.iter().position(|it| may_start(it.job.table.id)) {
            return Some(Next::Urgent(place));
        }
        let is_wished =
            |it: &&QueuedRead| matches!(it.job.purpose, Purpose::Wished(_) | Purpose::Piece);
        let wished = || self.running.iter().filter(is_wished);
        (wished().count() < BACKGROUND_READERS).then_some(())?;
        let fresh = || wished().filter(|it| it.since.elapsed() < FRESH);
        let (busy, has_piece) = (
            fresh().count(),
            fresh().any(|it| it.job.purpose == Purpose::Piece),
        );
        let (table, item) = self.wishes.best(|table, item, reason| {
            let most = match reason {
                _ if has_piece && table.unsummarised_bytes(item) > 0 => 0,
                Reason::Wanted | Reason::Recalled => FRESH_WANTED_READS,
                _ => FRESH_GUESSES,
            };
            busy < most && may_start(table.id)
        })?;
        Some(Next::Wish(table.clone(), item))
    }

    pub fn start(&mut self, job: Arc<DriveRead>) {
        let since = Instant::now();
        self.head_since.get_or_insert(since);
        self.running.push(QueuedRead { job, since });
    }

    pub fn end(&mut self, job: &Arc<DriveRead>, failure: Option<ErrorKind>) {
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
