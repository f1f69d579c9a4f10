//! Floating-point weights of the layers after the rows, and the Adam optimiser's step.

/// The constants of one step.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub rate: f32,
    /// How much of the running mean square the new gradient replaces.
    pub renewal: f32,
}

impl Step {
    /// Renews a weight's mean `square`, and gives the factor for its gradient. A few percent do
    /// not matter here, so the root comes from the bits, alike on every processor.
    #[inline(always)]
    pub fn scale(self, square: &mut f32, gradient: f32) -> f32 {
        // The tiny term keeps idle weights clear of subnormal numbers, which are slow.
        *square += self.renewal * (gradient * gradient - *square) + 1e-10;
        self.rate * f32::from_bits(0x5f37_59df - (square.to_bits() >> 1))
    }
}

/// Unlike `clamp`, it is two instructions.
#[inline(always)]
pub(super) fn within(limit: f32, value: f32) -> f32 {
    let value = if value < limit { value } else { limit };
    if value > -limit { value } else { -limit }
}

/// The low 16 bits of the integer nearest to a small `number`. Unlike a cast, it vectorises.
#[inline(always)]
pub(super) fn round(number: f32) -> i16 {
    (number + 12_582_912.0).to_bits() as i16
}

/// Weights of one kind, with the state of the optimiser.
pub(super) struct Weights {
    pub values: Vec<f32>,
    means: Vec<f32>,
    squares: Vec<f32>,
    limit: f32,
}

impl Weights {
    pub fn new(len: usize, limit: f32, initial: impl FnMut(usize) -> f32) -> Self {
        Self {
            values: (0..len).map(initial).collect(),
            means: vec![0.0; len],
            squares: vec![0.0; len],
            limit,
        }
    }

    #[inline(always)]
    pub fn step(&mut self, gradients: &[f32], step: Step) {
        let (state, limit) = (self.means.iter_mut().zip(&mut self.squares), self.limit);
        for ((value, &gradient), (mean, square)) in self.values.iter_mut().zip(gradients).zip(state)
        {
            *mean += 0.1 * (gradient - *mean) + 1e-20;
            *value = within(limit, *value - *mean * step.scale(square, gradient));
        }
    }
}
