//! A `go` that the tables are to answer, and how long each part of it may take.

use std::time::{Duration, Instant};

use endbase_core::judge::GradedMove;
use endbase_core::{Color, Move};

use super::commands::Go;
use super::report::{self, SearchFigures};
use super::shortlist::Shortlist;

/// How much longer the tables get once the program wants a move now.
pub const STOP_TIME: Duration = Duration::from_millis(250);
/// How often analysis shows the lines that are still growing.
const REPORT_INTERVAL: Duration = Duration::from_secs(1);
/// A search with no limit of time gives up on a line that has not grown for this long at least.
const LEAST_STALL: Duration = Duration::from_secs(2);

/// A search for the engine.
pub struct Handover {
    pub go: String,
    pub shortlist: Option<Shortlist>,
    /// Whether the program has sent `stop` already.
    pub is_stopped: bool,
}

pub struct Search {
    pub number: u64,
    go: Go,
    turn: Color,
    timeout: Duration,
    started: Instant,
    /// When the engine takes over, if the tables have given no move.
    move_deadline: Instant,
    /// When the lines are cut.
    line_deadline: Option<Instant>,
    last_progress: Instant,
    next_report: Instant,
    lines: Vec<(GradedMove, Vec<Move>)>,
    shortlist: Option<Shortlist>,
    has_news: bool,
    is_done: bool,
    /// Whether the program has sent `stop`.
    is_stopped: bool,
    /// Whether it has moved on, so that `bestmove` waits for no word from it.
    is_released: bool,
}

impl Search {
    pub fn new(number: u64, go: Go, turn: Color, timeout: Duration, patience: Duration) -> Self {
        let started = Instant::now();
        let line_time = go.line_time(turn, timeout).filter(|_| !go.is_open_ended());
        Self {
            number,
            go,
            turn,
            timeout,
            started,
            move_deadline: started + patience,
            line_deadline: line_time.map(|time| started + time),
            last_progress: started,
            next_report: started + timeout / 2,
            lines: Vec::new(),
            shortlist: None,
            has_news: false,
            is_done: false,
            is_stopped: false,
            is_released: false,
        }
    }

    pub fn has_move(&self) -> bool {
        !self.lines.is_empty()
    }

    pub fn take_moves(&mut self, choices: Vec<GradedMove>) {
        self.lines = choices
            .into_iter()
            .map(|choice| (choice, vec![choice.judged.mv]))
            .collect();
        self.is_done = self.lines.is_empty();
        (self.has_news, self.last_progress) = (true, Instant::now());
    }

    pub fn take_shortlist(&mut self, shortlist: Shortlist) {
        (self.shortlist, self.is_done) = (Some(shortlist), true);
    }

    pub fn lengthen(&mut self, rank: usize, mv: Move) {
        self.lines[rank].1.push(mv);
        (self.has_news, self.last_progress) = (true, Instant::now());
    }

    pub fn finish(&mut self) {
        self.is_done = true;
    }

    fn cut_lines_within(&mut self, time: Duration) {
        let end = Instant::now() + time;
        self.line_deadline = Some(self.line_deadline.map_or(end, |earlier| earlier.min(end)));
    }

    pub fn stop(&mut self) {
        (self.is_stopped, self.is_released) = (true, true);
        self.move_deadline = self.move_deadline.min(Instant::now() + STOP_TIME);
        self.cut_lines_within(STOP_TIME / 5);
    }

    pub fn end_pondering(&mut self) {
        self.go.end_pondering();
        let line_time = self.go.line_time(self.turn, self.timeout);
        if let Some(time) = line_time.filter(|_| !self.go.is_open_ended()) {
            self.cut_lines_within(time);
        }
    }

    /// The program has sent its next `go`, or `quit`.
    pub fn release(&mut self, is_quitting: bool) {
        if is_quitting || self.go.is_open_ended() {
            self.cut_lines_within(self.timeout);
        }
        self.is_released = true;
    }

    fn awaits_program(&self) -> bool {
        self.go.is_open_ended() && !self.is_released
    }

    fn lines_end(&self) -> Instant {
        let stalled = self.last_progress + self.timeout.max(LEAST_STALL);
        self.line_deadline.map_or(stalled, |end| end.min(stalled))
    }

    /// When something is due even if nothing is heard.
    pub fn next_deadline(&self) -> Option<Instant> {
        match self.has_move() {
            false => Some(self.move_deadline),
            true if self.awaits_program() => self.has_news.then_some(self.next_report),
            true => Some(self.lines_end()),
        }
    }

    pub fn has_timed_out(&self) -> bool {
        !self.has_move() && !self.is_done && Instant::now() >= self.move_deadline
    }

    /// What the engine needs to take over, if it is time for that.
    pub fn hand_over(&mut self) -> Option<Handover> {
        let is_due = self.has_timed_out() || (self.is_done && !self.has_move());
        is_due.then(|| {
            if let Some(shortlist) = &self.shortlist {
                self.go.restrict_to(&shortlist.moves());
            }
            Handover {
                go: self.go.for_engine(self.turn, self.started.elapsed()),
                shortlist: self.shortlist.take(),
                is_stopped: self.is_stopped,
            }
        })
    }

    /// The `bestmove` line, if it is due.
    pub fn best_move(&self) -> Option<String> {
        let (best, line) = self.lines.first()?;
        let is_due = !self.awaits_program() && (self.is_done || Instant::now() >= self.lines_end());
        let ponder = line.get(1).map(|reply| format!(" ponder {reply}"));
        is_due.then(|| format!("bestmove {}{}", best.judged.mv, ponder.unwrap_or_default()))
    }

    /// The `info` lines that are due. `is_last` says that `bestmove` follows.
    pub fn report(&mut self, is_last: bool, shows_wdl: bool) -> Vec<String> {
        let now = Instant::now();
        let is_due = is_last || self.is_done || (self.awaits_program() && now >= self.next_report);
        if !(self.has_news && is_due) {
            return Vec::new();
        }
        (self.has_news, self.next_report) = (false, now + REPORT_INTERVAL);
        let effort = SearchFigures {
            depth: self.lines.first().map_or(0, |(_, moves)| moves.len()),
            hits: self.lines.iter().map(|(_, moves)| moves.len()).sum(),
            milliseconds: self.started.elapsed().as_millis(),
            shows_wdl,
        };
        let lines = (1..).zip(&self.lines);
        lines
            .map(|(rank, (graded, moves))| report::info(rank, graded, moves, &effort))
            .collect()
    }
}
