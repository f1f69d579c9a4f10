//! One open table file, and the items that the cache can hold of it.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Instant;

use arc_swap::ArcSwapOption;
use nix::fcntl::{PosixFadviseAdvice, posix_fadvise};

use super::mapping::Mapping;
use super::metrics::Metrics;
use super::unavailable;
use crate::format::{Extent, FileId, Header, PAGE_BYTES, PAYLOAD_BYTES, ReadAt, Stream, TableFile};
use crate::wire::Key;
use crate::{Error, ErrorKind, Layer, Result};

/// A page, a guide or a statistics section.
#[derive(Clone, Copy, Debug)]
pub(super) struct Item {
    pub key: Key,
    pub extent: Extent,
    pub layer: Layer,
    /// For a page, the guide without which it is of no use.
    pub guide: Option<Key>,
}

impl Item {
    pub fn guide(stream: &Stream) -> Self {
        Self {
            key: Key::guide(stream),
            extent: stream.guide,
            layer: stream.layer,
            guide: None,
        }
    }

    pub fn page(stream: &Stream, number: u64) -> Self {
        let len = PAYLOAD_BYTES as u64;
        let offset = number * len;
        Self {
            key: Key::page(stream.file, number),
            extent: Extent { offset, len },
            layer: stream.layer,
            guide: Some(Key::guide(stream)),
        }
    }

    pub fn bytes(&self) -> usize {
        self.extent.len as usize
    }
}

fn open_file(path: &Path) -> io::Result<File> {
    // Without O_NONBLOCK, a FIFO under a table's name would block the open for ever.
    let flags = nix::libc::O_NONBLOCK;
    let file = File::options().read(true).custom_flags(flags).open(path)?;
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

pub(super) struct Table {
    pub id: FileId,
    pub path: PathBuf,
    pub device: u64,
    pub header: Header,
    /// `None` once ejected.
    file: ArcSwapOption<TableFile<Bytes>>,
    /// A read has failed since the header was last looked at.
    is_suspect: AtomicBool,
    first_fault: OnceLock<Error>,
}

impl Table {
    /// Reads the header, and nothing else. `identify` numbers the content.
    pub fn open(path: &Path, identify: impl FnOnce(&Header) -> FileId) -> Result<Self> {
        let file = open_file(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(Error::corrupt("not a regular file"));
        }
        // Some file systems cannot map, and a small machine may lack the address space.
        let mapping = Mapping::new(&file, metadata.len()).ok();
        let mut header = TableFile::new(file, FileId(0))?.header().clone();
        if header.page_count > Key::PAGE_LIMIT {
            return Err(unavailable("a file of 16 TiB is too large to serve"));
        }
        let id = identify(&header);
        header
            .streams
            .iter_mut()
            .for_each(|stream| stream.file = id);
        let bytes = Bytes {
            path: path.to_owned(),
            len: metadata.len(),
            mapping: ArcSwapOption::from_pointee(mapping),
        };
        Ok(Self {
            id,
            path: path.to_owned(),
            device: metadata.dev(),
            file: ArcSwapOption::from_pointee(TableFile::with_header(bytes, header.clone())),
            header,
            is_suspect: AtomicBool::new(false),
            first_fault: OnceLock::new(),
        })
    }

    /// What `key` names in this file, if anything.
    pub fn item(&self, key: Key) -> Option<Item> {
        let of_stream = |stream: &Stream| match stream.pages().contains(&key.item()) {
            true => Some(Item::page(stream, key.item())),
            false => (key == Key::guide(stream)).then(|| Item::guide(stream)),
        };
        self.header.streams.iter().find_map(of_stream).or_else(|| {
            let mut sections = self.header.statistics.iter();
            let section = sections.find(|it| key == Key::statistics(self.id, it.layer))?;
            Some(Item {
                key,
                extent: section.extent,
                layer: section.layer,
                guide: None,
            })
        })
    }

    /// Reads and checks. It may hang for as long as the drive does.
    pub fn read(&self, extent: Extent, metrics: &Metrics) -> Result<Vec<u8>> {
        let file = self.file.load_full().ok_or_else(|| self.ejected())?;
        let started = Instant::now();
        let read = file.read_extent(extent);
        metrics.reads.record(started.elapsed());
        metrics.bytes_read.add(extent.len);
        read.map_err(|error| {
            if error.kind() == ErrorKind::CorruptTable {
                forget_pages(&self.path, extent.pages());
            }
            self.is_suspect.store(true, Relaxed);
            self.fault(error, metrics)
        })
    }

    /// Names the file in `error`, counts it, and logs the first.
    pub fn fault(&self, error: Error, metrics: &Metrics) -> Error {
        let is_first = self.first_fault.set(error.clone()).is_ok();
        let error = error.at(self.path.display());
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
    pub fn close(&self) -> Weak<TableFile<Bytes>> {
        let file = self.file.swap(None);
        file.as_ref().map_or_else(Weak::new, Arc::downgrade)
    }

    pub fn ejected(&self) -> Error {
        unavailable("ejected: `endbase eject --undo` serves it again").at(self.path.display())
    }
}
