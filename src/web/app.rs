//! Getting a reply: from the cache at once, or from the tables on a thread of its own.
//!
//! Only those threads touch a drive, so one that hangs holds up no cached reply.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use tokio::sync::Semaphore;

use super::cache::{Cache, CacheKey};
use super::job::{Job, Waiting};
use super::reply::{Refusal, Reply};
use super::{Advice, Config};
use crate::{Error, Tables};

/// The requests that may be reading tables at one time. One that hangs keeps its place.
pub const MAX_JOBS: usize = 256;
/// A request that keeps getting values, as a long line does, may take this many timeouts in all.
const TIMEOUTS_IN_ALL: u32 = 6;

pub struct App {
    pub tables: ArcSwap<Tables>,
    generation: AtomicU64,
    pub advice: Arc<Advice>,
    cache: Mutex<Cache>,
    misses: AtomicU64,
    jobs: Arc<Semaphore>,
    timeout: Duration,
}

impl App {
    pub fn new(tables: Tables, config: &Config) -> Self {
        Self {
            tables: ArcSwap::from_pointee(tables),
            generation: AtomicU64::new(0),
            advice: config.advice.clone(),
            cache: Mutex::new(Cache::new(config.cache_bytes)),
            misses: AtomicU64::new(0),
            jobs: Arc::new(Semaphore::new(MAX_JOBS)),
            timeout: config.timeout,
        }
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Puts every cached reply out of use, since new tables may know more.
    pub fn forget(&self) {
        self.generation.fetch_add(1, Ordering::SeqCst);
    }

    /// The line of `/monitor`.
    pub fn counters(&self) -> String {
        let (held, misses) = (self.cache().len(), self.misses.load(Ordering::Relaxed));
        format!("tablebase cache={held}u,cache_miss={misses}u")
    }

    /// Like [`App::compute`], unless the cache has the reply to `target`.
    pub async fn recall(
        &self,
        target: String,
        wants_cbor: bool,
        work: impl FnOnce(&Job) -> Result<Reply, Refusal> + Send + 'static,
    ) -> Result<Reply, Refusal> {
        let key = CacheKey {
            target,
            wants_cbor,
            generation: self.generation.load(Ordering::SeqCst),
        };
        if let Some(reply) = self.cache().get(&key) {
            return Ok(reply);
        }
        self.misses.fetch_add(1, Ordering::Relaxed);
        let reply = self.compute(work).await?;
        if reply.lasts {
            self.cache().insert(key, reply.clone());
        }
        Ok(reply)
    }

    pub async fn compute(
        &self,
        work: impl FnOnce(&Job) -> Result<Reply, Refusal> + Send + 'static,
    ) -> Result<Reply, Refusal> {
        let place = self.jobs.clone().try_acquire_owned();
        let place = place.map_err(|_| Refusal::Busy)?;
        let job = Arc::new(Job::new(self.tables.load_full(), self.advice.clone()));
        let waiting = Waiting(job.clone());
        let mut task = tokio::task::spawn_blocking(move || {
            let _place = place;
            work(&job)
        });
        let end = Instant::now() + TIMEOUTS_IN_ALL * self.timeout;
        loop {
            let (now, stalled) = (Instant::now(), waiting.0.last_answer() + self.timeout);
            if now >= stalled {
                let message = format!("the tables gave no answer for {:?}", self.timeout);
                return Err(Error::unavailable(message).into());
            } else if now >= end {
                return Err(Refusal::TooSlow);
            }
            if let Ok(done) = tokio::time::timeout_at(stalled.min(end).into(), &mut task).await {
                return done.unwrap_or(Err(Refusal::Fault));
            }
        }
    }
}
