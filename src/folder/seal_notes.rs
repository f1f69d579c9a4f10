//! What has been learnt of a Syzygy file so far, on the way to its seal.

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::Path;

use endbase_core::format::PAGE_BYTES;
use endbase_core::format::syzygy::checksum::CHUNK_BYTES;
use endbase_core::format::syzygy::{CHECKSUM_BYTES, SealHeader, SyzygyFile, checksum};
use endbase_core::{Error, Result};

use super::Identity;

const HASH_BYTES: usize = 32;
const RECORD_BYTES: u64 = 4 + HASH_BYTES as u64 + 4 * CHUNK_BYTES / PAGE_BYTES as u64 + 4;

/// The hashes and the entries of a file's first chunks.
///
/// On disk each chunk has a record: the length of its entries, its hash, its entries, and a CRC of
/// everything up to there.
pub(super) struct SealNotes {
    file_bytes: u64,
    checksum: [u8; 16],
    records: Option<File>,
    crc: crc32fast::Hasher,
    hashes: Vec<u8>,
    entries: Vec<u8>,
}

impl SealNotes {
    /// Notes in memory.
    pub fn new(file: &SyzygyFile) -> Self {
        Self {
            file_bytes: file.table.file_bytes,
            checksum: file.checksum,
            records: None,
            crc: crc32fast::Hasher::new(),
            hashes: Vec::new(),
            entries: Vec::new(),
        }
    }

    /// Notes at `path`. Those that are there count only for the file as it was when they were taken.
    pub fn resume(path: &Path, file: &SyzygyFile, identity: &Identity) -> io::Result<Self> {
        let mut notes = Self::new(file);
        notes.crc.update(&file.checksum);
        for number in identity.writing.iter().chain(&identity.changed) {
            notes.crc.update(&number.to_le_bytes());
        }
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false);
        let (mut records, mut written) = (options.open(path)?, Vec::new());
        records.read_to_end(&mut written)?;
        let mut rest = &written[..];
        while let Some((len, body)) = rest.split_first_chunk()
            && let Some((hash, body)) = body.split_first_chunk()
            && let Some(entries) = body.get(..u32::from_le_bytes(*len) as usize)
            && let Some(after) = rest.strip_prefix(&notes.record(hash, entries)[..])
        {
            notes.keep(hash, entries);
            rest = after;
        }
        let sound = (written.len() - rest.len()) as u64;
        records.set_len(sound)?;
        io::Seek::seek(&mut records, io::SeekFrom::Start(sound))?;
        notes.records = Some(records);
        Ok(notes)
    }

    /// How much of its file the notes at `path` cover.
    pub fn bytes_noted_at(path: &Path) -> u64 {
        (path.metadata()).map_or(0, |it| it.len() / RECORD_BYTES * CHUNK_BYTES)
    }

    pub fn is_in_memory(&self) -> bool {
        self.records.is_none()
    }

    /// The bytes to read next, which are none at the end. The last chunk has the checksum behind it.
    pub fn next_chunk(&self) -> Range<u64> {
        let start = (self.hashes.len() / HASH_BYTES) as u64 * CHUNK_BYTES;
        match (self.file_bytes - CHECKSUM_BYTES).saturating_sub(start) {
            0 => self.file_bytes..self.file_bytes,
            1..=CHUNK_BYTES => start..self.file_bytes,
            _ => start..start + CHUNK_BYTES,
        }
    }

    /// Takes the bytes of [`SealNotes::next_chunk`]. After an error the notes go on in memory.
    pub fn add(&mut self, chunk: &mut [u8]) -> io::Result<()> {
        let (place, mut summed) = (self.next_chunk(), chunk.len());
        if place.end == self.file_bytes {
            summed -= self.checksum.len();
            // Nothing sums these bytes, so a bad read of them would spoil the seal.
            chunk[summed..].copy_from_slice(&self.checksum);
        }
        let hash = checksum::of_chunk(&chunk[..summed]);
        let entries = SealHeader::entries(&self.checksum, place.start / PAGE_BYTES as u64, chunk);
        let record = self.record(&hash, &entries);
        self.keep(&hash, &entries);
        let written = (self.records.as_mut()).map_or(Ok(()), |file| file.write_all(&record));
        written.inspect_err(|_| self.records = None)
    }

    /// The bytes of the seal, once all chunks are noted, if the file matches its checksum.
    pub fn finish(self) -> Result<Vec<u8>> {
        if checksum::of_file(&self.hashes) != self.checksum {
            return Err(Error::corrupt(
                "the file does not match its own checksum: download it again",
            ));
        }
        let header = SealHeader {
            file_bytes: self.file_bytes,
            checksum: self.checksum,
            entries_crc: crc32fast::hash(&self.entries),
        };
        Ok([&header.to_bytes()[..], &self.entries].concat())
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
}
