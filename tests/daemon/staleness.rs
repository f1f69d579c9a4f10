//! What was worked out from a file goes when that file does.

use std::path::Path;

use endbase::{Layers, Tablebase, Wdl};
use nix::sys::signal::Signal;

use crate::common::small_tables;
use crate::daemon::{Daemon, eventually};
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
    let clients = [daemon.client().without_shared_cache(), daemon.client()];
    clients[1].connect().unwrap();
    for client in &clients {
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
