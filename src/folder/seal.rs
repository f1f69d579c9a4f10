//! Seals, in files or in memory.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use endbase_core::format::ReadAt;
use endbase_core::format::syzygy::{SealHeader, SyzygyFile};
use endbase_core::{Error, Result};

use super::open_regular;

pub const SEAL_EXTENSION: &str = "seal";

const CURE: &str = "run `endbase seal` on it again";

/// The name of the seal of the file called `table`.
pub fn seal_name(table: &OsStr) -> OsString {
    [table, OsStr::new(SEAL_EXTENSION)].join(OsStr::new("."))
}

#[derive(Clone, Debug)]
enum Bytes {
    /// No descriptor stays open.
    File(PathBuf),
    Memory(Arc<Vec<u8>>),
}

/// A seal's header, and where its entries are.
#[derive(Clone, Debug)]
pub struct Seal {
    header: SealHeader,
    bytes: Bytes,
}

impl Seal {
    /// Reads the header.
    pub fn open(path: &Path) -> Result<Self> {
        let read = || SealHeader::read(&open_regular(path)?);
        let header = read().map_err(|error| error.at_path(path))?;
        let bytes = Bytes::File(path.to_owned());
        Ok(Self { header, bytes })
    }

    pub(super) fn in_memory(bytes: Vec<u8>) -> Result<Self> {
        let header = SealHeader::read(&bytes)?;
        let bytes = Bytes::Memory(Arc::new(bytes));
        Ok(Self { header, bytes })
    }

    /// `None` for one in memory.
    pub fn path(&self) -> Option<&Path> {
        match &self.bytes {
            Bytes::File(path) => Some(path),
            Bytes::Memory(_) => None,
        }
    }

    pub(super) fn belongs_to(&self, file: &SyzygyFile) -> bool {
        (self.header.file_bytes, self.header.checksum) == (file.table.file_bytes, file.checksum)
    }

    /// The seal of `file` among those at `paths`. It fails if there are some, and none is its own.
    pub(super) fn choose(paths: &[&Path], file: &SyzygyFile) -> Result<Option<Self>> {
        let mut fault = None;
        for path in paths {
            fault.get_or_insert(match Self::open(path) {
                Ok(seal) if seal.belongs_to(file) => return Ok(Some(seal)),
                Ok(_) => Error::corrupt(format!(
                    "it is damaged, or is not the file that {} seals: {CURE}",
                    path.display()
                )),
                Err(error) => Error::new(error.kind(), format!("its seal {error}: {CURE}")),
            });
        }
        fault.map_or(Ok(None), Err)
    }

    /// Whether its entries are as they were written. It reads them all.
    pub(super) fn is_whole(&self) -> bool {
        let Bytes::File(path) = &self.bytes else {
            return true;
        };
        let read = || {
            let file = open_regular(path)?;
            let mut entries = vec![0; self.header.entry_bytes() as usize];
            (file.read_at(&mut entries, SealHeader::BYTES as u64)).map(|()| entries)
        };
        read().is_ok_and(|entries| crc32fast::hash(&entries) == self.header.entries_crc)
    }

    /// The numbers of those of `pages` that fail. They start with page `first`.
    pub(super) fn failures(&self, first: u64, pages: &[u8]) -> Result<Vec<u64>> {
        match &self.bytes {
            Bytes::Memory(bytes) => self.header.failures(&**bytes, first, pages),
            Bytes::File(path) => {
                let read = || self.header.failures(&open_regular(path)?, first, pages);
                read().map_err(|error| error.at_path(path).at("its seal"))
            }
        }
    }

    pub(super) fn check(&self, first: u64, pages: &[u8]) -> Result<()> {
        let failures = self.failures(first, pages)?;
        failures
            .first()
            .map_or(Ok(()), |&number| Err(Error::failed_page(number)))
    }

    /// What to say of it where it fails a sound file.
    pub(super) fn damage(&self) -> Error {
        let error = Error::corrupt(format!("its seal is damaged: {CURE}"));
        self.path().into_iter().fold(error, Error::at_path)
    }
}
