//! The daemon: it owns the drives, fills the shared cache and answers the socket.
//!
//! No thread that talks to a client touches a drive. A *watch* per folder opens files, *readers*
//! per device fetch pages, and everybody else waits for them with a deadline.
#![cfg(target_os = "linux")]

mod address_space;
mod answers;
mod cache;
mod checks;
mod config;
mod connection;
mod device;
mod eviction;
mod footprint;
mod health;
mod hot_list;
mod library;
mod listener;
mod loader;
mod mapping;
mod metrics;
mod misfits;
mod payoff;
mod pins;
mod problem;
mod readers;
mod roots;
mod scanner;
mod served;
mod service;
mod snapshot;
mod status;
mod summaries;
mod watch;
mod wishes;

use std::fs::File;
use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

pub use config::{Config, Pin};
use endbase_client::wire::{CacheWriter, SharedCache};
use endbase_folder::Checker;
pub use service::serve;

/// What all threads share. It lives as long as the process, since a thread that hangs in a read can
/// never be joined.
struct Daemon {
    /// As it was at the start.
    config: Config,
    /// The descriptor that clients get.
    memory: File,
    shared: Arc<SharedCache>,
    cache: Mutex<cache::Cache>,
    checker: Checker,
    loader: loader::Loader,
    library: library::Library,
    pins: pins::Pins,
    roots: roots::Roots,
    hot_list: hot_list::HotList,
    clients: connection::Clients,
    misfits: misfits::Misfits,
    metrics: metrics::Metrics,
}

impl Daemon {
    fn new(config: Config) -> io::Result<&'static Self> {
        let (writer, memory) = CacheWriter::create(config.cache_bytes)?;
        let checker = Checker::new(config.seals.clone(), |_| {});
        checker.start();
        Ok(Box::leak(Box::new(Self {
            config,
            memory,
            shared: writer.cache().clone(),
            cache: Mutex::new(cache::Cache::new(writer)),
            checker,
            loader: Default::default(),
            library: Default::default(),
            pins: Default::default(),
            roots: Default::default(),
            hot_list: Default::default(),
            clients: Default::default(),
            misfits: Default::default(),
            metrics: metrics::Metrics::new(),
        })))
    }

    /// A panic in the middle of a change may have left slots that point to the wrong frames. The
    /// main thread then panics here too, which ends the daemon.
    fn cache(&self) -> MutexGuard<'_, cache::Cache> {
        self.cache.lock().expect("the cache is consistent")
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Waits until `is_done`, or until `deadline`.
fn wait_until<'a, T>(
    changed: &Condvar,
    guard: MutexGuard<'a, T>,
    deadline: Instant,
    is_done: impl Fn(&T) -> bool,
) -> MutexGuard<'a, T> {
    let left = deadline.saturating_duration_since(Instant::now());
    let woken = changed.wait_timeout_while(guard, left, |state| !is_done(state));
    woken.unwrap_or_else(PoisonError::into_inner).0
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    // Below the size of a huge page, so that hundreds of stacks stay small.
    let builder = std::thread::Builder::new().stack_size(1 << 20);
    builder.name(name.to_owned()).spawn(work).map(drop)
}
