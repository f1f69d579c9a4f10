//! Bringing items from the drives into the cache.
//!
//! Each device has its own queues and reader threads, so one that hangs holds up no other. An item
//! that several clients want is read once.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::cache::frames_for;
use super::served::{CacheItem, ServedFile};
use super::{Daemon, lock, spawn, wait_until};
use crate::wire::Key;
use crate::{Error, Result};

const READERS_PER_DEVICE: usize = 16;
/// The other readers stay free for probes that wait.
const BACKGROUND_READERS: usize = 8;
/// A file that hangs must not take all of its device's readers.
const READERS_PER_FILE: usize = 4;
const QUEUED_PER_DEVICE: usize = 4096;
const QUEUED_PER_CONNECTION: usize = 256;
const READER_IDLE_LIMIT: Duration = Duration::from_secs(30);
/// An item that failed is not fetched in the background again for so long.
const FAILURE_MEMORY: Duration = Duration::from_secs(1);

/// Counts one connection's background reads, by the references that they hold.
#[derive(Clone, Default)]
pub(super) struct Quota(Arc<()>);

struct Job {
    table: Arc<ServedFile>,
    item: CacheItem,
    result: Mutex<Option<Result<Arc<Vec<u8>>>>>,
    done: Condvar,
}

/// A job in a queue or with a reader.
struct Entry {
    job: Arc<Job>,
    since: Instant,
    /// `None` if somebody waits for it.
    quota: Option<Quota>,
}

#[derive(Default)]
struct Device {
    urgent: VecDeque<Entry>,
    background: VecDeque<Entry>,
    running: Vec<Entry>,
    readers: usize,
    idle: usize,
    has_work: Arc<Condvar>,
}

impl Device {
    /// The first job that may start now: whether it is urgent, and its place in that queue.
    fn next(&self) -> Option<(bool, usize)> {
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

    fn start_next(&mut self) -> Option<Arc<Job>> {
        let entry = match self.next()? {
            (true, place) => self.urgent.remove(place)?,
            (false, place) => self.background.remove(place)?,
        };
        let (job, since) = (entry.job.clone(), Instant::now());
        self.running.push(Entry { since, ..entry });
        Some(job)
    }

    /// Whether a read of `table` would only join others that are overdue.
    fn hangs(&self, table: &ServedFile, timeout: Duration) -> bool {
        let overdue = || (self.running.iter()).filter(|entry| entry.since.elapsed() > timeout);
        overdue().any(|entry| entry.job.table.id == table.id)
            || overdue().count() == READERS_PER_DEVICE
    }
}

#[derive(Default)]
struct State {
    devices: HashMap<u64, Device>,
    pending: HashMap<Key, Arc<Job>>,
    failures: HashMap<Key, (Instant, Error)>,
}

impl State {
    fn finish(&mut self, job: &Job, result: Result<Arc<Vec<u8>>>) {
        let key = job.item.key;
        if (self.pending.get(&key)).is_some_and(|pending| std::ptr::eq(&**pending, job)) {
            self.pending.remove(&key);
        }
        if let (Err(error), true) = (&result, self.failures.len() < QUEUED_PER_DEVICE) {
            self.failures.insert(key, (Instant::now(), error.clone()));
        }
        *lock(&job.result) = Some(result);
        job.done.notify_all();
    }

    /// The job for `key`, unless it reads from a drive that has since left and come back.
    fn pending(&self, table: &ServedFile, key: Key) -> Option<Arc<Job>> {
        let job = self.pending.get(&key)?;
        (job.table.device == table.device).then(|| job.clone())
    }
}

#[derive(Default)]
pub(super) struct Loader(Mutex<State>);

fn hanging() -> Error {
    Error::unavailable("the drive does not answer")
}

impl Daemon {
    /// The bytes of `item`, from the cache or the drive.
    pub(super) fn load(
        &'static self,
        table: &Arc<ServedFile>,
        item: CacheItem,
        deadline: Instant,
    ) -> Result<Arc<Vec<u8>>> {
        let mut state = lock(&self.loader.0);
        if let Some(bytes) = self.cache().copy(item.key, item.len) {
            return Ok(Arc::new(bytes));
        }
        let job = match state.pending(table, item.key) {
            Some(job) => {
                self.hurry(&mut state, &job);
                job
            }
            None => self.enqueue(&mut state, table, item, None)?,
        };
        let timeout = self.config.read_timeout;
        let hangs = (state.devices.get(&table.device)).is_some_and(|it| it.hangs(table, timeout));
        drop(state);
        let patience = Instant::now() + if hangs { Duration::ZERO } else { timeout };
        let until = deadline.min(patience);
        let result = wait_until(&job.done, lock(&job.result), until, Option::is_some).clone();
        result.unwrap_or_else(|| match deadline < patience {
            true => Err(Error::unavailable("a page did not arrive in time").at_path(&table.path)),
            false => Err(table.fault(hanging(), &self.metrics)),
        })
    }

    /// Has `item` fetched, or kept if it is here. An error says why it will not come.
    pub(super) fn want(
        &'static self,
        table: &Arc<ServedFile>,
        item: CacheItem,
        quota: &Quota,
    ) -> Result<()> {
        let mut state = lock(&self.loader.0);
        if self.cache().touch(item.key) || state.pending(table, item.key).is_some() {
            return Ok(());
        }
        if let Some((_, error)) = state.failures.get(&item.key) {
            return Err(error.clone());
        }
        // A client whose wish is dropped makes it again, if it still needs the item.
        if Arc::strong_count(&quota.0) <= QUEUED_PER_CONNECTION {
            self.enqueue(&mut state, table, item, Some(quota.clone()))?;
        }
        Ok(())
    }

    /// Gives up on the jobs that have queued for too long.
    pub(super) fn expire_reads(&self) {
        let mut state = lock(&self.loader.0);
        let is_stale = |entry: &Entry| entry.since.elapsed() > self.config.read_timeout;
        let mut stale = Vec::new();
        state.devices.retain(|_, device| {
            for queue in [&mut device.urgent, &mut device.background] {
                stale.extend(queue.drain(..queue.partition_point(is_stale)));
            }
            device.readers + device.urgent.len() + device.background.len() > 0
        });
        for Entry { job, .. } in stale {
            state.finish(&job, Err(hanging().at_path(&job.table.path)));
        }
        (state.failures).retain(|_, (when, _)| when.elapsed() < FAILURE_MEMORY);
    }

    pub(super) fn pending_reads(&self) -> usize {
        lock(&self.loader.0).pending.len()
    }

    fn enqueue(
        &'static self,
        state: &mut State,
        table: &Arc<ServedFile>,
        item: CacheItem,
        quota: Option<Quota>,
    ) -> Result<Arc<Job>> {
        let refuse = |why: String| Err(table.fault(Error::unavailable(why), &self.metrics));
        if frames_for(item.len) >= self.cache().capacity() {
            let (layer, bytes) = (item.layer, item.len);
            return refuse(format!(
                "the {layer} layer needs {bytes} bytes at once: raise --cache"
            ));
        }
        let device = state.devices.entry(table.device).or_default();
        let queue = match quota {
            None => &mut device.urgent,
            Some(_) => &mut device.background,
        };
        if queue.len() >= QUEUED_PER_DEVICE {
            return match quota {
                None => refuse(format!(
                    "{QUEUED_PER_DEVICE} reads wait for the drive already"
                )),
                Some(_) => Err(Error::not_yet()),
            };
        }
        let job = Arc::new(Job {
            table: table.clone(),
            item,
            result: Mutex::new(None),
            done: Condvar::new(),
        });
        queue.push_back(Entry {
            job: job.clone(),
            since: Instant::now(),
            quota,
        });
        self.rouse(device, table.device);
        state.pending.insert(item.key, job.clone());
        Ok(job)
    }

    /// Moves a job that somebody now waits for out of the background.
    fn hurry(&'static self, state: &mut State, job: &Arc<Job>) {
        let is_job = |entry: &Entry| Arc::ptr_eq(&entry.job, job);
        if let Some(device) = state.devices.get_mut(&job.table.device)
            && let Some(place) = device.background.iter().position(is_job)
        {
            device.background.remove(place);
            device.urgent.push_back(Entry {
                job: job.clone(),
                since: Instant::now(),
                quota: None,
            });
            self.rouse(device, job.table.device);
        }
    }

    /// Finds a reader for the next job, if one may start. That reader finds the next.
    fn rouse(&'static self, device: &mut Device, number: u64) {
        if device.running.len() == READERS_PER_DEVICE || device.next().is_none() {
            return;
        }
        if device.idle > 0 {
            device.has_work.notify_one();
        } else if device.readers == device.running.len() {
            let spawned = spawn("reader", move || self.read_for(number));
            device.readers += usize::from(spawned.is_ok());
        }
    }

    fn read_for(&'static self, number: u64) {
        let mut state = lock(&self.loader.0);
        let mut has_idled = false;
        loop {
            let device = state.devices.entry(number).or_default();
            if let Some(job) = device.start_next() {
                self.rouse(device, number);
                drop(state);
                let read = job.table.read(&job.item, 0, &self.metrics);
                // It is in the cache before it stops being pending, or it could be read twice.
                let read = read.inspect(|bytes| self.cache().insert(&job.item, bytes));
                state = lock(&self.loader.0);
                state.finish(&job, read.map(Arc::new));
                let running = &mut state.devices.entry(number).or_default().running;
                running.retain(|entry| !Arc::ptr_eq(&entry.job, &job));
                has_idled = false;
            } else if has_idled {
                device.readers -= 1;
                return;
            } else {
                device.idle += 1;
                let has_work = device.has_work.clone();
                let woken = has_work.wait_timeout(state, READER_IDLE_LIMIT);
                let (guard, wait) = woken.unwrap_or_else(PoisonError::into_inner);
                (state, has_idled) = (guard, wait.timed_out());
                state.devices.entry(number).or_default().idle -= 1;
            }
        }
    }
}
