//! Reading a whole Syzygy file at a command's request: to verify it, copy it or seal it.

use std::fs;
use std::path::Path;

use endbase_core::format::syzygy::{SealHeader, SyzygyFile};
use endbase_core::format::{PAGE_BYTES, ReadAt};
use endbase_core::{Error, Result};

use super::opened::read_syzygy;
use super::seal_notes::SealNotes;
use super::writing::{Workshop, publish, set_aside};
use super::{Identity, RegularFile, Seal, open_regular};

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
    path: std::path::PathBuf,
    bytes: RegularFile,
    file: SyzygyFile,
    head: Vec<u8>,
}

/// Whether `path` holds something that may be worth more than a seal.
fn is_strangers(path: &Path) -> bool {
    let mut magic = [0; SealHeader::MAGIC.len()];
    let read = open_regular(path).and_then(|file| file.read_at(&mut magic, 0));
    path.metadata().is_ok_and(|it| it.len() > 0) && (read.is_err() || magic != SealHeader::MAGIC)
}

impl Sealing {
    /// Refuses what a reader refuses at opening.
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = open_regular(path)?;
        let (file, head) = read_syzygy(path, &bytes)?;
        Ok(Self {
            path: path.to_owned(),
            bytes,
            file,
            head,
        })
    }

    pub fn file(&self) -> &SyzygyFile {
        &self.file
    }

    /// Reads the chunk that `notes` lack next into `buffer`, and gives its offset.
    fn read_next(&self, notes: &SealNotes, buffer: &mut Vec<u8>) -> Result<Option<u64>> {
        let chunk = notes.next_chunk();
        buffer.resize((chunk.end - chunk.start) as usize, 0);
        self.bytes.read_at(buffer, chunk.start)?;
        Ok((!chunk.is_empty()).then_some(chunk.start))
    }

    /// Shows `each` all the file's bytes in order, and then fails unless they match the checksum.
    pub fn check(&self, mut each: impl FnMut(u64, &[u8]) -> Result<()>) -> Result<()> {
        let (mut notes, mut buffer) = (SealNotes::new(&self.file), Vec::new());
        while let Some(offset) = self.read_next(&notes, &mut buffer)? {
            notes.add(&mut buffer)?;
            each(offset, &buffer)?;
        }
        notes.finish().map(drop)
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
                vec![seal.damage().at("the file is sound")]
            }
            (Ok(()), _) => Vec::new(),
        }
    }

    /// Whether the file at `path` is this file's seal, whole, and made since the file was written.
    pub fn is_sealed_by(&self, path: &Path) -> bool {
        let written = |metadata: std::io::Result<fs::Metadata>| metadata.ok()?.modified().ok();
        let fits = |seal: Seal| {
            seal.belongs_to(&self.file) && seal.is_whole() && seal.check(0, &self.head).is_ok()
        };
        written(self.bytes.metadata()) <= written(path.metadata())
            && Seal::open(path).is_ok_and(fits)
    }

    /// Writes the seal to `path`, if the file matches its checksum. What an interrupted run had
    /// read is taken from its notes.
    pub fn seal(&self, path: &Path, workshop: &Workshop, progress: impl Fn(u64)) -> Result<Sealed> {
        if self.is_sealed_by(path) {
            return Ok(Sealed::Already);
        }
        let unwritable =
            |error: std::io::Error| Error::from(error).at_path(path).at("cannot write");
        let unsound = |error: Error| error.at_path(&self.path);
        let layer = self.file.table.layer.name();
        let notes_path = workshop.folder.join(format!("{layer}.sealing"));
        let identity = Identity::from(&self.bytes.metadata()?);
        let mut notes =
            SealNotes::resume(&notes_path, &self.file, &identity).map_err(unwritable)?;
        let (resumed_bytes, mut buffer) = (notes.next_chunk().start, Vec::new());
        progress(resumed_bytes);
        while (self.read_next(&notes, &mut buffer).map_err(unsound)?).is_some() {
            notes.add(&mut buffer).map_err(unwritable)?;
            progress(buffer.len() as u64);
        }
        let seal = notes.finish().map_err(|error| {
            let _ = fs::remove_file(&notes_path);
            unsound(error)
        })?;
        let finished = workshop.folder.join(format!("{layer}.partial"));
        fs::write(&finished, seal).map_err(unwritable)?;
        if is_strangers(path) {
            set_aside(path).map_err(unwritable)?;
        }
        publish(&finished, path).map_err(unwritable)?;
        let _ = fs::remove_file(notes_path);
        Ok(Sealed::Now { resumed_bytes })
    }
}
