//! Searches from public bug reports, in our Stockfish and behind `uci`. `cases/` has their commands.

use std::fs;
use std::path::Path;

use endbase::study::notation::read_uci_position;
use endbase::{Folder, Tablebase, Wdl};
use endbase_core::judge::{FiftyMoveRule, History};
use testkit::reference;
use testkit::samples::{syzygy, tables};
use testkit::uci::{Engine, Search};

/// Our Stockfish, and stock behind `uci`.
pub fn both_on(folder: &Path) -> [Engine; 2] {
    let ours = Engine::stockfish("ours", folder, &[]);
    [ours, Engine::behind_uci(folder)]
}

/// Each search of the case with this number, and the game that it starts from.
fn searches(engine: &mut Engine, number: u32) -> Vec<(History, Search)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/engines/cases");
    let mut files = fs::read_dir(folder).unwrap().flatten();
    let start = format!("{number}-");
    let file = files.find(|it| it.file_name().to_string_lossy().starts_with(&start));
    let script = fs::read_to_string(file.unwrap().path()).unwrap();
    let (mut position, mut found) = ("", Vec::new());
    for line in script.lines() {
        if let Some(rest) = line.strip_prefix("position fen ") {
            position = rest;
        } else if let Some(limit) = line.strip_prefix("go ") {
            engine.go_on(position, limit);
            let history = read_uci_position(&format!("fen {position}"), false);
            found.push((history.unwrap().unwrap(), engine.finish()));
        } else {
            engine.send(line);
        }
    }
    found
}

/// Asserts that a line scored as a mate is whole, and that no rule ends the game before it does.
#[track_caller]
pub fn assert_mate_is_whole(history: &History, (score, moves): &(String, Vec<String>)) {
    let Some(mate) = score.strip_prefix("mate ") else {
        return;
    };
    let (mate, mut game) = (mate.parse::<i32>().unwrap(), history.clone());
    let context = format!("{}: {score}, {moves:?}", history.current());
    let plies = 2 * mate.abs() - i32::from(mate > 0);
    assert_eq!(moves.len() as i32, plies, "{context}");
    for mv in moves {
        assert_eq!(game.finish(FiftyMoveRule::Applies), None, "{context}");
        assert!(game.play(mv.parse().unwrap()), "{context}");
    }
    assert!(game.current().is_checkmate(), "{context}");
}

/// The only search of a case, every mate in which is whole.
fn search(engine: &mut Engine, number: u32) -> Search {
    let (history, search) = searches(engine, number).remove(0);
    (search.printed.iter()).for_each(|line| assert_mate_is_whole(&history, line));
    search
}

fn move_and_score(search: &Search) -> (&str, &str) {
    (search.best_move.as_ref().unwrap(), search.score())
}

#[test]
#[ignore = "needs tests/matches/build-stockfish"]
fn every_move_of_a_winning_line_keeps_the_win() {
    let (referee, mut checked) = (Folder::open(syzygy()).unwrap(), 0);
    for mut engine in both_on(&syzygy()) {
        for (history, search) in (0..4).flat_map(|_| searches(&mut engine, 24)) {
            let wins = search.printed.iter().filter(|it| it.0 == "cp 20000");
            for (_, moves) in wins {
                let (mut position, mut expected) = (*history.current(), Wdl::Win);
                for mv in moves {
                    (position, expected) = (position.play(mv.parse().unwrap()).unwrap(), -expected);
                    assert_eq!(referee.probe_wdl(&position).unwrap(), expected, "{moves:?}");
                    checked += 1;
                }
            }
        }
    }
    assert!(checked > 100);
}

#[test]
#[ignore = "needs tests/matches/build-stockfish"]
fn without_a_time_limit_each_mate_has_its_whole_line() {
    for mut engine in both_on(&tables()) {
        let lines = search(&mut engine, 25).lines;
        let scores: Vec<_> = lines.into_iter().map(|line| line.0).collect();
        assert_eq!(scores, ["mate 27", "mate 27", "mate 30"]);
    }
}

#[test]
#[ignore = "needs tests/matches/build-stockfish"]
fn go_mate_ends_once_the_mate_is_shown() {
    for mut engine in both_on(&tables()) {
        assert_eq!(search(&mut engine, 26).score(), "mate 30");
    }
}

#[test]
#[ignore = "needs tests/matches/build-stockfish"]
fn a_forced_repetition_is_no_mate() {
    for mut engine in both_on(&tables()) {
        let printed = search(&mut engine, 27).printed;
        assert!(!printed.is_empty() && printed.iter().all(|line| line.0 == "cp 0"));
    }
}

#[test]
#[ignore = "needs tests/matches/build-stockfish"]
fn the_only_way_round_a_repetition_is_played() {
    for mut engine in both_on(&tables()) {
        for (number, expected) in [(28, ("c2c3", "mate 21")), (29, ("e1f1", "mate 27"))] {
            assert_eq!(move_and_score(&search(&mut engine, number)), expected);
        }
    }
}

#[test]
#[ignore = "needs tests/matches/build-stockfish"]
fn a_mating_line_avoids_the_third_repetition() {
    for mut engine in both_on(&tables()) {
        assert!(search(&mut engine, 30).score().starts_with("mate "));
    }
}

#[test]
#[ignore = "needs tests/matches/build-stockfish and ENDBASE_REFERENCE"]
fn on_real_syzygy_files_play_is_natural() {
    for mut engine in both_on(&reference().unwrap().join("syzygy")) {
        let mate = search(&mut engine, 32);
        assert_eq!(move_and_score(&mate), ("f5h5", "mate 2"));
        assert_eq!(search(&mut engine, 33).best_move.unwrap(), "g6f7");
    }
}

#[test]
#[ignore = "needs tests/matches/build-stockfish"]
fn above_the_probe_limit_the_engine_searches() {
    for mut engine in both_on(&tables()) {
        let search = search(&mut engine, 34);
        assert!(search.table_hits == 0 && search.score().starts_with("cp "));
    }
}
