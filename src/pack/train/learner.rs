//! Gradient descent on an integer network.
//!
//! The forward pass is the reader's own, so the loss is the one that the table pays. Gradients
//! move floating-point copies of the weights, which are rounded after each step.

use byteorder::{ByteOrder, LE};

use super::Example;
use crate::format::codec::network::{
    Activity, HIDDEN, HIDDEN_BIASES, HIDDEN_MAX, HIDDEN_SHIFT, MAX_POSITION_ROWS, Network,
    OUTPUT_BIASES, OUTPUT_SHIFT, OUTPUTS, SCORE_PER_BIT, Shape, UNIT_MAX, UNIT_SHIFT,
};
use crate::with_kernels;

/// The integers that stand for 1.0.
const WEIGHT_ONE: f32 = 64.0;
const UNIT_ONE: f32 = WEIGHT_ONE / (1 << UNIT_SHIFT) as f32;
const HIDDEN_ONE: f32 = UNIT_ONE * WEIGHT_ONE / (1 << HIDDEN_SHIFT) as f32;
const OUTPUT_WEIGHT_ONE: f32 = (SCORE_PER_BIT << OUTPUT_SHIFT) as f32 / HIDDEN_ONE;
const BYTE_LIMIT: f32 = 127.0 / WEIGHT_ONE;

/// Weights of one kind, with the state of the Adam optimiser.
struct Weights {
    values: Vec<f32>,
    gradients: Aligned,
    means: Vec<f32>,
    squares: Vec<f32>,
    limit: f32,
}

/// Numbers that start on a cache line, so that no vector of a row straddles two.
struct Aligned(Vec<f32>, usize);

impl Aligned {
    fn new(len: usize) -> Self {
        let numbers = vec![0.0f32; len + 15];
        let start = numbers.as_ptr().addr().wrapping_neg() % 64 / 4;
        Self(numbers, start)
    }

    #[inline(always)]
    fn get(&mut self) -> &mut [f32] {
        &mut self.0[self.1..]
    }
}

/// The constants of one step of Adam.
#[derive(Clone, Copy)]
struct Step {
    rate: f32,
    /// How much of the running mean square the new gradient replaces.
    renewal: f32,
}

impl Weights {
    fn new(len: usize, limit: f32, initial: impl FnMut() -> f32) -> Self {
        Self {
            values: std::iter::repeat_with(initial).take(len).collect(),
            gradients: Aligned::new(len),
            means: vec![0.0; len],
            squares: vec![0.0; len],
            limit,
        }
    }

    #[inline(always)]
    fn step(&mut self, Step { rate, renewal }: Step) {
        let state = self.means.iter_mut().zip(&mut self.squares);
        let weights = self.values.iter_mut().zip(self.gradients.get());
        let limit = self.limit;
        for ((value, gradient), (mean, square)) in weights.zip(state) {
            // The tiny terms keep idle weights clear of subnormal numbers, which are slow.
            *mean += 0.1 * (*gradient - *mean) + 1e-20;
            *square += renewal * (*gradient * *gradient - *square) + 1e-20;
            let moved = *value - rate * *mean / (square.sqrt() + 1e-4);
            let moved = if moved < limit { moved } else { limit };
            *value = if moved > -limit { moved } else { -limit };
            *gradient = 0.0;
        }
    }
}

/// The low 16 bits of the integer nearest to a small `number`. Unlike a cast, it vectorises.
#[inline(always)]
fn round(number: f32) -> i16 {
    (number + 12_582_912.0).to_bits() as i16
}

#[inline(always)]
fn add_scaled<const N: usize>(sums: &mut [f32; N], terms: &[f32; N], factor: f32) {
    for at in 0..N {
        sums[at] += factor * terms[at];
    }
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
        learner.round_weights();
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
            match self.shape.width {
                32 => self.add_gradients::<32>(examples),
                64 => self.add_gradients::<64>(examples),
                _ => self.add_gradients::<128>(examples),
            }
            self.steps += 1;
            let rate = rates[0] + (rates[1] - rates[0]) * done as f32 / steps as f32;
            let step = Step {
                rate: rate * (self.steps as f32 / 30.0).min(1.0),
                renewal: (1.0 / self.steps as f32).max(0.002),
            };
            with_kernels!(|_| {
                for weights in [
                    &mut self.rows,
                    &mut self.hidden,
                    &mut self.hidden_biases,
                    &mut self.outputs,
                    &mut self.output_biases,
                ] {
                    weights.step(step);
                }
                self.round_weights();
            });
        }
    }

    fn add_gradients<const WIDTH: usize>(&mut self, examples: &[impl Example]) {
        let shape = self.shape;
        let (network, _) =
            Network::parse(&self.model[self.start..], shape.pieces).expect("a network of our own");
        let hidden_weights = self.hidden.values.as_chunks::<WIDTH>().0;
        let hidden_gradients = self.hidden.gradients.get().as_chunks_mut::<WIDTH>().0;
        let output_weights = self.outputs.values.as_chunks::<HIDDEN>().0;
        let output_gradients = self.outputs.gradients.get().as_chunks_mut::<HIDDEN>().0;
        let hidden_biases = &mut self
            .hidden_biases
            .gradients
            .get()
            .as_chunks_mut::<HIDDEN>()
            .0[0];
        let output_biases = &mut self
            .output_biases
            .gradients
            .get()
            .as_chunks_mut::<OUTPUTS>()
            .0[0];
        let row_gradients = self.rows.gradients.get();
        let mut rows = [0; MAX_POSITION_ROWS + 32];
        let mut activity = Activity::NONE;
        with_kernels!(|kernels| {
            for example in examples {
                let count = network.position_rows(
                    kernels,
                    shape.pieces,
                    example.squares(),
                    rows.first_chunk_mut().expect("room"),
                );
                for (row, &number) in rows[count..].iter_mut().zip(example.context()) {
                    *row = shape.context_row(number.into());
                }
                let rows = &rows[..count + example.context().len()];
                let errors = example.errors(&network.trace(kernels, &[], rows, &mut activity));

                let mut hidden = [0.0; HIDDEN];
                let mut open = 0u32;
                for (at, (value, &level)) in hidden.iter_mut().zip(&activity.hidden).enumerate() {
                    *value = f32::from(level) / HIDDEN_ONE;
                    open |= u32::from((level > 0) & (level < HIDDEN_MAX)) << at;
                }
                let mut hidden_errors = [0.0; HIDDEN];
                add_scaled(output_biases, &errors, 1.0);
                for (output, &error) in errors.iter().enumerate() {
                    add_scaled(&mut hidden_errors, &output_weights[output], error);
                    add_scaled(&mut output_gradients[output], &hidden, error);
                }

                let (mut units, mut unit_errors) = ([0.0; WIDTH], [0.0; WIDTH]);
                for (value, &level) in units.iter_mut().zip(&activity.units) {
                    *value = f32::from(level) / UNIT_ONE;
                }
                while open != 0 {
                    let at = open.trailing_zeros() as usize % HIDDEN;
                    open &= open - 1;
                    hidden_biases[at] += hidden_errors[at];
                    add_scaled(&mut unit_errors, &hidden_weights[at], hidden_errors[at]);
                    add_scaled(&mut hidden_gradients[at], &units, hidden_errors[at]);
                }
                for (error, &value) in unit_errors.iter_mut().zip(&units) {
                    let open = (value > 0.0) & (value < f32::from(UNIT_MAX) / UNIT_ONE);
                    *error = if open { *error } else { 0.0 };
                }
                for &row in rows {
                    let gradients = row_gradients[row as usize..].first_chunk_mut();
                    add_scaled(gradients.expect("a whole row"), &unit_errors, 1.0);
                }
            }
        });
    }

    #[inline(always)]
    fn round_weights(&mut self) {
        let (head, rows) = self.model[self.start..].split_at_mut(self.shape.head_len());
        for (byte, value) in rows.iter_mut().zip(&self.rows.values) {
            *byte = round(value * WEIGHT_ONE) as u8 ^ 128;
        }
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
