//! Where the seals that readers make are kept.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use endbase_core::format::syzygy::SyzygyFile;

use super::{Format, OpenedFile, SEAL_EXTENSION, Seal, UserFolder};

/// The setting `seals`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SealHome {
    Folder(PathBuf),
    /// They end with the process.
    Memory,
    /// None are made, and a file without one is read unchecked.
    Off,
}

/// A file's length and checksum, so that its seal follows it to any path.
pub(super) fn content_name(file: &SyzygyFile) -> String {
    let checksum = u128::from_be_bytes(file.checksum);
    format!("{}-{checksum:032x}", file.table.file_bytes)
}

impl SealHome {
    /// `off`, or a folder.
    pub fn named(setting: &OsStr) -> Self {
        match setting.to_str().map(str::trim) {
            Some(word) if word.eq_ignore_ascii_case("off") => Self::Off,
            _ => std::path::absolute(setting).map_or(Self::Memory, Self::Folder),
        }
    }

    /// What `ENDBASE_SEALS` names.
    pub fn from_variable() -> Option<Self> {
        let setting = std::env::var_os("ENDBASE_SEALS").filter(|it| !it.is_empty());
        setting.as_deref().map(Self::named)
    }

    pub fn folder(&self) -> Option<&Path> {
        match self {
            Self::Folder(folder) => Some(folder),
            Self::Memory | Self::Off => None,
        }
    }

    /// Where the seal of `file` is kept, whether it is there or not.
    pub fn path_for(&self, file: &SyzygyFile) -> Option<PathBuf> {
        let name = format!("{}.{SEAL_EXTENSION}", content_name(file));
        Some(self.folder()?.join(name))
    }

    /// The seal that a reader would use for `opened`.
    pub fn seal_of(&self, opened: &OpenedFile) -> Option<Seal> {
        match &opened.format {
            Format::Syzygy(file) => opened.seal.clone().or_else(|| self.find(file)),
            Format::Ebt(_) => None,
        }
    }

    /// The kept seal of `file`.
    pub(super) fn find(&self, file: &SyzygyFile) -> Option<Seal> {
        let seal = Seal::open(&self.path_for(file)?).ok();
        seal.filter(|seal| seal.belongs_to(file))
    }
}

/// What `ENDBASE_SEALS` names, else `endbase/seals` in the user's state folder.
impl Default for SealHome {
    fn default() -> Self {
        let own = || Some(Self::Folder(UserFolder::State.path()?.join("seals")));
        Self::from_variable().or_else(own).unwrap_or(Self::Memory)
    }
}
