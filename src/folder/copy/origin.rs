//! Where the bytes of a table come from: a drive, or a server.

use std::fmt;
use std::path::PathBuf;

use endbase_core::Result;
use endbase_core::format::ReadAt;

use super::crew::Halt;
use crate::{RegularFile, open_regular};

/// A file to copy. It displays as its path, or as a URL that is fit to show.
pub trait Origin: fmt::Display + Send + Sync {
    /// Its reads fail, and do not wait, once `halt` is called.
    fn open<'a>(&'a self, halt: &'a Halt) -> Result<Box<dyn RunReader + 'a>>;

    /// Whether it lies behind a network.
    fn is_remote(&self) -> bool;
}

/// Reads runs of bytes, each in several steps.
pub trait RunReader {
    /// Fills `buffer` from `offset`. The reads that follow go on from there to `run_end`.
    fn read(&mut self, buffer: &mut [u8], offset: u64, run_end: u64) -> Result<()>;
}

pub(super) struct LocalFile(pub PathBuf);

impl fmt::Display for LocalFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(f)
    }
}

impl Origin for LocalFile {
    fn open<'a>(&'a self, _: &'a Halt) -> Result<Box<dyn RunReader + 'a>> {
        Ok(Box::new(open_regular(&self.0)?))
    }

    fn is_remote(&self) -> bool {
        false
    }
}

impl RunReader for RegularFile {
    fn read(&mut self, buffer: &mut [u8], offset: u64, _: u64) -> Result<()> {
        Ok(self.read_at(buffer, offset)?)
    }
}
