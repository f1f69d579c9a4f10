use serde_json::Value;
use shakmaty::fen::Fen;
use shakmaty::uci::UciMove;
use shakmaty::{CastlingMode, Chess, Position};

use crate::support::*;

/// Plays `line` by shakmaty's rules. Gives its plies, and whether it mates before the clock runs out.
fn replay(line: &Value) -> (usize, bool) {
    let fen: Fen = line["fen"].as_str().unwrap().parse().unwrap();
    let mut game: Chess = fen.into_position(CastlingMode::Standard).unwrap();
    let (moves, mut in_time) = (line["moves"].as_array().unwrap(), true);
    for uci in moves {
        in_time &= game.halfmoves() < 100;
        let uci: UciMove = uci.as_str().unwrap().parse().unwrap();
        game.play_unchecked(uci.to_move(&game).unwrap());
    }
    assert_eq!(game.is_checkmate(), line["result"] != "1/2-1/2");
    (moves.len(), in_time && game.is_checkmate())
}

fn line(fen: &str, flags: &[&str]) -> Value {
    run(command("line").args(["--json", fen]).args(flags))
        .ok()
        .json()
}

#[test]
fn the_line_is_the_shortest_mate_for_either_side() {
    assert_eq!(replay(&line(BROWNE, &[])), (69, true));
    assert_eq!(
        replay(&line("8/3K4/3R4/4k3/8/8/8/6q1 w - - 0 69", &[])),
        (52, true)
    );
    assert_eq!(
        replay(&line("8/8/7k/8/1pP5/7K/8/8 b - c3 0 1", &[])),
        (19, true)
    );
    assert_eq!(
        replay(&line("R6k/8/7K/8/8/8/8/8 b - - 0 1", &[])),
        (0, true)
    );
}

#[test]
fn a_draw_is_shown_to_hold_with_its_only_moves_marked() {
    // Only the step straight back keeps the opposition.
    let fen = "8/4k3/4P3/4K3/8/8/8/8 b - - 0 1";
    let held = line(fen, &[]);
    assert!(replay(&held).0 > 2 && held["result"] == "1/2-1/2");
    assert_eq!(
        (&held["san"][0], &held["only"][0]),
        (&"Ke8".into(), &true.into())
    );
    assert_eq!(held["only"][1], false);
    run(command("line").arg(fen)).ok().says("1... Ke8! ");
    assert_eq!(
        replay(&line("7k/5Q2/8/8/8/8/8/K7 b - - 0 1", &[])),
        (0, false)
    );
}

#[test]
fn without_the_fifty_move_rule_a_late_mate_is_a_plain_win() {
    let fen = "8/8/6k1/3B4/3K4/4N3/8/8 w - - 54 106";
    let free = line(fen, &["--no-fifty-move-rule"]);
    assert_eq!(
        (&free["category"], &free["note"]),
        (&"win".into(), &Value::Null)
    );
    assert_eq!(replay(&free).0, 47);
}

#[test]
fn the_line_keeps_its_result_where_the_shortest_mate_is_too_slow_for_the_clock() {
    let fen = "8/8/8/8/8/2k5/7P/K2Q4 w - - 98 80";
    let ruled = line(fen, &[]);
    assert_eq!(replay(&ruled), (13, true));
    assert_eq!((&ruled["dtm"], &ruled["safe"]), (&11.into(), &true.into()));
    assert!(ruled["note"].as_str().unwrap().contains("shortest mate"));
    assert_eq!(line(fen, &["--safe"]), ruled);
    assert_eq!(replay(&line(fen, &["--no-fifty-move-rule"])), (11, false));
    run(command("line").arg(fen)).says("White mates in 7.");
}

#[test]
fn one_ply_on_the_clock_decides_between_mate_and_a_draw() {
    let at = |clock| format!("8/8/6k1/3B4/3K4/4N3/8/8 w - - {clock} 106");
    assert_eq!(replay(&line(&at(53), &[])), (47, true));
    assert_eq!(replay(&line(&at(54), &[])), (46, false));
    run(command("line").arg(at(54)))
        .ok()
        .says("Draw by the fifty-move rule (without it, White mates in 24).");
}

#[test]
fn only_moves_are_marked_in_text_and_in_pgn() {
    // The skewer wins the queen, and any other move loses.
    let fen = "q2k4/8/8/8/8/8/7R/1K6 w - - 0 6";
    run(command("line").arg(fen))
        .ok()
        .says("6. Rh8+! ")
        .says("# 1-0");
    let pgn = run(command("line").args(["--pgn", fen])).ok();
    pgn.says("6. Rh8+ $1 ").says(&format!("[FEN \"{fen}\"]"));
}

#[test]
fn without_dtm_the_line_follows_dtz_and_without_either_it_fails() {
    let by_dtz =
        run(on(layers_of("KQvKR", "wdl,dtz").path(), "line").args(["--json", BROWNE])).ok();
    assert!(replay(&by_dtz.json()).1);
    by_dtz.says("no DTM layer");
    let neither = run(on(layers_of("KQvKR", "wdl").path(), "line").args(["--json", BROWNE]));
    assert_eq!(neither.failed().json()["error"], "missing-table");
}
