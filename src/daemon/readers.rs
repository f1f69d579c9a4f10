//! The threads that take a device's reads from its queues, and put their bytes in the cache.

use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use endbase_core::Error;

use super::device::{Device, DriveRead, Next, Purpose, READERS_PER_DEVICE};
use super::loader::State;
use super::wishes::{Reason, Surroundings, Wish};
use super::{Daemon, lock, spawn};

const READER_IDLE_LIMIT: Duration = Duration::from_secs(30);

impl Daemon {
    /// Takes the next read of a device, if one may start. A piece comes with its wish.
    fn start_next(&self, state: &mut State, number: u64) -> Option<(Arc<DriveRead>, Option<Wish>)> {
        let device = state.devices.entry(number).or_default();
        let (job, wish) = loop {
            let (table, item) = match device.next()? {
                Next::Urgent(place) => break (device.urgent.remove(place)?.job, None),
                Next::Wish(table, item) => (table, item),
            };
            let cache = self.cache();
            if cache.holds(item.key) {
                device.wishes.remove(item.key);
                continue;
            }
            if table.unsummarised_bytes(&item) > 0 {
                break (
                    DriveRead::new(table, item, Purpose::Piece),
                    device.wishes.remove(item.key),
                );
            }
            let around = Surroundings {
                is_absent: &|key| !cache.holds(key) && !state.pending.contains_key(&key),
                payoff: cache.payoff.of(table.id),
                room: cache.capacity(),
            };
            let (first, reasons) = device.wishes.take_run(item.key, &around)?;
            break (DriveRead::new(table, first, Purpose::Wished(reasons)), None);
        };
        state
            .pending
            .extend(job.keys().map(|key| (key, job.clone())));
        device.start(job.clone());
        Some((job, wish))
    }

    fn store(&self, job: &DriveRead, bytes: &[u8]) {
        let reasons = match &job.purpose {
            Purpose::Waited => &[Reason::Wanted],
            Purpose::Pinned(_) | Purpose::Piece => &[][..],
            Purpose::Wished(reasons) => reasons,
        };
        let mut cache = self.cache();
        for (at, (key, &reason)) in job.keys().zip(reasons).enumerate() {
            if let Some(item) = job.table.item_of(key) {
                cache.insert(&item, &bytes[at * item.len..][..item.len], reason);
            }
        }
    }

    /// Finds a reader for the next job, if one may start. That reader finds the next.
    pub(super) fn rouse(&'static self, device: &mut Device, number: u64) {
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
            let job = self.start_next(&mut state, number);
            let device = state.devices.entry(number).or_default();
            if let Some((job, wish)) = job {
                self.rouse(device, number);
                drop(state);
                let advance = || *lock(&job.advanced) = Instant::now();
                let (table, more) = (&job.table, job.item_count() - 1);
                let read = match job.purpose {
                    Purpose::Piece => table.read_piece(&job.item, &self.metrics, &advance),
                    _ => table.read(&job.item, more, &self.metrics, &advance),
                };
                // It is in the cache before it stops being pending, or it could be read twice.
                if let Ok(bytes) = &read {
                    self.store(&job, bytes);
                }
                state = lock(&self.loader.0);
                let failure = read.as_ref().err().map(Error::kind);
                let device = state.devices.entry(number).or_default();
                device.end(&job, failure);
                if let Some(wish) = wish.filter(|_| read.is_ok()) {
                    device.wishes.put_back(table, wish);
                }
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
