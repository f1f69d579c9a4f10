//! One table file that is served, and the items that the cache can hold of it.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use endbase_client::wire::Key;
use endbase_core::format::{
    Description, FileId, Header, PAGE_BYTES, Part, ReadAt, Stream, TableFile,
};
use endbase_core::{Error, ErrorKind, Layer, Result};
use endbase_folder::{CheckedFile, Checker, ContentId, OpenedFile, RegularFile, open_regular};
use nix::fcntl::{PosixFadviseAdvice, posix_fadvise};

use super::address_space::Room;
use super::lock;
use super::mapping::Mapping;
use super::metrics::Metrics;
use super::summaries::Summaries;

/// How long a failed read makes a file count as having just failed.
const WARINESS: Duration = Duration::from_secs(10);

/// A page, a guide, a part of one or a statistics section, as the cache knows it.
#[derive(Clone, Copy, Debug)]
pub(super) struct CacheItem {
    pub key: Key,
    pub part: Part,
    pub len: usize,
    pub layer: Layer,
    /// For a page or a part of an index, the guide without which it is of no use.
    pub guide: Option<Key>,
}

fn open_file(path: &Path) -> io::Result<RegularFile> {
    let file = open_regular(path)?;
    let _ = posix_fadvise(&*file, 0, 0, PosixFadviseAdvice::POSIX_FADV_RANDOM);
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
        let _ = posix_fadvise(&*file, offset, len, PosixFadviseAdvice::POSIX_FADV_DONTNEED);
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
    pub opened: CheckedFile,
    /// `None` once ejected.
    file: ArcSwapOption<Bytes>,
    /// A read has failed since the header was last looked at.
    is_suspect: AtomicBool,
    first_fault: OnceLock<Error>,
    last_failure: Mutex<Option<Instant>>,
    summaries: Summaries,
}

impl ServedFile {
    /// Reads the header, and nothing else. `identify` numbers the content.
    pub fn open(
        path: &Path,
        seals: &[&Path],
        checker: &Checker,
        cache_bytes: usize,
        identify: impl FnOnce(ContentId) -> FileId,
    ) -> Result<Self> {
        let file = open_file(path)?;
        let metadata = file.metadata()?;
        let opened = checker.admit(OpenedFile::read_header(path, &file, seals)?)?;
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
            last_failure: Mutex::default(),
            summaries: Summaries::default(),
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

    pub fn item_of(&self, key: Key) -> Option<CacheItem> {
        self.item(key.part(self.pages())?)
    }

    pub fn pages(&self) -> u64 {
        self.description.file_bytes().div_ceil(PAGE_BYTES as u64)
    }

    /// The header and the stream, if `part` is a head or a part of an index.
    fn parted_stream(&self, part: Part) -> Option<(&Header, &Stream)> {
        let Description::Ebt(header) = &self.description else {
            return None;
        };
        let mut streams = header.streams.iter();
        Some((header, streams.find(|it| it.parted_item(part).is_some())?))
    }

    fn read_from(&self, bytes: impl ReadAt, item: &CacheItem, more: u64) -> Result<Vec<u8>> {
        let Some((header, stream)) = self.parted_stream(item.part) else {
            return self.opened.read(&bytes, item.part, more);
        };
        let table = TableFile::with_header(bytes, header.clone());
        self.summaries.read(&table, stream, item.part, more)
    }

    /// How much of its index has still to be read before `item` can be, if it is a head.
    pub fn unsummarised_bytes(&self, item: &CacheItem) -> u64 {
        let head = matches!(item.part, Part::Head(_)).then(|| self.parted_stream(item.part));
        head.flatten()
            .map_or(0, |it| self.summaries.unread_bytes(it.1))
    }

    /// Reads a further piece of the index that the head `item` needs. It gives no bytes.
    pub fn read_piece(
        &self,
        item: &CacheItem,
        metrics: &Metrics,
        advance: &dyn Fn(),
    ) -> Result<Vec<u8>> {
        self.accounted(item, 0, metrics, advance, |bytes| {
            if let Some((header, stream)) = self.parted_stream(item.part) {
                let table = TableFile::with_header(bytes, header.clone());
                self.summaries.read_piece(&table, stream)?;
            }
            Ok(Vec::new())
        })
    }

    /// Reads and checks `item`, and the next `more` of its kind. It may hang for as long as the
    /// drive does, and calls `advance` as pieces arrive.
    pub fn read(
        &self,
        item: &CacheItem,
        more: u64,
        metrics: &Metrics,
        advance: &dyn Fn(),
    ) -> Result<Vec<u8>> {
        self.accounted(item, more, metrics, advance, |bytes| {
            self.read_from(bytes, item, more)
        })
    }

    fn accounted(
        &self,
        item: &CacheItem,
        more: u64,
        metrics: &Metrics,
        advance: &dyn Fn(),
        read: impl FnOnce(Reporting) -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let file = self.file.load_full().ok_or_else(|| self.ejected())?;
        let started = Instant::now();
        let unsummarised = self.unsummarised_bytes(item);
        let read = read(Reporting(&file, advance));
        metrics.reads.record(started.elapsed());
        let summarised = unsummarised - self.unsummarised_bytes(item);
        (metrics.bytes_read).add(summarised + read.as_ref().map_or(0, Vec::len) as u64);
        read.map_err(|error| {
            // Its seal has gone, and is made again.
            if error.kind() == ErrorKind::NotYet {
                return error;
            }
            if error.kind() == ErrorKind::CorruptTable {
                let whole = self
                    .parted_stream(item.part)
                    .map(|it| it.1.guide_item().part);
                let pages = self.opened.pages_of(whole.unwrap_or(item.part), more);
                forget_pages(&self.path, pages);
            }
            *lock(&self.last_failure) = Some(Instant::now());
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

    pub fn has_just_failed(&self) -> bool {
        lock(&self.last_failure).is_some_and(|when| when.elapsed() < WARINESS)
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
