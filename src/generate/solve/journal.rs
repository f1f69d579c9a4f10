//! Where finished logs are kept: in memory, or in a file from which an analysis resumes.
//!
//! The file is a run of entries: a key, a length, a CRC-32 and the bytes. An entry with the key
//! `COMMIT` is a checkpoint. Nothing is synced, since a reader trusts only the checkpoints before
//! the first entry that fails its checksum.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use byteorder::{ByteOrder, LE};
use endbase_core::format::ReadAt;
use endbase_core::{Color, Error, Result};
use endbase_folder::RegularFile;

/// The checkpoint of a complete analysis.
pub(super) const FINISHED: u64 = u64::MAX;

const COMMIT: u64 = u64::MAX;
const HEAD_BYTES: usize = 16;
/// Goes into each checksum, so that another release's journal is not taken up.
const RELEASE: &str = concat!(env!("CARGO_PKG_VERSION"), " with promotions file by file");

/// What a log describes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// The wins and losses.
    Solved,
    /// The scores of promotions without capture.
    Promotions,
    /// The counts of a whole stage with pawns, whatever the key's slice.
    Tally,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct StageKey {
    pub kind: Kind,
    pub stage: usize,
    pub side: Color,
    pub slice: usize,
}

struct Journal {
    file: File,
    path: PathBuf,
    end: Mutex<u64>,
}

pub(super) struct Logs {
    slices: usize,
    /// For each key its log or, with a journal, the offset and length of each of its entries.
    held: Vec<Mutex<Vec<u8>>>,
    journal: Option<Journal>,
    checkpoint: Mutex<Option<u64>>,
}

fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

fn checksum(head: &[u8], bytes: &[u8]) -> u32 {
    let mut crc = crc32fast::Hasher::new();
    [RELEASE.as_bytes(), &head[..12], bytes]
        .iter()
        .for_each(|part| crc.update(part));
    crc.finalize()
}

impl Journal {
    fn failed(&self, error: impl Into<Error>) -> Error {
        error.into().at(self.path.display())
    }

    /// Returns the entry's offset.
    fn append(&self, key: u64, bytes: &[u8]) -> Result<u64> {
        let mut entry = vec![0; HEAD_BYTES];
        LE::write_u64(&mut entry, key);
        LE::write_u32(&mut entry[8..], bytes.len() as u32);
        let crc = checksum(&entry, bytes);
        LE::write_u32(&mut entry[12..], crc);
        entry.extend_from_slice(bytes);
        let mut end = lock(&self.end);
        let offset = *end;
        *end += entry.len() as u64;
        drop(end);
        RegularFile(&self.file)
            .write_at(&entry, offset)
            .map_err(|error| self.failed(error))?;
        Ok(offset)
    }

    fn read(&self, offset: u64, len: u64, log: &mut Vec<u8>) -> Result<()> {
        let mut entry = vec![0; HEAD_BYTES + len as usize];
        RegularFile(&self.file)
            .read_at(&mut entry, offset)
            .map_err(|error| self.failed(error))?;
        let (head, bytes) = entry.split_at(HEAD_BYTES);
        if checksum(head, bytes) != LE::read_u32(&head[12..]) {
            return Err(self.failed(Error::corrupt(
                "the scratch file is damaged; run the command again",
            )));
        }
        log.extend_from_slice(bytes);
        Ok(())
    }
}

impl Logs {
    /// Takes up what `path` holds, as far as its last sound checkpoint.
    pub fn open(stages: usize, slices: usize, path: Option<&Path>) -> Result<Self> {
        let held = (0..stages * (slices * 4 + 2))
            .map(|_| Mutex::default())
            .collect();
        let mut logs = Self {
            slices,
            held,
            journal: None,
            checkpoint: Mutex::new(None),
        };
        if let Some(path) = path {
            let open = File::options()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .open(path);
            let recovered = open.and_then(|file| {
                let end = logs.recover(&file)?;
                file.set_len(end)?;
                Ok(Journal {
                    file,
                    path: path.to_owned(),
                    end: Mutex::new(end),
                })
            });
            logs.journal = Some(recovered.map_err(|error| Error::from(error).at(path.display()))?);
        }
        Ok(logs)
    }

    /// Returns the end of the last checkpoint.
    fn recover(&self, file: &File) -> std::io::Result<u64> {
        let size = file.metadata()?.len();
        let mut reader = BufReader::with_capacity(1 << 20, file);
        let (mut head, mut bytes) = ([0; HEAD_BYTES], Vec::new());
        let (mut offset, mut committed, mut pending) = (0, 0, Vec::new());
        while reader.read_exact(&mut head).is_ok() {
            let (key, len) = (LE::read_u64(&head), u64::from(LE::read_u32(&head[8..])));
            let end = offset + HEAD_BYTES as u64 + len;
            if end > size || (key != COMMIT && key >= self.held.len() as u64) {
                break;
            }
            bytes.resize(len as usize, 0);
            reader.read_exact(&mut bytes)?;
            if checksum(&head, &bytes) != LE::read_u32(&head[12..]) {
                break;
            }
            if key == COMMIT {
                pending
                    .drain(..)
                    .for_each(|(key, offset, len)| self.note(key, offset, len));
                *lock(&self.checkpoint) = Some(LE::read_u64(&bytes));
                committed = end;
            } else {
                pending.push((key as usize, offset, len));
            }
            offset = end;
        }
        Ok(committed)
    }

    fn note(&self, number: usize, offset: u64, len: u64) {
        lock(&self.held[number]).extend([offset, len].into_iter().flat_map(u64::to_le_bytes));
    }

    fn number(&self, key: StageKey) -> usize {
        let pair = match key.kind {
            Kind::Tally => 2 * self.slices,
            kind => 2 * key.slice + kind as usize,
        };
        (key.stage * (2 * self.slices + 1) + pair) * 2 + key.side as usize
    }

    pub fn append(&self, key: StageKey, records: &[u8]) -> Result<()> {
        let number = self.number(key);
        match &self.journal {
            _ if records.is_empty() => {}
            Some(journal) => self.note(
                number,
                journal.append(number as u64, records)?,
                records.len() as u64,
            ),
            None => lock(&self.held[number]).extend_from_slice(records),
        }
        Ok(())
    }

    /// Replaces the contents of `log` with everything appended under `key`.
    pub fn read(&self, key: StageKey, log: &mut Vec<u8>) -> Result<()> {
        let held = lock(&self.held[self.number(key)]);
        log.clear();
        match &self.journal {
            Some(journal) => held.chunks(16).try_for_each(|place| {
                journal.read(LE::read_u64(place), LE::read_u64(&place[8..]), log)
            })?,
            None => log.extend_from_slice(&held),
        }
        Ok(())
    }

    /// Frees the memory of a log that will not be read again.
    pub fn forget(&self, key: StageKey) {
        *lock(&self.held[self.number(key)]) = Vec::new();
    }

    /// Marks all that was appended as complete. No append may be under way.
    pub fn commit(&self, checkpoint: u64) -> Result<()> {
        if let Some(journal) = &self.journal {
            journal.append(COMMIT, &checkpoint.to_le_bytes())?;
        }
        *lock(&self.checkpoint) = Some(checkpoint);
        Ok(())
    }

    pub fn checkpoint(&self) -> Option<u64> {
        *lock(&self.checkpoint)
    }
}
