//! The memory that the daemon writes and its clients read.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::num::NonZeroUsize;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};

use byteorder::{ByteOrder, LE};
use endbase_core::format::{Racy, ReadAt};
use endbase_folder::RegularFile;

use super::{Key, Slot, Visit};
use crate::system;

/// The unit in which the cache hands out memory.
pub const FRAME_BYTES: usize = 4096;

/// The version of `spec/shared-cache.md`. Both sides need the same.
pub const LAYOUT_VERSION: u32 = 2;

const MAGIC: [u8; 8] = *b"EBTCACHE";
const GENERATION_AT: usize = 64;
const MAX_PIECES_AT: usize = 72;
const FOLDERS_AWAY_AT: usize = 80;
const FILES_CHECKING_AT: usize = 88;
const SLOTS_AT: usize = FRAME_BYTES;
/// So few slots are full that a key almost always finds one of its candidates empty.
const SLOTS_PER_FRAME: usize = 4;

/// A mapping of the shared cache.
pub struct SharedCache {
    base: NonNull<u8>,
    len: usize,
    slot_mask: usize,
    frames_at: usize,
    inode: (u64, u64),
}

// SAFETY: the mapping belongs to no thread. Its header words and slots are atomic, and its frames
// are written only through the one `CacheWriter`, under the protocol of `Slot`.
unsafe impl Send for SharedCache {}
// SAFETY: as above.
unsafe impl Sync for SharedCache {}

impl SharedCache {
    /// Maps the descriptor that the daemon sent, read-only.
    pub fn open(file: &File) -> io::Result<Self> {
        // Memory that can shrink could raise SIGBUS.
        match system::can_shrink(file)? {
            true => Err(io::Error::other("the shared cache is not sealed")),
            false => Self::map(file, false),
        }
    }

    fn map(file: &File, is_writable: bool) -> io::Result<Self> {
        let mut header = [0; 32];
        RegularFile(file).read_at(&mut header, 0)?;
        let [version, slot_count, frames_at] = [8, 16, 24].map(|at| LE::read_u64(&header[at..]));
        let metadata = file.metadata()?;
        let slots_end = slot_count.saturating_mul(size_of::<Slot>() as u64);
        let sound = header.starts_with(&MAGIC)
            && version == u64::from(LAYOUT_VERSION)
            && slot_count.is_power_of_two()
            && frames_at.is_multiple_of(FRAME_BYTES as u64)
            && (slots_end.saturating_add(SLOTS_AT as u64)..=metadata.len()).contains(&frames_at);
        let len = usize::try_from(metadata.len()).ok().filter(|_| sound);
        let len = len
            .and_then(NonZeroUsize::new)
            .ok_or_else(|| io::Error::other("the shared cache has an unknown layout"))?;
        Ok(Self {
            base: system::map(file, len, is_writable)?,
            len: len.get(),
            slot_mask: slot_count as usize - 1,
            frames_at: frames_at as usize,
            inode: system::inode(&metadata),
        })
    }

    /// Whether `file` is the memory that this maps.
    pub fn maps(&self, file: &File) -> bool {
        file.metadata()
            .is_ok_and(|found| system::inode(&found) == self.inode)
    }

    pub fn bytes(&self) -> usize {
        self.len
    }

    pub fn frame_count(&self) -> usize {
        (self.len - self.frames_at) / FRAME_BYTES
    }

    /// Changes whenever the daemon's list of files does.
    #[inline]
    pub fn generation(&self) -> u64 {
        self.word::<GENERATION_AT>().load(Relaxed)
    }

    #[inline]
    pub fn max_pieces(&self) -> usize {
        self.word::<MAX_PIECES_AT>().load(Relaxed) as usize
    }

    /// How many of the daemon's folders have tables that cannot be read now.
    pub fn folders_away(&self) -> u64 {
        self.word::<FOLDERS_AWAY_AT>().load(Relaxed)
    }

    /// How many files have kept probes waiting while they are checked.
    pub fn files_checking(&self) -> u64 {
        self.word::<FILES_CHECKING_AT>().load(Relaxed)
    }

    #[inline]
    fn word<const AT: usize>(&self) -> &AtomicU64 {
        const { assert!(AT < SLOTS_AT && AT.is_multiple_of(8)) };
        // SAFETY: the word is aligned and inside the header, and only ever accessed atomically.
        unsafe { self.base.add(AT).cast().as_ref() }
    }

    #[inline]
    fn slot(&self, number: usize) -> &Slot {
        let at = SLOTS_AT + (number & self.slot_mask) * size_of::<Slot>();
        // SAFETY: `map` checked that every slot lies inside the mapping. Any bytes are a `Slot`.
        unsafe { self.base.add(at).cast().as_ref() }
    }

    /// The `len` bytes from `frame`, if they lie inside the mapping.
    #[inline]
    fn frames(&self, frame: u32, len: usize) -> Option<&[AtomicU8]> {
        let at = self.frames_at as u64 + u64::from(frame) * FRAME_BYTES as u64;
        let fits = at.checked_add(len as u64)? <= self.len as u64;
        // SAFETY: the bytes are mapped for as long as `self` lives, cannot be truncated, and are
        // only ever accessed atomically. Only a `CacheWriter`, whose mapping is writable, stores.
        fits.then(|| unsafe {
            NonNull::slice_from_raw_parts(self.base.add(at as usize).cast(), len).as_ref()
        })
    }

    /// The `len` bytes of `key`. They may change at any time, so their reader must cope with any
    /// bytes at all, and may keep what it made of them only if [`Visit::leave`] then gives a hit.
    #[inline(always)]
    pub fn visit(&self, key: Key, len: usize) -> Option<(Visit<'_>, Racy<'_>)> {
        let mut slots = key.candidates(self.slot_mask).map(|at| self.slot(at));
        let visit = slots.find(|slot| slot.key() == key)?.visit(key)?;
        let bytes = Racy::changing(self.frames(visit.frame(), len)?);
        Some((visit, bytes))
    }
}

impl Drop for SharedCache {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and every reference into it borrowed from `self`.
        unsafe { system::unmap(self.base, self.len) };
    }
}

/// The only way to change a shared cache.
pub struct CacheWriter {
    cache: Arc<SharedCache>,
}

impl CacheWriter {
    pub const LEAST_BYTES: usize = 16 * FRAME_BYTES;

    /// Makes a cache of at most `bytes` in all, and a descriptor through which it can only be read.
    pub fn create(bytes: usize) -> io::Result<(Self, File)> {
        let frames = bytes.max(Self::LEAST_BYTES) / FRAME_BYTES;
        let slot_count = (frames * SLOTS_PER_FRAME).next_power_of_two();
        let frames_at = (SLOTS_AT + slot_count * size_of::<Slot>()).next_multiple_of(FRAME_BYTES);
        let file = system::create_memory()?;
        file.set_len((frames * FRAME_BYTES) as u64)?;
        let fields =
            [LAYOUT_VERSION.into(), slot_count as u64, frames_at as u64].map(u64::to_le_bytes);
        RegularFile(&file).write_at(&[&MAGIC, fields.as_flattened()].concat(), 0)?;
        let cache = SharedCache::map(&file, true)?;
        system::seal(&file)?;
        let cache = Arc::new(cache);
        Ok((Self { cache }, file))
    }

    pub fn cache(&self) -> &Arc<SharedCache> {
        &self.cache
    }

    /// The numbers of the slots that may hold `key`.
    pub fn candidates(&self, key: Key) -> impl Iterator<Item = usize> + use<> {
        key.candidates(self.cache.slot_mask)
    }

    pub fn slot(&mut self, number: usize) -> &Slot {
        self.cache.slot(number)
    }

    /// Fills frames that no slot points to.
    pub fn write(&mut self, frame: u32, bytes: &[u8]) {
        let cells = self.cache.frames(frame, bytes.len());
        let cells = cells.expect("frames are allotted inside the cache");
        // A reader that is still in them has lost its slot, and discards what it reads.
        for (cell, &byte) in cells.iter().zip(bytes) {
            cell.store(byte, Relaxed);
        }
    }

    pub fn announce_absence(&mut self, folders: usize) {
        self.change::<FOLDERS_AWAY_AT>(folders as u64);
    }

    pub fn announce_checking(&mut self, files: usize) {
        self.change::<FILES_CHECKING_AT>(files as u64);
    }

    /// Every probe reads this line of the header, so it is written only when it changes.
    fn change<const AT: usize>(&mut self, value: u64) {
        let word = self.cache.word::<AT>();
        if word.load(Relaxed) != value {
            word.store(value, Relaxed);
        }
    }

    /// Tells clients that the list of files has changed.
    pub fn announce(&mut self, generation: u64, max_pieces: usize) {
        let cache = &self.cache;
        cache
            .word::<MAX_PIECES_AT>()
            .store(max_pieces as u64, Relaxed);
        cache.word::<GENERATION_AT>().store(generation, Relaxed);
    }
}
