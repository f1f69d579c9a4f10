//! An outcome and a distance as one number, so that the best move is the greatest.

use std::fmt;

use endbase_core::Wdl;

/// Beyond any real distance. Greater stored values are cut to it, and so stay wrong.
const HORIZON: i16 = 30_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score(pub i16);

impl Score {
    pub const DRAW: Self = Self(0);
    pub const CHECKMATED: Self = Self(-HORIZON);

    /// A win or loss in `plies`, by the sign of `outcome`.
    pub fn new(outcome: Wdl, plies: i32) -> Self {
        let plies = plies.clamp(0, i32::from(HORIZON) - 100) as i16;
        Self(outcome.signum() as i16 * (HORIZON - plies))
    }

    /// The DTZ of a capture or pawn move that gives its player `outcome`.
    pub fn zeroing(outcome: Wdl) -> Self {
        Self::new(outcome, outcome.zeroing_dtz().abs())
    }

    /// The score of the move that leads here, for its player.
    pub fn before(self) -> Self {
        Self(self.0.signum() - self.0)
    }

    pub fn signum(self) -> i32 {
        self.0.signum().into()
    }

    fn plies(self) -> i32 {
        (HORIZON - self.0.abs()).into()
    }

    /// The outcome, if this is a DTZ.
    pub fn outcome(self) -> Wdl {
        Wdl::from_dtz(self.signum() * self.plies().max(1))
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.signum() {
            0 => write!(f, "a draw"),
            1 => write!(f, "a win in {} plies", self.plies()),
            _ => write!(f, "a loss in {} plies", self.plies()),
        }
    }
}
