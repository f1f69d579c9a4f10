//! Which item leaves a full cache.
//!
//! Clients cannot write to the cache, so they cannot mark what they use. Instead the oldest items
//! are marked *cool* for a while before they go, and a client that hits one says so.
//!
//! A page that comes into a crowded cache is cool from the start. So a client that scans, and never
//! comes back to a page, pushes out only its own. It does come back to guides, though, and a fast
//! scan turns the cache over before anybody can report a hit. So the WDL of clients that have
//! settled on some pages is *sheltered*: it stays for as long as they keep reporting it.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use endbase_client::wire::Key;
use lru::LruCache;

/// Distances may push out WDL only until they fill this part of the cache.
const DISTANCE_SHARE: usize = 8;
/// This part of the cache is never sheltered.
const OPEN_SHARE: usize = 8;
/// This part of each class is kept cool.
const COOL_SHARE: usize = 4;
/// WDL that stays cool for so long is not in use, and anything may take its place.
const FORGOTTEN: Duration = Duration::from_secs(60);
/// A sheltered item that stays cool for so long loses its shelter.
const GRACE: Duration = Duration::from_secs(2);
/// Hits so soon after a page's arrival belong to the probe that fetched it.
const FIRST_USE: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Wdl,
    Distance,
    Sheltered,
}

/// How many of `capacity` frames may be sheltered.
pub(super) fn shelter_frames(capacity: usize) -> usize {
    capacity - capacity / OPEN_SHARE
}

#[derive(Clone, Copy)]
struct Standing {
    class: Class,
    frames: usize,
    /// How many items had joined a queue when it did.
    ticket: u64,
    cooled: Option<Instant>,
    /// It has been cool ever since it came.
    is_new: bool,
}

struct Queue {
    keys: LruCache<Key, ()>,
    frames: usize,
}

impl Default for Queue {
    fn default() -> Self {
        let keys = LruCache::unbounded();
        Self { keys, frames: 0 }
    }
}

impl Queue {
    fn oldest_first(&self) -> impl Iterator<Item = Key> {
        self.keys.iter().rev().map(|(&key, ())| key)
    }
}

#[derive(Default)]
pub(super) struct Eviction {
    standings: HashMap<Key, Standing>,
    /// For each class, the warm items and the cool ones.
    queues: [[Queue; 2]; 3],
    tickets: u64,
}

impl Eviction {
    /// Adds `key` as the newest of its class.
    pub fn add(&mut self, key: Key, class: Class, frames: usize) {
        self.enqueue(key, class, frames, None);
    }

    /// Adds `key` as the newest of the cool items.
    pub fn add_on_trial(&mut self, key: Key, class: Class) {
        self.enqueue(key, class, 1, Some(Instant::now()));
        self.standings.entry(key).and_modify(|it| it.is_new = true);
    }

    /// Lets the next hit count, however soon it comes.
    pub fn end_first_use(&mut self, key: Key) {
        self.standings.entry(key).and_modify(|it| it.is_new = false);
    }

    /// Whether a hit says nothing yet of whether `key` will be used again.
    pub fn has_just_come(&self, key: Key) -> bool {
        self.standings.get(&key).is_some_and(|it| {
            let [_, cool] = &self.queues[it.class as usize];
            it.is_new
                && self.tickets - it.ticket < cool.frames as u64 / 4
                && it.cooled.is_some_and(|since| since.elapsed() < FIRST_USE)
        })
    }

    fn enqueue(&mut self, key: Key, class: Class, frames: usize, cooled: Option<Instant>) {
        self.remove(key);
        self.tickets += 1;
        let ticket = self.tickets;
        let queue = &mut self.queues[class as usize][usize::from(cooled.is_some())];
        queue.keys.put(key, ());
        queue.frames += frames;
        let standing = Standing {
            class,
            frames,
            ticket,
            cooled,
            is_new: false,
        };
        self.standings.insert(key, standing);
    }

    pub fn remove(&mut self, key: Key) {
        if let Some(standing) = self.standings.remove(&key) {
            let is_cool = standing.cooled.is_some();
            let queue = &mut self.queues[standing.class as usize][usize::from(is_cool)];
            queue.keys.pop(&key);
            queue.frames -= standing.frames;
        }
    }

    pub fn is_cool(&self, key: Key) -> bool {
        (self.standings.get(&key)).is_some_and(|standing| standing.cooled.is_some())
    }

    pub fn is_sheltered(&self, key: Key) -> bool {
        (self.standings.get(&key)).is_some_and(|standing| standing.class == Class::Sheltered)
    }

    /// Makes one sheltered item plain, cool WDL, if it is out of use or too many are sheltered.
    pub fn expose_one(&mut self, capacity: usize) -> Option<Key> {
        let [warm, cool] = &self.queues[Class::Sheltered as usize];
        let key = cool.oldest_first().chain(warm.oldest_first()).next()?;
        let Standing { frames, cooled, .. } = self.standings[&key];
        let is_due = warm.frames + cool.frames > shelter_frames(capacity)
            || cooled.is_some_and(|since| since.elapsed() > GRACE);
        is_due.then(|| {
            self.enqueue(key, Class::Wdl, frames, cooled.or(Some(Instant::now())));
            key
        })
    }

    /// Marks one more item cool, if too few are.
    pub fn cool_one(&mut self) -> Option<Key> {
        let is_short =
            |[warm, cool]: &&[Queue; 2]| cool.frames < (warm.frames + cool.frames) / COOL_SHARE;
        let [warm, _] = self.queues.iter().find(is_short)?;
        let key = warm.oldest_first().next()?;
        let Standing { class, frames, .. } = self.standings[&key];
        self.enqueue(key, class, frames, Some(Instant::now()));
        Some(key)
    }

    /// The item that should make room for `incoming` frames of `class`, in a cache of `capacity`
    /// frames. `spared` goes only if nothing else is left.
    pub fn victim(
        &self,
        class: Class,
        incoming: usize,
        capacity: usize,
        spared: Option<Key>,
    ) -> Option<Key> {
        let oldest = |[warm, cool]: &[Queue; 2]| {
            let mut keys = cool.oldest_first().chain(warm.oldest_first());
            keys.find(|&key| Some(key) != spared)
        };
        let [wdl, distance, sheltered] = self.queues.each_ref().map(oldest);
        let [warm, cool] = &self.queues[Class::Distance as usize];
        let coming = if class == Class::Distance {
            incoming
        } else {
            0
        };
        let has_share = warm.frames + cool.frames + coming > capacity / DISTANCE_SHARE;
        let cooled = wdl.and_then(|key| self.standings[&key].cooled);
        let is_forgotten = cooled.is_some_and(|since| since.elapsed() > FORGOTTEN);
        let victim = match has_share && !is_forgotten {
            true => distance.or(wdl),
            false => wdl.or(distance),
        };
        victim
            .or(sheltered)
            .or(spared.filter(|key| self.standings.contains_key(key)))
    }
}
