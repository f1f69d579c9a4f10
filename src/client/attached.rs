//! The daemon's tables as a client sees them, and the shared cache as a source of pages.

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use endbase_core::format::{DecodedBlocks, Item, PageSource, Racy};
use endbase_core::probe::{Catalog, Prober};
use endbase_core::{Error, Result};

use super::notes::Notes;
use crate::wire::{Attachment, Hit, Key, SharedCache};

/// An engine reads distances only around its root, and a machine runs many engines.
const ENGINE_BLOCK_BYTES: usize = 4 << 20;

static REVISIONS: AtomicU64 = AtomicU64::new(0);

pub(super) struct Attached {
    pub cache: Arc<SharedCache>,
    pub catalog: Catalog,
    blocks: DecodedBlocks,
    /// No other in this process has the same.
    pub revision: u64,
    generation: u64,
    pub parts_indexes: bool,
}

impl Attached {
    /// Keeps the mapping of `previous` if `memory` is the same.
    pub fn new(
        attachment: Attachment,
        memory: &File,
        previous: Option<&Self>,
        is_for_engine: bool,
    ) -> io::Result<Self> {
        let cache = match previous.filter(|attached| attached.cache.maps(memory)) {
            Some(attached) => attached.cache.clone(),
            None => Arc::new(SharedCache::open(memory)?),
        };
        let mut catalog = Catalog::default();
        for (id, description) in &attachment.files {
            catalog.add(*id, description);
        }
        for (ending, error) in attachment.unusable {
            catalog.mark_unusable(ending, error);
        }
        Ok(Self {
            cache,
            catalog,
            blocks: match is_for_engine {
                true => DecodedBlocks::within(ENGINE_BLOCK_BYTES),
                false => DecodedBlocks::default(),
            },
            revision: REVISIONS.fetch_add(1, Relaxed),
            generation: attachment.generation,
            parts_indexes: attachment.parts_indexes,
        })
    }

    #[inline]
    pub fn prober<'a, S: PageSource>(&'a self, pages: &'a S) -> Prober<'a, S> {
        Prober::new(&self.catalog, pages).keeping(&self.blocks)
    }

    /// Whether the daemon still serves these files. Their pages stay true either way.
    #[inline]
    pub fn is_current(&self) -> bool {
        self.cache.generation() == self.generation
    }
}

/// Gives what the cache holds, and `NotYet` for the rest.
pub(super) struct CachedPages<'a> {
    pub cache: &'a SharedCache,
    pub notes: &'a Notes,
    /// Whether to have a missing item fetched. A caller that waits asks the daemon instead.
    pub fetch: bool,
    pub parts_indexes: bool,
}

impl CachedPages<'_> {
    #[inline(always)]
    fn miss(&self, key: Key) -> Error {
        if self.fetch {
            self.notes.want(key);
        }
        Error::not_yet()
    }
}

impl PageSource for CachedPages<'_> {
    #[inline(always)]
    fn parts_indexes(&self) -> bool {
        self.parts_indexes
    }

    /// The result passes through no other wrapper, since each copy of it stalls the processor.
    #[inline(always)]
    fn with_item<R>(&self, item: Item, mut read: impl FnMut(Racy) -> R) -> Result<R> {
        let key = Key::new(item.file, item.part);
        let Some((visit, bytes)) = self.cache.visit(key, item.len) else {
            return Err(self.miss(key));
        };
        let mut result = Ok(read(bytes));
        match visit.leave() {
            Some(Hit { cool: false }) => {}
            Some(Hit { cool: true }) => self.notes.keep(key),
            None => result = Err(self.miss(key)),
        }
        result
    }
}
