//! Mates that the fifty-move rule may delay, where they have been solved.

use crate::{Move, Position, Result};

/// Knows the mate under the fifty-move rule at a position's own clock, for some positions.
pub trait LateMates {
    /// Signed plies, 0 for a draw, or `None` if that is not solved.
    fn plies(&self, position: &Position) -> Result<Option<i32>>;

    /// Best play by both sides until that mate, or `None` if it is not solved.
    fn line(&self, position: &Position) -> Result<Option<Vec<Move>>>;

    /// Solves both if it may, and says whether it has.
    fn seek(&self, _position: &Position) -> Result<bool> {
        Ok(false)
    }
}
