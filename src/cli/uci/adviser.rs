//! Asking the tables on a thread of their own, so that a hung drive holds up nothing.

use std::collections::HashMap;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Instant;

use endbase::{ErrorKind, Layers, Move, Position, Result, Tablebase, Wdl};

use super::Event;
use crate::cli::tables::Source;
use endbase::study::{Choice, History, Study};

/// Stockfish's score for a tablebase win, which chess programs know.
const WIN_CENTIPAWNS: i32 = 20_000;

pub struct Question {
    pub number: u64,
    pub history: History,
    pub allowed: Vec<Move>,
    pub variations: usize,
    /// When to stop looking ahead for a better move.
    pub deadline: Instant,
    /// When to stop lengthening the lines.
    pub line_deadline: Instant,
}

#[derive(Clone)]
pub struct Variation {
    /// Such as `mate 35` or `cp 0`.
    pub score: String,
    pub moves: Vec<Move>,
}

pub struct Advice {
    pub question: u64,
    /// Best first. With none, the engine is to play.
    pub variations: Result<Vec<Variation>>,
    /// If not, the same moves will follow with longer lines.
    pub is_final: bool,
}

pub struct Adviser(Sender<Question>);

impl Adviser {
    pub fn start(source: Source, events: Sender<Event>) -> Self {
        let (sender, questions) = mpsc::channel::<Question>();
        thread::spawn(move || {
            let mut lines = MatingLines::default();
            let mut opened = source.open().ok();
            while let Ok(question) = questions.recv() {
                // The session has given up on any question but the latest.
                let question = questions.try_iter().last().unwrap_or(question);
                let tell = |variations, is_final| {
                    let question = question.number;
                    let _ = events.send(Event::Tables(Advice {
                        question,
                        variations,
                        is_final,
                    }));
                };
                let tables = opened.take().map_or_else(|| source.open(), Ok);
                let variations = tables.and_then(|tables| {
                    let found = advise(&*tables, &question, &mut lines, |early| {
                        tell(Ok(early), false)
                    });
                    // After a failure, look afresh: the daemon or the drive may have arrived.
                    let failure = found.as_ref().err().map(endbase::Error::kind);
                    opened =
                        matches!(failure, None | Some(ErrorKind::TooManyPieces)).then_some(tables);
                    found
                });
                tell(variations, true);
            }
        });
        Self(sender)
    }

    pub fn ask(&self, question: Question) {
        // If the thread is gone, the wait for its answer times out and the engine plays.
        let _ = self.0.send(question);
    }
}

/// The moves of the lines reported so far. A game tends to follow them, and they are slow to find.
#[derive(Default)]
struct MatingLines(HashMap<Position, Move>);

impl MatingLines {
    const MAX_MOVES: usize = 10_000;

    /// A move that keeps to `dtm`, the value of `position`.
    fn next_move(
        &mut self,
        tables: &dyn Tablebase,
        position: &Position,
        dtm: i32,
        deadline: Instant,
    ) -> Option<Move> {
        let known = self.0.get(&*position).copied();
        if known.is_some() || Instant::now() >= deadline {
            return known;
        }
        let moves = tables.moves(position, Layers::DTM).ok()?;
        let best = moves.iter().find(|ranked| ranked.value.dtm == Some(dtm))?;
        if self.0.len() == Self::MAX_MOVES {
            self.0.clear();
        }
        self.0.insert(*position, best.mv);
        Some(best.mv)
    }
}

fn advise(
    tables: &dyn Tablebase,
    question: &Question,
    lines: &mut MatingLines,
    tell_early: impl Fn(Vec<Variation>),
) -> Result<Vec<Variation>> {
    let Question {
        history,
        allowed,
        deadline,
        ..
    } = question;
    let mut choices = Study::new(tables).choices(history, allowed, Some(*deadline))?;
    if !choices.first().is_some_and(is_playable) {
        return Ok(Vec::new());
    }
    choices.truncate(question.variations);
    let variation = |choice: &Choice| Variation {
        score: score(choice),
        moves: vec![choice.mv],
    };
    let mut variations: Vec<Variation> = choices.iter().map(variation).collect();
    tell_early(variations.clone());
    for (choice, variation) in choices.iter().zip(&mut variations) {
        let (mut position, mate) = (choice.after, choice.mate.unwrap_or(0));
        // The mover wins in an odd number of plies, and loses in an even one.
        for plies in (1..mate.abs()).rev() {
            let dtm = if plies % 2 == 1 { plies } else { -plies };
            let next = lines.next_move(tables, &position, dtm, question.line_deadline);
            let Some((mv, after)) = next.and_then(|mv| Some((mv, position.play(mv)?))) else {
                break;
            };
            variation.moves.push(mv);
            position = after;
        }
    }
    Ok(variations)
}

/// Without a distance, the engine presses and resists better than a move picked by outcome.
fn is_playable(best: &Choice) -> bool {
    let has_distance = best.value.dtz.is_some() || best.mate.is_some();
    best.proven && (has_distance || matches!(best.outcome, Wdl::Win | Wdl::Draw))
}

fn score(choice: &Choice) -> String {
    if let Some(plies) = choice.mate {
        return format!("mate {}", (plies + plies.signum()) / 2);
    }
    let centipawns = match choice.outcome {
        Wdl::Win | Wdl::Loss if choice.proven => {
            choice.outcome.signum() * WIN_CENTIPAWNS - choice.value.dtz.unwrap_or(0)
        }
        _ => 0,
    };
    format!("cp {centipawns}")
}
