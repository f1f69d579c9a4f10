//! Pages read from files with `pread`, and kept in private memory.

use std::cell::Cell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{OnceLock, PoisonError, RwLock};
use std::time::Instant;

use endbase_core::format::{FileId, Item, PAGE_BYTES, PageSource, Part, Racy};
use endbase_core::{Error, ErrorKind, Result};

use super::local_guides::{Home, LocalGuides};
use super::{CheckWait, CheckedFile, Identity, RegularFile, open_regular};

/// Less would have a probe of six pieces read its model each time.
const LEAST_GUIDE_ROOM: usize = 16 << 20;

struct LocalFile {
    opened: CheckedFile,
    held: Option<RegularFile>,
    was_refused: bool,
    /// The place of its page 0 if all files stood in a row.
    base: u64,
    guides: [Home; 8],
    /// Only a file with regions needs the room.
    networks: OnceLock<Box<[Home; 64]>>,
}

impl LocalFile {
    #[inline(always)]
    fn home(&self, part: Part) -> &Home {
        let networks = || Box::new([const { Home::new() }; 64]);
        match part {
            Part::Guide(number) => &self.guides[usize::from(number) % 8],
            Part::Network(number) => &self.networks.get_or_init(networks)[usize::from(number)],
            _ => unreachable!("only guides and networks have homes"),
        }
    }
}

type Slot = RwLock<Option<(u64, Vec<u8>)>>;

/// Unless they are held, no descriptor stays open, so any number of files fit the limit and a drive can be unmounted.
pub(crate) struct LocalPages {
    files: Vec<LocalFile>,
    guides: LocalGuides,
    /// Direct-mapped. Tables that fit together never collide.
    slots: Box<[Slot]>,
    /// One less than the power of two that their number rounds up to.
    mask: usize,
    has_met_change: AtomicBool,
}

impl LocalPages {
    /// File `n` of `files` is `FileId(n)`. Guides take up to half of `cache_bytes`.
    pub(super) fn new(files: Vec<CheckedFile>, cache_bytes: usize) -> Self {
        let guide_bytes = files.iter().map(|it| it.description().guide_bytes());
        let guide_bytes = guide_bytes.fold(0, usize::saturating_add);
        let guide_room = guide_bytes.min((cache_bytes / 2).max(LEAST_GUIDE_ROOM));
        let page_room = cache_bytes - guide_room.min(cache_bytes / 2);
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
                was_refused: opened.refusal().is_some(),
                opened,
                held: None,
                base,
                guides: Default::default(),
                networks: OnceLock::new(),
            }
        });
        let files = files.collect();
        let slots = pages.min((page_room / PAGE_BYTES) as u64).max(1) as usize;
        Self {
            files,
            guides: LocalGuides::new(guide_bytes, guide_room),
            slots: (0..slots).map(|_| Slot::default()).collect(),
            mask: slots.next_power_of_two() - 1,
            has_met_change: AtomicBool::new(false),
        }
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &CheckedFile> {
        self.files.iter().map(|file| &file.opened)
    }

    /// Keeps each file open, and each guide. It fails if a file has changed since its header was read.
    pub(super) fn hold(&mut self) -> Result<()> {
        self.guides = LocalGuides::new(0, usize::MAX);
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

    /// Whether a read has failed because another file stands under the name, or because the file
    /// has just been refused, so that another copy may serve.
    pub(super) fn has_met_change(&self) -> bool {
        self.has_met_change.load(Relaxed)
    }

    /// Frees the pages.
    pub(super) fn forget(&self) {
        for slot in &self.slots {
            *slot.write().unwrap_or_else(PoisonError::into_inner) = None;
        }
    }

    /// Waits for the file's check until `deadline`, or without one until it ends.
    #[cold]
    pub(super) fn read(
        &self,
        file: FileId,
        part: Part,
        deadline: &dyn Fn() -> Option<Instant>,
    ) -> Result<Vec<u8>> {
        let file = &self.files[file.0 as usize];
        let LocalFile { opened, held, .. } = file;
        let error = loop {
            let checked = opened.want(0).or_else(|_| match deadline() {
                Some(deadline) => opened.want_briefly(deadline),
                None => opened.await_check(),
            });
            let read = match (checked, held) {
                (Err(error), _) if error.kind() == ErrorKind::NotYet => return Err(error),
                (Err(error), _) => Err(error),
                (Ok(()), Some(file)) => opened.read(file, part, 0),
                (Ok(()), None) => (open_regular(&opened.path).map_err(Error::from))
                    .and_then(|file| opened.read(&file, part, 0)),
            };
            match read {
                // Its seal has gone, and is made again.
                Err(error) if error.kind() == ErrorKind::NotYet => {}
                Err(error) => break error,
                Ok(bytes) => return Ok(bytes),
            }
        };
        if (!file.was_refused && opened.refusal().is_some())
            || Identity::of(&opened.path).is_ok_and(|now| now != opened.identity)
        {
            self.has_met_change.store(true, Relaxed);
        }
        Err(error.at_path(&opened.path).in_ending(opened.ending()))
    }

    #[inline(always)]
    fn with_item_by<R>(
        &self,
        item: Item,
        deadline: impl Fn() -> Option<Instant>,
        mut read: impl FnMut(Racy) -> R,
    ) -> Result<R> {
        let fetch = || self.read(item.file, item.part, &deadline);
        let file = &self.files[item.file.0 as usize];
        match item.part {
            Part::Guide(_) | Part::Network(_) => {
                let home = file.home(item.part);
                let fetched;
                let guide = match home.get() {
                    Some(guide) => guide,
                    None => {
                        fetched = (self.guides).fetch(item, home, fetch)?;
                        &fetched
                    }
                };
                Ok(read(guide.bytes()))
            }
            Part::Page(number) => {
                let key = file.base.wrapping_add(number);
                let place = key as usize & self.mask;
                let slot = &self.slots[place.min(place.wrapping_sub(self.slots.len()))];
                if let Some((held, page)) = &*slot.read().unwrap_or_else(PoisonError::into_inner)
                    && *held == key
                {
                    return Ok(read(Racy::from(page)));
                }
                let page = fetch()?;
                let result = read(Racy::from(&page));
                *slot.write().unwrap_or_else(PoisonError::into_inner) = Some((key, page));
                Ok(result)
            }
            _ => Ok(read(Racy::from(&fetch()?))),
        }
    }
}

/// It waits for checks until they end.
impl PageSource for LocalPages {
    #[inline(always)]
    fn with_item<R>(&self, item: Item, read: impl FnMut(Racy) -> R) -> Result<R> {
        self.with_item_by(item, || None, read)
    }
}

/// The pages as one request sees them: all its waits for checks end together.
pub struct RequestPages<'a> {
    pages: &'a LocalPages,
    wait: CheckWait,
    deadline: Cell<Option<Instant>>,
}

impl<'a> RequestPages<'a> {
    #[inline(always)]
    pub(super) fn new(pages: &'a LocalPages, wait: CheckWait) -> Self {
        let deadline = Cell::new(None);
        Self {
            pages,
            wait,
            deadline,
        }
    }

    fn deadline(&self) -> Option<Instant> {
        self.deadline
            .update(|it| it.or_else(|| self.wait.deadline()));
        self.deadline.get()
    }
}

impl PageSource for RequestPages<'_> {
    #[inline(always)]
    fn with_item<R>(&self, item: Item, read: impl FnMut(Racy) -> R) -> Result<R> {
        self.pages.with_item_by(item, || self.deadline(), read)
    }
}
