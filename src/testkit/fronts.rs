//! The ways in which an engine reaches the daemon.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::endbase;
use crate::library::{pyrrhic_caller, swap_folder};
use crate::uci::{Engine, Environment, stockfish_program};

/// Too many pieces for a root probe, and few enough that a search makes many probes.
pub const OUTSIDE: &str = "8/5p2/4k3/r7/8/3K1P2/1R6/8 w - - 0 1";
pub const INSIDE: &str = "K3r3/8/5k2/Q7/8/8/8/8 w - - 0 1";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Front {
    /// Debian's Ethereal.
    FathomSwap,
    /// `tests/engines/pyrrhic/caller.c`.
    Pyrrhic,
    Stockfish,
    /// `endbase uci`, with stock Stockfish behind it.
    Uci,
}

/// A front with the files that it needs.
pub struct Prepared(Front, TempDir);

impl Front {
    pub const ALL: [Self; 4] = [Self::FathomSwap, Self::Pyrrhic, Self::Stockfish, Self::Uci];

    pub fn prepare(self) -> Prepared {
        let folder = swap_folder();
        if self == Self::Pyrrhic {
            pyrrhic_caller(folder.path(), &["-O2"]);
        }
        Prepared(self, folder)
    }
}

impl Prepared {
    pub fn start(&self, socket: &Path, environment: Environment) -> Engine {
        let folder = self.1.path();
        match self.0 {
            Front::FathomSwap => Engine::ethereal(folder, socket, environment),
            Front::Pyrrhic => Engine::start(
                Command::new(folder.join("pyrrhic-caller")),
                socket,
                environment,
            ),
            Front::Stockfish => Engine::stockfish("ours", socket, environment),
            Front::Uci => {
                let mut command = endbase();
                command.envs(environment.iter().copied());
                command
                    .args(["uci", "--socket"])
                    .arg(socket)
                    .arg("--")
                    .arg(stockfish_program("stock"));
                let mut engine = Engine::spawn(command);
                engine.synchronise();
                engine
            }
        }
    }
}
