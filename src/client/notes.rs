//! What probes leave for the background thread to tell the daemon, without a lock or allocation.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::wire::{Key, Usage};

const KEY_PLACES: usize = 2048;
const TALLIES: usize = 256;

/// A cache line of its own, so that threads do not slow each other by counting.
#[derive(Default)]
#[repr(align(64))]
struct Tally {
    hits: AtomicU64,
    misses: AtomicU64,
}

pub(super) struct Notes {
    /// A key that is overwritten is noted again by the next probe that needs it.
    keys: Box<[AtomicU64]>,
    has_keys: AtomicBool,
    tallies: Box<[Tally]>,
}

#[inline]
fn spread(number: u64, places: usize) -> usize {
    (number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - places.ilog2())) as usize
}

impl Notes {
    pub fn new() -> Self {
        Self {
            keys: (0..KEY_PLACES).map(|_| AtomicU64::new(0)).collect(),
            has_keys: AtomicBool::new(false),
            tallies: (0..TALLIES).map(|_| Tally::default()).collect(),
        }
    }

    /// Notes that `key` is missing, or is in use and about to be evicted.
    #[cold]
    pub fn want(&self, key: Key) {
        let place = &self.keys[spread(key.0, KEY_PLACES)];
        if place.load(Relaxed) != key.0 {
            place.store(key.0, Relaxed);
        }
        if !self.has_keys.load(Relaxed) {
            self.has_keys.store(true, Relaxed);
        }
    }

    pub fn take_keys(&self) -> Vec<Key> {
        if !self.has_keys.swap(false, Relaxed) {
            return Vec::new();
        }
        let noted = self.keys.iter().filter(|place| place.load(Relaxed) != 0);
        noted.map(|place| Key(place.swap(0, Relaxed))).collect()
    }

    /// Counts a probe. The stack's address tells threads apart; two that share a tally may lose
    /// counts, which is cheaper than a locked instruction in every probe.
    #[inline]
    pub fn count(&self, hit: bool) {
        let stack = (&raw const hit).addr() as u64 >> 20;
        let tally = &self.tallies[spread(stack, TALLIES)];
        let counter = if hit { &tally.hits } else { &tally.misses };
        counter.store(counter.load(Relaxed) + 1, Relaxed);
    }

    /// All probes so far.
    pub fn usage(&self) -> Usage {
        let sum = |counter: fn(&Tally) -> &AtomicU64| {
            let counters = self.tallies.iter().map(counter);
            counters.map(|counter| counter.load(Relaxed)).sum()
        };
        Usage {
            hits: sum(|tally| &tally.hits),
            misses: sum(|tally| &tally.misses),
        }
    }
}
