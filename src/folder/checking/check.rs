//! What is known of one Syzygy file's soundness.

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

use endbase_core::format::syzygy::SyzygyFile;
use endbase_core::{Error, ErrorKind, Result};

use super::lock;
use crate::seal_notes::SealNotes;
use crate::{Identity, OpenedFile, Seal};

/// A file that could not be read is not tried again for so long.
const FAILURE_MEMORY: Duration = Duration::from_secs(1);

/// How far a file's check has come.
#[derive(Clone, Debug)]
pub struct CheckProgress {
    pub path: PathBuf,
    pub done_bytes: u64,
    pub file_bytes: u64,
}

pub(super) enum CheckOutcome {
    Pending,
    Sealed(Seal),
    /// It does not match its checksum.
    Refused(Error),
    /// It could not be read then.
    Failed(Error, Instant),
    /// Its drive is about to leave.
    Withdrawn,
}

/// What one pass leaves for the next.
#[derive(Default)]
pub(super) struct Leftovers {
    /// Those that no file holds.
    pub notes: Option<SealNotes>,
    /// When the process that has the lock last came further.
    pub other_advanced: Option<Instant>,
}

pub(super) struct Check {
    pub path: PathBuf,
    pub identity: Identity,
    pub file: SyzygyFile,
    pub done_bytes: AtomicU64,
    pub leftovers: Mutex<Leftovers>,
    /// Held while a pass has the file open.
    pub reading: Mutex<()>,
    verdict: Mutex<CheckOutcome>,
    ended: Condvar,
    has_whole_seal: AtomicBool,
}

fn pending() -> Error {
    Error::new(ErrorKind::NotYet, "a Syzygy file is still being checked")
}

impl Check {
    pub fn new(opened: &OpenedFile, file: &SyzygyFile, verdict: CheckOutcome) -> Self {
        Self {
            path: opened.path.clone(),
            identity: opened.identity,
            file: file.clone(),
            done_bytes: AtomicU64::new(0),
            leftovers: Mutex::default(),
            reading: Mutex::default(),
            verdict: Mutex::new(verdict),
            ended: Condvar::new(),
            has_whole_seal: AtomicBool::new(false),
        }
    }

    /// Fails with `NotYet` while the check is pending, and allocates nothing then.
    pub fn seal(&self) -> Result<Seal> {
        let mut verdict = lock(&self.verdict);
        match &*verdict {
            CheckOutcome::Sealed(seal) => Ok(seal.clone()),
            CheckOutcome::Pending => Err(pending()),
            CheckOutcome::Failed(_, when) if when.elapsed() > FAILURE_MEMORY => {
                *verdict = CheckOutcome::Pending;
                Err(pending())
            }
            CheckOutcome::Refused(error) | CheckOutcome::Failed(error, _) => Err(error.clone()),
            CheckOutcome::Withdrawn => Err(Error::unavailable("its drive was ejected")),
        }
    }

    pub fn is_sealed(&self) -> bool {
        matches!(*lock(&self.verdict), CheckOutcome::Sealed(_))
    }

    pub fn is_pending(&self) -> bool {
        matches!(*lock(&self.verdict), CheckOutcome::Pending)
    }

    pub fn has_failed(&self) -> bool {
        matches!(
            *lock(&self.verdict),
            CheckOutcome::Failed(..) | CheckOutcome::Withdrawn
        )
    }

    pub fn refusal(&self) -> Option<Error> {
        match &*lock(&self.verdict) {
            CheckOutcome::Refused(error) => Some(error.clone()),
            _ => None,
        }
    }

    /// Ends the check, if it is pending.
    pub fn end(&self, result: CheckOutcome) {
        let mut verdict = lock(&self.verdict);
        if matches!(*verdict, CheckOutcome::Pending) {
            *verdict = result;
        }
        self.ended.notify_all();
    }

    pub fn await_end(&self, until: Instant) {
        let left = until.saturating_duration_since(Instant::now());
        let is_pending = |it: &mut CheckOutcome| matches!(it, CheckOutcome::Pending);
        drop((self.ended).wait_timeout_while(lock(&self.verdict), left, is_pending));
    }

    /// Checks `pages` against `seal`. If it is the seal that has gone or is damaged, the check is
    /// pending again.
    pub fn vouch(&self, seal: &Seal, first: u64, pages: &[u8]) -> Result<()> {
        let is_whole = || self.has_whole_seal.load(Relaxed) || seal.is_whole();
        match seal.failures(first, pages).as_deref() {
            Ok([]) => Ok(()),
            Ok([number, ..]) if is_whole() => {
                self.has_whole_seal.store(true, Relaxed);
                Err(Error::failed_page(*number))
            }
            _ => {
                self.has_whole_seal.store(false, Relaxed);
                self.done_bytes.store(0, Relaxed);
                *lock(&self.verdict) = CheckOutcome::Pending;
                Err(pending())
            }
        }
    }

    pub fn bytes_left(&self) -> u64 {
        (self.file.table.file_bytes).saturating_sub(self.done_bytes.load(Relaxed))
    }

    pub fn progress(&self) -> CheckProgress {
        let file_bytes = self.file.table.file_bytes;
        CheckProgress {
            path: self.path.clone(),
            done_bytes: file_bytes - self.bytes_left(),
            file_bytes,
        }
    }
}
