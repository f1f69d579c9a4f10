//! The thread that preloads the pinned endings, and again whenever their files change.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::cache::frames_for;
use super::snapshot::Snapshot;
use super::table::{Item, Table};
use super::{Daemon, Pin, lock};
use crate::Result;
use crate::format::{Extent, PAYLOAD_BYTES, Stream};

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
    pub(super) fn keep_pinning(&self) {
        // The streams that are pinned, and those of them that are whole.
        let (mut planned, mut loaded) = (Vec::new(), Vec::new());
        loop {
            let state = lock(&self.pins.state);
            let woken = (self.pins.due).wait_timeout_while(state, RETRY, |it| !it.is_due);
            let mut state = woken.unwrap_or_else(PoisonError::into_inner).0;
            state.is_due = false;
            let wanted = state.wanted.clone();
            drop(state);

            let snapshot = self.library.snapshot.load_full();
            let (streams, mut problems) = self.plan_pins(&wanted, &snapshot);
            if planned.iter().any(|stream| !streams.contains(stream)) {
                self.cache().unpin_all();
                loaded.clear();
            }
            planned = streams;
            for stream in &planned {
                if !loaded.contains(stream) {
                    match self.pin(&snapshot.tables[&stream.file], stream) {
                        Ok(()) => loaded.push(*stream),
                        Err(error) => problems.push(format!("cannot pin {error}")),
                    }
                }
            }
            let known = std::mem::replace(&mut lock(&self.pins.state).problems, problems.clone());
            problems.retain(|problem| !known.contains(problem) && !snapshot.tables.is_empty());
            problems.iter().for_each(|problem| log::warn!("{problem}"));
        }
    }

    /// The streams to pin, and why others are left out. A quarter of the cache stays unpinned.
    fn plan_pins(&self, wanted: &[Pin], snapshot: &Snapshot) -> (Vec<Stream>, Vec<String>) {
        let mut room = self.shared.frame_count() as u64 * 3 / 4;
        let (mut streams, mut problems) = (Vec::new(), Vec::new());
        for &Pin { ending, layers } in wanted {
            let entry = snapshot.catalog.entry(ending);
            let present = entry.into_iter().flat_map(|entry| entry.streams());
            let mut own: Vec<_> = present.filter(|it| layers.contains(it.layer)).collect();
            if own.is_empty() {
                problems.push(format!("cannot pin {ending}: no table has those layers"));
            }
            own.retain(|&stream| !streams.contains(stream));
            let frames = |it: &&Stream| it.page_count + frames_for(it.guide.len as usize) as u64;
            match room.checked_sub(own.iter().map(frames).sum()) {
                Some(left) => {
                    room = left;
                    streams.extend(own);
                }
                None => problems.push(format!(
                    "cannot pin {ending}: pins may fill three quarters of the cache, so raise --cache"
                )),
            }
        }
        (streams, problems)
    }

    fn pin(&self, table: &Table, stream: &Stream) -> Result<()> {
        let guide = Item::guide(stream);
        self.pin_run(table, &[guide], guide.extent)?;
        let pages = stream.pages();
        for first in pages.clone().step_by(PAGES_PER_READ as usize) {
            let numbers = first..pages.end.min(first + PAGES_PER_READ);
            let items: Vec<_> = numbers.map(|number| Item::page(stream, number)).collect();
            let len = (items.len() * PAYLOAD_BYTES) as u64;
            self.pin_run(
                table,
                &items,
                Extent {
                    len,
                    ..items[0].extent
                },
            )?;
        }
        Ok(())
    }

    /// Pins `items`, which make up `extent`. The drive is spared if the cache has them all.
    fn pin_run(&self, table: &Table, items: &[Item], extent: Extent) -> Result<()> {
        let copy = |item: &Item| self.cache().copy(item.key, item.bytes());
        let bytes = match items.iter().map(copy).collect::<Option<Vec<_>>>() {
            Some(cached) => cached.concat(),
            None => table.read(extent, &self.metrics)?,
        };
        for item in items {
            let start = (item.extent.offset - extent.offset) as usize;
            self.cache().pin(item, &bytes[start..][..item.bytes()]);
        }
        Ok(())
    }
}
