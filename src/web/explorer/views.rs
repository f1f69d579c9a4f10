//! The parts that several replies share.

use endbase_core::{Color, Error, Move, Position, Value, Wdl, judge};
use endbase_study::notation::{full_game, move_number, san};
use endbase_study::{Assessment, MoveReport};
use serde::Serialize;
use shakmaty::san::SanPlus;
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Position as _};

use crate::inquiry::Inquiry;
use crate::reply::Refusal;

#[derive(Serialize)]
pub struct ProblemView {
    kind: &'static str,
    message: String,
}

impl ProblemView {
    pub fn new(refusal: &Refusal) -> Self {
        let (kind, message) = (refusal.kind(), refusal.to_string());
        Self { kind, message }
    }

    pub fn of_tables(inquiry: &Inquiry, error: Error) -> Self {
        Self::new(&inquiry.with_cure(error).into())
    }
}

#[derive(Serialize)]
pub struct VerdictView {
    words: String,
    outcome: &'static str,
    mate: Option<u32>,
    dtz: Option<u32>,
    is_rounded: bool,
}

/// The outcome for the side that `verdict` is for or, with `is_reversed`, for the other.
pub fn outcome_name(verdict: &judge::Verdict, is_reversed: bool) -> &'static str {
    let seen = match is_reversed {
        true => -verdict.outcome,
        false => verdict.outcome,
    };
    match verdict.doubt {
        None => seen.name(),
        Some(_) if seen > Wdl::Draw => "maybe-win",
        Some(_) => "maybe-loss",
    }
}

impl VerdictView {
    fn new(words: String, value: &Value, verdict: &judge::Verdict, is_reversed: bool) -> Self {
        // The tables' distance may lead through a position that the game cannot repeat.
        let is_true = |_: &i32| verdict.is_clear_of_repetition && verdict.outcome != Wdl::Draw;
        Self {
            words,
            outcome: outcome_name(verdict, is_reversed),
            mate: verdict.mate.map(|plies| plies.unsigned_abs().div_ceil(2)),
            dtz: (value.dtz_ignoring_rounding().filter(is_true)).map(i32::unsigned_abs),
            is_rounded: value.rounded_dtz.is_some(),
        }
    }

    pub fn of_position(assessed: &Assessment, side: Color) -> Self {
        let is_reversed = side != assessed.position.turn();
        Self::new(
            assessed.words(),
            &assessed.value,
            &assessed.verdict,
            is_reversed,
        )
    }

    pub fn of_move(report: &MoveReport) -> Option<Self> {
        Some(Self::new(
            report.words(),
            &report.value,
            &report.verdict?,
            false,
        ))
    }
}

#[derive(Serialize)]
pub struct StepView {
    uci: String,
    san: String,
    number: String,
    by: char,
    fen: Option<String>,
    is_only: bool,
}

impl StepView {
    pub fn new(before: &Position, mv: Move, is_only: bool) -> Self {
        Self {
            uci: mv.to_string(),
            san: san(before, mv),
            number: move_number(before),
            by: before.turn().into(),
            fen: before.play(mv).map(|after| after.to_string()),
            is_only,
        }
    }

    /// A move, or with `None` a pass, where there may be castling.
    pub fn in_full_game(before: &Chess, mv: Option<shakmaty::Move>) -> Self {
        let mut after = before.clone();
        let san = mv.map(|mv| SanPlus::from_move_and_play_unchecked(&mut after, mv).to_string());
        let after = mv.map_or_else(|| before.clone().swap_turn().ok(), |_| Some(after));
        let uci = mv.map_or(UciMove::Null, |mv| mv.to_uci(before.castles().mode()));
        let dots = before.turn().fold_wb(".", "...");
        Self {
            uci: uci.to_string(),
            san: san.unwrap_or_else(|| "--".to_owned()),
            number: format!("{}{dots}", before.fullmoves()),
            by: before.turn().char(),
            fen: after.as_ref().map(full_game::fen),
            is_only: false,
        }
    }
}
