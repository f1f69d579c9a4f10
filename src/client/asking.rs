//! A client's two ways to an answer: the shared cache, and the socket.

use std::sync::Arc;
use std::time::{Duration, Instant};

use endbase_core::probe::{Elsewhere, Prober};
use endbase_core::{Error, ErrorKind, Layer, Layers, Position, Result, Value};
use endbase_folder::CheckEvent;

use super::attached::{Attached, CachedPages};
use super::link::Link;
use super::{Client, Report, connection};
use crate::wire::{MAX_BATCH, Positions, Reply, Request};

/// Distances take up to milliseconds each, and a request has to end within the timeout.
const MAX_DISTANCE_BATCH: usize = 64;
/// Keeps a server that does not wait from being asked without end.
const CHECK_PAUSE: Duration = Duration::from_millis(10);
/// Stands in for longer timeouts, which the clock may not be able to add.
const LONGEST_TIMEOUT: Duration = Duration::from_millis(u32::MAX as u64);

pub(crate) type CheckListener = Arc<dyn Fn(CheckEvent) + Send + Sync>;

pub(super) fn unexpected() -> Error {
    let message = "the daemon's reply does not fit the request";
    Error::new(ErrorKind::StorageUnavailable, message)
}

pub(crate) fn deadline_after(timeout: Duration) -> Instant {
    Instant::now() + timeout.min(LONGEST_TIMEOUT)
}

/// The daemon gives up a little before the client, so that its reason arrives.
pub(super) fn wait_ms(timeout: Duration) -> u32 {
    ((timeout - timeout / 8).min(LONGEST_TIMEOUT).as_millis() as u32).max(1)
}

impl Client {
    pub(super) fn wake(&self) {
        if self.shares_cache {
            self.link.wake();
        }
    }

    #[inline]
    pub(super) fn pages<'a>(&'a self, attached: &'a Attached, fetch: bool) -> CachedPages<'a> {
        CachedPages {
            cache: &attached.cache,
            notes: &self.link.notes,
            fetch,
            parts_indexes: attached.parts_indexes,
        }
    }

    /// `None` if the daemon has to be asked. It holds what it reads for as long as the answer takes,
    /// so that even a cache under constant eviction cannot starve a probe.
    #[inline]
    pub(super) fn answer_locally<T>(
        &self,
        timeout: Duration,
        answer: impl FnOnce(Prober<CachedPages>) -> Result<T>,
    ) -> Option<Result<T>> {
        let attached = self.link.attached.load();
        let Some(attached) =
            (attached.as_ref()).filter(|attached| attached.is_current() || self.link.is_down())
        else {
            self.wake();
            return None;
        };
        match answer(attached.prober(&self.pages(attached, timeout.is_zero()))) {
            Ok(answer) => {
                self.link.notes.count(true);
                Some(Ok(answer))
            }
            // The daemon that comes back may have other tables.
            Err(error) if error.kind() == ErrorKind::NotYet || self.link.is_down() => None,
            Err(error) => Some(Err(error)),
        }
    }

    /// A value worked out here, where `elsewhere` supplies the endings that the daemon lacks. It
    /// waits for pages until `deadline`, while the daemon and its drives are there.
    pub(crate) fn probe_with(
        &self,
        position: &Position,
        layers: Layers,
        deadline: Option<Instant>,
        elsewhere: Elsewhere,
    ) -> Option<Result<Value>> {
        loop {
            let attached = self.link.attached.load_full()?;
            let pages = self.pages(&attached, true);
            // It keeps no blocks, since they may rest on files that are not the daemon's.
            let answer = Prober::new(&attached.catalog, &pages)
                .or_ask(elsewhere)
                .probe(position, layers);
            if !answer
                .as_ref()
                .is_err_and(|error| error.kind() == ErrorKind::NotYet)
            {
                return Some(answer);
            }
            self.wake();
            let is_coming = !self.link.is_down() && attached.cache.folders_away() == 0;
            match deadline {
                None => return Some(answer),
                Some(deadline) if is_coming && Instant::now() < deadline => {
                    std::thread::sleep(Duration::from_millis(1))
                }
                Some(_) => return Some(Err(Error::unavailable("a page did not arrive in time"))),
            }
        }
    }

    /// An engine's timeout bounds the decoding of mates too, which can outlast a fast move. DTZ is
    /// cheaper, and is what keeps a win.
    pub(super) fn decoding_deadline(&self, layers: Layers, timeout: Duration) -> Option<Instant> {
        let is_bound =
            self.link.pool.by_progress && layers.contains(Layer::Dtm) && !timeout.is_zero();
        is_bound.then(|| deadline_after(timeout))
    }

    /// Whether the last attempt to reach the daemon failed.
    pub(crate) fn is_unreachable(&self) -> bool {
        self.link.is_down()
    }

    /// Like [`Client::for_engine`].
    pub(crate) fn reporting(mut self, report: Report) -> Self {
        self.link.close();
        self.link = Arc::new(Link::new(self.link.pool.named_socket(), Some(report)));
        self.shares_cache = true;
        self
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.timeout
    }

    fn ask(
        &self,
        positions: &[Position],
        layers: Layers,
        wait_ms: u32,
        timeout: Duration,
    ) -> Result<Vec<Result<Value>>> {
        let request = Request::Probe {
            layers,
            wait_ms,
            positions: Positions::Legal(positions),
        };
        match self.call_until(&request, deadline_after(timeout))? {
            Reply::Values(values) if values.len() == positions.len() => Ok(values),
            _ => Err(unexpected()),
        }
    }

    #[inline(never)]
    pub(super) fn ask_one(
        &self,
        position: &Position,
        layers: Layers,
        wait_ms: u32,
        timeout: Duration,
    ) -> Result<Value> {
        self.ask(std::slice::from_ref(position), layers, wait_ms, timeout)?
            .remove(0)
    }

    /// An answer for each position. Once the daemon fails, the rest fail without more waiting.
    pub(super) fn ask_all(&self, positions: &[Position], layers: Layers) -> Vec<Result<Value>> {
        let part = match layers.without(Layers::WDL).is_empty() {
            true => MAX_BATCH,
            false => MAX_DISTANCE_BATCH,
        };
        let mut answers = Vec::with_capacity(positions.len());
        for part in positions.chunks(part) {
            match self.ask(part, layers, wait_ms(self.timeout), self.timeout) {
                Ok(values) => answers.extend(values),
                Err(error) => {
                    answers.resize(positions.len(), Err(error));
                    break;
                }
            }
        }
        for (answer, position) in answers.iter_mut().zip(positions) {
            if self.is_worth_asking_again(answer) {
                let ask = || self.ask_one(position, layers, wait_ms(self.timeout), self.timeout);
                *answer = self.outwait_checks(ask);
            }
        }
        answers
    }

    /// To a request that waits, `NotYet` says that the check of a file is advancing.
    #[inline]
    fn is_worth_asking_again<T>(&self, answer: &Result<T>) -> bool {
        (answer.as_ref()).is_err_and(|error| error.kind() == ErrorKind::NotYet)
            && !self.has_own_timeout
            && !self.link.pool.by_progress
    }

    /// Asks until the files are checked, unless the caller is an engine or has set a timeout.
    #[inline]
    pub(crate) fn outwait_checks<T>(&self, ask: impl Fn() -> Result<T>) -> Result<T> {
        let mut answer = ask();
        if self.is_worth_asking_again(&answer) {
            let tell = |event| self.on_check.as_ref().map(|listener| listener(event));
            while self.is_worth_asking_again(&answer) {
                tell(CheckEvent::WaitingForDaemon);
                std::thread::sleep(CHECK_PAUSE);
                answer = ask();
            }
            tell(CheckEvent::Waited);
        }
        answer
    }

    pub(crate) fn telling_of_checks(mut self, listener: Option<CheckListener>) -> Self {
        self.on_check = listener;
        self
    }

    /// Asks on a new connection, which probes that wait for a slow drive cannot hold up.
    pub(super) fn call_apart(&self, request: &Request) -> Result<Reply> {
        let deadline = deadline_after(self.timeout);
        let mut opened = self.link.pool.open(deadline)?;
        let reply = opened.call(request, deadline);
        Ok(reply.map_err(|error| connection::unreachable(&opened.socket, &error))??)
    }

    pub(super) fn call(&self, request: &Request) -> Result<Reply> {
        self.call_until(request, deadline_after(self.timeout))
    }

    pub(super) fn call_until(&self, request: &Request, deadline: Instant) -> Result<Reply> {
        if Instant::now() >= deadline {
            self.wake();
            return Err(Error::unavailable("there was no time to ask the daemon"));
        }
        (self.link.pool.call(request, deadline)).inspect_err(|_| self.link.alert())
    }
}
