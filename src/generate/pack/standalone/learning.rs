//! Fitting a model's priors and weights to some blocks.

use endbase_core::format::Block;
use endbase_core::format::codec::network::{SCORE_PER_BIT, bearing};
use endbase_core::format::codec::standalone::symbol::VOID;
use endbase_core::format::codec::standalone::{Model, PLACES, PRIORS, Respondent, WEIGHT_UNIT};
use endbase_core::with_kernels;

use super::symbols::Truth;
use crate::pack::sample::View;
use crate::pack::train::odds;

/// The standing penalty of a bearing that changes the symbol as often as the average, over one
/// that never does.
const PRIOR_SCALE: f64 = 64.0;
/// About the size of a weight's first step, in its units.
const RATE: f32 = 0.14 * 1.44 * (SCORE_PER_BIT / WEIGHT_UNIT) as f32;
/// Keeps the first steps small where their errors are.
const FIRST_SQUARES: f32 = 0.3;
/// A smaller error is learnt only now and then, as if it were this large.
const LEAST_ERROR: f32 = 1.0 / 16.0;

/// How often each bearing changes the symbol, along lines and along columns.
struct Changes {
    random: fastrand::Rng,
    /// The pairs that were compared, and those that differed.
    counts: [[[f64; 2]; PRIORS]; 2],
}

impl Changes {
    fn new() -> Self {
        Self {
            random: fastrand::Rng::with_seed(2),
            counts: [[[2.0; 2]; PRIORS]; 2],
        }
    }

    fn count(&mut self, symbols: &Block) {
        for (counts, [own, other]) in self.counts.iter_mut().zip([[64, 1], [1, 64]]) {
            for _ in 0..1000 {
                let [a, b, across, _] = self.random.u32(..).to_le_bytes().map(|it| it % 64);
                let pair =
                    [a, b].map(|it| symbols[own * usize::from(it) + other * usize::from(across)]);
                if a != b && !pair.contains(&VOID) {
                    let [compared, differed] = &mut counts[bearing(a.min(b), a.max(b))];
                    *compared += 1.0;
                    *differed += f64::from(pair[0] != pair[1]);
                }
            }
        }
    }

    fn priors(&self) -> [[u8; PRIORS]; 2] {
        self.counts.map(|counts| {
            let total = |at: usize| counts.iter().map(|it| it[at]).sum::<f64>();
            let mean = total(1) / total(0);
            let rates = counts.map(|[compared, differed]| differed / compared / mean);
            let least = rates.into_iter().fold(f64::MAX, f64::min);
            // No prior is so high that its square could never lend.
            rates.map(|rate| (PRIOR_SCALE * (rate - least)).min(120.0) as u8)
        })
    }
}

/// What a block cost a model that had not learnt it yet.
#[derive(Default)]
pub(super) struct Toll {
    pub bits: f32,
    pub lookups: u32,
}

/// Adagrad on the logistic loss, one question at a time.
pub(super) struct Learner {
    priors: [[u8; PRIORS]; 2],
    /// The weights in use, which is a power of two.
    count: usize,
    weights: Box<[f32; PLACES]>,
    /// The sum of each weight's squared errors.
    squares: Box<[f32; PLACES]>,
    random: fastrand::Rng,
}

impl Learner {
    /// With `count` weights, and the priors that `blocks` give.
    pub fn new(count: usize, blocks: impl Iterator<Item = Truth>) -> Self {
        let mut changes = Changes::new();
        blocks.for_each(|truth| changes.count(&truth.symbols));
        let filled = |value| vec![value; PLACES].try_into().expect("the length fits");
        Self {
            priors: changes.priors(),
            count,
            weights: filled(0.0),
            squares: filled(FIRST_SQUARES),
            random: fastrand::Rng::with_seed(4),
        }
    }

    pub fn model(&self, chain: u64) -> Vec<u8> {
        let weights = self.weights[..self.count].iter().map(|it| it.round() as i8);
        Model::encode(chain as u8, &self.priors, &Vec::from_iter(weights))
    }

    pub fn learn(&mut self, view: &View, truth: &Truth, before: Option<&Truth>) -> Toll {
        let priors = self.priors;
        let mut lesson = Lesson {
            learner: self,
            truth: &truth.symbols,
            toll: Toll::default(),
        };
        if let Some(frame) = truth.frame(view, before) {
            with_kernels!(|kernels| frame.walk(kernels, &priors, 64, &mut lesson));
        }
        lesson.toll
    }

    /// Gives about the bits that the answer would have cost.
    #[inline(always)]
    fn step<const N: usize>(&mut self, places: &[u16; N], yes: bool) -> f32 {
        let mask = (self.count - 1) as u16;
        let places = places.iter().map(|&at| usize::from(at & mask));
        let (mut weights, mut squares, mut sums) = ([0.0; N], [0.0; N], [0.0; 4]);
        for (at, place) in places.clone().enumerate() {
            weights[at] = self.weights[place];
            sums[at % 4] += weights[at];
        }
        let score = (sums.iter().sum::<f32>() * WEIGHT_UNIT as f32) as i32;
        let unlikely = 1.0 - 1.0 / (1.0 + odds(-score.abs()));
        let miss = if (score >= 0) == yes {
            unlikely
        } else {
            1.0 - unlikely
        };
        // A parabola stands in for the cost of the likely answer, since libraries' logarithms differ.
        let bits = unlikely * (1.4 + 1.2 * unlikely);
        let bits = bits
            + if (score >= 0) == yes {
                0.0
            } else {
                score.abs() as f32 / SCORE_PER_BIT as f32
            };
        if miss < LEAST_ERROR * self.random.f32() {
            return bits;
        }
        let error = miss.max(LEAST_ERROR) * if yes { 1.0 } else { -1.0 };
        for (squares, place) in squares.iter_mut().zip(places.clone()) {
            *squares = self.squares[place] + error * error;
        }
        for (weight, squares) in weights.iter_mut().zip(squares) {
            *weight = (*weight + RATE * error / squares.sqrt()).clamp(-127.0, 127.0);
        }
        for (at, place) in places.enumerate() {
            (self.weights[place], self.squares[place]) = (weights[at], squares[at]);
        }
        bits
    }
}

/// A [`Learner`] with the symbols of one block.
struct Lesson<'a> {
    learner: &'a mut Learner,
    truth: &'a Block,
    toll: Toll,
}

impl Respondent for Lesson<'_> {
    #[inline(always)]
    fn answer<const N: usize>(
        &mut self,
        places: &[u16; N],
        holds: impl FnOnce(&Block) -> bool,
    ) -> bool {
        let yes = holds(self.truth);
        self.toll.bits += self.learner.step(places, yes);
        self.toll.lookups += N as u32;
        yes
    }
}
