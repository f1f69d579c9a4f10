//! A real engine through the daemon.

use endbase::{Folder, Layers, Position, Tablebase};
use nix::sys::signal::Signal;
use shakmaty::fen::Fen;
use shakmaty::uci::UciMove;
use shakmaty::{CastlingMode, Chess, Color, Position as _};
use testkit::daemon::{Daemon, eventually};
use testkit::library::swap_folder;
use testkit::uci::Engine;

use crate::{plug_in, scratch, tables};

/// Too many pieces for a root probe, and few enough that a search reaches the tables.
const ROOK_ENDING: &str = "8/5pk1/8/r7/8/5P2/1R3KP1/8 w - - 0 1";
const KQVKR: &str = "K3r3/8/5k2/Q7/8/8/8/8 w - - 0 1";
const KBNVK: &str = "8/8/8/8/8/7B/8/Nk5K w - - 0 1";
const BOTH_WAYS: [&[(&str, &str)]; 2] = [&[], &[("ENDBASE_WAIT_MS", "0")]];

fn answers_at_root(engine: &mut Engine, fen: &str) -> bool {
    engine.search(fen, "depth 2").came_from_root_probe()
}

fn search_until_a_hit(engine: &mut Engine) {
    engine.go(ROOK_ENDING, "infinite");
    assert!(engine.follow(|search| search.table_hits > 0).table_hits > 0);
}

/// The search goes on to further hits, and ends with a move when told.
fn assert_unharmed(engine: &mut Engine) {
    let before = engine.catch_up().table_hits;
    let after = engine.follow(|search| search.table_hits > before);
    assert!(after.table_hits > before);
    engine.send("stop");
    assert!(engine.finish().best_move.is_some());
}

#[test]
#[ignore = "needs the C library and ethereal-chess"]
fn it_mates_the_best_defence_in_time() {
    let (daemon, swap) = (Daemon::start(&[&tables()], &[]), swap_folder());
    let mut engine = Engine::ethereal(swap.path(), &daemon.socket(), &[]);
    let defender = Folder::open(tables()).unwrap();
    for (fen, defence) in [KQVKR, KBNVK].into_iter().flat_map(|fen| {
        // One defence puts off the mate, and the other plays for the fifty-move rule.
        [(fen, Layers::DTM), (fen, Layers::DTZ)]
    }) {
        let mut position: Position = fen.parse().unwrap();
        let start: Fen = fen.parse().unwrap();
        let mut referee: Chess = start.into_position(CastlingMode::Standard).unwrap();
        let mut plies = 0;
        while !referee.is_game_over() && referee.halfmoves() < 100 {
            let mv = match referee.turn() {
                Color::White => {
                    let search = engine.search(&position.to_string(), "depth 1");
                    assert!(search.came_from_root_probe(), "{position}");
                    search.best_move.unwrap()
                }
                Color::Black => defender.moves(&position, defence).unwrap()[0]
                    .mv
                    .to_string(),
            };
            let checked = mv.parse::<UciMove>().unwrap().to_move(&referee).unwrap();
            referee.play_unchecked(checked);
            position = position.play(mv.parse().unwrap()).unwrap();
            plies += 1;
        }
        let is_won = referee.is_checkmate() && referee.turn() == Color::Black;
        assert!(is_won && plies > 50, "{fen}: {position} after {plies}");
    }
    engine.quit();
}

#[test]
#[ignore = "needs the C library and ethereal-chess"]
fn it_probes_a_drive_that_arrives_after_it_started() {
    let (scratch, swap) = (scratch(), swap_folder());
    let drive = scratch.path().join("drive");
    let daemon = Daemon::start(&[&drive], &[]);
    let mut engines = BOTH_WAYS.map(|way| Engine::ethereal(swap.path(), &daemon.socket(), way));
    for engine in &mut engines {
        assert_eq!(engine.search(ROOK_ENDING, "depth 12").table_hits, 0);
    }
    plug_in(&drive, &["KRvKR", "KRvKP", "KRPvK", "KRvK"]);
    for engine in &mut engines {
        eventually("a probe hits", || {
            engine.search(ROOK_ENDING, "depth 14").table_hits > 0
        });
    }
}

#[test]
#[ignore = "needs the C library and ethereal-chess"]
fn killing_the_daemon_in_mid_search_harms_no_engine() {
    let (mut daemon, swap) = (Daemon::start(&[&tables()], &[]), swap_folder());
    let mut engines = BOTH_WAYS.map(|way| Engine::ethereal(swap.path(), &daemon.socket(), way));
    for engine in &mut engines {
        assert!(answers_at_root(engine, KQVKR));
    }
    engines.iter_mut().for_each(search_until_a_hit);
    daemon.kill();
    for engine in &mut engines {
        engine.send("stop");
        assert!(engine.finish().best_move.is_some());
        assert!(engine.search(ROOK_ENDING, "depth 16").table_hits > 0);
        assert!(!answers_at_root(engine, KBNVK));
    }
    daemon.restart();
    for mut engine in engines {
        eventually("it reconnects", || answers_at_root(&mut engine, KBNVK));
        engine.quit();
    }
}

#[test]
#[ignore = "needs the C library and ethereal-chess"]
fn killing_engines_in_mid_search_harms_nobody_else() {
    let (daemon, swap) = (Daemon::start(&[&tables()], &[]), swap_folder());
    let start = |way| Engine::ethereal(swap.path(), &daemon.socket(), way);
    let mut survivor = start(&[]);
    assert!(answers_at_root(&mut survivor, KQVKR));
    let clients = || daemon.count("/clients");
    search_until_a_hit(&mut survivor);
    let alone = clients();
    for way in BOTH_WAYS {
        let mut victim = start(way);
        search_until_a_hit(&mut victim);
        drop(victim);
    }
    assert_unharmed(&mut survivor);
    assert!(answers_at_root(&mut survivor, KBNVK));
    eventually("the dead are forgotten", || clients() <= alone);
}

/// An engine that waited for each probe would outlast the patience of its driver.
#[test]
#[ignore = "needs the C library and ethereal-chess"]
fn a_frozen_daemon_does_not_stall_an_engine_that_will_not_wait() {
    let (daemon, swap) = (Daemon::start(&[&tables()], &[]), swap_folder());
    let waits = [("ENDBASE_WAIT_MS", "0"), ("ENDBASE_ROOT_WAIT_MS", "200")];
    let mut engine = Engine::ethereal(swap.path(), &daemon.socket(), &waits);
    daemon.signal(Signal::SIGSTOP);
    assert_eq!(engine.search(ROOK_ENDING, "depth 16").table_hits, 0);
    assert!(!answers_at_root(&mut engine, KQVKR));
    daemon.signal(Signal::SIGCONT);
    eventually("the root probe works", || {
        answers_at_root(&mut engine, KQVKR)
    });
    eventually("the pages arrive", || {
        engine.search(ROOK_ENDING, "depth 16").table_hits > 0
    });
}
