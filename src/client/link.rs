//! The state that a client's threads share, and the background thread that keeps it attached.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use nix::sys::signal::SigSet;

use super::attached::Attached;
use super::connection::Connection;
use super::notes::Notes;
use super::pool::Pool;
use super::presence::{Presence, Report};
use crate::Position;
use crate::wire::{Positions, Reply, Request, Usage};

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
    pub view: ArcSwapOption<Attached>,
    /// Whether the last attempt to reach the daemon failed.
    is_down: AtomicBool,
    /// An engine's, which hears of changes in `is_away`.
    report: Option<Report>,
    is_away: AtomicBool,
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
            view: ArcSwapOption::empty(),
            is_down: AtomicBool::new(false),
            report,
            is_away: AtomicBool::new(false),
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
        self.is_away.store(true, Relaxed);
    }

    fn tell(&self, presence: Presence) {
        if let Some(report) = &self.report
            && self.is_away.swap(presence.is_away(), Relaxed) != presence.is_away()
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

    /// Fetches the list of files and the shared cache. `None` means that the daemon answers, and
    /// that this client cannot use its cache.
    pub fn attach(
        &self,
        connection: &mut Connection,
        deadline: Instant,
    ) -> io::Result<Option<Arc<Attached>>> {
        let reply = connection.call(&Request::Attach, deadline)?;
        let view = match (reply, connection.received.take()) {
            (Ok(Reply::Attached(attachment)), Some(memory)) => {
                Attached::new(attachment, &memory, self.view.load().as_deref()).ok()
            }
            _ => None,
        };
        let view = view.map(Arc::new);
        self.view.store(view.clone());
        self.is_down.store(view.is_none(), Relaxed);
        self.pool.is_silent.store(false, Relaxed);
        Ok(view)
    }

    fn run(&self) {
        // Signals are the host program's business.
        let _ = SigSet::all().thread_block();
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
            let is_refused = matches!(ended, Ok(Ok(())));
            self.tell(if is_refused {
                Presence::Back
            } else {
                Presence::DaemonAway
            });
            if !self.is_closed.load(Relaxed) {
                thread::park_timeout(if is_refused { REFUSED_PAUSE } else { TICK });
            }
        }
    }

    fn serve(&self, connection: &mut Connection, reported: &mut Usage) -> io::Result<()> {
        let deadline = || Instant::now() + PATIENCE;
        let mut attached = self.attach(connection, deadline())?;
        let (mut pinged, mut has_wanted) = (Instant::now(), false);
        while let Some(view) = &attached {
            if self.pool.is_silent.load(Relaxed) {
                return Err(io::ErrorKind::ConnectionAborted.into());
            }
            // Probes that never wait would not notice a daemon that has stopped.
            let is_due = self.pool.by_progress && has_wanted && pinged.elapsed() >= TICK;
            if self.pool.is_in_doubt.swap(false, Relaxed) || is_due {
                connection.ping(deadline())?;
                (pinged, has_wanted) = (Instant::now(), false);
            }
            self.tell(match view.cache.folders_away() {
                0 => Presence::Back,
                _ => Presence::DriveAway,
            });
            if let Some(root) = self.root.swap(None) {
                let request = Request::Root(Positions::Legal(std::slice::from_ref(&root)));
                // An older daemon refuses, and that is no loss.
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
            let latest = self.view.load_full();
            let is_sound =
                |now: &Attached| now.is_current() && Arc::ptr_eq(&now.cache, &view.cache);
            if !latest.is_some_and(|latest| is_sound(&latest)) {
                attached = self.attach(connection, deadline())?;
            }
        }
        Ok(())
    }
}
