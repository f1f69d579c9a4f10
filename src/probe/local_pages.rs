//! Pages read from files with `pread`, and kept in private memory.

use std::path::{Path, PathBuf};
use std::sync::{OnceLock, PoisonError, RwLock};

use crate::Result;
use crate::format::{Description, FileId, Item, PAGE_BYTES, PageSource, Part, Racy, open_regular};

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
    description: Description,
    /// The place of its page 0 if all files stood in a row.
    base: u64,
    guides: [OnceLock<AlignedGuide>; 8],
}

type Slot = RwLock<Option<(u64, Vec<u8>)>>;

/// No descriptor stays open, so any number of files fit the limit and a drive can be unmounted.
pub(crate) struct LocalPages {
    files: Vec<LocalFile>,
    /// Direct-mapped, and a power of two long. Tables that fit together never collide.
    slots: Box<[Slot]>,
}

impl LocalPages {
    /// File `n` of `files` is `FileId(n)`.
    pub(super) fn new(files: Vec<(PathBuf, Description)>, cache_bytes: usize) -> Self {
        let mut pages = 0u64;
        let files = files.into_iter().map(|(path, description)| {
            let base = pages;
            pages = pages.wrapping_add(description.file_bytes().div_ceil(PAGE_BYTES as u64));
            LocalFile {
                path,
                description,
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

    pub(super) fn files(&self) -> impl Iterator<Item = (&Path, &Description)> {
        (self.files.iter()).map(|file| (file.path.as_path(), &file.description))
    }

    #[cold]
    pub(super) fn read(&self, file: FileId, part: Part) -> Result<Vec<u8>> {
        let file = &self.files[file.0 as usize];
        let opened = open_regular(&file.path).map_err(Into::into);
        let read = opened.and_then(|opened| file.description.read_part(&opened, part, 0));
        read.map_err(|error| {
            error
                .at_path(&file.path)
                .in_ending(file.description.ending())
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
