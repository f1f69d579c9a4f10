//! Playing through a game and its variations to find the moves made in table positions.

use endbase_core::index::MAX_PIECES;
use endbase_core::judge::History;
use endbase_core::{Color, Move, Position};
use shakmaty::{Chess, Position as _};

use super::games::Part;
use super::lexer::{Kind, Token, tokens};
use super::{GameText, MAX_GAME_BYTES, Problem, line_breaks, tags};
use crate::notation::full_game::{solvable_position, table_move};
use crate::notation::{Letters, excerpt, full_game};

/// How the comments that annotation writes begin.
pub const SIGNATURE: &str = "Endbase:";
pub const SUMMARY_SIGNATURE: &str = "Endbase summary:";

const MAX_DEPTH: usize = 1000;
const MAX_TABLE_MOVES: usize = 200_000;
const MAX_BAD_VARIATIONS: usize = 1000;

/// A move to judge, and where its annotation belongs.
pub struct TableMove {
    pub position: Position,
    pub mv: Move,
    /// The number of the move that led to `position`, if that is one of these.
    pub previous: Option<usize>,
    pub is_in_main_line: bool,
    /// The offset after the move and its glyphs.
    pub end: usize,
    /// The offset after its comments too.
    pub notes_end: usize,
    /// Whether the game's annotator gave it ! or ? already.
    pub is_assessed: bool,
    /// Whether an earlier run has commented on it.
    pub is_annotated: bool,
}

#[derive(Default)]
pub struct Replayed {
    pub moves: Vec<TableMove>,
    pub bad_variations: Vec<Problem>,
    /// The last position of the main line.
    pub end: Chess,
    /// The offset after all that comes before the result.
    pub movetext_end: usize,
    pub has_summary: bool,
    pub main_line_plies: usize,
    /// Why no table covers some move of the main line.
    pub uncovered: Option<String>,
    /// The line of its first tag or move.
    pub first_line: Option<u64>,
    /// The `Event` and `White` tags, which name a study and its composer.
    pub names: Vec<String>,
    /// The stated result, if there is one. A draw has no winner.
    pub winner: Option<Option<Color>>,
}

impl Replayed {
    /// The game up to `played`, from the last capture or pawn move and for `plies` at most.
    pub fn history(&self, played: &TableMove, plies: usize) -> History {
        let earlier = |it: &&TableMove| {
            let previous = it.previous.filter(|_| it.position.clock() > 0)?;
            self.moves.get(previous)
        };
        let back = std::iter::successors(Some(played), earlier).take(plies + 1);
        let mut positions = Vec::from_iter(back.map(|it| it.position));
        let mut history = History::new(positions.pop().unwrap_or(played.position));
        positions.into_iter().rev().for_each(|it| history.push(it));
        history
    }
}

/// The last two positions of the main line or a variation.
#[derive(Clone, Default)]
struct Branch {
    before: Option<Chess>,
    now: Chess,
    /// The numbers of the table moves that led to `before` and to `now`.
    arrivals: [Option<usize>; 2],
    /// Whether its moves are passed over: after a bad one, or because annotation wrote them.
    is_skipped: bool,
}

struct Replay<'a, F> {
    game: &'a GameText,
    letters: Letters,
    on_main_move: F,
    fen: Option<(String, usize)>,
    is_chess960: bool,
    branch: Branch,
    outer: Vec<Branch>,
    /// Whether glyphs and comments now belong to the last of `found.moves`.
    takes_notes: bool,
    found: Replayed,
    /// The last offset whose line was counted, and that line.
    counted: (usize, u64),
}

/// Follows `game`, and calls `on_main_move` with each position and move of its main line.
pub fn replay(
    game: &GameText,
    letters: Letters,
    on_main_move: impl FnMut(&Chess, Option<shakmaty::Move>),
) -> Result<Replayed, Problem> {
    let mut replay = Replay {
        game,
        letters,
        on_main_move,
        fen: None,
        is_chess960: false,
        branch: Branch::default(),
        outer: Vec::new(),
        takes_notes: false,
        found: Replayed::default(),
        counted: (0, game.first_line),
    };
    match game.part {
        Part::Whole => replay.follow().map(|()| replay.found),
        Part::First => {
            let why = format!("the game is longer than {} MiB", MAX_GAME_BYTES >> 20);
            Err(replay.problem(super::lexer::blanks(&game.bytes), why))
        }
        Part::Later => Ok(replay.found),
    }
}

impl<F: FnMut(&Chess, Option<shakmaty::Move>)> Replay<'_, F> {
    fn problem(&mut self, offset: usize, message: impl Into<String>) -> Problem {
        if offset < self.counted.0 {
            self.counted = (0, self.game.first_line);
        }
        let line = self.counted.1 + line_breaks(&self.game.bytes[self.counted.0..offset], false);
        self.counted = (offset, line);
        Problem {
            line,
            message: message.into(),
            language: None,
            is_in_variation: false,
        }
    }

    fn follow(&mut self) -> Result<(), Problem> {
        let mut last = 0;
        for token in tokens(&self.game.bytes) {
            last = token.span.start;
            self.step(&token)?;
            if token.kind != Kind::Result {
                self.found.movetext_end = token.span.end;
            }
        }
        self.set_up()?;
        if !self.outer.is_empty() {
            return Err(self.problem(last, "a variation is never closed"));
        }
        self.found.end = self.branch.now.clone();
        Ok(())
    }

    /// Waits for the first move, since the tags come in any order.
    fn set_up(&mut self) -> Result<(), Problem> {
        if let Some((fen, offset)) = self.fen.take() {
            let start = tags::start(&fen, self.is_chess960);
            self.branch.now = start.map_err(|why| self.problem(offset, why))?;
        }
        Ok(())
    }

    fn step(&mut self, token: &Token) -> Result<(), Problem> {
        let (text, offset) = (&self.game.bytes[token.span.clone()], token.span.start);
        self.takes_notes &= matches!(token.kind, Kind::Glyph | Kind::Comment);
        if self.found.first_line.is_none() && matches!(token.kind, Kind::Tag | Kind::Move) {
            self.found.first_line = Some(self.problem(offset, "").line);
        }
        match token.kind {
            Kind::Tag => self.read_tag(&String::from_utf8_lossy(text), offset)?,
            Kind::OpenComment => return Err(self.problem(offset, "a comment is never closed")),
            Kind::Glyph | Kind::Comment => self.read_note(token, text),
            Kind::StartVariation if self.outer.len() == MAX_DEPTH => {
                let why = format!("variations are nested more than {MAX_DEPTH} deep");
                return Err(self.problem(offset, why));
            }
            Kind::StartVariation => {
                self.set_up()?;
                let variation = Branch {
                    before: None,
                    now: self
                        .branch
                        .before
                        .as_ref()
                        .unwrap_or(&self.branch.now)
                        .clone(),
                    arrivals: [
                        None,
                        self.branch.arrivals[usize::from(self.branch.before.is_none())],
                    ],
                    is_skipped: self.branch.is_skipped,
                };
                self.outer
                    .push(std::mem::replace(&mut self.branch, variation));
            }
            // A spare bracket is passed over.
            Kind::EndVariation => {
                if let Some(outer) = self.outer.pop() {
                    self.branch = outer;
                }
            }
            Kind::Result if self.outer.is_empty() => self.read_result(text),
            Kind::Move if !self.branch.is_skipped => {
                self.set_up()?;
                self.play(&String::from_utf8_lossy(text), token)?;
            }
            Kind::Move | Kind::Result | Kind::Number => {}
        }
        Ok(())
    }

    fn read_tag(&mut self, tag: &str, offset: usize) -> Result<(), Problem> {
        let (name, value) = tags::split(tag);
        if name.eq_ignore_ascii_case("FEN") && !matches!(value, "" | "?" | "-") {
            self.fen = Some((value.to_owned(), offset));
        } else if name.eq_ignore_ascii_case("Variant") {
            let is_chess960 = tags::is_chess960(value);
            self.is_chess960 = is_chess960.map_err(|why| self.problem(offset, why))?;
        } else if name.eq_ignore_ascii_case("Result") {
            self.read_result(value.as_bytes());
        } else if matches!(name, "Event" | "White") && !matches!(value, "" | "?" | "-") {
            self.found.names.truncate(1);
            self.found.names.push(excerpt(value));
        }
        Ok(())
    }

    fn read_result(&mut self, text: &[u8]) {
        self.found.winner = match text {
            [b'1', .., b'0' | b'O'] => Some(Some(Color::White)),
            [b'0' | b'O', .., b'1'] => Some(Some(Color::Black)),
            [.., b'2' | b'5' | 0xbd] => Some(None),
            _ => self.found.winner,
        };
    }

    fn read_note(&mut self, token: &Token, text: &[u8]) {
        let is_comment = token.kind == Kind::Comment;
        let is_signed = |signature: &str| {
            is_comment
                && text[1..]
                    .trim_ascii_start()
                    .starts_with(signature.as_bytes())
        };
        self.found.has_summary |= is_signed(SUMMARY_SIGNATURE);
        let opens_variation = !self.outer.is_empty() && self.branch.before.is_none();
        self.branch.is_skipped |= opens_variation && is_signed(SIGNATURE);
        let Some(last) = self.found.moves.last_mut().filter(|_| self.takes_notes) else {
            return;
        };
        last.is_annotated |= is_signed(SIGNATURE);
        last.is_assessed |= !is_comment && assesses(text);
        if !is_comment && last.end == last.notes_end {
            last.end = token.span.end;
        }
        last.notes_end = token.span.end;
    }

    fn play(&mut self, word: &str, token: &Token) -> Result<(), Problem> {
        let (offset, is_in_main_line) = (token.span.start, self.outer.is_empty());
        let (mv, after) = match full_game::play(&self.branch.now, word, self.letters) {
            Ok(played) => played,
            // The result of a game that both sides lost, as nothing follows it.
            Err(_)
                if word == "0-0" && tokens(&self.game.bytes[token.span.end..]).next().is_none() =>
            {
                return Ok(());
            }
            Err(why) => return self.bad_move(word, offset, why.to_string()),
        };
        if is_in_main_line {
            self.found.main_line_plies += 1;
            (self.on_main_move)(&self.branch.now, mv);
        }
        let covered = solvable_position(&self.branch.now).zip(mv);
        if is_in_main_line && covered.is_none() && self.found.uncovered.is_none() {
            self.found.uncovered = Some(why_uncovered(&self.branch.now));
        }
        let previous = self.branch.arrivals[1];
        self.branch.arrivals = [previous, covered.map(|_| self.found.moves.len())];
        if let Some((position, mv)) = covered {
            if self.found.moves.len() == MAX_TABLE_MOVES {
                let why = format!("the game has over {MAX_TABLE_MOVES} moves in table positions");
                return Err(self.problem(offset, why));
            }
            self.takes_notes = true;
            self.found.moves.push(TableMove {
                position,
                mv: table_move(mv),
                previous,
                is_in_main_line,
                end: token.span.end,
                notes_end: token.span.end,
                is_assessed: assesses(word.as_bytes()),
                is_annotated: false,
            });
        }
        self.branch.before = Some(std::mem::replace(&mut self.branch.now, after));
        Ok(())
    }

    fn bad_move(&mut self, word: &str, offset: usize, why: String) -> Result<(), Problem> {
        let mut problem = self.problem(offset, why);
        problem.language = full_game::language_of(&self.branch.now, word);
        if self.outer.is_empty() || self.found.bad_variations.len() == MAX_BAD_VARIATIONS {
            return Err(problem);
        }
        problem.is_in_variation = true;
        self.found.bad_variations.push(problem);
        self.branch.is_skipped = true;
        Ok(())
    }
}

fn why_uncovered(game: &Chess) -> String {
    let (pieces, number) = (game.board().occupied().count(), game.fullmoves());
    if pieces > MAX_PIECES {
        format!("it has {pieces} pieces at move {number}, and tables go up to {MAX_PIECES}")
    } else if game.castles().any() {
        format!("a side may castle as in Chess960 at move {number}, which is not covered")
    } else {
        format!("move {number} is a null move")
    }
}

fn assesses(word: &[u8]) -> bool {
    matches!(word, [b'$', b'1'..=b'6']) || word.contains(&b'!') || word.contains(&b'?')
}
