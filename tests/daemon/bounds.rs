//! What holds however large the set is, and whatever a neighbour does.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use endbase::client::Client;
use endbase::format::{Description, Part};
use endbase::wire::{Key, Request, Usage};
use endbase::{Layers, Material, Position, Tablebase, Value};

use crate::common::{random_position, small_tables};
use crate::daemon::{Daemon, eventually};
use crate::raw::{Raw, encoded};
use crate::sample;
use crate::stand_ins::stand_ins;

#[test]
fn page_tables_do_not_grow_with_what_has_been_read() {
    // Each lies in another 2 MiB of its file, so kept page tables would come to 12 MiB.
    const READS: u64 = 3000;
    let (folder, endings, _) = stand_ins();
    let daemon = Daemon::start(&[folder.path()], &["--cache", "8M", "--log-level", "off"]);
    eventually("all are served", || daemon.count("/endings") == endings);
    let mut raw = Raw::greeted(&daemon.socket());
    let mut keys = Vec::new();
    for (file, description) in raw.attach().0.files {
        let Description::Ebt(header) = description else {
            panic!("{description:?}");
        };
        let pages = header.streams.iter().flat_map(|it| it.pages().step_by(512));
        keys.extend(pages.take(100).map(|page| Key::new(file, Part::Page(page))));
    }
    let mut batches = keys.chunks(1000);
    while daemon.count("/reads/count") < READS {
        let some = batches.next().unwrap();
        raw.send(&encoded(&Request::Want(Usage::default(), some.into())));
        raw.status_of(&encoded(&Request::Endings));
        eventually("they are read", || daemon.count("/reads/pending") == 0);
    }
    let page_tables = daemon.resident("VmPTE:");
    assert!(page_tables < 4 << 20, "{page_tables}");
}

/// Ends the scan, even if the test fails.
struct Ending<'a>(&'a AtomicBool);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// Runs `work` while a client probes all small endings at random. It gets the count of those probes.
fn beside_a_scan(scanner: Client, work: impl FnOnce(&AtomicU64)) {
    let (is_over, scanned) = (AtomicBool::new(false), AtomicU64::new(0));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let (endings, mut random) = (Material::all_up_to(4), fastrand::Rng::with_seed(1));
            while !is_over.load(Relaxed) {
                let ending = *random.choice(&endings).unwrap();
                (scanner.probe_wdl(&random_position(ending, &mut random))).unwrap();
                scanned.fetch_add(1, Relaxed);
            }
        });
        let _ending = Ending(&is_over);
        eventually("the scan is under way", || scanned.load(Relaxed) > 500);
        work(&scanned);
    });
}

/// The share of probes that are answered without waiting, while the scan turns the cache over many
/// times, and for at least a second.
fn share_answered(engine: &Client, cases: &[(Position, Value)], scanned: &AtomicU64) -> f64 {
    let (started, until) = (Instant::now(), scanned.load(Relaxed) + 1000);
    let (mut asked, mut answered) = (0, 0);
    eventually("the scan has gone on", || {
        for (position, value) in cases {
            let answer = engine.try_probe_wdl(position);
            answered += usize::from(answer.inspect(|&wdl| assert_eq!(wdl, value.wdl)).is_ok());
        }
        asked += cases.len();
        scanned.load(Relaxed) > until && started.elapsed() > Duration::from_secs(1)
    });
    answered as f64 / asked as f64
}

#[test]
fn a_scan_over_many_endings_leaves_a_neighbour_its_pages() {
    // Their pages fill over half of the cache, and so do the guides that the scan keeps using.
    let cases = sample(&["KRvKP"], 100, Layers::WDL);
    for is_engine_first in [true, false] {
        let daemon = Daemon::start(&[small_tables()], &["--cache", "512K"]);
        let (engine, mut scanner) = (daemon.client(), daemon.client());
        if is_engine_first {
            engine.connect().unwrap();
            (cases.iter()).for_each(|case| _ = engine.probe_wdl(&case.0).unwrap());
        } else {
            scanner = scanner.without_shared_cache();
        }
        beside_a_scan(scanner, |scanned| {
            let share = || share_answered(&engine, &cases, scanned);
            let first = share();
            eventually("the engine has settled", || {
                first >= 0.95 || share() >= 0.95
            });
            let later = [(); 4].map(|()| share());
            println!("answered: {first:.3} at first, then {later:.3?}");
            assert!(later.iter().sum::<f64>() / 4.0 >= 0.95, "{later:?}");
        });
    }
}
