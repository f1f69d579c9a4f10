//! The state that a client's threads share, and the background thread that keeps it attached.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use endbase_core::Position;

use super::attached::Attached;
use super::connection::Connection;
use super::notes::Notes;
use super::pool::Pool;
use super::presence::{Presence, Report};
use crate::wire::{LAYOUT_VERSION, Positions, Reply, Request, Status, Usage};

/// How often the thread looks for a daemon, a new list of files, or counts to report.
const TICK: Duration = Duration::from_millis(100);
/// Misses that come this close together share a message.
const GATHER: Duration = Duration::from_millis(2);
const PATIENCE: Duration = Duration::from_secs(10);
/// A daemon that cannot share its cache with this client is asked again only this often.
const REFUSED_PAUSE: Duration = Duration::from_secs(5);

pub(super) struct Link {
    pub pool: Pool,
    pub notes: Notes,
    /// A root that the daemon has not been told of yet.
    pub root: ArcSwapOption<Position>,
    /// Outlives the daemon, so that hits go on.
    pub attached: ArcSwapOption<Attached>,
    /// Whether the last attempt to reach the daemon failed.
    is_down: AtomicBool,
    /// An engine's, which hears of changes in `presence`.
    report: Option<Report>,
    presence: Mutex<Presence>,
    has_told_of_checking: AtomicBool,
    is_closed: AtomicBool,
    is_started: AtomicBool,
    thread: OnceLock<Thread>,
}

impl Link {
    pub fn new(socket: Option<PathBuf>, report: Option<Report>) -> Self {
        Self {
            pool: Pool::new(socket, report.is_some()),
            notes: Notes::new(),
            root: ArcSwapOption::empty(),
            attached: ArcSwapOption::empty(),
            is_down: AtomicBool::new(false),
            report,
            presence: Mutex::new(Presence::Back),
            has_told_of_checking: AtomicBool::new(false),
            is_closed: AtomicBool::new(false),
            is_started: AtomicBool::new(false),
            thread: OnceLock::new(),
        }
    }

    pub fn is_down(&self) -> bool {
        self.is_down.load(Relaxed) || self.pool.is_silent.load(Relaxed)
    }

    /// Has the thread look at a daemon that a call has found silent or slow.
    pub fn alert(self: &Arc<Self>) {
        if self.pool.is_in_doubt.load(Relaxed)
            || (self.pool.is_silent.load(Relaxed) && !self.is_down.load(Relaxed))
        {
            self.wake();
            self.thread.get().inspect(|thread| thread.unpark());
        }
    }

    /// For a caller that tells the user itself that the daemon is not there.
    pub fn presume_away(&self) {
        self.note(Presence::DaemonAway);
    }

    /// Says whether `presence` is news. One absence that follows another is none.
    fn note(&self, presence: Presence) -> bool {
        let mut known = self.presence.lock().unwrap_or_else(PoisonError::into_inner);
        let before = std::mem::replace(&mut *known, presence);
        before != presence && !(before.is_away() && presence.is_away())
    }

    fn tell(&self, presence: Presence) {
        let is_news = || match presence {
            Presence::Checking => !self.has_told_of_checking.swap(true, Relaxed),
            _ => self.note(presence),
        };
        if let Some(report) = &self.report
            && is_news()
            && !self.is_closed.load(Relaxed)
        {
            report(&presence);
        }
    }

    /// Starts the thread, or has it look at the notes. It never waits.
    #[cold]
    pub fn wake(self: &Arc<Self>) {
        if let Some(thread) = self.thread.get() {
            if !self.is_down() {
                thread.unpark();
            }
        } else if !self.is_started.swap(true, Relaxed) {
            let link = self.clone();
            let builder = thread::Builder::new().name("endbase-link".into());
            match builder.spawn(move || link.run()) {
                Ok(handle) => drop(self.thread.set(handle.thread().clone())),
                Err(_) => self.is_started.store(false, Relaxed),
            }
        }
    }

    pub fn close(&self) {
        self.is_closed.store(true, Relaxed);
        self.thread.get().inspect(|thread| thread.unpark());
    }

    /// Fetches the list of files and the shared cache. The inner error says why this client cannot
    /// use the cache of a daemon that answers.
    pub fn attach(
        &self,
        connection: &mut Connection,
        deadline: Instant,
    ) -> io::Result<Result<Arc<Attached>, Presence>> {
        let reply = connection.call(&Request::Attach(LAYOUT_VERSION), deadline)?;
        let attached = match (reply, connection.received.take()) {
            (Ok(Reply::Attached(attachment)), Some(memory)) => {
                let (previous, is_for_engine) = (self.attached.load(), self.report.is_some());
                Attached::new(attachment, &memory, previous.as_deref(), is_for_engine)
                    .map_err(|_| Presence::CacheUnshared)
            }
            (Err(refusal), _) if refusal.status != Status::UNKNOWN_KIND => {
                Err(Presence::CacheOfOtherLayout)
            }
            _ => Err(Presence::CacheUnshared),
        };
        let attached = attached.map(Arc::new);
        self.attached.store(attached.clone().ok());
        self.is_down.store(attached.is_err(), Relaxed);
        self.pool.is_silent.store(false, Relaxed);
        Ok(attached)
    }

    fn run(&self) {
        endbase_folder::leave_signals_to_host();
        let mut reported = Usage::default();
        while !self.is_closed.load(Relaxed) {
            let connection = self.pool.open(Instant::now() + PATIENCE);
            let ended = connection.map(|mut connection| {
                let served = self.serve(&mut connection, &mut reported);
                served.map_err(|error| self.pool.failure(&connection.socket, &error))
            });
            if ended.is_err() && !self.pool.is_in_doubt.swap(false, Relaxed) {
                // Nobody listens, so a call fails at once, or else finds the daemon that has come.
                self.pool.is_silent.store(false, Relaxed);
            }
            self.is_down.store(true, Relaxed);
            let presence = ended.flatten().unwrap_or(Presence::DaemonAway);
            self.tell(presence);
            if !self.is_closed.load(Relaxed) {
                thread::park_timeout(if presence.is_away() {
                    TICK
                } else {
                    REFUSED_PAUSE
                });
            }
        }
    }

    /// Ends when the client is closed, or with the reason why it cannot use the cache.
    fn serve(&self, connection: &mut Connection, reported: &mut Usage) -> io::Result<Presence> {
        let deadline = || Instant::now() + PATIENCE;
        let mut attempt = self.attach(connection, deadline())?;
        let (mut pinged, mut has_wanted) = (Instant::now(), false);
        while let Ok(attached) = &attempt {
            if self.pool.is_silent.load(Relaxed) {
                return Err(io::ErrorKind::ConnectionAborted.into());
            }
            // Probes that never wait would not notice a daemon that has stopped.
            let is_due = self.pool.by_progress && has_wanted && pinged.elapsed() >= TICK;
            if self.pool.is_in_doubt.swap(false, Relaxed) || is_due {
                connection.ping(deadline())?;
                (pinged, has_wanted) = (Instant::now(), false);
            }
            self.tell(match attached.cache.folders_away() {
                0 => Presence::Back,
                _ => Presence::DriveAway,
            });
            if attached.cache.files_checking() > 0 && attached.cache.folders_away() == 0 {
                self.tell(Presence::Checking);
            }
            if let Some(root) = self.root.swap(None) {
                let request = Request::Root(Positions::Legal(std::slice::from_ref(&root)));
                let _ = connection.call(&request, deadline())?;
            }
            let is_last = self.is_closed.load(Relaxed);
            let (keys, usage) = (self.notes.take_keys(), self.notes.usage());
            let news = Usage {
                hits: usage.hits.saturating_sub(reported.hits),
                misses: usage.misses.saturating_sub(reported.misses),
            };
            has_wanted |= !keys.is_empty();
            if !keys.is_empty() || news != Usage::default() {
                connection.send(&Request::Want(news, keys.into()), deadline())?;
                *reported = usage;
                thread::sleep(GATHER);
            } else if connection.is_closed() {
                return Err(io::ErrorKind::ConnectionReset.into());
            }
            if is_last {
                break;
            }
            thread::park_timeout(TICK);
            // Another thread may have attached meanwhile, perhaps to an earlier daemon.
            let latest = self.attached.load_full();
            let is_sound =
                |now: &Attached| now.is_current() && Arc::ptr_eq(&now.cache, &attached.cache);
            if !latest.is_some_and(|latest| is_sound(&latest)) {
                attempt = self.attach(connection, deadline())?;
            }
        }
        Ok(attempt.err().unwrap_or(Presence::Back))
    }
}
