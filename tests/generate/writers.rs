//! Several writers in one folder, and readers beside them.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use endbase::{Folder, Layers, Tablebase};
use endbase_folder::writing::Workshop;

use crate::{copy_smaller_endings, generate, names, succeeds};

fn layers_of(folder: &Path, ending: &str) -> Layers {
    let tables = Folder::open(folder).unwrap();
    assert!(tables.skipped().is_empty(), "{:?}", tables.skipped());
    tables.catalog().layers(ending.parse().unwrap())
}

/// Starts `command` while the lock of KQvK is held, calls `meanwhile` once it waits, and lets it end.
fn behind_the_lock(folder: &Path, command: &mut Command, meanwhile: impl FnOnce()) {
    let workshop = Workshop::enter(folder, None, "KQvK".parse().unwrap(), || {}).unwrap();
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert!(lines.any(|line| line.contains("waiting for another")));
    meanwhile();
    drop(workshop);
    let rest: Vec<_> = lines.collect();
    assert!(child.wait().unwrap().success(), "{rest:?}");
}

/// Puts a KQvK with these layers in the place of the one in `folder`, as a writer would.
fn replace(folder: &Path, layers: &str) {
    let other = tempfile::tempdir_in(folder.parent().unwrap()).unwrap();
    succeeds(&mut generate(other.path(), &["KQvK", "--layers", layers]));
    std::fs::rename(other.path().join("KQvK.ebt"), folder.join("KQvK.ebt")).unwrap();
}

#[test]
fn copy_waits_for_the_lock_and_keeps_what_was_written_meanwhile() {
    let folder = tempfile::tempdir().unwrap();
    let mut copy = testkit::endbase();
    copy.args(["copy", "KQvK", "--layers", "dtz,dtm", "--from"])
        .arg(testkit::small_tables());
    behind_the_lock(folder.path(), copy.arg("--to").arg(folder.path()), || {
        replace(folder.path(), "wdl")
    });
    assert_eq!(layers_of(folder.path(), "KQvK"), Layers::ALL);
    assert_eq!(
        names(folder.path()),
        [
            "KQvK.dtz-dtm.ebt",
            "KQvK.ebt",
            "SHA256SUMS",
            "endbase-index.json"
        ]
    );
}

#[test]
fn repack_and_generate_take_the_file_that_is_there_once_they_have_the_lock() {
    let folder = tempfile::tempdir().unwrap();
    replace(folder.path(), "wdl");
    let mut repack = testkit::endbase();
    repack
        .args(["repack", "--effort", "quick"])
        .arg(folder.path());
    behind_the_lock(folder.path(), &mut repack, || {
        replace(folder.path(), "wdl,dtz")
    });
    assert_eq!(layers_of(folder.path(), "KQvK"), Layers::WDL | Layers::DTZ);
    replace(folder.path(), "wdl");
    let mut add = generate(folder.path(), &["KQvK", "--layers", "dtm"]);
    behind_the_lock(folder.path(), &mut add, || {
        replace(folder.path(), "wdl,dtz")
    });
    assert_eq!(layers_of(folder.path(), "KQvK"), Layers::ALL);
}

#[test]
fn runs_for_different_layers_share_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    let start = |layers| {
        generate(folder.path(), &["KPvK", "KRvKN", "--layers", layers])
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for output in ["wdl", "dtz", "dtm"]
        .map(start)
        .map(Child::wait_with_output)
    {
        let output = output.unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
    assert_eq!(
        ["KPvK", "KRvKN"].map(|ending| layers_of(folder.path(), ending)),
        [Layers::ALL; 2]
    );
}

#[test]
fn long_work_goes_on_with_a_file_that_has_been_replaced() {
    let folder = tempfile::tempdir().unwrap();
    copy_smaller_endings("KQvKR", folder.path());
    let tables = Folder::open_fixed(&[folder.path()], 0, |_| true).unwrap();
    replace(folder.path(), "wdl");
    let value = tables.probe(&"6k1/8/8/8/8/8/1Q6/K7 w".parse().unwrap(), Layers::DTM);
    assert_eq!(value.unwrap().dtm, Some(13));
}

#[test]
fn a_folder_follows_a_file_that_is_replaced_and_finds_one_that_arrives() {
    let folder = tempfile::tempdir().unwrap();
    replace(folder.path(), "wdl");
    let tables = Folder::open(folder.path()).unwrap();
    let [queen, rook] =
        ["6k1/8/8/8/8/8/1Q6/K7 w", "6k1/8/8/8/8/8/1R6/K7 w"].map(|fen| fen.parse().unwrap());
    replace(folder.path(), "wdl,dtm");
    assert_eq!(tables.probe(&queen, Layers::DTM).unwrap().dtm, Some(13));
    assert!(tables.probe_wdl(&rook).is_err());
    copy_smaller_endings("KRvKR", folder.path());
    let is_found = |_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        tables.probe_wdl(&rook).is_ok()
    };
    assert!((0..1200).any(is_found));
}
