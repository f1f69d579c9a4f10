//! The file of one solved stage.
//!
//! It has the log of each slice with White to move and then with Black, then the end and the CRC-32
//! of each log, the greatest depth, and a CRC-32 of that list. Nothing is synced: a file that fails
//! a checksum is removed, and solved again.

use std::borrow::Cow;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use byteorder::{ByteOrder, LE};
use endbase_core::format::ReadAt;
use endbase_core::{Color, Error, ErrorKind, Result};
use endbase_folder::{RegularFile, open_regular, replace_file};

use crate::solve::log::records;
use crate::solve::score;

/// Of a solved stage.
pub(crate) const STAGE_EXTENSION: &str = "stage";
/// Of a stage that is being written.
pub(crate) const PARTIAL_EXTENSION: &str = "stage-partial";
/// Of a large stage's finished levels.
pub(crate) const JOURNAL_EXTENSION: &str = "stage-journal";

/// Goes into each file's checksum, so that another release's is not taken up.
const RELEASE: &str = env!("CARGO_PKG_VERSION");
const ENTRY_BYTES: usize = 12;
const TAIL_BYTES: usize = 6;

/// Gives the log of a side to move and a slice.
pub(super) type LogOf<'a> = &'a dyn Fn(Color, usize) -> Result<Cow<'a, [u8]>>;

pub(super) struct StageFile {
    file: RegularFile,
    path: PathBuf,
    index: Vec<u8>,
    /// The plies of its longest win or loss.
    pub deepest: u16,
}

/// It covers the name, so that no file passes for another.
fn index_checksum(path: &Path, index: &[u8]) -> u32 {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    crc32fast::hash(&[RELEASE.as_bytes(), name, index].concat())
}

/// Whether `error` came of a file in `folder` that is gone, or that was damaged and is gone.
pub(crate) fn is_lost(error: &Error, folder: &Path) -> bool {
    error.io_kind() == Some(io::ErrorKind::NotFound)
        && error.path().is_some_and(|path| path.starts_with(folder))
}

/// Removes a file that cannot be trusted. The error is that of an absent one.
pub(super) fn discard(path: &Path) -> Error {
    let failure = fs::remove_file(path).err();
    Error::from(failure.unwrap_or(io::ErrorKind::NotFound.into())).at_path(path)
}

fn failed(path: &Path, error: io::Error) -> Error {
    match Error::from(error) {
        error if error.kind() == ErrorKind::CorruptTable => discard(path),
        error => error.at_path(path),
    }
}

impl StageFile {
    pub fn write(folder: &Path, path: &Path, slices: usize, log_of: LogOf) -> Result<()> {
        let failed = |error: io::Error| Error::from(error).at_path(path);
        fs::create_dir_all(folder).map_err(failed)?;
        let suffix = format!(".{PARTIAL_EXTENSION}");
        let partial = tempfile::Builder::new().suffix(&suffix).tempfile_in(folder);
        let mut partial = partial.map_err(failed)?;
        let mut out = BufWriter::with_capacity(1 << 18, partial.as_file());
        let (mut index, mut end, mut deepest) = (Vec::new(), 0, 0);
        for side in Color::ALL {
            for slice in 0..slices {
                let log = log_of(side, slice)?;
                out.write_all(&log).map_err(failed)?;
                end += log.len() as u64;
                index.extend(end.to_le_bytes());
                index.extend(crc32fast::hash(&log).to_le_bytes());
                deepest = records(&log).fold(deepest, |most, it| score::plies(it.score).max(most));
            }
        }
        index.extend(deepest.to_le_bytes());
        index.extend(index_checksum(path, &index).to_le_bytes());
        (out.write_all(&index).and_then(|()| out.flush())).map_err(failed)?;
        drop(out);
        replace_file(partial.path(), path).map_err(failed)?;
        partial.disable_cleanup(true);
        Ok(())
    }

    pub fn open(path: PathBuf, slices: usize) -> Result<Self> {
        let mut index = vec![0; 2 * slices * ENTRY_BYTES + TAIL_BYTES];
        let opened = open_regular(&path).and_then(|file| {
            let start = file.size()?.saturating_sub(index.len() as u64);
            file.read_at(&mut index, start).map(|()| file)
        });
        let file = opened.map_err(|error| failed(&path, error))?;
        let checksum = index.split_off(index.len() - 4);
        if index_checksum(&path, &index) != LE::read_u32(&checksum) {
            return Err(discard(&path));
        }
        Ok(Self {
            file,
            path,
            deepest: LE::read_u16(&index.split_off(index.len() - 2)),
            index,
        })
    }

    pub fn log(&self, side: Color, slice: usize) -> Result<Vec<u8>> {
        let at = side as usize * self.index.len() / 2 + slice * ENTRY_BYTES;
        let end_at = |at: usize| LE::read_u64(&self.index[at..]);
        let start = at.checked_sub(ENTRY_BYTES).map_or(0, end_at);
        let mut log = vec![0; (end_at(at) - start) as usize];
        (self.file.read_at(&mut log, start)).map_err(|error| failed(&self.path, error))?;
        match crc32fast::hash(&log) == LE::read_u32(&self.index[at + 8..]) {
            true => Ok(log),
            false => Err(discard(&self.path)),
        }
    }
}
