//! Saying which endings to make or copy: by position, by file, and by the space that there is.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use endbase::{Folder, Layers, Tablebase};
use tempfile::tempdir;
use testkit::{endbase, small_tables, syzygy_tables};

use crate::support::*;

const GAMES: &str = "[FEN \"8/8/4k3/8/3r4/8/3Q4/K7 w - - 0 1\"]\n\n1. Qxd4 *\n\n\
                     [Event \"No ending\"]\n\n1. e4 e5 *\n\n\
                     [FEN \"8/4P3/8/8/8/k7/8/K7 b - - 0 1\"]\n\n1... Kb3 *\n";

fn planned(arguments: &[&str]) -> BTreeSet<String> {
    let plan = run(endbase().args(["plan", "--json"]).args(arguments)).json();
    let steps = plan["steps"].as_array().unwrap().iter();
    BTreeSet::from_iter(steps.map(|step| step["ending"].as_str().unwrap().to_owned()))
}

#[test]
fn a_position_or_a_file_stands_for_the_endings_that_it_reaches() {
    assert_eq!(planned(&["K3r3/8/5k2/Q7/8/8/8/8 w"]), planned(&["KQvKR"]));
    assert_eq!(planned(&["k3R3/8/5K2/q7/8/8/8/8 b"]), planned(&["KQvKR"]));
    let list = "id,fen\r\n1,K3r3/8/5k2/Q7/8/8/8/8 w\r\n2,8/4P3/8/8/8/k7/8/K7 b\r\n";
    let folder = tempdir().unwrap();
    for (name, text) in [
        ("games.pgn", GAMES),
        ("positions.csv", list),
        ("semicolons.csv", &list.replace(',', ";")),
    ] {
        let path = folder.path().join(name);
        fs::write(&path, text).unwrap();
        assert_eq!(
            planned(&[path.to_str().unwrap()]),
            planned(&["KQvKR", "KPvK"])
        );
    }
    let (games, target) = (folder.path().join("games.pgn"), folder.path().join("copy"));
    copy_to(&target, &[games.to_str().unwrap()])
        .ok()
        .says("Copied 6 files");
}

#[test]
fn a_file_that_gives_no_ending_is_refused_with_the_cause() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("games.pgn");
    let plan = || run(endbase().arg("plan").arg(&path)).failed();
    plan().says("games.pgn: No such file");
    fs::write(&path, "1. e4 e5 *\n").unwrap();
    plan().says("reaches no ending");
    fs::write(&path, "1. e4 e4 *\n").unwrap();
    plan().says("1 error, the first in line 1");
}

/// Copies with `--fit`, checks the size, and gives what was said.
fn fill(source: &Path, target: &Path, bytes: u64) -> Outcome {
    let mut copy = endbase();
    copy.args(["copy", "--fit", &bytes.to_string(), "--from"]);
    let said = run(copy.arg(source).arg("--to").arg(target)).ok();
    let files = fs::read_dir(target).unwrap().map(Result::unwrap);
    let lists = ["SHA256SUMS", "endbase-index.json"];
    let tables = files.filter(|file| !lists.iter().any(|it| file.file_name() == *it));
    assert!(tables.map(|it| it.metadata().unwrap().len()).sum::<u64>() <= bytes);
    said
}

#[test]
fn a_folder_is_filled_with_outcomes_first_and_all_that_it_gets_can_be_read() {
    let source = tempdir().unwrap();
    copy_to(source.path(), &["KQvKR", "KPvK"]).ok();
    let size = |folder: &Path| -> u64 {
        let files = fs::read_dir(folder).unwrap();
        files.map(|it| it.unwrap().metadata().unwrap().len()).sum()
    };
    let (all, target) = (size(source.path()), tempdir().unwrap());
    fill(source.path(), target.path(), all / 2).says("Left out for lack of space: the DT");
    let filled = Folder::open(target.path()).unwrap();
    let endings = filled.endings().unwrap();
    assert_eq!(endings.len(), 6);
    let (truth, mut random) = (
        Folder::open(small_tables()).unwrap(),
        fastrand::Rng::with_seed(4),
    );
    for info in endings {
        assert!(info.layers.contains(endbase::Layer::Wdl));
        for _ in 0..50 {
            let position = testkit::random_position(info.ending, &mut random);
            let expected = truth.probe(&position, info.layers).unwrap();
            assert_eq!(filled.probe(&position, info.layers).unwrap(), expected);
        }
    }
    fill(source.path(), target.path(), all / 2).says("Copied 0 files");
    assert!(
        !fill(source.path(), target.path(), 2 * all)
            .out
            .contains("Left out")
    );
    let endings = Folder::open(target.path()).unwrap().endings().unwrap();
    assert!(endings.iter().all(|info| info.layers == Layers::ALL));
}

#[test]
fn syzygy_files_are_fitted_with_their_seals_and_no_room_at_all_is_an_error() {
    let target = tempdir().unwrap();
    copy_to(target.path(), &["--fit", "1"])
        .failed()
        .says("no table fits");
    fill(syzygy_tables(), target.path(), 100_000).says("Left out");
    assert!(target.path().join("KQvK.rtbw").exists());
}

#[test]
fn the_commonest_endings_are_named_where_the_source_lacks_them() {
    let target = tempdir().unwrap();
    let said = copy_to(target.path(), &["--commonest", "1"]);
    said.failed().says("the source lacks");
    let said = copy_to(target.path(), &["--commonest", "0"]);
    said.failed().says("from 1 to 365");
}
