//! The daemon's tables as a client sees them, and the shared cache as a source of pages.

use std::fs::File;
use std::io;
use std::sync::{Arc, LazyLock};

use super::notes::Notes;
use crate::format::{PAYLOAD_BYTES, PageSource, Payload, Stream};
use crate::probe::{Catalog, MAX_GENERATED_PIECES};
use crate::wire::{Attachment, Hit, Key, SharedCache};
use crate::{Error, ErrorKind, Material, Result};

/// Made once, so that a search which keeps reaching an absent ending allocates nothing.
static ABSENCES: LazyLock<Vec<(Material, String)>> = LazyLock::new(|| {
    let empty = Catalog::default();
    let explain = |ending| (ending, empty.why_absent(ending).to_string());
    Material::all_up_to(MAX_GENERATED_PIECES)
        .into_iter()
        .map(explain)
        .collect()
});

pub(super) struct View {
    pub cache: Arc<SharedCache>,
    pub catalog: Catalog,
    generation: u64,
}

impl View {
    /// Keeps the mapping of `previous` if `memory` is the same.
    pub fn new(attachment: Attachment, memory: &File, previous: Option<&Self>) -> io::Result<Self> {
        let cache = match previous.filter(|view| view.cache.maps(memory)) {
            Some(view) => view.cache.clone(),
            None => Arc::new(SharedCache::open(memory)?),
        };
        let mut catalog = Catalog::default();
        for (id, header) in &attachment.files {
            catalog.add(*id, header);
        }
        for (ending, error) in attachment.unusable {
            catalog.mark_unusable(ending, error);
        }
        for (ending, why) in &*ABSENCES {
            if catalog.entry(*ending).is_none() {
                catalog.mark_unusable(*ending, Error::new(ErrorKind::MissingTable, why.as_str()));
            }
        }
        Ok(Self {
            cache,
            catalog,
            generation: attachment.generation,
        })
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
}

impl CachedPages<'_> {
    /// The result passes through no other wrapper, since each copy of it stalls the processor.
    #[inline(always)]
    fn read<R>(&self, key: Key, len: usize, read: impl FnOnce(&[u8]) -> R) -> Result<R> {
        let Some((visit, bytes)) = self.cache.visit(key, len) else {
            return Err(self.miss(key));
        };
        let mut result = Ok(read(bytes));
        match visit.leave() {
            Some(Hit { cool: false }) => {}
            Some(Hit { cool: true }) => self.notes.want(key),
            None => result = Err(self.miss(key)),
        }
        result
    }

    #[inline(always)]
    fn miss(&self, key: Key) -> Error {
        if self.fetch {
            self.notes.want(key);
        }
        super::not_yet()
    }
}

impl PageSource for CachedPages<'_> {
    #[inline(always)]
    fn with_guide<R>(&self, stream: &Stream, read: impl FnMut(&[u8]) -> R) -> Result<R> {
        self.read(Key::guide(stream), stream.guide.len as usize, read)
    }

    #[inline(always)]
    fn with_page<R>(
        &self,
        stream: &Stream,
        number: u64,
        mut read: impl FnMut(&Payload) -> R,
    ) -> Result<R> {
        let key = Key::page(stream.file, number);
        self.read(key, PAYLOAD_BYTES, |bytes| read(&bytes.as_chunks().0[0]))
    }
}
