//! The file of page checksums that makes a Syzygy file safe to read, as `spec/seal.md` defines it.

use std::ffi::{OsStr, OsString};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use byteorder::{ByteOrder, LE};

use super::head::ensure;
use crate::format::{PAGE_BYTES, open_regular};
use crate::{Error, Result};

pub const SEAL_EXTENSION: &str = "seal";

const MAGIC: [u8; 8] = *b"\x89EBS\r\n\x1a\n";
const VERSION: u32 = 1;
pub(super) const HEADER_BYTES: usize = 48;
const CURE: &str = "run `endbase seal` on it again";

/// The name of the seal of the file called `table`.
pub fn seal_name(table: &OsStr) -> OsString {
    [table, OsStr::new(SEAL_EXTENSION)].join(OsStr::new("."))
}

/// A seal's header, and where its entries are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seal {
    pub path: PathBuf,
    /// The length and the checksum of the file that it seals.
    pub(super) file_bytes: u64,
    pub(super) checksum: [u8; 16],
    pub(super) entries_crc: u32,
}

impl Seal {
    /// Reads the header.
    pub fn open(path: &Path) -> Result<Self> {
        let read = || {
            let (file, mut header) = (open_regular(path)?, [0; HEADER_BYTES]);
            file.read_exact_at(&mut header, 0)?;
            let seal = Self {
                path: path.to_owned(),
                file_bytes: LE::read_u64(&header[16..]),
                checksum: std::array::from_fn(|at| header[24 + at]),
                entries_crc: LE::read_u32(&header[40..]),
            };
            ensure(
                seal.header() == header,
                "it is damaged, or is no seal that this release reads",
            )?;
            ensure(
                file.metadata()?.len() == seal.bytes(),
                "it has the wrong length",
            )?;
            Ok(seal)
        };
        read().map_err(|error: Error| error.at_path(path))
    }

    pub(super) fn header(&self) -> [u8; HEADER_BYTES] {
        let mut header = [0; HEADER_BYTES];
        header[..8].copy_from_slice(&MAGIC);
        LE::write_u32_into(&[VERSION, PAGE_BYTES as u32], &mut header[8..16]);
        LE::write_u64(&mut header[16..], self.file_bytes);
        header[24..40].copy_from_slice(&self.checksum);
        LE::write_u32(&mut header[40..], self.entries_crc);
        let crc = crc32fast::hash(&header[..44]);
        LE::write_u32(&mut header[44..], crc);
        header
    }

    fn bytes(&self) -> u64 {
        HEADER_BYTES as u64 + 4 * self.file_bytes.div_ceil(PAGE_BYTES as u64)
    }

    /// The seal of the file with this length and checksum. If others go by its name and none is
    /// its own, the damage may be in those very bytes, so the file is not taken for unsealed.
    pub(super) fn choose(
        seals: &[Result<Self>],
        file_bytes: u64,
        checksum: [u8; 16],
    ) -> Result<Option<Self>> {
        let fits = |seal: &&Self| (seal.file_bytes, seal.checksum) == (file_bytes, checksum);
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

    /// The entries for `pages`, which start with page `first` of the file with this checksum.
    pub(super) fn entries(checksum: &[u8; 16], first: u64, pages: &[u8]) -> Vec<u8> {
        let entry = |(number, page): (u64, &[u8])| {
            let mut crc = crc32fast::Hasher::new();
            crc.update(checksum);
            crc.update(&(number * PAGE_BYTES as u64).to_le_bytes());
            crc.update(page);
            crc.finalize().to_le_bytes()
        };
        (first..)
            .zip(pages.chunks(PAGE_BYTES))
            .flat_map(entry)
            .collect()
    }

    /// The numbers of those of `pages` that fail. They start with page `first`.
    pub(super) fn failures(&self, first: u64, pages: &[u8]) -> Result<Vec<u64>> {
        let found = Self::entries(&self.checksum, first, pages);
        let mut sealed = vec![0; found.len()];
        let offset = HEADER_BYTES as u64 + 4 * first;
        let read =
            open_regular(&self.path).and_then(|file| file.read_exact_at(&mut sealed, offset));
        read.map_err(|error| Error::from(error).at_path(&self.path).at("its seal"))?;
        let pairs = (first..).zip(found.chunks(4).zip(sealed.chunks(4)));
        Ok(pairs
            .filter(|(_, pair)| pair.0 != pair.1)
            .map(|it| it.0)
            .collect())
    }

    pub(super) fn check(&self, first: u64, pages: &[u8]) -> Result<()> {
        let failures = self.failures(first, pages)?;
        failures
            .first()
            .map_or(Ok(()), |&number| Err(Error::failed_page(number)))
    }
}
