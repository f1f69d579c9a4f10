//! Distances: from a stored cell where there is one, else from the positions a ply ahead.

use std::collections::HashMap;

use super::Prober;
use crate::format::{Block, FileId, Guide, PageSource, Stream, codec};
use crate::index::{BLOCK_CELLS, Placement};
use crate::{CLOCK_LIMIT, Color, Error, Layer, Material, Position, Result, Wdl};

type BlockKey = (FileId, Layer, Color, u64);

/// A block whose first `known` cells are decoded.
struct Decoded {
    known: usize,
    values: Box<Block>,
}

/// Keeps the blocks that one request decodes, since neighbouring positions share them.
pub(super) struct Search<'a, S> {
    prober: Prober<'a, S>,
    blocks: Option<HashMap<BlockKey, Decoded>>,
}

fn contradiction(layer: Layer, position: &Position) -> Error {
    Error::corrupt(format!(
        "the WDL and {layer} values around {position} contradict each other"
    ))
}

impl<'a, S: PageSource> Search<'a, S> {
    pub(super) fn new(prober: Prober<'a, S>) -> Self {
        Self {
            prober,
            blocks: None,
        }
    }

    /// The signed distance of `position`, whose outcome is `wdl`, or `None` if a layer is absent.
    pub(super) fn distance(
        &mut self,
        layer: Layer,
        position: &Position,
        wdl: Wdl,
    ) -> Result<Option<i32>> {
        let material = position.material();
        if material == Material::KINGS {
            return Ok(Some(0));
        }
        let table = self.prober.catalog.require(material, position.turn())?;
        if !table.entry.has(layer) {
            return Ok(None);
        }
        if wdl == Wdl::Draw || (wdl == Wdl::Loss && position.is_checkmate()) {
            return Ok(Some(0));
        }
        if layer == Layer::Dtz && wdl == Wdl::Win && self.wins_at_once(position)? {
            return Ok(Some(1));
        }
        let plies = match table.locate(layer, position) {
            Some((stream, placement)) if position.en_passant().is_none() => {
                let stored = i32::from(self.cell(stream, &placement)?);
                Some(match layer {
                    Layer::Dtm => 2 * stored - i32::from(wdl > Wdl::Draw),
                    _ => stored,
                })
            }
            _ => self.best_move_plies(layer, position, wdl)?,
        };
        match plies.map(|plies| (plies, plies * wdl.signum())) {
            Some((plies, signed))
                if plies < 1 || (layer == Layer::Dtz && Wdl::from_dtz(signed) != wdl) =>
            {
                Err(contradiction(layer, position))
            }
            found => Ok(found.map(|(_, signed)| signed)),
        }
    }

    /// The signed distance for the player who moves to `after`, whose outcome is `wdl_after`.
    pub(super) fn distance_through(
        &mut self,
        layer: Layer,
        after: &Position,
        wdl_after: Wdl,
    ) -> Result<Option<i32>> {
        if wdl_after == Wdl::Draw || (layer == Layer::Dtz && after.clock() == 0) {
            return Ok(Some((-wdl_after).zeroing_dtz()));
        }
        if wdl_after == Wdl::Loss && after.is_checkmate() {
            return Ok(Some(1));
        }
        let distance = self.distance(layer, after, wdl_after)?;
        Ok(distance.map(|distance| -distance - wdl_after.signum()))
    }

    /// Whether a mate, or a capture or pawn move that keeps the win, is at hand. DTZ does not store these.
    fn wins_at_once(&self, position: &Position) -> Result<bool> {
        let mut failure = None;
        for (_, after) in position.successors() {
            if after.is_checkmate() {
                return Ok(true);
            }
            if after.clock() == 0 {
                match self.prober.wdl(&after) {
                    Ok(Wdl::Loss) => return Ok(true),
                    // Another move may settle the question without the table that failed.
                    other => failure = failure.or(other.err()),
                }
            }
        }
        failure.map_or(Ok(false), Err)
    }

    /// The shortest win or the longest loss among the moves.
    fn best_move_plies(
        &mut self,
        layer: Layer,
        position: &Position,
        wdl: Wdl,
    ) -> Result<Option<i32>> {
        let mut best: Option<i32> = None;
        for (_, after) in position.successors() {
            let outcome = -self.prober.wdl(&after)?;
            if outcome.signum() != wdl.signum()
                || (layer == Layer::Dtz && !may_set_dtz(wdl, outcome, best))
            {
                continue;
            }
            let Some(distance) = self.distance_through(layer, &after, -outcome)? else {
                return Ok(None);
            };
            best = Some(best.map_or(distance, |best| best.min(distance)));
            if distance == 1 {
                break;
            }
        }
        best.map(|best| Some(best.abs()))
            .ok_or_else(|| contradiction(layer, position))
    }

    fn cell(&mut self, stream: &Stream, placement: &Placement) -> Result<u16> {
        let key = (stream.file, stream.layer, stream.side, placement.block());
        let block = self
            .blocks
            .get_or_insert_default()
            .entry(key)
            .or_insert_with(|| Decoded {
                known: 0,
                values: Box::new([0; BLOCK_CELLS]),
            });
        let (source, offset) = (self.prober.source, placement.offset());
        if offset >= block.known {
            // Most blocks give one cell, and are decoded only as far as that.
            let cells = if block.known == 0 {
                offset + 1
            } else {
                BLOCK_CELLS
            };
            block.known = 0;
            block.known = source.with_guide(stream, |guide| {
                let guide = Guide::new(stream, guide);
                codec::read_start(
                    source,
                    stream,
                    &guide,
                    placement.block(),
                    cells,
                    &mut block.values,
                )
            })??;
        }
        Ok(block.values[offset])
    }
}

/// Whether a move with this `outcome` can better `best` in a position whose outcome is `wdl`.
fn may_set_dtz(wdl: Wdl, outcome: Wdl, best: Option<i32>) -> bool {
    match (wdl, outcome) {
        (Wdl::Win, Wdl::CursedWin) => false,
        (Wdl::BlessedLoss, Wdl::Loss) => best.is_none_or(|best| best.unsigned_abs() <= CLOCK_LIMIT),
        _ => true,
    }
}
