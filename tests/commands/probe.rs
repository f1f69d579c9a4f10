use serde_json::{Value, json};
use testkit::{endbase, small_tables};

use crate::support::*;

#[test]
fn json_has_the_four_values_and_the_fen_may_be_unquoted() {
    let answer = run(command("probe").arg("--json").args(BROWNE.split(' '))).ok();
    let expected = json!({"fen": BROWNE, "wdl": 2, "dtz": 61, "dtm": 69, "category": "win"});
    assert_eq!(answer.json(), expected);
}

#[test]
fn every_line_of_an_untidy_file_is_answered_in_order() {
    let lines: [&[u8]; 9] = [
        b"\xef\xbb\xbfK3r3/8/5k2/Q7/8/8/8/8_w_-_-_0_1",
        b"",
        b"# caf\xe9",
        b"\xff\xfe\x00 junk",
        b"4k3/8/8/8/8/8/8/4K2R w K - 0 1",
        b"8/8/6k1/3B4/3K4/4N3/8/8 w - - 54 106",
        b"7b/8/6b1/8/5Nk1/4K3/8/8 b - - 0 1",
        b"rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w - - 0 1",
        b"R6k/8/7K/8/8/8/8/8 b - - 120 1 ; \xe9",
    ];
    let answers = feed(
        command("probe").args(["--json", "-"]),
        lines.join(&b"\r\n"[..]),
    )
    .ok();
    let gist = |line: &str| {
        let answer: Value = serde_json::from_str(line).unwrap();
        answer.get("error").unwrap_or(&answer["category"]).clone()
    };
    let expected = [
        "win",
        "bad-fen",
        "castling-rights",
        "cursed-win",
        "missing-table",
        "too-many-pieces",
        "loss",
    ];
    assert_eq!(answers.out.lines().map(gist).collect::<Vec<_>>(), expected);
    answers.says("endbase generate KBBvKN");
}

#[test]
fn an_answer_comes_before_the_next_line_is_sent() {
    let mut probe = Conversation::start(command("probe").args(["--json", "-"]));
    for _ in 0..3 {
        probe.send(&format!("{BROWNE}\n"));
        assert!(probe.until("{")[0].contains("\"dtm\":69"));
    }
}

#[test]
fn a_distance_that_is_absent_or_not_asked_for_is_null() {
    let fen = BROWNE.replace("0 1", "5 1");
    let expected = json!({"fen": fen, "wdl": 2, "dtz": null, "dtm": null, "category": null});
    let unasked = run(command("probe").args(["--json", "--layers", "wdl", &fen]));
    assert_eq!(unasked.ok().json(), expected);
    let absent = run(on(layers_of("KQvKR", "wdl").path(), "probe").args(["--json", &fen]));
    assert_eq!(absent.ok().json(), expected);
}

#[test]
fn people_get_a_board_a_verdict_and_the_moves_best_first() {
    let fen = "7k/8/6K1/8/8/8/8/R7 w";
    let shown = run(command("probe").arg(fen)).ok();
    let shown = shown
        .says(" 6 . . . . . . K .\n")
        .says("White mates in 1.\n");
    let first_move = shown
        .out
        .lines()
        .find(|line| line.starts_with("  R") || line.starts_with("  K"));
    assert!(first_move.unwrap().starts_with("  Ra8#    Checkmate"));
    assert!(shown.out.is_ascii() && !shown.out.contains('\x1b'));
    let listed = run(command("probe").args(["--json", "--moves", fen])).json();
    assert_eq!(listed["moves"][0]["uci"], "a1a8");
    assert_eq!(listed["moves"].as_array().unwrap().len(), 20);
}

#[test]
fn one_bad_position_or_folder_is_a_failure_that_names_its_cause() {
    run(command("probe").arg("8/8 w")).failed().says("8 ranks");
    let answer = run(command("probe").args(["--json", "8/8 w"])).failed();
    assert_eq!(answer.json()["error"], "bad-fen");
    let nowhere = small_tables().join("nowhere");
    run(on(&nowhere, "probe").arg(BROWNE))
        .failed()
        .says("nowhere");
    let no_daemon = run(endbase()
        .args(["probe", "--json", BROWNE, "--socket"])
        .arg(nowhere));
    assert_eq!(no_daemon.failed().json()["error"], "storage-unavailable");
}

#[test]
fn info_accounts_for_the_bytes_of_each_layer() {
    let path = small_tables().join("KQvKR.ebt");
    let info = run(endbase().args(["info", "--json"]).arg(&path))
        .ok()
        .json();
    let size = path.metadata().unwrap().len();
    let layers =
        ["wdl", "dtz", "dtm"].map(|layer| info["layers"][layer]["bytes"].as_u64().unwrap());
    assert!(
        (size - 8192..=size).contains(&layers.iter().sum()),
        "{info}"
    );
    run(endbase().arg("info").arg(&path))
        .ok()
        .says("KQvKR")
        .says("lz4");
    run(endbase().args(["info", "Cargo.lock"]))
        .failed()
        .says("not an Endbase table");
}

#[test]
fn each_command_has_help_with_an_example() {
    for name in "probe line play annotate stats uci info verify copy".split(' ') {
        run(endbase().args([name, "--help"]))
            .ok()
            .says(&format!("  endbase {name} "));
    }
}
