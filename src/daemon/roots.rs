//! The thread that fetches what is in reach of the engines' roots, while their drive is idle.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::os::fd::RawFd;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use endbase_client::wire::Key;
use endbase_core::format::{Item, PageSource, Part, Racy};
use endbase_core::probe::{Prober, is_near_tables, position_in_reach};
use endbase_core::{Error, Position, Result};

use super::cache::frames_for;
use super::snapshot::Snapshot;
use super::wishes::{Quota, Reason};
use super::{Daemon, lock};

/// A round tries this many positions. The next gets further, with the guides and indexes that it
/// has brought.
const POSITIONS_PER_ROUND: usize = 2048;
const ROUNDS: u32 = 32;
/// An item is asked for once this many positions have missed it, so the likeliest come first.
const LEAST_VOTES: u32 = 4;
/// One root may fill this part of the cache.
const CACHE_SHARE: usize = 8;
/// A round waits until the one before has no more than this many items left to read.
const BACKLOG: usize = 8;
const GLANCE: Duration = Duration::from_millis(2);

struct Root {
    /// The connection that named it.
    owner: RawFd,
    position: Position,
    rounds: u32,
    frames: usize,
    /// For the items that are not asked for yet.
    votes: HashMap<Key, u32>,
}

/// The roots that have rounds left. They take turns.
#[derive(Default)]
pub(super) struct Roots {
    waiting: Mutex<VecDeque<Root>>,
    named: Condvar,
}

/// Notes what probes would miss, and decodes no more than it must to learn that.
struct Survey<'a> {
    daemon: &'a Daemon,
    snapshot: &'a Snapshot,
    votes: RefCell<&'a mut HashMap<Key, u32>>,
}

impl PageSource for Survey<'_> {
    fn parts_indexes(&self) -> bool {
        self.snapshot.attachment.parts_indexes
    }

    fn with_item<R>(&self, item: Item, mut read: impl FnMut(Racy) -> R) -> Result<R> {
        let key = Key::new(item.file, item.part);
        let Some((visit, bytes)) = self.daemon.shared.visit(key, item.len) else {
            *self.votes.borrow_mut().entry(key).or_default() += 1;
            return Err(Error::not_yet());
        };
        // In a Syzygy file, one page leads to the next.
        let leads_on = !matches!(item.part, Part::Page(_))
            || self.snapshot.tables[&item.file].opened.is_syzygy();
        let result = leads_on.then(|| read(bytes));
        visit.leave().and(result).ok_or_else(Error::not_yet)
    }
}

impl Daemon {
    /// `position` takes the place of the root that `owner` has named before.
    pub(super) fn name_root(&self, owner: RawFd, position: Option<Position>) {
        let catalog = &self.library.snapshot.load().catalog;
        let position = position.filter(|it| is_near_tables(it, catalog));
        let mut waiting = lock(&self.roots.waiting);
        waiting.retain(|root| root.owner != owner);
        waiting.extend(position.map(|position| Root {
            owner,
            position,
            rounds: 0,
            frames: 0,
            votes: HashMap::new(),
        }));
        self.roots.named.notify_one();
    }

    pub(super) fn keep_guessing(&'static self) {
        let (quota, mut random) = (Quota::default(), fastrand::Rng::with_seed(1));
        loop {
            let waiting =
                (self.roots.named).wait_while(lock(&self.roots.waiting), |it| it.is_empty());
            let mut waiting = waiting.unwrap_or_else(PoisonError::into_inner);
            if quota.used() <= BACKLOG
                && let Some(mut root) = waiting.pop_front()
            {
                root.rounds += 1;
                self.guess(&mut root, &quota, &mut random);
                let has_room = root.frames < self.shared.frame_count() / CACHE_SHARE;
                waiting.extend((root.rounds < ROUNDS && has_room).then_some(root));
            }
            drop(waiting);
            std::thread::sleep(GLANCE);
        }
    }

    /// One round.
    fn guess(&'static self, root: &mut Root, quota: &Quota, random: &mut fastrand::Rng) {
        let snapshot = self.library.snapshot.load_full();
        let survey = Survey {
            daemon: self,
            snapshot: &snapshot,
            votes: RefCell::new(&mut root.votes),
        };
        let prober = Prober::new(&snapshot.catalog, &survey);
        for _ in 0..POSITIONS_PER_ROUND {
            position_in_reach(&root.position, &snapshot.catalog, random).map(|it| prober.wdl(&it));
        }
        let votes = root.votes.extract_if(|_, votes| *votes >= LEAST_VOTES);
        let found = votes.filter_map(|(key, votes)| Some((snapshot.find(key)?, votes)));
        let mut found: Vec<_> = found.collect();
        found.sort_by_key(|&(_, votes)| std::cmp::Reverse(votes));
        found.retain(|((_, item), _)| {
            root.frames += frames_for(item.len);
            root.frames <= self.shared.frame_count() / CACHE_SHARE
        });
        let found = found
            .into_iter()
            .map(|(item, votes)| (item, votes.div_ceil(root.rounds)));
        self.wish_all(found, Reason::Guessed, quota);
    }
}
