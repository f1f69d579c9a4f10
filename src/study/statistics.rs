//! What an ending's stored counts come to.

use std::ops::RangeInclusive;

use endbase_core::{Color, Layer, Material, Position, Statistics, Wdl};
use serde::ser::{Serialize, Serializer};
use serde_json::{Value, json};

/// An ending's statistics. It serializes as `ending`, and for `white` and `black` to move the
/// `outcomes` and the depths by `dtz` and `dtm`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The ending.
    pub ending: Material,
    /// What the generator recorded.
    pub statistics: Statistics,
}

/// The deepest positions of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Longest<'a> {
    /// Their distance.
    pub plies: usize,
    /// How many there are.
    pub positions: u64,
    /// Some of them.
    pub examples: &'a [Position],
}

/// Counts that a damaged file may make too large.
fn sum(counts: &[u64]) -> u64 {
    counts.iter().fold(0, |sum, &n| sum.saturating_add(n))
}

impl Summary {
    /// For the `statistics` of `ending`.
    pub fn new(ending: Material, statistics: Statistics) -> Self {
        Self { ending, statistics }
    }

    /// The longest wins of `winner` by `layer`, with `turn` to move.
    pub fn longest(&self, turn: Color, winner: Color, layer: Layer) -> Option<Longest<'_>> {
        let side = &self.statistics.depths(layer)?.0[turn as usize];
        let (counts, examples) = match winner == turn {
            true => (&side.wins, &side.deepest_wins),
            false => (&side.losses, &side.deepest_losses),
        };
        let (&positions, shallower) = counts.split_last()?;
        Some(Longest {
            plies: shallower.len(),
            positions,
            examples,
        })
    }

    /// The wins of the side to move in at most `rows` equal spans, of moves to mate or of plies of
    /// DTZ.
    pub fn histogram(
        &self,
        turn: Color,
        layer: Layer,
        rows: usize,
    ) -> Vec<(RangeInclusive<usize>, u64)> {
        let depths = self.statistics.depths(layer);
        let wins = depths.and_then(|depths| depths.0[turn as usize].wins.get(1..));
        let plies = if layer == Layer::Dtm { 2 } else { 1 };
        let by_depth = Vec::from_iter(wins.unwrap_or_default().chunks(plies).map(sum));
        let step = by_depth.len().div_ceil(rows.max(1)).max(1);
        let spans = (1..).step_by(step).zip(by_depth.chunks(step));
        Vec::from_iter(spans.map(|(first, row)| (first..=first + row.len() - 1, sum(row))))
    }

    fn side(&self, turn: Color) -> Value {
        let named = |counts: [u64; 5]| -> Value {
            let names = Wdl::ALL.map(Wdl::name).into_iter();
            names.zip(counts).rev().collect()
        };
        let depths = |layer| {
            let side = &self.statistics.depths(layer)?.0[turn as usize];
            Some(json!({
                "longest_win": self.longest(turn, turn, layer),
                "longest_loss": self.longest(turn, !turn, layer),
                "wins": side.wins,
                "losses": side.losses,
                "draws": side.draws,
            }))
        };
        json!({
            "outcomes": self.statistics.outcomes(turn).map(named),
            "dtz": depths(Layer::Dtz),
            "dtm": depths(Layer::Dtm),
        })
    }
}

impl Serialize for Summary {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let [white, black] = Color::ALL.map(|turn| self.side(turn));
        json!({"ending": self.ending, "white": white, "black": black}).serialize(to)
    }
}
