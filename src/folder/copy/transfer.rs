//! Writing one file of a copy.

use std::fs::{self, File};
use std::io::{BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use endbase_core::format::syzygy::SyzygyTable;
use endbase_core::format::{PAGE_BYTES, ReadAt, TableFile};
use endbase_core::{Error, ErrorKind, Layers, Result};

use super::image::Image;
use super::{CopyEvent, OnCopyEvent, check};
use crate::manifest::Manifest;
use crate::writing::{Workshop, set_aside};
use crate::{RegularFile, Sealing, seal_name};

pub(super) enum Content {
    Ebt(Image),
    /// A file that is copied byte for byte.
    Syzygy(PathBuf, SyzygyTable),
}

pub(super) struct Transfer {
    pub name: String,
    /// Whether the name belongs to a file that cannot be read as a table, and has to be kept.
    pub displaces: bool,
    pub content: Content,
}

/// Where the file `name` is written. It is hidden, and not named like a table, so that no reader
/// takes it for one.
pub(super) fn partial_path(target: &Path, name: &str) -> PathBuf {
    target.join(format!(".{name}.copying"))
}

impl Transfer {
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

    /// Writes the file, reads it back, gives it its name and lists it.
    pub fn run(&self, target: &Path, workshop: &Workshop, hear: OnCopyEvent) -> Result<()> {
        let (partial, path) = (partial_path(target, &self.name), target.join(&self.name));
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
            Content::Ebt(image) => self.write_pages(image, &file, hear, unwritable)?,
            Content::Syzygy(source, _) => self
                .write_bytes(source, &file, hear, unwritable)
                .inspect_err(|error| {
                    if error.kind() == ErrorKind::CorruptTable {
                        let _ = fs::remove_file(&partial);
                    }
                })?,
        };
        file.sync_all().map_err(unwritable)?;
        let digest = check(&partial, &self.name, hear).map_err(|error| {
            error.at(format_args!(
                "{} does not read back as it was written",
                path.display()
            ))
        })?;
        if self.displaces {
            let aside = set_aside(&path).map_err(unwritable)?;
            hear(CopyEvent::SetAside {
                path: &path,
                aside: &aside,
            });
        }
        if let Content::Syzygy(..) = self.content {
            // First, so that the file is never served without it.
            let seal = target.join(seal_name(self.name.as_ref()));
            Sealing::open(&partial)?.seal(&seal, workshop, |_| {})?;
        }
        Manifest::lock(target)?.install(&partial, &path, &digest)?;
        hear(CopyEvent::Copied {
            name: &self.name,
            layers: self.layers(),
            bytes: self.file_bytes(),
            resumed,
        });
        Ok(())
    }

    fn announce(&self, bytes: u64, hear: OnCopyEvent) {
        let name = &self.name;
        hear(CopyEvent::Writing { name, bytes });
    }

    fn write_pages(
        &self,
        image: &Image,
        mut file: &File,
        hear: OnCopyEvent,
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
        self.announce(self.file_bytes() - resumed, hear);
        let mut out = BufWriter::with_capacity(1 << 20, file);
        image.write_from(pages, |page| {
            hear(CopyEvent::Advanced(page.len() as u64));
            out.write_all(page).map_err(&unwritable)
        })?;
        out.flush().map_err(unwritable)?;
        Ok(resumed)
    }

    /// The source is read whole, since only that checks it. What is there already is not written.
    fn write_bytes(
        &self,
        source: &Path,
        mut file: &File,
        hear: OnCopyEvent,
        unwritable: impl Fn(std::io::Error) -> Error,
    ) -> Result<u64> {
        self.announce(self.file_bytes(), hear);
        let (mut resumed, mut there) = (0, Vec::new());
        let mut write_failure = None;
        let checked = Sealing::open(source).and_then(|sealing| {
            sealing.check(|offset, bytes| {
                there.resize(bytes.len(), 0);
                hear(CopyEvent::Advanced(bytes.len() as u64));
                if resumed == offset
                    && RegularFile(file).read_at(&mut there, offset).is_ok()
                    && there == bytes
                {
                    resumed += bytes.len() as u64;
                    return Ok(());
                }
                let written =
                    (file.seek(SeekFrom::Start(offset))).and_then(|_| file.write_all(bytes));
                let written = written.map_err(&unwritable);
                written.inspect_err(|error| write_failure = Some(error.clone()))
            })
        });
        checked.map_err(|error| write_failure.unwrap_or_else(|| error.at_path(source)))?;
        file.set_len(self.file_bytes()).map_err(unwritable)?;
        Ok(resumed)
    }
}
