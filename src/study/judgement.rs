//! What a move cost, compared with the best one.

use std::cmp::Reverse;
use std::fmt;

use super::notation::san;
use super::reply::as_text;
use super::rounding::{self, is_in_doubt};
use super::strategy::Deadline;
use super::words::counted;
use super::{Study, outcome};
use crate::{Layers, Move, Position, RankedMove, Result, Value, Wdl};

/// A move that was not among the best.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Mistake {
    /// What was given away.
    pub kind: MistakeKind,
    /// Such as `loses 3 moves`.
    pub cost: String,
    /// What follows from the move, such as `White mates in 9`.
    pub outcome: String,
    /// Such as `Qa7+: Black mates in 26`.
    pub best: String,
    /// The move that `best` names.
    #[serde(serialize_with = "as_text")]
    pub best_move: Move,
}

/// What a move can give away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum MistakeKind {
    /// It turns a win into a draw or a loss, or a draw into a loss.
    ChangesResult,
    /// It may change the result, and a rounded DTZ hides whether it does.
    RisksResult,
    /// It delays its own mate, or hastens the opponent's.
    LosesTime,
    /// It gives up a win that the fifty-move rule had spoiled.
    GivesUpCursedWin,
    /// It holds the draw only by the fifty-move rule.
    ReliesOnClock,
}

impl Mistake {
    /// Whether the move changed the result for certain.
    pub fn changes_result(&self) -> bool {
        self.kind == MistakeKind::ChangesResult
    }

    /// The annotation glyph: `$4` is ?? and `$6` is ?!.
    pub fn nag(&self) -> &'static str {
        if self.changes_result() { "$4" } else { "$6" }
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}. {}. Best is {}.", self.cost, self.outcome, self.best)
    }
}

/// The worst and the best category that `value` may have.
pub(super) fn categories(value: &Value) -> [Wdl; 2] {
    let stated = value.category.unwrap_or(value.wdl);
    let late = rounding::category(stated, !is_in_doubt(value));
    [stated.min(late), stated.max(late)]
}

/// 1 for a win, 0 for a draw of any kind, and -1 for a loss.
pub(super) fn points(category: Wdl) -> i8 {
    category as i8 / 2
}

/// The least and the greatest signed DTZ that `value` may have.
fn dtz_range(value: &Value) -> Option<[i32; 2]> {
    let rounded = value.rounded_dtz.map(|dtz| [dtz.shortest(), dtz.longest()]);
    let [one, other] = value.dtz.map(|dtz| [dtz; 2]).or(rounded)?;
    Some([one.min(other), one.max(other)])
}

/// The moves, or without DTM the plies of DTZ, that `played` is sure to give away.
fn lost_time(best: &Value, played: &Value) -> Option<String> {
    let positive = |gap: i32| (gap > 0).then_some(gap);
    let time = match played.dtm.zip(best.dtm) {
        Some((played, best)) => counted(positive((played - best) / 2)?, "move", "moves"),
        None => {
            let least = positive(dtz_range(played)?[0] - dtz_range(best)?[1])?;
            let is_exact = played.dtz.and(best.dtz).is_some();
            let hedge = if is_exact { "" } else { "at least " };
            format!("{hedge}{} of DTZ", counted(least, "ply", "plies"))
        }
    };
    Some(match best.wdl > Wdl::Draw {
        true => format!("loses {time}"),
        false => format!("shortens the defence by {time}"),
    })
}

fn cost(best: &Value, played: &Value) -> Option<(MistakeKind, String)> {
    let ([had_least, had_most], [has_least, has_most]) = (categories(best), categories(played));
    let name = |category| ["loss", "draw", "win"][(points(category) + 1) as usize];
    let change = |had, has| format!("a {} into a {}", name(had), name(has));
    Some(if points(has_most) < points(had_least) {
        let is_known = !is_in_doubt(best) && !is_in_doubt(played);
        let words = match is_known {
            true => format!("turns {}", change(had_least, has_most)),
            false => "changes the result".to_owned(),
        };
        (MistakeKind::ChangesResult, words)
    } else if points(has_least) < points(had_most) && categories(best) != categories(played) {
        let words = format!("may turn {}", change(had_most, has_least));
        (MistakeKind::RisksResult, words)
    } else if has_most >= had_most {
        (MistakeKind::LosesTime, lost_time(best, played)?)
    } else if has_most == Wdl::BlessedLoss {
        let words = "holds the draw only by the fifty-move rule";
        (MistakeKind::ReliesOnClock, words.to_owned())
    } else {
        let words = "gives up a win that the fifty-move rule had spoiled";
        (MistakeKind::GivesUpCursedWin, words.to_owned())
    })
}

impl Study<'_> {
    /// What `mv` cost, with the position's own clock, or `None` if no move is better. Repetition is
    /// not counted.
    pub fn judge(self, position: &Position, mv: Move) -> Result<Option<Mistake>> {
        let mut moves = self.moves(position, Layers::ALL)?;
        self.settle(position, &mut moves, Some(mv), Deadline(None))?;
        let played = moves.iter().find(|ranked| ranked.mv == mv);
        let best = moves
            .iter()
            .min_by_key(|ranked| Reverse((ranked.checkmate, categories(&ranked.value))));
        let Some((played, best)) = played.filter(|played| !played.checkmate).zip(best) else {
            return Ok(None);
        };
        let words = |ranked: &RankedMove| outcome(position.turn(), &ranked.value);
        let mistake = |(kind, cost)| Mistake {
            kind,
            cost,
            outcome: words(played),
            best: format!("{}: {}", san(position, best.mv), words(best)),
            best_move: best.mv,
        };
        Ok(cost(&best.value, &played.value).map(mistake))
    }
}
