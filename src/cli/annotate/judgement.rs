//! What a move cost, compared with the best one.

use endbase::{Layers, Move, Position, RankedMove, Result, Tablebase, Wdl};

use crate::cli::notation::{outcome, san};
use crate::cli::terminal::counted;

/// A move that was not among the best.
pub struct Mistake {
    /// Whether it changed the result under the fifty-move rule. If not, it lost time or margin.
    pub changes_result: bool,
    /// Such as `loses 3 moves`.
    pub cost: String,
    /// What follows from the move.
    pub outcome: String,
    /// Such as `Qa7+: Black mates in 26`.
    pub best: String,
}

impl Mistake {
    /// The annotation glyph: `$4` is ?? and `$6` is ?!.
    pub fn nag(&self) -> &'static str {
        if self.changes_result { "$4" } else { "$6" }
    }
}

impl std::fmt::Display for Mistake {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}. {}. Best is {}.", self.cost, self.outcome, self.best)
    }
}

fn category(ranked: &RankedMove) -> Wdl {
    ranked.value.category.unwrap_or(ranked.value.wdl)
}

fn result_name(category: Wdl) -> &'static str {
    match category {
        Wdl::Win | Wdl::Loss => category.name(),
        _ => "draw",
    }
}

/// The moves, or without DTM the plies of DTZ, that `played` gives away.
fn lost_time(best: &RankedMove, played: &RankedMove) -> Option<String> {
    let lost = |gap: i32, unit| (gap > 0).then(|| counted(gap as u64, unit));
    let time = match played.value.dtm.zip(best.value.dtm) {
        Some((played, best)) => lost((played - best) / 2, "move")?,
        None => lost(played.value.dtz? - best.value.dtz?, "ply")? + " of DTZ",
    };
    Some(match best.value.wdl > Wdl::Draw {
        true => format!("loses {time}"),
        false => format!("shortens the defence by {time}"),
    })
}

/// `None` if no move is better than `mv`.
pub fn judge(tables: &dyn Tablebase, position: &Position, mv: Move) -> Result<Option<Mistake>> {
    let moves = tables.moves(position, Layers::ALL)?;
    let played = moves.iter().find(|ranked| ranked.mv == mv);
    let Some((played, best)) = played.filter(|played| !played.checkmate).zip(moves.first()) else {
        return Ok(None);
    };
    let (had, has) = (category(best), category(played));
    let changes_result = has < had && result_name(had) != result_name(has);
    let cost = if changes_result {
        Some(format!(
            "turns a {} into a {}",
            result_name(had),
            result_name(has)
        ))
    } else if has >= had {
        lost_time(best, played)
    } else if has == Wdl::BlessedLoss {
        Some("holds the draw only by the fifty-move rule".to_owned())
    } else {
        Some("gives up a win that the fifty-move rule had spoiled".to_owned())
    };
    let words = |ranked: &RankedMove| outcome(position.turn(), &ranked.value);
    Ok(cost.map(|cost| Mistake {
        changes_result,
        cost,
        outcome: words(played),
        best: format!("{}: {}", san(position, best.mv), words(best)),
    }))
}
