//! Standing between a chess program and its engine.
//!
//! Everything passes through, except `go` in a table position. Each `go` gets exactly one
//! `bestmove`, and in order, whichever of the two answers it.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use endbase_client::Presence;
use endbase_core::{Error, ErrorKind};

use super::adviser::{Advice, Adviser, Question};
use super::commands::Go;
use super::engine::Engine;
use super::options::Options;
use super::search::{STOP_TIME, Search};
use super::{Event, GuiLine};
use crate::input::MAX_LINE_BYTES;
use crate::notation::read_uci_position;
use crate::{FiftyMoveRule, History};

/// How long the engine gets to say its last words, and again to exit.
pub const SHUTDOWN_TIME: Duration = Duration::from_secs(2);

pub struct Session<'a> {
    output: Output<'a>,
    engine: Engine,
    adviser: Adviser,
    timeout: Duration,
    /// From the command line. If it ignores the rule, no option brings it back.
    rule: FiftyMoveRule,
    options: Options,
    history: Option<History>,
    search: Option<Search>,
    /// The program's lines that have not been acted on.
    inbox: VecDeque<GuiLine>,
    /// Whether the tables have been silent since they last missed a deadline.
    is_hung: bool,
    /// Whether the program has been told that they are away.
    is_away: bool,
    /// Whether it has been told that files are being checked, which explains what is not there yet.
    knows_of_checks: bool,
    last_complaint: String,
    quit_deadline: Option<Instant>,
}

/// The way to the chess program.
struct Output<'a>(&'a mut dyn Write);

impl Output<'_> {
    fn say(&mut self, line: impl AsRef<[u8]>) -> io::Result<()> {
        self.0.write_all(&[line.as_ref(), b"\n"].concat())?;
        self.0.flush()
    }

    fn inform(&mut self, text: &str) -> io::Result<()> {
        let text = text.replace(char::is_control, " ");
        self.say(format!("info string endbase: {text}"))
    }
}

fn command(line: &[u8]) -> &[u8] {
    let mut words = line.split(u8::is_ascii_whitespace);
    words.find(|word| !word.is_empty()).unwrap_or_default()
}

impl<'a> Session<'a> {
    pub fn new(
        engine: Engine,
        adviser: Adviser,
        output: &'a mut dyn Write,
        timeout: Duration,
        rule: FiftyMoveRule,
    ) -> Self {
        Self {
            output: Output(output),
            engine,
            adviser,
            timeout,
            rule,
            options: Options::default(),
            history: None,
            search: None,
            inbox: VecDeque::new(),
            is_hung: false,
            is_away: false,
            knows_of_checks: false,
            last_complaint: String::new(),
            quit_deadline: None,
        }
    }

    /// Runs until the engine is gone, and says whether it was told to quit.
    pub fn run(mut self, events: &Receiver<Event>) -> io::Result<bool> {
        while self.quit_deadline.is_none_or(|end| Instant::now() < end) {
            // A move of ours that waits for the engine's last line waits for nothing else.
            let is_due = |search: &&Search| !search.has_move() || !self.engine.owes_a_line();
            let due = self
                .search
                .as_ref()
                .filter(is_due)
                .and_then(Search::next_deadline);
            let event = match due.into_iter().chain(self.quit_deadline).min() {
                Some(end) => events
                    .recv_timeout(end.saturating_duration_since(Instant::now()))
                    .ok(),
                None => Some(events.recv().unwrap_or(Event::Engine(None))),
            };
            match event {
                Some(Event::Gui(line)) => self.inbox.push_back(line),
                Some(Event::Engine(Some(line))) => self.hear_engine(&line)?,
                Some(Event::Engine(None)) => break,
                Some(Event::Tables(number, advice)) => self.hear_tables(number, advice)?,
                Some(Event::TablesBack) => self.say_back()?,
                Some(Event::TablesUnchecked) => self.say_checking()?,
                None => {}
            }
            while self.advance_search()? || self.take_line()? || self.advance_search()? {}
        }
        Ok(self.quit_deadline.is_some())
    }

    /// Acts on the program's next line, unless that must wait. It says whether it did.
    fn take_line(&mut self) -> io::Result<bool> {
        let Some(next) = self.inbox.front() else {
            return Ok(false);
        };
        let word = command(&next.bytes);
        let is_for_engine = self.search.is_none() || !matches!(word, b"ponderhit" | b"stop");
        if let Some(search) = &mut self.search {
            match word {
                b"isready" => {}
                b"ponderhit" => search.end_pondering(),
                b"stop" => search.stop(),
                b"go" | b"quit" => {
                    search.release(word == b"quit");
                    if word == b"quit" {
                        let end = Instant::now() + 2 * self.timeout + SHUTDOWN_TIME;
                        self.quit_deadline.get_or_insert(end);
                    }
                    return Ok(false);
                }
                _ if search.has_move() => {}
                // The engine may yet take over, and must still have the position then.
                _ => {
                    let later = self.inbox.iter().map(|line| command(&line.bytes));
                    if later
                        .take_while(|&word| word != b"go")
                        .any(|word| word == b"stop")
                    {
                        search.stop();
                    }
                    return Ok(false);
                }
            }
        }
        if let Some(line) = self.inbox.pop_front().filter(|_| is_for_engine) {
            self.obey(&line)?;
        }
        Ok(true)
    }

    fn obey(&mut self, line: &GuiLine) -> io::Result<()> {
        if line.is_cut {
            self.history
                .take_if(|_| command(&line.bytes) == b"position");
            let limit = MAX_LINE_BYTES >> 20;
            return self
                .output
                .inform(&format!("dropped a line that is longer than {limit} MiB"));
        }
        let text = String::from_utf8_lossy(&line.bytes);
        let words: Vec<&str> = text.split_whitespace().collect();
        match words[..] {
            ["position", ref rest @ ..] => {
                let read = read_uci_position(&rest.join(" "), self.options.is_chess960());
                self.history = read.ok().flatten();
            }
            ["go", ref rest @ ..] if self.begin_search(Go::new(rest))? => return Ok(()),
            ["setoption", ref rest @ ..] => self.options.set(rest),
            ["quit", ..] => self.quit_deadline = Some(Instant::now() + SHUTDOWN_TIME),
            _ => {}
        }
        self.engine.send(&line.bytes);
        Ok(())
    }

    /// Asks the tables, unless this is a search for the engine.
    fn begin_search(&mut self, go: Go) -> io::Result<bool> {
        let is_ours = |history: &History| {
            self.options.wants_tables(history.current().piece_count()) && !go.has("perft")
        };
        let Some(history) = self.history.clone().filter(is_ours) else {
            return Ok(false);
        };
        self.engine.end_analysis();
        let turn = history.current().turn();
        let patience = match go.patience(turn, self.timeout) {
            patience if self.is_hung => patience.min(STOP_TIME),
            patience => patience,
        };
        let asked = self.adviser.ask(Question {
            history,
            rule: match self.rule {
                FiftyMoveRule::Applies => self.options.rule(),
                ignored => ignored,
            },
            is_patient: go.line_time(turn, self.timeout).is_none(),
            allowed: go.search_moves(),
            variations: self.options.variations(),
            deadline: Instant::now() + patience / 2,
        });
        match asked {
            Ok(number) => self.search = Some(Search::new(number, go, turn, self.timeout, patience)),
            Err(error) => self.complain(&error)?,
        }
        Ok(self.search.is_some())
    }

    fn hear_engine(&mut self, line: &[u8]) -> io::Result<()> {
        let text = String::from_utf8_lossy(line);
        let words: Vec<&str> = text.split_whitespace().collect();
        let mut amended = None;
        match (&words[..], self.engine.shortlist()) {
            (["option", rest @ ..], _) => self.options.declare(rest),
            (["uciok", ..], _) if !self.options.has_multi_pv() => {
                (self.output).say("option name MultiPV type spin default 1 min 1 max 256")?;
            }
            (["info" | "bestmove", ..], Some(shortlist)) => {
                amended = Some(shortlist.amend(&words, self.options.shows_wdl()));
            }
            _ => {}
        }
        self.engine.heard(words.first().unwrap_or(&""));
        match amended {
            Some(lines) => lines.iter().try_for_each(|line| self.output.say(line)),
            None => self.output.say(line),
        }
    }

    fn hear_tables(&mut self, number: u64, advice: Advice) -> io::Result<()> {
        self.is_hung = false;
        let Some(search) = self
            .search
            .as_mut()
            .filter(|search| search.number == number)
        else {
            return Ok(());
        };
        let is_answer = matches!(advice, Advice::Moves(Ok(_)) | Advice::Shortlist(_));
        match advice {
            Advice::Moves(Ok(choices)) => search.take_moves(choices),
            Advice::Shortlist(shortlist) => search.take_shortlist(shortlist),
            Advice::Moves(Err(error)) => {
                search.finish();
                self.complain(&error)?;
            }
            Advice::Longer(rank, mv) => search.lengthen(rank, mv),
            Advice::Done => search.finish(),
        }
        if is_answer && !self.adviser.is_cut_off() {
            self.say_back()?;
        }
        Ok(())
    }

    /// Says why the engine plays, but not at every move.
    fn complain(&mut self, error: &Error) -> io::Result<()> {
        let why = error.to_string();
        match error.kind() {
            ErrorKind::TooManyPieces => Ok(()),
            ErrorKind::NotYet if self.knows_of_checks => Ok(()),
            ErrorKind::StorageUnavailable | ErrorKind::NotYet => self.say_away(&why),
            _ if self.last_complaint == why => Ok(()),
            _ => {
                self.last_complaint = why;
                self.output.inform(&self.last_complaint)
            }
        }
    }

    fn say_away(&mut self, why: &str) -> io::Result<()> {
        match std::mem::replace(&mut self.is_away, true) {
            true => Ok(()),
            false => self
                .output
                .inform(&format!("the tables are away, so the engine plays: {why}")),
        }
    }

    fn say_checking(&mut self) -> io::Result<()> {
        match std::mem::replace(&mut self.knows_of_checks, true) {
            true => Ok(()),
            false => self.output.inform(&Presence::Checking.to_string()),
        }
    }

    fn say_back(&mut self) -> io::Result<()> {
        self.is_hung = false;
        match std::mem::take(&mut self.is_away) {
            true => self.output.inform("the tables are back"),
            false => Ok(()),
        }
    }

    /// Answers the search or hands it to the engine, if either is due, and says whether it ended.
    fn advance_search(&mut self) -> io::Result<bool> {
        let Some(search) = &mut self.search else {
            return Ok(false);
        };
        if let Some(handover) = search.hand_over() {
            self.engine.take_over(handover);
            if search.has_timed_out() {
                self.is_hung = true;
                self.say_away("they did not answer in time")?;
            }
        } else if search.has_move() && !self.engine.owes_a_line() {
            let best_move = search.best_move();
            let report = search.report(best_move.is_some(), self.options.shows_wdl());
            report
                .iter()
                .chain(&best_move)
                .try_for_each(|line| self.output.say(line))?;
            if best_move.is_none() {
                return Ok(false);
            }
        } else {
            return Ok(false);
        }
        self.search = None;
        self.adviser.withdraw();
        Ok(true)
    }
}
