//! The list of a folder's files and their hashes, as `sha256sum -c` reads it.
//!
//! Whoever replaces a table keeps its line true. All other lines stay as they are, byte for byte.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};

use endbase_core::{Error, Result};
use sha2::{Digest, Sha256};

use super::lock::Lock;
use super::writing::{folder_of, is_taken, publish};

pub const MANIFEST: &str = "SHA256SUMS";

const DIGITS: usize = 64;

/// A folder's manifest, which no other writer changes meanwhile.
pub struct Manifest {
    folder: PathBuf,
    /// With their line ends.
    lines: Vec<Vec<u8>>,
    _lock: Lock,
}

/// The name in a line, and where its hash is. It reads `HASH  NAME`, `HASH *NAME`, and the
/// `SHA256 (NAME) = HASH` of BSD and of `sha256sum --tag`.
fn entry(line: &[u8]) -> Option<(&[u8], Range<usize>)> {
    let line = line.trim_ascii_end();
    let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let text = text.trim_ascii_start();
    let (name, start) = match text.strip_prefix(b"SHA256 (") {
        Some(rest) => {
            let name = rest[..rest.len().checked_sub(DIGITS)?].strip_suffix(b") = ")?;
            (name, line.len() - DIGITS)
        }
        None => {
            let name = text.get(DIGITS..)?.trim_ascii_start();
            (
                name.strip_prefix(b"*").unwrap_or(name),
                line.len() - text.len(),
            )
        }
    };
    let digits = start..start + DIGITS;
    let is_hash = line[digits.clone()].iter().all(u8::is_ascii_hexdigit);
    is_hash.then_some((name.strip_prefix(b"./").unwrap_or(name), digits))
}

fn lists(line: &[u8], name: &[u8]) -> bool {
    entry(line).is_some_and(|(listed, _)| listed == name)
}

/// The lines of the manifest in `folder`, of which there are none if it has no manifest.
fn read_lines(folder: &Path) -> Result<Vec<Vec<u8>>> {
    let path = folder.join(MANIFEST);
    let text = match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        text => text.map_err(|error| Error::from(error).at_path(&path))?,
    };
    if text.contains(&0) {
        let why = "it is not a list that sha256sum reads: save it as UTF-8, or move it away";
        return Err(Error::unavailable(why).at_path(&path));
    }
    Ok(text
        .split_inclusive(|&byte| byte == b'\n')
        .map(Vec::from)
        .collect())
}

/// Gives a finished table its name, and lists it if its folder has a manifest.
pub fn publish_table(finished: &Path, path: &Path) -> Result<()> {
    let failure = |error: io::Error| Error::from(error).at_path(path);
    let folder = folder_of(path);
    if read_lines(folder).unwrap_or_default().is_empty() {
        return publish(finished, path).map_err(failure);
    }
    let mut digest = Sha256::new();
    (File::open(finished).and_then(|mut file| io::copy(&mut file, &mut digest)))
        .map_err(failure)?;
    Manifest::lock(folder)?.install(finished, path, &format!("{:x}", digest.finalize()))
}

impl Manifest {
    /// Fails if `folder` has a file of the manifest's name that lines cannot be added to.
    pub fn check(folder: &Path) -> Result<()> {
        read_lines(folder).map(drop)
    }

    /// Waits for other writers, which hold it only for moments.
    pub fn lock(folder: &Path) -> Result<Self> {
        let lock = Lock::take(&folder.join(format!(".{MANIFEST}.lock")), || {});
        let lock = lock.map_err(|error| Error::from(error).at_path(folder).at("cannot write"))?;
        Ok(Self {
            folder: folder.to_owned(),
            lines: read_lines(folder)?,
            _lock: lock,
        })
    }

    /// Drops the lines of `.ebt` files that are gone. Those of Syzygy files may be the published
    /// list of a set that is still being downloaded.
    pub fn forget_deleted_tables(&mut self) {
        let is_gone = |name: &str| name.ends_with(".ebt") && !is_taken(&self.folder.join(name));
        self.lines.retain(|line| {
            !entry(line).is_some_and(|(name, _)| str::from_utf8(name).is_ok_and(is_gone))
        });
    }

    pub fn set(&mut self, name: &[u8], digest: &str) {
        let mut is_listed = false;
        for line in &mut self.lines {
            if let Some((_, digits)) = entry(line).filter(|(listed, _)| *listed == name) {
                line[digits].copy_from_slice(digest.as_bytes());
                is_listed = true;
            }
        }
        if !is_listed {
            if let Some(last) = self.lines.last_mut().filter(|it| !it.ends_with(b"\n")) {
                last.push(b'\n');
            }
            self.lines
                .push([digest.as_bytes(), b"  ", name, b"\n"].concat());
        }
    }

    /// Gives `finished`, whose hash is `digest`, the name `path` in this folder. A run that is
    /// killed on the way leaves the file unlisted, and never listed with another's hash.
    pub fn install(mut self, finished: &Path, path: &Path, digest: &str) -> Result<()> {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        if self.lines.iter().any(|line| lists(line, name)) {
            self.write_lines(|line| !lists(line, name))?;
        }
        publish(finished, path).map_err(|error| Error::from(error).at_path(path))?;
        self.set(name, digest);
        self.write()
    }

    /// Replaces the manifest in one step.
    pub fn write(&self) -> Result<()> {
        self.write_lines(|_| true)
    }

    fn write_lines(&self, keeps: impl Fn(&[u8]) -> bool) -> Result<()> {
        let path = self.folder.join(MANIFEST);
        let partial = self.folder.join(format!(".{MANIFEST}.copying"));
        let lines = self.lines.iter().filter(|line| keeps(line));
        let text: Vec<u8> = lines.flatten().copied().collect();
        let written = fs::write(&partial, text).and_then(|()| publish(&partial, &path));
        written.map_err(|error| Error::from(error).at_path(&path).at("cannot write"))
    }
}
