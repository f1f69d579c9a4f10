//! Writing one file of a copy.

use std::fs::{self, File};
use std::io::{BufWriter, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use endbase::folder::{Format, OpenedFile, RegularFile, Sealing, seal_name};
use endbase::format::syzygy::SyzygyTable;
use endbase::format::{PAGE_BYTES, TableFile};
use endbase::writing::{Workshop, publish};
use endbase::{Error, Layers, Result};
use sha2::{Digest, Sha256};

use super::image::{self, Image};
use crate::cli::terminal;

/// Reads a table from the drive, not from the kernel's cache, checks all of it, and gives its
/// SHA-256.
pub fn checked_digest(path: &Path) -> Result<String> {
    let file = OpenedFile::open(path, &[])?;
    let advice = nix::fcntl::PosixFadviseAdvice::POSIX_FADV_DONTNEED;
    let _ = nix::fcntl::posix_fadvise(File::open(path)?, 0, 0, advice);
    let label = format_args!("Checking {}", file.ending());
    let (bar, mut digest) = (
        terminal::progress(label, file.description().file_bytes()),
        Sha256::new(),
    );
    let mut add = |bytes: &[u8]| {
        bar.inc(bytes.len() as u64);
        digest.update(bytes);
    };
    match file.format {
        Format::Ebt(_) => image::each_checked_page(path, add)?,
        Format::Syzygy(_) => Sealing::open(path)?.check(|_, bytes| {
            add(bytes);
            Ok(())
        })?,
    }
    Ok(format!("{:x}", digest.finalize()))
}

pub enum Content {
    Ebt(Image),
    /// A file that is copied byte for byte.
    Syzygy(PathBuf, SyzygyTable),
}

pub struct Job {
    pub name: String,
    pub content: Content,
}

impl Job {
    pub fn layers(&self) -> Layers {
        match &self.content {
            Content::Ebt(image) => image.header().layers(),
            Content::Syzygy(_, table) => table.layer.into(),
        }
    }

    pub fn file_bytes(&self) -> u64 {
        match &self.content {
            Content::Ebt(image) => image.header().file_bytes(),
            Content::Syzygy(_, table) => table.file_bytes,
        }
    }

    /// Hidden, and not named like a table, so that no reader takes it for one.
    pub fn partial_path(&self, target: &Path) -> PathBuf {
        target.join(format!(".{}.copying", self.name))
    }

    /// Gives the file's hash, and how many of its bytes an earlier run had written.
    pub fn run(&self, target: &Path, workshop: &Workshop) -> Result<(String, u64)> {
        let (partial, path) = (self.partial_path(target), target.join(&self.name));
        let unwritable = |error: std::io::Error| {
            Error::from(error).at(format_args!("cannot write {}", path.display()))
        };
        let mut options = File::options();
        let file = options
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&partial);
        let file = file.map_err(unwritable)?;
        let resumed = match &self.content {
            Content::Ebt(image) => self.write_pages(image, &file, unwritable)?,
            Content::Syzygy(source, _) => {
                self.write_bytes(source, &file, unwritable)
                    .inspect_err(|error| {
                        if error.kind() == endbase::ErrorKind::CorruptTable {
                            let _ = fs::remove_file(&partial);
                        }
                    })?
            }
        };
        file.sync_all().map_err(unwritable)?;
        let digest = checked_digest(&partial).map_err(|error| {
            error.at(format_args!(
                "{} does not read back as it was written",
                path.display()
            ))
        })?;
        if let Content::Syzygy(..) = self.content {
            // First, so that the file is never served without it.
            let seal = target.join(seal_name(self.name.as_ref()));
            Sealing::open(&partial)?.seal(&seal, workshop, |_| {})?;
        }
        publish(&partial, &path).map_err(unwritable)?;
        Ok((digest, resumed))
    }

    fn progress(&self, bytes: u64) -> indicatif::ProgressBar {
        terminal::progress(format_args!("Copying {}", self.name), bytes)
    }

    fn write_pages(
        &self,
        image: &Image,
        mut file: &File,
        unwritable: impl Fn(std::io::Error) -> Error,
    ) -> Result<u64> {
        // A page's checksum covers its file's content ID, so another table's pages never count.
        let (header, mut pages) = (image.header(), 0);
        let _ = TableFile::with_header(RegularFile(file), header.clone())
            .each_page(0..header.page_count, |_, payload| {
                payload.map(|_| pages += 1)
            });
        let resumed = pages * PAGE_BYTES as u64;
        file.set_len(resumed).map_err(&unwritable)?;
        file.seek(SeekFrom::Start(resumed)).map_err(&unwritable)?;
        let bar = self.progress(self.file_bytes() - resumed);
        let mut out = BufWriter::with_capacity(1 << 20, file);
        image.write_from(pages, |page| {
            bar.inc(page.len() as u64);
            out.write_all(page).map_err(&unwritable)
        })?;
        out.flush().map_err(unwritable)?;
        Ok(resumed)
    }

    /// The source is read whole, since only that checks it. What is there already is not written.
    fn write_bytes(
        &self,
        source: &Path,
        file: &File,
        unwritable: impl Fn(std::io::Error) -> Error,
    ) -> Result<u64> {
        let (bar, mut resumed, mut there) = (self.progress(self.file_bytes()), 0, Vec::new());
        let mut write_failure = None;
        let checked = Sealing::open(source).and_then(|sealing| {
            sealing.check(|offset, bytes| {
                there.resize(bytes.len(), 0);
                bar.inc(bytes.len() as u64);
                if resumed == offset
                    && file.read_exact_at(&mut there, offset).is_ok()
                    && there == bytes
                {
                    resumed += bytes.len() as u64;
                    return Ok(());
                }
                let written = file.write_all_at(bytes, offset).map_err(&unwritable);
                written.inspect_err(|error| write_failure = Some(error.clone()))
            })
        });
        checked.map_err(|error| write_failure.unwrap_or_else(|| error.at_path(source)))?;
        file.set_len(self.file_bytes()).map_err(unwritable)?;
        Ok(resumed)
    }
}
