//! A quick guess at a stream's size, by counting how often its best neighbours are right.

use endbase_core::Layer;
use endbase_core::format::codec::guessing::neighbours::{BLANK, VOID};

use super::guided::{Alphabet, axes};
use super::sample::{Sample, View};

const LENDERS: usize = 4;
/// A lender's symbol, a blank, or one of these many sizes of step from the first lender's.
const CASES: usize = LENDERS + 1 + 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct SizeEstimate {
    /// A trained model takes from a fifth to two thirds of this.
    pub bytes: f64,
    /// The cells that have to be coded, or for the codec that stands alone the weights to look up.
    pub cells: f64,
    /// The memory that a sample takes for each block.
    pub block_memory: f64,
}

/// `None` if the values are too many for a model.
pub(super) fn estimate(view: &View, sample: &Sample) -> Option<SizeEstimate> {
    let values = (0..sample.len()).map(|at| sample.block(at).values);
    let blocks: Vec<_> = match view.cells.layer() {
        Layer::Wdl => values
            .map(|it| it.map(|outcome| outcome.min(VOID)))
            .collect(),
        _ => {
            let alphabet = Alphabet::of(view)?;
            values.map(|cells| alphabet.symbols(&cells)).collect()
        }
    };
    let axes = axes::with_priors(&blocks);
    let mut counts = vec![[0u32; CASES]; 1 << 8];
    let mut plain_bits = 0;
    for symbols in &blocks {
        axes::each_cell(
            &axes,
            symbols,
            #[inline(always)]
            |cell, near, penalties| {
                let symbol = symbols[cell];
                let facts = [
                    near[0] == near[1],
                    near[0] == near[2],
                    near[1] == near[3],
                    near[0] == BLANK,
                    near[1] == BLANK,
                    near[0] == VOID,
                    penalties[0] < penalties[1],
                    penalties[0].min(penalties[1]) < 64,
                ];
                let context = facts
                    .iter()
                    .fold(0, |context, &fact| 2 * context + usize::from(fact));
                let case = match near[..LENDERS].iter().position(|&other| other == symbol) {
                    Some(lender) => lender,
                    None if symbol == BLANK => LENDERS,
                    None => {
                        let base = near.iter().find(|&&other| other < BLANK).unwrap_or(&0);
                        let size = (symbol.abs_diff(*base) + 1).ilog2();
                        plain_bits += u64::from(size);
                        LENDERS + 1 + size as usize
                    }
                };
                counts[context][case] += 1;
            },
        );
    }
    let weight = |count: u32| f64::from(count) * f64::from(count.max(1)).log2();
    let entropy = |cases: &[u32; CASES]| {
        weight(cases.iter().sum()) - cases.iter().copied().map(weight).sum::<f64>()
    };
    let bits = counts.iter().map(entropy).sum::<f64>() + plain_bits as f64;
    let cells = counts
        .as_flattened()
        .iter()
        .copied()
        .map(f64::from)
        .sum::<f64>();
    Some(SizeEstimate {
        bytes: bits / 8.0 * sample.scale,
        cells: cells * sample.scale,
        block_memory: sample.bytes_per_block(),
    })
}
