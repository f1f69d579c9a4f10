//! What probes leave for the background thread to tell the daemon, without a lock or allocation.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};

use crate::wire::{Key, Usage};

const KEY_PLACES: usize = 2048;
/// A key is sent once for each probe that has missed it, up to this many. All fit one request.
const MOST_VOTES: u8 = 7;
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
    /// How often each has been noted. Threads that race may lose a count.
    votes: Box<[AtomicU8]>,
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
            votes: (0..KEY_PLACES).map(|_| AtomicU8::new(0)).collect(),
            has_keys: AtomicBool::new(false),
            tallies: (0..TALLIES).map(|_| Tally::default()).collect(),
        }
    }

    /// Notes that `key` is in use and about to be evicted.
    #[cold]
    pub fn keep(&self, key: Key) {
        self.note(key, 1);
    }

    /// Notes that `key` is missing.
    #[cold]
    pub fn want(&self, key: Key) {
        self.note(key, MOST_VOTES);
    }

    fn note(&self, key: Key, most_votes: u8) {
        let at = spread(key.0, KEY_PLACES);
        let (place, votes) = (&self.keys[at], &self.votes[at]);
        if place.load(Relaxed) != key.0 {
            votes.store(1, Relaxed);
            place.store(key.0, Relaxed);
        } else if votes.load(Relaxed) < most_votes {
            votes.store(votes.load(Relaxed).saturating_add(1), Relaxed);
        }
        if !self.has_keys.load(Relaxed) {
            self.has_keys.store(true, Relaxed);
        }
    }

    pub fn take_keys(&self) -> Vec<Key> {
        if !self.has_keys.swap(false, Relaxed) {
            return Vec::new();
        }
        let noted =
            (self.keys.iter().zip(&self.votes)).filter(|(place, _)| place.load(Relaxed) != 0);
        let votes = noted.flat_map(|(place, votes)| {
            let count = votes.load(Relaxed).clamp(1, MOST_VOTES);
            std::iter::repeat_n(Key(place.swap(0, Relaxed)), count.into())
        });
        votes.collect()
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
