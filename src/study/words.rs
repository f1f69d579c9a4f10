//! Values and verdicts in words.

use endbase_core::judge::{Doubt, Verdict};
use endbase_core::{CLOCK_LIMIT, Color, Position, Value, Wdl};

/// What is claimed for the side to move.
struct Wording {
    outcome: Wdl,
    doubt: Option<Doubt>,
    mate: Option<i32>,
    /// The mate without the fifty-move rule, if the position is known to be won without it.
    without_rule: Option<Option<i32>>,
}

impl Wording {
    fn of_tables(value: &Value, mate: Option<i32>) -> Self {
        let doubt = value.rounded_dtz.map_or(Doubt::NoDtz, |_| Doubt::Rounding);
        Self {
            outcome: value.category.unwrap_or(value.wdl),
            doubt: value.category.is_none().then_some(doubt),
            mate,
            without_rule: Some(value.dtm),
        }
    }

    fn words(&self, turn: Color) -> String {
        let winner = if self.outcome > Wdl::Draw {
            turn
        } else {
            !turn
        };
        let win = |mate: Option<i32>| match mate {
            Some(plies) => format!("{winner:?} mates in {}", plies.unsigned_abs().div_ceil(2)),
            None => format!("{winner:?} wins"),
        };
        let forced = win(self.mate);
        match (self.outcome, self.doubt, self.without_rule) {
            (Wdl::Draw, ..) => "Draw".to_owned(),
            (Wdl::CursedWin | Wdl::BlessedLoss, _, None) => {
                "Draw by the fifty-move rule".to_owned()
            }
            (Wdl::CursedWin | Wdl::BlessedLoss, _, Some(mate)) => {
                format!("Draw by the fifty-move rule (without it, {})", win(mate))
            }
            (_, Some(Doubt::NoDtz), _) => format!("{forced}, if the fifty-move rule allows"),
            (_, Some(Doubt::Rounding), _) => {
                format!("{forced}, unless the fifty-move rule draws by one ply")
            }
            (_, Some(Doubt::Repetition), _) => {
                format!("{forced}, unless {:?} can force a repetition", !winner)
            }
            (_, None, Some(mate @ Some(_))) if self.mate.is_none() => {
                format!("{forced} (without the fifty-move rule, {})", win(mate))
            }
            (_, None, _) => forced,
        }
    }
}

/// What `value` means when `turn` is to move, such as `White mates in 35`. The number is the DTM,
/// which knows no clock: [`Study::assess`](super::Study::assess) says what can be forced in a game.
pub fn outcome(turn: Color, value: &Value) -> String {
    Wording::of_tables(value, value.dtm).words(turn)
}

/// Like [`outcome`]. It knows a game that is over, and announces only a mate that fits the clock.
pub fn verdict(position: &Position, value: &Value) -> String {
    game_over(position).unwrap_or_else(|| by_tables(position, value))
}

/// For `value`, which is that of `position` or of one of its moves.
pub(super) fn by_tables(position: &Position, value: &Value) -> String {
    let fits = |dtm: &i32| position.clock().saturating_add(dtm.unsigned_abs()) <= CLOCK_LIMIT;
    let mut claim = Wording::of_tables(value, value.dtm.filter(fits));
    claim.doubt.take_if(|_| claim.mate.is_some());
    claim.words(position.turn())
}

/// For the judge's `verdict` on what the tables have as `value`.
pub(super) fn in_game(turn: Color, value: &Value, verdict: &Verdict) -> String {
    if verdict.outcome == Wdl::Draw && value.wdl != Wdl::Draw {
        return "Draw by repetition".to_owned();
    }
    let claim = Wording {
        outcome: verdict.outcome,
        doubt: verdict.doubt,
        mate: verdict.mate,
        without_rule: (verdict.is_clear_of_repetition).then_some(verdict.mate_without_rule),
    };
    claim.words(turn)
}

pub(super) fn game_over(position: &Position) -> Option<String> {
    match position.has_move() {
        true => None,
        false if position.is_check() => Some(format!("{:?} is checkmated", position.turn())),
        false => Some("Draw by stalemate".to_owned()),
    }
}

/// Such as `1 move` or `3 moves`.
pub(super) fn counted(number: i32, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// Such as `a, b and c`.
pub(super) fn list(items: impl Iterator<Item = String>) -> String {
    let mut items: Vec<String> = items.collect();
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}
