//! Tables that solve by themselves what they lack, where that is quick.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use endbase_core::probe::LateMates;
use endbase_core::{
    EndingInfo, Error, Layer, Layers, Material, Move, Position, RankedMove, Result, Statistics,
    Tablebase, Value,
};
use endbase_folder::Folder;

use super::{Cost, Goal, Settings, SolveError, Solver};

/// A long list of positions may spend this much on solving and on estimates,
const LEAST_CREDIT_SECONDS: f64 = 10.0;
/// or the time of so many of the dearest positions,
const CREDIT_IN_POSITIONS: f64 = 5.0;
/// and then this share of its running time.
const SHARE_OF_TIME: f64 = 0.1;

/// Answers from the tables, then from what was solved, and then by solving.
///
/// It solves a position that no table answers, and a mate under the fifty-move rule. A distance that
/// an installed ending lacks is only looked up.
pub struct OnDemand {
    tables: Arc<dyn Tablebase>,
    solver: Solver,
    cache: PathBuf,
    /// The most that one position may be estimated to take.
    seconds: f64,
    opened: Instant,
    spent: Mutex<Duration>,
}

fn has_all(value: &Value, layers: Layers) -> bool {
    layers.without(value.layers()).is_empty()
}

impl OnDemand {
    /// `folder` is the part of the `tables` that no daemon serves. With 0 `seconds` it never solves.
    pub fn new(
        tables: Arc<dyn Tablebase>,
        folder: Option<Arc<Folder>>,
        settings: Settings,
        seconds: f64,
    ) -> Self {
        let cache = settings.cache.clone();
        let solver = Solver::new(Some(tables.clone()), settings);
        Self {
            tables,
            solver: folder.into_iter().fold(solver, Solver::reading_blocks_of),
            cache,
            seconds,
            opened: Instant::now(),
            spent: Mutex::default(),
        }
    }

    pub fn solver(&self) -> &Solver {
        &self.solver
    }

    /// What has to be solved next for `layers` of `position`, and with DTM for its mate under the
    /// fifty-move rule.
    pub fn next_goal(
        &self,
        position: &Position,
        layers: Layers,
    ) -> Result<Option<(Goal, Cost)>, SolveError> {
        let dtm50 = layers.contains(Layer::Dtm).then_some(Goal::Dtm50);
        for goal in [Goal::Layers(layers)].into_iter().chain(dtm50) {
            let cost = self.solver.cost(position, goal, false)?;
            if cost.stages > 0 {
                return Ok(Some((goal, cost)));
            }
        }
        Ok(None)
    }

    /// Does `work` unless such work has taken its share of the time.
    pub fn on_credit<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let spent = || self.spent.lock().unwrap_or_else(PoisonError::into_inner);
        let credit = LEAST_CREDIT_SECONDS.max(CREDIT_IN_POSITIONS * self.seconds)
            + SHARE_OF_TIME * self.opened.elapsed().as_secs_f64();
        if spent().as_secs_f64() > credit {
            return None;
        }
        let started = Instant::now();
        let done = work();
        *spent() += started.elapsed();
        Some(done)
    }

    /// A cache that cannot be read or written counts as empty, and `solve` says what is wrong with it.
    fn despite_cache<T>(&self, found: Result<T>, without: impl FnOnce() -> Result<T>) -> Result<T> {
        match found {
            Err(error) if error.path().is_some_and(|it| it.starts_with(&self.cache)) => without(),
            found => found,
        }
    }

    fn known(&self, position: &Position, layers: Layers) -> Result<Value> {
        let found = self.solver.probe(position, layers);
        self.despite_cache(found, || self.tables.probe(position, layers))
    }

    fn solves(&self, position: &Position, goal: Goal) -> Result<bool> {
        let solve = || self.solver.solve_if_quick(position, goal, self.seconds);
        let solved = (self.seconds > 0.0).then(|| self.on_credit(solve));
        self.despite_cache(solved.flatten().unwrap_or(Ok(false)), || Ok(false))
    }

    /// Asks again after solving, if there is no answer, or only part of one and no table.
    fn answer<T>(
        &self,
        position: &Position,
        layers: Layers,
        ask: impl Fn() -> Result<T>,
        is_whole: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let answer = ask();
        let is_lacking = match &answer {
            Ok(found) if self.seconds == 0.0 || is_whole(found) => false,
            Ok(_) => (self.tables.probe_wdl(position)).is_err_and(|error| error.is_absence()),
            Err(error) => error.is_absence(),
        };
        match is_lacking && self.solves(position, Goal::Layers(layers))? {
            true => ask(),
            false => answer,
        }
    }

    /// Adds what was solved to the answer of the tables.
    fn completed(&self, position: &Position, layers: Layers, mut value: Value) -> Result<Value> {
        match layers.without(value.layers()) {
            Layers::NONE => {}
            Layers::DTM => value.dtm = self.known(position, Layers::DTM)?.dtm,
            _ => value = self.known(position, layers)?,
        }
        Ok(value)
    }
}

impl Tablebase for OnDemand {
    fn probe(&self, position: &Position, layers: Layers) -> Result<Value> {
        let ask = || self.known(position, layers);
        self.answer(position, layers, ask, |value| has_all(value, layers))
    }

    fn probe_batch(&self, positions: &[Position], layers: Layers) -> Vec<Result<Value>> {
        let has_cache = self.cache.exists();
        let answer = |(position, installed): (&Position, Result<Value>)| match installed {
            Ok(value) if has_cache => self.completed(position, layers, value),
            installed if installed.as_ref().is_err_and(Error::is_absence) => {
                self.probe(position, layers)
            }
            installed => installed,
        };
        let installed = self.tables.probe_batch(positions, layers);
        positions.iter().zip(installed).map(answer).collect()
    }

    fn moves(&self, position: &Position, layers: Layers) -> Result<Vec<RankedMove>> {
        let installed = || self.tables.moves(position, layers);
        let ask = || self.despite_cache(self.solver.moves(position, layers), installed);
        let is_whole = |moves: &Vec<RankedMove>| moves.iter().all(|it| has_all(&it.value, layers));
        self.answer(position, layers, ask, is_whole)
    }

    fn mates_within(&self, position: &Position, plies: i32) -> Result<Option<bool>> {
        let found = self.solver.mates_within(position, plies);
        self.despite_cache(found, || self.tables.mates_within(position, plies))
    }

    fn late_mates(&self) -> Option<&dyn LateMates> {
        Some(self)
    }

    fn endings(&self) -> Result<Vec<EndingInfo>> {
        self.tables.endings()
    }

    fn statistics(&self, ending: Material) -> Result<Statistics> {
        self.tables.statistics(ending)
    }
}

impl LateMates for OnDemand {
    fn plies(&self, position: &Position) -> Result<Option<i32>> {
        // Looking for passes costs dozens of probes.
        match self.cache.exists() {
            true => self.despite_cache(self.solver.dtm50(position), || Ok(None)),
            false => Ok(None),
        }
    }

    fn line(&self, position: &Position) -> Result<Option<Vec<Move>>> {
        self.despite_cache(self.solver.dtm50_line(position), || Ok(None))
    }

    fn seek(&self, position: &Position) -> Result<bool> {
        self.solves(position, Goal::Dtm50)
    }
}
