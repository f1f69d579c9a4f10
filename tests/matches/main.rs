//! Games and searches while the drive and the daemon misbehave. `docs/stockfish.md` says how to
//! run them. They mount a drive, so they need root.

mod clock;
#[path = "../common/mod.rs"]
mod common;
#[path = "../common/daemon.rs"]
mod daemon;
#[path = "../common/drive.rs"]
mod drive;
mod fronts;
mod game;
#[allow(dead_code, reason = "the engines' tests use the rest")]
#[path = "../engines/library.rs"]
mod library;
mod pulled;
#[path = "../engines/samples.rs"]
mod samples;
mod site;
#[allow(dead_code, reason = "the engines' tests use the rest")]
#[path = "../engines/uci.rs"]
mod uci;
mod waits;

/// `ENDBASE_GAMES` shortens a match.
fn games_or(default: usize) -> usize {
    std::env::var("ENDBASE_GAMES").map_or(default, |count| count.parse().unwrap())
}
