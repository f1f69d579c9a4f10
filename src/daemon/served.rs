//! One table file that is served, and the items that the cache can hold of it.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Instant;

use arc_swap::ArcSwapOption;
use nix::fcntl::{PosixFadviseAdvice, posix_fadvise};
use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};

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

/// A file's share of the address space. Under `ulimit -v`, mappings that took all of it would leave
/// none for memory, and the next allocation would end the process.
struct Room(u64);

static ROOM_TAKEN: AtomicU64 = AtomicU64::new(0);

impl Room {
    fn take(len: u64, cache_bytes: usize) -> Option<Self> {
        let limit = getrlimit(Resource::RLIMIT_AS).map_or(RLIM_INFINITY, |limits| limits.0);
        let allowed = limit.saturating_sub(cache_bytes as u64) / 8;
        let add = |taken: u64| taken.checked_add(len).filter(|&sum| sum <= allowed);
        ROOM_TAKEN
            .fetch_update(Relaxed, Relaxed, add)
            .ok()
            .map(|_| Self(len))
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        ROOM_TAKEN.fetch_sub(self.0, Relaxed);
    }
}

/// Tells of each piece that has arrived.
struct Reporting<'a>(&'a Bytes, &'a dyn Fn());

impl ReadAt for Reporting<'_> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.0.read_at(buffer, offset).inspect(|()| self.1())
    }

    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }
}

/// A file's bytes, from its mapping. When that fails, `pread` takes over, since it names the cause,
/// and the file is mapped again after a read succeeds.
pub(super) struct Bytes {
    path: PathBuf,
    len: u64,
    mapping: ArcSwapOption<Mapping>,
    room: Option<Room>,
}

impl Bytes {
    /// Some file systems cannot map, and then `pread` does it all.
    fn map(&self, file: &File) {
        let mapping = self
            .room
            .as_ref()
            .and_then(|_| Mapping::new(file, self.len).ok());
        self.mapping.store(mapping.map(Arc::new));
    }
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
        self.map(&file);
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
    /// The limit on the address space leaves none to map it.
    pub lacks_room: bool,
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
        cache_bytes: usize,
        identify: impl FnOnce(ContentId) -> FileId,
    ) -> Result<Self> {
        let file = open_file(path)?;
        let metadata = file.metadata()?;
        let opened = OpenedFile::read_header(path, &file, seals)?;
        if metadata.len() / PAGE_BYTES as u64 > Key::PAGE_LIMIT {
            return Err(Error::unavailable("a file of 16 TiB is too large to serve"));
        }
        let bytes = Bytes {
            path: path.to_owned(),
            len: metadata.len(),
            mapping: ArcSwapOption::empty(),
            room: Room::take(metadata.len(), cache_bytes),
        };
        bytes.map(&file);
        Ok(Self {
            id: identify(opened.content_id()),
            path: path.to_owned(),
            device: metadata.dev(),
            lacks_room: bytes.room.is_none(),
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
    /// long as the drive does, and calls `advance` as pieces arrive.
    pub fn read(
        &self,
        item: &CacheItem,
        more: u64,
        metrics: &Metrics,
        advance: &dyn Fn(),
    ) -> Result<Vec<u8>> {
        let file = self.file.load_full().ok_or_else(|| self.ejected())?;
        let started = Instant::now();
        let read = self
            .opened
            .read(&Reporting(&file, advance), item.part, more);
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
