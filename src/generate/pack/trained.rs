//! Packing with a model: how large it is, how long it is trained, and whether it pays.

use endbase_core::format::codec::network::Shape;
use endbase_core::{Layer, Result};

use super::encoder::{Allowance, Encoder};
use super::estimate::SizeEstimate;
use super::guided::Distances;
use super::memo::Memo;
use super::order::{self, Candidate};
use super::outcome::{Outcomes, Regional};
use super::sample::View;
use super::train::Course;
use super::{EncodedStream, Packing, plain};

/// Up to here a model may cost more than it saves, so LZ4 is tried too.
const SMALL_STREAM_BLOCKS: u64 = 2048;

/// Choices to make in the writer's place, for a [`super::Trial`] or a test.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recipe {
    /// The bytes from one row of weights to the next. The width follows from it.
    pub stride: Option<u8>,
    /// The time to train for, in evaluations of the network. That of each region follows from it.
    pub work: Option<f64>,
    /// The blocks in a chain of a distance layer: 1, 2, 4 or 8.
    pub chain: Option<u64>,
    /// Whether DTM is stored at half resolution.
    pub is_halved: bool,
    /// Whether WDL with pawns has a network for each region.
    pub regions: Option<bool>,
}

pub(super) struct Plan<'a> {
    pub view: View<'a>,
    pub encoder: Box<dyn Encoder + 'a>,
    pub course: Course,
}

impl<'a> Plan<'a> {
    /// Both the model's size and its training grow with the bytes that they can save.
    pub fn new(candidate: &Candidate<'a>, recipe: &Recipe, packing: &Packing) -> Option<Self> {
        let (mut view, estimate) = (candidate.view, candidate.estimate?);
        if view.cells.layer() != Layer::Wdl {
            view.chain = (recipe.chain).unwrap_or_else(|| order::chain(&view, packing.effort));
        }
        let encoder = encoder_for(view, &estimate, recipe.regions)?;
        let allowance @ Allowance {
            context_rows,
            widest,
            model_share,
            ..
        } = encoder.allowance(packing.effort);
        let shape = |stride: usize| Shape {
            pieces: view.layout.pieces().len(),
            width: stride.clamp(32, 128).next_power_of_two(),
            position_stride: stride,
            context_stride: stride.max((2 * stride).min(32)),
            context_rows,
        };
        let fits = |shape: &Shape| {
            shape.width <= widest && shape.rows_len() as f64 <= model_share * estimate.bytes
        };
        let largest = [128, 64, 32, 16, 8, 4]
            .map(shape)
            .into_iter()
            .find(fits)
            .unwrap_or(shape(2));
        let usual = allowance.work(&estimate);
        let work = recipe.work.unwrap_or(packing.effort.patience() * usual);
        let course = Course {
            shape: recipe.stride.map_or(largest, |stride| shape(stride.into())),
            work,
            patience: work / usual,
            cells: estimate.cells,
            memory: packing.memory / 2,
            block_memory: estimate.block_memory,
        };
        Some(Self {
            view,
            encoder,
            course,
        })
    }

    pub fn train(&self, packing: &Packing) -> Result<Vec<u8>> {
        self.encoder.train(&self.course, packing)
    }

    fn encode(&self, packing: &Packing) -> Result<Option<EncodedStream>> {
        let train = || packing.part(0.0..0.5, |packing| self.train(packing));
        let model = Memo::new(packing, &self.view, "model").recall((), train)?;
        packing.part(0.5..1.0, |packing| self.encoder.encode(&model, packing))
    }
}

/// Encodes a stream with the codec that suits it best.
pub(super) fn encode(
    candidate: Candidate,
    recipe: &Recipe,
    packing: &Packing,
) -> Result<EncodedStream> {
    let view = candidate.view;
    let plan = Plan::new(&candidate, recipe, packing);
    let worth = plan
        .as_ref()
        .map_or(0, |it| it.encoder.allowance(packing.effort).worth);
    let Some(trained) = plan.map(|plan| plan.encode(packing)).transpose()?.flatten() else {
        return packing.part(1.0..1.0, |packing| plain::encode(&view, packing));
    };
    // A sample can miss all the values of a nearly empty stream, and leave its model untrained.
    let blocks = view.layout.block_count();
    let is_sparse = view.cells.layer() != Layer::Wdl
        && candidate
            .estimate
            .is_some_and(|estimate| estimate.bytes < blocks as f64);
    if (blocks > SMALL_STREAM_BLOCKS && !is_sparse) || recipe.regions == Some(true) {
        return Ok(trained);
    }
    let plain = packing.part(1.0..1.0, |packing| plain::encode(&view, packing))?;
    let pays = trained.stream.file_bytes() < plain.stream.file_bytes() + worth;
    Ok(if pays { trained } else { plain })
}

/// The encoder for `view`, if a model can hold its values. `regions` overrules the choice by size.
fn encoder_for<'a>(
    view: View<'a>,
    estimate: &SizeEstimate,
    regions: Option<bool>,
) -> Option<Box<dyn Encoder + 'a>> {
    let regional = Regional::new(view).filter(|it| regions.unwrap_or(it.pays(estimate)));
    Some(match (view.cells.layer(), regional) {
        (Layer::Wdl, Some(regional)) => Box::new(regional),
        (Layer::Wdl, None) => Box::new(Outcomes::new(view)),
        _ => Box::new(Distances::new(view, estimate)?),
    })
}
