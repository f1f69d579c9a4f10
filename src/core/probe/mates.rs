//! Whether mate comes within so many plies. A search for that stops far sooner than one for DTM.

use std::cmp::Reverse;

use super::distances::{Distances, contradiction};
use crate::format::{Orientation, PageSource, StoredDistance};
use crate::{Layer, Material, Position, Result, Wdl};

impl<S: PageSource> Distances<'_, S> {
    /// For a position that is decided, as `wdl`. `None` if a layer is absent.
    pub(super) fn mates_within(
        &self,
        position: &Position,
        wdl: Wdl,
        plies: i32,
    ) -> Result<Option<bool>> {
        if wdl == Wdl::Loss && position.is_checkmate() {
            return Ok(Some(plies >= 0));
        } else if plies < 1 {
            return Ok(Some(false));
        }
        match self.stored(Layer::Dtm, position, wdl)? {
            Some(StoredDistance::OrMoveLonger(least)) if least > plies => Ok(Some(false)),
            Some(StoredDistance::OrMoveLonger(least)) if least + 2 <= plies => Ok(Some(true)),
            Some(StoredDistance::OrMoveLonger(_) | StoredDistance::OtherSide) => {
                self.moves_mate_within(position, wdl, plies)
            }
            _ => Ok((self.of(Layer::Dtm, position, wdl)?).map(|dtm| dtm.near.abs() <= plies)),
        }
    }

    /// The same, from the moves. Two plies on, the bound falls between two halved numbers.
    pub(super) fn moves_mate_within(
        &self,
        position: &Position,
        wdl: Wdl,
        plies: i32,
    ) -> Result<Option<bool>> {
        let (is_winner, mut is_known, mut moves) = (wdl > Wdl::Draw, true, Vec::new());
        for (_, after) in position.successors() {
            let wdl_after = self.prober.wdl(&after)?;
            if wdl_after.signum() == -wdl.signum() {
                moves.push((after, wdl_after, self.block_to_decode(&after)));
            }
        }
        let blocks = Vec::from_iter(moves.iter().map(|&(.., block)| block));
        // What is decoded comes first, then the blocks that answer for the most moves.
        moves.sort_by_cached_key(|(.., block)| {
            block.map(|_| Reverse(blocks.iter().filter(|&other| other == block).count()))
        });
        for &(after, wdl_after, _) in &moves {
            // One quick enough move settles it for the winner, and one slow enough for the loser.
            match self.mates_within(&after, wdl_after, plies - 1)? {
                Some(is_within) if is_within == is_winner => return Ok(Some(is_within)),
                found => is_known &= found.is_some(),
            }
        }
        match moves.is_empty() {
            true => Err(contradiction(Layer::Dtm, position)),
            false => Ok(is_known.then_some(!is_winner)),
        }
    }

    fn block_to_decode(&self, position: &Position) -> Option<(Material, u64)> {
        let (table, Orientation { flip, side }) = self.table(Layer::Dtm, position)?;
        let stream = table.stream(side)?;
        let block = stream.locate(position, flip).block();
        (!self.blocks().holds(stream, block)).then(|| (position.material(), block))
    }
}
