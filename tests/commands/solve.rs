//! `solve`, and what the other commands make of positions that no table has.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use endbase::study::notation::{read_move, read_position};
use serde_json::{Value, json};
use tempfile::TempDir;
use testkit::{endbase, small_tables, syzygy_tables};

use crate::support::*;

const MAY_CASTLE: &str = "k7/8/8/8/8/8/8/4K2R w K - 0 1";
/// By chesstb's tables, the clock puts the mate off from 58 plies to 60.
const LATE: &str = "8/1k6/4Kn2/8/7R/8/8/8 b - - 67 1";
const OPPOSED_PAWNS: &str = "8/5k2/8/R2p4/3P4/7K/r7/8 w - - 0 1";

/// A user with no tables, and a cache of their own.
struct User(TempDir);

impl User {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn cache(&self) -> &Path {
        self.0.path()
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = endbase();
        command.args(args).env("ENDBASE_SOLVED", self.cache());
        command
    }

    fn runs(&self, args: &[&str]) -> Outcome {
        run(&mut self.command(args))
    }

    fn stages(&self) -> usize {
        self.cache().read_dir().unwrap().count()
    }
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// The words of the first command in `message` that starts with `endbase NAME`, without `endbase`.
fn suggested(message: &str, name: &str) -> Vec<String> {
    let start = format!("endbase {name} ");
    let mut parts = message.split('`').skip_while(|it| !it.starts_with(&start));
    let (command, after) = (parts.next().expect(message), parts.next().unwrap());
    assert!(after.starts_with(" (about "), "no estimate in {message}");
    let pieces = command.split('\'').enumerate();
    let words = pieces.flat_map(|(at, piece)| match at % 2 {
        0 => piece.split_whitespace().collect(),
        _ => vec![piece],
    });
    words.skip(1).map(str::to_owned).collect()
}

/// Asserts that the `line` is legal, and ends in mate after so many `plies`.
fn assert_mates(fen: &str, line: &Value, plies: &Value) {
    let mut position = read_position(fen).unwrap();
    let line = line.as_array().unwrap();
    for step in line {
        assert!(position.clock() < 100, "{position}");
        let mv = read_move(&position, step["san"].as_str().unwrap()).unwrap();
        assert_eq!(step["uci"], mv.to_string());
        position = position.play(mv).unwrap();
    }
    assert!(position.is_checkmate(), "{position}");
    assert_eq!(line.len() as i64, plies.as_i64().unwrap().abs());
}

#[test]
fn with_no_tables_it_gives_the_json_of_probe_and_the_mate_under_the_rule() {
    let user = User::new();
    for fen in [
        "8/8/8/4k3/8/8/4P3/4K3 w - - 0 1",
        "8/8/8/4k3/8/8/8/KR6 b - - 0 1",
    ] {
        let solved = user.runs(&["solve", "--json", fen]).ok();
        let mut solved = solved.json();
        let fields = solved.as_object_mut().unwrap();
        let [dtm50, line] = ["dtm50", "dtm50_line"].map(|it| fields.remove(it).unwrap());
        let probed = run(command("probe").args(["--json", "--moves", fen])).ok();
        assert_eq!(solved, probed.json());
        assert_eq!(dtm50, solved["dtm"]);
        match dtm50 == 0 {
            true => assert_eq!(line, json!([])),
            false => assert_mates(fen, &line, &dtm50),
        }
    }
    let spoiled = user.runs(&["solve", "--json", "8/8/8/4k3/8/8/8/KR6 w - - 90 80"]);
    assert_eq!(spoiled.ok().json()["dtm50"], 0);
}

#[test]
fn it_says_the_cost_first_and_prints_what_probe_prints_with_the_line() {
    let (user, fen) = (User::new(), "8/8/8/4k3/8/8/8/KR6 w");
    let first = user.runs(&["solve", fen]).ok();
    let first = first.says("takes about 1 second, ").says(" of memory and ");
    let probed = run(command("probe").arg(fen)).ok().out;
    let line = first.out.strip_prefix(&probed).expect(&first.out);
    assert!(
        line.starts_with("1. ") && line.ends_with("# 1-0\n"),
        "{line}"
    );
    let again = user.runs(&["solve", fen]).ok();
    assert_eq!((again.out, again.err), (first.out, String::new()));
}

#[test]
fn a_right_to_castle_counts_in_every_command() {
    let user = User::new();
    // 1. O-O-O+ takes the rook, and nothing else wins.
    let fen = "3k4/8/8/8/8/8/1r6/R3K3 w Q - 0 1";
    let on_tables = |args: &[&str]| {
        let mut command = user.command(args);
        command.arg("--dir").arg(small_tables());
        command
    };
    let answer = run(&mut on_tables(&["probe", "--json", "--moves", fen])).json();
    let best = &answer["moves"][0];
    assert_eq!((&answer["wdl"], &best["uci"]), (&json!(2), &json!("e1c1")));
    assert_eq!(answer["moves"][1]["wdl"], 0);
    let without = fen.replace(" Q ", " - ");
    let drawn = run(&mut on_tables(&["probe", "--json", &without]));
    assert_eq!(drawn.json()["wdl"], 0);

    let line = run(&mut on_tables(&["line", "--pgn", fen])).ok();
    line.says(&format!("[FEN \"{fen}\"]")).says("1. O-O-O+ $1");
    let played = feed(&mut on_tables(&["play", fen]), "0-0-0\n").ok();
    played.says("O-O-O+ is best.").says("Endbase plays 1... K");
    let pgn = format!("[FEN \"{fen}\"]\n\n1. Rd1+ Ke7 *\n");
    let marked = feed(&mut on_tables(&["annotate"]), pgn).ok();
    let words = marked.out.replace('\n', " ");
    assert!(words.contains("Rd1+ $4") && words.contains("Best is O-O-O+"));
    marked.says("judged 2 moves");
}

#[test]
fn what_is_not_solved_unasked_names_a_command_after_which_it_is_answered() {
    for (fen, mv) in [(MAY_CASTLE, "O-O"), ("8/8/8/4k3/8/8/8/KR6 w", "Rb2")] {
        let user = User::new();
        let ask = |name| user.runs(&[name, "--auto-solve", "0", fen]);
        let words = suggested(&ask("probe").failed().err, "solve");
        assert_eq!(words, suggested(&ask("line").failed().err, "solve"));
        assert_eq!(words, suggested(&ask("play").failed().err, "solve"));
        let pgn = format!("[FEN \"{fen}\"]\n\n1. {mv} *\n");
        let annotate = || feed(&mut user.command(&["annotate", "--auto-solve", "0"]), &pgn);
        assert_eq!(words, suggested(&annotate().ok().err, "solve"));
        assert_eq!(user.stages(), 0);

        run(user.command(&[]).args(words)).ok();
        for name in ["probe", "line", "play"] {
            ask(name).ok().says("White mates in");
        }
        annotate().ok().says("judged 1 move");
        user.runs(&["probe", "--solved", "off", fen]).failed();
        std::fs::remove_dir_all(user.cache()).unwrap();
        ask("probe").failed();
        user.runs(&["probe", fen]).ok().says("White mates in");
    }
}

#[test]
fn layers_that_an_earlier_probe_did_not_need_are_solved_later() {
    let user = User::new();
    let probe = |layers| user.runs(&["probe", "--json", "--layers", layers, MAY_CASTLE]);
    assert_eq!(probe("wdl").ok().json()["dtm"], json!(null));
    assert!(probe("dtm").ok().json()["dtm"].as_i64() > Some(0));
}

#[test]
fn the_other_commands_use_the_mate_under_the_rule_where_they_could_only_say_wins() {
    let (user, dir) = (User::new(), text(small_tables()));
    let ask = |name| {
        user.runs(&[name, "--auto-solve", "0", "--dir", dir, LATE])
            .ok()
    };
    let before = ask("probe").says("Black to move. White wins (without");
    let words = suggested(&before.out, "solve");
    let solved = run(user.command(&[]).args(words).arg("--json")).ok().json();
    assert_mates(LATE, &solved["dtm50_line"], &solved["dtm50"]);
    assert_eq!([&solved["dtm"], &solved["dtm50"]], [-58, -60]);
    let verdict = "White mates in 30.";
    for name in ["probe", "line", "play"] {
        assert!(!ask(name).says(verdict).out.contains("endbase solve"));
    }
    let line = user.runs(&["line", "--json", "--dir", dir, LATE]).json();
    assert_eq!(line["moves"].as_array().unwrap().len(), 60);
    assert_eq!(line["metric"], "dtm");
    let play = ["play", "--side", "white", "--dir", dir, LATE];
    user.runs(&play).ok().says("Endbase plays").says(verdict);

    let unasked = ["probe", "--auto-solve", "60", "--dir", dir, LATE];
    User::new().runs(&unasked).ok().says(verdict);
}

#[test]
fn what_does_not_fit_is_refused_with_the_reason() {
    let user = User::new();
    let refusal = |args: &[&str]| user.runs(&[&["solve"], args].concat()).failed();
    refusal(&["4k3/ppp5/8/8/8/8/PPP5/4K3 w"]).says("8 pieces");
    refusal(&["--json", "4k3/ppp5/8/8/8/8/PPP5/4K3 w"]).says("\"too-many-pieces\"");
    refusal(&["--json", "4k3/8 w"]).says("\"bad-fen\"");
    refusal(&["1rk5/8/8/8/8/8/8/4K3 w q"]).says("Chess960");
    refusal(&["--solved", "off", MAY_CASTLE]).says("name one with --solved");
    refusal(&["--memory", "1M", MAY_CASTLE]).says("raise --memory");
    let small = refusal(&["--solved-size", "100M", OPPOSED_PAWNS]).says("--solved-size");
    suggested(&small.err, "generate");
    assert_eq!(user.stages(), 0);
}

#[test]
fn a_cache_that_cannot_be_written_costs_a_probe_only_the_solving() {
    let user = User::new();
    let file = user.cache().join("file");
    std::fs::write(&file, "").unwrap();
    let ask = |name, fen| {
        user.runs(&[
            name,
            "--solved",
            text(&file),
            "--dir",
            text(syzygy_tables()),
            fen,
        ])
    };
    ask("probe", "8/8/8/4k3/8/8/8/KR6 w")
        .ok()
        .says("White wins");
    ask("probe", MAY_CASTLE).failed();
    ask("solve", MAY_CASTLE).failed().says(text(&file));
}

#[test]
fn an_interrupted_run_resumes() {
    let user = User::new();
    let start = || {
        let mut command = user.command(&["solve", OPPOSED_PAWNS]);
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let lines = pieces_of(child.stderr.take().unwrap(), b'\n');
        let said = [(); 2].map(|()| lines.recv_timeout(PATIENCE).unwrap());
        (child, said.concat())
    };
    let (mut first, said) = start();
    assert!(!said.contains("kept from before"), "{said}");
    testkit::daemon::eventually("some stages are finished", || user.stages() > 8);
    first.kill().and_then(|()| first.wait()).unwrap();
    let (mut second, said) = start();
    second.kill().and_then(|()| second.wait()).unwrap();
    assert!(said.contains("kept from before"), "{said}");
}

#[test]
fn in_a_terminal_a_long_run_waits_for_a_yes() {
    let user = User::new();
    let terminal = nix::pty::openpty(None, None).unwrap();
    let mut command = user.command(&["solve", "--threads", "1", OPPOSED_PAWNS]);
    command.stdin(terminal.slave.try_clone().unwrap());
    let mut child = command.stderr(terminal.slave).spawn().unwrap();
    let mut screen = std::fs::File::from(terminal.master);
    let question = pieces_of(screen.try_clone().unwrap(), b'?').recv_timeout(PATIENCE);
    if !question.as_ref().is_ok_and(|it| it.ends_with("Go on")) {
        child.kill().unwrap();
    }
    writeln!(screen, "n").unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1), "{question:?}");
    assert_eq!(user.stages(), 0);
}

#[test]
fn syzygy_answers_say_how_to_add_the_mate_and_that_command_adds_it() {
    let folder = TempDir::new().unwrap();
    for name in ["KRvK.rtbw", "KRvK.rtbz"] {
        std::fs::copy(syzygy_tables().join(name), folder.path().join(name)).unwrap();
    }
    let probe = |args: &[&str]| run(on(folder.path(), "probe").args(args)).ok().out;
    let fen = "8/8/8/4k3/8/8/8/KR6 w";
    for silent in [
        &["--json", fen][..],
        &["--layers", "dtz", fen],
        &["8/8/8/8/8/8/1kR5/4K3 b"],
    ] {
        assert!(!probe(silent).contains("generate"), "{silent:?}");
    }
    let twice = feed(
        on(folder.path(), "probe").arg("-"),
        format!("{fen}\n{fen}\n"),
    );
    assert_eq!(twice.out.matches("endbase generate").count(), 1);
    let words = suggested(&probe(&[fen]), "generate");
    let dir = text(folder.path());
    assert_eq!(words, ["generate", "KRvK", "--layers", "dtm", "--dir", dir]);
    run(endbase().args(words)).ok();
    let after = probe(&[fen]);
    assert!(after.contains("White mates in") && !after.contains("generate"));
}

#[test]
fn a_suggested_command_has_the_estimates_of_plan() {
    let said = run(command("probe").arg("1K1k4/1P6/8/8/8/8/r7/2R5 w")).failed();
    let words = suggested(&said.err, "generate");
    let plan = run(endbase().arg("plan").args(&words[1..])).ok().out;
    let all = plan.lines().find(|line| line.starts_with("All")).unwrap();
    let [.., size, unit, time, span] = Vec::from_iter(all.split_whitespace())[..] else {
        panic!("{all}");
    };
    said.says(&format!("(about {time} {span} and {size} {unit})"));
}
