//! What holds however large the set is, and whatever a neighbour does.

use std::time::Duration;

use endbase::client::Client;
use endbase::{Layers, Material, Position, Tablebase, Value};
use endbase_client::wire::{Key, Request, Usage};
use endbase_core::format::{Description, Part};
use testkit::daemon::{Daemon, eventually};
use testkit::stand_ins::stand_ins;
use testkit::{random_position, small_tables};

use crate::raw::{Raw, encoded};
use crate::sample;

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

/// The share of an engine's probes that are answered without waiting. Before each round of them the
/// scan turns the cache over, so the result does not depend on how fast it is.
fn share_answered(engine: &Client, cases: &[(Position, Value)], scan: &mut impl FnMut()) -> f64 {
    const ROUNDS: usize = 5;
    let mut answered = 0;
    for _ in 0..ROUNDS {
        (0..100).for_each(|_| scan());
        for (position, value) in cases {
            let answer = engine.try_probe_wdl(position);
            answered += usize::from(answer.inspect(|&wdl| assert_eq!(wdl, value.wdl)).is_ok());
        }
        // A client reports its hits ten times a second.
        std::thread::sleep(Duration::from_millis(120));
    }
    answered as f64 / (ROUNDS * cases.len()) as f64
}

#[test]
fn a_scan_over_many_endings_leaves_a_neighbour_its_pages() {
    // Their pages fill over half of the cache, and so do the guides that the scan keeps using.
    let cases = sample(&["KRvKP"], 100, Layers::WDL);
    let (endings, mut random) = (Material::all_up_to(4), fastrand::Rng::with_seed(1));
    for is_engine_first in [true, false] {
        let daemon = Daemon::start(&[small_tables()], &["--cache", "512K"]);
        let (engine, mut scanner) = (daemon.client(), daemon.client());
        engine.connect().unwrap();
        if is_engine_first {
            (cases.iter()).for_each(|case| _ = engine.probe_wdl(&case.0).unwrap());
        } else {
            scanner = scanner.without_shared_cache();
        }
        let mut scan = || {
            let position = random_position(*random.choice(&endings).unwrap(), &mut random);
            scanner.probe_wdl(&position).unwrap();
        };
        let shares = [(); 6].map(|()| share_answered(&engine, &cases, &mut scan));
        println!("{shares:?}");
        // In the first rounds the daemon learns which of the two scans.
        assert!(shares[4] + shares[5] >= 2.0 * 0.95, "{shares:?}");
    }
}
