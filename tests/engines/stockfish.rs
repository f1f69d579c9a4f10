//! Stockfish on Endbase, beside stock Stockfish. `tests/matches/build-stockfish` makes both.

use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use endbase::{CLOCK_LIMIT, Folder, Layers, Position, Tablebase};
use endbase_core::judge::{FiftyMoveRule, History, Judge, JudgedMove};
use testkit::daemon::{Daemon, eventually};
use testkit::games::Played;
use testkit::samples::{Formats, syzygy, tables};
use testkit::uci::Engine;
use testkit::{generate, random_position};

use crate::{plug_in, scratch};

/// Mate in 35, with a DTZ of 61.
const KQVKR: &str = "K3r3/8/5k2/Q7/8/8/8/8 w - -";
const KRVK: &str = "8/8/8/4k3/8/8/8/KR6 w - -";
/// Outside the tables, with a capture that leads into KRvK.
const NEAR_KRVK: &str = "8/8/8/4k3/8/8/1n6/KR6 w - - 0 1";

fn ours(tables: &Path) -> Engine {
    Engine::stockfish("ours", tables, &[])
}

fn set_options(engine: &mut Engine, number: usize, pieces: usize) {
    let (rule50, limit, depth) = match number % 5 {
        1 => (false, 7, 1),
        2 => (true, pieces, 4),
        3 => (true, (pieces - 1).max(3), 1),
        _ => (true, 7, 1),
    };
    engine.set("Syzygy50MoveRule", rule50);
    engine.set("SyzygyProbeLimit", limit);
    engine.set("SyzygyProbeDepth", depth);
}

/// One differing probe would change the counts.
#[test]
#[ignore = "needs tests/matches/build-stockfish"]
fn fifty_searches_take_stocks_nodes_and_hits() {
    let formats = Formats::new();
    let folders = [&formats.syzygy, &formats.ours, &formats.mixed].map(|it| it.path());
    let daemons = folders.map(|folder| Daemon::start(&[folder], &[]));
    let mut stock = Engine::stockfish("stock", formats.syzygy.path(), &[]);
    let mut engines = daemons.each_ref().map(|it| ours(&it.socket()));
    let mut random = fastrand::Rng::with_seed(11);
    let (mut compared, mut nodes, mut hits) = (0, 0, 0);
    while compared < 50 {
        let fen = formats.opening(1 + compared % 3, &mut random).to_string();
        let counts = |engine: &mut Engine| {
            set_options(engine, compared, formats.max_pieces());
            let search = engine.search(&fen, "depth 12");
            (search.nodes, search.table_hits, search.best_move)
        };
        let expected = counts(&mut stock);
        if expected.1 == 0 {
            continue;
        }
        for (engine, format) in engines.iter_mut().zip(["Syzygy", "ours", "mixed"]) {
            assert_eq!(counts(engine), expected, "{fen}, on {format} files");
        }
        (compared, nodes, hits) = (compared + 1, nodes + expected.0, hits + expected.1);
    }
    let endings = formats.endings.len();
    println!("{compared} positions, {endings} endings, {nodes} nodes and {hits} hits agree");
}

#[test]
#[ignore = "needs tests/matches/build-stockfish"]
fn a_search_with_no_clock_is_stocks_from_a_cold_start() {
    let counts = |mut engine: Engine, limit| {
        let search = engine.search("8/5k2/8/3p4/3P1r2/8/2K1R3/8 w - - 0 1", limit);
        (search.nodes, search.table_hits, search.best_move)
    };
    for limit in ["depth 16", "nodes 50000"] {
        let expected = counts(Engine::stockfish("stock", &syzygy(), &[]), limit);
        assert!(expected.1 > 0);
        let daemon = Daemon::start(&[&syzygy()], &[]);
        assert_eq!(counts(ours(&daemon.socket()), limit), expected);
        assert_eq!(counts(ours(&syzygy()), limit), expected);
    }
}

#[test]
#[ignore = "needs tests/matches/build-stockfish"]
fn a_forwarded_socket_is_explained_once() {
    let (daemon, scratch) = (Daemon::start(&[&tables()], &[]), scratch());
    let (forwarded, socket) = (scratch.path().join("forwarded.sock"), daemon.socket());
    let listener = UnixListener::bind(&forwarded).unwrap();
    std::thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let far = UnixStream::connect(&socket).unwrap();
            for ends in [[&near, &far], [&far, &near]] {
                let [mut from, mut to] = ends.map(|end| end.try_clone().unwrap());
                std::thread::spawn(move || io::copy(&mut from, &mut to));
            }
        }
    });
    let mut engine = ours(&forwarded);
    eventually("it says why", || engine.times_said("forwarded, so") > 0);
    for _ in 0..3 {
        engine.search(NEAR_KRVK, "movetime 100");
    }
    assert_eq!(engine.times_said("run `endbase serve` on this machine"), 1);
}

/// A start and moves that end in a position with a clock, and often with repetitions behind it.
fn game_in_the_tables(formats: &Formats, random: &mut fastrand::Rng) -> Option<String> {
    let material = *random.choice(&formats.endings).unwrap();
    let clock = random.u32(..98) * u32::from(random.bool());
    let start = random_position(material, random).with_clock(clock);
    let (mut history, mut moves) = (History::new(start), Vec::<endbase::Move>::new());
    for ply in 0..random.usize(..9) {
        let mut mv = random.choice(history.current().successors())?.0;
        if ply >= 2 {
            (mv.from, mv.to) = (moves[ply - 2].to, moves[ply - 2].from);
        }
        history.play(mv).then_some(())?;
        moves.push(mv);
    }
    let moves: Vec<_> = moves.iter().map(ToString::to_string).collect();
    let tables = Folder::open(formats.ours.path()).unwrap();
    let judge = Judge::new(&tables, &history).reading(Layers::DTZ);
    let judged = judge.with_rule(FiftyMoveRule::Ignored).moves().unwrap();
    let is_finer = |it: &JudgedMove| {
        let dtz = it.value.dtz.unwrap();
        let needed = dtz.unsigned_abs() + history.current().clock();
        let is_held = it.verdict.outcome.signum() != dtz.signum();
        // Stock takes a file's DTZ of 1 as it stands, and we know that it means 2. Nor does it
        // settle a rounded DTZ at the limit, or see a repetition that is more than a ply away.
        // It ranks a mate in one with the other wins, and we rank it first.
        matches!(dtz, 4 | -3)
            || it.after.is_checkmate()
            || (CLOCK_LIMIT..=CLOCK_LIMIT + 1).contains(&needed)
            || (is_held && history.occurrences(&it.after) < 2)
    };
    let in_time = Judge::new(&tables, &history).reading(Layers::DTZ).moves();
    let is_delayed = |it: &JudgedMove| {
        it.verdict.category() != it.value.category && history.occurrences(&it.after) < 2
    };
    let is_comparable = !judged.is_empty()
        && !judged.iter().any(is_finer)
        && !in_time.unwrap().iter().any(is_delayed);
    is_comparable.then(|| format!("{start} moves {}", moves.join(" ")))
}

/// Stockfish searches the moves of each rank apart, so equal counts also mean equal ranks.
#[test]
#[ignore = "needs tests/matches/build-stockfish"]
fn root_moves_get_stocks_ranks_and_scores() {
    let formats = Formats::new();
    let without_dtz = scratch();
    for name in formats
        .endings
        .iter()
        .map(|ending| format!("{ending}.rtbw"))
    {
        fs::copy(
            formats.syzygy.path().join(&name),
            without_dtz.path().join(&name),
        )
        .unwrap();
    }
    let mut random = fastrand::Rng::with_seed(12);
    for (folder, count) in [(formats.syzygy.path(), 150), (without_dtz.path(), 30)] {
        let daemon = Daemon::start(&[folder], &[]);
        let mut stock = Engine::stockfish("stock", folder, &[]);
        let mut ours = ours(&daemon.socket());
        let games = std::iter::repeat_with(|| game_in_the_tables(&formats, &mut random));
        for (number, game) in games.flatten().take(count).enumerate() {
            // Without DTZ, stock lets the clock draw even where the rule is off.
            let rule50 = number % 4 > 0 || folder == without_dtz.path();
            // Stock scores a win as a draw if the line that it prints meets a third repetition.
            let played = Played::from_uci(&game);
            let has_repeated = played.positions().iter().any(|it| played.count(it) > 1);
            let [found, expected] = [&mut ours, &mut stock].map(|engine| {
                engine.set("MultiPV", if number % 3 == 0 { 50 } else { 1 });
                engine.set("Syzygy50MoveRule", rule50);
                let search = engine.search(&game, "depth 1");
                let lines = search
                    .lines
                    .into_iter()
                    .map(|(score, moves)| ((!has_repeated).then_some(score), moves[0].clone()));
                (lines.collect::<Vec<_>>(), search.nodes, search.table_hits)
            });
            assert_eq!(found, expected, "{game}, rule {rule50}");
        }
    }
}

#[test]
#[ignore = "needs tests/matches/build-stockfish"]
fn it_plays_and_reports_the_shortest_mate() {
    let daemon = Daemon::start(&[&tables()], &[]);
    let (mut engine, referee) = (ours(&daemon.socket()), Folder::open(tables()).unwrap());
    let mut position: Position = format!("{KQVKR} 31 1").parse().unwrap();
    for plies in (1..=69_i32).rev() {
        engine.go_on(&position.to_string(), "depth 10");
        let search = engine.finish();
        let moves = if plies % 2 == 1 {
            (plies + 1) / 2
        } else {
            -plies / 2
        };
        assert_eq!(search.score(), format!("mate {moves}"), "{position}");
        position = position
            .play(search.best_move.unwrap().parse().unwrap())
            .unwrap();
        let left = referee.probe(&position, Layers::DTM).unwrap().dtm.unwrap();
        assert_eq!(left.abs(), plies - 1);
    }
    assert!(position.is_checkmate());

    engine.go(&format!("{KRVK} 0 1"), "infinite");
    let search = engine.follow(|search| {
        let is_whole = |(score, moves): &(String, Vec<String>)| {
            *score == format!("mate {}", moves.len().div_ceil(2))
        };
        search.lines.first().is_some_and(is_whole)
    });
    let play = |position: Position, mv: &String| position.play(mv.parse().unwrap()).unwrap();
    assert!(
        search.lines[0]
            .1
            .iter()
            .fold(KRVK.parse().unwrap(), play)
            .is_checkmate()
    );
}

#[test]
#[ignore = "needs tests/matches/build-stockfish"]
fn a_mate_counts_only_if_clock_and_repetitions_allow_it() {
    let mut engine = ours(&tables());
    let score = |engine: &mut Engine, clock| {
        engine
            .search(&format!("{KQVKR} {clock} 1"), "depth 1")
            .score()
            .to_owned()
    };
    // The mate in 6 would be too late for the clock.
    let late = engine.search("8/8/8/8/8/2k5/7P/K2Q4 w - - 98 80", "depth 1");
    assert_eq!(late.score(), "mate 7");
    let scores = [31, 40].map(|clock| score(&mut engine, clock));
    assert_eq!(scores[0], "mate 35");
    assert!((1..50).contains(&scores[1]["cp ".len()..].parse::<i32>().unwrap()));
    engine.set("Syzygy50MoveRule", false);
    assert_eq!(score(&mut engine, 40), "mate 35");

    // Kb6 alone mates in two, and would be the third time that this position stands.
    let start = "k7/8/1K6/8/8/8/8/7R b - - 0 1 moves a8b8 b6c6 b8a8";
    assert_eq!(engine.search(start, "depth 1").score(), "mate 2");
    let twice = format!("{start} c6b6 a8b8 b6c6 b8a8");
    engine.set("MultiPV", 50);
    let lines = engine.search(&twice, "depth 1").lines;
    let repeating = lines.iter().find(|line| line.1[0] == "c6b6").unwrap();
    assert_eq!(repeating.0, "cp 0");
    assert!(lines[0].0.starts_with("mate"));
}

#[test]
#[ignore = "needs tests/matches/build-stockfish"]
fn syzygys_wdl_with_our_dtm_gives_mates() {
    let folder = scratch();
    fs::copy(syzygy().join("KRvK.rtbw"), folder.path().join("KRvK.rtbw")).unwrap();
    generate(
        folder.path(),
        &["KRvK", "--layers", "dtm", "--effort", "quick"],
    );
    let search = ours(folder.path()).search("k7/8/2K5/8/8/8/8/7R w - - 0 1", "depth 1");
    assert_eq!(search.score(), "mate 2");
}

#[test]
#[ignore = "needs tests/matches/build-stockfish"]
fn the_path_may_be_a_socket_that_comes_later_and_a_folder() {
    let scratch = scratch();
    let [socket, served, own] = ["late.sock", "served", "own"].map(|it| scratch.path().join(it));
    plug_in(&served, &["KRvK"]);
    plug_in(&own, &["KQvK"]);
    let mut engine = ours(Path::new(&std::env::join_paths([&socket, &own]).unwrap()));
    let hits = |engine: &mut Engine, fen| engine.search(fen, "depth 6").table_hits;
    assert!(hits(&mut engine, "8/8/8/4k3/8/8/8/KQ6 w - - 0 1") > 0);
    assert_eq!(hits(&mut engine, NEAR_KRVK), 0);
    let daemon = Daemon::start(&[&served], &[]);
    std::os::unix::fs::symlink(daemon.socket(), &socket).unwrap();
    eventually("the search has hits", || hits(&mut engine, NEAR_KRVK) > 0);
    assert!(hits(&mut engine, "8/8/8/4k3/8/8/8/KQ6 w - - 0 1") > 0);
    engine.set("SyzygyPath", "<empty>");
    assert_eq!(hits(&mut engine, NEAR_KRVK), 0);
    engine.quit();
}

#[test]
#[ignore = "needs tests/matches/build-stockfish"]
fn the_command_d_shows_values_from_a_cold_start() {
    let daemon = Daemon::start(&[&tables()], &[]);
    let mut engine = ours(&daemon.socket());
    engine.send(&format!("position fen {KQVKR} 0 1\nd"));
    let shown = engine.synchronise().join("\n");
    assert!(
        shown.contains("WDL:    2 (1)") && shown.contains("DTZ:   61 (1)"),
        "{shown}"
    );
}

#[test]
fn the_build_names_the_line_that_a_source_lacks() {
    let source = scratch();
    let refusal = || {
        let mut build = Command::new(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/clients/stockfish/build"
        ));
        let output = build.arg(source.path()).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    };
    let write = |name: &str, text: &str| fs::write(source.path().join("src").join(name), text);
    assert!(refusal().contains("is not Stockfish's source"));
    fs::create_dir_all(source.path().join("src/syzygy")).unwrap();
    write("syzygy/tbprobe.h", "").unwrap();
    write("misc.cpp", "const char* version = \"dev\";").unwrap();
    let call = "rank_root_moves(options, pos, rootMoves);\n";
    for (text, lack) in [
        (
            call.repeat(0),
            "thread.cpp does not have one line that calls",
        ),
        (
            call.repeat(2),
            "thread.cpp does not have one line that calls",
        ),
        (
            call.into(),
            "search.cpp does not have one line that chooses",
        ),
    ] {
        write("thread.cpp", &text).unwrap();
        let message = refusal();
        assert!(message.contains(lack), "{message}");
    }
}
