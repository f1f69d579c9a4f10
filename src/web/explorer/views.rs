//! The parts that several replies share.

use serde::Serialize;

use crate::study::notation::{move_number, san};
use crate::web::Advice;
use crate::web::reply::Refusal;
use crate::{Move, Position, Value, Wdl};

#[derive(Serialize)]
pub struct Problem {
    kind: &'static str,
    message: String,
}

impl Problem {
    pub fn new(refusal: &Refusal, advice: &Advice) -> Self {
        let message = match refusal {
            Refusal::Tables(error) => (advice.with_cure)(error.clone()).to_string(),
            _ => refusal.to_string(),
        };
        let kind = refusal.kind();
        Self { kind, message }
    }
}

#[derive(Serialize)]
pub struct Verdict {
    words: String,
    outcome: &'static str,
    mate: Option<u32>,
    dtz: Option<u32>,
    is_rounded: bool,
}

impl Verdict {
    /// `value` for its own side or, with `is_reversed`, for the other.
    pub fn new(words: String, value: &Value, is_reversed: bool) -> Self {
        let seen = |wdl: Wdl| if is_reversed { -wdl } else { wdl };
        let doubtful = match seen(value.wdl) > Wdl::Draw {
            true => "maybe-win",
            false => "maybe-loss",
        };
        Self {
            words,
            outcome: value.category.map_or(doubtful, |known| seen(known).name()),
            mate: value.dtm.map(|plies| plies.unsigned_abs().div_ceil(2)),
            dtz: value.dtz_ignoring_rounding().map(i32::unsigned_abs),
            is_rounded: value.rounded_dtz.is_some(),
        }
    }
}

#[derive(Serialize)]
pub struct Step {
    uci: String,
    san: String,
    number: String,
    by: char,
    fen: Option<Position>,
    is_only: bool,
}

impl Step {
    pub fn new(before: &Position, mv: Move, is_only: bool) -> Self {
        Self {
            uci: mv.to_string(),
            san: san(before, mv),
            number: move_number(before),
            by: before.turn().into(),
            fen: before.play(mv),
            is_only,
        }
    }
}

/// A start, and moves to step through.
#[derive(Serialize)]
pub struct Opened {
    /// Empty where the moves go on from the board's position.
    pub fen: String,
    pub moves: Vec<String>,
}
