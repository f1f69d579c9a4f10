//! Values in words.

use crate::{Color, Position, Value, Wdl};

/// What `value` means when `turn` is to move, such as `White mates in 35`.
pub fn outcome(turn: Color, value: &Value) -> String {
    let winner = if value.wdl > Wdl::Draw { turn } else { !turn };
    let win = match value.dtm {
        Some(plies) => format!("{winner:?} mates in {}", plies.unsigned_abs().div_ceil(2)),
        None => format!("{winner:?} wins"),
    };
    match value.category {
        Some(Wdl::Win | Wdl::Loss) => win,
        Some(Wdl::Draw) => "Draw".to_owned(),
        Some(_) => format!("Draw by the fifty-move rule (without it, {win})"),
        None if value.rounded_dtz.is_some() => {
            format!("{win}, unless the fifty-move rule draws by one ply")
        }
        None => format!("{win}, if the fifty-move rule allows"),
    }
}

/// Like [`outcome`], and it knows a game that is over.
pub fn verdict(position: &Position, value: &Value) -> String {
    if position.is_checkmate() {
        format!("{:?} is checkmated", position.turn())
    } else if position.is_stalemate() {
        "Draw by stalemate".to_owned()
    } else {
        outcome(position.turn(), value)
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
