//! Cutting a stream of PGN into games. Each byte is looked at a bounded number of times, however
//! the games are spread over lines.

use std::io::{self, Read};

use super::lexer::{Kind, MAX_TOKEN_BYTES, blanks, first_token, is_line_end};
use super::line_breaks;

/// The most text that one game may have.
pub const MAX_GAME_BYTES: usize = 16 << 20;
const CHUNK_BYTES: usize = 1 << 16;
/// A comment may quote tags, so only this ends one that was never closed.
const NEXT_GAME: &[u8] = b"[Event \"";

pub struct GameText {
    pub bytes: Vec<u8>,
    pub first_line: u64,
    pub part: Part,
}

/// A game that is too long is handed on in parts, to bound the memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Whole,
    First,
    Later,
}

pub struct Games<R> {
    input: R,
    buffer: Vec<u8>,
    /// Where the present game begins.
    start: usize,
    /// Where its next token is looked for.
    scanned: usize,
    /// A token that starts before this is whole.
    settled: usize,
    is_at_end: bool,
    progress: Splitting,
    line: u64,
    follows_cr: bool,
}

#[derive(Default)]
struct Splitting {
    has_event: bool,
    has_fen: bool,
    has_moves: bool,
    depth: usize,
    /// The mark that opened the comment in which the scan stands.
    comment: Option<u8>,
    is_too_long: bool,
}

impl<R: Read> Games<R> {
    pub fn new(input: R) -> Self {
        Self {
            input,
            buffer: Vec::new(),
            start: 0,
            scanned: 0,
            settled: 0,
            is_at_end: false,
            progress: Splitting::default(),
            line: 1,
            follows_cr: false,
        }
    }

    /// The next game, as soon as the line with its result has been read.
    pub fn read(&mut self) -> io::Result<Option<GameText>> {
        loop {
            let has_ended = self.scan() || self.is_at_end;
            let is_too_long = self.scanned - self.start > MAX_GAME_BYTES;
            if has_ended || is_too_long {
                let part = match (self.progress.is_too_long, is_too_long) {
                    (true, _) => Part::Later,
                    (false, true) => Part::First,
                    (false, false) => Part::Whole,
                };
                self.progress.is_too_long = true;
                if has_ended {
                    self.progress = Splitting::default();
                }
                if self.scanned > self.start {
                    return Ok(Some(self.take(part)));
                } else if self.scanned == self.buffer.len() && self.is_at_end {
                    return Ok(None);
                }
            } else {
                self.refill()?;
            }
        }
    }

    fn take(&mut self, part: Part) -> GameText {
        let bytes = self.buffer[self.start..self.scanned].to_vec();
        let first_line = self.line;
        self.line += line_breaks(&bytes, self.follows_cr);
        self.follows_cr = bytes.ends_with(b"\r");
        self.start = self.scanned;
        GameText {
            bytes,
            first_line,
            part,
        }
    }

    fn refill(&mut self) -> io::Result<()> {
        self.buffer.drain(..self.start);
        self.scanned -= self.start;
        self.settled = self.settled.saturating_sub(self.start);
        self.start = 0;
        let mut chunk = [0; CHUNK_BYTES];
        let len = self.input.read(&mut chunk)?;
        let last_line = chunk[..len].iter().rposition(|&byte| is_line_end(byte));
        let by_line = last_line.map_or(0, |end| self.buffer.len() + end + 1);
        self.buffer.extend_from_slice(&chunk[..len]);
        self.is_at_end = len == 0;
        let ahead = if self.is_at_end { 0 } else { MAX_TOKEN_BYTES };
        let by_length = self.buffer.len().saturating_sub(ahead);
        self.settled = self.settled.max(by_line).max(by_length);
        Ok(())
    }

    /// Goes on through the settled text, and says whether the game ends at `scanned`.
    fn scan(&mut self) -> bool {
        while self.scanned < self.settled {
            let (rest, progress) = (&self.buffer[self.scanned..], &mut self.progress);
            if let Some(mark) = progress.comment {
                let begins_line = self.scanned > 0 && is_line_end(self.buffer[self.scanned - 1]);
                if begins_line && rest.starts_with(NEXT_GAME) {
                    return true;
                } else if (mark == b'{' && rest[0] == b'}')
                    || (mark != b'{' && is_line_end(rest[0]))
                {
                    progress.comment = None;
                }
                self.scanned += 1;
                continue;
            }
            // A few bytes at a time, so that a run of blanks is not read again with each chunk.
            let blank = blanks(&rest[..rest.len().min(3)]);
            if blank > 0 || b"{;%".contains(&rest[0]) {
                progress.comment = (blank == 0).then_some(rest[0]);
                self.scanned += blank.max(1);
                continue;
            }
            let Some((kind, len)) = first_token(rest) else {
                break;
            };
            let is_repeated = |name: &[u8], seen: &mut bool| {
                rest.starts_with(name) && std::mem::replace(seen, true)
            };
            match kind {
                Kind::Tag
                    if progress.has_moves
                        || is_repeated(b"[Event ", &mut progress.has_event)
                        || is_repeated(b"[FEN ", &mut progress.has_fen) =>
                {
                    return true;
                }
                Kind::StartVariation => progress.depth += 1,
                Kind::EndVariation => progress.depth = progress.depth.saturating_sub(1),
                Kind::Move => progress.has_moves = true,
                _ => {}
            }
            self.scanned += len;
            if kind == Kind::Result && progress.depth == 0 {
                let line_end = rest[len..]
                    .iter()
                    .take(2)
                    .take_while(|&&byte| is_line_end(byte));
                self.scanned += line_end.count();
                return true;
            }
        }
        false
    }
}
