//! A table file of either format whose header has been read. It keeps no descriptor.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::unistd::{Whence, lseek};

use super::syzygy::{self, Seal, SyzygyFile};
use super::{Description, FileId, Header, PAYLOAD_BYTES, Part, ReadAt, TableFile, open_regular};
use crate::{Error, Layer, Material, Result};

/// What tells a file from its replacement without opening it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    pub device: u64,
    inode: u64,
    changed: [i64; 2],
    /// Its length and when it was written. These outlast a drive's leaving and coming back.
    writing: [i64; 3],
}

impl From<&Metadata> for Identity {
    fn from(it: &Metadata) -> Self {
        Self {
            device: it.dev(),
            inode: it.ino(),
            changed: [it.ctime(), it.ctime_nsec()],
            writing: [it.len() as i64, it.mtime(), it.mtime_nsec()],
        }
    }
}

impl Identity {
    pub fn of(path: &Path) -> std::io::Result<Self> {
        Ok(Self::from(&path.metadata()?))
    }
}

#[derive(Clone, Debug)]
pub enum Format {
    Ebt(Header),
    Syzygy(SyzygyFile),
}

/// Equal for two files only if their pages may be taken for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ContentId {
    /// With the checksum of the header.
    Ebt(u64, u32),
    Sealed([u8; 16]),
    /// Nothing vouches for its pages, so they count only for this writing of the file.
    Unsealed([u8; 16], Material, [i64; 3]),
}

#[derive(Clone, Debug)]
pub struct OpenedFile {
    pub path: PathBuf,
    pub identity: Identity,
    pub format: Format,
}

/// The ending that a file's name promises.
pub fn named_ending(path: &Path) -> Option<Material> {
    path.file_name()?.to_str()?.split('.').next()?.parse().ok()
}

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    (path.extension()).is_some_and(|found| found.eq_ignore_ascii_case(OsStr::new(wanted)))
}

pub fn has_syzygy_name(path: &Path) -> bool {
    let mut extensions = Layer::ALL.into_iter().filter_map(syzygy::extension);
    extensions.any(|extension| has_extension(path, extension))
}

impl OpenedFile {
    /// Reads the header, and checks that the file is as long as it says. `seals` are those that go
    /// by the file's name.
    pub fn open(path: &Path, seals: &[&Path]) -> Result<Self> {
        Self::read_header(path, &open_regular(path)?, seals)
    }

    /// Like [`OpenedFile::open`], where `file` is `path` opened.
    pub fn read_header(path: &Path, file: &File, seals: &[&Path]) -> Result<Self> {
        let (metadata, mut magic) = (file.metadata()?, [0; 4]);
        let is_syzygy = has_syzygy_name(path)
            || (!has_extension(path, "ebt")
                && file.read_at(&mut magic, 0).is_ok()
                && syzygy::layer_of(magic).is_some());
        let format = match is_syzygy {
            true => Format::Syzygy(read_syzygy(path, file, metadata.len(), seals)?),
            false => Format::Ebt(TableFile::new(file, FileId(0))?.header().clone()),
        };
        Ok(Self {
            path: path.to_owned(),
            identity: Identity::from(&metadata),
            format,
        })
    }

    pub fn description(&self) -> Description {
        match &self.format {
            Format::Ebt(header) => Description::Ebt(header.clone()),
            Format::Syzygy(file) => Description::Syzygy(file.table),
        }
    }

    pub fn ending(&self) -> Material {
        match &self.format {
            Format::Ebt(header) => header.ending,
            Format::Syzygy(file) => file.table.ending,
        }
    }

    pub fn is_syzygy(&self) -> bool {
        matches!(self.format, Format::Syzygy(_))
    }

    /// Whether its pages are served unchecked.
    pub fn is_unsealed(&self) -> bool {
        matches!(&self.format, Format::Syzygy(file) if file.seal.is_none())
    }

    pub fn content_id(&self) -> ContentId {
        match &self.format {
            Format::Ebt(header) => ContentId::Ebt(
                header.content_id,
                crc32fast::hash(&header.to_page()[..PAYLOAD_BYTES]),
            ),
            Format::Syzygy(file) if file.seal.is_some() => ContentId::Sealed(file.checksum),
            Format::Syzygy(file) => {
                ContentId::Unsealed(file.checksum, file.table.ending, self.identity.writing)
            }
        }
    }

    /// The bytes of `part`, and if that is a page, of the next `more` pages. They are never those
    /// of a file that has taken this one's place.
    pub fn read(&self, bytes: &impl ReadAt, part: Part, more: u64) -> Result<Vec<u8>> {
        let read = match &self.format {
            Format::Ebt(header) => {
                TableFile::with_header(bytes, header.clone()).read_part(part, more)
            }
            Format::Syzygy(file) => file.read_part(bytes, part, more),
        }?;
        match self.is_unsealed() && Identity::of(&self.path)?.writing != self.identity.writing {
            true => Err(Error::unavailable(
                "the file has changed since it was opened",
            )),
            false => Ok(read),
        }
    }

    /// The pages of the file that [`OpenedFile::read`] reads.
    pub fn pages_of(&self, part: Part, more: u64) -> Range<u64> {
        match &self.format {
            Format::Ebt(header) => header.locate(part, more).map_or(0..0, |it| it.1.pages()),
            Format::Syzygy(file) => file.pages_of(part, more),
        }
    }
}

fn read_syzygy(path: &Path, file: &File, len: u64, seals: &[&Path]) -> Result<SyzygyFile> {
    let seals: Vec<_> = seals.iter().map(|path| Seal::open(path)).collect();
    let read = SyzygyFile::read(file, &seals)?;
    // A torrent's file has its full length from the start.
    let has_hole = || lseek(file, 0, Whence::SeekHole).is_ok_and(|hole| (hole as u64) < len);
    if read.seal.is_none() && has_hole() {
        return Err(syzygy::unfinished());
    }
    // Nothing else would notice a damaged piece in an unsealed header.
    match named_ending(path).filter(|&named| named != read.table.ending) {
        Some(named) => Err(Error::corrupt(format!(
            "it holds {}, not {named}",
            read.table.ending
        ))),
        None => Ok(read),
    }
}
