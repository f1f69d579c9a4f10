//! What `tb_init` set up: Fathom's functions take no handle.

use std::ffi::OsStr;
use std::fmt::Display;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::time::Duration;

use endbase::{Layers, Position, RankedMove, Value, Wdl};

use super::encoding::MAX_MOVES;
use crate::tables::Tables;

/// Engines read `TB_LARGEST` once, so where tables may yet arrive it is the most that can be made.
const PIECES_TO_EXPECT: usize = 6;
const DEFAULT_WAIT: Duration = Duration::from_secs(5);

static CURRENT: AtomicPtr<Session> = AtomicPtr::new(ptr::null_mut());

pub struct Session {
    tables: Arc<Tables>,
    search_waits: bool,
    root_wait: Duration,
}

/// Standard output belongs to UCI.
fn warn(message: impl Display) {
    _ = writeln!(std::io::stderr(), "endbase: {message}");
}

fn wait_from_environment(name: &str) -> Duration {
    let text = std::env::var_os(name).unwrap_or_default();
    match text.to_string_lossy().trim() {
        "" => DEFAULT_WAIT,
        text => text.parse::<u32>().map_or_else(
            |_| {
                warn(format_args!(
                    "{name} is {text:?}, not a number of milliseconds; using {DEFAULT_WAIT:?}"
                ));
                DEFAULT_WAIT
            },
            |count| Duration::from_millis(count.into()),
        ),
    }
}

impl Session {
    /// The session for `path`, and the pieces up to which an engine should probe it.
    fn open(path: &OsStr) -> (Self, usize) {
        let search_wait = wait_from_environment("ENDBASE_WAIT_MS");
        let search_waits = !search_wait.is_zero();
        let timeout = if search_waits {
            search_wait
        } else {
            DEFAULT_WAIT
        };
        let (tables, present) = Tables::at(path, timeout);
        let mut pieces = tables.max_pieces();
        if tables.is_daemon() || present.is_err() {
            pieces = pieces.max(PIECES_TO_EXPECT);
        }
        match present {
            Err(error) => warn(format_args!("{error}; probes will work once it is there")),
            Ok(()) if !search_waits && !tables.is_daemon() => {
                warn("ENDBASE_WAIT_MS=0 needs the daemon's socket: probes of a folder do wait");
            }
            Ok(()) => {}
        }
        let session = Self {
            tables,
            search_waits,
            root_wait: wait_from_environment("ENDBASE_ROOT_WAIT_MS"),
        };
        (session, pieces)
    }

    /// Ends the session and starts one for `path`, unless that is empty.
    /// Gives the pieces up to which to probe, or `None` after a panic.
    ///
    /// # Safety
    /// No call of [`Session::with`] runs meanwhile.
    pub unsafe fn restart(path: &[u8]) -> Option<usize> {
        let old = CURRENT.swap(ptr::null_mut(), Ordering::AcqRel);
        // SAFETY: it came from `Box::into_raw` below, and the caller rules out other users.
        let old = (!old.is_null()).then(|| unsafe { Box::from_raw(old) });
        let start = || {
            drop(old);
            if matches!(path, b"" | b"<empty>") {
                return 0;
            }
            let (session, pieces) = Self::open(OsStr::from_bytes(path));
            CURRENT.store(Box::into_raw(Box::new(session)), Ordering::Release);
            pieces
        };
        catch_unwind(AssertUnwindSafe(start)).ok()
    }

    /// Runs `probe`. Without a session, or after a panic, the probe has failed.
    #[inline]
    pub fn with<T>(probe: impl FnOnce(&Self) -> Option<T>) -> Option<T> {
        // SAFETY: only `restart` frees a session, and never during this call.
        let session = unsafe { CURRENT.load(Ordering::Acquire).as_ref() }?;
        catch_unwind(AssertUnwindSafe(|| probe(session))).ok()?
    }

    /// The probe inside a search.
    #[inline]
    pub fn wdl(&self, position: &Position) -> Option<Wdl> {
        match self.search_waits {
            true => self.tables.wdl(position).ok(),
            false => self.tables.try_wdl(position).ok(),
        }
    }

    pub fn value(&self, position: &Position, layers: Layers) -> Option<Value> {
        self.tables.probe(position, layers, self.root_wait).ok()
    }

    /// Best first, and few enough for Fathom's arrays.
    pub fn moves(&self, position: &Position, layers: Layers) -> Option<Vec<RankedMove>> {
        let moves = self.tables.moves(position, layers, self.root_wait).ok()?;
        (moves.len() < MAX_MOVES).then_some(moves)
    }
}
