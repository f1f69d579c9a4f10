//! The daemon's side of the shared cache: which item lies in which frames.
//!
//! Pinned items fill the frames from the bottom, pages take the lowest free frame, and longer items
//! a run near the top.

use std::collections::{BTreeSet, HashMap};
use std::num::NonZeroUsize;
use std::ops::Range;

use endbase_client::wire::{CacheWriter, FRAME_BYTES, Key};
use endbase_core::Layer;
use lru::LruCache;

use super::eviction::{Class, Eviction};
use super::payoff::Payoff;
use super::served::CacheItem;
use super::wishes::Reason;

/// How many frames are weighed, beyond its own length, to place a long item.
const RUN_SEARCH: usize = 4096;
/// How many items can wait to be sheltered when they come.
const EXPECTED: NonZeroUsize = NonZeroUsize::new(8192).unwrap();

#[derive(Clone, Copy)]
struct Resident {
    slot: usize,
    first: u32,
    frames: u32,
    class: Class,
    /// Why it was read, if nobody had asked for it and nobody has used it yet.
    unasked: Option<Reason>,
}

impl Resident {
    fn run(&self) -> Range<usize> {
        self.first as usize..(self.first + self.frames) as usize
    }
}

pub(super) fn frames_for(bytes: usize) -> usize {
    bytes.div_ceil(FRAME_BYTES).max(1)
}

fn class_of(item: &CacheItem) -> Class {
    match item.layer {
        Layer::Wdl => Class::Wdl,
        _ => Class::Distance,
    }
}

pub(super) struct Cache {
    writer: CacheWriter,
    residents: HashMap<Key, Resident>,
    /// For each frame, its item or `Key::NONE`.
    owners: Vec<Key>,
    free: BTreeSet<u32>,
    /// The frames below this hold pinned items.
    pinned: usize,
    eviction: Eviction,
    /// Absent items that settled clients want.
    expected: LruCache<Key, ()>,
    pub payoff: Payoff,
}

impl Cache {
    pub fn new(writer: CacheWriter) -> Self {
        let frames = writer.cache().frame_count();
        Self {
            writer,
            residents: HashMap::new(),
            owners: vec![Key::NONE; frames],
            free: (0..frames as u32).collect(),
            pinned: 0,
            eviction: Eviction::default(),
            expected: LruCache::new(EXPECTED),
            payoff: Payoff::default(),
        }
    }

    pub fn used_bytes(&self) -> usize {
        (self.owners.len() - self.free.len()) * FRAME_BYTES
    }

    pub fn pinned_bytes(&self) -> usize {
        self.pinned * FRAME_BYTES
    }

    /// The frames that are not pinned.
    pub fn capacity(&self) -> usize {
        self.owners.len() - self.pinned
    }

    pub fn announce(&mut self, generation: u64, max_pieces: usize) {
        self.writer.announce(generation, max_pieces);
    }

    pub fn announce_absence(&mut self, folders: usize) {
        self.writer.announce_absence(folders);
    }

    pub fn announce_checking(&mut self, files: usize) {
        self.writer.announce_checking(files);
    }

    pub fn holds(&self, key: Key) -> bool {
        self.residents.contains_key(&key)
    }

    /// A cache with room to spare evicts nothing, and need not hear from its clients.
    pub fn is_crowded(&self) -> bool {
        self.free.len() < self.capacity() / 4
    }

    /// The items that are in use, pins aside.
    pub fn hot_keys(&self) -> Vec<Key> {
        let unpinned = (self.residents.iter()).filter(|(_, it)| it.run().start >= self.pinned);
        let keys = unpinned.map(|(&key, _)| key);
        keys.filter(|&key| !self.eviction.is_cool(key)).collect()
    }

    /// Records a use of `key`, and says whether it is here.
    pub fn touch(&mut self, key: Key) -> bool {
        let is_crowded = self.is_crowded();
        let Some(resident) = self.residents.get_mut(&key) else {
            return false;
        };
        if self.eviction.is_sheltered(key) {
            return true;
        }
        if let Some(reason) = resident.unasked.take() {
            self.payoff.count(key.file(), reason, true);
            // This use is the one that would have fetched it.
            if is_crowded {
                self.eviction.add_on_trial(key, resident.class);
                return true;
            }
            self.eviction.end_first_use(key);
        }
        if resident.run().start >= self.pinned && !self.eviction.has_just_come(key) {
            if self.eviction.is_cool(key) {
                self.writer.slot(resident.slot).set_cool(false);
            }
            self.eviction.add(key, resident.class, resident.run().len());
        }
        true
    }

    /// Records that a settled client uses the WDL item `key`, which may be still to come.
    pub fn shelter(&mut self, key: Key) {
        let Some(resident) = self.residents.get_mut(&key) else {
            self.expected.put(key, ());
            return;
        };
        if let Some(reason) = resident.unasked.take() {
            self.payoff.count(key.file(), reason, true);
        }
        if resident.run().start >= self.pinned {
            self.writer.slot(resident.slot).set_cool(false);
            (self.eviction).add(key, Class::Sheltered, resident.run().len());
        }
    }

    fn set_cool(&mut self, key: Key) {
        self.writer.slot(self.residents[&key].slot).set_cool(true);
    }

    /// A copy, which cannot be torn, since nobody else writes.
    pub fn copy(&self, key: Key, len: usize) -> Option<Vec<u8>> {
        let (_, bytes) = self.writer.cache().visit(key, len)?;
        Some(bytes.to_vec())
    }

    /// Stores `bytes`, unless pinned items leave no room.
    pub fn insert(&mut self, item: &CacheItem, bytes: &[u8], reason: Reason) {
        let (class, frames) = (class_of(item), frames_for(bytes.len()));
        if self.holds(item.key) || frames > self.capacity() {
            return;
        }
        let Some(slot) = self.clear_slot(item.key) else {
            return;
        };
        let guide = (item.guide).map(|whole| match self.holds(whole.head()) {
            true => whole.head(),
            false => whole,
        });
        guide.map(|guide| self.touch(guide));
        while let Some(key) = self.eviction.expose_one(self.capacity()) {
            self.set_cool(key);
        }
        while self.free.len() < frames {
            let victim = (self.eviction).victim(class, frames, self.capacity(), guide);
            self.evict(victim.expect("a frame that is neither free nor pinned can be evicted"));
        }
        let first = self.take_run(frames);
        self.place(item, slot, first, bytes);
        let (is_crowded, is_page) = (self.is_crowded(), guide.is_some() && frames == 1);
        // Clients report a cool page, and so tell whether reading it has paid.
        let is_unasked = is_page && matches!(reason, Reason::Ahead | Reason::Guessed);
        if is_unasked {
            self.payoff.count(item.key.file(), reason, false);
            (self.residents.entry(item.key)).and_modify(|it| it.unasked = Some(reason));
        }
        if self.expected.pop(&item.key).is_some() {
            self.shelter(item.key);
        } else if is_unasked || (is_crowded && is_page) {
            self.eviction.add_on_trial(item.key, class);
            self.writer.slot(slot).set_cool(true);
        } else {
            self.eviction.add(item.key, class, frames);
        }
        while is_crowded && let Some(key) = self.eviction.cool_one() {
            self.set_cool(key);
        }
    }

    /// Stores `bytes` until [`Cache::unpin_all`]. The caller leaves room for other items.
    pub fn pin(&mut self, item: &CacheItem, bytes: &[u8]) {
        let run = self.pinned..self.pinned + frames_for(bytes.len());
        if (self.residents.get(&item.key)).is_some_and(|it| it.run().start < self.pinned) {
            return;
        }
        self.evict(item.key);
        if let Some(slot) = self.clear_slot(item.key) {
            for frame in run.clone() {
                self.evict(self.owners[frame]);
                self.free.remove(&(frame as u32));
            }
            self.place(item, slot, run.start as u32, bytes);
            self.pinned = run.end;
        }
    }

    pub fn unpin_all(&mut self) {
        for frame in 0..std::mem::take(&mut self.pinned) {
            self.touch(self.owners[frame]);
        }
    }

    fn place(&mut self, item: &CacheItem, slot: usize, first: u32, bytes: &[u8]) {
        let resident = Resident {
            slot,
            first,
            frames: frames_for(bytes.len()) as u32,
            class: class_of(item),
            unasked: None,
        };
        self.writer.write(first, bytes);
        self.writer.slot(slot).publish(item.key, first);
        self.owners[resident.run()].fill(item.key);
        self.residents.insert(item.key, resident);
    }

    fn evict(&mut self, key: Key) {
        if let Some(resident) = self.residents.remove(&key) {
            self.writer.slot(resident.slot).withdraw();
            self.owners[resident.run()].fill(Key::NONE);
            self.free.extend(resident.run().map(|frame| frame as u32));
            self.eviction.remove(key);
        }
    }

    /// An empty slot for `key`, unless pinned items hold all its candidates.
    fn clear_slot(&mut self, key: Key) -> Option<usize> {
        let mut spare = None;
        for slot in self.writer.candidates(key) {
            let holder = self.writer.slot(slot).key();
            match self.residents.get(&holder) {
                None => return Some(slot),
                Some(resident) if resident.run().start < self.pinned => {}
                Some(_) => spare = Some((slot, holder)),
            }
        }
        let (slot, holder) = spare?;
        self.evict(holder);
        Some(slot)
    }

    /// Takes consecutive frames out of the free set, which has at least that many somewhere.
    ///
    /// Pages that are in the way move, so that a model's arrival evicts only what is due to go.
    fn take_run(&mut self, frames: usize) -> u32 {
        if frames == 1 {
            return self.free.pop_first().expect("room was made");
        }
        let run = self.cheapest_run(frames);
        for frame in run.clone() {
            let key = self.owners[frame];
            if self.residents.get(&key).is_some_and(|it| it.frames > 1) {
                self.evict(key);
            }
        }
        for frame in run.clone() {
            self.free.remove(&(frame as u32));
        }
        for frame in run.clone() {
            self.relocate(self.owners[frame]);
        }
        run.start as u32
    }

    fn cheapest_run(&self, frames: usize) -> Range<usize> {
        let cost = |frame: usize| match self.residents.get(&self.owners[frame]) {
            None => 0u64,
            Some(Resident { frames: 1, .. }) => 1,
            Some(resident) if resident.class == Class::Distance => 1 << 12,
            Some(_) if !self.eviction.is_sheltered(self.owners[frame]) => 1 << 24,
            Some(_) => 1 << 36,
        };
        let top = self.free.last().map_or(0, |&last| last as usize + 1);
        let bottom = top.saturating_sub(frames + RUN_SEARCH).max(self.pinned);
        let top = self.owners.len().min(bottom + frames + RUN_SEARCH);
        let mut sum: u64 = (top - frames..top).map(cost).sum();
        let mut best = (sum, top - frames);
        for first in (bottom..top - frames).rev() {
            if best.0 == 0 {
                break;
            }
            sum = sum + cost(first) - cost(first + frames);
            if sum < best.0 {
                best = (sum, first);
            }
        }
        best.1..best.1 + frames
    }

    /// Moves an item of one frame to a free one. Its old frame is the caller's.
    fn relocate(&mut self, key: Key) {
        let bytes = self.copy(key, FRAME_BYTES);
        if let (Some(resident), Some(bytes)) = (self.residents.get_mut(&key), bytes) {
            resident.first = self.free.pop_first().expect("room was made");
            self.owners[resident.first as usize] = key;
            self.writer.write(resident.first, &bytes);
            let slot = self.writer.slot(resident.slot);
            slot.withdraw();
            slot.publish(key, resident.first);
            slot.set_cool(self.eviction.is_cool(key));
        }
    }
}

#[cfg(test)]
mod tests {
    use endbase_core::format::{FileId, Part};

    use super::*;

    /// Every sixteenth item is long, and every third is WDL. No two have the same bytes.
    fn item(number: u64) -> (CacheItem, Vec<u8>) {
        let len = if number.is_multiple_of(16) {
            1 + number * 97 % 40_000
        } else {
            4092
        };
        let item = CacheItem {
            key: Key::new(FileId(1), Part::Page(number)),
            part: Part::Page(number),
            len: len as usize,
            layer: Layer::ALL[number as usize % 3],
            guide: Some(Key::new(FileId(1), Part::Page(number / 16 * 16))),
        };
        (
            item,
            (number as u32).to_le_bytes().repeat(10_000)[..len as usize].to_vec(),
        )
    }

    fn cache(frames: usize) -> Cache {
        Cache::new(CacheWriter::create(frames * FRAME_BYTES).unwrap().0)
    }

    fn insert(cache: &mut Cache, number: u64) {
        let (item, bytes) = item(number);
        cache.insert(&item, &bytes, Reason::Wanted);
    }

    fn holds(cache: &Cache, number: u64) -> bool {
        let (item, bytes) = item(number);
        let found = cache.copy(item.key, bytes.len());
        found.inspect(|found| assert!(*found == bytes)).is_some()
    }

    #[test]
    fn items_keep_their_bytes_through_evictions_moves_and_pins() {
        let (mut cache, mut random) = (cache(64), fastrand::Rng::with_seed(1));
        let mut pinned = Vec::new();
        for _ in 0..5000 {
            let number = random.u64(..400);
            match random.u8(..50) {
                0 => {
                    cache.unpin_all();
                    pinned.clear();
                }
                1..5 if cache.pinned < 30 => {
                    let (item, bytes) = item(number);
                    cache.pin(&item, &bytes);
                    pinned.push(number);
                }
                5..20 if number.is_multiple_of(3) => cache.shelter(item(number).0.key),
                _ => insert(&mut cache, number),
            }
            assert!(pinned.iter().all(|&number| holds(&cache, number)));
            assert!(
                cache
                    .residents
                    .keys()
                    .all(|key| holds(&cache, key.0 as u32 as u64))
            );
            let frames: usize = cache.residents.values().map(|it| it.run().len()).sum();
            assert_eq!(frames * FRAME_BYTES, cache.used_bytes());
        }
    }

    #[test]
    fn distances_with_long_models_leave_wdl_alone() {
        let mut cache = cache(256);
        let wdl = || (0..450).filter(|number| number % 3 == 0 && number % 16 != 0);
        for number in 0..5000 {
            if number % 3 != 0 || wdl().any(|wdl| wdl == number) {
                insert(&mut cache, number);
            }
        }
        assert!(wdl().all(|number| holds(&cache, number)));
    }

    #[test]
    fn a_working_set_that_fits_outlives_a_scan_of_any_speed() {
        let mut cache = cache(256);
        let pages = || (3..).step_by(3).filter(|number| number % 16 != 0);
        let report = |cache: &mut Cache, number| cache.touch(item(number).0.key);
        pages()
            .take(150)
            .for_each(|number| insert(&mut cache, number));
        for (scanned, number) in pages().skip(150).take(5000).enumerate() {
            insert(&mut cache, number);
            report(&mut cache, number);
            if scanned == 60 {
                pages()
                    .take(150)
                    .for_each(|number| assert!(report(&mut cache, number)));
            }
        }
        assert!(pages().take(150).all(|number| holds(&cache, number)));
    }

    #[test]
    fn an_item_that_is_reported_whenever_it_cools_outlives_a_scan() {
        let mut cache = cache(64);
        let (hot, unused) = (3, 6);
        for number in (3..3000).step_by(3).filter(|number| number % 16 != 0) {
            insert(&mut cache, number);
            let key = item(hot).0.key;
            let (visit, _) = cache.writer.cache().visit(key, 0).unwrap();
            if visit.leave().unwrap().cool {
                cache.touch(key);
            }
        }
        assert!(holds(&cache, hot) && !holds(&cache, unused));
    }
}
