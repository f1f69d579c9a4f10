//! The *regions* of an order with pawns: one run of blocks for each square of its lead pawn.

use std::ops::Range;

use super::combinations::{lead_count, lead_sets_below, pawn_number};
use super::{Layout, Squares};

pub const REGIONS: usize = 24;

/// The place in an order of the last pawn of its first group. Mirroring puts it on files a to d.
#[derive(Clone, Copy, Debug)]
pub struct LeadPawn(pub usize);

impl LeadPawn {
    /// `None` without pawns.
    #[inline(always)]
    pub fn of(layout: &Layout) -> Option<Self> {
        let (first, rest) = layout.pieces().split_first()?;
        let twins = rest.iter().take_while(|&piece| piece == first);
        first.is_pawn().then(|| Self(twins.count()))
    }

    /// The region of a placement, or of a block's outer squares.
    #[inline(always)]
    pub fn region(self, squares: &Squares) -> usize {
        usize::from(pawn_number(squares[self.0 & 7]) / 2)
    }

    /// The other pieces' squares.
    #[inline(always)]
    pub fn others(self, squares: Squares) -> Squares {
        let (all, later) = (u64::from_le_bytes(squares), u64::MAX << (8 * (self.0 & 7)));
        (all & !later | all >> 8 & later).to_le_bytes()
    }

    pub fn blocks(self, layout: &Layout, region: usize) -> Range<u64> {
        let each_set = layout.block_count() / u64::from(lead_count(self.0 + 1));
        let first = |region| each_set * u64::from(lead_sets_below(self.0 + 1, region));
        first(region)..first(region + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_block_lies_in_the_region_of_its_lead_pawn() {
        for (order, place) in [("PKk", 0), ("pPRKk", 0), ("PPpKk", 1), ("PPPKk", 2)] {
            let layout: Layout = order.parse().unwrap();
            let (lead, mut next) = (LeadPawn::of(&layout).unwrap(), 0);
            for region in 0..REGIONS {
                for block in lead.blocks(&layout, region) {
                    let outer = layout.outer_squares(block);
                    assert_eq!((block, lead.region(&outer)), (next, region));
                    let others = [&outer[..place], &outer[place + 1..], &[0]].concat();
                    assert_eq!(lead.others(outer), others[..]);
                    next += 1;
                }
            }
            assert_eq!(next, layout.block_count());
        }
        assert!(LeadPawn::of(&"KkQ".parse().unwrap()).is_none());
    }
}
