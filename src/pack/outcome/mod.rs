//! Writing a WDL stream as a network and its exceptions.

mod pages;
mod ribbon;

use super::encoder::{Allowance, Encoder};
use super::memo::Memo;
use super::sample::{Sample, Sampled, View};
use super::train::{self, Course, Example, Sieve, Teacher, odds};
use super::{ANY, Effort, EncodedStream, Job, StreamBuilder};
use crate::chess::{squares_of, squares_where};
use crate::format::codec::Codec;
use crate::format::codec::network::{OUTPUTS, Scores};
use crate::format::codec::outcome::{Model, OUTCOMES, Ranking};
use crate::format::{Block, PAGE_BYTES};
use crate::index::{BLOCK_CELLS, Squares};
use crate::{Layer, Result};

/// The cells that hold a value, as [`crate::index::Layout::live_cells`] gives cells.
fn stored_cells(values: &Block) -> [u64; 64] {
    let lines = values.as_chunks::<64>().0;
    std::array::from_fn(|line| squares_where(&lines[line], |value| value != ANY))
}

pub(super) struct Labelled {
    squares: Squares,
    outcome: u16,
    weight: f32,
}

impl Example for Labelled {
    #[inline(always)]
    fn squares(&self) -> &Squares {
        &self.squares
    }

    #[inline(always)]
    fn context(&self) -> &[u16] {
        &[0]
    }

    #[inline(always)]
    fn errors(&self, scores: &Scores) -> [f32; OUTPUTS] {
        let top = scores[..OUTCOMES]
            .iter()
            .fold(i32::MIN, |top, &score| top.max(score));
        let mut errors = [0.0; OUTPUTS];
        for (error, &score) in errors[..OUTCOMES].iter_mut().zip(scores) {
            *error = odds(score - top);
        }
        let scale = self.weight / errors[..OUTCOMES].iter().sum::<f32>();
        for (outcome, error) in (0..).zip(&mut errors) {
            *error = *error * scale
                - if outcome == self.outcome {
                    self.weight
                } else {
                    0.0
                };
        }
        errors
    }
}

pub(super) struct Outcomes<'a>(pub View<'a>);

impl Outcomes<'_> {
    fn model<'a>(&self, network: &'a [u8]) -> Model<'a> {
        Model::parse(network, self.0.layout.pieces().len(), 0).expect("a model of our own")
    }
}

impl Teacher for Outcomes<'_> {
    type Example = Labelled;

    const LEARNING_COST: f64 = 8.0;
    const MOST_THINNING: u32 = 3;

    fn gather(&self, model: &[u8], block: &Sampled, sieve: &mut Sieve<Labelled>) {
        let (layout, values) = (&self.0.layout, &block.values);
        let (outer, mut stored) = (layout.outer_squares(block.number), stored_cells(values));
        stored
            .iter_mut()
            .zip(sieve.pick_cells())
            .for_each(|(stored, picked)| *stored &= picked);
        let mut rankings = [Ranking::default(); BLOCK_CELLS];
        self.model(model).rank_block(&outer, &stored, &mut rankings);
        for (line, &columns) in stored.iter().enumerate() {
            for cell in squares_of(columns).map(|column| 64 * line + usize::from(column)) {
                let (outcome, ranking) = (values[cell], rankings[cell]);
                let confidence = ranking.margin(0) * u32::from(outcome == ranking.outcome(0));
                sieve.offer(confidence, |weight| Labelled {
                    squares: layout.with_inner(outer, cell),
                    outcome,
                    weight,
                });
            }
        }
    }
}

impl Encoder for Outcomes<'_> {
    fn allowance(&self, _: Effort) -> Allowance {
        Allowance {
            context_rows: 1,
            // A probe pays for every unit, and its speed comes before size.
            widest: 64,
            model_share: 0.15,
            pace: 5e3,
            // An LZ4 probe expands a whole block.
            worth: 2 * PAGE_BYTES as u64,
        }
    }

    fn train(&self, sample: &Sample, course: &Course, job: &Job) -> Vec<u8> {
        let counts = self.0.cells.depths().0[self.0.side as usize].outcomes();
        let most = counts.iter().fold(1, |most, &count| count.max(most));
        let biases = std::array::from_fn(|outcome| {
            let count = counts.get(outcome).filter(|&&count| count > 0)?;
            Some(-((most / count).ilog2() as f32) / 2.0)
        });
        train::train(self, sample, course, &[], biases, job.progress)
    }

    fn encode(&self, network: &[u8], job: &Job) -> Result<Option<EncodedStream>> {
        let view @ View { side, layout, .. } = self.0;
        let mut builder =
            StreamBuilder::new(Layer::Wdl, side, Codec::Outcome, layout, job.scratch)?;
        let memo = Memo::new(job, &view, ("pages", network));
        let entries = pages::write(&view, &self.model(network), &memo, &mut builder, job)?;
        builder.finish(&[network, &entries].concat()).map(Some)
    }

    fn sampled_bytes(&self, network: &[u8]) -> Result<f64> {
        let (view, model) = (&self.0, self.model(network));
        let bytes = |it: &Sampled| pages::expected_bytes(view, &model, it.number, &it.values);
        Ok(Sample::take(view, 4000)?.total(bytes))
    }
}
