//! The commands on Syzygy files, held against Endbase's exact tables.

use endbase::study::{History, Study};
use endbase::{Folder, Layers, Position, Tablebase, Wdl};
use testkit::{random_position, small_tables, syzygy_tables};

use crate::support::*;
use crate::uci::{search, wrapping};

/// Won or lost positions whose DTZ is rounded, each with the clock at which rounding hides the
/// result, and whether the winner is then in time.
fn in_doubt(count: usize) -> Vec<(Position, bool)> {
    let [exact, rounded] = [small_tables(), syzygy_tables()].map(|it| Folder::open(it).unwrap());
    let (mut random, mut found) = (fastrand::Rng::with_seed(11), Vec::new());
    for ending in ["KRvK", "KQvKR", "KRvKN"].iter().cycle().take(100_000) {
        let position = random_position(ending.parse().unwrap(), &mut random);
        let value = rounded.probe(&position, Layers::DTZ).unwrap();
        let Some(dtz) = value.rounded_dtz.filter(|dtz| dtz.shortest().abs() < 12) else {
            continue;
        };
        let late = position.with_clock(100 - dtz.shortest().unsigned_abs());
        let category = exact.probe(&late, Layers::DTZ).unwrap().category.unwrap();
        let is_in_time = matches!(category, Wdl::Win | Wdl::Loss);
        if is_in_time == (found.len() % 2 == 0) {
            found.push((late, is_in_time));
        }
        if found.len() == count {
            return found;
        }
    }
    panic!("only {found:?}");
}

#[test]
fn a_rounded_distance_is_said_to_be_one_and_what_is_not_stored_is_absent() {
    let fen = in_doubt(1)[0].0.to_string();
    let answer = run(on(syzygy_tables(), "probe").args(["--json", &fen]))
        .ok()
        .json();
    assert!(answer["rounded_dtz"].is_i64(), "{answer}");
    assert!(
        ["dtz", "dtm", "category"]
            .iter()
            .all(|&field| answer[field].is_null())
    );
    run(on(syzygy_tables(), "probe").arg(&fen))
        .says("may be one ply short")
        .says(" wins.\n");
    let line = run(on(syzygy_tables(), "line").args(["--json", &fen])).json();
    assert!(
        line["safe"] == true && line["result"] != "1/2-1/2",
        "{line}"
    );
    let stats = run(on(syzygy_tables(), "stats").args(["--json", "KRvK"]))
        .ok()
        .json();
    assert_eq!(
        stats["white"].to_string(),
        r#"{"outcomes":null,"dtz":null,"dtm":null}"#
    );
    run(on(syzygy_tables(), "stats").arg("KRvK"))
        .failed()
        .says("Syzygy files hold none");
    let hardest = run(on(syzygy_tables(), "play").args(["--hardest", "KRvK"]));
    hardest.failed().says("`endbase generate KRvK --dir ");
    feed(
        on(syzygy_tables(), "play").args(["KRvK", "--seed", "1"]),
        "hint\n",
    )
    .ok()
    .says(": White wins.");
}

#[test]
fn with_no_ply_to_spare_play_and_judgement_are_those_of_exact_tables() {
    let [exact, rounded] = [small_tables(), syzygy_tables()].map(|it| Folder::open(it).unwrap());
    let (exact, rounded) = (Study::new(&exact), Study::new(&rounded));
    let result = |position: &Position| {
        let value = exact.probe(position, Layers::DTZ).unwrap();
        value.category.unwrap() as i8 / 2
    };
    for (position, is_in_time) in in_doubt(16) {
        let line = rounded.safe_line(&position).unwrap();
        assert_eq!(
            (line.winner.is_some(), line.safe),
            (is_in_time, Some(true)),
            "{position}"
        );
        let best = rounded.choices(&History::new(position), &[], None).unwrap()[0];
        assert!(
            best.proven && result(&best.after) == -result(&position),
            "{position}"
        );
        for (mv, after) in position.successors() {
            let mistake = rounded.judge(&position, mv).unwrap();
            let changes = mistake.is_some_and(|it| it.cost.starts_with("turns a "));
            let is_worse = -result(&after) < result(&position);
            assert_eq!(changes, is_worse, "{position} {mv}");
        }
    }
}

#[test]
fn uci_scores_a_win_only_where_there_is_one() {
    let mut uci = Conversation::start(&mut wrapping(on(syzygy_tables(), "uci")));
    for (position, is_in_time) in in_doubt(4) {
        let said = search(&mut uci, &format!("fen {position}"), "go");
        assert!(said.contains("tbhits"), "{said}");
        assert_eq!(
            said.contains("score cp 0 "),
            !is_in_time,
            "{position}: {said}"
        );
    }
}

#[test]
fn our_mate_distances_serve_beside_syzygys_files() {
    let mates = layers_of("KQvKR", "dtm");
    let mixed = |name| {
        let mut command = on(syzygy_tables(), name);
        command.arg("--dir").arg(mates.path());
        command
    };
    run(mixed("line").arg(BROWNE))
        .ok()
        .says("White mates in 35.")
        .says("# 1-0");
    let mut uci = Conversation::start(&mut wrapping(mixed("uci")));
    assert!(search(&mut uci, &format!("fen {BROWNE}"), "go").contains("score mate 35 "));
    feed(
        &mut mixed("annotate"),
        format!("[FEN \"{BROWNE}\"] 1. Qd8+ *"),
    )
    .says("turns a win into a loss. Black mates in 9.");
}
