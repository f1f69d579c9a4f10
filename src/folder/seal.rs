//! Seals as files.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::open_regular;
use crate::format::syzygy::{SealHeader, SyzygyFile};
use crate::{Error, Result};

pub const SEAL_EXTENSION: &str = "seal";

const CURE: &str = "run `endbase seal` on it again";

/// The name of the seal of the file called `table`.
pub fn seal_name(table: &OsStr) -> OsString {
    [table, OsStr::new(SEAL_EXTENSION)].join(OsStr::new("."))
}

/// A seal's header, and where its entries are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seal {
    pub path: PathBuf,
    pub(super) header: SealHeader,
}

impl Seal {
    /// Reads the header.
    pub fn open(path: &Path) -> Result<Self> {
        let read = || SealHeader::read(&open_regular(path)?);
        let header = read().map_err(|error| error.at_path(path))?;
        let path = path.to_owned();
        Ok(Self { path, header })
    }

    /// The seal of `file`. If others go by its name and none is its own, the damage may be in its
    /// length or its checksum, so the file is not taken for unsealed.
    pub(super) fn choose(seals: &[Result<Self>], file: &SyzygyFile) -> Result<Option<Self>> {
        let own = (file.table.file_bytes, file.checksum);
        let fits = |seal: &&Self| (seal.header.file_bytes, seal.header.checksum) == own;
        match (seals.iter().flatten().find(fits), seals.first()) {
            (found @ Some(_), _) | (found, None) => Ok(found.cloned()),
            (None, Some(Ok(other))) => Err(Error::corrupt(format!(
                "it is damaged, or is not the file that {} seals: {CURE}",
                other.path.display()
            ))),
            (None, Some(Err(error))) => Err(Error::new(
                error.kind(),
                format!("its seal {error}: {CURE}"),
            )),
        }
    }

    /// The numbers of those of `pages` that fail. They start with page `first`.
    pub(super) fn failures(&self, first: u64, pages: &[u8]) -> Result<Vec<u64>> {
        let read = || (self.header).failures(&open_regular(&self.path)?, first, pages);
        read().map_err(|error| error.at_path(&self.path).at("its seal"))
    }

    pub(super) fn check(&self, first: u64, pages: &[u8]) -> Result<()> {
        let failures = self.failures(first, pages)?;
        failures
            .first()
            .map_or(Ok(()), |&number| Err(Error::failed_page(number)))
    }
}
