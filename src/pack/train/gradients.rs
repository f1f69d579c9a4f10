//! Going back through the network from an example's errors.

use super::Example;
use crate::format::codec::network::{
    Activity, HIDDEN, HIDDEN_MAX, HIDDEN_SHIFT, MAX_POSITION_ROWS, Network, OUTPUTS, Row, UNIT_MAX,
    UNIT_SHIFT,
};
use crate::with_kernels;

/// The integers that stand for 1.0.
pub(super) const WEIGHT_ONE: f32 = 64.0;
const UNIT_ONE: f32 = WEIGHT_ONE / (1 << UNIT_SHIFT) as f32;
pub(super) const HIDDEN_ONE: f32 = UNIT_ONE * WEIGHT_ONE / (1 << HIDDEN_SHIFT) as f32;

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

/// A network, and the unrounded weights of its later layers.
#[derive(Clone, Copy)]
pub(super) struct Backward<'a> {
    pub network: Network<'a>,
    pub hidden: &'a [f32],
    pub outputs: &'a [f32],
}

impl Backward<'_> {
    /// Sums the head's gradients. `each` gets an example's rows, and the gradient of each of those.
    #[inline(always)]
    pub fn run<const WIDTH: usize>(
        &self,
        examples: &[impl Example],
        mut each: impl FnMut(&[Row], &[f32; WIDTH]),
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
                add_scaled(&mut sums.output_biases, &errors, 1.0);
                for (output, &error) in errors.iter().enumerate() {
                    add_scaled(&mut hidden_errors, &output_weights[output], error);
                    add_scaled(&mut sums.outputs[output], &hidden, error);
                }

                let (mut units, mut unit_errors) = ([0.0; WIDTH], [0.0; WIDTH]);
                for (value, &level) in units.iter_mut().zip(&activity.units) {
                    *value = f32::from(level) / UNIT_ONE;
                }
                while open != 0 {
                    let at = open.trailing_zeros() as usize % HIDDEN;
                    open &= open - 1;
                    sums.hidden_biases[at] += hidden_errors[at];
                    add_scaled(&mut unit_errors, &hidden_weights[at], hidden_errors[at]);
                    add_scaled(&mut sums.hidden[at], &units, hidden_errors[at]);
                }
                for (error, &value) in unit_errors.iter_mut().zip(&units) {
                    let open = (value > 0.0) & (value < f32::from(UNIT_MAX) / UNIT_ONE);
                    *error = if open { *error } else { 0.0 };
                }
                each(rows, &unit_errors);
            }
        });
        sums
    }
}
