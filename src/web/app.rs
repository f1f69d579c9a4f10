//! Getting a reply: from the cache at once, or from the tables on a crew's thread.
//!
//! Only those threads touch a drive, so one that hangs holds up no cached reply.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use arc_swap::{ArcSwap, ArcSwapOption};
use endbase_client::{Client, Tables};
use endbase_core::Error;
use endbase_generate::reach::OnDemand;
use rayon::ThreadPoolBuildError;
use tokio::sync::oneshot;

use super::cache::{Cache, CacheKey, Revision};
use super::crew::Crew;
use super::inquiry::{Inquiry, Solved, Waiting};
use super::limits::{
    MAX_API_REQUESTS, MAX_HEAVY_REQUESTS, MAX_LIGHT_RANKINGS, MAX_LIGHT_REQUESTS, MAX_REPLY_BYTES,
    MAX_TEXT_REQUESTS,
};
use super::reply::{Refusal, Reply};
use super::visitor::Audience;
use super::{Adviser, Config, SolvingConfig};

/// A request that keeps getting values, as a long line does, may take this many timeouts in all.
const TIMEOUTS_IN_ALL: u32 = 6;

/// How much memory a request may need, which decides how many of its kind run at once.
#[derive(Clone, Copy)]
pub enum Weight {
    Api,
    Light,
    Text,
    Heavy,
}

/// What a request has the tables do. It may be started again.
pub trait Work: Fn(&Inquiry) -> Result<Reply, Refusal> + Send + Sync + 'static {}
impl<F: Fn(&Inquiry) -> Result<Reply, Refusal> + Send + Sync + 'static> Work for F {}

pub struct App {
    tables: ArcSwap<Tables>,
    solved: ArcSwapOption<Solved>,
    /// Counts the calls of [`App::forget_replies`].
    changes: AtomicU64,
    local_adviser: Arc<dyn Adviser>,
    public_adviser: Arc<dyn Adviser>,
    cache: Mutex<Cache>,
    misses: AtomicU64,
    /// By [`Weight`].
    crews: [Crew; 4],
    timeout: Duration,
}

/// No request solves anything by itself: that is a job's work.
fn solved(tables: &Arc<Tables>, config: SolvingConfig) -> Arc<Solved> {
    let tables = OnDemand::new(
        tables.clone(),
        tables.folder(),
        config.settings.clone(),
        0.0,
    );
    Arc::new(Solved { tables, config })
}

impl App {
    pub fn new(tables: Tables, config: &Config) -> Result<Self, ThreadPoolBuildError> {
        let tables = Arc::new(tables);
        Ok(Self {
            solved: ArcSwapOption::new(config.solving.clone().map(|it| solved(&tables, it))),
            tables: ArcSwap::new(tables),
            changes: AtomicU64::new(0),
            local_adviser: config.local_adviser.clone(),
            public_adviser: config.public_adviser.clone(),
            cache: Mutex::new(Cache::new(config.cache_bytes)),
            misses: AtomicU64::new(0),
            crews: [
                Crew::on_demand(MAX_API_REQUESTS),
                Crew::standing(MAX_LIGHT_REQUESTS, config.timeout)?,
                Crew::standing(MAX_TEXT_REQUESTS, config.timeout)?,
                Crew::standing(MAX_HEAVY_REQUESTS, config.timeout)?,
            ],
            timeout: config.timeout,
        })
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn tables(&self) -> Arc<Tables> {
        self.tables.load_full()
    }

    pub fn solved(&self) -> Option<Arc<Solved>> {
        self.solved.load_full()
    }

    /// Also puts every cached reply out of use.
    pub fn use_tables(&self, tables: Arc<Tables>) {
        let config = self.solved().map(|it| it.config.clone());
        self.solved.store(config.map(|it| solved(&tables, it)));
        self.tables.store(tables);
        self.forget_replies();
    }

    pub fn forget_replies(&self) {
        self.changes.fetch_add(1, Ordering::SeqCst);
    }

    /// `None` while it is not known which files the daemon serves.
    fn revision(&self) -> Option<Revision> {
        let (changes, tables) = (self.changes.load(Ordering::SeqCst), self.tables.load());
        Some(Revision {
            changes,
            daemon: tables.daemon().map_or(Some(0), Client::revision)?,
            folder: tables.folder().map_or(0, |it| it.revision()),
        })
    }

    fn inquiry(&self, audience: Audience, weight: Weight) -> Inquiry {
        let adviser = match audience {
            Audience::ThisMachine => self.local_adviser.clone(),
            Audience::Anyone => self.public_adviser.clone(),
        };
        let max_rankings = match weight {
            Weight::Heavy => usize::MAX,
            _ => MAX_LIGHT_RANKINGS,
        };
        // The API's answers are those of the tables, as Lichess's are.
        let solved = self.solved().filter(|_| !matches!(weight, Weight::Api));
        Inquiry::new(self.tables(), solved, adviser, audience, max_rankings)
    }

    /// The line of `/monitor`.
    pub fn counters(&self) -> String {
        let (held, misses) = (self.cache().len(), self.misses.load(Ordering::Relaxed));
        format!("tablebase cache={held}u,cache_miss={misses}u")
    }

    /// Like [`App::compute`], unless the cache has the reply from the same files.
    pub async fn recall(
        &self,
        key: CacheKey,
        weight: Weight,
        work: impl Work,
    ) -> Result<Reply, Refusal> {
        let revision = self.revision();
        if let Some(reply) = revision.and_then(|it| self.cache().get(it, &key)) {
            return Ok(reply);
        }
        self.misses.fetch_add(1, Ordering::Relaxed);
        let reply = self.compute(key.audience, weight, work).await?;
        if let Some(revision) = revision.filter(|_| reply.lasts && revision == self.revision()) {
            self.cache().insert(revision, key, reply.clone());
        }
        Ok(reply)
    }

    pub async fn compute(
        &self,
        audience: Audience,
        mut weight: Weight,
        work: impl Work,
    ) -> Result<Reply, Refusal> {
        let work = Arc::new(work);
        let (reply, waiting) = loop {
            let inquiry = Arc::new(self.inquiry(audience, weight));
            let (waiting, work) = (Waiting(inquiry.clone()), work.clone());
            let task = self.crews[weight as usize].start(move || {
                work(&inquiry).map_err(|refusal| match refusal {
                    Refusal::Tables(error) => inquiry.with_cure(error).into(),
                    other => other,
                })
            });
            let reply = self.await_reply(task.await?, &waiting.0).await;
            if !waiting.0.has_outgrown() {
                break (reply?, waiting);
            }
            log::debug!("a request starts again as a heavy one");
            weight = Weight::Heavy;
        };
        if reply.body.len() > MAX_REPLY_BYTES {
            return Err(Refusal::ReplyTooLong);
        }
        let lasts = reply.lasts && !waiting.0.has_met_fault();
        Ok(reply.lasting(lasts))
    }

    async fn await_reply(
        &self,
        mut task: oneshot::Receiver<Result<Reply, Refusal>>,
        inquiry: &Inquiry,
    ) -> Result<Reply, Refusal> {
        let started = Instant::now();
        let end = started + TIMEOUTS_IN_ALL * self.timeout;
        loop {
            let stalled = inquiry.last_answer().max(started) + self.timeout;
            let now = Instant::now();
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
