//! Choosing a move in a real game, where the clock runs and positions may repeat.
//!
//! A winner follows DTM once the mate fits the clock against any defence, which then stays so.
//! Until then it follows DTZ. Either distance falls with each move, so it never repeats itself.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use super::chances::Chances;
use super::repetitions::Repetitions;
use super::reply::as_text;
use super::rounding::fits;
use super::{FiftyMoveRule, History, Study};
use crate::{CLOCK_LIMIT, Layers, Move, Position, RankedMove, Result, Value, Wdl};

const THINKING_TIME: Duration = Duration::from_secs(2);

/// A legal move and what it achieves in a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Choice {
    /// The move.
    #[serde(rename = "uci", serialize_with = "as_text")]
    pub mv: Move,
    /// The position that it leads to.
    pub after: Position,
    /// The value that the position would have if this were its only move.
    #[serde(flatten)]
    pub value: Value,
    /// The outcome with the clock and repetition counted.
    pub outcome: Wdl,
    /// Signed plies to a mate that the fifty-move rule cannot stop.
    pub mate: Option<i32>,
    /// Whether the tables at hand vouch for `outcome`. Without DTZ they often cannot, nor where
    /// rounding hides it.
    pub proven: bool,
    #[serde(skip)]
    chances: Chances,
}

/// When to stop looking ahead. `None` is never, and gives the same answer on any machine.
#[derive(Clone, Copy)]
pub(super) struct Deadline(pub Option<Instant>);

impl Deadline {
    pub fn has_passed(self) -> bool {
        self.0.is_some_and(|end| Instant::now() >= end)
    }
}

impl Choice {
    fn new(rule: FiftyMoveRule, history: &History, ranked: &RankedMove) -> Option<Self> {
        let (clock, value) = (history.current().clock(), ranked.value);
        let after = history.current().play(ranked.mv)?;
        let is_in_time = |&dtm: &i32| {
            rule == FiftyMoveRule::Ignored || (clock < CLOCK_LIMIT && fits(&after, dtm))
        };
        let mate = match ranked.checkmate {
            true => Some(1),
            false => value.dtm.filter(|&dtm| dtm != 0).filter(is_in_time),
        };
        let is_measured = value.dtz_ignoring_rounding().is_some() && value.category.is_some();
        let mut choice = Self {
            mv: ranked.mv,
            after,
            value,
            outcome: mate
                .map(i32::signum)
                .map_or(value.category.unwrap_or(value.wdl), Wdl::from_dtz),
            mate,
            proven: is_measured || mate.is_some() || ranked.zeroing || value.wdl == Wdl::Draw,
            chances: Chances::default(),
        };
        if history.occurrences(&after) >= 2 {
            (choice.outcome, choice.mate, choice.proven) = (Wdl::Draw, None, true);
        }
        Some(choice)
    }

    /// The least is the best. A loser's distances are negative, so its least is its longest.
    fn order(&self) -> impl Ord + use<> {
        let (dtz, dtm) = (self.value.dtz_ignoring_rounding(), self.value.dtm);
        let distances = match self.outcome {
            Wdl::Win if self.mate.is_some() => [Some(i32::MIN), self.mate, dtz],
            Wdl::Win => [Some(i32::from(!self.proven)), dtz, dtm],
            // A loss that rounding leaves in doubt may yet be a draw.
            Wdl::Loss => [Some(i32::from(self.proven)), dtm, dtz],
            Wdl::Draw => [None; 3],
            _ => [None, dtz, dtm],
        };
        let pieces = self.after.piece_count();
        (
            Reverse(self.outcome),
            distances,
            Reverse(self.chances),
            pieces,
        )
    }
}

impl Study<'_> {
    /// The move to play in a game, or `None` if there is none. It looks ahead for two seconds at
    /// most.
    ///
    /// A winner takes the shortest mate that fits the clock, and else the least DTZ. A loser takes
    /// a draw by rule if it can, and else resists longest. In a draw, the move keeps the winning
    /// chances and leaves the largest share of losing replies.
    ///
    /// ```
    /// use endbase::study::{History, Study};
    ///
    /// let tables = endbase::Folder::open("format-tests/files/default")?;
    /// let history = History::new("6k1/8/6K1/8/8/8/8/R7 w".parse()?);
    /// let best = Study::new(&tables).best_move(&history)?.unwrap();
    /// assert_eq!((best.mv.to_string(), best.mate), ("a1a8".into(), Some(1)));
    /// # Ok::<(), endbase::Error>(())
    /// ```
    pub fn best_move(self, history: &History) -> Result<Option<Choice>> {
        let choices = self.choices(history, &[], Some(Instant::now() + THINKING_TIME))?;
        Ok(choices.first().copied())
    }

    /// The legal moves among `allowed`, or all if it has none, in the order of
    /// [`Study::best_move`]. Looking ahead for repetitions and traps stops at `deadline`.
    pub fn choices(
        self,
        history: &History,
        allowed: &[Move],
        deadline: Option<Instant>,
    ) -> Result<Vec<Choice>> {
        let deadline = Deadline(deadline);
        let mut moves = self.moves(history.current(), Layers::ALL)?;
        if moves.iter().any(|ranked| allowed.contains(&ranked.mv)) {
            moves.retain(|ranked| allowed.contains(&ranked.mv));
        }
        self.settle(history.current(), &mut moves, None, deadline)?;
        let mut choices: Vec<Choice> = moves
            .iter()
            .filter_map(|ranked| Choice::new(self.rule, history, ranked))
            .collect();
        choices.sort_by_key(Choice::order);
        match choices.first().map(|best| best.outcome) {
            Some(Wdl::Win) => Repetitions::new(self, history, deadline)?.avoid(&mut choices)?,
            Some(Wdl::Draw) => {
                for choice in choices.iter_mut().filter(|c| c.outcome == Wdl::Draw) {
                    choice.chances = Chances::after(self, history, &choice.after, deadline);
                }
            }
            _ => {}
        }
        choices.sort_by_key(Choice::order);
        Ok(choices)
    }
}
