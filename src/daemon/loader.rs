//! Bringing items from the drives into the cache.
//!
//! Each device has its own queues and reader threads, so one that hangs holds up no other. An item
//! that several clients want is read once.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::cache::frames_for;
use super::device::{Device, Entry, Job, Quota, READERS_PER_DEVICE};
use super::served::{CacheItem, ServedFile};
use super::{Daemon, lock, spawn, wait_until};
use crate::wire::Key;
use crate::{Error, Result};

const QUEUED_PER_DEVICE: usize = 4096;
const QUEUED_PER_CONNECTION: usize = 256;
const READER_IDLE_LIMIT: Duration = Duration::from_secs(30);
const LONGEST_PIN_READ: Duration = Duration::from_secs(600);
/// An item that failed is not fetched in the background again for so long.
const FAILURE_MEMORY: Duration = Duration::from_secs(1);

/// An engine waits no longer for a drive that delivers nothing.
const STALL: Duration = Duration::from_millis(200);
/// How often a request that waits looks at its drive.
const GLANCE: Duration = Duration::from_millis(25);

/// How long a request may wait for a page.
#[derive(Clone, Copy)]
pub(super) struct Patience<'a> {
    pub deadline: Instant,
    /// If there is one, the request waits only while the drive delivers, and calls this meanwhile.
    pub pulse: Option<&'a dyn Fn()>,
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
        if let (Err(error), true) = (
            &result,
            self.failures.len() < QUEUED_PER_DEVICE && job.pinning.is_none(),
        ) {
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
        patience: Patience,
        quota: &Quota,
    ) -> Result<Arc<Vec<u8>>> {
        let mut state = lock(&self.loader.0);
        if let Some(bytes) = self.cache().copy(item.key, item.len) {
            return Ok(Arc::new(bytes));
        }
        if let Some(error) = self.give_up(&state, table, patience) {
            // The read shows when the drive is back, and holds up no probe that then waits.
            drop(state);
            let _ = self.want(table, item, quota);
            return Err(error);
        }
        let job = match state.pending(table, item.key) {
            Some(job) => {
                self.hurry(&mut state, &job);
                job
            }
            None => self.enqueue(&mut state, table, item, None, None)?,
        };
        drop(state);
        self.await_job(&job, patience)
    }

    /// The bytes of `item` and of the next `more` pages, from the drive and past the cache.
    pub(super) fn load_for_pin(
        &'static self,
        table: &Arc<ServedFile>,
        item: CacheItem,
        more: u64,
    ) -> Result<Arc<Vec<u8>>> {
        let patience = Patience {
            deadline: Instant::now() + LONGEST_PIN_READ,
            pulse: None,
        };
        let mut state = lock(&self.loader.0);
        if let Some(error) = self.give_up(&state, table, patience) {
            return Err(error);
        }
        let job = self.enqueue(&mut state, table, item, Some(more), None)?;
        drop(state);
        self.await_job(&job, patience)
    }

    /// Why there is no point in waiting for the drive of `table`, if there is none.
    fn give_up(&self, state: &State, table: &ServedFile, patience: Patience) -> Option<Error> {
        let device = state.devices.get(&table.device)?;
        if device.silent_for() > self.config.read_timeout {
            return Some(table.fault(hanging(), &self.metrics));
        }
        let has_stalled = patience.pulse.is_some() && device.fruitless_for() > STALL;
        has_stalled.then(|| Error::unavailable("the drive is not delivering").at_path(&table.path))
    }

    fn await_job(&self, job: &Job, patience: Patience) -> Result<Arc<Vec<u8>>> {
        loop {
            let until = patience.deadline.min(Instant::now() + GLANCE);
            if let Some(result) = &*wait_until(&job.done, lock(&job.result), until, Option::is_some)
            {
                return result.clone();
            }
            if let Some(error) = self.give_up(&lock(&self.loader.0), &job.table, patience) {
                return Err(error);
            }
            if until == patience.deadline {
                return Err(
                    Error::unavailable("a page did not arrive in time").at_path(&job.table.path)
                );
            }
            patience.pulse.inspect(|pulse| pulse());
        }
    }

    /// Whether `holds` for one of the devices with these numbers.
    pub(super) fn any_device(&self, numbers: &[u64], holds: impl Fn(&Device) -> bool) -> bool {
        let state = lock(&self.loader.0);
        numbers
            .iter()
            .filter_map(|it| state.devices.get(it))
            .any(holds)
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
        if quota.used() < QUEUED_PER_CONNECTION {
            self.enqueue(&mut state, table, item, None, Some(quota.clone()))?;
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
        pinning: Option<u64>,
        quota: Option<Quota>,
    ) -> Result<Arc<Job>> {
        let refuse = |why: String| Err(table.fault(Error::unavailable(why), &self.metrics));
        if pinning.is_none() && frames_for(item.len) >= self.cache().capacity() {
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
            pinning,
            advanced: Mutex::new(Instant::now()),
            result: Mutex::new(None),
            done: Condvar::new(),
        });
        queue.push_back(Entry {
            job: job.clone(),
            since: Instant::now(),
            quota,
        });
        self.rouse(device, table.device);
        if pinning.is_none() {
            state.pending.insert(item.key, job.clone());
        }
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
                let advance = || *lock(&job.advanced) = Instant::now();
                let more = job.pinning.unwrap_or(0);
                let read = job.table.read(&job.item, more, &self.metrics, &advance);
                // It is in the cache before it stops being pending, or it could be read twice.
                if let (Ok(bytes), None) = (&read, job.pinning) {
                    self.cache().insert(&job.item, bytes);
                }
                state = lock(&self.loader.0);
                let failure = read.as_ref().err().map(Error::kind);
                state.devices.entry(number).or_default().end(&job, failure);
                state.finish(&job, read.map(Arc::new));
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
