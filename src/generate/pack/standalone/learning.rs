//! Fitting a model's priors and weights to some blocks.

use endbase_core::format::Block;
use endbase_core::format::codec::network::{SCORE_PER_BIT, bearing};
use endbase_core::format::codec::standalone::symbol::VOID;
use endbase_core::format::codec::standalone::{PLACES, PRIORS, Respondent, WEIGHT_UNIT};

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
pub(super) struct Changes {
    random: fastrand::Rng,
    /// The pairs that were compared, and those that differed.
    counts: [[[f64; 2]; PRIORS]; 2],
}

impl Changes {
    pub fn new() -> Self {
        Self {
            random: fastrand::Rng::with_seed(2),
            counts: [[[2.0; 2]; PRIORS]; 2],
        }
    }

    pub fn count(&mut self, symbols: &Block) {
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

    pub fn priors(&self) -> [[u8; PRIORS]; 2] {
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

/// Adagrad on the logistic loss, one question at a time.
pub(super) struct Learner {
    /// The weights in use, which is a power of two.
    count: usize,
    weights: Box<[f32; PLACES]>,
    /// The sum of each weight's squared errors.
    squares: Box<[f32; PLACES]>,
    random: fastrand::Rng,
}

impl Learner {
    pub fn new(count: usize) -> Self {
        let filled = |value| vec![value; PLACES].try_into().expect("the length fits");
        Self {
            count,
            weights: filled(0.0),
            squares: filled(FIRST_SQUARES),
            random: fastrand::Rng::with_seed(4),
        }
    }

    pub fn weights(&self) -> Vec<i8> {
        self.weights[..self.count]
            .iter()
            .map(|it| it.round() as i8)
            .collect()
    }

    #[inline(always)]
    fn learn<const N: usize>(&mut self, places: &[u16; N], yes: bool) {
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
        if miss < LEAST_ERROR * self.random.f32() {
            return;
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
    }
}

/// A [`Learner`] with the symbols of one block.
pub(super) struct Lesson<'a> {
    pub learner: &'a mut Learner,
    pub truth: &'a Block,
}

impl Respondent for Lesson<'_> {
    #[inline(always)]
    fn answer<const N: usize>(
        &mut self,
        places: &[u16; N],
        holds: impl FnOnce(&Block) -> bool,
    ) -> bool {
        let yes = holds(self.truth);
        self.learner.learn(places, yes);
        yes
    }
}
