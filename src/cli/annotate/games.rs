//! Cutting a stream of PGN into games, without losing a byte.

use std::io::{self, Read};

use super::lexer::{BOM, Kind, tokens};
use crate::cli::terminal::Lines;

/// Past this, text with no end of game in it is handed on as it is, to bound the memory.
const MAX_GAME_BYTES: usize = 16 << 20;

pub struct GameText {
    pub bytes: Vec<u8>,
    pub first_line: u64,
}

pub struct Games<R> {
    lines: Lines<R>,
    /// A line that turned out to begin the next game.
    held: Option<Vec<u8>>,
    lines_taken: u64,
}

#[derive(Default)]
struct Progress {
    has_event: bool,
    has_moves: bool,
    in_comment: bool,
    depth: usize,
    has_result: bool,
}

impl Progress {
    /// A comment may quote tags, so only `Event` ends one that was never closed.
    fn is_ended_by(&self, line: &[u8]) -> bool {
        let line = line.strip_prefix(BOM).unwrap_or(line).trim_ascii_start();
        match self.in_comment {
            true => line.starts_with(b"[Event \""),
            false => {
                (self.has_moves && line.starts_with(b"["))
                    || (self.has_event && line.starts_with(b"[Event "))
            }
        }
    }

    fn read(&mut self, mut line: &[u8]) {
        if self.in_comment {
            let Some(close) = line.iter().position(|&byte| byte == b'}') else {
                return;
            };
            (self.in_comment, line) = (false, &line[close + 1..]);
        }
        for token in tokens(line) {
            match token.kind {
                Kind::Tag => self.has_event |= line[token.span].starts_with(b"[Event "),
                Kind::OpenComment => self.in_comment = true,
                Kind::StartVariation => self.depth += 1,
                Kind::EndVariation => self.depth = self.depth.saturating_sub(1),
                Kind::Move => (self.has_moves, self.has_result) = (true, false),
                Kind::Result => self.has_result = self.depth == 0,
                _ => {}
            }
        }
    }
}

impl<R: Read> Games<R> {
    pub fn new(input: R) -> Self {
        Self {
            lines: Lines::new(input),
            held: None,
            lines_taken: 0,
        }
    }

    /// The next game, as soon as its result has been read.
    pub fn read(&mut self) -> io::Result<Option<GameText>> {
        let (mut bytes, mut progress) = (Vec::new(), Progress::default());
        let first_line = self.lines_taken + 1;
        while let Some(line) = self.held.take().map(Ok).or_else(|| self.lines.next()) {
            let line = line?;
            if progress.is_ended_by(&line) {
                self.held = Some(line);
                break;
            }
            self.lines_taken += 1;
            progress.read(&line);
            bytes.extend(line);
            if (progress.has_result && !progress.in_comment) || bytes.len() > MAX_GAME_BYTES {
                break;
            }
        }
        Ok((!bytes.is_empty()).then_some(GameText { bytes, first_line }))
    }
}
