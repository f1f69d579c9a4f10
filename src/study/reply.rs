//! The library's values as JSON and other formats have them.

use std::fmt::Display;

use endbase_core::judge::{JudgedMove, Verdict};
use endbase_core::{Move, Position, RankedMove, Value};
use serde::ser::Serializer;

use super::notation::san;
use super::words::{by_tables, in_game};

/// A legal move with its names and its value. It serializes as `uci`, `san` and the value's fields.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct MoveReport {
    /// The move.
    #[serde(rename = "uci", serialize_with = "as_text")]
    pub mv: Move,
    /// Such as `Qg7+`.
    pub san: String,
    /// The value that the position would have if this were its only move.
    #[serde(flatten)]
    pub value: Value,
    /// What it achieves in the game, if it was judged in one.
    #[serde(skip)]
    pub verdict: Option<Verdict>,
    #[serde(skip)]
    before: Position,
}

impl MoveReport {
    /// Names `ranked`, a move in `position`.
    pub fn new(position: &Position, ranked: &RankedMove) -> Self {
        Self {
            mv: ranked.mv,
            san: san(position, ranked.mv),
            value: ranked.value,
            verdict: None,
            before: *position,
        }
    }

    pub(super) fn in_game(position: &Position, judged: &JudgedMove) -> Self {
        Self::with_verdict(position, judged.mv, judged.value, judged.verdict)
    }

    pub(super) fn with_verdict(
        position: &Position,
        mv: Move,
        mut value: Value,
        verdict: Verdict,
    ) -> Self {
        value.category = verdict.category();
        Self {
            mv,
            san: san(position, mv),
            value,
            verdict: Some(verdict),
            before: *position,
        }
    }

    /// What follows from the move, such as `White mates in 3` or `Checkmate`.
    pub fn words(&self) -> String {
        match &self.verdict {
            _ if self.san.ends_with('#') => "Checkmate".to_owned(),
            Some(verdict) => in_game(self.before.turn(), &self.value, verdict),
            None => by_tables(&self.before, &self.value),
        }
    }
}

pub(crate) fn as_text<S: Serializer>(value: &impl Display, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(value)
}
