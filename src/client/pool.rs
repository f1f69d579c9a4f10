//! The connections on which a client's threads wait, one each.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use endbase_core::{Error, Result};

use super::connection::{Connection, Waiting, is_silence, unreachable};
use crate::wire::{Reply, Request};

/// An engine with hundreds of threads must not use up the daemon's connections.
const MAX_CONNECTIONS: usize = 32;

#[derive(Default)]
struct State {
    idle: Vec<Connection>,
    lent: usize,
    waiting: usize,
    /// A forked child must not read its parent's replies.
    process: u32,
}

pub(super) struct Pool {
    /// `None` looks for the daemon anew at each connection.
    socket: Option<PathBuf>,
    state: Mutex<State>,
    returned: Condvar,
    /// Whether calls wait only while the daemon shows progress.
    pub by_progress: bool,
    /// The daemon has stopped answering. No call waits for it until the link has reached it again.
    pub is_silent: AtomicBool,
    /// A call has run out of time too soon to tell.
    pub is_in_doubt: AtomicBool,
}

impl Pool {
    pub fn new(socket: Option<PathBuf>, by_progress: bool) -> Self {
        Self {
            socket,
            state: Mutex::default(),
            returned: Condvar::new(),
            by_progress,
            is_silent: AtomicBool::new(false),
            is_in_doubt: AtomicBool::new(false),
        }
    }

    pub fn named_socket(&self) -> Option<PathBuf> {
        self.socket.clone()
    }

    pub fn socket(&self) -> PathBuf {
        self.named_socket().unwrap_or_else(super::default_socket)
    }

    /// A connection that is not counted here, and so waits for no other thread.
    pub fn open(&self, deadline: Instant) -> Result<Connection> {
        self.open_waiting(Waiting::ByProgressOnceGreeted, deadline)
    }

    fn open_waiting(&self, waiting: Waiting, deadline: Instant) -> Result<Connection> {
        let (socket, waiting) = (
            self.socket(),
            if self.by_progress {
                waiting
            } else {
                Waiting::Patient
            },
        );
        Connection::open(&socket, waiting, deadline).map_err(|error| self.failure(&socket, &error))
    }

    /// Notes what `error` shows of the daemon.
    pub fn failure(&self, socket: &Path, error: &io::Error) -> Error {
        if is_silence(error) {
            self.is_silent.store(true, Relaxed);
        } else if self.by_progress && error.kind() == ErrorKind::TimedOut {
            self.is_in_doubt.store(true, Relaxed);
        }
        unreachable(socket, error)
    }

    pub fn call(&self, request: &Request, deadline: Instant) -> Result<Reply> {
        let mut connection = self.borrow(deadline)?;
        let reply = self.call_on(&mut connection, request, deadline);
        let mut state = self.lock();
        state.lent -= 1;
        state.idle.extend(connection);
        if state.waiting > 0 {
            self.returned.notify_one();
        }
        reply
    }

    /// Leaves a connection in `kept` if it is fit for more.
    fn call_on(
        &self,
        kept: &mut Option<Connection>,
        request: &Request,
        deadline: Instant,
    ) -> Result<Reply> {
        loop {
            if self.is_silent.load(Relaxed) {
                return Err(Error::unavailable("the daemon has stopped answering"));
            }
            let is_old = kept.is_some();
            let mut connection = kept
                .take()
                .map_or_else(|| self.open_waiting(Waiting::ByProgress, deadline), Ok)?;
            match connection.call(request, deadline) {
                Ok(reply) => {
                    *kept = Some(connection);
                    return Ok(reply?);
                }
                // The daemon may have been restarted since the connection was last used.
                Err(error) if is_old && error.kind() != ErrorKind::TimedOut => {}
                Err(error) => return Err(self.failure(&connection.socket, &error)),
            }
        }
    }

    /// An idle connection, or else leave to open one.
    fn borrow(&self, deadline: Instant) -> Result<Option<Connection>> {
        let process = std::process::id();
        let mut state = self.lock();
        if state.process != process {
            *state = State {
                process,
                ..State::default()
            };
        }
        while state.lent == MAX_CONNECTIONS {
            let Some(left) = deadline.checked_duration_since(Instant::now()) else {
                drop(state);
                return Err(unreachable(&self.socket(), &ErrorKind::TimedOut.into()));
            };
            state.waiting += 1;
            let woken = self.returned.wait_timeout(state, left);
            state = woken.unwrap_or_else(PoisonError::into_inner).0;
            state.waiting -= 1;
        }
        state.lent += 1;
        Ok(state.idle.pop())
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
