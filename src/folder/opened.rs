//! A table file of either format whose header has been read. It keeps no descriptor.

use std::ffi::OsStr;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{Identity, RegularFile, Seal, open_regular};
use crate::format::syzygy::{self, SyzygyFile};
use crate::format::{Description, FileId, Header, PAYLOAD_BYTES, Part, ReadAt, TableFile};
use crate::{Error, Layer, Material, Result};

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
    pub seal: Option<Seal>,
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
    pub fn read_header(path: &Path, file: &RegularFile, seals: &[&Path]) -> Result<Self> {
        let (metadata, mut magic) = (file.metadata()?, [0; 4]);
        let is_syzygy = has_syzygy_name(path)
            || (!has_extension(path, "ebt")
                && file.read_at(&mut magic, 0).is_ok()
                && syzygy::layer_of(magic).is_some());
        let (format, seal) = match is_syzygy {
            true => read_syzygy(path, file, seals)?,
            false => (
                Format::Ebt(TableFile::new(file, FileId(0))?.header().clone()),
                None,
            ),
        };
        Ok(Self {
            path: path.to_owned(),
            identity: Identity::from(&metadata),
            format,
            seal,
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
        self.is_syzygy() && self.seal.is_none()
    }

    pub fn content_id(&self) -> ContentId {
        match &self.format {
            Format::Ebt(header) => ContentId::Ebt(
                header.content_id,
                crc32fast::hash(&header.to_page()[..PAYLOAD_BYTES]),
            ),
            Format::Syzygy(file) if self.seal.is_some() => ContentId::Sealed(file.checksum),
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
            Format::Syzygy(file) => file.read_part(bytes, part, more, |first, pages| {
                (self.seal.iter()).try_for_each(|seal| seal.check(first, pages))
            }),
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

fn read_syzygy(path: &Path, file: &RegularFile, seals: &[&Path]) -> Result<(Format, Option<Seal>)> {
    let seals: Vec<_> = seals.iter().map(|path| Seal::open(path)).collect();
    let (read, head) = SyzygyFile::read_with_head(file)?;
    let seal = Seal::choose(&seals, &read)?;
    seal.iter().try_for_each(|seal| seal.check(0, &head))?;
    // Nothing else would notice a damaged piece in an unsealed header.
    match named_ending(path).filter(|&named| named != read.table.ending) {
        Some(named) => Err(Error::corrupt(format!(
            "it holds {}, not {named}",
            read.table.ending
        ))),
        None => Ok((Format::Syzygy(read), seal)),
    }
}
