//! What all checks of one reader share: the seals that they have made, and who hears of them.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, io};

use endbase_core::Result;
use endbase_core::format::syzygy::SyzygyFile;

use super::{CheckProgress, lock};
use crate::seal_home::content_name;
use crate::{Seal, SealHome};

/// What a check means for a probe.
#[derive(Clone, Debug)]
pub enum CheckEvent {
    /// The probe fails, since it may not wait.
    Missed,
    /// It has waited for a while, and goes on waiting. This comes several times a second.
    Waiting(CheckProgress),
    /// It has waited for the daemon, which is checking a file, and asks again.
    WaitingForDaemon,
    /// The wait is over.
    Waited,
}

pub(super) struct Keeper {
    pub home: SealHome,
    pub listener: Box<dyn Fn(CheckEvent) + Send + Sync>,
    pub is_unwritable: AtomicBool,
    pub has_refused: AtomicBool,
    in_memory: Mutex<HashMap<String, Seal>>,
}

/// Nothing is synced: a seal that a power cut damages is made again.
fn write(path: &Path, seal: &[u8]) -> io::Result<()> {
    let partial = path.with_extension(format!("{}.partial", std::process::id()));
    let written = fs::write(&partial, seal).and_then(|()| crate::replace_file(&partial, path));
    written.inspect_err(|_| _ = fs::remove_file(&partial))
}

impl Keeper {
    pub fn new(home: SealHome, listener: Box<dyn Fn(CheckEvent) + Send + Sync>) -> Self {
        Self {
            is_unwritable: AtomicBool::new(home == SealHome::Memory),
            home,
            listener,
            has_refused: AtomicBool::new(false),
            in_memory: Mutex::default(),
        }
    }

    pub fn find(&self, file: &SyzygyFile) -> Option<Seal> {
        let in_memory = lock(&self.in_memory).get(&content_name(file)).cloned();
        in_memory.or_else(|| self.home.find(file))
    }

    /// Keeps the seal of `file`: in the folder if it can, and else in memory.
    pub fn keep(&self, file: &SyzygyFile, seal: Vec<u8>) -> Result<Seal> {
        if let Some(path) = self.home.path_for(file) {
            match write(&path, &seal) {
                Ok(()) => self.is_unwritable.store(false, Relaxed),
                Err(error) => self.note_unwritable(&path, &error),
            }
        }
        if let Some(kept) = self.home.find(file).filter(Seal::is_whole) {
            return Ok(kept);
        }
        let seal = Seal::in_memory(seal)?;
        lock(&self.in_memory).insert(content_name(file), seal.clone());
        Ok(seal)
    }

    pub fn note_unwritable(&self, path: &Path, error: &io::Error) {
        if !self.is_unwritable.swap(true, Relaxed) {
            let folder = path.parent().unwrap_or(path).display();
            log::warn!("keeping seals in memory, since {folder} cannot be written: {error}");
        }
    }
}
