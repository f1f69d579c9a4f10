//! A quick guess at a stream's size, by counting the answers to each kind of question.

use endbase_core::format::Block;
use endbase_core::format::codec::standalone::Respondent;
use endbase_core::with_kernels;

use super::learning::Changes;
use super::symbols::{Truth, has_all};
use crate::pack::estimate::SizeEstimate;
use crate::pack::sample::{Sample, View};

/// Each question counts for its first place, folded into so many.
const CONTEXTS: usize = 1 << 9;
/// What a trained model takes of the count's bits.
const TRAINED_SHARE: f64 = 0.8;

struct Counting<'a> {
    /// Of "no" and "yes".
    counts: &'a mut [[f32; 2]; CONTEXTS],
    /// How many blocks this one stands for.
    weight: f32,
    truth: &'a Block,
}

impl Respondent for Counting<'_> {
    #[inline(always)]
    fn answer<const N: usize>(
        &mut self,
        places: &[u16; N],
        holds: impl FnOnce(&Block) -> bool,
    ) -> bool {
        // A guess's first table is the only one that costs next to nothing to work out.
        let (yes, place) = (holds(self.truth), places[N.saturating_sub(8)]);
        self.counts[usize::from(place) % CONTEXTS][usize::from(yes)] += self.weight;
        yes
    }
}

/// For chains of `chain`, from a sample with chains of two. `None` if a distance has no symbol.
pub(in crate::pack) fn estimate(view: &View, sample: &Sample, chain: u64) -> Option<SizeEstimate> {
    let blocks =
        (0..sample.len()).map(|at| Truth::of_sampled(view, &sample.block(at), chain.min(2)));
    let mut changes = Changes::new();
    (blocks.clone().take(24)).for_each(|(truth, _)| changes.count(&truth.symbols));
    let (priors, mut counts) = (changes.priors(), [[0.0; 2]; CONTEXTS]);
    for (truth, before) in blocks.filter(|_| has_all(view)) {
        let Some(frame) = truth.frame(view, before.as_ref()) else {
            continue;
        };
        let blocks_like_it = if before.is_some() { chain - 1 } else { 1 };
        let mut counting = Counting {
            counts: &mut counts,
            weight: (blocks_like_it * chain.min(2)) as f32 / chain as f32,
            truth: &truth.symbols,
        };
        with_kernels!(|kernels| frame.walk(kernels, &priors, 64, &mut counting));
    }
    let counts = counts.map(|counts| counts.map(f64::from));
    let weight = |count: f64| count * count.max(f64::MIN_POSITIVE).log2();
    let bits = counts
        .iter()
        .map(|&[no, yes]| weight(no + yes) - weight(no) - weight(yes));
    has_all(view).then(|| SizeEstimate {
        bytes: TRAINED_SHARE * bits.sum::<f64>() / 8.0 * sample.scale,
        cells: counts.as_flattened().iter().sum::<f64>() * sample.scale,
        block_memory: sample.bytes_per_block(),
    })
}
