//! Gradient descent on an integer network.
//!
//! The forward pass is the reader's own, so the loss is the one that the table pays. Gradients
//! move floating-point copies of the weights, which are rounded after each step.

use byteorder::{ByteOrder, LE};
use endbase_core::format::codec::network::{
    HIDDEN, HIDDEN_BIASES, Network, OUTPUT_BIASES, OUTPUT_SHIFT, OUTPUTS, SCORE_PER_BIT, Shape,
};
use endbase_core::with_kernels;
use rayon::prelude::*;

use super::Example;
use super::gradients::{BYTE_LIMIT, Backward, Gradient, HIDDEN_ONE, Picks, WEIGHT_ONE};
use super::rows::{Batch, Rows};
use super::weights::{Step, Weights, round};

const OUTPUT_WEIGHT_ONE: f32 = (SCORE_PER_BIT << OUTPUT_SHIFT) as f32 / HIDDEN_ONE;

/// A step of this many examples is shared among threads. It is cut up in the same way for any number
/// of them, so that sums are rounded alike.
const SHARED_BATCH: usize = 768;
const SHARD_EXAMPLES: usize = 128;

/// A network with random weights. `biases` are the outputs' first scores in bits, or `None` for
/// those that never come true.
pub(in crate::pack) fn untrained(shape: Shape, biases: [Option<f32>; OUTPUTS]) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut noise = |spread: f32| (2.0 * random.f32() - 1.0) * spread;
    let mut network = shape.blank_network();
    network[shape.head_len()..].fill_with(|| round(noise(0.1) * WEIGHT_ONE) as u8 ^ 128);
    let mut learner = Learner::new(&network, shape.pieces);
    let spread = (3.0 / shape.width as f32).sqrt();
    learner.hidden.values.fill_with(|| noise(spread));
    learner.hidden_biases.values.fill(0.5);
    for (output, first) in biases.into_iter().enumerate() {
        learner.output_biases.values[output] = first.unwrap_or(-500.0);
        let weights = &mut learner.outputs.values[output * HIDDEN..][..HIDDEN];
        weights.fill_with(|| noise(0.5) * f32::from(first.is_some()));
    }
    learner.round_head();
    learner.model().to_vec()
}

pub(super) struct Learner {
    shape: Shape,
    /// From `start` on, which is on a cache line: the network, then whatever else its model holds.
    model: Vec<u8>,
    start: usize,
    rows: Rows,
    /// By hidden unit, then by unit.
    hidden: Weights,
    hidden_biases: Weights,
    /// By output, then by hidden unit.
    outputs: Weights,
    output_biases: Weights,
    steps: u32,
}

fn network_of(model: &[u8], pieces: usize) -> Network<'_> {
    Network::parse(model, pieces)
        .expect("a network of our own")
        .0
}

impl Learner {
    /// Goes on from `first`, whose network has so many `pieces`.
    pub fn new(first: &[u8], pieces: usize) -> Self {
        let shape = *network_of(first, pieces).shape();
        let mut model = Vec::<u8>::with_capacity(first.len() + 63);
        let start = model.as_ptr().addr().wrapping_neg() % 64;
        model.resize(start, 0);
        model.extend(first);
        let word = |at: usize| f32::from(LE::read_i16(&first[at..]));
        Self {
            shape,
            model,
            start,
            rows: Rows::new(shape, &first[shape.head_len()..]),
            hidden: Weights::new(HIDDEN * shape.width, BYTE_LIMIT, |at| {
                let byte = first[Shape::hidden_weight(at % shape.width, at / shape.width)];
                f32::from(byte as i8) / WEIGHT_ONE
            }),
            hidden_biases: Weights::new(HIDDEN, 30.0, |at| {
                word(HIDDEN_BIASES + 2 * at) / HIDDEN_ONE
            }),
            outputs: Weights::new(OUTPUTS * HIDDEN, 30.0, |at| {
                word(Shape::output_weight(at % HIDDEN, at / HIDDEN)) / OUTPUT_WEIGHT_ONE
            }),
            output_biases: Weights::new(OUTPUTS, 500.0, |at| {
                word(OUTPUT_BIASES + 2 * at) / SCORE_PER_BIT as f32
            }),
            steps: 0,
        }
    }

    pub fn model(&self) -> &[u8] {
        &self.model[self.start..]
    }

    /// Takes a step for each `batch` examples, at a rate that moves from `rates[0]` to `rates[1]`.
    pub fn learn(&mut self, examples: &[impl Example], batch: usize, rates: [f32; 2]) {
        match self.shape.width {
            32 => self.learn_with::<32>(examples, batch, rates),
            64 => self.learn_with::<64>(examples, batch, rates),
            _ => self.learn_with::<128>(examples, batch, rates),
        }
    }

    fn learn_with<const WIDTH: usize>(
        &mut self,
        examples: &[impl Example],
        batch: usize,
        rates: [f32; 2],
    ) {
        let steps = examples.len().div_ceil(batch).max(1);
        let (mut picks, mut gradients) = (vec![[0; _]; batch], vec![Gradient([0.0; WIDTH]); batch]);
        for (done, examples) in examples
            .chunks(examples.len().div_ceil(steps).max(1))
            .enumerate()
        {
            self.steps += 1;
            let rate = rates[0] + (rates[1] - rates[0]) * done as f32 / steps as f32;
            let step = Step {
                rate: rate * (self.steps as f32 / 30.0).min(1.0),
                renewal: (1.0 / self.steps as f32).max(0.002),
            };
            let (picks, gradients) = (
                &mut picks[..examples.len()],
                &mut gradients[..examples.len()],
            );
            self.step(examples, picks, gradients, step, batch >= SHARED_BATCH);
        }
    }

    /// The threads first share the examples, and then the rows.
    fn step<const WIDTH: usize>(
        &mut self,
        examples: &[impl Example],
        picks: &mut [Picks],
        gradients: &mut [Gradient<WIDTH>],
        step: Step,
        is_shared: bool,
    ) {
        let backward = Backward {
            network: network_of(self.model(), self.shape.pieces),
            hidden: &self.hidden.values,
            outputs: &self.outputs.values,
        };
        let mut heads = match is_shared {
            false => vec![backward.run(examples, picks, gradients)],
            true => {
                let shards = (
                    examples.par_chunks(SHARD_EXAMPLES),
                    picks.par_chunks_mut(SHARD_EXAMPLES),
                    gradients.par_chunks_mut(SHARD_EXAMPLES),
                );
                let run = |(examples, picks, gradients)| backward.run(examples, picks, gradients);
                shards.into_par_iter().map(run).collect()
            }
        };
        let batch = Batch {
            picks,
            slots: self.shape.pieces * (self.shape.pieces + 1) / 2 + examples[0].context().len(),
            gradients,
            step,
            is_shared,
        };
        (self.rows).step(
            &batch,
            &mut self.model[self.start + self.shape.head_len()..],
        );
        with_kernels!(|_| {
            let (head, others) = heads.split_first_mut().expect("a shard");
            for other in others {
                head.add(other);
            }
            self.hidden.step(head.hidden.as_flattened(), step);
            self.hidden_biases.step(&head.hidden_biases, step);
            self.outputs.step(head.outputs.as_flattened(), step);
            self.output_biases.step(&head.output_biases, step);
            self.round_head();
        });
    }

    #[inline(always)]
    fn round_head(&mut self) {
        let head = &mut self.model[self.start..][..self.shape.head_len()];
        for (hidden, values) in self.hidden.values.chunks(self.shape.width).enumerate() {
            for (unit, value) in values.iter().enumerate() {
                head[Shape::hidden_weight(unit, hidden)] = round(value * WEIGHT_ONE) as u8;
            }
        }
        let mut put = |at: usize, number: f32| LE::write_i16(&mut head[at..], round(number));
        for (hidden, value) in self.hidden_biases.values.iter().enumerate() {
            put(HIDDEN_BIASES + 2 * hidden, value * HIDDEN_ONE);
        }
        for (at, value) in self.outputs.values.iter().enumerate() {
            put(
                Shape::output_weight(at % HIDDEN, at / HIDDEN),
                value * OUTPUT_WEIGHT_ONE,
            );
        }
        for (output, value) in self.output_biases.values.iter().enumerate() {
            put(OUTPUT_BIASES + 2 * output, value * SCORE_PER_BIT as f32);
        }
    }
}

#[cfg(test)]
mod tests {
    use endbase_core::format::codec::network::Scores;
    use endbase_core::index::Squares;

    use super::*;

    struct Random(Squares, [u16; 2]);

    impl Example for Random {
        fn squares(&self) -> &Squares {
            &self.0
        }

        fn context(&self) -> &[u16] {
            &self.1
        }

        fn errors(&self, scores: &Scores) -> [f32; OUTPUTS] {
            std::array::from_fn(|at| (scores[at] - i32::from(self.0[at % 6])) as f32 / 64.0)
        }
    }

    #[test]
    fn shared_steps_do_not_depend_on_the_number_of_threads() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut example = |_| Random([0; 8].map(|_| random.u8(..64)), [0, random.u16(1..9)]);
        let examples = Vec::from_iter((0..1000).map(&mut example));
        let shape = Shape {
            pieces: 6,
            width: 64,
            position_stride: 64,
            context_stride: 64,
            context_rows: 9,
        };
        let learnt = |threads, steps| {
            let mut learner = Learner::new(&untrained(shape, [Some(0.0); OUTPUTS]), 6);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            let learn = |_| learner.learn(&examples, SHARED_BATCH, [0.5; 2]);
            pool.unwrap().install(|| (0..steps).for_each(learn));
            learner.model().to_vec()
        };
        assert!(learnt(1, 9) == learnt(3, 9));
        assert!(learnt(1, 9) != learnt(1, 1));
    }

    #[test]
    fn a_learner_starts_from_the_very_model_that_it_is_given() {
        let shape = Shape {
            pieces: 4,
            width: 128,
            position_stride: 5,
            context_stride: 7,
            context_rows: 3,
        };
        let model = [&untrained(shape, [Some(-1.5); OUTPUTS])[..], b"tail"].concat();
        let mut learner = Learner::new(&model, 4);
        learner.learn(&[Random([1, 2, 3, 4, 0, 0, 0, 0], [0, 2])], 64, [0.0; 2]);
        assert!(learner.model() == model);
    }
}
