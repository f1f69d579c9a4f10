//! Bringing items from the drives into the cache.
//!
//! Each device has its own queues and reader threads, so one that hangs holds up no other. An item
//! that several clients want is read once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use endbase_client::wire::Key;
use endbase_core::{Error, ErrorKind, Result};

use super::cache::frames_for;
use super::device::{Device, DriveRead, Purpose, QueuedRead};
use super::served::{CacheItem, ServedFile};
use super::wishes::{Quota, Reason};
use super::{Daemon, lock, wait_until};

const QUEUED_PER_DEVICE: usize = 4096;
const WISHES_PER_DEVICE: usize = 8192;
const WISHES_PER_CONNECTION: usize = 2048;
/// A search that has not repeated a wish for so long has moved on.
const STALE: Duration = Duration::from_secs(2);
const LONGEST_PIN_READ: Duration = Duration::from_secs(600);
/// An item that failed is not fetched in the background again for so long.
const FAILURE_MEMORY: Duration = Duration::from_secs(1);

/// An engine waits no longer for a drive that delivers nothing.
const STALL: Duration = Duration::from_millis(200);
/// How often a request that waits looks at its drive.
pub(super) const GLANCE: Duration = Duration::from_millis(25);

/// How long a request may wait for a page.
#[derive(Clone, Copy)]
pub(super) struct Patience<'a> {
    pub deadline: Instant,
    /// If there is one, the request waits only while the drive delivers, and calls this meanwhile.
    pub pulse: Option<&'a dyn Fn()>,
}

#[derive(Default)]
pub(super) struct State {
    pub devices: HashMap<u64, Device>,
    pub pending: HashMap<Key, Arc<DriveRead>>,
    failures: HashMap<Key, (Instant, Error)>,
}

impl State {
    pub fn finish(&mut self, job: &DriveRead, result: Result<Arc<Vec<u8>>>) {
        for key in job.keys() {
            if (self.pending.get(&key)).is_some_and(|pending| std::ptr::eq(&**pending, job)) {
                self.pending.remove(&key);
            }
            // Which of several pages has failed shows when each is read by itself.
            if let (Err(error), 1) = (&result, job.item_count())
                && error.kind() != ErrorKind::NotYet
            {
                self.note_failure(key, error.clone());
            }
        }
        *lock(&job.result) = Some(result);
        job.done.notify_all();
    }

    fn note_failure(&mut self, key: Key, error: Error) {
        if self.failures.len() < QUEUED_PER_DEVICE {
            self.failures.insert(key, (Instant::now(), error));
        }
    }

    /// The job for `key`, unless it reads from a drive that has since left and come back.
    fn pending(&self, table: &ServedFile, key: Key) -> Option<Arc<DriveRead>> {
        let job = self.pending.get(&key)?;
        (job.table.device == table.device).then(|| job.clone())
    }
}

#[derive(Default)]
pub(super) struct Loader(pub Mutex<State>);

pub(super) fn hanging() -> Error {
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
        loop {
            self.await_check(table, patience)?;
            match self.load_sealed(table, item, patience, quota) {
                // Its seal has gone, and is made again.
                Err(error) if error.kind() == ErrorKind::NotYet => {}
                loaded => return loaded,
            }
        }
    }

    fn load_sealed(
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
            Some(job) => job,
            None => self.enqueue(&mut state, table, item, Purpose::Waited)?,
        };
        drop(state);
        let read = self.await_job(&job, patience);
        if job.purpose == Purpose::Piece {
            return read.and_then(|_| self.load_sealed(table, item, patience, quota));
        }
        if job.item_count() == 1 {
            return read;
        }
        let has_ended = lock(&job.result).is_some();
        let place = (item.key.0 - job.item.key.0) as usize;
        match read {
            Ok(run) => Ok(Arc::new(run[place * item.len..][..item.len].to_vec())),
            // It may have been a neighbour's fault.
            Err(_) if has_ended => self.load_sealed(table, item, patience, quota),
            failed => failed,
        }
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
        self.await_check(table, patience)?;
        let mut state = lock(&self.loader.0);
        if let Some(error) = self.give_up(&state, table, patience) {
            return Err(error);
        }
        let job = self.enqueue(&mut state, table, item, Purpose::Pinned(1 + more))?;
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

    fn await_job(&self, job: &DriveRead, patience: Patience) -> Result<Arc<Vec<u8>>> {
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
        let wished = self.wish(&mut state, (table, item), (Reason::Wanted, 1), quota);
        self.rouse(state.devices.entry(table.device).or_default(), table.device);
        wished
    }

    /// Likewise for items with their votes. No read starts before all are known, so that
    /// neighbours are read together.
    pub(super) fn wish_all<'a>(
        &'static self,
        items: impl IntoIterator<Item = ((&'a Arc<ServedFile>, CacheItem), u32)>,
        reason: Reason,
        quota: &Quota,
    ) {
        let mut state = lock(&self.loader.0);
        for (item, votes) in items {
            let _ = self.wish(&mut state, item, (reason, votes), quota);
        }
        for (&number, device) in &mut state.devices {
            self.rouse(device, number);
        }
    }

    fn wish(
        &self,
        state: &mut State,
        (table, item): (&Arc<ServedFile>, CacheItem),
        (reason, votes): (Reason, u32),
        quota: &Quota,
    ) -> Result<()> {
        let is_cached = match reason {
            Reason::Wanted => self.cache().touch(item.key),
            _ => self.cache().holds(item.key),
        };
        if is_cached || state.pending(table, item.key).is_some() {
            return Ok(());
        }
        let for_check = if reason == Reason::Wanted {
            votes.into()
        } else {
            1
        };
        match table.opened.want(for_check) {
            Err(error) if error.kind() == ErrorKind::NotYet => return Ok(()),
            checked => checked.map_err(|error| error.at_path(&table.path))?,
        }
        if let Some((_, error)) = state.failures.get(&item.key) {
            return Err(error.clone());
        }
        self.check_room(table, &item)?;
        let wishes = &mut state.devices.entry(table.device).or_default().wishes;
        // A client whose wish is dropped makes it again, if it still needs the item.
        if wishes.has(item.key)
            || (quota.used() < WISHES_PER_CONNECTION && wishes.len() < WISHES_PER_DEVICE)
        {
            wishes.add(table, item, (reason, votes), quota);
        }
        Ok(())
    }

    /// Gives up on the jobs that have queued for too long, and on stale wishes.
    pub(super) fn expire_reads(&'static self) {
        let mut state = lock(&self.loader.0);
        let limit = self.config.read_timeout;
        let (mut late, mut unfulfilled) = (Vec::new(), Vec::new());
        state.devices.retain(|&number, device| {
            let count = device
                .urgent
                .partition_point(|it| it.since.elapsed() > limit);
            late.extend(device.urgent.drain(..count));
            // On a drive that delivers, a wish is late only because others are stronger.
            let overdue = if device.silent_for() > limit {
                limit
            } else {
                Duration::MAX
            };
            unfulfilled.extend(device.wishes.expire(STALE, overdue));
            // Reads that were fresh may now let others start.
            self.rouse(device, number);
            device.readers + device.urgent.len() + device.wishes.len() > 0
        });
        for QueuedRead { job, .. } in late {
            state.finish(&job, Err(hanging().at_path(&job.table.path)));
        }
        for (table, key) in unfulfilled {
            state.note_failure(key, hanging().at_path(&table.path));
        }
        (state.failures).retain(|_, (when, _)| when.elapsed() < FAILURE_MEMORY);
    }

    pub(super) fn pending_reads(&self) -> usize {
        let state = lock(&self.loader.0);
        let wished = state.devices.values().map(|device| device.wishes.len());
        state.pending.len() + wished.sum::<usize>()
    }

    fn check_room(&self, table: &ServedFile, item: &CacheItem) -> Result<()> {
        if frames_for(item.len) < self.cache().capacity() {
            return Ok(());
        }
        let (layer, bytes) = (item.layer, item.len);
        let why = format!("the {layer} layer needs {bytes} bytes at once: raise --cache");
        Err(table.fault(Error::unavailable(why), &self.metrics))
    }

    /// Queues a read that somebody waits for.
    fn enqueue(
        &'static self,
        state: &mut State,
        table: &Arc<ServedFile>,
        item: CacheItem,
        purpose: Purpose,
    ) -> Result<Arc<DriveRead>> {
        if purpose == Purpose::Waited {
            self.check_room(table, &item)?;
        }
        let device = state.devices.entry(table.device).or_default();
        if device.urgent.len() >= QUEUED_PER_DEVICE {
            let why = format!("{QUEUED_PER_DEVICE} reads wait for the drive already");
            return Err(table.fault(Error::unavailable(why), &self.metrics));
        }
        let job = DriveRead::new(table.clone(), item, purpose);
        for key in job.keys() {
            device.wishes.remove(key);
            state.pending.insert(key, job.clone());
        }
        device.urgent.push_back(QueuedRead {
            job: job.clone(),
            since: Instant::now(),
        });
        self.rouse(device, table.device);
        Ok(job)
    }
}
