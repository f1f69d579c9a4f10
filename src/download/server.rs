//! Requests to one mirror, and trying them again.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use endbase_core::{Error, Result};
use endbase_folder::copy::Halt;
use ureq::http::{StatusCode, header};
use ureq::{Agent, ResponseExt};

use super::agent::agent;
use super::reply::{Reply, Setback, is_cut};
use super::url::MirrorUrl;

/// The pause doubles with each failure in a row.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// A server that asks for more is not waited for.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(15 * 60);

/// What mirrors tell beside the copy's own events.
pub enum DownloadEvent<'a> {
    /// A request has failed, and is made again after a pause.
    Retrying {
        url: &'a str,
        why: &'a str,
        pause: Duration,
    },
    /// So many of the names of Syzygy files have been asked for.
    Asked { done: usize, names: usize },
}

pub type OnDownloadEvent = Arc<dyn Fn(DownloadEvent) + Send + Sync>;

pub(super) struct Server {
    pub url: MirrorUrl,
    agent: Agent,
    retries: u32,
    hear: OnDownloadEvent,
    has_answered: AtomicBool,
    /// `Retry-After` holds for all connections.
    busy_until: Mutex<Instant>,
}

impl Server {
    pub fn new(url: MirrorUrl, retries: u32, hear: OnDownloadEvent) -> Result<Self> {
        Ok(Self {
            agent: agent(url.scheme())?,
            url,
            retries,
            hear,
            has_answered: AtomicBool::new(false),
            busy_until: Mutex::new(Instant::now()),
        })
    }

    fn busy_until(&self) -> MutexGuard<'_, Instant> {
        (self.busy_until.lock()).unwrap_or_else(PoisonError::into_inner)
    }

    fn busy_for(&self) -> Duration {
        self.busy_until().saturating_duration_since(Instant::now())
    }

    /// Repeats `attempt` on the file `name` while its setbacks may pass.
    pub fn persist<T>(
        &self,
        name: &str,
        halt: &Halt,
        mut attempt: impl FnMut() -> Result<T, Setback>,
    ) -> Result<T> {
        let (mut retries, mut backoff) = (self.retries, FIRST_PAUSE);
        loop {
            let why = match attempt() {
                Ok(done) => return Ok(done),
                Err(Setback::Final(error)) => return Err(error),
                Err(Setback::Passing(why)) if retries == 0 => {
                    return Err(Error::unavailable(why).with_advice("run the command again later"));
                }
                Err(Setback::Passing(why)) => why,
            };
            let (url, why, pause) = (&self.url.shown(name), &why, backoff.max(self.busy_for()));
            (self.hear)(DownloadEvent::Retrying { url, why, pause });
            halt.sleep(pause)?;
            (retries, backoff) = (retries - 1, LONGEST_PAUSE.min(2 * backoff));
        }
    }

    /// Asks once for the file `name`, or for a range of it.
    pub fn get(
        &self,
        name: &str,
        range: Option<Range<u64>>,
        halt: &Halt,
    ) -> Result<Reply, Setback> {
        halt.sleep(self.busy_for())?;
        let reply = (self.follow(name, range)).map_err(|error| self.setback(error))?;
        self.has_answered.store(true, Relaxed);
        if !matches!(reply.status().as_u16(), 408 | 429 | 500..) {
            return Ok(reply);
        }
        let (why, pause) = (reply.refusal(), reply.retry_after().unwrap_or_default());
        if pause > LONGEST_RETRY_AFTER {
            let minutes = pause.as_secs().div_ceil(60);
            let advice = format!("run the command again in {minutes} minutes, as it asks");
            return Err(Error::unavailable(why).with_advice(advice).into());
        }
        let mut until = self.busy_until();
        *until = until.max(Instant::now() + pause);
        Err(Setback::Passing(why))
    }

    fn follow(&self, name: &str, range: Option<Range<u64>>) -> Result<Reply, ureq::Error> {
        let send = |url: &str| {
            let mut request = match &range {
                Some(Range { start, end }) => (self.agent.get(url))
                    .header(header::RANGE, format!("bytes={start}-{}", end - 1)),
                // A whole file is the index, which a cache must not serve stale.
                None => (self.agent.get(url)).header(header::CACHE_CONTROL, "no-cache"),
            };
            if let Some(credentials) = &self.url.credentials {
                request = request.header(header::AUTHORIZATION, credentials);
            }
            request.call()
        };
        let url = self.url.request(name);
        let response = send(&url)?;
        // A redirect drops the credentials. Only the server that they are for gets them again.
        let reached = response.get_uri();
        let needs_them = response.status() == StatusCode::UNAUTHORIZED && *reached != *url;
        match needs_them && self.url.credentials.is_some() && self.url.shares_server(reached) {
            true => send(&reached.to_string()).map(Reply),
            false => Ok(Reply(response)),
        }
    }

    /// A server that was never reached is more likely misspelt or untrusted than away for a moment.
    fn setback(&self, error: ureq::Error) -> Setback {
        let may_pass = self.has_answered.load(Relaxed) || is_cut(&error);
        let through = match self.agent.config().proxy() {
            Some(proxy) if !self.url.is_exempt_from(proxy) => {
                format!(", through the proxy {}:{}", proxy.host(), proxy.port())
            }
            _ => String::new(),
        };
        match error.into() {
            Setback::Passing(why) if may_pass => Setback::Passing(why + &through),
            Setback::Passing(why) => Error::unavailable(why + &through).into(),
            other => other,
        }
    }
}
