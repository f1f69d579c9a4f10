//! What a stage is solved for.

use std::fmt;

use endbase_core::{CLOCK_LIMIT, Layer};

use crate::solve::score::{ANY_SPARE, Metric};

const LIMIT: u16 = CLOCK_LIMIT as u16;

/// A `horizon` is the longest mate that counts after a capture or pawn move. Up to the clock's limit,
/// those mates are DTM's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Measure {
    /// No stage is solved for this alone, since DTZ gives it.
    Wdl,
    Dtz,
    Dtm,
    /// The plies that the clock must have left, for a mate that takes at most `spare` plies more.
    /// It holds for mates of up to one ply beyond the horizon.
    Clock {
        spare: u16,
        horizon: u16,
    },
    /// The mate under the fifty-move rule with the clock at 0, up to the horizon.
    Dtm50 {
        horizon: u16,
    },
}

impl From<Layer> for Measure {
    fn from(layer: Layer) -> Self {
        match layer {
            Layer::Wdl => Self::Wdl,
            Layer::Dtz => Self::Dtz,
            _ => Self::Dtm,
        }
    }
}

impl Measure {
    /// What a stage is solved for, to give this.
    pub fn solved(self) -> Self {
        if self == Self::Wdl { Self::Dtz } else { self }
    }

    /// The measures of the passes over a stage that give this one.
    pub fn passes(self) -> Vec<Self> {
        let Self::Dtm50 { horizon } = self else {
            return vec![self];
        };
        // A win takes an odd number of plies and a loss an even one, so each pass settles both.
        let spares = [ANY_SPARE, 0].into_iter();
        let spares = spares.chain((1..=horizon + 1 - LIMIT).step_by(2));
        spares.map(|spare| Self::Clock { spare, horizon }).collect()
    }

    /// What a pass needs of the stage that a move leads to.
    pub fn after(self, is_zeroing: bool) -> Self {
        match (self, is_zeroing) {
            (Self::Dtz, true) => Self::Wdl,
            (Self::Clock { horizon: LIMIT, .. }, true) => Self::Dtm,
            (Self::Clock { horizon, .. }, true) => Self::Dtm50 { horizon },
            _ => self,
        }
    }

    /// The metric of a pass, and the last level that it needs.
    pub(super) fn levels(self) -> (Metric, u16) {
        match self {
            Self::Wdl | Self::Dtz => (Metric::Dtz, u16::MAX),
            Self::Dtm | Self::Dtm50 { .. } => (Metric::Dtm, u16::MAX),
            Self::Clock { spare, .. } => (Metric::Clock { spare }, LIMIT),
        }
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Wdl => write!(f, "wdl"),
            Self::Dtz => write!(f, "dtz"),
            Self::Dtm => write!(f, "dtm"),
            Self::Clock { spare, horizon } => write!(f, "clock-{spare}-{horizon}"),
            Self::Dtm50 { horizon } => write!(f, "dtm50-{horizon}"),
        }
    }
}
