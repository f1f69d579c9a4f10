//! Checking a whole file against its own checksum, and writing its seal.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::writing::{Workshop, publish};
use super::{RegularFile, Seal, open_regular};
use crate::format::syzygy::checksum::{self, CHUNK_BYTES};
use crate::format::syzygy::{CHECKSUM_BYTES, SealHeader, SyzygyFile};
use crate::format::{PAGE_BYTES, ReadAt};
use crate::{Error, Result};

const HASH_BYTES: usize = 32;

/// What [`Sealing::seal`] had to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sealed {
    /// The file has a whole seal, and was not read.
    Already,
    /// The bytes that an earlier run had read were not read again.
    Now { resumed_bytes: u64 },
}

/// A Syzygy file that is about to be read from end to end.
pub struct Sealing {
    path: PathBuf,
    bytes: RegularFile,
    file: SyzygyFile,
}

fn mismatch() -> Error {
    Error::corrupt("the file does not match its own checksum: download it again")
}

impl Sealing {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = open_regular(path)?;
        Ok(Self {
            path: path.to_owned(),
            file: SyzygyFile::read(&bytes)?,
            bytes,
        })
    }

    pub fn file(&self) -> &SyzygyFile {
        &self.file
    }

    fn summed_bytes(&self) -> u64 {
        self.file.table.file_bytes - CHECKSUM_BYTES
    }

    fn chunk_count(&self) -> u64 {
        self.summed_bytes().div_ceil(CHUNK_BYTES)
    }

    /// Reads a chunk into `buffer`, the last with the checksum behind it, and gives its hash.
    fn read_chunk(&self, number: u64, buffer: &mut Vec<u8>) -> Result<[u8; HASH_BYTES]> {
        let start = number * CHUNK_BYTES;
        let len = (self.summed_bytes() - start).min(CHUNK_BYTES);
        let is_last = number + 1 == self.chunk_count();
        buffer.resize((len + u64::from(is_last) * CHECKSUM_BYTES) as usize, 0);
        self.bytes.read_at(buffer, start)?;
        Ok(checksum::of_chunk(&buffer[..len as usize]))
    }

    /// Shows `each` all the file's bytes in order, and then fails unless they match the checksum.
    pub fn check(&self, mut each: impl FnMut(u64, &[u8]) -> Result<()>) -> Result<()> {
        let (mut hashes, mut buffer) = (Vec::new(), Vec::new());
        for number in 0..self.chunk_count() {
            hashes.extend(self.read_chunk(number, &mut buffer)?);
            each(number * CHUNK_BYTES, &buffer)?;
        }
        (checksum::of_file(&hashes) == self.file.checksum)
            .then_some(())
            .ok_or_else(mismatch)
    }

    /// All that is wrong with the file and with `seal`. `progress` hears of each run of bytes.
    pub fn faults(&self, seal: Option<&Seal>, progress: impl Fn(u64)) -> Vec<Error> {
        let mut pages = Vec::new();
        let whole = self.check(|offset, bytes| {
            if let Some(seal) = seal {
                pages.extend(seal.failures(offset / PAGE_BYTES as u64, bytes)?);
            }
            progress(bytes.len() as u64);
            Ok(())
        });
        match (whole, seal) {
            (Err(error), _) => pages
                .into_iter()
                .map(Error::failed_page)
                .chain([error])
                .collect(),
            (Ok(()), Some(seal)) if !pages.is_empty() => {
                let why = "the file is sound, but its seal is damaged: run `endbase seal` again";
                vec![Error::corrupt(why).at_path(&seal.path)]
            }
            (Ok(()), _) => Vec::new(),
        }
    }

    /// Whether the file at `path` is this file's seal, and whole.
    pub fn is_sealed_by(&self, path: &Path) -> bool {
        let own = Seal::choose(&[Seal::open(path)], &self.file);
        let entries_crc = |bytes: Vec<u8>| bytes.get(SealHeader::BYTES..).map(crc32fast::hash);
        matches!(own, Ok(Some(seal)) if fs::read(path).ok().and_then(entries_crc) == Some(seal.header.entries_crc))
    }

    /// Writes the seal to `path`, if the file matches its checksum. What an interrupted run had
    /// read is taken from its notes.
    pub fn seal(&self, path: &Path, workshop: &Workshop, progress: impl Fn(u64)) -> Result<Sealed> {
        if self.is_sealed_by(path) {
            return Ok(Sealed::Already);
        }
        let unwritable =
            |error: std::io::Error| Error::from(error).at_path(path).at("cannot write");
        let layer = self.file.table.layer.name();
        let notes_path = workshop.folder.join(format!("{layer}.sealing"));
        let mut notes = Notes::resume(&notes_path, self.stamp()?).map_err(unwritable)?;
        let resumed_bytes = (notes.chunks() * CHUNK_BYTES).min(self.file.table.file_bytes);
        progress(resumed_bytes);
        let mut buffer = Vec::new();
        for number in notes.chunks()..self.chunk_count() {
            let hash = self
                .read_chunk(number, &mut buffer)
                .map_err(|error| error.at_path(&self.path))?;
            let first_page = number * CHUNK_BYTES / PAGE_BYTES as u64;
            let entries = SealHeader::entries(&self.file.checksum, first_page, &buffer);
            notes.add(&hash, &entries).map_err(unwritable)?;
            progress(buffer.len() as u64);
        }
        if checksum::of_file(&notes.hashes) != self.file.checksum {
            let _ = fs::remove_file(notes_path);
            return Err(mismatch().at_path(&self.path));
        }
        let seal = SealHeader {
            file_bytes: self.file.table.file_bytes,
            checksum: self.file.checksum,
            entries_crc: crc32fast::hash(&notes.entries),
        };
        let finished = workshop.folder.join(format!("{layer}.partial"));
        fs::write(&finished, [&seal.to_bytes()[..], &notes.entries].concat())
            .and_then(|()| publish(&finished, path))
            .map_err(unwritable)?;
        let _ = fs::remove_file(notes_path);
        Ok(Sealed::Now { resumed_bytes })
    }

    /// Notes count only for the file as it was when they were taken.
    fn stamp(&self) -> Result<crc32fast::Hasher> {
        let (now, mut stamp) = (self.bytes.metadata()?, crc32fast::Hasher::new());
        stamp.update(&self.file.checksum);
        for number in [now.len() as i64, now.mtime(), now.mtime_nsec()] {
            stamp.update(&number.to_le_bytes());
        }
        Ok(stamp)
    }
}

/// For each chunk read so far: the length of its entries, its hash, its entries, and a CRC of
/// everything up to there.
struct Notes {
    file: File,
    crc: crc32fast::Hasher,
    hashes: Vec<u8>,
    entries: Vec<u8>,
}

impl Notes {
    fn resume(path: &Path, crc: crc32fast::Hasher) -> std::io::Result<Self> {
        let mut file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(path)?;
        let mut written = Vec::new();
        file.read_to_end(&mut written)?;
        let mut notes = Self {
            file,
            crc,
            hashes: Vec::new(),
            entries: Vec::new(),
        };
        let mut rest = &written[..];
        while let Some((len, body)) = rest.split_first_chunk()
            && let Some((hash, body)) = body.split_first_chunk()
            && let Some(entries) = body.get(..u32::from_le_bytes(*len) as usize)
            && let Some(after) = rest.strip_prefix(&notes.record(hash, entries)[..])
        {
            notes.keep(hash, entries);
            rest = after;
        }
        notes.file.set_len((written.len() - rest.len()) as u64)?;
        Ok(notes)
    }

    fn chunks(&self) -> u64 {
        (self.hashes.len() / HASH_BYTES) as u64
    }

    fn record(&self, hash: &[u8; HASH_BYTES], entries: &[u8]) -> Vec<u8> {
        let mut crc = self.crc.clone();
        [hash, entries].iter().for_each(|bytes| crc.update(bytes));
        let len = (entries.len() as u32).to_le_bytes();
        [&len, &hash[..], entries, &crc.finalize().to_le_bytes()].concat()
    }

    fn keep(&mut self, hash: &[u8; HASH_BYTES], entries: &[u8]) {
        [hash, entries]
            .iter()
            .for_each(|bytes| self.crc.update(bytes));
        self.hashes.extend(hash);
        self.entries.extend(entries);
    }

    fn add(&mut self, hash: &[u8; HASH_BYTES], entries: &[u8]) -> std::io::Result<()> {
        let record = self.record(hash, entries);
        self.keep(hash, entries);
        self.file.write_all(&record)
    }
}
