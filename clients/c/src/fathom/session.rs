//! What `tb_init` set up: Fathom's functions take no handle.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::time::Duration;

use endbase_core::{Layers, Position, RankedMove, Tablebase, Value, Wdl};

use super::encoding::MAX_MOVES;
use crate::handle::{DEFAULT_WAIT, Handle, standard_error};
use crate::system::os_string;

static CURRENT: AtomicPtr<Session> = AtomicPtr::new(ptr::null_mut());

pub struct Session(Handle);

impl Session {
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
            let handle = Handle::for_engine(&os_string(path), standard_error());
            let pieces = handle.pieces_to_expect();
            CURRENT.store(Box::into_raw(Box::new(Self(handle))), Ordering::Release);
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
        match self.0.search_wait {
            Some(Duration::ZERO) => self.0.tables.try_probe_wdl(position).ok(),
            _ => self.0.tables.probe_wdl(position).ok(),
        }
    }

    fn root_wait(&self) -> Duration {
        self.0.root_wait.unwrap_or(DEFAULT_WAIT)
    }

    pub fn value(&self, position: &Position, layers: Layers) -> Option<Value> {
        self.0
            .tables
            .probe_within(position, layers, self.root_wait())
            .ok()
    }

    /// Best first, and few enough for Fathom's arrays.
    pub fn moves(&self, position: &Position, layers: Layers) -> Option<Vec<RankedMove>> {
        let moves = self
            .0
            .tables
            .moves_within(position, layers, self.root_wait())
            .ok()?;
        (moves.len() < MAX_MOVES).then_some(moves)
    }
}
