//! Writing a distance stream in the codec that stands alone.

mod estimate;
mod learning;
mod symbols;

use std::ops::Range;

use endbase_core::format::codec::Codec;
use endbase_core::format::codec::guessing::coder::Encoder;
use endbase_core::format::codec::standalone::{self, FEWEST_WEIGHTS, Model, PLACES, Respondent};
use endbase_core::format::{Block, Racy};
use endbase_core::index::BLOCK_CELLS;
use endbase_core::{Result, with_kernels};
pub(super) use estimate::estimate;
use learning::Learner;
use symbols::Truth;

use super::digests::Digests;
use super::estimate::SizeEstimate;
use super::memo::Memo;
use super::order::{self, Candidate};
use super::sample::{Sample, View};
use super::{EncodedStream, Packing, Recipe, StreamBuilder, plain};

/// The stream's guessed bytes for each weight of its model, at least.
const BYTES_PER_WEIGHT: f64 = 90.0;
/// The stream's guessed bytes for each block that the model learns from.
const BYTES_PER_LESSON: f64 = 2800.0;
const LESSONS: Range<u64> = 250..16_000;
/// The blocks that give the priors.
const PRIOR_BLOCKS: usize = 400;

/// Encodes a stream, unless it needs no pages or its values do not suit the codec.
pub(super) fn encode(
    candidate: Candidate,
    recipe: &Recipe,
    packing: &Packing,
) -> Result<EncodedStream> {
    let mut view = candidate.view;
    view.chain = (recipe.chain).unwrap_or_else(|| order::chain(&view, packing.effort));
    let encode = |estimate: SizeEstimate| {
        let train = || packing.part(0.0..0.1, |packing| train(&view, &estimate, packing));
        let model = Memo::new(packing, &view, "model").recall((), train)?;
        packing.part(0.1..1.0, |packing| encode_with(&view, &model, packing))
    };
    match candidate.estimate.map(encode).transpose()?.flatten() {
        Some(stream) => Ok(stream),
        None => packing.part(1.0..1.0, |packing| plain::encode(&view, packing)),
    }
}

/// One pass over a sample that grows with what it can save.
fn train(view: &View, estimate: &SizeEstimate, packing: &Packing) -> Result<Vec<u8>> {
    let wanted = ((estimate.bytes / BYTES_PER_LESSON) as u64).clamp(LESSONS.start, LESSONS.end);
    let affordable = (packing.memory as f64 / 2.0 / estimate.block_memory.max(1.0)) as u64;
    let sample = Sample::take(view, wanted.min(affordable))?;
    let blocks = (0..sample.len()).map(|at| Truth::of_sampled(view, &sample.block(at), view.chain));
    let weights = ((estimate.bytes / BYTES_PER_WEIGHT) as usize).clamp(FEWEST_WEIGHTS, PLACES);
    let for_priors = blocks.clone().take(PRIOR_BLOCKS).map(|(truth, _)| truth);
    let mut learner = Learner::new(1 << weights.ilog2(), for_priors);
    for (done, (truth, before)) in blocks.enumerate() {
        learner.learn(view, &truth, before.as_ref());
        (packing.progress)(done as f64 / sample.len() as f64);
    }
    Ok(learner.model(view.chain))
}

struct Writing<'a> {
    model: &'a Model,
    truth: &'a Block,
    coder: Encoder,
}

impl Respondent for Writing<'_> {
    #[inline(always)]
    fn answer<const N: usize>(
        &mut self,
        places: &[u16; N],
        holds: impl FnOnce(&Block) -> bool,
    ) -> bool {
        let yes = holds(self.truth);
        self.coder.encode(self.model.score(places), yes);
        yes
    }
}

fn record(view: &View, model: &Model, truth: &Truth, before: Option<&Truth>) -> Vec<u8> {
    let Some(frame) = truth.frame(view, before) else {
        return Vec::new();
    };
    let mut writing = Writing {
        model,
        truth: &truth.symbols,
        coder: Encoder::default(),
    };
    with_kernels!(|kernels| frame.walk(kernels, &model.priors, 64, &mut writing));
    let mut record = writing.coder.finish();
    // An empty record would stand for a block of draws.
    record.resize(record.len().max(1), 0);
    record
}

fn read(view: &View, block: u64) -> Result<Truth> {
    let mut cells = [0; BLOCK_CELLS];
    view.read_for_model(block, &mut cells)?;
    Ok(Truth::new(view, block, &cells))
}

/// `None` if the values are so irregular that a block does not fit a record.
fn encode_with(view: &View, bytes: &[u8], packing: &Packing) -> Result<Option<EncodedStream>> {
    let (layer, model) = (view.cells.layer(), Model::parse(Racy::from(bytes))?);
    let mut builder = StreamBuilder::new(
        layer,
        view.side,
        Codec::Standalone,
        view.layout,
        packing.scratch,
    )?;
    let digests = Digests::new(view.layout.block_count());
    let fits = builder.push_records(view, bytes, packing, |blocks| {
        let mut before = None;
        let record = |block| {
            let truth = read(view, block)?;
            digests.keep(block, &truth.symbols);
            let record = record(view, &model, &truth, before.as_ref());
            before = Some(truth);
            Ok(record)
        };
        blocks.map(record).collect()
    })?;
    let finished = fits.then(|| builder.finish(bytes)).transpose()?;
    Ok(finished.map(|stream| stream.with_digests(digests)))
}

/// The first block of some whole chains that does not decode to the values of `view`.
pub(super) fn first_wrong(
    encoded: &EncodedStream,
    view: &View,
    mut blocks: Range<u64>,
) -> Result<Option<u64>> {
    let (stream, mut wrong) = (&encoded.stream, None);
    while !blocks.is_empty() && wrong.is_none() {
        blocks.start = standalone::chain_of(encoded, stream, blocks.start)?.end;
        stream.with_guide(encoded, |guide| {
            standalone::read_chain(
                encoded,
                stream,
                guide,
                blocks.start - 1,
                |block, symbols| {
                    let is_right = match encoded.truths.agree(block, symbols) {
                        Some(agree) => agree,
                        None => *symbols == read(view, block)?.symbols,
                    };
                    if !is_right {
                        wrong.get_or_insert(block);
                    }
                    Ok(())
                },
            )
        })??;
    }
    Ok(wrong)
}
