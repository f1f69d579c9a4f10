//! The thread that preloads the pinned endings, and again whenever their files change.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use endbase_core::Result;
use endbase_core::format::{Item, Part};

use super::cache::frames_for;
use super::served::{CacheItem, ServedFile};
use super::snapshot::Snapshot;
use super::{Daemon, Pin, lock};

/// Items that follow each other in a file: the first, and how many.
type Run = (Item, u64);

const PAGES_PER_READ: u64 = 64;
const RETRY: Duration = Duration::from_secs(30);

#[derive(Default)]
struct State {
    wanted: Vec<Pin>,
    is_due: bool,
    /// Why some of what is wanted is not pinned.
    problems: Vec<String>,
}

#[derive(Default)]
pub(super) struct Pins {
    state: Mutex<State>,
    due: Condvar,
}

impl Pins {
    pub fn set(&self, wanted: &[Pin]) {
        lock(&self.state).wanted = wanted.to_vec();
        self.review();
    }

    /// Has the thread compare what is pinned with what is wanted.
    pub fn review(&self) {
        lock(&self.state).is_due = true;
        self.due.notify_one();
    }

    pub fn problems(&self) -> Vec<String> {
        lock(&self.state).problems.clone()
    }
}

impl Daemon {
    pub(super) fn keep_pinning(&'static self) {
        // The runs that are pinned, and those of them that are whole.
        let (mut planned, mut loaded) = (Vec::new(), Vec::new());
        loop {
            let state = lock(&self.pins.state);
            let woken = (self.pins.due).wait_timeout_while(state, RETRY, |it| !it.is_due);
            let mut state = woken.unwrap_or_else(PoisonError::into_inner).0;
            state.is_due = false;
            let wanted = state.wanted.clone();
            drop(state);

            let snapshot = self.library.snapshot.load_full();
            let (runs, mut problems) = self.plan_pins(&wanted, &snapshot);
            if planned.iter().any(|run| !runs.contains(run)) {
                self.cache().unpin_all();
                loaded.clear();
            }
            planned = runs;
            for run in &planned {
                if !loaded.contains(run) {
                    match self.pin(&snapshot.tables[&run.0.file], *run) {
                        Ok(()) => loaded.push(*run),
                        Err(error) => problems.push(format!("cannot pin {error}")),
                    }
                }
            }
            let known = std::mem::replace(&mut lock(&self.pins.state).problems, problems.clone());
            problems.retain(|problem| !known.contains(problem) && !snapshot.tables.is_empty());
            problems.iter().for_each(|problem| log::warn!("{problem}"));
        }
    }

    /// The runs to pin, and why others are left out. A quarter of the cache stays unpinned.
    fn plan_pins(&self, wanted: &[Pin], snapshot: &Snapshot) -> (Vec<Run>, Vec<String>) {
        let mut room = self.shared.frame_count() as u64 * 3 / 4;
        let (mut runs, mut problems) = (Vec::new(), Vec::new());
        for &Pin { ending, layers } in wanted {
            let entry = snapshot.catalog.entry(ending);
            let present = layers.iter().filter_map(|layer| entry?.table(layer));
            let mut own: Vec<_> = present
                .flat_map(|it| it.runs(snapshot.attachment.parts_indexes))
                .collect();
            if own.is_empty() {
                problems.push(format!("cannot pin {ending}: no table has those layers"));
            }
            own.retain(|run| !runs.contains(run));
            let frames = |(first, count): &Run| count * frames_for(first.len) as u64;
            match room.checked_sub(own.iter().map(frames).sum()) {
                Some(left) => {
                    room = left;
                    runs.extend(own);
                }
                None => problems.push(format!(
                    "cannot pin {ending}: pins may fill three quarters of the cache, so raise --cache"
                )),
            }
        }
        (runs, problems)
    }

    fn pin(&'static self, table: &Arc<ServedFile>, (first, count): Run) -> Result<()> {
        let nth = |at: u64| match first.part {
            Part::Page(number) => table.item(Part::Page(number + at)),
            Part::Index(number) => table.item(Part::Index(number + at)),
            part => table.item(part),
        };
        (0..count)
            .step_by(PAGES_PER_READ as usize)
            .try_for_each(|start| {
                let items: Vec<_> = (start..count.min(start + PAGES_PER_READ))
                    .filter_map(nth)
                    .collect();
                self.pin_together(table, &items)
            })
    }

    /// Pins `items`, which follow each other. The drive is spared if the cache has them all.
    fn pin_together(&'static self, table: &Arc<ServedFile>, items: &[CacheItem]) -> Result<()> {
        let copy = |item: &CacheItem| self.cache().copy(item.key, item.len);
        let bytes = match items.iter().map(copy).collect::<Option<Vec<_>>>() {
            Some(cached) => Arc::new(cached.concat()),
            None => self.load_for_pin(table, items[0], items.len() as u64 - 1)?,
        };
        for (at, item) in items.iter().enumerate() {
            self.cache().pin(item, &bytes[at * item.len..][..item.len]);
        }
        Ok(())
    }
}
