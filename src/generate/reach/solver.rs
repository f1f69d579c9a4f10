//! The installed tables, with whatever has been solved beyond them.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use endbase_core::chess::MAX_PIECES;
use endbase_core::probe::MAX_GENERATED_PIECES;
use endbase_core::{
    EndingInfo, Error, Layer, Layers, Material, Move, Position, RankedMove, Result, Statistics,
    Tablebase, Value,
};
use endbase_folder::{Folder, space};

use super::answers::{Answers, unless_absent};
use super::cache;
use super::cost::{self, Cost};
use super::dtm50::{Halt, Mates, if_known};
use super::installed::Installed;
use super::plan::{Plan, Stop, Terms};
use super::refusal::{Obstacle, Refusal, SolveError};
use super::running::{Watch, run};
use super::settings::Settings;
use crate::solve::single::{Job, Measure, StageId, Store, is_lost};

/// The scores that answers keep in memory.
const ANSWER_BYTES: u64 = 32 << 20;
/// About how many passes follow the first, until a mate's length and line are known.
const FURTHER_PASSES: f64 = 2.0;
/// How often the same stage is solved, while it keeps vanishing from the cache.
const MOST_TRIES: usize = 4;

/// What to solve a position for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Its value and those of its moves. DTM alone tells the outcome up to 100 plies, and beyond
    /// that WDL is solved afterwards, which no estimate foresees.
    Layers(Layers),
    /// The mate under the fifty-move rule, and its line. The cost is known once DTM is.
    Dtm50,
}

/// As a [`Tablebase`] it answers from the tables and then from the cache, and solves nothing.
pub struct Solver {
    answers: Answers,
    folder: Arc<Folder>,
    settings: Settings,
}

impl Solver {
    pub fn new(tables: Option<Arc<dyn Tablebase>>, settings: Settings) -> Self {
        let no_tables = Folder::open_fixed(&[] as &[&Path], 0, |_| false);
        let no_tables = Arc::new(no_tables.expect("there is no folder that could fail to open"));
        Self {
            folder: no_tables.clone(),
            answers: Answers {
                tables: tables.unwrap_or_else(|| no_tables.clone()),
                store: Store::new(&settings.cache, ANSWER_BYTES),
                no_tables,
            },
            settings,
        }
    }

    /// Where the tables include `folder`, its `.ebt` files are read by whole blocks, which is quicker.
    pub fn reading_blocks_of(self, folder: Arc<Folder>) -> Self {
        Self { folder, ..self }
    }

    /// Signed plies to mate under the fifty-move rule, at the position's own clock. It is 0 for a
    /// draw and for a checkmate, and `None` until [`Goal::Dtm50`] is solved, where that takes work.
    pub fn dtm50(&self, position: &Position) -> Result<Option<i32>> {
        if_known(Mates(&self.answers).plies(position))
    }

    /// The moves of that mate.
    pub fn dtm50_line(&self, position: &Position) -> Result<Option<Vec<Move>>> {
        if_known(Mates(&self.answers).line(position))
    }

    pub fn estimate(&self, position: &Position, goal: Goal) -> Result<Cost, SolveError> {
        self.cost(position, goal, true)
    }

    /// Finding the helpful tables takes several more plans, so a refusal has them only on request.
    pub(super) fn cost(
        &self,
        position: &Position,
        goal: Goal,
        names_tables: bool,
    ) -> Result<Cost, SolveError> {
        let jobs = self.jobs(position, goal)?;
        let plan = self
            .plan(&jobs, f64::INFINITY, names_tables)?
            .unwrap_or_default();
        let mut cost = plan.cost;
        for job in further_passes(&jobs) {
            cost.seconds += FURTHER_PASSES * cost::seconds_by_the_clock(cost::core_seconds(job));
            cost.disk += FURTHER_PASSES as u64 * cost::file_bytes(job);
        }
        Ok(cost)
    }

    /// `progress` hears the share that is done. Each stage is kept as soon as it is finished, so a
    /// call that is cancelled or killed is resumed by the next.
    pub fn solve(
        &self,
        position: &Position,
        goal: Goal,
        progress: &(dyn Fn(f64) + Sync),
        cancel: &AtomicBool,
    ) -> Result<(), SolveError> {
        self.work(position, goal, f64::INFINITY, &Watch::new(progress, cancel))?;
        progress(1.0);
        Ok(())
    }

    /// Solves what is estimated to take at most `seconds`, and says whether the goal is reached.
    pub fn solve_if_quick(&self, position: &Position, goal: Goal, seconds: f64) -> Result<bool> {
        match self.work(position, goal, seconds, &Watch::new(&|_| {}, &false.into())) {
            Err(SolveError::Failed(error)) => Err(error),
            done => Ok(done.unwrap_or(false)),
        }
    }

    /// The stages that the next answer waits for.
    fn jobs(&self, position: &Position, goal: Goal) -> Result<Vec<Job>, SolveError> {
        if position.piece_count() > MAX_PIECES {
            let (obstacle, helpful) = (Obstacle::Pieces(position.piece_count()), Vec::new());
            return Err(Refusal { obstacle, helpful }.into());
        }
        Ok(match goal {
            Goal::Layers(layers) => self.lacking(position, layers)?,
            Goal::Dtm50 => match Mates(&self.answers).line(position) {
                Ok(_) => Vec::new(),
                Err(Halt::Layers(position, layers)) => self.lacking(&position, layers)?,
                Err(Halt::Job(job)) => vec![job],
                Err(Halt::Failed(error)) => return Err(error.into()),
            },
        })
    }

    /// The stages without which `position` or one of its moves lacks one of `layers`.
    fn lacking(&self, position: &Position, layers: Layers) -> Result<Vec<Job>> {
        let mut wanted = vec![(*position, layers)];
        for (_, after) in position.successors() {
            // The DTZ of a capture or pawn move follows from the outcome.
            let zeroed = match layers.contains(Layer::Dtz) {
                true => layers.without(Layers::DTZ) | Layers::WDL,
                false => layers,
            };
            wanted.push((after, if after.clock() == 0 { zeroed } else { layers }));
            wanted.extend(after.en_passant_captures().map(|taken| (taken, zeroed)));
        }
        let mut jobs = Vec::new();
        for (position, layers) in wanted {
            let value = unless_absent(self.answers.probe(&position, layers))?;
            let known = value.map_or(Layers::NONE, |value| value.layers());
            let (stage, mut lacking) = (StageId::of(&position), layers.without(known));
            if value.is_none() && self.answers.store.deepest(stage, Measure::Dtm).is_some() {
                lacking = lacking | Layers::WDL;
            }
            for measure in lacking.iter().map(|it| Measure::from(it).solved()) {
                let job = Job { stage, measure };
                jobs.extend((!jobs.contains(&job)).then_some(job));
            }
        }
        Ok(jobs)
    }

    /// `None` if it would take more than `seconds`.
    fn plan(
        &self,
        jobs: &[Job],
        seconds: f64,
        names_tables: bool,
    ) -> Result<Option<Plan>, SolveError> {
        if jobs.is_empty() {
            return Ok(Some(Plan::default()));
        }
        let terms = Terms {
            answers: &self.answers,
            installed: &Installed::new(&*self.answers.tables, self.folder.catalog())?,
            settings: &self.settings,
            free_bytes: space::free_bytes(&self.settings.cache).unwrap_or(u64::MAX),
            seconds,
            assumed_pieces: 0,
        };
        match terms.plan(jobs) {
            Ok(plan) => Ok(Some(plan)),
            Err(Stop::Obstacle(obstacle)) => {
                let helpful = match names_tables {
                    true => helpful_tables(terms, jobs),
                    false => Vec::new(),
                };
                Err(Refusal { obstacle, helpful }.into())
            }
            Err(Stop::TooSlow) => Ok(None),
        }
    }

    fn work(
        &self,
        position: &Position,
        goal: Goal,
        mut seconds: f64,
        watch: &Watch,
    ) -> Result<bool, SolveError> {
        let (mut tried, cache) = (Vec::new(), &self.settings.cache);
        let outcome = loop {
            let jobs = self.jobs(position, goal)?;
            let Some(&first) = jobs.first() else {
                break Ok(true);
            };
            let further = further_passes(&jobs).map(cost::core_seconds).sum::<f64>();
            let further = FURTHER_PASSES * cost::seconds_by_the_clock(further);
            let reserved = if tried.is_empty() { further } else { 0.0 };
            let plan = match self.plan(&jobs, seconds - reserved, seconds.is_infinite()) {
                Ok(Some(plan)) => plan,
                other => break other.map(|_| false),
            };
            seconds -= plan.cost.seconds;
            watch.begin_plan(plan.cost.seconds / (plan.cost.seconds + further).max(f64::EPSILON));
            let (tables, store) = (&*self.answers.tables, &self.answers.store);
            let done = run(&plan, tables, &self.folder, &self.settings, watch);
            for job in jobs {
                cache::mark_used(&store.path(job.stage, job.measure));
            }
            // The file that was made, or the one that has to be made again.
            let lost = done
                .as_ref()
                .err()
                .and_then(Error::path)
                .map(Path::to_owned);
            let file = lost.unwrap_or_else(|| store.path(first.stage, first.measure));
            let tries = 1 + tried.iter().filter(|&other| *other == file).count();
            tried.push(file);
            match done {
                Err(_) if watch.is_cancelled() => break Err(SolveError::Cancelled),
                Err(error) if !is_lost(&error, cache) => break Err(error.into()),
                _ if tries > MOST_TRIES => {
                    let why = "solved stages keep vanishing from the cache";
                    break Err(Error::unavailable(why).at_path(cache).into());
                }
                _ => {}
            }
        };
        if !tried.is_empty() {
            // The stages may have come out larger than their estimate.
            cache::trim(cache, self.settings.cache_bytes);
        }
        outcome
    }
}

/// Those of `jobs` that are one of several passes.
fn further_passes(jobs: &[Job]) -> impl Iterator<Item = Job> {
    (jobs.iter().copied()).filter(|job| matches!(job.measure, Measure::Clock { .. }))
}

/// The absent tables with the fewest pieces that would make `jobs` fit.
fn helpful_tables(terms: Terms, jobs: &[Job]) -> Vec<Material> {
    // Only Syzygy has seven pieces, and it has no DTM.
    let most_pieces = match jobs.iter().all(|job| job.measure == Measure::Dtz) {
        true => MAX_PIECES,
        false => MAX_GENERATED_PIECES,
    };
    // A plan that fits is small, so going down costs only one that does not.
    let plans = (3..=most_pieces).rev().map_while(|assumed_pieces| {
        let terms = Terms {
            assumed_pieces,
            ..terms
        };
        terms.plan(jobs).ok()
    });
    let assumed = plans.last().map(|plan| plan.assumed);
    let mut helpful = Vec::from_iter(assumed.into_iter().flatten().rev());
    // The smaller ones come with those that lead to them.
    let most_pieces = helpful.first().map(|ending| ending.piece_count());
    helpful.retain(|ending| Some(ending.piece_count()) == most_pieces);
    helpful
}

impl Tablebase for Solver {
    fn probe(&self, position: &Position, layers: Layers) -> Result<Value> {
        self.answers.probe(position, layers)
    }

    fn moves(&self, position: &Position, layers: Layers) -> Result<Vec<RankedMove>> {
        self.answers.moves(position, layers)
    }

    fn mates_within(&self, position: &Position, plies: i32) -> Result<Option<bool>> {
        match unless_absent(self.answers.tables.mates_within(position, plies))?.flatten() {
            None => Ok(self.probe(position, Layers::DTM)?.mates_within(plies)),
            known => Ok(known),
        }
    }

    fn endings(&self) -> Result<Vec<EndingInfo>> {
        self.answers.tables.endings()
    }

    fn statistics(&self, ending: Material) -> Result<Statistics> {
        self.answers.tables.statistics(ending)
    }
}
