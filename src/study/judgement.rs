//! What a move cost, compared with the best one.

use std::fmt;

use endbase_core::judge::{Doubt, History, Judge, JudgedMove};
use endbase_core::{Move, Position, Result, Wdl};

use super::Study;
use super::notation::san;
use super::reply::as_text;
use super::words::{counted, in_game};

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
    /// It may change the result, and what is proved does not show whether it does.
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

/// The moves to mate, or else the plies of DTZ, that `played` is sure to give away.
fn lost_time(best: &JudgedMove, played: &JudgedMove) -> Option<String> {
    let is_winner = best.verdict.outcome > Wdl::Draw;
    // DTM is a lower bound on any mate, so it may stand in for the longer of the two.
    let bound = |judged: &JudgedMove, is_longer: bool| {
        (judged.verdict.mate).or(judged.value.dtm.filter(|_| is_longer))
    };
    let mates = bound(played, is_winner).zip(bound(best, !is_winner));
    let (time, is_exact) = match mates {
        _ if best.verdict.outcome == Wdl::Draw => return None,
        Some((played_mate, best_mate)) => (
            counted(positive((played_mate - best_mate) / 2)?, "move", "moves"),
            played.verdict.mate.and(best.verdict.mate).is_some(),
        ),
        None => {
            let is_clear = |it: &JudgedMove| it.verdict.is_clear_of_repetition;
            let gains_dtm = (played.value.dtm.zip(best.value.dtm)).is_some_and(|it| it.0 <= it.1);
            if gains_dtm || !is_clear(best) || !is_clear(played) {
                return None;
            }
            let least = positive(played.value.dtz_range()?[0] - best.value.dtz_range()?[1])?;
            let is_exact = played.value.dtz.and(best.value.dtz).is_some();
            (counted(least, "ply", "plies") + " of DTZ", is_exact)
        }
    };
    let hedge = if is_exact { "" } else { "at least " };
    Some(match is_winner {
        true => format!("loses {hedge}{time}"),
        false => format!("shortens the defence by {hedge}{time}"),
    })
}

fn positive(gap: i32) -> Option<i32> {
    (gap > 0).then_some(gap)
}

/// What `played` gives away, if `best` is known to be better.
pub(super) fn cost(best: &JudgedMove, played: &JudgedMove) -> Option<(MistakeKind, String)> {
    let ([had_least, had_most], [has_least, has_most]) =
        (best.verdict.range(), played.verdict.range());
    let name = |category: Wdl| ["loss", "draw", "win"][(category.points() + 1) as usize];
    let change = |had, has| format!("a {} into a {}", name(had), name(has));
    let doubts = [best.verdict.doubt, played.verdict.doubt];
    // With no DTZ nearly every quiet move is in doubt, and that is no reason to mark it.
    let is_alike = best.verdict.range() == played.verdict.range()
        || (doubts.contains(&Some(Doubt::NoDtz)) && best.verdict.outcome == played.verdict.outcome);
    Some(if is_alike {
        (MistakeKind::LosesTime, lost_time(best, played)?)
    } else if has_most.points() < had_least.points() {
        let words = match doubts {
            [None, None] => format!("turns {}", change(had_least, has_most)),
            _ => "changes the result".to_owned(),
        };
        (MistakeKind::ChangesResult, words)
    } else if has_least.points() < had_most.points() {
        let words = format!("may turn {}", change(had_most, has_least));
        (MistakeKind::RisksResult, words)
    } else if has_most == Wdl::BlessedLoss {
        let words = "holds the draw only by the fifty-move rule";
        (MistakeKind::ReliesOnClock, words.to_owned())
    } else {
        let words = "gives up a win that the fifty-move rule had spoiled";
        (MistakeKind::GivesUpCursedWin, words.to_owned())
    })
}

impl Study<'_> {
    /// [`Study::judge_in`] for a game that starts at `position`.
    pub fn judge(self, position: &Position, mv: Move) -> Result<Option<Mistake>> {
        self.judge_in(&History::new(*position), mv)
    }

    /// What `mv` costs at the end of `history`, with the game's clock and repetitions, or `None`
    /// if no move is known to be better.
    pub fn judge_in(self, history: &History, mv: Move) -> Result<Option<Mistake>> {
        self.mistake(self.judge_for(history), mv)
    }

    pub(super) fn mistake(self, mut judge: Judge, mv: Move) -> Result<Option<Mistake>> {
        let mut moves = judge.rank(|other| other == mv)?;
        let played = moves.iter().find(|judged| judged.mv == mv);
        let lacks_mate =
            |best: &JudgedMove| best.verdict.mate.is_none() && best.value.dtm.is_some();
        // Only a mistake is worth solving the position's mate for.
        if played.is_some_and(|played| lacks_mate(&moves[0]) && cost(&moves[0], played).is_some())
            && self.tables.late_mates().is_some()
            && judge.verdict()?.mate.is_some()
        {
            moves = judge.rank(|other| other == mv)?;
        }
        self.mistake_among(&mut judge, moves, mv)
    }

    /// `moves` are the judge's, best first.
    pub(super) fn mistake_among(
        self,
        judge: &mut Judge,
        moves: Vec<JudgedMove>,
        mv: Move,
    ) -> Result<Option<Mistake>> {
        let Some(&played) = moves.iter().find(|judged| judged.mv == mv) else {
            return Ok(None);
        };
        let mut best = moves[0];
        // With no DTZ, a position may be proved won though none of its moves is.
        if best.verdict.doubt == Some(Doubt::NoDtz) && judge.verdict()?.category() == Some(Wdl::Win)
        {
            best.verdict
                .doubt
                .take_if(|_| played.verdict.outcome < Wdl::Win);
        }
        let Some((kind, cost)) = cost(&best, &played) else {
            return Ok(None);
        };
        let (history, position) = (judge.history(), judge.history().current());
        let best = self.in_natural_order(history, moves, &|| false)[0];
        let words = |it: &JudgedMove| in_game(position.turn(), &it.value, &it.verdict);
        Ok(Some(Mistake {
            kind,
            cost,
            outcome: words(&played),
            best: format!("{}: {}", san(position, best.mv), words(&best)),
            best_move: best.mv,
        }))
    }
}
