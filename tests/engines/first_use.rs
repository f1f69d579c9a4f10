//! Syzygy files that nobody has sealed need no step before the first search.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;
use testkit::daemon::{Daemon, eventually};
use testkit::library::{pyrrhic_caller, swap_folder};
use testkit::uci::{Engine, stockfish_program};
use testkit::{endbase, reference, syzygy_tables};

use crate::scratch;

const CHECKING: &str = "are being checked";

/// The files, a won position of their largest ending, and an empty folder for the seals.
fn unsealed() -> (PathBuf, &'static str, TempDir) {
    let (folder, fen) = match reference() {
        Some(reference) => (
            reference.join("syzygy"),
            "1K6/1P1k4/8/8/8/8/r7/2R5 w - - 0 1",
        ),
        None => (syzygy_tables().into(), "K3r3/8/5k2/Q7/8/8/8/8 w - - 0 1"),
    };
    (folder, fen, scratch())
}

fn assert_checked(engine: &Engine, seals: &TempDir) {
    assert!(engine.times_said(CHECKING) <= 1 && engine.times_said("away") == 0);
    assert!(fs::read_dir(seals).unwrap().count() > 0);
}

#[test]
#[ignore = "needs tests/matches/build-stockfish"]
fn stockfish_and_uci_answer_their_first_search() {
    for way in ["folder", "daemon", "uci"] {
        let (folder, fen, seals) = unsealed();
        let home = seals.path().to_str().unwrap();
        let daemon = (way == "daemon").then(|| Daemon::start(&[&folder], &["--seals", home]));
        let mut engine = if way == "uci" {
            let mut command = endbase();
            command.args(["uci", "--timeout", "60000", "--seals", home, "--dir"]);
            command
                .arg(&folder)
                .arg("--")
                .arg(stockfish_program("stock"));
            Engine::spawn(command)
        } else {
            let path = daemon.as_ref().map_or(folder, Daemon::socket);
            Engine::stockfish("ours", &path, &[("ENDBASE_SEALS", home)])
        };
        assert_eq!(engine.search(fen, "depth 2").score(), "cp 20000", "{way}");
        assert_checked(&engine, &seals);
    }
}

#[test]
#[ignore = "needs the C library and ethereal-chess"]
fn the_fathom_swap_and_pyrrhic_get_hits_by_themselves() {
    let libraries = swap_folder();
    for is_swap in [true, false] {
        let (folder, fen, seals) = unsealed();
        let environment = [("ENDBASE_SEALS", seals.path().to_str().unwrap())];
        let mut engine = if is_swap {
            Engine::ethereal(libraries.path(), &folder, &environment)
        } else {
            let program = Command::new(pyrrhic_caller(libraries.path(), &[]));
            Engine::start(program, &folder, &environment)
        };
        eventually("the root is answered", || {
            engine.search(fen, "depth 1").came_from_root_probe()
        });
        assert_checked(&engine, &seals);
    }
}
