//! A `go` that the tables are to answer, and how long each part of it may take.

use std::time::{Duration, Instant};

use super::commands::Go;
use crate::study::Choice;
use crate::{Color, Move, Wdl};

/// How much longer the tables get once the program wants a move now.
pub const STOP_TIME: Duration = Duration::from_millis(250);
/// How often analysis shows the lines that are still growing.
const REPORT_INTERVAL: Duration = Duration::from_secs(1);
/// A search with no limit of time gives up on a line that has not grown for this long at least.
const LEAST_STALL: Duration = Duration::from_secs(2);
/// Stockfish's score for a tablebase win, which chess programs know.
const WIN_CENTIPAWNS: i32 = 20_000;
/// For a win that the fifty-move rule may spoil by the ply that rounding hides.
const DOUBT_CENTIPAWNS: i32 = 100;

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
    lines: Vec<(Choice, Vec<Move>)>,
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
            has_news: false,
            is_done: false,
            is_stopped: false,
            is_released: false,
        }
    }

    pub fn has_move(&self) -> bool {
        !self.lines.is_empty()
    }

    pub fn take_moves(&mut self, choices: Vec<Choice>) {
        self.lines = choices
            .into_iter()
            .map(|choice| (choice, vec![choice.mv]))
            .collect();
        self.is_done = self.lines.is_empty();
        (self.has_news, self.last_progress) = (true, Instant::now());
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

    /// The commands with which the engine takes over, if it is time for that.
    pub fn for_engine(&self) -> Option<Vec<String>> {
        let is_due = self.has_timed_out() || (self.is_done && !self.has_move());
        is_due.then(|| {
            let go = self.go.for_engine(self.turn, self.started.elapsed());
            let stop = self.is_stopped.then(|| "stop".to_owned());
            [go].into_iter().chain(stop).collect()
        })
    }

    /// The `bestmove` line, if it is due.
    pub fn best_move(&self) -> Option<String> {
        let (best, line) = self.lines.first()?;
        let is_due = !self.awaits_program() && (self.is_done || Instant::now() >= self.lines_end());
        let ponder = line.get(1).map(|reply| format!(" ponder {reply}"));
        is_due.then(|| format!("bestmove {}{}", best.mv, ponder.unwrap_or_default()))
    }

    /// The `info` lines that are due. `is_last` says that `bestmove` follows.
    pub fn report(&mut self, is_last: bool, shows_wdl: bool) -> Vec<String> {
        let now = Instant::now();
        let is_due = is_last || self.is_done || (self.awaits_program() && now >= self.next_report);
        if !(self.has_news && is_due) {
            return Vec::new();
        }
        (self.has_news, self.next_report) = (false, now + REPORT_INTERVAL);
        let time = self.started.elapsed().as_millis();
        let hits: usize = self.lines.iter().map(|(_, moves)| moves.len()).sum();
        let info = |(rank, (choice, moves)): (usize, &(Choice, Vec<Move>))| {
            let (depth, score) = (self.lines[0].1.len(), score(choice));
            let wdl = per_mille(choice).filter(|_| shows_wdl);
            let wdl = wdl.map_or(String::new(), |[w, d, l]| format!(" wdl {w} {d} {l}"));
            let line: String = moves.iter().map(|mv| format!(" {mv}")).collect();
            format!(
                "info depth {depth} multipv {rank} score {score}{wdl} nodes {hits} tbhits {hits} time {time} pv{line}"
            )
        };
        (1..).zip(&self.lines).map(info).collect()
    }
}

fn is_in_doubt(choice: &Choice) -> bool {
    !choice.proven && choice.value.rounded_dtz.is_some()
}

fn score(choice: &Choice) -> String {
    if let Some(plies) = choice.mate {
        return format!("mate {}", (plies + plies.signum()) / 2);
    }
    let (sign, dtz) = (
        choice.outcome.signum(),
        choice.value.dtz_ignoring_rounding(),
    );
    let centipawns = match choice.outcome {
        Wdl::Win | Wdl::Loss if choice.proven => sign * WIN_CENTIPAWNS - dtz.unwrap_or(0),
        Wdl::Win | Wdl::Loss if is_in_doubt(choice) => sign * DOUBT_CENTIPAWNS,
        _ => 0,
    };
    format!("cp {centipawns}")
}

/// The chances of a win, a draw and a loss.
fn per_mille(choice: &Choice) -> Option<[u32; 3]> {
    let decisive = match choice.outcome {
        Wdl::Win | Wdl::Loss if choice.proven => 1000,
        Wdl::Win | Wdl::Loss => is_in_doubt(choice).then_some(500)?,
        _ => 0,
    };
    Some(match choice.outcome {
        Wdl::Win => [decisive, 1000 - decisive, 0],
        _ => [0, 1000 - decisive, decisive],
    })
}
