//! Why a position was not solved.

use std::fmt;

use endbase_core::chess::MAX_PIECES;
use endbase_core::{Error, Material};

/// So many endings are named, and the others counted.
const NAMED_ENDINGS: usize = 6;

#[derive(Debug, thiserror::Error)]
pub enum SolveError {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("solving was cancelled; the finished stages are kept")]
    Cancelled,
    #[error(transparent)]
    Failed(#[from] Error),
}

/// What does not fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("the position has {0} pieces, and solving goes up to {MAX_PIECES}")]
    Pieces(usize),
    /// Seven pieces without a pawn, which no amount of memory helps.
    #[error("the position can reach {0}, and seven pieces are solved only with pawns")]
    Pawnless(Material),
    #[error("the position can reach {ending}, which takes {} of memory, and the limit is {}", Size(*.needed), Size(*.limit))]
    Memory {
        ending: Material,
        needed: u64,
        limit: u64,
    },
    #[error("what the position can reach takes at least {}, and the cache may hold {}", Size(*.needed), Size(*.limit))]
    Cache { needed: u64, limit: u64 },
    #[error("what the position can reach takes at least {}, and the cache's drive has {} free", Size(*.needed), Size(*.free))]
    Space { needed: u64, free: u64 },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub obstacle: Obstacle,
    /// Absent endings with whose tables, and those of the endings that they lead to, it would fit.
    pub helpful: Vec<Material>,
}

impl std::error::Error for Refusal {}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.obstacle)?;
        if self.helpful.is_empty() {
            return Ok(());
        }
        let named = self.helpful.iter().take(NAMED_ENDINGS);
        let named = Vec::from_iter(named.map(Material::to_string)).join(", ");
        write!(f, ". It would fit with the tables of {named}")?;
        match self.helpful.len().saturating_sub(NAMED_ENDINGS) {
            0 => write!(f, " and of the smaller endings"),
            more => write!(f, ", of {more} more and of the smaller endings"),
        }
    }
}

struct Size(u64);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let power = (self.0.max(1).ilog2() / 10).clamp(1, 4);
        let unit = ["KiB", "MiB", "GiB", "TiB"][power as usize - 1];
        write!(
            f,
            "{:.1} {unit}",
            self.0 as f64 / (1u64 << (10 * power)) as f64
        )
    }
}
