//! Answering one request for values, moves or statistics.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use endbase_client::wire::{Key, Positions, Usage};
use endbase_core::format::{Item, PageSource, Part, Racy};
use endbase_core::probe::Prober;
use endbase_core::{Error, Layer, Layers, Material, Position, RankedMove, Result, Value};

use super::Daemon;
use super::eviction::shelter_frames;
use super::footprint::Footprint;
use super::loader::Patience;
use super::served::CacheItem;
use super::snapshot::Snapshot;
use super::wishes::{Quota, Reason};

/// The tables as one request sees them. As a source of pages it tries the cache, then the drive.
pub(super) struct Answers<'a> {
    daemon: &'static Daemon,
    snapshot: &'a Snapshot,
    quota: &'a Quota,
    footprint: &'a RefCell<Footprint>,
    /// `None` while the request may not wait.
    deadline: Cell<Option<Instant>>,
    /// Tells the client that the request is in hand, if it has asked for that.
    pulse: Option<&'a dyn Fn()>,
    has_missed: Cell<bool>,
}

impl<'a> Answers<'a> {
    pub fn new(
        daemon: &'static Daemon,
        snapshot: &'a Snapshot,
        quota: &'a Quota,
        footprint: &'a RefCell<Footprint>,
        pulse: Option<&'a dyn Fn()>,
    ) -> Self {
        Self {
            daemon,
            snapshot,
            quota,
            footprint,
            deadline: Cell::new(None),
            pulse,
            has_missed: Cell::new(false),
        }
    }

    pub fn may_wait(self, since: Instant, wait_ms: u32) -> Self {
        let deadline = (wait_ms > 0).then(|| since + Duration::from_millis(wait_ms.into()));
        self.deadline.set(deadline);
        self
    }

    /// A batch first goes through without waiting, so that the drive gets its reads together.
    pub fn values(&self, positions: Positions, layers: Layers) -> Vec<Result<Value>> {
        let deadline = self.deadline.get();
        self.deadline
            .set(deadline.filter(|_| positions.count() == 1));
        let (mut answers, mut missed) = (Vec::with_capacity(positions.count()), Vec::new());
        let mut hits = 0;
        for at in 0..positions.count() {
            let answer = self.value(positions, at, layers);
            match self.has_missed.take() {
                true => missed.push(at),
                false => hits += u64::from(answer.is_ok()),
            }
            answers.push(answer);
        }
        if deadline != self.deadline.replace(deadline) {
            for &at in &missed {
                if answers[at].is_err() {
                    answers[at] = self.value(positions, at, layers);
                }
            }
        }
        let misses = missed.len() as u64;
        self.daemon.metrics.count_usage(Usage { hits, misses });
        answers
    }

    #[inline(always)]
    fn value(&self, positions: Positions, at: usize, layers: Layers) -> Result<Value> {
        let position = &positions.get(at)?;
        // What engines ask for needs neither a search nor a look for checkmate.
        match layers.without(Layers::WDL).is_empty() && position.clock() == 0 {
            true => Ok(Value::new(self.prober().wdl(position)?, None, None, 0)),
            false => self.prober().probe(position, layers),
        }
    }

    pub fn moves(&self, position: &Position, layers: Layers) -> Result<Vec<RankedMove>> {
        // An engine that has given up needs no answer.
        let deadline = self.pulse.and(self.deadline.get());
        let is_overdue = || deadline.is_some_and(|end| Instant::now() > end);
        let moves = self.prober().until(&is_overdue).moves(position, layers);
        self.daemon.metrics.count_usage(Usage {
            hits: (moves.is_ok() && !self.has_missed.get()).into(),
            misses: self.has_missed.get().into(),
        });
        moves
    }

    pub fn statistics(&self, ending: Material) -> Result<Vec<(u8, Vec<u8>)>> {
        let catalog = &self.snapshot.catalog;
        let entry = catalog.entry(ending);
        let sections = &entry.ok_or_else(|| catalog.why_absent(ending))?.statistics;
        let sections = sections.iter().map(|&(file, section)| {
            let bytes = self.fetch(Key::new(file, Part::Statistics(section.layer)))?;
            Ok((section.layer as u8, bytes.to_vec()))
        });
        sections.collect()
    }

    /// Has the items fetched or kept. Keys that name nothing are passed over.
    pub fn want(&self, keys: &[Key]) {
        let votes = keys.chunk_by(Key::eq);
        let found = votes.filter_map(|it| Some((self.snapshot.find(it[0])?, it.len() as u32)));
        let found = found.inspect(|((_, item), _)| self.note_use(item));
        self.daemon.wish_all(found, Reason::Wanted, self.quota);
    }

    /// Follows what this connection misses or finds cool, and has its WDL kept unless it scans.
    fn note_use(&self, item: &CacheItem) {
        if item.layer != Layer::Wdl {
            return;
        }
        let (mut footprint, now) = (self.footprint.borrow_mut(), Instant::now());
        if let Part::Page(_) = item.part {
            let room = shelter_frames(self.daemon.shared.frame_count());
            footprint.note(item.key, room, now);
        }
        if footprint.is_settled() || footprint.is_held_up(now) {
            self.daemon.cache().shelter(item.key);
        }
    }

    #[cold]
    fn keep(&self, key: Key) {
        (self.snapshot.find(key)).inspect(|(_, item)| self.note_use(item));
        self.daemon.cache().touch(key);
    }

    #[inline]
    fn prober(&self) -> Prober<'_, Self> {
        Prober::new(&self.snapshot.catalog, self).keeping(&self.snapshot.blocks)
    }

    #[cold]
    fn fetch(&self, key: Key) -> Result<Arc<Vec<u8>>> {
        self.has_missed.set(true);
        let found = self.snapshot.find(key);
        let (table, item) = found.ok_or(Error::unavailable("a page lies outside its stream"))?;
        self.note_use(&item);
        match self.deadline.get() {
            Some(deadline) => {
                let pulse = self.pulse;
                self.daemon
                    .load(table, item, Patience { deadline, pulse }, self.quota)
            }
            None => Err(self
                .daemon
                .want(table, item, self.quota)
                .err()
                .unwrap_or_else(Error::not_yet)),
        }
    }
}

impl PageSource for Answers<'_> {
    #[inline(always)]
    fn parts_indexes(&self) -> bool {
        self.snapshot.attachment.parts_indexes
    }

    #[inline(always)]
    fn with_item<R>(&self, item: Item, mut read: impl FnMut(Racy) -> R) -> Result<R> {
        self.pulse.inspect(|pulse| pulse());
        let key = Key::new(item.file, item.part);
        if let Some((visit, bytes)) = self.daemon.shared.visit(key, item.len) {
            let result = Ok(read(bytes));
            if let Some(hit) = visit.leave() {
                if hit.cool {
                    self.keep(key);
                }
                return result;
            }
        }
        Ok(read(Racy::from(&*self.fetch(key)?)))
    }
}
