//! Whether mate comes within so many plies. A search for that stops far sooner than one for DTM.
//!
//! Decoding a block takes as long as reading a thousand cells. So the search first looks through
//! all that is decoded, and then follows the move that could settle the question with the least
//! decoding, as a proof-number search does.

use std::ops::ControlFlow::{Break, Continue};

use super::distances::{Distances, contradiction, is_sought};
use crate::format::{FileId, Held, Orientation, PageSource, StoredDistance, Stream};
use crate::{Layer, Position, Result, Wdl};

/// Costs are in lines of a block. This is for its signs.
const NEW_BLOCK_COST: f32 = 24.0;
/// For going on with a block.
const RESUMING_COST: f32 = 4.0;

/// For reaching the cell at `offset` in a block of which so many `cells` are decoded.
fn decoding_cost(cells: usize, offset: usize) -> f32 {
    let start = if cells == 0 {
        NEW_BLOCK_COST
    } else {
        RESUMING_COST
    };
    start + ((offset - cells) / 64) as f32
}

/// What it would cost to show that a player gets its way: a quick enough mate for the winner, and
/// a slow enough one for the loser.
#[derive(Clone, Copy)]
struct Costs {
    mover: f32,
    opponent: f32,
    /// The block that they are for, if it has the position's own cell.
    block: Option<(FileId, u64)>,
}

impl Costs {
    /// For a position of which only a probe can tell, and may fail.
    const UNKNOWN: Self = Self::either(1e3, None);

    const fn either(cost: f32, block: Option<(FileId, u64)>) -> Self {
        Self {
            mover: cost,
            opponent: cost,
            block,
        }
    }

    /// From the costs after each open move, of which the mover needs one, and the opponent all.
    /// It also gives the place of the mover's cheapest.
    fn before(moves: &[Self]) -> Option<(Self, usize)> {
        let share = |after: &Self| match after.block {
            Some(_) => moves.iter().filter(|it| it.block == after.block).count() as f32,
            None => 1.0,
        };
        let (mut mover, mut opponent, mut cheapest) = (f32::INFINITY, 0.0, None);
        for (at, after) in moves.iter().enumerate() {
            let share = share(after);
            opponent += after.mover / share;
            if after.opponent / share < mover {
                (mover, cheapest) = (after.opponent / share, Some(at));
            }
        }
        let block = None;
        Some((
            Self {
                mover,
                opponent,
                block,
            },
            cheapest?,
        ))
    }
}

/// What the decoded cells say of a mate within some plies.
enum Outlook {
    Known { is_within: bool },
    Open(Costs),
}

/// The answer, if it takes no table.
fn on_the_board(position: &Position, wdl: Wdl, plies: i32) -> Option<bool> {
    match wdl == Wdl::Loss && position.is_checkmate() {
        true => Some(plies >= 0),
        false => (plies < 1).then_some(false),
    }
}

impl<S: PageSource> Distances<'_, S> {
    /// For a position that is decided, as `wdl`. `None` if a layer is absent.
    pub(super) fn mates_within(
        &self,
        position: &Position,
        wdl: Wdl,
        plies: i32,
    ) -> Result<Option<bool>> {
        use StoredDistance::{ByCapture, OrMoveLonger, OtherSide};
        if let Some(is_within) = on_the_board(position, wdl, plies) {
            return Ok(Some(is_within));
        }
        let stored = self.stored(Layer::Dtm, position, wdl)?;
        match (stored.and_then(|it| it.mates_within(plies)), stored) {
            (Some(is_within), _) => Ok(Some(is_within)),
            (_, Some(stored @ (OrMoveLonger(_) | OtherSide | ByCapture))) => {
                self.moves_mate_within(position, wdl, stored, plies)
            }
            _ => Ok((self.of(Layer::Dtm, position, wdl)?).map(|dtm| dtm.near.abs() <= plies)),
        }
    }

    /// The same, from the moves. Two plies on, the bound falls between two halved numbers.
    fn moves_mate_within(
        &self,
        position: &Position,
        wdl: Wdl,
        stored: StoredDistance,
        plies: i32,
    ) -> Result<Option<bool>> {
        let mut moves = Vec::new();
        for (_, after) in position.successors() {
            if is_sought(stored, position, &after) {
                moves.push((after, self.prober.wdl(&after)?));
            }
        }
        moves.retain(|(_, wdl_after)| wdl_after.signum() == -wdl.signum());
        if moves.is_empty() {
            return Err(contradiction(Layer::Dtm, position));
        }
        // One quick enough move settles it for the winner, and one slow enough for the loser.
        let (is_winner, mut is_known) = (wdl > Wdl::Draw, true);
        loop {
            let mut costs = Vec::with_capacity(moves.len());
            while let Some((after, wdl_after)) = moves.get(costs.len()) {
                match self.outlook(after, *wdl_after, plies - 1) {
                    Outlook::Known { is_within } if is_within == is_winner => {
                        return Ok(Some(is_within));
                    }
                    Outlook::Known { .. } => _ = moves.swap_remove(costs.len()),
                    Outlook::Open(open) => costs.push(open),
                }
            }
            let Some((_, cheapest)) = Costs::before(&costs) else {
                return Ok(is_known.then_some(!is_winner));
            };
            let (after, wdl_after) = moves.swap_remove(cheapest);
            match self.mates_within(&after, wdl_after, plies - 1)? {
                Some(is_within) if is_within == is_winner => return Ok(Some(is_within)),
                found => is_known &= found.is_some(),
            }
        }
    }

    /// Like [`Self::mates_within`], but it decodes nothing, and leaves faults for that to report.
    fn outlook(&self, position: &Position, wdl: Wdl, plies: i32) -> Outlook {
        if let Some(is_within) = on_the_board(position, wdl, plies) {
            return Outlook::Known { is_within };
        }
        let stored = match self.decoded(position, wdl) {
            Ok(stored) => stored,
            Err(costs) => return Outlook::Open(costs),
        };
        match (stored.mates_within(plies), stored) {
            (Some(is_within), _) => Outlook::Known { is_within },
            (_, StoredDistance::Exact(_)) => Outlook::Open(Costs::UNKNOWN),
            _ => self.outlook_of_moves(position, wdl, stored, plies),
        }
    }

    fn outlook_of_moves(
        &self,
        position: &Position,
        wdl: Wdl,
        stored: StoredDistance,
        plies: i32,
    ) -> Outlook {
        let (is_winner, mut keeps_result, mut costs) = (wdl > Wdl::Draw, false, Vec::new());
        let search = position.try_each_move(|_, after| {
            if !is_sought(stored, position, after) {
                return Continue(());
            }
            // Only the sign counts, and every move of the loser's keeps it.
            let outcome = if is_winner {
                self.prober.wdl(after)
            } else {
                Ok(-wdl)
            };
            match outcome {
                Ok(wdl_after) if wdl_after.signum() == -wdl.signum() => {
                    keeps_result = true;
                    match self.outlook(after, wdl_after, plies - 1) {
                        Outlook::Known { is_within } if is_within == is_winner => return Break(()),
                        Outlook::Known { .. } => {}
                        Outlook::Open(open) => costs.push(open),
                    }
                }
                Ok(_) => {}
                Err(_) => costs.push(Costs::UNKNOWN),
            }
            Continue(())
        });
        if search.is_break() {
            return Outlook::Known {
                is_within: is_winner,
            };
        }
        match Costs::before(&costs) {
            Some((open, _)) => Outlook::Open(open),
            None if keeps_result => Outlook::Known {
                is_within: !is_winner,
            },
            None => Outlook::Open(Costs::UNKNOWN),
        }
    }

    /// What the table holds for `position`, or else what it would cost to read that.
    fn decoded(&self, position: &Position, wdl: Wdl) -> Result<StoredDistance, Costs> {
        let found = self.table(Layer::Dtm, position);
        let (table, Orientation { flip, side }) = found.ok_or(Costs::UNKNOWN)?;
        let Some(stream) = table
            .stream(side)
            .filter(|_| position.en_passant().is_none())
        else {
            return Ok(StoredDistance::OtherSide);
        };
        let placement = stream.locate(position, flip);
        let (block, offset) = (placement.block(), placement.offset());
        let own = match self.blocks().held(stream, &placement) {
            Held::Number(number) => {
                return Ok(StoredDistance::of_cell(stream, number, wdl > Wdl::Draw));
            }
            Held::Only(cells) => cells,
        };
        // The blocks before it in its chain have to be decoded as far.
        let earlier = (block - block % self.chain(stream)..block).rev();
        let earlier = earlier.map(|number| self.blocks().known(stream, number));
        let behind = std::iter::once(own).chain(earlier.take_while(|&cells| cells <= offset));
        let cost = behind.map(|cells| decoding_cost(cells, offset)).sum();
        Err(Costs::either(cost, Some((stream.file, block))))
    }

    /// The blocks in each chain of `stream`, as far as costs go.
    fn chain(&self, stream: &Stream) -> u64 {
        match self.last_chain.get() {
            _ if !stream.codec.is_guided() => 1,
            Some((file, chain)) if file == stream.file => chain,
            _ => {
                let chain = stream.guided_chain(self.prober.source).unwrap_or(1);
                self.last_chain.set(Some((stream.file, chain)));
                chain
            }
        }
    }
}
