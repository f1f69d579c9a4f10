//! Clients of all kinds that keep probing, and check every answer.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread::JoinHandle;
use std::time::Duration;

use endbase::client::Client;
use endbase::{ErrorKind, Layers, Position, Result, Tablebase, Value};
use testkit::daemon::{Daemon, eventually};

type Case = (Position, Value);

#[derive(Default)]
struct Shared {
    /// Each with whether a fault may make it fail.
    cases: Vec<(Case, bool)>,
    is_over: AtomicBool,
    answered: AtomicU64,
    failed: AtomicU64,
}

pub struct Load {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
}

impl Load {
    /// Six clients. The cases have all layers. An `exposed` one may fail, and a `safe` one may not.
    pub fn start(daemon: &Daemon, exposed: &[Case], safe: &[Case]) -> Self {
        Self::with_clients(daemon, exposed, safe, 6, Duration::from_millis(2))
    }

    pub fn with_clients(
        daemon: &Daemon,
        exposed: &[Case],
        safe: &[Case],
        clients: u64,
        pause: Duration,
    ) -> Self {
        let exposed = exposed.iter().map(|&case| (case, true));
        let shared = Arc::new(Shared {
            cases: exposed
                .chain(safe.iter().map(|&case| (case, false)))
                .collect(),
            ..Shared::default()
        });
        let start = |number: u64| {
            let client = match number % 2 {
                0 => daemon.client(),
                _ => daemon.client().without_shared_cache(),
            };
            let (shared, mut random) = (shared.clone(), fastrand::Rng::with_seed(number));
            std::thread::spawn(move || {
                while !shared.is_over.load(Relaxed) {
                    shared.probe(&client, &mut random);
                    std::thread::sleep(pause);
                }
            })
        };
        let threads = (0..clients).map(start).collect();
        Self { shared, threads }
    }

    fn await_more(&self, counter: &AtomicU64, more: u64) {
        let goal = counter.load(Relaxed) + more;
        eventually("the clients have probed", || {
            assert!(
                !self.threads.iter().any(JoinHandle::is_finished),
                "a client has failed"
            );
            counter.load(Relaxed) >= goal
        });
    }

    pub fn run_a_while(&self) {
        self.await_more(&self.shared.answered, 100);
    }

    /// Waits until the clients have met the fault.
    pub fn await_failures(&self) {
        self.await_more(&self.shared.failed, 10);
    }

    /// Panics if any answer was wrong. Returns how many probes were answered, and how many failed.
    pub fn finish(mut self) -> (u64, u64) {
        self.shared.is_over.store(true, Relaxed);
        self.threads
            .drain(..)
            .for_each(|thread| thread.join().unwrap());
        (
            self.shared.answered.load(Relaxed),
            self.shared.failed.load(Relaxed),
        )
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.shared.is_over.store(true, Relaxed);
    }
}

impl Shared {
    fn probe(&self, client: &Client, random: &mut fastrand::Rng) {
        let ((position, value), is_exposed) = self.cases[random.usize(..self.cases.len())];
        let may_wait = random.u8(..3) > 0;
        let is_right: Result<bool> = match (may_wait, random.bool()) {
            (false, _) => client.try_probe_wdl(&position).map(|wdl| wdl == value.wdl),
            (true, false) => client.probe_wdl(&position).map(|wdl| wdl == value.wdl),
            (true, true) => client
                .probe(&position, Layers::ALL)
                .map(|found| found == value),
        };
        match is_right.as_ref().map_err(|error| error.kind()) {
            Ok(true) => drop(self.answered.fetch_add(1, Relaxed)),
            Err(ErrorKind::NotYet) if !may_wait => {}
            Err(ErrorKind::StorageUnavailable | ErrorKind::CorruptTable) if is_exposed => {
                self.failed.fetch_add(1, Relaxed);
            }
            _ => panic!("{position}: {is_right:?}"),
        }
    }
}
