//! Sharing one request's probes among the cores.
//!
//! Rayon's pool would not do: a drive that hangs would keep its threads from every other request.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use tokio::sync::Semaphore;

use super::limits::MAX_HELPING_THREADS;

/// Work that is done sooner than this is not worth a thread.
const ALONE: Duration = Duration::from_millis(1);

static HELPERS: Semaphore = Semaphore::const_new(MAX_HELPING_THREADS);

static LANES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, |cores| cores.get().min(8)));

/// `work` of each item, in order.
///
/// Neighbouring moves need the same blocks, so each thread starts on a stretch of its own, and
/// only then helps with the others.
pub fn map<T: Sync, R: Send + Sync>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (lanes, started) = (*LANES, Instant::now());
    let results = Vec::from_iter(items.iter().map(|_| OnceLock::new()));
    let start = |lane: usize| lane * items.len() / lanes;
    let cursors = Vec::from_iter((0..lanes).map(|lane| AtomicUsize::new(start(lane))));
    let take_one = |own: usize| {
        let next = (own..lanes).chain(0..own).find_map(|lane| {
            Some(cursors[lane].fetch_add(1, Relaxed)).filter(|&at| at < start(lane + 1))
        });
        next.is_some_and(|at| results[at].set(work(&items[at])).is_ok())
    };
    thread::scope(|scope| {
        while started.elapsed() < ALONE {
            if !take_one(0) {
                return;
            }
        }
        for lane in 1..lanes {
            // If there is no thread to be had, the others do its share.
            let Ok(place) = HELPERS.try_acquire() else {
                break;
            };
            let _ = thread::Builder::new().spawn_scoped(scope, move || {
                while take_one(lane) {}
                drop(place);
            });
        }
        while take_one(0) {}
    });
    Vec::from_iter(results.into_iter().filter_map(OnceLock::into_inner))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quick_and_slow_work_keeps_its_order() {
        for (count, pause) in [(0, ALONE), (1, ALONE), (7, ALONE), (30, Duration::ZERO)] {
            let items = Vec::from_iter(0..count);
            let copy = |&item: &usize| {
                thread::sleep(pause);
                item
            };
            assert_eq!(map(&items, copy), items);
        }
    }
}
