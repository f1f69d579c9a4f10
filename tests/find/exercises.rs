//! `--exercises`, replayed with shakmaty and judged by its own Syzygy reader.

use std::collections::HashSet;

use serde_json::Value;
use shakmaty::fen::Fen;
use shakmaty::san::SanPlus;
use shakmaty::uci::UciMove;
use shakmaty::{CastlingMode, Chess, Position as _};
use shakmaty_syzygy::Tablebase;
use testkit::{small_tables, syzygy_tables};

use crate::{find, objects, try_find};

fn board(fen: &str) -> Chess {
    let fen: Fen = fen.parse().unwrap();
    fen.into_position(CastlingMode::Standard).unwrap()
}

fn fens(args: &str) -> Vec<Value> {
    objects(args).iter().map(|it| it["fen"].clone()).collect()
}

#[test]
fn each_move_of_a_solution_is_the_only_one_and_none_is_a_capture() {
    let mut oracle = Tablebase::<Chess>::new();
    oracle.add_directory(syzygy_tables()).unwrap();
    let result = |game: &Chess| (oracle.probe_wdl_after_zeroing(game).unwrap() as i32).signum();
    for (args, level) in [("KPvK", "easy"), ("KPvK", "hard"), ("KRvKN", "medium")] {
        let exercises = objects(&format!("{args} --exercises 6 --seed 1 --level {level}"));
        assert_eq!(exercises.len(), 6);
        for exercise in exercises {
            let mut game = board(exercise["fen"].as_str().unwrap());
            let kept = i32::from(exercise["task"] == "win");
            assert!(
                game.capture_moves().is_empty() && !game.is_check(),
                "{exercise}"
            );
            assert_eq!(exercise["level"], level);
            let mut is_pawn_run = args == "KPvK" && level == "easy";
            assert_eq!(exercise["uci"], exercise["solution"][0]);
            for (ply, uci) in exercise["solution"].as_array().unwrap().iter().enumerate() {
                let uci: UciMove = uci.as_str().unwrap().parse().unwrap();
                let mv = uci.to_move(&game).unwrap();
                if ply % 2 == 0 {
                    let mut right = game.legal_moves();
                    right.retain(|&mut it| -result(&game.clone().play(it).unwrap()) >= kept);
                    assert_eq!((result(&game), &right[..]), (kept, &[mv][..]), "{exercise}");
                    assert!(!mv.is_capture(), "{exercise}");
                    is_pawn_run &= mv.role() == shakmaty::Role::Pawn;
                }
                game.play_unchecked(mv);
            }
            assert!(!is_pawn_run, "{exercise}");
        }
    }
}

#[test]
fn a_seed_gives_the_same_set_in_either_format_and_no_position_twice() {
    let args = "KPvK --exercises 30 --result draw --seed 5";
    let set = objects(args);
    assert!(set.iter().all(|it| it["task"] == "draw" && it["wdl"] == 0));
    let set = Vec::from_iter(set.iter().map(|it| it["fen"].clone()));
    assert_eq!(HashSet::<&Value>::from_iter(&set).len(), 30);
    let syzygy = try_find("--dir", syzygy_tables(), &format!("{args} --json")).unwrap();
    let fen = |line: &String| line.parse::<Value>().unwrap()["fen"].clone();
    assert_eq!(Vec::from_iter(syzygy.iter().map(fen)), set);
    assert_ne!(fens("KPvK --exercises 30 --result draw --seed 6"), set);
}

/// Follows `movetext` with its variations, and gives the end of the main line.
fn replay(start: Chess, movetext: &str) -> Chess {
    let uncommented: String = movetext.split(['{', '}']).step_by(2).collect();
    let spaced = uncommented.replace('(', " ( ").replace(')', " ) ");
    let (mut before, mut now, mut outer) = (start.clone(), start, Vec::new());
    for word in spaced.split_whitespace() {
        match word {
            "(" => outer.push((before.clone(), std::mem::replace(&mut now, before.clone()))),
            ")" => (before, now) = outer.pop().unwrap(),
            "*" | "$1" | "$2" => {}
            _ if word.ends_with('.') => {
                let dots = now.turn().fold_wb(".", "...");
                assert_eq!(word, format!("{}{dots}", now.fullmoves()));
            }
            _ => {
                let mv = word.parse::<SanPlus>().unwrap().san.to_move(&now).unwrap();
                before = now.clone();
                now.play_unchecked(mv);
            }
        }
    }
    now
}

#[test]
fn the_pgn_has_a_chapter_for_each_exercise_and_technique_runs_to_mate() {
    for (args, is_technique) in [("KPvK --level medium", false), ("KQvK --level easy", true)] {
        let pgn = find(&format!("{args} --exercises 4 --seed 2")).join("\n");
        // Lichess cuts a file into chapters in this way.
        let chapters: Vec<&str> = pgn.split("\n\n[").collect();
        assert_eq!(chapters.len(), 4);
        for (number, chapter) in (1..).zip(chapters) {
            let (tags, movetext) = chapter.split_once("\n\n").unwrap();
            assert!(
                tags.contains(&format!("[ChapterName \"{number}. ")),
                "{tags}"
            );
            let fen = tags.split("[FEN \"").nth(1).unwrap().split('"').next();
            assert!(movetext.contains(" to play and ") && movetext.trim_end().ends_with('*'));
            let end = replay(board(fen.unwrap()), movetext);
            assert_eq!(end.is_checkmate(), is_technique, "{chapter}");
            assert_eq!(movetext.contains("$2"), !is_technique, "{chapter}");
            assert!(!is_technique || (2..=4).contains(&end.fullmoves().get()));
        }
    }
}

#[test]
fn an_ending_with_no_exercise_or_no_table_says_so() {
    for (args, why) in [
        ("KBvK --exercises 1 --result win", "no such exercise"),
        ("KRPvKR --exercises 1", "endbase generate KRPvKR"),
        ("KRPPPvKRP --exercises 1", "8 pieces"),
        ("KPvK --zugzwang --level hard", "cannot be used with"),
    ] {
        let said = try_find("--dir", small_tables(), args).unwrap_err();
        assert!(said.contains(why), "{args}: {said}");
    }
}
