//! Standing between a chess program and its engine.
//!
//! Everything passes through, except `go` in a table position. Each `go` gets exactly one
//! `bestmove`, and in order, whichever of the two answers it.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::process::ChildStdin;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use endbase::{Color, ErrorKind};

use super::Event;
use super::adviser::{Advice, Adviser, Question, Variation};
use super::commands::{Go, read_position};
use endbase::study::History;

/// How long the engine gets to say its last words, and again to exit.
pub const SHUTDOWN_TIME: Duration = Duration::from_secs(2);
/// How much longer the tables get once the program wants a move now.
const STOP_TIME: Duration = Duration::from_millis(250);

/// A `go` that the tables are to answer.
struct Search {
    go: Go,
    turn: Color,
    started: Instant,
    /// `None` once the wait for the tables is over.
    deadline: Option<Instant>,
    variations: Vec<Variation>,
    is_reported: bool,
    is_stopped: bool,
}

/// The engine's side of the conversation.
struct Engine {
    input: Option<ChildStdin>,
    /// The `uciok`, `readyok` and `bestmove` lines still to come, which ours must not overtake.
    owed: usize,
    is_open_ended: bool,
    has_multi_pv: bool,
}

impl Engine {
    fn send(&mut self, line: &[u8]) {
        let words = String::from_utf8_lossy(line);
        match words.split_whitespace().collect::<Vec<_>>()[..] {
            ["uci" | "isready", ..] => self.owed += 1,
            ["go", ref rest @ ..] if !rest.contains(&"perft") => {
                self.owed += 1;
                self.is_open_ended = Go::new(rest).is_open_ended();
            }
            ["stop", ..] => self.is_open_ended = false,
            _ => {}
        }
        if let Some(input) = &mut self.input {
            // An engine that has died is noticed when its output ends.
            let _ = input.write_all(&[line, b"\n"].concat());
        }
    }
}

pub struct Session {
    engine: Engine,
    adviser: Adviser,
    timeout: Duration,
    history: Option<History>,
    variations: usize,
    is_chess: bool,
    search: Option<Search>,
    /// Commands that came during `search` and must wait for its end.
    waiting: VecDeque<Vec<u8>>,
    asked: u64,
    answered: u64,
    last_complaint: String,
    quit_deadline: Option<Instant>,
}

fn say(line: impl AsRef<[u8]>) -> io::Result<()> {
    io::stdout().write_all(&[line.as_ref(), b"\n"].concat())
}

impl Session {
    pub fn new(engine_input: ChildStdin, adviser: Adviser, timeout: Duration) -> Self {
        Self {
            engine: Engine {
                input: Some(engine_input),
                owed: 0,
                is_open_ended: false,
                has_multi_pv: false,
            },
            adviser,
            timeout,
            history: None,
            variations: 1,
            is_chess: true,
            search: None,
            waiting: VecDeque::new(),
            asked: 0,
            answered: 0,
            last_complaint: String::new(),
            quit_deadline: None,
        }
    }

    /// Runs until the engine is gone, and says whether it was told to quit.
    pub fn run(mut self, events: &Receiver<Event>) -> io::Result<bool> {
        while self
            .quit_deadline
            .is_none_or(|deadline| Instant::now() < deadline)
        {
            let search_deadline = self.search.as_ref().and_then(|search| search.deadline);
            let event = match search_deadline.into_iter().chain(self.quit_deadline).min() {
                Some(end) => events
                    .recv_timeout(end.saturating_duration_since(Instant::now()))
                    .ok(),
                None => Some(events.recv().unwrap_or(Event::Engine(None))),
            };
            match event {
                Some(Event::Gui(line)) => self.hear_gui(line.unwrap_or(b"quit".into())),
                Some(Event::Engine(Some(line))) => self.hear_engine(&line)?,
                Some(Event::Engine(None)) => break,
                Some(Event::Tables(advice)) => self.hear_tables(advice)?,
                None => {}
            }
            self.advance_search()?;
            while self.search.is_none()
                && let Some(line) = self.waiting.pop_front()
            {
                self.obey(&line);
                // The rest may concern the search that this line began.
                if self.search.is_some() {
                    std::mem::take(&mut self.waiting)
                        .into_iter()
                        .for_each(|line| self.hear_gui(line));
                }
            }
        }
        Ok(self.quit_deadline.is_some())
    }

    fn hear_gui(&mut self, line: Vec<u8>) {
        let Some(search) = &mut self.search else {
            return self.waiting.push_back(line);
        };
        let is_next = self.waiting.is_empty();
        let text = String::from_utf8_lossy(&line);
        match text.split_whitespace().next().unwrap_or("") {
            "isready" if is_next => self.engine.send(&line),
            "ponderhit" if is_next => search.go.end_pondering(),
            "stop" => {
                search.is_stopped = true;
                search.deadline = search
                    .deadline
                    .map(|end| end.min(Instant::now() + STOP_TIME));
                // If the engine takes the search over, it needs to hear this too.
                self.waiting.push_back(line);
            }
            command => {
                search.is_stopped |= matches!(command, "go" | "quit");
                if command == "quit" {
                    self.quit_deadline
                        .get_or_insert(Instant::now() + self.timeout + SHUTDOWN_TIME);
                }
                self.waiting.push_back(line);
            }
        }
    }

    fn obey(&mut self, line: &[u8]) {
        let text = String::from_utf8_lossy(line);
        let words: Vec<&str> = text.split_whitespace().collect();
        match words[..] {
            ["position", ref rest @ ..] => self.history = read_position(rest),
            ["go", ref rest @ ..] if self.begin_search(Go::new(rest)) => return,
            ["setoption", "name", name, "value", value] if name.eq_ignore_ascii_case("MultiPV") => {
                self.variations = value.parse().unwrap_or(1).max(1);
            }
            ["setoption", "name", name, "value", value]
                if name.eq_ignore_ascii_case("UCI_Variant") =>
            {
                self.is_chess = matches!(value, "chess" | "standard" | "fischerandom");
            }
            _ => {}
        }
        self.engine.send(line);
        if words.first() == Some(&"quit") {
            self.engine.input = None;
            self.quit_deadline = Some(Instant::now() + SHUTDOWN_TIME);
        }
    }

    /// Asks the tables, unless this is a search for the engine.
    fn begin_search(&mut self, go: Go) -> bool {
        let is_ours = self.is_chess && !go.has("perft");
        let Some(history) = self.history.clone().filter(|_| is_ours) else {
            return false;
        };
        if self.engine.is_open_ended {
            self.engine.send(b"stop");
        }
        let (turn, started) = (history.current().turn(), Instant::now());
        let patience = go.patience(turn, self.timeout);
        // Tables that still owe an earlier answer are probably hung.
        let is_hung = self.answered < self.asked;
        let patience = if is_hung {
            patience.min(STOP_TIME)
        } else {
            patience
        };
        self.asked += 1;
        // A `quit` further down a script is heard again, and gives this search its own time.
        self.quit_deadline = None;
        self.adviser.ask(Question {
            number: self.asked,
            history,
            allowed: go.search_moves(),
            variations: self.variations,
            deadline: started + patience / 2,
            line_deadline: started + go.line_time(turn, patience / 2),
        });
        self.search = Some(Search {
            go,
            turn,
            started,
            deadline: Some(started + patience),
            variations: Vec::new(),
            is_reported: false,
            is_stopped: false,
        });
        true
    }

    fn hear_engine(&mut self, line: &[u8]) -> io::Result<()> {
        let text = String::from_utf8_lossy(line);
        let words: Vec<&str> = text.split_whitespace().take(3).collect();
        match words[..] {
            ["option", "name", name] => {
                self.engine.has_multi_pv |= name.eq_ignore_ascii_case("MultiPV")
            }
            [answer @ ("uciok" | "readyok" | "bestmove"), ..] => {
                self.engine.owed = self.engine.owed.saturating_sub(1);
                self.engine.is_open_ended &= answer != "bestmove";
                if answer == "uciok" && !self.engine.has_multi_pv {
                    say("option name MultiPV type spin default 1 min 1 max 256")?;
                }
            }
            _ => {}
        }
        say(line)
    }

    fn hear_tables(&mut self, advice: Advice) -> io::Result<()> {
        self.answered = advice.question;
        let is_awaited =
            |search: &&mut Search| advice.question == self.asked && search.deadline.is_some();
        let Some(search) = self.search.as_mut().filter(is_awaited) else {
            return Ok(());
        };
        search.deadline.take_if(|_| advice.is_final);
        match advice.variations {
            Ok(variations) => search.variations = variations,
            Err(error) if error.kind() == ErrorKind::TooManyPieces => {}
            Err(error) => self.complain(&error.to_string())?,
        }
        Ok(())
    }

    /// Says why the engine plays, but not at every move.
    fn complain(&mut self, why: &str) -> io::Result<()> {
        if self.last_complaint != why {
            why.clone_into(&mut self.last_complaint);
            say(format!(
                "info string endbase: {}",
                why.replace(char::is_control, " ")
            ))?;
        }
        Ok(())
    }

    /// Answers the search or hands it to the engine, as soon as either is due.
    fn advance_search(&mut self) -> io::Result<()> {
        let Some(search) = &mut self.search else {
            return Ok(());
        };
        let timed_out = search
            .deadline
            .take_if(|end| Instant::now() >= *end)
            .is_some();
        if search.deadline.is_some() {
            return Ok(());
        }
        let Some(best) = search.variations.first() else {
            let go = search.go.for_engine(search.turn, search.started.elapsed());
            self.search = None;
            self.engine.send(go.as_bytes());
            return match timed_out {
                true => self.complain("the tables did not answer in time"),
                false => Ok(()),
            };
        };
        if self.engine.owed > 0 {
            return Ok(());
        }
        if !std::mem::replace(&mut search.is_reported, true) {
            search.report()?;
        }
        if search.is_stopped || !search.go.is_open_ended() {
            let ponder = best.moves.get(1).map(|reply| format!(" ponder {reply}"));
            say(format!(
                "bestmove {}{}",
                best.moves[0],
                ponder.unwrap_or_default()
            ))?;
            self.search = None;
        }
        Ok(())
    }
}

impl Search {
    fn report(&self) -> io::Result<()> {
        let time = self.started.elapsed().as_millis();
        let hits: usize = self.variations.iter().map(|line| line.moves.len()).sum();
        for (rank, Variation { score, moves }) in (1..).zip(&self.variations) {
            let depth = self.variations[0].moves.len();
            let line: String = moves.iter().map(|mv| format!(" {mv}")).collect();
            say(format!(
                "info depth {depth} multipv {rank} score {score} nodes {hits} tbhits {hits} time {time} pv{line}"
            ))?;
        }
        Ok(())
    }
}
