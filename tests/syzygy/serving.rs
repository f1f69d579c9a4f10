//! Syzygy files through the daemon.

use std::fs;

use endbase::{ErrorKind, Folder, Layers, Tablebase, Tables};
use serde_json::json;
use testkit::daemon::{Daemon, eventually};
use testkit::{assert_agrees, syzygy_tables};

use crate::{KQVKR_SET, SYZYGY_ENDINGS, copy_of, flip_bit, names, sample};

pub const WATCHFUL: [&str; 2] = ["--rescan-interval", "0.05"];

#[test]
fn the_cache_and_the_socket_give_what_a_folder_does_and_hits_outlive_the_daemon() {
    let mut daemon = Daemon::start(&[syzygy_tables()], &[]);
    let (folder, cases) = (
        Folder::open(syzygy_tables()).unwrap(),
        sample(&SYZYGY_ENDINGS, 200),
    );
    let (sharing, asking) = (daemon.client(), daemon.client().without_shared_cache());
    sharing.connect().unwrap();
    eventually("pages arrive behind probes that do not wait", || {
        let answered = cases
            .iter()
            .filter(|(position, ours)| sharing.try_probe_wdl(position) == Ok(ours.wdl));
        answered.count() == cases.len()
    });
    for (position, _) in &cases {
        assert_eq!(
            asking.probe(position, Layers::ALL),
            folder.probe(position, Layers::ALL)
        );
        assert_eq!(
            asking.moves(position, Layers::ALL),
            folder.moves(position, Layers::ALL)
        );
    }
    assert_eq!(asking.endings(), folder.endings());
    daemon.kill();
    for (position, _) in &cases {
        assert_eq!(
            sharing.moves(position, Layers::ALL),
            folder.moves(position, Layers::ALL)
        );
    }
}

#[test]
fn the_daemon_seals_its_files_and_a_seal_turns_damage_into_errors() {
    let (folder, seals) = (copy_of(&KQVKR_SET), tempfile::tempdir().unwrap());
    let kept = seals.path().to_str().unwrap();
    let daemon = Daemon::start(
        &[folder.path()],
        &[&WATCHFUL[..], &["--seals", kept]].concat(),
    );
    let sealed = json!({
        "files": 6, "unsealed": 0, "refused": 0, "bytes_to_check": 0, "checking": [], "seals": kept,
    });
    eventually("all are sealed", || daemon.status()["syzygy"] == sealed);
    assert_eq!(
        [folder.path(), seals.path()].map(|it| names(it).len()),
        [6, 6]
    );
    assert_eq!(daemon.status()["problems"], json!([]));

    let path = folder.path().join("KQvKR.rtbw");
    let damaged = (path.metadata().unwrap().len() / 2..)
        .step_by(4096)
        .take(20);
    damaged.clone().for_each(|offset| flip_bit(&path, offset));
    let (client, cases) = (daemon.client(), sample(&["KQvKR"], 1000));
    let failures = || {
        let answers = cases.iter().map(|(position, ours)| {
            client
                .probe_wdl(position)
                .map(|wdl| assert_eq!(wdl, ours.wdl))
        });
        answers
            .filter_map(Result::err)
            .inspect(|error| assert_eq!(error.kind(), ErrorKind::CorruptTable, "{error}"))
            .count()
    };
    assert!((1..500).contains(&failures()));
    damaged.for_each(|offset| flip_bit(&path, offset));
    eventually("the pages are read again", || failures() == 0);
}

#[test]
fn a_pulled_folder_is_unavailable_and_comes_back_with_its_pages_still_cached() {
    let (home, folder) = (tempfile::tempdir().unwrap(), copy_of(&KQVKR_SET));
    let (served, away) = (home.path().join("served"), home.path().join("away"));
    std::os::unix::fs::symlink(folder.path(), &served).unwrap();
    let daemon = Daemon::start(&[&served], &WATCHFUL);
    let (client, cases) = (
        daemon.client().without_shared_cache(),
        sample(&["KQvKR"], 100),
    );
    let all_right = || {
        cases
            .iter()
            .all(|(position, ours)| client.probe_wdl(position) == Ok(ours.wdl))
    };
    assert!(all_right());
    let reads = daemon.count("/reads/count");
    fs::rename(&served, &away).unwrap();
    eventually("it has gone", || daemon.count("/tables") == 0);
    assert_eq!(
        client.probe_wdl(&cases[0].0).unwrap_err().kind(),
        ErrorKind::StorageUnavailable
    );
    fs::rename(&away, &served).unwrap();
    eventually("it is back", all_right);
    assert_eq!(daemon.count("/reads/count"), reads);
}

#[test]
fn pinned_files_are_never_read_again() {
    let daemon = Daemon::start(&[syzygy_tables()], &["--pin", "KPvK", "--pin", "KRvK:wdl"]);
    let bytes = |name| syzygy_tables().join(name).metadata().unwrap().len();
    let least: u64 = ["KPvK.rtbw", "KPvK.rtbz", "KRvK.rtbw"]
        .map(bytes)
        .iter()
        .sum();
    let mut reads = 0;
    eventually("the pins are loaded", || {
        let before = std::mem::replace(&mut reads, daemon.count("/reads/count"));
        daemon.count("/cache/pinned_bytes") > least && before == reads
    });
    let client = daemon.client();
    for (position, ours) in sample(&["KPvK", "KRvK"], 300) {
        assert_eq!(client.probe_wdl(&position), Ok(ours.wdl));
    }
    assert_eq!(daemon.count("/reads/count"), reads);
}

#[test]
fn a_socket_and_a_folder_in_one_list_both_count_and_captures_cross_between_them() {
    let (large, small) = (
        copy_of(&["KQvKR.rtbw", "KQvKR.rtbz"]),
        copy_of(&["KQvK.ebt", "KRvK.ebt"]),
    );
    for (served, folder) in [(&large, &small), (&small, &large)] {
        let daemon = Daemon::start(&[served.path()], &[]);
        let list = std::env::join_paths([&daemon.socket(), folder.path()]).unwrap();
        let tables = Tables::options().open(list).unwrap();
        assert_eq!(
            (tables.endings().unwrap().len(), tables.max_pieces()),
            (3, 4)
        );
        for (position, ours) in sample(&["KQvKR", "KQvKR", "KRvK"], 200) {
            assert_agrees(
                &position,
                &tables.probe(&position, Layers::DTZ).unwrap(),
                &ours,
            );
            assert_eq!(tables.try_probe_wdl(&position), Ok(ours.wdl));
            let moves = tables.moves(&position, Layers::DTZ).unwrap();
            assert!(moves.first().is_none_or(|best| best.value.wdl == ours.wdl));
        }
    }
}
