//! Pages read from files with `pread`, and kept in private memory.

use std::fs::File;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{OnceLock, PoisonError, RwLock};

use crate::format::{
    FileId, Identity, Item, OpenedFile, PAGE_BYTES, PageSource, Part, Racy, open_regular,
};
use crate::{Error, Result};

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
    opened: OpenedFile,
    held: Option<File>,
    /// The place of its page 0 if all files stood in a row.
    base: u64,
    guides: [OnceLock<AlignedGuide>; 8],
}

type Slot = RwLock<Option<(u64, Vec<u8>)>>;

/// Unless they are held, no descriptor stays open, so any number of files fit the limit and a drive can be unmounted.
pub(crate) struct LocalPages {
    files: Vec<LocalFile>,
    /// Direct-mapped, and a power of two long. Tables that fit together never collide.
    slots: Box<[Slot]>,
    has_met_change: AtomicBool,
}

impl LocalPages {
    /// File `n` of `files` is `FileId(n)`.
    pub(super) fn new(files: Vec<OpenedFile>, cache_bytes: usize) -> Self {
        let mut pages = 0u64;
        let files = files.into_iter().map(|opened| {
            let base = pages;
            pages = pages.wrapping_add(
                opened
                    .description()
                    .file_bytes()
                    .div_ceil(PAGE_BYTES as u64),
            );
            LocalFile {
                opened,
                held: None,
                base,
                guides: Default::default(),
            }
        });
        let files = files.collect();
        let allowed = 1 << (cache_bytes / PAGE_BYTES).max(1).ilog2();
        let slots = (0..pages.min(allowed).next_power_of_two())
            .map(|_| Slot::default())
            .collect();
        Self {
            files,
            slots,
            has_met_change: AtomicBool::new(false),
        }
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &OpenedFile> {
        self.files.iter().map(|file| &file.opened)
    }

    /// Keeps each file open. It fails if one has changed since its header was read.
    pub(super) fn hold(&mut self) -> Result<()> {
        for LocalFile { opened, held, .. } in &mut self.files {
            let open = || {
                let file = open_regular(&opened.path)?;
                match Identity::from(&file.metadata()?) == opened.identity {
                    true => Ok(file),
                    false => Err(Error::unavailable("the file keeps changing")),
                }
            };
            *held = Some(open().map_err(|error| error.at_path(&opened.path))?);
        }
        Ok(())
    }

    /// Whether a read has failed because another file stands under the name.
    pub(super) fn has_met_change(&self) -> bool {
        self.has_met_change.load(Relaxed)
    }

    /// Frees the pages.
    pub(super) fn forget(&self) {
        for slot in &self.slots {
            *slot.write().unwrap_or_else(PoisonError::into_inner) = None;
        }
    }

    #[cold]
    pub(super) fn read(&self, file: FileId, part: Part) -> Result<Vec<u8>> {
        let LocalFile { opened, held, .. } = &self.files[file.0 as usize];
        let read = || match held {
            Some(file) => opened.read(file, part, 0),
            None => opened.read(&open_regular(&opened.path)?, part, 0),
        };
        read().map_err(|error| {
            if Identity::of(&opened.path).is_ok_and(|now| now != opened.identity) {
                self.has_met_change.store(true, Relaxed);
            }
            error.at_path(&opened.path).in_ending(opened.ending())
        })
    }
}

impl PageSource for LocalPages {
    #[inline(always)]
    fn with_item<R>(&self, item: Item, mut read: impl FnMut(Racy) -> R) -> Result<R> {
        let file = &self.files[item.file.0 as usize];
        match item.part {
            Part::Guide(number) => {
                let known = &file.guides[usize::from(number) % file.guides.len()];
                let guide = match known.get() {
                    Some(guide) => guide,
                    None => {
                        let bytes = self.read(item.file, item.part)?;
                        known.get_or_init(|| AlignedGuide::new(&bytes))
                    }
                };
                Ok(read(Racy::from(&guide.bytes[guide.start..])))
            }
            Part::Page(number) => {
                let key = file.base.wrapping_add(number);
                let slot = &self.slots[key as usize & (self.slots.len() - 1)];
                if let Some((held, page)) = &*slot.read().unwrap_or_else(PoisonError::into_inner)
                    && *held == key
                {
                    return Ok(read(Racy::from(page)));
                }
                let page = self.read(item.file, item.part)?;
                let result = read(Racy::from(&page));
                *slot.write().unwrap_or_else(PoisonError::into_inner) = Some((key, page));
                Ok(result)
            }
            Part::Statistics(_) => Ok(read(Racy::from(&self.read(item.file, item.part)?))),
        }
    }
}
