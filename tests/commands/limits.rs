//! Input past a limit is refused, and the rest is read, under a cap on memory and processor time.

use std::process::Command;

use testkit::small_tables;

use crate::support::*;

const GAME: &str = "[FEN \"6k1/8/8/8/8/8/1Q6/K7 w - - 0 1\"] 1. Qg7+ * ";

/// Work that grew with the square of these inputs would take hours.
fn capped(args: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    let mut shell = Command::new("sh");
    shell.args([
        "-c",
        "ulimit -d 400000 && ulimit -t 120 && exec \"$@\"",
        "sh",
    ]);
    shell.arg(env!("CARGO_BIN_EXE_endbase")).args(args);
    feed(shell.arg("--dir").arg(small_tables()), input).ok()
}

#[test]
fn a_long_line_is_refused_and_not_printed_back() {
    let input = format!("{}\n{BROWNE}\n", "8".repeat(20 << 20));
    let done = capped(&["probe", "--json", "-"], &input).says("longer than 1 MiB");
    assert!(done.says("\"dtm\":69").out.len() < 1000);
    assert!(capped(&["play"], &input).out.len() < 2000);
}

#[test]
fn a_game_past_a_limit_is_copied_and_the_next_is_annotated() {
    for (game, why) in [
        ("(".repeat(1 << 20), "nested more than 1000 deep"),
        (
            format!("{{{}}}", "x".repeat(17 << 20)),
            "longer than 16 MiB",
        ),
    ] {
        let game = format!("1. e4 {game}\n");
        let done = capped(&["annotate"], format!("{game}{GAME}"));
        assert!(
            done.err.contains(why) && done.err.contains("1 bad game"),
            "{}",
            done.err
        );
        assert!(done.out.strip_prefix(&game).unwrap().contains("Qg7+ $4"));
    }
}

#[test]
fn long_runs_on_one_line_take_time_in_step_with_their_length() {
    for piece in [
        "[A \"b\"] 1. e4 * ",
        "1.",
        "$1",
        "{}",
        "[",
        "[A \"\\\"]",
        "!",
        " ",
    ] {
        let run = piece.repeat(500_000 / piece.len());
        let done = capped(&["annotate"], format!("{run}\n{GAME}"));
        assert!(done.out.starts_with(&run), "{piece}");
        assert!(
            done.err.contains("1 changed the result"),
            "{piece}: {}",
            done.err
        );
    }
}
