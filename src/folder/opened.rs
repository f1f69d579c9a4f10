//! A table file of either format whose header has been read. It keeps no descriptor.

use std::ffi::OsStr;
use std::ops::Range;
use std::path::{Path, PathBuf};

use endbase_core::format::syzygy::SyzygyFile;
use endbase_core::format::{Description, FileId, Header, Part, ReadAt, TableFile, syzygy};
use endbase_core::{Error, Layer, Material, Result};

use super::{Identity, RegularFile, Seal, open_regular};

#[derive(Clone, Debug)]
pub enum Format {
    Ebt(Header),
    Syzygy(SyzygyFile),
}

#[derive(Clone, Debug)]
pub struct OpenedFile {
    pub path: PathBuf,
    pub identity: Identity,
    pub format: Format,
    /// Its own among the seals that go by its name.
    pub seal: Option<Seal>,
    /// What is wrong with those, if there are some and none can serve.
    pub seal_fault: Option<Error>,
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
            true => {
                let (file, head) = read_syzygy(path, file)?;
                let seal = match Seal::choose(seals, &file) {
                    Ok(Some(seal)) => match seal.check(0, &head) {
                        Ok(()) => Ok(Some(seal)),
                        Err(error) if seal.is_whole() => return Err(error),
                        Err(_) => Err(seal.damage()),
                    },
                    other => other,
                };
                (Format::Syzygy(file), seal)
            }
            false => (
                Format::Ebt(TableFile::new(file, FileId(0))?.header().clone()),
                Ok(None),
            ),
        };
        Ok(Self {
            path: path.to_owned(),
            identity: Identity::from(&metadata),
            format,
            seal_fault: seal.as_ref().err().cloned(),
            seal: seal.ok().flatten(),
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

    /// The pages of the file that hold `part`, and the next `more`.
    pub fn pages_of(&self, part: Part, more: u64) -> Range<u64> {
        match &self.format {
            Format::Ebt(header) => header.locate(part, more).map_or(0..0, |it| it.1.pages()),
            Format::Syzygy(file) => file.pages_of(part, more),
        }
    }
}

/// Reads the head of a Syzygy file, and also gives its pages.
pub(super) fn read_syzygy(path: &Path, file: &RegularFile) -> Result<(SyzygyFile, Vec<u8>)> {
    let (file, head) = SyzygyFile::read_with_head(file)?;
    let held = file.table.ending;
    match named_ending(path).filter(|&named| named != held) {
        Some(named) => Err(Error::corrupt(format!("it holds {held}, not {named}"))),
        None => Ok((file, head)),
    }
}
