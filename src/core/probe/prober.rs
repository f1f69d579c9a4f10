//! The one prober.

use std::ops::ControlFlow;

use super::Catalog;
use crate::chess::fen::castling_error;
use crate::format::{DecodedBlocks, LayerTable, Orientation, PageSource, Signs, Stream};
use crate::{Layer, Layers, Material, Position, Result, Setup, Value, Wdl};

/// Answers for the endings and layers that a prober's own catalog lacks.
pub type Elsewhere<'a> = &'a (dyn Fn(&Position, Layers) -> Result<Value> + Sync);

/// Answers positions from the tables in a catalog, with pages from any source.
pub struct Prober<'a, S> {
    pub catalog: &'a Catalog,
    pub source: &'a S,
    pub(super) blocks: Option<&'a DecodedBlocks>,
    pub(super) elsewhere: Option<Elsewhere<'a>>,
    pub(super) is_overdue: Option<&'a (dyn Fn() -> bool + Sync)>,
}

impl<S> Clone for Prober<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Prober<'_, S> {}

impl<'a, S: PageSource> Prober<'a, S> {
    #[inline]
    pub fn new(catalog: &'a Catalog, source: &'a S) -> Self {
        Self {
            catalog,
            source,
            blocks: None,
            elsewhere: None,
            is_overdue: None,
        }
    }

    /// Keeps decoded blocks beyond one request. `blocks` serves no other source.
    #[inline]
    pub fn keeping(self, blocks: &'a DecodedBlocks) -> Self {
        let blocks = Some(blocks);
        Self { blocks, ..self }
    }

    /// Gives up on distances once `is_overdue`, since their blocks take time even from memory.
    pub fn until(self, is_overdue: &'a (dyn Fn() -> bool + Sync)) -> Self {
        let is_overdue = Some(is_overdue);
        Self { is_overdue, ..self }
    }

    /// It then keeps no blocks beyond a request: they are decoded against values from files that
    /// may be replaced without its knowing.
    pub fn or_ask(self, elsewhere: Elsewhere<'a>) -> Self {
        let (elsewhere, blocks) = (Some(elsewhere), None);
        Self {
            elsewhere,
            blocks,
            ..self
        }
    }

    /// The outcome with the clock at 0. An answer costs no allocation.
    #[inline]
    pub fn wdl(&self, position: &Position) -> Result<Wdl> {
        if !position.castling().is_empty() {
            return self.outcome_with_castling(position);
        }
        let wdl = self.outcome(position, Wdl::Win)?;
        match position.en_passant() {
            None => Ok(wdl),
            Some(_) => self.with_en_passant(position, wdl),
        }
    }

    /// The outcome without en passant. One that is at least `enough` may be too low.
    #[inline(always)]
    fn outcome(&self, position: &Position, enough: Wdl) -> Result<Wdl> {
        let found = self.catalog.orient(position.material(), position.turn());
        match found.and_then(|it| Some((it.entry.table(Layer::Wdl)?, it.orientation()))) {
            Some((table, orientation)) if table.leaves_out_captures() => {
                self.with_captures(table, orientation, position, enough)
            }
            Some((table, orientation)) => table.outcome(self.source, position, orientation),
            None => self.outcome_without_table(position),
        }
    }

    /// No table has it, but what was solved may.
    #[cold]
    fn outcome_with_castling(&self, position: &Position) -> Result<Wdl> {
        match self.elsewhere {
            Some(ask) => Ok(ask(position, Layers::WDL)?.wdl),
            None => Err(castling_error(position.piece_count())),
        }
    }

    #[cold]
    fn outcome_without_table(&self, position: &Position) -> Result<Wdl> {
        match (position.material(), self.elsewhere) {
            (Material::KINGS, _) => Ok(Wdl::Draw),
            (_, Some(ask)) => Ok(ask(&position.without_en_passant(), Layers::WDL)?.wdl),
            (material, None) => Err(self.catalog.why_absent(material)),
        }
    }

    /// The better of the best capture and what `table` holds. Captures come first: their tables are
    /// smaller, and one that reaches `enough` spares the rest.
    #[inline(never)]
    fn with_captures(
        &self,
        table: &LayerTable,
        orientation: Orientation,
        position: &Position,
        enough: Wdl,
    ) -> Result<Wdl> {
        let (mut best, mut failure) = (Wdl::Loss, None);
        let settled = position.try_each_capture(|after| {
            match self.outcome(after, -best) {
                Ok(reply) => best = best.max(-reply),
                // Another capture, or `table`, may settle it without the table that failed.
                Err(error) => _ = failure.get_or_insert(error),
            }
            match best >= enough {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        });
        if settled.is_continue() {
            best = best.max(table.outcome(self.source, position, orientation)?);
        }
        failure.filter(|_| best < enough).map_or(Ok(best), Err)
    }

    #[cold]
    fn with_en_passant(&self, position: &Position, without: Wdl) -> Result<Wdl> {
        // Where the capture is the only move, the stored stalemate or mate does not happen.
        let has_other_move = position.without_en_passant().has_move();
        let mut best = if has_other_move { without } else { Wdl::Loss };
        for after in position.en_passant_captures() {
            best = best.max(-self.wdl(&after)?);
        }
        Ok(best)
    }

    /// Which cells of a block of `stream` are won and lost, from its ending's WDL in any format.
    pub(super) fn signs(&self, stream: &Stream, block: u64) -> Result<Signs> {
        let entry = self.catalog.entry(stream.layout.material());
        match entry.and_then(|entry| entry.stream(Layer::Wdl, stream.side)) {
            Some(outcomes) => Signs::read(self.source, outcomes, &stream.layout, block),
            None => Signs::by_asking(stream, block, |squares| {
                let setup = Setup::placing(stream.layout.pieces(), squares, stream.side);
                self.wdl(&Position::try_from(setup)?)
            }),
        }
    }
}
