//! Writing a WDL stream as a network and its exceptions.

mod pages;
mod ribbon;

use super::memo::Memo;
use super::sample::{Sample, View};
use super::train::{self, Course, Example, Sieve, Teacher, odds};
use super::{ANY, EncodedStream, Job, StreamBuilder};
use crate::chess::squares_of;
use crate::format::Block;
use crate::format::codec::Codec;
use crate::format::codec::network::{OUTPUTS, Scores};
use crate::format::codec::outcome::{Model, OUTCOMES, Ranking};
use crate::index::{BLOCK_CELLS, Layout, Squares};
use crate::{Layer, Result};

/// The cells that hold a value, as [`Layout::live_cells`] gives cells.
fn stored_cells(values: &Block) -> [u64; 64] {
    let lines = values.as_chunks::<64>().0;
    std::array::from_fn(|line| {
        let cells = lines[line].iter().enumerate();
        cells.fold(0, |stored, (at, &value)| {
            stored | u64::from(value != ANY) << at
        })
    })
}

struct Labelled {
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

struct Outcomes(Layout);

impl Outcomes {
    fn model<'a>(&self, network: &'a [u8]) -> Model<'a> {
        Model::parse(network, self.0.pieces().len(), 0).expect("a model of our own")
    }
}

impl Teacher for Outcomes {
    type Example = Labelled;

    const LEARNING_COST: f64 = 8.0;
    const MOST_THINNING: u32 = 3;

    fn gather(&self, model: &[u8], block: u64, values: &Block, sieve: &mut Sieve<Labelled>) {
        let (outer, mut stored) = (self.0.outer_squares(block), stored_cells(values));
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
                    squares: self.0.with_inner(outer, cell),
                    outcome,
                    weight,
                });
            }
        }
    }
}

pub(super) fn train(view: &View, sample: &Sample, course: &Course, job: &Job) -> Vec<u8> {
    let counts = view.cells.depths().0[view.side as usize].outcomes();
    let most = counts.iter().fold(1, |most, &count| count.max(most));
    let biases = std::array::from_fn(|outcome| {
        let count = counts.get(outcome).filter(|&&count| count > 0)?;
        Some(-((most / count).ilog2() as f32) / 2.0)
    });
    train::train(
        &Outcomes(view.layout),
        sample,
        course,
        &[],
        biases,
        job.progress,
    )
}

pub(super) fn encode(view: &View, network: &[u8], job: &Job) -> Result<EncodedStream> {
    let mut builder = StreamBuilder::new(
        Layer::Wdl,
        view.side,
        Codec::Outcome,
        view.layout,
        job.scratch,
    )?;
    let entries = pages::write(
        view,
        &Outcomes(view.layout).model(network),
        &Memo::new(job, view, ("pages", network)),
        &mut builder,
        job,
    )?;
    builder.finish(&[network, &entries].concat())
}

/// The bytes of all pages, judged by `sample`.
pub(super) fn sampled_bytes(view: &View, network: &[u8], sample: &Sample) -> f64 {
    let model = Outcomes(view.layout).model(network);
    sample.total(|block, values| pages::expected_bytes(view, &model, block, values))
}
