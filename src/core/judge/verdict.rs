//! What the judge says.

use crate::{Move, Position, Value, Wdl};

/// Why a win may be only a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// There is no DTZ to hold against the clock.
    NoDtz,
    /// The DTZ may be one ply short, and the clock has none to spare.
    Rounding,
    /// The defender may be able to force a third repetition.
    Repetition,
}

/// What can be proved in one game, with its clock and its repetitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// The result of best play. A forced repetition is a `Draw`, and a win that comes too late for
    /// the clock is a `CursedWin`.
    pub outcome: Wdl,
    /// `None` if `outcome` is proved. Otherwise it is a win or a loss, and may be a draw.
    pub doubt: Option<Doubt>,
    /// Signed plies to the shortest mate that can be forced, or 0 for a side that is mated.
    pub mate: Option<i32>,
    /// The same without the fifty-move rule, where the tables give it with no search.
    pub mate_without_rule: Option<i32>,
    /// Whether the tables' way to the win is known to meet no third repetition.
    pub is_clear_of_repetition: bool,
}

impl Verdict {
    pub(super) fn proved(outcome: Wdl) -> Self {
        Self {
            outcome,
            doubt: None,
            mate: None,
            mate_without_rule: None,
            is_clear_of_repetition: false,
        }
    }

    /// The same for the player whose move led here, with that move counted.
    pub(super) fn for_mover(self) -> Self {
        let counted = |plies: i32| -plies - self.outcome.signum();
        Self {
            outcome: -self.outcome,
            mate: self.mate.map(counted),
            mate_without_rule: self.mate_without_rule.map(counted),
            ..self
        }
    }

    /// The outcome, if it is proved.
    pub fn category(&self) -> Option<Wdl> {
        self.doubt.is_none().then_some(self.outcome)
    }

    /// The worst and the best outcome that there may be.
    pub fn range(&self) -> [Wdl; 2] {
        let other = self.category().unwrap_or(self.outcome.spoiled());
        [self.outcome.min(other), self.outcome.max(other)]
    }
}

/// A legal move and what it achieves in the game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JudgedMove {
    /// The move.
    pub mv: Move,
    /// The position that it leads to.
    pub after: Position,
    /// What the tables say of it, as in [`crate::RankedMove`].
    pub value: Value,
    /// Whether it is a capture or a pawn move.
    pub zeroing: bool,
    /// For the mover, with the move itself counted.
    pub verdict: Verdict,
}
