//! Packing with a model: how large it is, how long it is trained, and whether it pays.

use super::encoder::{self, Allowance, Encoder};
use super::estimate::Estimate;
use super::memo::Memo;
use super::order::{self, Candidate};
use super::sample::View;
use super::train::Course;
use super::{Cells, EncodedStream, Job, plain};
use crate::format::codec::network::Shape;
use crate::index::Layout;
use crate::{Color, Layer, Result};

/// Up to here a model may cost more than it saves, so LZ4 is tried too.
const SMALL_STREAM_BLOCKS: u64 = 2048;

/// Choices to make in the writer's place, for a [`Trial`] or a test.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recipe {
    /// The bytes from one row of weights to the next. The width follows from it.
    pub stride: Option<u8>,
    /// The time to train for, in evaluations of the network.
    pub work: Option<f64>,
    /// The blocks in a chain of a distance layer: 1, 2, 4 or 8.
    pub chain: Option<u64>,
    /// Whether DTM is stored at half resolution.
    pub is_halved: bool,
    /// Whether WDL with pawns has a network for each region.
    pub regions: Option<bool>,
}

/// A model that was trained and then measured on sampled blocks, to try an idea quickly.
#[derive(Clone, Copy, Debug)]
pub struct Trial {
    pub shape: Shape,
    pub work: f64,
    /// What the writer guessed before training, to choose the order and the model's size.
    pub guessed_bytes: f64,
    pub model_bytes: usize,
    pub page_bytes: f64,
}

impl Trial {
    /// `None` if the writer would train no model.
    pub fn run(
        cells: &dyn Cells,
        side: Color,
        layout: Layout,
        recipe: &Recipe,
        job: &Job,
    ) -> Result<Option<Self>> {
        let candidate = Candidate::of(View {
            is_halved: recipe.is_halved && cells.layer() == Layer::Dtm,
            ..View::new(cells, side, layout)
        })?;
        let Some(plan) = Plan::new(&candidate, recipe, job) else {
            return Ok(None);
        };
        let model = plan.train(job)?;
        Ok(Some(Self {
            shape: plan.course.shape,
            work: plan.course.work,
            guessed_bytes: plan.estimate.bytes,
            model_bytes: model.len(),
            page_bytes: plan.encoder.sampled_bytes(&model)?,
        }))
    }
}

struct Plan<'a> {
    view: View<'a>,
    encoder: Box<dyn Encoder + 'a>,
    estimate: Estimate,
    course: Course,
}

impl<'a> Plan<'a> {
    /// Both the model's size and its training grow with the bytes that they can save.
    fn new(candidate: &Candidate<'a>, recipe: &Recipe, job: &Job) -> Option<Self> {
        let (mut view, estimate) = (candidate.view, candidate.estimate?);
        if view.cells.layer() != Layer::Wdl {
            view.chain = (recipe.chain).unwrap_or_else(|| order::chain(&view.layout, job.effort));
        }
        let (encoder, patience) = (
            encoder::of(view, &estimate, recipe.regions)?,
            job.effort.patience(),
        );
        let allowance @ Allowance {
            context_rows,
            widest,
            model_share,
            ..
        } = encoder.allowance(job.effort);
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
        let course = Course {
            shape: recipe.stride.map_or(largest, |stride| shape(stride.into())),
            work: recipe.work.unwrap_or(patience * allowance.work(&estimate)),
            cells: estimate.cells,
            memory: job.memory / 2,
            block_memory: estimate.block_memory,
        };
        Some(Self {
            view,
            encoder,
            estimate,
            course,
        })
    }

    fn train(&self, job: &Job) -> Result<Vec<u8>> {
        self.encoder.train(&self.course, job)
    }

    fn encode(&self, job: &Job) -> Result<Option<EncodedStream>> {
        let train = || job.part(0.0..0.5, |job| self.train(job));
        let model = Memo::new(job, &self.view, "model").recall((), train)?;
        job.part(0.5..1.0, |job| self.encoder.encode(&model, job))
    }
}

/// Encodes a stream with the codec that suits it best.
pub(super) fn encode(candidate: Candidate, recipe: &Recipe, job: &Job) -> Result<EncodedStream> {
    let view = candidate.view;
    let plan = Plan::new(&candidate, recipe, job);
    let worth = plan
        .as_ref()
        .map_or(0, |it| it.encoder.allowance(job.effort).worth);
    let Some(trained) = plan.map(|plan| plan.encode(job)).transpose()?.flatten() else {
        return job.part(1.0..1.0, |job| plain::encode(&view, job));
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
    let plain = job.part(1.0..1.0, |job| plain::encode(&view, job))?;
    let pays = trained.stream.file_bytes() < plain.stream.file_bytes() + worth;
    Ok(if pays { trained } else { plain })
}
