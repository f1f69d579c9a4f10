//! The stages that have to be solved, in an order in which they can be.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use endbase_core::{CLOCK_LIMIT, Layer, Material};

use super::answers::Answers;
use super::cost::{self, Cost};
use super::installed::Installed;
use super::refusal::Obstacle;
use super::settings::Settings;
use crate::solve::single::{Job, MOST_FREE_PIECES, Measure, Origin, Origins, StageId};

/// Of a reach that is too large, only so many stages are counted.
const COUNTED_STAGES: usize = 1_000;
/// The most that decoded blocks of the tables take.
const BLOCK_BYTES: u64 = 850 << 20;

pub(super) struct Step {
    pub job: Job,
    /// It needs only steps of earlier rounds.
    pub round: u32,
    pub core_seconds: f64,
}

#[derive(Default)]
pub(super) struct Plan {
    pub steps: Vec<Step>,
    pub origins: Origins,
    pub cost: Cost,
    /// The files in the cache that it reads.
    pub kept: Vec<PathBuf>,
    /// The memory for scores of solved stages, and for decoded blocks of tables.
    pub score_bytes: u64,
    pub block_bytes: u64,
    /// The absent endings that it takes for installed.
    pub assumed: BTreeSet<Material>,
}

/// Why planning ended.
pub(super) enum Stop {
    Obstacle(Obstacle),
    TooSlow,
}

/// What a plan has to keep within.
#[derive(Clone, Copy)]
pub(super) struct Terms<'a> {
    pub answers: &'a Answers,
    pub installed: &'a Installed<'a>,
    pub settings: &'a Settings,
    pub free_bytes: u64,
    pub seconds: f64,
    /// Every ending of up to so many pieces is taken for installed.
    pub assumed_pieces: usize,
}

struct Planner<'a> {
    terms: Terms<'a>,
    plan: Plan,
    /// For each job that was met, the first round in which its values are there.
    ready: HashMap<(StageId, Measure), u32>,
    in_tables: HashMap<(Material, Layer), Option<Origin>>,
    kept_bytes: u64,
}

impl Terms<'_> {
    /// `jobs` are wanted because the tables do not answer.
    pub fn plan(self, jobs: &[Job]) -> Result<Plan, Stop> {
        let mut planner = Planner {
            terms: self,
            plan: Plan::default(),
            ready: HashMap::new(),
            in_tables: HashMap::new(),
            kept_bytes: 0,
        };
        for &job in jobs {
            if !planner.assumes(job.stage, job.measure) {
                planner.add(job)?;
            }
        }
        planner.check_disk()?;
        let mut plan = planner.plan;
        plan.steps.sort_by_key(|step| (step.round, step.job.stage));
        let spare = self.settings.memory.saturating_sub(plan.cost.memory);
        plan.block_bytes = plan.block_bytes.min(BLOCK_BYTES).min(spare);
        plan.cost.memory += plan.block_bytes;
        Ok(plan)
    }
}

fn layer_of(measure: Measure) -> Option<Layer> {
    (Layer::ALL.into_iter()).find(|&layer| Measure::from(layer) == measure)
}

impl Planner<'_> {
    fn assumes(&mut self, stage: StageId, measure: Measure) -> bool {
        let is_assumed =
            stage.castling.is_empty() && stage.material.piece_count() <= self.terms.assumed_pieces;
        let layer = layer_of(measure).filter(|_| is_assumed);
        if layer.is_some_and(|layer| !self.terms.installed.has(stage.material, layer)) {
            self.plan.assumed.insert(stage.material);
        }
        layer.is_some()
    }

    /// Whether the stage is known to have no mate that the fifty-move rule could delay at clock 0.
    fn is_shallow(&self, stage: StageId) -> bool {
        let Answers { store, tables, .. } = self.terms.answers;
        let in_tables = || {
            let depths = tables.statistics(stage.material).ok()?.dtm?.0;
            let levels = depths
                .iter()
                .flat_map(|it| [it.wins.len(), it.losses.len()]);
            Some(levels.max()?.saturating_sub(1)).filter(|_| stage.castling.is_empty())
        };
        let deepest = store.deepest(stage, Measure::Dtm).map(usize::from);
        (deepest.or_else(in_tables)).is_some_and(|plies| plies <= CLOCK_LIMIT as usize)
    }

    fn origin(&mut self, stage: StageId, wanted: Measure) -> Origin {
        if let Some(&origin) = self.plan.origins.get(&(stage, wanted)) {
            return origin;
        }
        let origin = match (wanted, layer_of(wanted)) {
            (Measure::Dtm50 { .. }, _) if self.is_shallow(stage) => {
                self.origin(stage, Measure::Dtm)
            }
            (_, Some(layer)) if self.assumes(stage, wanted) => Origin::Blocks(layer),
            (_, Some(layer)) if stage.castling.is_empty() => {
                let (ending, installed) = (stage.material, self.terms.installed);
                let known = self.in_tables.entry((ending, layer));
                let in_tables = known.or_insert_with(|| installed.origin(ending, layer));
                in_tables.unwrap_or(Origin::Solved(wanted.solved()))
            }
            _ => Origin::Solved(wanted.solved()),
        };
        self.plan.origins.insert((stage, wanted), origin);
        origin
    }

    /// Adds `job` and what it needs, unless it is solved. Returns the first round after it.
    fn add(&mut self, job: Job) -> Result<u32, Stop> {
        let Job { stage, measure } = job;
        if let Some(&round) = self.ready.get(&(stage, measure)) {
            return Ok(round);
        }
        let path = self.terms.answers.store.path(stage, measure);
        let ready = match path.metadata() {
            Ok(metadata) => {
                self.kept_bytes += metadata.len();
                self.plan.cost.kept_stages += 1;
                self.plan.kept.push(path);
                0
            }
            Err(_) => self.add_step(job)? + 1,
        };
        self.ready.insert((stage, measure), ready);
        Ok(ready)
    }

    fn add_step(&mut self, job: Job) -> Result<u32, Stop> {
        let Job { stage, measure } = job;
        if stage.free_count() > MOST_FREE_PIECES {
            return Err(Stop::Obstacle(Obstacle::Pawnless(stage.material)));
        }
        let ways = stage.ways();
        let slice_cells = ways.keys().map(|way| way.to.slice_cells()).max();
        self.count(job, cost::score_bytes(slice_cells.unwrap_or(0)))?;
        let (mut round, mut core_seconds) = (0, cost::core_seconds(job));
        self.spend(core_seconds)?;
        // The largest come first, so that what does not fit is soon met.
        for (way, share) in ways.into_iter().rev() {
            for pass in
                (measure.passes().into_iter()).filter(|_| way.to.material != Material::KINGS)
            {
                let origin = self.origin(way.to, pass.after(way.is_zeroing));
                let lookups = share * stage.cells() as f64;
                match origin {
                    Origin::Solved(measure) => {
                        let stage = way.to;
                        round = round.max(self.add(Job { stage, measure })?);
                    }
                    Origin::Blocks(_) => {
                        self.plan.block_bytes += 3 * cost::touched_cells(way.to, lookups)
                    }
                    Origin::Probes(_) => {}
                }
                let seconds = cost::lookup_seconds(self.terms.installed, way.to, origin, lookups);
                core_seconds += seconds;
                self.spend(seconds)?;
            }
        }
        self.plan.steps.push(Step {
            job,
            round,
            core_seconds,
        });
        Ok(round)
    }

    fn spend(&mut self, core_seconds: f64) -> Result<(), Stop> {
        self.plan.cost.seconds += cost::seconds_by_the_clock(core_seconds);
        match self.plan.cost.seconds > self.terms.seconds {
            true => Err(Stop::TooSlow),
            false => Ok(()),
        }
    }

    /// Counts the job's memory and disk.
    fn count(&mut self, job: Job, score_bytes: u64) -> Result<(), Stop> {
        let (needed, limit) = (cost::memory(job) + score_bytes, self.terms.settings.memory);
        if needed > limit {
            let ending = job.stage.material;
            return Err(Stop::Obstacle(Obstacle::Memory {
                ending,
                needed,
                limit,
            }));
        }
        self.plan.score_bytes = self.plan.score_bytes.max(score_bytes);
        let cost = &mut self.plan.cost;
        cost.stages += 1;
        cost.cells += job.stage.cells();
        cost.memory = cost.memory.max(needed);
        // A journal stays until its stage's file is whole.
        cost.disk += cost::file_bytes(job) * (1 + u64::from(job.has_journal()));
        match cost.stages > COUNTED_STAGES {
            true => self.check_disk(),
            false => Ok(()),
        }
    }

    fn check_disk(&self) -> Result<(), Stop> {
        let (limit, free) = (self.terms.settings.cache_bytes, self.terms.free_bytes);
        let added = self.plan.cost.disk;
        Err(Stop::Obstacle(match self.kept_bytes + added {
            _ if added == 0 => return Ok(()),
            needed if needed > limit => Obstacle::Cache { needed, limit },
            _ if added > free => Obstacle::Space {
                needed: added,
                free,
            },
            _ => return Ok(()),
        }))
    }
}
