//! A quick guess at a stream's size, from what a model pays while it learns a few blocks.

use endbase_core::format::codec::standalone::PLACES;

use super::learning::Learner;
use super::symbols::{Truth, has_all};
use crate::pack::estimate::SizeEstimate;
use crate::pack::sample::{Sample, View};

/// The blocks that give the priors.
const PRIOR_BLOCKS: usize = 24;

/// For chains of `chain`, from a sample with chains of two. `None` if a distance has no symbol.
pub(in crate::pack) fn estimate(view: &View, sample: &Sample, chain: u64) -> Option<SizeEstimate> {
    if !has_all(view) {
        return None;
    }
    let sampled_chain = chain.min(2);
    let blocks =
        (0..sample.len()).map(|at| Truth::of_sampled(view, &sample.block(at), sampled_chain));
    let mut learner = Learner::new(PLACES / 4, blocks.clone().take(PRIOR_BLOCKS).map(|it| it.0));
    let (mut bits, mut lookups) = (0.0, 0.0);
    for (truth, before) in blocks {
        let toll = learner.learn(view, &truth, before.as_ref());
        let blocks_like_it = if before.is_some() { chain - 1 } else { 1 };
        let weight = sample.scale * (blocks_like_it * sampled_chain) as f64 / chain as f64;
        bits += weight * f64::from(toll.bits);
        lookups += weight * f64::from(toll.lookups);
    }
    Some(SizeEstimate {
        bytes: bits / 8.0,
        cells: lookups,
        block_memory: sample.bytes_per_block(),
    })
}
