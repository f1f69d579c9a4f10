//! Sealing each Syzygy file before its first value.
//!
//! A [`Checker`] turns opened files into [`CheckedFile`]s, which give no byte that has not passed a
//! checksum. A file without a seal has a *check* pending. Each drive has a *queue* of those, and a
//! thread that makes a *pass* over one file after the other.

mod check;
mod file;
mod keeper;
mod pass;
mod queue;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

pub use check::CheckProgress;
use check::{Check, CheckOutcome};
use endbase_core::{ErrorKind, Result};
pub use file::{CheckWait, CheckedFile, ContentId};
pub use keeper::CheckEvent;
use keeper::Keeper;
use queue::Queue;

use super::{Format, Identity, OpenedFile, SealHome};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn is_pending<T>(result: &Result<T>) -> bool {
    (result.as_ref()).is_err_and(|error| error.kind() == ErrorKind::NotYet)
}

/// The checks of one reader. A check ends early once no [`CheckedFile`] needs it.
pub struct Checker {
    keeper: Arc<Keeper>,
    queues: Mutex<HashMap<u64, Arc<Queue>>>,
    is_started: AtomicBool,
    /// So that opening a file again loses neither the work nor a refusal.
    checks: Mutex<HashMap<(PathBuf, Identity), Weak<Check>>>,
}

impl Default for Checker {
    fn default() -> Self {
        Self::new(SealHome::default(), |_| {})
    }
}

impl Checker {
    /// `listener` is called on the threads that probe.
    pub fn new(home: SealHome, listener: impl Fn(CheckEvent) + Send + Sync + 'static) -> Self {
        Self {
            keeper: Arc::new(Keeper::new(home, Box::new(listener))),
            queues: Mutex::default(),
            is_started: AtomicBool::new(false),
            checks: Mutex::default(),
        }
    }

    /// Where seals go in fact: to memory, while the folder cannot be written.
    pub fn home(&self) -> &SealHome {
        match self.keeper.is_unwritable.load(Relaxed) {
            true => &SealHome::Memory,
            false => &self.keeper.home,
        }
    }

    /// It looks for a kept seal, and starts no check.
    pub fn admit(&self, opened: OpenedFile) -> Result<CheckedFile> {
        let new_queue = || Arc::new(Queue::new(self.keeper.clone()));
        let mut queues = lock(&self.queues);
        let queue = (queues
            .entry(opened.identity.device)
            .or_insert_with(new_queue))
        .clone();
        drop(queues);
        let check = match (&opened.format, &opened.seal_fault) {
            (Format::Ebt(_), _) => None,
            (Format::Syzygy(file), _) if self.keeper.home != SealHome::Off => {
                let name = (opened.path.clone(), opened.identity);
                let known = lock(&self.checks).get(&name).and_then(Weak::upgrade);
                let known = known.filter(|it| opened.seal.is_none() && !it.has_failed());
                let check = known.unwrap_or_else(|| {
                    let seal = opened.seal.clone().or_else(|| self.keeper.find(file));
                    let verdict = seal.map_or(CheckOutcome::Pending, CheckOutcome::Sealed);
                    Arc::new(Check::new(&opened, file, verdict))
                });
                let mut checks = lock(&self.checks);
                if checks.len() == checks.capacity() {
                    checks.retain(|_, it| it.strong_count() > 0);
                }
                checks.insert(name, Arc::downgrade(&check));
                Some(check)
            }
            // The damage may lie in the very bytes that tell which seal is the file's.
            (Format::Syzygy(_), Some(fault)) => return Err(fault.clone()),
            (Format::Syzygy(_), None) => None,
        };
        Ok(CheckedFile {
            opened,
            check,
            queue,
        })
    }

    fn queues(&self) -> Vec<Arc<Queue>> {
        lock(&self.queues).values().cloned().collect()
    }

    /// Makes `files` those that are checked while their drives are idle. Unless it is told to
    /// [`start`](Checker::start), that begins on a drive with the first file that a probe wants.
    pub fn plan<'a>(&self, files: impl IntoIterator<Item = &'a CheckedFile>) {
        let files: Vec<_> = files.into_iter().collect();
        for queue in self.queues() {
            let own = files.iter().filter(|it| Arc::ptr_eq(&it.queue, &queue));
            queue.plan(own.filter_map(|it| it.check.as_ref()));
            if self.is_started.load(Relaxed) {
                queue.start();
            }
        }
    }

    pub fn start(&self) {
        self.is_started.store(true, Relaxed);
        self.queues().iter().for_each(Queue::start);
    }

    /// The file that each drive is at.
    pub fn under_way(&self) -> Vec<CheckProgress> {
        self.queues()
            .iter()
            .filter_map(|it| it.under_way())
            .collect()
    }

    /// How many files probes want, and have stopped waiting for.
    pub fn overdue_files(&self) -> usize {
        self.queues().iter().map(|it| it.overdue_files()).sum()
    }

    /// Whether a file has been refused since the last call.
    pub fn take_refusal(&self) -> bool {
        self.keeper.has_refused.swap(false, Relaxed)
    }
}
