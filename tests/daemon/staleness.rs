//! What was worked out from a file goes when that file does.

use std::path::Path;

use endbase::{Layers, Tablebase, Tables, Wdl};
use nix::sys::signal::Signal;
use testkit::daemon::{Daemon, PATIENCE, eventually};
use testkit::{endbase, small_tables, syzygy_tables};

use crate::{sample, uniform_table};

#[test]
fn distances_decoded_against_a_wrong_wdl_go_when_it_is_replaced() {
    let guided = Path::new(env!("CARGO_MANIFEST_DIR")).join("format-tests/files/guided");
    let first = tempfile::tempdir().unwrap();
    let outcomes = first.path().join("KRvKN.ebt");
    let wrong = uniform_table("KRvKN".parse().unwrap(), Wdl::Win);
    std::fs::write(&outcomes, wrong).unwrap();
    let folders = [first.path(), &guided, small_tables()];
    let daemon = Daemon::start(&folders, &["--rescan-interval", "9999"]);
    let mut cases = sample(&["KRvKN"], 60, Layers::DTM);
    cases.retain(|(_, value)| value.wdl == Wdl::Win);
    cases.truncate(3);
    let clients = [daemon.client().without_shared_cache(), daemon.client()];
    clients[1].connect().unwrap();
    for client in &clients {
        // The table has one side to move, so the blocks in use may be those of a ply ahead.
        for (_, after) in cases.iter().flat_map(|case| case.0.successors()) {
            let _ = client.probe(&after, Layers::DTM);
        }
        let is_wrong = |(position, value): &&_| client.probe(position, Layers::DTM) != Ok(*value);
        assert!(cases.iter().filter(is_wrong).count() > 0);
    }

    std::fs::remove_file(outcomes).unwrap();
    daemon.signal(Signal::SIGHUP);
    let drawn = "8/8/7K/8/8/1n5R/8/6k1 b".parse().unwrap();
    for client in &clients {
        eventually("the WDL is right", || {
            client.probe_wdl(&drawn) == Ok(Wdl::Draw)
        });
        for (position, value) in &cases {
            assert_eq!(
                client.probe(position, Layers::DTM),
                Ok(*value),
                "{position}"
            );
        }
    }
}

#[test]
fn a_folders_distances_decoded_against_the_daemons_wrong_wdl_go_too() {
    let guided = Path::new(env!("CARGO_MANIFEST_DIR")).join("format-tests/files/guided");
    let [first, mates] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let mut repack = endbase();
    repack
        .args(["repack", "--layers", "dtm", "--out"])
        .arg(mates.path());
    assert!(
        repack
            .arg(guided.join("KRvKN.ebt"))
            .output()
            .unwrap()
            .status
            .success()
    );
    let outcomes = first.path().join("KRvKN.ebt");
    std::fs::write(&outcomes, uniform_table("KRvKN".parse().unwrap(), Wdl::Win)).unwrap();
    let daemon = Daemon::start(
        &[first.path(), syzygy_tables()],
        &["--rescan-interval", "0.05"],
    );
    let smaller = ["KRvK.ebt", "KNvK.ebt"].map(|name| small_tables().join(name));
    let list = std::env::join_paths([&daemon.socket(), mates.path(), &smaller[0], &smaller[1]]);
    let tables = Tables::options()
        .timeout(PATIENCE)
        .open(list.unwrap())
        .unwrap();
    let mut cases = sample(&["KRvKN"], 30, Layers::DTM);
    cases.retain(|(_, value)| value.wdl == Wdl::Win);
    let wrong = || {
        let dtm = |position| tables.probe(position, Layers::DTM).map(|it| it.dtm);
        cases
            .iter()
            .filter(|(position, value)| dtm(position) != Ok(value.dtm))
            .count()
    };
    // Only Black to move is stored, and under this WDL White's wins fail before a block is decoded.
    for (_, after) in cases.iter().flat_map(|(position, _)| position.successors()) {
        let _ = tables.probe(&after, Layers::DTM);
    }
    assert!(wrong() > 0);
    std::fs::remove_file(outcomes).unwrap();
    eventually("the distances are right", || wrong() == 0);
}
