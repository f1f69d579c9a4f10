//! What our Stockfish and `uci` say of random games, beside an exhaustive search.

use std::collections::BTreeSet;
use std::path::Path;

use endbase::{Folder, Move, Tablebase};
use testkit::exhaustive::Exhaustive;
use testkit::games::shuffled_games;
use testkit::samples::{syzygy, tables};

use crate::reports::{assert_mate_is_whole, both_on};

/// Gives how many mates and how many draws were claimed.
fn check(folder: &Path, has_dtm: bool, seed: u64) -> [usize; 2] {
    let (exact, served) = (Folder::open(tables()).unwrap(), Folder::open(folder));
    let (served, mut claimed) = (served.unwrap(), [0, 0]);
    let mut engines = both_on(folder);
    let mut truth = Exhaustive::new(&exact, true);
    for (number, game) in shuffled_games(&exact, seed, 36).iter().enumerate() {
        if served.probe_wdl(&game.current()).is_err() {
            continue;
        }
        for engine in &mut engines {
            engine.set("MultiPV", if number % 4 == 0 { 3 } else { 1 });
            engine.go_on(
                &format!("{} moves {}", game.start, game.move_list()),
                "depth 6",
            );
            let search = engine.finish();
            for line in BTreeSet::from_iter(&search.printed) {
                let moves = Vec::from_iter(line.1.iter().map(|mv| mv.parse::<Move>().unwrap()));
                let (kind, number) = line.0.split_once(' ').unwrap();
                let (number, context) = (number.parse::<i32>().unwrap(), (line, game.to_string()));
                let result = truth.result_of(game, moves[0]);
                if kind == "mate" {
                    assert_mate_is_whole(&game.history(), line);
                    // The engine's own mate need not be the shortest.
                    let plies = truth.mate_of(game, moves[0]).unwrap().unsigned_abs() as usize;
                    assert!(
                        plies == moves.len() || (plies < moves.len() && !has_dtm),
                        "{context:?}"
                    );
                }
                let is_decisive = kind == "mate" || number.abs() > 19_000;
                assert_eq!(
                    number.signum() * i32::from(is_decisive),
                    result,
                    "{context:?}"
                );
                claimed[0] += usize::from(kind == "mate");
                claimed[1] += usize::from(!is_decisive);
                truth.check_line(&game.then(moves[0]), &moves[1..]);
            }
            let played = search.best_move.unwrap().parse().unwrap();
            assert_eq!(truth.result_of(game, played), truth.result(game), "{game}");
        }
    }
    claimed
}

#[test]
#[ignore = "needs tests/matches/build-stockfish"]
fn on_our_tables_every_score_and_every_move_is_true() {
    let [mates, draws] = check(&tables(), true, 21);
    assert!(mates > 20 && draws > 2, "{mates} and {draws}");
}

#[test]
#[ignore = "needs tests/matches/build-stockfish"]
fn on_syzygy_files_every_score_and_every_move_is_true() {
    let [mates, draws] = check(&syzygy(), false, 22);
    assert!(mates > 2 && draws > 2, "{mates} and {draws}");
}
