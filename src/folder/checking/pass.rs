//! Reading one file in small pieces, under the lock that all processes share.

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use endbase_core::format::ReadAt;
use endbase_core::{Error, Result};

use super::check::{Check, CheckOutcome};
use super::keeper::Keeper;
use super::lock;
use crate::lock::Lock;
use crate::seal_notes::SealNotes;
use crate::{Identity, Seal, open_regular};

/// A probe's read may be behind one of these, which take a cheap stick 9 ms.
const PIECE_BYTES: u64 = 256 << 10;
/// A process that has the lock and gets no further for so long may have been stopped.
const OTHER_SILENCE: Duration = Duration::from_secs(5);

pub(super) enum Begun {
    Pass(Box<Pass>),
    /// Somebody has made the seal.
    Sealed(Seal),
    /// Another process is at it.
    Elsewhere,
}

/// Dropped unfinished, it leaves its notes for the next.
pub(super) struct Pass {
    check: Weak<Check>,
    /// `None` once it has ended.
    notes: Option<SealNotes>,
    /// With the path of the notes.
    lock: Option<(Lock, PathBuf)>,
    chunk: Vec<u8>,
}

/// Whether the process that keeps the notes at `path` gets further.
fn is_other_advancing(check: &Check, path: &std::path::Path) -> bool {
    let noted = SealNotes::bytes_noted_at(path);
    let advanced = &mut lock(&check.leftovers).other_advanced;
    if check.done_bytes.swap(noted, Relaxed) != noted {
        *advanced = None;
    }
    advanced.get_or_insert_with(Instant::now).elapsed() < OTHER_SILENCE
}

impl Pass {
    /// A wanted file is not left to a process that gets no further.
    pub fn begin(check: &Arc<Check>, keeper: &Keeper, is_wanted: bool) -> Begun {
        let (mut held, mut is_elsewhere) = (None, false);
        if let Some(seal) = keeper.home.path_for(&check.file) {
            let notes = seal.with_extension("sealing");
            match Lock::try_take(&seal.with_extension("lock")) {
                Ok(Some(lock)) => held = Some((lock, notes)),
                Ok(None) => is_elsewhere = is_other_advancing(check, &notes) || !is_wanted,
                Err(error) => keeper.note_unwritable(&seal, &error),
            }
        }
        if let Some(seal) = keeper.find(&check.file).filter(Seal::is_whole) {
            return Begun::Sealed(seal);
        }
        if is_elsewhere {
            return Begun::Elsewhere;
        }
        let in_memory = lock(&check.leftovers).notes.take();
        let resume = || SealNotes::resume(&held.as_ref()?.1, &check.file, &check.identity).ok();
        let notes = (in_memory.or_else(resume)).unwrap_or_else(|| SealNotes::new(&check.file));
        Begun::Pass(Box::new(Self {
            check: Arc::downgrade(check),
            notes: Some(notes),
            lock: held,
            chunk: Vec::new(),
        }))
    }

    pub fn is_of(&self, check: &Arc<Check>) -> bool {
        std::ptr::eq(self.check.as_ptr(), Arc::as_ptr(check))
    }

    /// What it has to read before it can stop and lose nothing.
    pub fn bytes_to_pause(&self) -> u64 {
        let chunk = self.notes.as_ref().map_or(0..0, SealNotes::next_chunk);
        match self.chunk.len() as u64 {
            0 => 0,
            read => chunk.end - chunk.start - read,
        }
    }

    /// No descriptor stays open, so that the drive can be unmounted.
    pub fn read_piece(&mut self, check: &Check) -> Result<()> {
        let place = self.notes.as_ref().map_or(0..0, SealNotes::next_chunk);
        let known = self.chunk.len();
        let offset = place.start + known as u64;
        let end = place.end.min(offset + PIECE_BYTES);
        self.chunk.reserve_exact((place.end - offset) as usize);
        self.chunk.resize((end - place.start) as usize, 0);
        let _reading = lock(&check.reading);
        if !check.is_pending() {
            return Err(Error::unavailable("the check was called off"));
        }
        let file = open_regular(&check.path)?;
        let read = file.read_at(&mut self.chunk[known..], offset);
        if Identity::from(&file.metadata()?) != check.identity {
            return Err(Error::unavailable(
                "the file has changed since it was opened",
            ));
        }
        check.done_bytes.store(end, Relaxed);
        Ok(read?)
    }

    /// Notes the chunk if it is whole, and gives the verdict if that was the last.
    pub fn digest(&mut self, check: &Check, keeper: &Keeper) -> Option<CheckOutcome> {
        if self.bytes_to_pause() > 0 {
            return None;
        }
        if !self.chunk.is_empty() {
            // Without its notes on disk, only a later process has more to read.
            let _ = self.notes.as_mut()?.add(&mut self.chunk);
            self.chunk.clear();
        }
        let notes = self.notes.take_if(|it| it.next_chunk().is_empty())?;
        let kept = notes.finish().and_then(|it| keeper.keep(&check.file, it));
        if let Some((_lock, notes)) = self.lock.take() {
            let _ = std::fs::remove_file(notes);
        }
        Some(kept.map_or_else(CheckOutcome::Refused, CheckOutcome::Sealed))
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        if let Some(check) = self.check.upgrade() {
            let notes = self.notes.take().filter(SealNotes::is_in_memory);
            lock(&check.leftovers).notes = notes;
        }
    }
}
