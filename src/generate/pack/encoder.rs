//! A trained codec, as the writer sees it. A new one is a module beside this, and an arm of
//! `trained::encoder_for`.

use endbase_core::Result;

use super::estimate::SizeEstimate;
use super::sample::Total;
use super::train::Course;
use super::{Effort, EncodedStream, Packing};

pub(super) const MEASURED_BLOCKS: u64 = 40_000;

/// How much a codec spends on its model.
pub(super) struct Allowance {
    pub context_rows: usize,
    /// The most units in its network.
    pub widest: usize,
    /// The part of the stream's guessed size that its model may take.
    pub model_share: f64,
    /// Scales the time of its training.
    pub pace: f64,
    /// It is kept where it is up to this many bytes larger than LZ4.
    pub worth: u64,
}

impl Allowance {
    /// The evaluations to train for, by what a model can save.
    pub fn work(&self, estimate: &SizeEstimate) -> f64 {
        (self.pace * (estimate.bytes + 5e3).powf(0.7)).min(30.0 * estimate.cells + 1e5)
    }
}

/// Writes one stream.
pub(super) trait Encoder {
    fn allowance(&self, effort: Effort) -> Allowance;

    fn train(&self, course: &Course, packing: &Packing) -> Result<Vec<u8>>;

    /// `None` if the values do not suit the codec.
    fn encode(&self, model: &[u8], packing: &Packing) -> Result<Option<EncodedStream>>;

    /// The bytes of all pages and their index, judged by about [`MEASURED_BLOCKS`].
    fn sampled_bytes(&self, model: &[u8]) -> Result<Total>;
}
