//! A stream's weights and priors, and the decoding of a record with them.

use super::matching::PRIORS;
use super::outline::Outline;
use super::questions::Respondent;
use super::walk::Frame;
use crate::format::codec::guessing::coder::Decoder;
use crate::format::codec::guided::MAX_CHAIN;
use crate::format::{Block, Racy};
use crate::{Error, Result, with_kernels};

/// The places that questions can name. A smaller model repeats itself to fill them.
pub const PLACES: usize = 1 << 16;
pub const FEWEST_WEIGHTS: usize = 1 << 8;
/// What one unit of a weight adds to a score.
pub const WEIGHT_UNIT: i32 = 2;

/// The chain's length and the priors.
const HEAD_BYTES: usize = 1 + 2 * PRIORS;

pub struct Model {
    /// The standing penalty of each bearing, for lines and for columns.
    pub priors: [[u8; PRIORS]; 2],
    weights: Box<[u8; PLACES]>,
}

impl Model {
    /// The blocks in a chain. It also checks the model's bytes.
    pub fn chain(bytes: Racy) -> Result<u64> {
        let weights = bytes.len().saturating_sub(HEAD_BYTES);
        if !weights.is_power_of_two() || !(FEWEST_WEIGHTS..=PLACES).contains(&weights) {
            return Err(Error::corrupt("a distance model's parts do not add up"));
        }
        match bytes.u8(0) {
            chain @ 1..=MAX_CHAIN => Ok(chain.into()),
            _ => Err(Error::corrupt("a chain's length is not 1 to 8")),
        }
    }

    pub fn parse(bytes: Racy) -> Result<Self> {
        Self::chain(bytes)?;
        let stored = bytes.skip(HEAD_BYTES);
        let mut weights = Vec::with_capacity(PLACES);
        weights.resize(stored.len(), 0);
        stored.copy_to(&mut weights);
        while weights.len() < PLACES {
            weights.extend_from_within(..);
        }
        Ok(Self {
            priors: [bytes.array(1), bytes.array(1 + PRIORS)],
            weights: weights.try_into().expect("a power of two was doubled"),
        })
    }

    /// The bytes that [`Model::parse`] reads.
    pub fn encode(chain: u8, priors: &[[u8; PRIORS]; 2], weights: &[i8]) -> Vec<u8> {
        let weights = weights.iter().map(|&weight| weight as u8);
        let head = [chain].into_iter().chain(priors.concat());
        head.chain(weights).collect()
    }

    /// The score of "yes" for a question with its weights at `places`.
    #[inline(always)]
    pub fn score(&self, places: &[u16]) -> i32 {
        let weights = places.iter().map(|&at| self.weights[usize::from(at)] as i8);
        WEIGHT_UNIT * weights.map(i32::from).sum::<i32>()
    }

    /// The symbols of at least a block's first `lines` lines, from a record that is not empty.
    pub fn decode(&self, frame: &Frame, record: &[u8], lines: usize) -> (Block, Outline) {
        let mut reading = Reading {
            model: self,
            decoder: Decoder::new(record),
        };
        with_kernels!(|kernels| frame.walk(kernels, &self.priors, lines, &mut reading))
    }
}

struct Reading<'a> {
    model: &'a Model,
    decoder: Decoder<'a>,
}

impl Respondent for Reading<'_> {
    #[inline(always)]
    fn answer<const N: usize>(
        &mut self,
        places: &[u16; N],
        _: impl FnOnce(&Block) -> bool,
    ) -> bool {
        self.decoder.decode(self.model.score(places))
    }
}
