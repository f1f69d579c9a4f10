//! One table file that is served, and the items that the cache can hold of it.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Instant;

use arc_swap::ArcSwapOption;
use nix::fcntl::{PosixFadviseAdvice, posix_fadvise};

use super::mapping::Mapping;
use super::metrics::Metrics;
use crate::format::{
    ContentId, Description, FileId, OpenedFile, PAGE_BYTES, Part, ReadAt, open_regular,
};
use crate::wire::Key;
use crate::{Error, ErrorKind, Layer, Result};

/// A page, a guide or a statistics section, as the cache knows it.
#[derive(Clone, Copy, Debug)]
pub(super) struct CacheItem {
    pub key: Key,
    pub part: Part,
    pub len: usize,
    pub layer: Layer,
    /// For a page, the guide without which it is of no use.
    pub guide: Option<Key>,
}

fn open_file(path: &Path) -> io::Result<File> {
    let file = open_regular(path)?;
    let _ = posix_fadvise(&file, 0, 0, PosixFadviseAdvice::POSIX_FADV_RANDOM);
    Ok(file)
}

/// Has the kernel forget its copy of these pages, which may be all that is wrong with them.
pub(super) fn forget_pages(path: &Path, pages: Range<u64>) {
    // The kernel drops only whole folios, which may be this large.
    const FOLIO_PAGES: u64 = 512;
    let first = pages.start / FOLIO_PAGES * FOLIO_PAGES;
    let count = pages.end.next_multiple_of(FOLIO_PAGES) - first;
    let [offset, len] = [first, count].map(|pages| (pages * PAGE_BYTES as u64) as _);
    if let Ok(file) = open_file(path) {
        let _ = posix_fadvise(file, offset, len, PosixFadviseAdvice::POSIX_FADV_DONTNEED);
    }
}

/// A file's bytes, from its mapping. When that fails, `pread` takes over, since it names the cause,
/// and the file is mapped again after a read succeeds.
pub(super) struct Bytes {
    path: PathBuf,
    len: u64,
    mapping: ArcSwapOption<Mapping>,
}

impl ReadAt for Bytes {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        if let Some(mapping) = self.mapping.load_full() {
            match mapping.copy(buffer, offset) {
                Ok(()) => return Ok(()),
                Err(_) => self.mapping.store(None),
            }
        }
        let file = open_file(&self.path)?;
        file.read_exact_at(buffer, offset)?;
        let mapping = Mapping::new(&file, self.len).ok();
        self.mapping.store(mapping.map(Arc::new));
        Ok(())
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.len)
    }
}

pub(super) struct ServedFile {
    pub id: FileId,
    pub path: PathBuf,
    pub device: u64,
    pub description: Description,
    pub opened: OpenedFile,
    /// `None` once ejected.
    file: ArcSwapOption<Bytes>,
    /// A read has failed since the header was last looked at.
    is_suspect: AtomicBool,
    first_fault: OnceLock<Error>,
}

impl ServedFile {
    /// Reads the header, and nothing else. `identify` numbers the content.
    pub fn open(
        path: &Path,
        seals: &[&Path],
        identify: impl FnOnce(ContentId) -> FileId,
    ) -> Result<Self> {
        let file = open_file(path)?;
        let metadata = file.metadata()?;
        // Some file systems cannot map, and a small machine may lack the address space.
        let mapping = Mapping::new(&file, metadata.len()).ok();
        let opened = OpenedFile::read_header(path, &file, seals)?;
        if metadata.len() / PAGE_BYTES as u64 > Key::PAGE_LIMIT {
            return Err(Error::unavailable("a file of 16 TiB is too large to serve"));
        }
        let bytes = Bytes {
            path: path.to_owned(),
            len: metadata.len(),
            mapping: ArcSwapOption::from_pointee(mapping),
        };
        Ok(Self {
            id: identify(opened.content_id()),
            path: path.to_owned(),
            device: metadata.dev(),
            file: ArcSwapOption::from_pointee(bytes),
            description: opened.description(),
            opened,
            is_suspect: AtomicBool::new(false),
            first_fault: OnceLock::new(),
        })
    }

    /// The item that `part` is, if this file has it.
    pub fn item(&self, part: Part) -> Option<CacheItem> {
        let (item, layer, guide) = self.description.find(self.id, part)?;
        Some(CacheItem {
            key: Key::new(self.id, part),
            part,
            len: item.len,
            layer,
            guide: guide.map(|guide| Key::new(self.id, guide)),
        })
    }

    /// Reads and checks `item`, and if that is a page, the next `more` pages. It may hang for as
    /// long as the drive does.
    pub fn read(&self, item: &CacheItem, more: u64, metrics: &Metrics) -> Result<Vec<u8>> {
        let file = self.file.load_full().ok_or_else(|| self.ejected())?;
        let started = Instant::now();
        let read = self.opened.read(&*file, item.part, more);
        metrics.reads.record(started.elapsed());
        metrics.bytes_read.add(item.len as u64 * (1 + more));
        read.map_err(|error| {
            if error.kind() == ErrorKind::CorruptTable {
                forget_pages(&self.path, self.opened.pages_of(item.part, more));
            }
            self.is_suspect.store(true, Relaxed);
            self.fault(error, metrics)
        })
    }

    /// Names the file in `error`, counts it, and logs the first.
    pub fn fault(&self, error: Error, metrics: &Metrics) -> Error {
        let is_first = self.first_fault.set(error.clone()).is_ok();
        let error = error.at_path(&self.path);
        metrics.count_fault(&error);
        if is_first {
            log::error!("{error} (further faults of this file are only counted)");
        }
        error
    }

    pub fn first_fault(&self) -> Option<&Error> {
        self.first_fault.get()
    }

    pub fn take_suspicion(&self) -> bool {
        self.is_suspect.swap(false, Relaxed)
    }

    /// Lets go of the file. It is closed once the result can no longer be upgraded.
    pub fn close(&self) -> Weak<Bytes> {
        let file = self.file.swap(None);
        file.as_ref().map_or_else(Weak::new, Arc::downgrade)
    }

    pub fn ejected(&self) -> Error {
        Error::unavailable("ejected: `endbase eject --undo` serves it again").at_path(&self.path)
    }
}
