//! The `go` command, and the time that it leaves the tables.

use std::time::Duration;

use endbase_core::{Color, Move};

/// Even under a shorter `movetime` the tables get this long, since the engine might spoil a win.
const LEAST_MOVE_TIME: Duration = Duration::from_millis(250);
/// The tables may take this part of the time on the clock.
const CLOCK_SHARE: u32 = 8;
/// The line after the move wins no game, so it gets far less.
const LINE_SHARE: u32 = 100;
/// Thirty years, so that no deadline overflows.
const MAX_MILLIS: i64 = 1_000_000_000_000;

/// The words after `go`.
pub struct Go(Vec<String>);

impl Go {
    pub fn new(words: &[&str]) -> Self {
        Self(words.iter().map(|&word| word.to_owned()).collect())
    }

    pub fn has(&self, keyword: &str) -> bool {
        self.0.iter().any(|word| word == keyword)
    }

    /// Whether `bestmove` must wait for `stop` or `ponderhit`.
    pub fn is_open_ended(&self) -> bool {
        self.has("infinite") || self.has("ponder")
    }

    pub fn end_pondering(&mut self) {
        self.0.retain(|word| word != "ponder");
    }

    fn after(&self, keyword: &str) -> impl Iterator<Item = &String> {
        self.0
            .iter()
            .skip_while(move |&word| word != keyword)
            .skip(1)
    }

    pub fn search_moves(&self) -> Vec<Move> {
        let words = self.after("searchmoves");
        words.map_while(|word| word.parse().ok()).collect()
    }

    /// Lets only `moves` be searched. They go last, since some engines take all that follows.
    pub fn restrict_to(&mut self, moves: &[Move]) {
        self.0
            .retain(|word| word != "searchmoves" && word.parse::<Move>().is_err());
        self.0.push("searchmoves".into());
        self.0.extend(moves.iter().map(Move::to_string));
    }

    fn time(&self, keyword: &str) -> Option<Duration> {
        let millis: i64 = self.after(keyword).next()?.parse().ok()?;
        Some(Duration::from_millis(millis.clamp(0, MAX_MILLIS) as u64))
    }

    /// How long to wait for the tables and still leave the engine time to move.
    pub fn patience(&self, turn: Color, timeout: Duration) -> Duration {
        let by_clock = self
            .time(clock_keyword(turn))
            .map(|left| left / CLOCK_SHARE);
        let by_move = self
            .time("movetime")
            .map(|time| LEAST_MOVE_TIME.max(time / 2));
        by_clock
            .into_iter()
            .chain(by_move)
            .fold(timeout, Duration::min)
    }

    /// How long the lines after the moves may take, if the command limits the time.
    pub fn line_time(&self, turn: Color, timeout: Duration) -> Option<Duration> {
        let clock = self.time(clock_keyword(turn));
        let by_clock = clock.map(|left| (left / LINE_SHARE).min(timeout / 2));
        let by_move = self.time("movetime").map(|time| time - time / 4);
        by_clock.into_iter().chain(by_move).min()
    }

    /// The command for the engine, less the time that the tables have `spent`.
    pub fn for_engine(&self, turn: Color, spent: Duration) -> String {
        let mut words = self.0.clone();
        for keyword in [clock_keyword(turn), "movetime"] {
            let place = words.iter().position(|word| word == keyword);
            if let Some((at, time)) = place.zip(self.time(keyword)) {
                words[at + 1] = time.saturating_sub(spent).as_millis().max(1).to_string();
            }
        }
        format!("go {}", words.join(" "))
    }
}

fn clock_keyword(turn: Color) -> &'static str {
    ["wtime", "btime"][turn as usize]
}
