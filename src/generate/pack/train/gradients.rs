//! Going back through the network from an example's errors.

use endbase_core::format::codec::network::{
    Activity, HIDDEN, HIDDEN_MAX, HIDDEN_SHIFT, MAX_POSITION_ROWS, Network, OUTPUTS, UNIT_MAX,
    UNIT_SHIFT,
};
use endbase_core::format::codec::simd::Kernels;
use endbase_core::with_kernels;

use super::Example;

/// The integers that stand for 1.0.
pub(super) const WEIGHT_ONE: f32 = 64.0;
const UNIT_ONE: f32 = WEIGHT_ONE / (1 << UNIT_SHIFT) as f32;
pub(super) const HIDDEN_ONE: f32 = UNIT_ONE * WEIGHT_ONE / (1 << HIDDEN_SHIFT) as f32;
pub(super) const BYTE_LIMIT: f32 = 127.0 / WEIGHT_ONE;

/// The numbers of an example's rows.
pub(super) type Picks = [u16; MAX_POSITION_ROWS + 32];

/// The gradient of each of an example's rows.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Gradient<const WIDTH: usize>(pub [f32; WIDTH]);

/// The sum of some vectors, each times a factor. It goes by as many numbers as registers hold.
#[inline(always)]
pub(super) fn sum_of<'a, const WIDTH: usize>(
    terms: impl Iterator<Item = (&'a [f32; WIDTH], f32)> + Clone,
) -> [f32; WIDTH] {
    let (mut all, held) = ([0.0; WIDTH], WIDTH.min(64));
    for first in (0..WIDTH).step_by(held) {
        let mut sums = [0.0; 64];
        for (terms, factor) in terms.clone() {
            for at in 0..held {
                sums[at] += factor * terms[first + at];
            }
        }
        all[first..][..held].copy_from_slice(&sums[..held]);
    }
    all
}

#[inline(always)]
pub(super) fn add_scaled<const N: usize>(sums: &mut [f32; N], terms: &[f32; N], factor: f32) {
    for at in 0..N {
        sums[at] += factor * terms[at];
    }
}

/// The gradients of the layers after the rows.
#[repr(align(64), C)]
pub(super) struct HeadGradients<const WIDTH: usize> {
    pub hidden: [[f32; WIDTH]; HIDDEN],
    pub hidden_biases: [f32; HIDDEN],
    pub outputs: [[f32; HIDDEN]; OUTPUTS],
    pub output_biases: [f32; OUTPUTS],
}

impl<const WIDTH: usize> HeadGradients<WIDTH> {
    #[inline(always)]
    pub fn add(&mut self, other: &Self) {
        for (sums, terms) in self.hidden.iter_mut().zip(&other.hidden) {
            add_scaled(sums, terms, 1.0);
        }
        for (sums, terms) in self.outputs.iter_mut().zip(&other.outputs) {
            add_scaled(sums, terms, 1.0);
        }
        add_scaled(&mut self.hidden_biases, &other.hidden_biases, 1.0);
        add_scaled(&mut self.output_biases, &other.output_biases, 1.0);
    }
}

/// A network, and the unrounded weights of its later layers.
#[derive(Clone, Copy)]
pub(super) struct Backward<'a> {
    pub network: Network<'a>,
    pub hidden: &'a [f32],
    pub outputs: &'a [f32],
}

impl Backward<'_> {
    /// Sums the head's gradients. It writes each example's rows and their gradient.
    pub fn run<const WIDTH: usize>(
        &self,
        examples: &[impl Example],
        picks: &mut [Picks],
        gradients: &mut [Gradient<WIDTH>],
    ) -> HeadGradients<WIDTH> {
        let (network, shape) = (&self.network, self.network.shape());
        let hidden_weights = self.hidden.as_chunks::<WIDTH>().0;
        let output_weights = self.outputs.as_chunks::<HIDDEN>().0;
        let mut sums = HeadGradients {
            hidden: [[0.0; WIDTH]; HIDDEN],
            hidden_biases: [0.0; HIDDEN],
            outputs: [[0.0; HIDDEN]; OUTPUTS],
            output_biases: [0.0; OUTPUTS],
        };
        let mut rows = [0; MAX_POSITION_ROWS + 32];
        let mut activity = Activity::NONE;
        with_kernels!(|kernels| {
            for ((example, picks), gradient) in examples.iter().zip(picks).zip(gradients) {
                let count = network.position_rows(
                    kernels,
                    shape.pieces,
                    example.squares(),
                    rows.first_chunk_mut().expect("room"),
                );
                let (numbering, mut numbers) = (shape.numbering(), [0; MAX_POSITION_ROWS]);
                kernels.position_rows(&numbering, shape.pieces, example.squares(), &mut numbers);
                for (pick, number) in picks.iter_mut().zip(numbers) {
                    *pick = number as u16;
                }
                let slots = rows[count..].iter_mut().zip(&mut picks[count..]);
                for ((row, pick), &number) in slots.zip(example.context()) {
                    *row = shape.context_row(number.into());
                    *pick = numbering.context_row(number.into()) as u16;
                }
                let rows = &rows[..count + example.context().len()];
                let errors = example.errors(&network.trace(kernels, &[], rows, &mut activity));

                let mut hidden = [0.0; HIDDEN];
                let (mut open, mut open_count) = ([0; HIDDEN], 0);
                for (value, &level) in hidden.iter_mut().zip(&activity.hidden) {
                    *value = f32::from(level) / HIDDEN_ONE;
                }
                for (at, &level) in (0u8..).zip(&activity.hidden) {
                    open[open_count % HIDDEN] = at;
                    open_count += usize::from((level > 0) & (level < HIDDEN_MAX));
                }
                let mut hidden_errors = [0.0; HIDDEN];
                add_scaled(&mut sums.output_biases, &errors, 1.0);
                for (output, &error) in errors.iter().enumerate() {
                    add_scaled(&mut hidden_errors, &output_weights[output], error);
                    add_scaled(&mut sums.outputs[output], &hidden, error);
                }

                let open = || {
                    open[..open_count]
                        .iter()
                        .map(|&at| usize::from(at) % HIDDEN)
                };
                let mut units = [0.0; WIDTH];
                for (value, &level) in units.iter_mut().zip(&activity.units) {
                    *value = f32::from(level) / UNIT_ONE;
                }
                for at in open() {
                    sums.hidden_biases[at] += hidden_errors[at];
                    add_scaled(&mut sums.hidden[at], &units, hidden_errors[at]);
                }
                let errors = sum_of(open().map(|at| (&hidden_weights[at], hidden_errors[at])));
                for at in 0..WIDTH {
                    let is_open = (units[at] > 0.0) & (units[at] < f32::from(UNIT_MAX) / UNIT_ONE);
                    gradient.0[at] = if is_open { errors[at] } else { 0.0 };
                }
            }
        });
        sums
    }
}
