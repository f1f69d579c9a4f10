//! Pages read from files with `pread`, and kept in private memory.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{OnceLock, PoisonError, RwLock};

use crate::Result;
use crate::format::{FileId, Header, PAGE_BYTES, PageSource, Payload, Stream, TableFile};

/// A guide that starts on a cache line, so that a model's rows do not straddle two.
struct AlignedGuide {
    bytes: Vec<u8>,
    start: usize,
}

impl AlignedGuide {
    fn new(guide: &[u8]) -> Self {
        let mut bytes = Vec::<u8>::with_capacity(guide.len() + 63);
        let start = bytes.as_ptr().addr().wrapping_neg() % 64;
        bytes.resize(start, 0);
        bytes.extend_from_slice(guide);
        Self { bytes, start }
    }
}

struct LocalFile {
    path: PathBuf,
    header: Header,
    /// The place of its page 0 if all files stood in a row.
    base: u64,
    guides: [[OnceLock<AlignedGuide>; 2]; 3],
}

type Slot = RwLock<Option<(u64, Box<Payload>)>>;

/// No descriptor stays open, so any number of files fit the limit and a drive can be unmounted.
pub(super) struct LocalPages {
    files: Vec<LocalFile>,
    /// Direct-mapped, and a power of two long. Tables that fit together never collide.
    slots: Box<[Slot]>,
}

impl LocalPages {
    /// File `n` of `files` is `FileId(n)`.
    pub(super) fn new(files: Vec<(PathBuf, Header)>, cache_bytes: usize) -> Self {
        let mut pages = 0u64;
        let files = files.into_iter().map(|(path, header)| {
            let base = pages;
            pages = pages.wrapping_add(header.page_count);
            LocalFile {
                path,
                header,
                base,
                guides: Default::default(),
            }
        });
        let files = files.collect();
        let allowed = 1 << (cache_bytes / PAGE_BYTES).max(1).ilog2();
        let slots = (0..pages.min(allowed).next_power_of_two())
            .map(|_| Slot::default())
            .collect();
        Self { files, slots }
    }

    pub(super) fn files(&self) -> impl Iterator<Item = (&PathBuf, &Header)> {
        self.files.iter().map(|file| (&file.path, &file.header))
    }

    /// Opens the file for `read`, and names it in any error.
    #[cold]
    pub(super) fn read<R>(
        &self,
        id: FileId,
        read: impl FnOnce(&TableFile) -> Result<R>,
    ) -> Result<R> {
        let file = &self.files[id.0 as usize];
        let opened = File::open(&file.path).map_err(Into::into);
        opened
            .and_then(|opened| read(&TableFile::with_header(opened, file.header.clone())))
            .map_err(|error| error.at(file.path.display()))
    }
}

impl PageSource for LocalPages {
    #[inline]
    fn with_guide<R>(&self, stream: &Stream, mut read: impl FnMut(&[u8]) -> R) -> Result<R> {
        let known =
            &self.files[stream.file.0 as usize].guides[stream.layer as usize][stream.side as usize];
        let guide = match known.get() {
            Some(guide) => guide,
            None => {
                let bytes = self.read(stream.file, |table| {
                    table
                        .read_extent(stream.guide)
                        .map_err(|error| error.at(stream))
                })?;
                known.get_or_init(|| AlignedGuide::new(&bytes))
            }
        };
        Ok(read(&guide.bytes[guide.start..]))
    }

    #[inline]
    fn with_page<R>(
        &self,
        stream: &Stream,
        number: u64,
        mut read: impl FnMut(&Payload) -> R,
    ) -> Result<R> {
        let key = self.files[stream.file.0 as usize].base.wrapping_add(number);
        let slot = &self.slots[key as usize & (self.slots.len() - 1)];
        if let Some((held, payload)) = &*slot.read().unwrap_or_else(PoisonError::into_inner)
            && *held == key
        {
            return Ok(read(payload));
        }
        let payload = self.read(stream.file, |table| {
            table
                .read_page(number)
                .map(Box::new)
                .map_err(|error| error.at(stream))
        })?;
        let result = read(&payload);
        *slot.write().unwrap_or_else(PoisonError::into_inner) = Some((key, payload));
        Ok(result)
    }
}
