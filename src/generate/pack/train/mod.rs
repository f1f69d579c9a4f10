//! Training a network on the cells that it still has something to learn from.
//!
//! Most cells are soon predicted well, and evaluating one is ten times cheaper than learning from
//! it. So each *round* runs the codec over some blocks and keeps a cell with a chance that falls
//! with the network's confidence, weighted to make up for those dropped. The next round is
//! gathered while this one is learnt. Nothing depends on timing or on the number of threads.

mod gradients;
mod learner;
mod rows;
mod weights;

use endbase_core::Result;
use endbase_core::format::codec::network::{OUTPUTS, SCORE_PER_BIT, Scores, Shape};
use endbase_core::index::{BLOCK_CELLS, Squares};
use learner::Learner;
pub(super) use learner::untrained;
use rayon::prelude::*;

use super::sample::{Sample, Sampled, View};

const LEAST_ROUNDS: f64 = 8.0;
const MOST_EXAMPLES: usize = 1_500_000;
const FIRST_RATE: f64 = 0.0035;

/// One evaluation of a network, and what it should have said.
pub(super) trait Example: Send + Sync {
    fn squares(&self) -> &Squares;

    /// The numbers of its context rows.
    fn context(&self) -> &[u16];

    /// The weighted gradient of its code length with respect to each score.
    fn errors(&self, scores: &Scores) -> [f32; OUTPUTS];
}

/// A codec's part in training.
pub(super) trait Teacher: Sync {
    type Example: Example;

    /// How many evaluations take as long as learning from one example.
    const LEARNING_COST: f64;
    /// How often it pays to halve the cells that are taken from a block.
    const MOST_THINNING: u32;

    /// Runs `model` over a block, and offers each evaluation to `sieve`.
    fn gather(&self, model: &[u8], block: &Sampled, sieve: &mut Sieve<Self::Example>);
}

/// Two to the power of a score that is at most 0, near enough.
#[inline(always)]
pub(super) fn odds(score: i32) -> f32 {
    let shift = 23 - SCORE_PER_BIT.ilog2();
    f32::from_bits(
        1f32.to_bits()
            .wrapping_add_signed(score.max(-40 * SCORE_PER_BIT) << shift),
    )
}

/// Picks examples by their importance.
pub(super) struct Sieve<E> {
    kept: Vec<E>,
    offered: u64,
    random: fastrand::Rng,
    /// How often the cells of a block are halved before any is evaluated.
    thinning: u32,
    /// The most that a confident example's chance is halved.
    rarest: u32,
}

impl<E> Sieve<E> {
    /// The cells to evaluate, as a word for each line. A few cells each from many blocks teach
    /// more than all those of a few.
    pub fn pick_cells(&mut self) -> [u64; 64] {
        std::array::from_fn(|_| {
            (0..self.thinning).fold(!0, |picked, _| picked & self.random.u64(..))
        })
    }

    /// `confidence` is by how many bits the right answer led. `make` gets the example's weight.
    #[inline(always)]
    pub fn offer(&mut self, confidence: u32, make: impl FnOnce(f32) -> E) {
        let halvings = confidence.saturating_sub(1).min(self.rarest);
        self.offered += 1;
        if self.random.u64(..).trailing_zeros() >= halvings {
            self.kept.push(make((1 << halvings) as f32));
        }
    }
}

/// A network's size, and how long it is trained.
#[derive(Clone, Copy, Debug)]
pub(super) struct Course {
    pub shape: Shape,
    /// The time to spend, in evaluations.
    pub work: f64,
    /// How many times the default effort's time that is.
    pub patience: f64,
    /// About how many cells the stream has to code.
    pub cells: f64,
    /// The bytes that examples may take.
    pub memory: u64,
    /// Those that a sample takes for each block.
    pub block_memory: f64,
}

impl Course {
    /// As many blocks as it has time and memory for.
    pub fn sample(&self, view: &View) -> Result<Sample> {
        let sweeps = 2.0 * self.work / self.cells.max(1.0);
        let wanted = (sweeps * view.block_count() as f64) as u64;
        let affordable = self.memory as f64 / self.block_memory.max(1024.0);
        Sample::take(view, wanted.min(affordable as u64).max(16))
    }
}

struct Round<E> {
    examples: Vec<E>,
    blocks: usize,
    evaluations: u64,
}

struct Gatherer<'a, T> {
    teacher: &'a T,
    sample: &'a Sample,
    next_block: usize,
}

impl<T: Teacher> Gatherer<'_, T> {
    /// Goes through blocks until it has `most` examples or has done `work`.
    fn round(
        &mut self,
        model: &[u8],
        work: f64,
        most: usize,
        thinning: u32,
        rarest: u32,
    ) -> Round<T::Example> {
        let mut round = Round {
            examples: Vec::new(),
            blocks: 0,
            evaluations: 0,
        };
        let group = (work as usize / BLOCK_CELLS / 64)
            .clamp(1, 32)
            .min(most / BLOCK_CELLS + 1)
            << thinning;
        while round.examples.len() < most && round.work::<T>() < work {
            let sieves = (self.next_block..self.next_block + group)
                .into_par_iter()
                .map(|at| {
                    let random =
                        fastrand::Rng::with_seed((at as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
                    let mut sieve = Sieve {
                        kept: Vec::new(),
                        offered: 0,
                        random,
                        thinning,
                        rarest,
                    };
                    self.teacher
                        .gather(model, &self.sample.block(at), &mut sieve);
                    sieve
                });
            for sieve in sieves.collect::<Vec<_>>() {
                round.examples.extend(sieve.kept);
                round.evaluations += sieve.offered;
            }
            round.blocks += group;
            self.next_block += group;
        }
        fastrand::Rng::with_seed(self.next_block as u64).shuffle(&mut round.examples);
        round
    }
}

impl<E> Round<E> {
    fn work<T: Teacher>(&self) -> f64 {
        const BLOCK_COST: usize = 100;
        (self.evaluations + (self.blocks * BLOCK_COST) as u64) as f64
            + self.examples.len() as f64 * T::LEARNING_COST
    }
}

/// Trains the network that starts the model `first`, and returns that model.
pub(super) fn train<T: Teacher>(
    teacher: &T,
    sample: &Sample,
    course: &Course,
    first: &[u8],
    progress: &(dyn Fn(f64) + Sync),
) -> Vec<u8> {
    let mut learner = Learner::new(first, course.shape.pieces);
    if sample.len() == 0 {
        return learner.model().to_vec();
    }
    let most = (course.memory as usize / 4 / size_of::<T::Example>()).clamp(1 << 12, MOST_EXAMPLES);
    let share = course.work / LEAST_ROUNDS;
    let batch = ((course.work / T::LEARNING_COST).sqrt() / 12.0).clamp(64.0, 1024.0) as usize;
    let rounds_per_sweep = course.cells / share.min(most as f64 * T::LEARNING_COST);
    let thinning = (rounds_per_sweep as u64)
        .max(1)
        .ilog2()
        .min(T::MOST_THINNING);
    let rate = |work: f64| (FIRST_RATE * (1.0 - work / course.work).max(0.0)) as f32;
    let mut gatherer = Gatherer {
        teacher,
        sample,
        next_block: 0,
    };
    // An untrained network finds everything important, so the first round is short and thin.
    let first = gatherer.round(learner.model(), share / 2.0, most, thinning + 1, 0);
    learner.learn(&first.examples, batch, [rate(0.0); 2]);
    let mut done = first.work::<T>();
    drop(first);
    let mut round = gatherer.round(learner.model(), share, most, thinning, 4);
    loop {
        let after = done + round.work::<T>();
        let left = course.work - after;
        let is_last = left < 0.2 * round.work::<T>();
        // Confident cells come to a fraction of those kept, however many they are.
        let kept = round.examples.len().max(1) as u64;
        let rarest = ((round.evaluations / kept).max(1).ilog2() + 3).min(12);
        let model = learner.model().to_vec();
        let rates = [rate(done), if is_last { 0.0 } else { rate(after) }];
        let ((), next) = rayon::join(
            || learner.learn(&round.examples, batch, rates),
            || (!is_last).then(|| gatherer.round(&model, share.min(left), most, thinning, rarest)),
        );
        let Some(next) = next else {
            return learner.model().to_vec();
        };
        progress(after / course.work);
        (round, done) = (next, after);
    }
}
