//! What a request makes, skips and refuses.

use std::fs;

use tempfile::TempDir;

use crate::{assert_usual, fails_saying, generate, names, plan, succeeds};

#[test]
fn an_ending_brings_its_smaller_ones_and_a_second_run_skips_them() {
    let folder = TempDir::new().unwrap();
    let log = succeeds(&mut generate(folder.path(), &["kkp"]));
    assert!(log.contains("[1/5]") && log.contains("left"), "{log}");
    assert_eq!(
        names(folder.path()),
        ["KBvK.ebt", "KNvK.ebt", "KPvK.ebt", "KQvK.ebt", "KRvK.ebt"]
    );
    assert!(succeeds(&mut generate(folder.path(), &["--pieces", "3"])).contains("already has"));
}

#[test]
fn impossible_requests_are_refused_before_anything_is_written() {
    let parent = TempDir::new().unwrap();
    let folder = parent.path().join("tables");
    for (args, words) in [
        (&["KQRBvKRN"][..], "7 pieces"),
        (&["--pieces", "7"], "3 to 6 pieces"),
        (&["KvK"], "needs no table"),
        (&["KQXvK"], "not an ending"),
        (&["KQvK", "--layers", "dtc"], "not a layer"),
        (&["KQvK", "--memory", "lots"], "not a size"),
        (&["KRNvKNN", "--memory", "1G"], "raise --memory"),
        (&["--pieces", "6", "--memory", "1T"], "of space"),
        (&["KQvKR", "--only"], "endbase generate KRvK"),
    ] {
        fails_saying(&mut generate(&folder, args), words);
    }
    assert!(!folder.exists());
}

#[test]
fn only_asks_the_smaller_endings_for_the_layers_that_are_read() {
    let folder = TempDir::new().unwrap();
    let only = |layer| generate(folder.path(), &["KPvK", "--only", "--layers", layer]);
    succeeds(&mut generate(folder.path(), &["KPvK", "--layers", "wdl"]));
    let before = fs::read(folder.path().join("KQvK.ebt")).unwrap();
    succeeds(&mut only("dtz"));
    assert!(fs::read(folder.path().join("KQvK.ebt")).unwrap() == before);
    fails_saying(&mut only("dtm"), "--layers dtm");
    succeeds(&mut generate(folder.path(), &["KPvK", "--layers", "dtm"]));
    assert_usual(folder.path(), "KPvK");
}

#[test]
fn a_file_that_is_in_the_way_is_never_lost() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("KQvK.ebt"), "half a download").unwrap();
    assert!(succeeds(&mut generate(folder.path(), &["KQvK"])).contains("moved to"));
    assert_usual(folder.path(), "KQvK");
    assert_eq!(
        fs::read(folder.path().join("KQvK.ebt.unusable-1")).unwrap(),
        b"half a download"
    );

    fs::rename(
        folder.path().join("KQvK.ebt"),
        folder.path().join("KRvK.ebt"),
    )
    .unwrap();
    fails_saying(&mut generate(folder.path(), &["KRvK"]), "holds KQvK");
}

#[test]
fn a_damaged_smaller_ending_stops_the_work_and_is_named() {
    let folder = crate::ready_for("KQvKR");
    let path = folder.path().join("KQvK.ebt");
    let mut bytes = fs::read(&path).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(&path, bytes).unwrap();
    fails_saying(&mut generate(folder.path(), &["KQvKR"]), "KQvK.ebt");
    assert!(!folder.path().join("KQvKR.ebt").exists());
}

#[test]
fn a_plan_lists_each_ending_after_those_it_needs_and_leaves_out_what_is_there() {
    let all = plan(&["--pieces", "6", "--memory", "20G", "--threads", "2"]);
    assert_eq!(all.len(), 510);
    for (at, step) in all.iter().enumerate() {
        let is_earlier = |need| all[..at].iter().any(|earlier| &earlier["ending"] == need);
        assert!(
            step["needs"].as_array().unwrap().iter().all(is_earlier),
            "{step}"
        );
        assert!(step["memory_bytes"].as_u64().unwrap() <= 20 << 30, "{step}");
    }
    let rest = plan(&["KBBvKN", "--dir", testkit::small_tables().to_str().unwrap()]);
    assert_eq!(
        rest.iter().map(|step| &step["ending"]).collect::<Vec<_>>(),
        ["KBBvKN"]
    );
}

#[test]
fn six_pieces_are_planned_with_the_most_useful_first() {
    let (all, ten, some) = (
        plan(&["--pieces", "6"]),
        plan(&["--commonest", "10"]),
        plan(&["--fit", "60G"]),
    );
    let place = |name: &str| all.iter().position(|it| it["ending"] == name).unwrap();
    assert_eq!((all.len(), place("KRPvKRP")), (510, 145 + 14));
    assert!(place("KPPvKPP") < place("KNNNNvK") && place("KRPvKBP") < place("KPPPPvK"));
    for (at, step) in all.iter().enumerate() {
        let mut needs = step["needs"].as_array().unwrap().iter();
        assert!(
            needs.all(|need| place(need.as_str().unwrap()) < at),
            "{step}"
        );
    }
    assert!(ten.iter().any(|it| it["ending"] == "KRPvKBP") && ten.len() < 450);
    let bytes: u64 = some.iter().map(|it| it["bytes"].as_u64().unwrap()).sum();
    assert!(all.starts_with(&some) && some.len() > place("KRPvKRP") && bytes <= 60 << 30);
}

#[test]
fn mates_of_five_pieces_take_under_two_gigabytes_with_any_pawns() {
    let steps = plan(&[
        "--pieces",
        "5",
        "--layers",
        "dtm",
        "--threads",
        "2",
        "--memory",
        "19G",
    ]);
    let most = steps
        .iter()
        .map(|step| step["memory_bytes"].as_u64().unwrap());
    assert!(most.max().unwrap() < 2_000_000_000);
}

#[test]
fn estimates_are_within_a_factor_of_two_of_real_runs() {
    const ALL: &str = "wdl,dtz,dtm";
    const NONE: f64 = 0.0;
    // Megabytes of table and of scratch, and seconds on two Zen 3 cores or half the processor's.
    for (ending, layers, effort, measured) in [
        ("KRBvKR", ALL, "default", [1.74, NONE, 25.0]),
        ("KBBvKN", ALL, "default", [8.1, NONE, 39.0]),
        ("KQRvKR", ALL, "default", [4.4, NONE, 51.0]),
        ("KRPvKR", ALL, "default", [18.6, NONE, 168.0]),
        ("KRNvKNN", ALL, "default", [576.0, 7.7e3, 2520.0]),
        ("KRPvKR", "dtm", "default", [12.4, NONE, 32.0]),
        ("KQRvKR", "dtm", "default", [3.7, NONE, 8.3]),
        ("KBBvKN", "dtm", "default", [4.4, NONE, 8.4]),
        ("KPPvKR", "dtm", "default", [7.0, NONE, 48.0]),
        ("KNPvKP", "dtm", "default", [22.3, NONE, 281.0]),
        ("KRPvKP", "dtm", "default", [13.8, NONE, 195.0]),
        ("KPPPvK", "dtm", "default", [1.4, NONE, 33.0]),
        ("KPPvKP", "dtm", "default", [NONE, NONE, 316.0]),
        ("KNNNPvK", "wdl,dtm", "default", [151.0, 24e3, 1920.0]),
        ("KRPvKRP", "wdl", "default", [251.0, 9.5e3, 2710.0]),
        ("KQNNNvK", "wdl,dtm", "quick", [NONE, 4.2e3, NONE]),
        ("KRRvKRR", "wdl", "quick", [540.0, 2.6e3, 50.0]),
        ("KQRvKQR", "wdl", "quick", [1.8e3, 5.6e3, 132.0]),
        ("KRRvKRP", "wdl", "quick", [3.8e3, 11.6e3, 350.0]),
        ("KRBvKRP", "wdl", "quick", [13.9e3, 21e3, NONE]),
    ] {
        let machine = ["--threads", "2", "--memory", "19G"];
        let request = [ending, "--layers", layers, "--effort", effort];
        let step = plan(&[&request[..], &machine].concat()).pop().unwrap();
        let fields = [("bytes", 1e6), ("scratch_bytes", 1e6), ("seconds", 1.0)];
        for ((field, unit), measured) in fields.into_iter().zip(measured) {
            let ratio = step[field].as_f64().unwrap() / unit / measured;
            let is_near = (0.5..=2.0).contains(&ratio);
            assert!(measured == NONE || is_near, "{ending} {field}: {ratio}");
        }
    }
}
