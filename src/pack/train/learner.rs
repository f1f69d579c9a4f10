//! Gradient descent on an integer network.
//!
//! The forward pass is the reader's own, so the loss is the one that the table pays. Gradients
//! move floating-point copies of the weights, which are rounded after each step.

use byteorder::{ByteOrder, LE};
use rayon::prelude::*;

use super::Example;
use super::gradients::{Backward, HIDDEN_ONE, HeadGradients, WEIGHT_ONE, add_scaled};
use super::weights::{Span, Step, Weights};
use crate::format::codec::network::{
    HIDDEN, HIDDEN_BIASES, Network, OUTPUT_BIASES, OUTPUT_SHIFT, OUTPUTS, SCORE_PER_BIT, Shape,
};
use crate::with_kernels;

const OUTPUT_WEIGHT_ONE: f32 = (SCORE_PER_BIT << OUTPUT_SHIFT) as f32 / HIDDEN_ONE;
const BYTE_LIMIT: f32 = 127.0 / WEIGHT_ONE;

/// A step of this many examples is shared among threads. It is cut up in the same way for any number
/// of them, so that sums are rounded alike.
const SHARED_BATCH: usize = 1024;
const SHARD_EXAMPLES: usize = 96;
const SPAN_WEIGHTS: usize = 1 << 14;

/// The low 16 bits of the integer nearest to a small `number`. Unlike a cast, it vectorises.
#[inline(always)]
fn round(number: f32) -> i16 {
    (number + 12_582_912.0).to_bits() as i16
}

#[inline(always)]
fn round_rows(values: &[f32], bytes: &mut [u8]) {
    for (byte, value) in bytes.iter_mut().zip(values) {
        *byte = round(value * WEIGHT_ONE) as u8 ^ 128;
    }
}

#[inline(always)]
fn add_row<const WIDTH: usize>(span: &mut Span, start: usize, gradient: &[f32; WIDTH]) {
    let sums = span.gradients[start..].first_chunk_mut();
    add_scaled(sums.expect("a whole row"), gradient, 1.0);
}

fn backward<'a>(
    model: &'a [u8],
    shape: Shape,
    hidden: &'a Weights,
    outputs: &'a Weights,
) -> Backward<'a> {
    Backward {
        network: (Network::parse(model, shape.pieces).expect("a network of our own")).0,
        hidden: &hidden.values,
        outputs: &outputs.values,
    }
}

/// What one thread's examples say of the rows.
#[derive(Default)]
struct Shard {
    /// For each example, the gradient of each of its rows.
    gradients: Vec<f32>,
    /// For each span, where a row starts in it and where its gradient does.
    uses: Vec<Vec<(u16, u16)>>,
}

pub(super) struct Learner {
    shape: Shape,
    /// The network, then whatever else its model holds.
    model: Vec<u8>,
    start: usize,
    rows: Weights,
    /// By hidden unit, then by unit.
    hidden: Weights,
    hidden_biases: Weights,
    /// By output, then by hidden unit.
    outputs: Weights,
    output_biases: Weights,
    steps: u32,
    shards: Vec<Shard>,
}

impl Learner {
    /// `biases` are the outputs' first scores in bits, or `None` for those that never come true.
    pub fn new(shape: Shape, tail: &[u8], biases: [Option<f32>; OUTPUTS]) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let mut noise = |spread: f32| (2.0 * random.f32() - 1.0) * spread;
        let bytes = [&shape.blank_network(), tail].concat();
        let mut model = Vec::<u8>::with_capacity(bytes.len() + 63);
        let start = model.as_ptr().addr().wrapping_neg() % 64;
        model.resize(start, 0);
        model.extend(bytes);
        let spread = (3.0 / shape.width as f32).sqrt();
        let mut learner = Self {
            shape,
            model,
            start,
            rows: Weights::new(shape.rows_len(), BYTE_LIMIT, || noise(0.1)),
            hidden: Weights::new(HIDDEN * shape.width, BYTE_LIMIT, || noise(spread)),
            hidden_biases: Weights::new(HIDDEN, 30.0, || 0.5),
            outputs: Weights::new(OUTPUTS * HIDDEN, 30.0, || noise(0.5)),
            output_biases: Weights::new(OUTPUTS, 500.0, || 0.0),
            steps: 0,
            shards: Vec::new(),
        };
        let weights = learner.outputs.values.chunks_mut(HIDDEN);
        for ((bias, weights), first) in learner
            .output_biases
            .values
            .iter_mut()
            .zip(weights)
            .zip(biases)
        {
            *bias = first.unwrap_or(-500.0);
            if first.is_none() {
                weights.fill(0.0);
            }
        }
        let rows = &mut learner.model[start + shape.head_len()..];
        round_rows(&learner.rows.values, rows);
        learner.round_head();
        learner
    }

    pub fn model(&self) -> &[u8] {
        &self.model[self.start..]
    }

    /// Takes a step for each `batch` examples, at a rate that moves from `rates[0]` to `rates[1]`.
    pub fn learn(&mut self, examples: &[impl Example], batch: usize, rates: [f32; 2]) {
        let steps = examples.len().div_ceil(batch);
        for (done, examples) in examples
            .chunks(examples.len().div_ceil(steps.max(1)).max(1))
            .enumerate()
        {
            self.steps += 1;
            let rate = rates[0] + (rates[1] - rates[0]) * done as f32 / steps as f32;
            let step = Step {
                rate: rate * (self.steps as f32 / 30.0).min(1.0),
                renewal: (1.0 / self.steps as f32).max(0.002),
            };
            // Rows that overlap would straddle the spans.
            let is_shared = batch >= SHARED_BATCH && self.shape.position_stride == self.shape.width;
            match self.shape.width {
                32 => self.step::<32>(examples, step, is_shared),
                64 => self.step::<64>(examples, step, is_shared),
                _ => self.step::<128>(examples, step, is_shared),
            }
        }
    }

    fn step<const WIDTH: usize>(&mut self, examples: &[impl Example], step: Step, is_shared: bool) {
        let heads = match is_shared {
            true => self.step_rows_together::<WIDTH>(examples, step),
            false => vec![self.step_rows_alone(examples, step)],
        };
        with_kernels!(|_| {
            let mut layers = [
                self.hidden.all(),
                self.hidden_biases.all(),
                self.outputs.all(),
                self.output_biases.all(),
            ];
            for head in &heads {
                layers[0].add_gradients(head.hidden.as_flattened());
                layers[1].add_gradients(&head.hidden_biases);
                layers[2].add_gradients(head.outputs.as_flattened());
                layers[3].add_gradients(&head.output_biases);
            }
            for layer in &mut layers {
                layer.step(step);
            }
            self.round_head();
        });
    }

    fn step_rows_alone<const WIDTH: usize>(
        &mut self,
        examples: &[impl Example],
        step: Step,
    ) -> HeadGradients<WIDTH> {
        let mut span = self.rows.all();
        let backward = backward(
            &self.model[self.start..],
            self.shape,
            &self.hidden,
            &self.outputs,
        );
        let head = backward.run(
            examples,
            #[inline(always)]
            |rows, gradient| {
                for &row in rows {
                    add_row(&mut span, row as usize, gradient);
                }
            },
        );
        let bytes = &mut self.model[self.start + self.shape.head_len()..];
        with_kernels!(|_| {
            span.step(step);
            round_rows(span.values, bytes);
        });
        head
    }

    /// The threads first share the examples, and then the rows.
    fn step_rows_together<const WIDTH: usize>(
        &mut self,
        examples: &[impl Example],
        step: Step,
    ) -> Vec<HeadGradients<WIDTH>> {
        let (len, count) = (
            self.shape.rows_len(),
            examples.len().div_ceil(SHARD_EXAMPLES),
        );
        self.shards.resize_with(count, Shard::default);
        let backward = backward(
            &self.model[self.start..],
            self.shape,
            &self.hidden,
            &self.outputs,
        );
        let shards = examples.par_chunks(SHARD_EXAMPLES).zip(&mut self.shards);
        let heads = shards.map(|(examples, Shard { gradients, uses })| {
            gradients.clear();
            uses.resize_with(len.div_ceil(SPAN_WEIGHTS), Vec::new);
            uses.iter_mut().for_each(Vec::clear);
            backward.run(
                examples,
                #[inline(always)]
                |rows, gradient| {
                    for &row in rows {
                        let (span, at) = (row as usize / SPAN_WEIGHTS, row as usize % SPAN_WEIGHTS);
                        uses[span].push((at as u16, gradients.len() as u16));
                    }
                    gradients.extend_from_slice(gradient);
                },
            )
        });
        let heads = heads.collect();
        let bytes = &mut self.model[self.start + self.shape.head_len()..][..len];
        let mut rest = self.rows.all();
        let spans =
            (bytes.chunks_mut(SPAN_WEIGHTS)).map(|bytes| (rest.split_off(bytes.len()), bytes));
        let spans = Vec::from_iter(spans).into_par_iter().enumerate();
        spans.for_each(|(number, (mut span, bytes))| {
            with_kernels!(|_| {
                for Shard { gradients, uses } in &self.shards {
                    for &(at, from) in &uses[number] {
                        let gradient = gradients[from.into()..].first_chunk::<WIDTH>();
                        add_row(&mut span, at.into(), gradient.expect("a whole gradient"));
                    }
                }
                span.step(step);
                round_rows(span.values, bytes);
            })
        });
        heads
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
    use super::*;
    use crate::format::codec::network::Scores;
    use crate::index::Squares;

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
    fn a_shared_step_moves_the_rows_as_one_thread_does() {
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
        let learnt = |threads, batch: usize, steps| {
            let mut learner = Learner::new(shape, &[], [Some(0.0); OUTPUTS]);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            let learn = |_| learner.learn(&examples, batch, [0.5; 2]);
            pool.unwrap().install(|| (0..steps).for_each(learn));
            learner.rows.values
        };
        assert!(learnt(1, 1000, 1) == learnt(3, SHARED_BATCH, 1));
        assert!(learnt(1, SHARED_BATCH, 9) == learnt(3, SHARED_BATCH, 9));
        assert!(learnt(1, SHARED_BATCH, 9) != learnt(1, SHARED_BATCH, 1));
    }
}
