//! What a copy tells as it goes.

use std::path::Path;

use endbase_core::{Layers, Material, Result};

use crate::check::checked_digest;

/// Several files may be under way at once.
pub enum CopyEvent<'a> {
    /// What is left to write, at most.
    Planned { files: usize, bytes: u64 },
    /// It begins to write a file, after the bytes that an earlier run wrote.
    Writing {
        name: &'a str,
        bytes: u64,
        resumed: u64,
    },
    /// So many more bytes are written.
    Written { name: &'a str, bytes: u64 },
    /// It begins to read a file back.
    Checking { name: &'a str, bytes: u64 },
    /// So many more bytes are read back.
    Checked { name: &'a str, bytes: u64 },
    /// It has finished reading a file back.
    CheckEnded { name: &'a str },
    /// Another writer has the ending's lock.
    Waiting(Material),
    /// A file that had a table's name, and could not be read as one, has been renamed.
    SetAside { path: &'a Path, aside: &'a Path },
    /// A file is in place. An earlier run had written `resumed` of its bytes.
    Copied {
        name: &'a str,
        layers: Layers,
        bytes: u64,
        resumed: u64,
    },
}

pub(super) type OnCopyEvent<'a> = &'a (dyn Fn(CopyEvent) + Sync);

/// The SHA-256 of the table at `path`, if all of it is sound.
pub(super) fn check(path: &Path, name: &str, hear: OnCopyEvent) -> Result<String> {
    let bytes = path.metadata()?.len();
    hear(CopyEvent::Checking { name, bytes });
    let digest = checked_digest(path, |bytes| hear(CopyEvent::Checked { name, bytes }));
    hear(CopyEvent::CheckEnded { name });
    digest
}
