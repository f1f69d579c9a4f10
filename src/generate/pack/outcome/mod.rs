//! Writing a WDL stream as a network and its exceptions.

mod pages;
mod regional;
mod ribbon;

use endbase_core::chess::{squares_of, squares_where};
use endbase_core::format::codec::Codec;
use endbase_core::format::codec::network::{OUTPUTS, Scores};
use endbase_core::format::codec::outcome::{Model, OUTCOMES, Ranking};
use endbase_core::format::{Block, PAGE_BYTES};
use endbase_core::index::{BLOCK_CELLS, LeadPawn, REGIONS, Squares};
use endbase_core::{Layer, Result};
pub(super) use regional::Regional;

use super::encoder::{Allowance, Encoder, MEASURED_BLOCKS};
use super::memo::Memo;
use super::sample::{Sample, Sampled, Total, View};
use super::train::{self, Course, Example, Sieve, Teacher, odds};
use super::{ANY, Effort, EncodedStream, Packing, StreamBuilder};

/// The cells that hold a value, as [`endbase_core::index::Layout::live_cells`] gives cells.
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

#[derive(Clone, Copy)]
pub(super) struct Outcomes<'a> {
    view: View<'a>,
    /// The pawn that picks the network, if there is one for each region.
    lead: Option<LeadPawn>,
}

/// A stream's only network, or those of its regions.
struct Judges<'a> {
    outcomes: Outcomes<'a>,
    networks: &'a [u8],
}

impl Judges<'_> {
    fn rank_block(&self, block: u64, wanted: &[u64; 64], rankings: &mut [Ranking; BLOCK_CELLS]) {
        let outer = self.outcomes.view.layout.outer_squares(block);
        let network = self.outcomes.lead.map_or(self.networks, |lead| {
            let len = self.networks.len() / REGIONS;
            &self.networks[len * lead.region(&outer)..][..len]
        });
        self.outcomes
            .model(network)
            .rank_block(&outer, wanted, rankings);
    }
}

impl<'a> Outcomes<'a> {
    pub fn new(view: View<'a>) -> Self {
        Self { view, lead: None }
    }

    fn model<'b>(&self, network: &'b [u8]) -> Model<'b> {
        let pieces = self.view.layout.pieces().len();
        let model = match self.lead {
            None => Model::parse(network, pieces, 0),
            Some(lead) => Model::of_region(network, pieces, lead),
        };
        model.expect("a model of our own")
    }
}

impl Teacher for Outcomes<'_> {
    type Example = Labelled;

    const LEARNING_COST: f64 = 8.0;
    const MOST_THINNING: u32 = 3;

    fn gather(&self, model: &[u8], block: &Sampled, sieve: &mut Sieve<Labelled>) {
        let (layout, values) = (&self.view.layout, &block.values);
        let (outer, mut stored) = (layout.outer_squares(block.number), stored_cells(values));
        stored
            .iter_mut()
            .zip(sieve.pick_cells())
            .for_each(|(stored, picked)| *stored &= picked);
        let mut rankings = [Ranking::default(); BLOCK_CELLS];
        let model = self.model(model);
        model.rank_block(&outer, &stored, &mut rankings);
        for (line, &columns) in stored.iter().enumerate() {
            for cell in squares_of(columns).map(|column| 64 * line + usize::from(column)) {
                let (outcome, ranking) = (values[cell], rankings[cell]);
                let confidence = ranking.margin(0) * u32::from(outcome == ranking.outcome(0));
                sieve.offer(confidence, |weight| Labelled {
                    squares: model.seen(layout.with_inner(outer, cell)),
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
            pace: 5.7e3,
            // An LZ4 probe expands a whole block.
            worth: 2 * PAGE_BYTES as u64,
        }
    }

    fn train(&self, course: &Course, packing: &Packing) -> Result<Vec<u8>> {
        let counts = self.view.cells.depths().0[self.view.side as usize].outcomes();
        let most = counts.iter().fold(1, |most, &count| count.max(most));
        let biases = std::array::from_fn(|outcome| {
            let count = counts.get(outcome).filter(|&&count| count > 0)?;
            Some(-((most / count).ilog2() as f32) / 2.0)
        });
        let (sample, first) = (
            course.sample(&self.view)?,
            train::untrained(course.shape, biases),
        );
        Ok(train::train(
            self,
            &sample,
            course,
            &first,
            packing.progress,
        ))
    }

    fn encode(&self, networks: &[u8], packing: &Packing) -> Result<Option<EncodedStream>> {
        let (view @ View { side, layout, .. }, outcomes) = (self.view, *self);
        let codec = self.lead.map_or(Codec::Outcome, |_| Codec::Regional);
        let mut builder = StreamBuilder::new(Layer::Wdl, side, codec, layout, packing.scratch)?;
        let memo = Memo::new(packing, &view, ("pages", networks));
        let entries = pages::write(&Judges { outcomes, networks }, &memo, &mut builder, packing)?;
        builder.finish(&[networks, &entries].concat()).map(Some)
    }

    fn sampled_bytes(&self, networks: &[u8]) -> Result<Total> {
        let outcomes = *self;
        let judges = Judges { outcomes, networks };
        let bytes = |it: &Sampled| pages::expected_bytes(&judges, it.number, &it.values);
        Ok(Sample::take(&self.view, MEASURED_BLOCKS)?.total(bytes))
    }
}
