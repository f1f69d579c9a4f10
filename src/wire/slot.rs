//! The sequence lock that lets readers use a slot while its one writer may reuse it.

use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};
use std::sync::atomic::{self, AtomicU64};

use super::Key;

/// The frames hold the item that the key names.
const FULL: u64 = 1 << 32;
/// The item will be evicted unless a reader says that it still uses it.
const COOL: u64 = 1 << 33;
const SEQUENCE_STEP: u64 = 1 << 34;

/// An atomic word. A model checker supplies its own.
pub trait Word {
    fn load(&self, order: Ordering) -> u64;
    fn store(&self, value: u64, order: Ordering);
    fn fence(order: Ordering);
}

impl Word for AtomicU64 {
    #[inline]
    fn load(&self, order: Ordering) -> u64 {
        self.load(order)
    }

    #[inline]
    fn store(&self, value: u64, order: Ordering) {
        self.store(value, order);
    }

    #[inline]
    fn fence(order: Ordering) {
        atomic::fence(order);
    }
}

/// What a reader made of bytes that did not change under it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hit<R> {
    pub value: R,
    /// Whether the daemon asks to be told that the item is in use.
    pub cool: bool,
}

/// Says which item lies in which frames. All zeros is an empty slot.
#[derive(Default)]
#[repr(C)]
pub struct Slot<W = AtomicU64> {
    key: W,
    /// The first frame in the low half, then the two flags, then the sequence number.
    stamp: W,
}

impl<W: Word> Slot<W> {
    /// [`Key::NONE`] if the slot is empty. To a reader this is only a hint.
    #[inline]
    pub fn key(&self) -> Key {
        Key(self.key.load(Relaxed))
    }

    /// Calls `read` with the first frame of `key`, and keeps its result if the slot held `key`
    /// throughout. Only relaxed loads are allowed on read-only memory, so fences do the ordering.
    #[inline(always)]
    pub fn read<R>(&self, key: Key, read: impl FnOnce(u32) -> Option<R>) -> Option<Hit<R>> {
        let before = self.stamp.load(Relaxed);
        W::fence(Acquire);
        if before & FULL == 0 || self.key() != key {
            return None;
        }
        let value = read(before as u32)?;
        W::fence(Acquire);
        let after = self.stamp.load(Relaxed);
        ((before ^ after) & !COOL == 0).then_some(Hit {
            value,
            cool: after & COOL != 0,
        })
    }

    /// Shows an empty slot's new item, whose frames have been written.
    pub fn publish(&self, key: Key, frame: u32) {
        self.key.store(key.0, Relaxed);
        let stamp = self.stamp.load(Relaxed) | FULL | u64::from(frame);
        self.stamp.store(stamp, Release);
    }

    /// Empties the slot. Only after this may its frames be written again.
    pub fn withdraw(&self) {
        let sequence = self.stamp.load(Relaxed) & !(SEQUENCE_STEP - 1);
        self.stamp
            .store(sequence.wrapping_add(SEQUENCE_STEP), Relaxed);
        W::fence(Release);
        self.key.store(Key::NONE.0, Relaxed);
    }

    pub fn set_cool(&self, cool: bool) {
        let stamp = self.stamp.load(Relaxed) & !COOL;
        self.stamp
            .store(if cool { stamp | COOL } else { stamp }, Release);
    }
}
