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

/// A reader's stay in a slot. What it reads counts only if [`Visit::leave`] says so.
#[must_use]
pub struct Visit<'a, W = AtomicU64> {
    slot: &'a Slot<W>,
    stamp: u64,
}

/// The item stood still for the whole of a visit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hit {
    /// Whether the daemon asks to be told that the item is in use.
    pub cool: bool,
}

impl<W: Word> Visit<'_, W> {
    /// The item's first frame.
    #[inline]
    pub fn frame(&self) -> u32 {
        self.stamp as u32
    }

    #[inline]
    pub fn leave(self) -> Option<Hit> {
        W::fence(Acquire);
        let stamp = self.slot.stamp.load(Relaxed);
        let cool = stamp & COOL != 0;
        ((stamp ^ self.stamp) & !COOL == 0).then_some(Hit { cool })
    }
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

    /// Starts to read `key`, if it is here. Only relaxed loads are allowed on read-only memory, so
    /// fences do the ordering.
    #[inline]
    pub fn visit(&self, key: Key) -> Option<Visit<'_, W>> {
        let stamp = self.stamp.load(Relaxed);
        W::fence(Acquire);
        (stamp & FULL != 0 && self.key() == key).then_some(Visit { slot: self, stamp })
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
