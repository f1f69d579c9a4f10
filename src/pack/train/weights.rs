//! Floating-point weights, and the Adam optimiser's step.

/// Weights of one kind, with the state of the optimiser.
pub(super) struct Weights {
    pub values: Vec<f32>,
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
}

/// The constants of one step.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub rate: f32,
    /// How much of the running mean square the new gradient replaces.
    pub renewal: f32,
}

/// Some neighbouring weights, for one thread to move.
pub(super) struct Span<'a> {
    pub values: &'a mut [f32],
    pub gradients: &'a mut [f32],
    means: &'a mut [f32],
    squares: &'a mut [f32],
    limit: f32,
}

impl Weights {
    pub fn new(len: usize, limit: f32, initial: impl FnMut() -> f32) -> Self {
        Self {
            values: std::iter::repeat_with(initial).take(len).collect(),
            gradients: Aligned::new(len),
            means: vec![0.0; len],
            squares: vec![0.0; len],
            limit,
        }
    }

    #[inline(always)]
    pub fn all(&mut self) -> Span<'_> {
        Span {
            gradients: &mut self.gradients.0[self.gradients.1..][..self.values.len()],
            values: &mut self.values,
            means: &mut self.means,
            squares: &mut self.squares,
            limit: self.limit,
        }
    }
}

impl<'a> Span<'a> {
    /// Takes the first `len` weights off it.
    pub fn split_off(&mut self, len: usize) -> Self {
        let front = |all: &mut &'a mut [f32]| all.split_off_mut(..len).expect("so many weights");
        Self {
            values: front(&mut self.values),
            gradients: front(&mut self.gradients),
            means: front(&mut self.means),
            squares: front(&mut self.squares),
            limit: self.limit,
        }
    }

    #[inline(always)]
    pub fn add_gradients(&mut self, terms: &[f32]) {
        for (gradient, term) in self.gradients.iter_mut().zip(terms) {
            *gradient += term;
        }
    }

    #[inline(always)]
    pub fn step(&mut self, Step { rate, renewal }: Step) {
        let state = self.means.iter_mut().zip(&mut *self.squares);
        let weights = self.values.iter_mut().zip(&mut *self.gradients);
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
