//! Files as sources of bytes.

use std::borrow::Borrow;
use std::fs::File;
use std::io;
use std::ops::Deref;
use std::path::Path;

use endbase_core::Result;
use endbase_core::format::{FileId, ReadAt, TableFile};

use super::system;

/// A file that is read with `pread`, so that a vanished drive gives an error and no `SIGBUS`.
#[derive(Debug)]
pub struct RegularFile<F = File>(pub F);

/// An `.ebt` table on a drive.
pub type DiskTable = TableFile<RegularFile>;

impl<F: Borrow<File>> Deref for RegularFile<F> {
    type Target = File;

    fn deref(&self) -> &File {
        self.0.borrow()
    }
}

impl<F: Borrow<File>> RegularFile<F> {
    /// Writes all of `bytes`. On Windows this and `read_at` move the file's cursor.
    pub fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        system::write_all_at(self, bytes, offset)
    }
}

impl<F: Borrow<File>> ReadAt for RegularFile<F> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        system::read_exact_at(self, buffer, offset)
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }
}

/// Opens a regular file for reading.
pub fn open_regular(path: &Path) -> io::Result<RegularFile> {
    let file = system::open_without_blocking(path)?;
    match file.metadata()?.is_file() {
        true => Ok(RegularFile(file)),
        false => Err(io::Error::new(
            io::ErrorKind::InvalidData,
            "not a regular file",
        )),
    }
}

/// Opens an `.ebt` file and reads its header only.
pub fn open_table(path: &Path, id: FileId) -> Result<DiskTable> {
    TableFile::new(open_regular(path)?, id)
}
