//! The engine's side of the conversation.

use std::collections::VecDeque;
use std::io::Write;
use std::process::ChildStdin;

use super::commands::Go;
use super::search::Handover;
use super::shortlist::Shortlist;

pub struct Engine {
    input: Option<ChildStdin>,
    /// The `uciok`, `readyok` and `bestmove` lines still to come, which ours must not overtake.
    owed: usize,
    is_open_ended: bool,
    /// For each search that has not ended, the moves that it is held to.
    shortlists: VecDeque<Option<Shortlist>>,
}

impl Engine {
    pub fn new(input: ChildStdin) -> Self {
        Self {
            input: Some(input),
            owed: 0,
            is_open_ended: false,
            shortlists: VecDeque::new(),
        }
    }

    pub fn send(&mut self, line: &[u8]) {
        let words = String::from_utf8_lossy(line);
        let words: Vec<&str> = words.split_whitespace().collect();
        match words[..] {
            ["uci" | "isready", ..] => self.owed += 1,
            ["go", ref rest @ ..] if !rest.contains(&"perft") => {
                self.owed += 1;
                self.shortlists.push_back(None);
                self.is_open_ended = Go::new(rest).is_open_ended();
            }
            ["stop", ..] => self.is_open_ended = false,
            _ => {}
        }
        if let Some(input) = &mut self.input {
            // An engine that has died is noticed when its output ends.
            let _ = input.write_all(&[line, b"\n"].concat());
        }
        self.input.take_if(|_| words.first() == Some(&"quit"));
    }

    pub fn take_over(&mut self, handover: Handover) {
        self.send(handover.go.as_bytes());
        if let Some(last) = self.shortlists.back_mut() {
            *last = handover.shortlist;
        }
        if handover.is_stopped {
            self.send(b"stop");
        }
    }

    /// That of the search that the engine is reporting on.
    pub fn shortlist(&mut self) -> Option<&mut Shortlist> {
        self.shortlists.front_mut()?.as_mut()
    }

    /// Takes note of a line that starts with `word`.
    pub fn heard(&mut self, word: &str) {
        if matches!(word, "uciok" | "readyok" | "bestmove") {
            self.owed = self.owed.saturating_sub(1);
        }
        if word == "bestmove" {
            self.is_open_ended = false;
            self.shortlists.pop_front();
        }
    }

    pub fn owes_a_line(&self) -> bool {
        self.owed > 0
    }

    /// Ends a search that would otherwise never give its move.
    pub fn end_analysis(&mut self) {
        if self.is_open_ended {
            self.send(b"stop");
        }
    }
}
