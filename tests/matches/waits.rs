//! The short form of the match on a clock. It counts how often an engine waits, and times nothing.
//!
//! Each wait is a voluntary context switch, which the kernel counts whatever the machine's load.

use std::fs;

use endbase::Folder;
use testkit::daemon::eventually;
use testkit::fronts::{Front, INSIDE, OUTSIDE};
use testkit::samples::{Formats, tables};
use testkit::site::{Fault, Site};
use testkit::uci::{Engine, Environment, Search};

use crate::game::Game;

const NODES: u64 = 100_000;
/// Enough for reading commands and for finding out, once, that nothing is delivered.
const FEW_WAITS: u64 = 30;
/// With bounds of an hour, a single wait that ran to its bound would fail the test.
const PATIENT: Environment = &[
    ("ENDBASE_WAIT_MS", "3600000"),
    ("ENDBASE_ROOT_WAIT_MS", "3600000"),
];

/// The waits of the engine's own threads. The library's have names of their own.
fn waits(engine: &Engine) -> u64 {
    let of_thread = |status: String| {
        let mut words = status.split_whitespace();
        words.nth(1).filter(|name| !name.starts_with("endbase"))?;
        words
            .skip_while(|&word| word != "voluntary_ctxt_switches:")
            .nth(1)?
            .parse::<u64>()
            .ok()
    };
    let threads = fs::read_dir(format!("/proc/{}/task", engine.pid()))
        .unwrap()
        .flatten();
    let statuses =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("status")).ok());
    statuses.filter_map(of_thread).sum()
}

/// They are counted before the search ends, since Ethereal's thread ends with it.
fn search_and_count_waits(front: Front, engine: &mut Engine) -> (Search, u64) {
    engine.send("ucinewgame");
    engine.synchronise();
    let before = waits(engine);
    engine.go_on(
        OUTSIDE,
        if front == Front::Pyrrhic {
            "depth 100"
        } else {
            "infinite"
        },
    );
    let search = engine.follow(|search| search.nodes >= NODES);
    let count = waits(engine).saturating_sub(before);
    engine.send("stop");
    engine.finish();
    (search, count)
}

fn check(front: Front, environment: Environment) {
    let setup = front.prepare();
    let site = Site::with_daemon(&tables(), &[]);
    let mut engine = setup.start(&site.path(), PATIENT);
    let hits = search_and_count_waits(front, &mut engine).0.table_hits;
    assert!(hits > 3 * FEW_WAITS, "{front:?} made only {hits} probes");
    assert_eq!(engine.times_said("away"), 0, "{front:?}");

    for fault in Fault::OUTAGES {
        let mut site = Site::with_daemon(&tables(), &[]);
        let mut engine = setup.start(&site.path(), environment);
        site.begin(fault);
        for _ in 0..2 {
            let (_, count) = search_and_count_waits(front, &mut engine);
            println!("{front:?}, {fault:?}: {count} waits");
            // A daemon that lives refuses each probe at once, which is a switch too. A search that
            // waited for the drive each time would not reach its nodes.
            let is_refused = fault < Fault::DaemonStopped;
            assert!(
                is_refused || count <= FEW_WAITS,
                "{front:?}, {fault:?}: {count} waits"
            );
            assert_eq!(
                engine.search(INSIDE, "depth 1").table_hits,
                0,
                "{front:?}, {fault:?}"
            );
        }
        // The searches can be over before the library's thread next looks.
        eventually("it says away", || engine.times_said("away") > 0);
        site.end(fault);
        eventually("the root is answered", || {
            engine.search(INSIDE, "depth 1").table_hits > 0
        });
        eventually("it says back", || engine.times_said("back") > 0);
        let said = ["away", "back"].map(|words| engine.times_said(words));
        assert_eq!(said, [1, 1], "{front:?}, {fault:?}");
        engine.quit();
    }
}

#[test]
#[ignore = "needs root, the C library and ethereal-chess"]
fn the_fathom_swap_stops_waiting() {
    check(Front::FathomSwap, PATIENT);
}

#[test]
#[ignore = "needs root and the C library"]
fn the_pyrrhic_replacement_stops_waiting() {
    check(Front::Pyrrhic, PATIENT);
}

#[test]
#[ignore = "needs root and tests/matches/build-stockfish"]
fn stockfish_stops_waiting() {
    check(Front::Stockfish, PATIENT);
}

#[test]
#[ignore = "needs root and tests/matches/build-stockfish"]
fn stockfishs_search_does_not_wait_for_a_slow_drive() {
    let mut site = Site::with_daemon(&tables(), &[]);
    let mut engine = Engine::stockfish("ours", &site.path(), &[]);
    site.begin(Fault::DriveSlow);
    // A search that waited would get an answer to each probe, as the second one does.
    let (cold, count) = search_and_count_waits(Front::Stockfish, &mut engine);
    let mut waiting = Engine::stockfish("ours", &site.path(), PATIENT);
    let (whole, _) = search_and_count_waits(Front::Stockfish, &mut waiting);
    assert!(count <= FEW_WAITS, "{count} waits");
    assert_ne!(cold.table_hits, whole.table_hits);
}

#[test]
#[ignore = "needs root and tests/matches/build-stockfish"]
fn stockfish_plays_through_every_fault() {
    let formats = Formats::new();
    let referee = Folder::open(formats.ours.path()).unwrap();
    let mut site = Site::with_daemon(formats.syzygy.path(), &["--cache", "1M"]);
    let mut engine = Engine::stockfish("ours", &site.path(), PATIENT);
    let mut random = fastrand::Rng::with_seed(3);
    for fault in [Fault::DriveSlow].into_iter().chain(Fault::OUTAGES) {
        let mut game = Game::new(formats.opening(0, &mut random), &referee);
        // With no clock, each printed line would be read whole from the slow drive.
        let limit = match fault {
            Fault::DriveSlow => "movetime 300",
            _ => "nodes 2000",
        };
        for ply in 0..8 {
            if ply == 2 {
                site.begin(fault);
            }
            if !game.is_over() {
                engine.go_on(&game.command(), limit);
                game.play(&engine.finish().best_move.unwrap());
            }
        }
        site.end(fault);
        let fen = formats.opening(0, &mut random).to_string();
        eventually("the root is answered", || {
            engine.search(&fen, "depth 1").table_hits > 0
        });
    }
    engine.quit();
}
