//! Tables with a caller's own timeout, for code that takes any [`Tablebase`].

use std::time::Duration;

use endbase_core::{
    EndingInfo, Layers, Material, Position, RankedMove, Result, Statistics, Tablebase, Value,
};

use super::Tables;

struct Bounded<'a, T> {
    tables: &'a Tables,
    timeout: T,
}

impl Tables {
    /// The same tables, where each probe and each list of moves waits as long as `timeout` says at
    /// that moment.
    pub fn bounded(&self, timeout: impl Fn() -> Duration + Send + Sync) -> impl Tablebase {
        Bounded {
            tables: self,
            timeout,
        }
    }
}

impl<T: Fn() -> Duration + Send + Sync> Tablebase for Bounded<'_, T> {
    fn probe(&self, position: &Position, layers: Layers) -> Result<Value> {
        self.tables.probe_within(position, layers, (self.timeout)())
    }

    fn moves(&self, position: &Position, layers: Layers) -> Result<Vec<RankedMove>> {
        self.tables.moves_within(position, layers, (self.timeout)())
    }

    fn mates_within(&self, position: &Position, plies: i32) -> Result<Option<bool>> {
        self.tables.mates_within(position, plies)
    }

    fn endings(&self) -> Result<Vec<EndingInfo>> {
        self.tables.endings()
    }

    fn statistics(&self, ending: Material) -> Result<Statistics> {
        self.tables.statistics(ending)
    }
}
