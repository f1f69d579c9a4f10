//! Results that the literature records, and ways of making a table that must not change it.

use std::fs;

use endbase::{Color, Folder, Layers, Material, Position, Tablebase};
use tempfile::TempDir;

use crate::{assert_usual, generate, ready_for, succeeds};

/// K. Thompson, "Retrograde Analysis of Certain Endgames", ICCA Journal 9(3), 1986.
#[test]
fn queen_against_rook_converts_in_at_most_61_plies_and_two_positions_need_that() {
    let tables = Folder::open(testkit::small_tables()).unwrap();
    let depths = tables
        .statistics("KQvKR".parse().unwrap())
        .unwrap()
        .dtz
        .unwrap();
    let white = &depths.0[Color::White as usize];
    assert_eq!(white.wins[61..], [2]);
    assert_eq!(white.deepest_wins.len(), 2);
    for position in &white.deepest_wins {
        assert_eq!(tables.probe(position, Layers::DTZ).unwrap().dtz, Some(61));
    }
}

#[test]
fn the_longest_mates_are_the_known_ones() {
    let tables = Folder::open(testkit::small_tables()).unwrap();
    for (ending, moves) in [
        ("KQvK", 10),
        ("KRvK", 16),
        ("KPvK", 28),
        ("KBBvK", 19),
        ("KBNvK", 33),
        ("KQvKR", 35),
        ("KRvKN", 40),
        ("KPvKP", 33),
    ] {
        let depths = tables
            .statistics(ending.parse().unwrap())
            .unwrap()
            .dtm
            .unwrap();
        assert_eq!(
            depths.0[Color::White as usize].wins.len(),
            2 * moves,
            "{ending}"
        );
    }
}

#[test]
fn saavedras_study_is_won_only_by_promoting_to_a_rook() {
    let tables = Folder::open(testkit::small_tables()).unwrap();
    let position: Position = "8/2P5/8/8/3r4/8/2K5/k7 w".parse().unwrap();
    let moves = tables.moves(&position, Layers::ALL).unwrap();
    let wins = moves
        .iter()
        .filter(|ranked| ranked.value.wdl == endbase::Wdl::Win && ranked.zeroing);
    assert_eq!(
        wins.map(|ranked| ranked.mv.to_string()).collect::<Vec<_>>(),
        ["c7c8r"]
    );
}

#[test]
fn the_portable_kernels_and_one_thread_write_the_same_bytes() {
    for ending in ["KQvKR", "KBNvK", "KPvKP"] {
        let folder = ready_for(ending);
        succeeds(
            generate(folder.path(), &[ending, "--threads", "1"]).env("ENDBASE_SIMD", "portable"),
        );
        assert_usual(folder.path(), ending);
    }
}

#[test]
fn layers_made_one_at_a_time_give_the_same_table() {
    let folder = TempDir::new().unwrap();
    for layers in ["wdl", "dtm", "dtz"] {
        succeeds(&mut generate(folder.path(), &["KPvK", "--layers", layers]));
    }
    assert_usual(folder.path(), "KPvK");
    assert_usual(folder.path(), "KRvK");
}

#[test]
fn larger_endings_come_out_the_same_from_smaller_ones_with_models() {
    let folder = TempDir::new().unwrap();
    testkit::generate(folder.path(), &["--pieces", "3"]);
    succeeds(&mut generate(folder.path(), &["KPPvK", "KRvKN"]));
    assert_usual(folder.path(), "KPPvK");
    assert_usual(folder.path(), "KRvKN");
}

#[test]
fn repacking_keeps_every_answer_and_can_drop_layers() {
    let folder = ready_for("KPPvK");
    let [pawn, rook] = ["KPvK.ebt", "KRvK.ebt"].map(|name| folder.path().join(name));
    let repack = |args: &[&str]| {
        succeeds(
            testkit::endbase()
                .arg("repack")
                .args([&pawn, &rook])
                .args(args),
        )
    };
    let before = fs::metadata(&pawn).unwrap().len();
    repack(&["--effort", "default"]);
    assert!(fs::metadata(&pawn).unwrap().len() < before);
    let [repacked, usual] =
        [folder.path(), testkit::small_tables()].map(|folder| Folder::open(folder).unwrap());
    let mut random = fastrand::Rng::with_seed(6);
    for ending in ["KPvK", "KRvK"]
        .map(|name| name.parse::<Material>().unwrap())
        .repeat(150)
    {
        let position = testkit::random_position(ending, &mut random);
        assert_eq!(
            repacked.probe(&position, Layers::ALL),
            usual.probe(&position, Layers::ALL)
        );
    }

    let out = TempDir::new().unwrap();
    repack(&["--layers", "wdl,dtm", "--out", out.path().to_str().unwrap()]);
    let endings = Folder::open(out.path()).unwrap().endings().unwrap();
    assert_eq!(
        endings.iter().map(|info| info.layers).collect::<Vec<_>>(),
        [Layers::WDL | Layers::DTM; 2]
    );

    repack(&["--effort", "quick"]);
    succeeds(
        testkit::endbase()
            .args(["verify", "--deep"])
            .args([&pawn, &rook]),
    );
}
