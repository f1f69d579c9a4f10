use super::LateMates;
use crate::format::Statistics;
use crate::{Layers, Material, Position, RankedMove, Result, Value, Wdl};

/// An ending that a tablebase can answer for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EndingInfo {
    pub ending: Material,
    pub layers: Layers,
    /// The size of those layers on disk.
    pub bytes: u64,
}

impl EndingInfo {
    /// From its fields, in their order.
    pub fn new(ending: Material, layers: Layers, bytes: u64) -> Self {
        Self {
            ending,
            layers,
            bytes,
        }
    }
}

/// What a folder of tables and a connection to the daemon both offer.
pub trait Tablebase: Send + Sync {
    /// The value of `position`. WDL is always read, and of the distances those in `layers`.
    fn probe(&self, position: &Position, layers: Layers) -> Result<Value>;

    /// The outcome with the clock at 0.
    fn probe_wdl(&self, position: &Position) -> Result<Wdl> {
        Ok(self.probe(position, Layers::WDL)?.wdl)
    }

    /// An answer for each position, in order.
    fn probe_batch(&self, positions: &[Position], layers: Layers) -> Vec<Result<Value>> {
        positions
            .iter()
            .map(|position| self.probe(position, layers))
            .collect()
    }

    /// Every legal move, best first.
    ///
    /// Moves are ranked by their outcome with the position's clock, and then by DTM if `layers`
    /// has it and the tables do, else by DTZ. To follow the first move to a win under the
    /// fifty-move rule, ask for DTZ and not for DTM.
    fn moves(&self, position: &Position, layers: Layers) -> Result<Vec<RankedMove>>;

    /// Whether either side mates within `plies`, if there is DTM to tell.
    #[doc(hidden)]
    fn mates_within(&self, position: &Position, plies: i32) -> Result<Option<bool>> {
        Ok(self.probe(position, Layers::DTM)?.mates_within(plies))
    }

    /// What has been solved of the mates that the tables' DTM leaves open.
    #[doc(hidden)]
    fn late_mates(&self) -> Option<&dyn LateMates> {
        None
    }

    /// The endings at hand, smallest first.
    fn endings(&self) -> Result<Vec<EndingInfo>>;

    /// What the generator recorded about `ending`.
    fn statistics(&self, ending: Material) -> Result<Statistics>;
}
