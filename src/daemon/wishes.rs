//! The reads of one drive that nobody waits for: which comes next, and what is read with it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use endbase_client::wire::Key;
use endbase_core::format::{FileId, PAGE_BYTES, Part};

use super::served::{CacheItem, ServedFile};

/// A wish counts half as much after this long, so that the search's present needs come first.
const HALF_LIFE: Duration = Duration::from_millis(50);
/// What one more page adds to a read, as a share of a read of its own. On a cheap stick that is
/// 0.14 ms in 0.74.
const PAGE_COST: f32 = 0.19;
/// The kernel splits longer reads, and a probe that waits may be behind one.
const LONGEST_RUN: u64 = 32;
/// Reading ahead counts this much more on a drive with nothing else to do, and half of that with so
/// many pages wanted.
const IDLE_BOLDNESS: f32 = 2.0;
const HALVING_BACKLOG: f32 = 4.0;
/// A run takes at most this part of a small cache.
const CACHE_SHARE: u64 = 64;
/// What a guess counts for, beside a miss.
const GUESS_VOTE: f64 = 0.25;
/// How likely a page in reach of a root is to be used, and how that falls from page to page.
const GUESS_CHANCE: f32 = 0.4;
const CHANCE_KEPT: f32 = 0.9;

/// Why an item is read, from the weakest reason to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    /// It lies beside another.
    Ahead,
    /// It was in use before the daemon was restarted.
    Recalled,
    /// It is in reach of an engine's root.
    Guessed,
    Wanted,
}

/// Counts one source's wishes, by the references that they hold.
#[derive(Clone, Default)]
pub(super) struct Quota(Arc<()>);

impl Quota {
    pub fn used(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }
}

/// The logarithm of a wish's votes for the time that it takes. A vote weighs more the later it
/// came, so ranks stay in order as time passes. They are positive, and so order as their bits do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank(u64);

impl Rank {
    fn new(reason: Reason, lateness: f64, votes: f64) -> Self {
        // Even the longest read stays above those that only refill the cache.
        let base = 64.0 + lateness;
        let weight = match reason {
            Reason::Ahead | Reason::Recalled => 0.0,
            Reason::Guessed => base + (votes * GUESS_VOTE).log2(),
            Reason::Wanted => base + votes.log2(),
        };
        Self(weight.to_bits())
    }

    fn plus(self, other: Self) -> Self {
        let [low, high] = [self.min(other), self.max(other)].map(|rank| f64::from_bits(rank.0));
        Self((high + (1.0 + (low - high).exp2()).log2()).to_bits())
    }
}

pub(super) struct Wish {
    item: CacheItem,
    reason: Reason,
    rank: Rank,
    first_made: Instant,
    last_made: Instant,
    _quota: Quota,
}

struct FileWishes {
    table: Arc<ServedFile>,
    by_key: HashMap<Key, Wish>,
    ranked: BTreeSet<(Rank, Key)>,
}

/// What decides how far a run goes.
pub(super) struct Surroundings<'a> {
    /// Whether an item is neither cached nor being read.
    pub is_absent: &'a dyn Fn(Key) -> bool,
    /// The share of this file's pages that were used after being read ahead.
    pub payoff: f32,
    /// The frames of the cache.
    pub room: usize,
}

impl FileWishes {
    fn remove(&mut self, key: Key) -> Option<Wish> {
        let wish = self.by_key.remove(&key)?;
        self.ranked.remove(&(wish.rank, key));
        Some(wish)
    }

    /// How many pages, of at most `most` in `direction` from `start`, are worth their part of a read.
    fn extent(&self, start: &Wish, direction: i64, most: u64, around: &Surroundings) -> u64 {
        let Part::Page(number) = start.item.part else {
            return 0;
        };
        let certainty = |reason| match reason {
            Reason::Guessed => GUESS_CHANCE,
            _ => 1.0,
        };
        let chance_beside = |reason| match reason {
            Reason::Recalled => 0.0,
            _ => certainty(reason) * around.payoff,
        };
        let (mut chance, mut gain, mut best) = (chance_beside(start.reason), 0.0, (0.0, 0));
        for step in 1..=most {
            let next = number.checked_add_signed(direction * step as i64);
            let next = next.and_then(|next| self.table.item(Part::Page(next)));
            let is_open =
                |it: &CacheItem| it.guide == start.item.guide && (around.is_absent)(it.key);
            let Some(next) = next.filter(is_open) else {
                break;
            };
            let reason = self.by_key.get(&next.key).map(|wish| wish.reason);
            gain += reason.map_or(chance, |it| certainty(it).max(chance)) - PAGE_COST;
            chance = (chance * CHANCE_KEPT).max(reason.map_or(0.0, chance_beside));
            if gain > best.0 {
                best = (gain, step);
            }
        }
        best.1
    }
}

pub(super) struct Wishes {
    files: HashMap<FileId, FileWishes>,
    began: Instant,
}

impl Default for Wishes {
    fn default() -> Self {
        Self {
            files: HashMap::new(),
            began: Instant::now(),
        }
    }
}

impl Wishes {
    pub fn len(&self) -> usize {
        self.files.values().map(|file| file.by_key.len()).sum()
    }

    pub fn has(&self, key: Key) -> bool {
        (self.files.get(&key.file())).is_some_and(|file| file.by_key.contains_key(&key))
    }

    /// Adds `votes` for `item`.
    pub fn add(
        &mut self,
        table: &Arc<ServedFile>,
        item: CacheItem,
        (reason, votes): (Reason, u32),
        quota: &Quota,
    ) {
        let now = Instant::now();
        let lateness = (now - self.began).div_duration_f64(HALF_LIFE);
        let pages = (item.len as u64 + table.unsummarised_bytes(&item)) / PAGE_BYTES as u64;
        let reads = 1.0 + PAGE_COST * pages as f32;
        let mut wish = Wish {
            item,
            reason,
            rank: Rank::new(reason, lateness, f64::from(votes as f32 / reads)),
            first_made: now,
            last_made: now,
            _quota: quota.clone(),
        };
        if let Some(earlier) = self.remove(item.key) {
            wish.reason = reason.max(earlier.reason);
            wish.rank = wish.rank.plus(earlier.rank);
            wish.first_made = earlier.first_made;
        }
        self.put(table, wish);
    }

    /// Takes back a wish of which a piece has been read.
    pub fn put_back(&mut self, table: &Arc<ServedFile>, wish: Wish) {
        let (first_made, last_made) = (Instant::now(), Instant::now());
        self.remove(wish.item.key);
        self.put(
            table,
            Wish {
                first_made,
                last_made,
                ..wish
            },
        );
    }

    fn put(&mut self, table: &Arc<ServedFile>, wish: Wish) {
        let file = self.files.entry(table.id).or_insert_with(|| FileWishes {
            table: table.clone(),
            by_key: HashMap::new(),
            ranked: BTreeSet::new(),
        });
        file.table.clone_from(table);
        file.ranked.insert((wish.rank, wish.item.key));
        file.by_key.insert(wish.item.key, wish);
    }

    pub fn remove(&mut self, key: Key) -> Option<Wish> {
        self.files.get_mut(&key.file())?.remove(key)
    }

    /// The strongest wish among the files whose strongest `may_start`.
    pub fn best(
        &self,
        may_start: impl Fn(&ServedFile, &CacheItem, Reason) -> bool,
    ) -> Option<(&Arc<ServedFile>, CacheItem)> {
        let strongest = (self.files.values())
            .filter_map(|file| Some((file, &file.by_key[&file.ranked.last()?.1])));
        let open = strongest.filter(|(file, wish)| may_start(&file.table, &wish.item, wish.reason));
        let (file, wish) = open.max_by_key(|(_, wish)| wish.rank)?;
        Some((&file.table, wish.item))
    }

    /// Takes out the wish for `key`, and those that one read can fulfil with it. Returns that
    /// read's first item, and the reason for each.
    pub fn take_run(
        &mut self,
        key: Key,
        around: &Surroundings,
    ) -> Option<(CacheItem, Vec<Reason>)> {
        let all = self.files.values().flat_map(|file| file.by_key.values());
        let backlog = all
            .filter(|it| it.reason == Reason::Wanted)
            .take(64)
            .count();
        // Each page that is read ahead holds up all that are wanted.
        let payoff = around.payoff * IDLE_BOLDNESS / (1.0 + backlog as f32 / HALVING_BACKLOG);
        let around = &Surroundings { payoff, ..*around };
        let file = self.files.get_mut(&key.file())?;
        let start = file.by_key.get(&key)?;
        // A damaged page would take its neighbours down with it.
        let most = if file.table.has_just_failed() {
            0
        } else {
            LONGEST_RUN - 1
        };
        let most = most.min(around.room as u64 / CACHE_SHARE);
        let before = file.extent(start, -1, most / 2, around);
        let after = file.extent(start, 1, most - before, around);
        let first = match start.item.part {
            Part::Page(number) => file.table.item(Part::Page(number - before))?,
            _ => start.item,
        };
        let reason = |at| {
            file.remove(Key(first.key.0 + at))
                .map_or(Reason::Ahead, |it| it.reason)
        };
        let reasons = (0..=before + after).map(reason).collect();
        Some((first, reasons))
    }

    /// Drops the wishes that were last made over `stale` ago, and those first made over `overdue`
    /// ago. Returns the latter.
    pub fn expire(&mut self, stale: Duration, overdue: Duration) -> Vec<(Arc<ServedFile>, Key)> {
        let (now, mut failed) = (Instant::now(), Vec::new());
        self.files.retain(|_, file| {
            file.by_key.retain(|&key, wish| {
                let is_overdue = now - wish.first_made > overdue;
                failed.extend(is_overdue.then(|| (file.table.clone(), key)));
                let stays = !is_overdue && now - wish.last_made <= stale;
                if !stays {
                    file.ranked.remove(&(wish.rank, key));
                }
                stays
            });
            !file.by_key.is_empty()
        });
        failed
    }
}
