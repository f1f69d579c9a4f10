//! Games and searches while the drive and the daemon misbehave. `docs/testing.md` says how to
//! run them. They mount a drive, so they need root.

mod clock;
mod game;
mod pulled;
mod waits;

/// `ENDBASE_GAMES` shortens a match.
fn games_or(default: usize) -> usize {
    std::env::var("ENDBASE_GAMES").map_or(default, |count| count.parse().unwrap())
}
