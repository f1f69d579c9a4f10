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
use crate::wire::{Reply, Request, Usage};

/// How often the thread looks for a daemon, a new list of files, or counts to report.
const TICK: Duration = Duration::from_millis(100);
/// Misses that come this close together share a message.
const GATHER: Duration = Duration::from_millis(4);
const PATIENCE: Duration = Duration::from_secs(10);
/// A daemon that cannot share its cache with this client is asked again only this often.
const REFUSED_PAUSE: Duration = Duration::from_secs(5);

pub(super) struct Link {
    pub pool: Pool,
    pub notes: Notes,
    /// Outlives the daemon, so that hits go on.
    pub view: ArcSwapOption<Attached>,
    /// Whether the last attempt to reach the daemon failed.
    is_down: AtomicBool,
    is_closed: AtomicBool,
    is_started: AtomicBool,
    thread: OnceLock<Thread>,
}

impl Link {
    pub fn new(socket: Option<PathBuf>) -> Self {
        Self {
            pool: Pool::new(socket),
            notes: Notes::new(),
            view: ArcSwapOption::empty(),
            is_down: AtomicBool::new(false),
            is_closed: AtomicBool::new(false),
            is_started: AtomicBool::new(false),
            thread: OnceLock::new(),
        }
    }

    pub fn is_down(&self) -> bool {
        self.is_down.load(Relaxed)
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
        Ok(view)
    }

    fn run(&self) {
        // Signals are the host program's business.
        let _ = SigSet::all().thread_block();
        let mut reported = Usage::default();
        while !self.is_closed.load(Relaxed) {
            let connection = self.pool.open(Instant::now() + PATIENCE);
            let ended = connection.map(|connection| self.serve(connection, &mut reported));
            self.is_down.store(true, Relaxed);
            if !self.is_closed.load(Relaxed) {
                let is_refused = matches!(ended, Ok(Ok(())));
                thread::park_timeout(if is_refused { REFUSED_PAUSE } else { TICK });
            }
        }
    }

    fn serve(&self, mut connection: Connection, reported: &mut Usage) -> io::Result<()> {
        let deadline = || Instant::now() + PATIENCE;
        let mut attached = self.attach(&mut connection, deadline())?;
        while let Some(view) = &attached {
            let is_last = self.is_closed.load(Relaxed);
            let (keys, usage) = (self.notes.take_keys(), self.notes.usage());
            let news = Usage {
                hits: usage.hits.saturating_sub(reported.hits),
                misses: usage.misses.saturating_sub(reported.misses),
            };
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
                attached = self.attach(&mut connection, deadline())?;
            }
        }
        Ok(())
    }
}
