//! The one prober.

use super::search::Search;
use super::{Catalog, ranking};
use crate::format::PageSource;
use crate::{Error, Layer, Layers, Material, Position, RankedMove, Result, Value, Wdl};

/// Answers positions from the streams in a catalog, with pages from any source.
pub struct Prober<'a, S> {
    pub catalog: &'a Catalog,
    pub source: &'a S,
}

impl<S> Clone for Prober<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Prober<'_, S> {}

impl<'a, S: PageSource> Prober<'a, S> {
    pub fn new(catalog: &'a Catalog, source: &'a S) -> Self {
        Self { catalog, source }
    }

    /// The outcome with the clock at 0. An answer costs no allocation.
    #[inline]
    pub fn wdl(&self, position: &Position) -> Result<Wdl> {
        let stored = self.stored_wdl(position)?;
        match position.en_passant() {
            None => Ok(stored),
            Some(_) => self.with_en_passant(position, stored),
        }
    }

    /// The outcome if there were no en passant right.
    #[inline]
    fn stored_wdl(&self, position: &Position) -> Result<Wdl> {
        let material = position.material();
        if material == Material::KINGS {
            return Ok(Wdl::Draw);
        }
        let table = self.catalog.require(material, position.turn())?;
        let located = table.locate(Layer::Wdl, position);
        let (stream, placement) = located.ok_or_else(|| self.catalog.why_absent(material))?;
        let outcome = Wdl::ALL.get(usize::from(stream.read_cell(self.source, &placement)?));
        outcome
            .copied()
            .ok_or(Error::corrupt("a WDL cell holds no outcome"))
    }

    #[cold]
    fn with_en_passant(&self, position: &Position, stored: Wdl) -> Result<Wdl> {
        // Where the capture is the only move, the stored stalemate or mate does not happen.
        let has_other_move = position.without_en_passant().has_move();
        let mut best = if has_other_move { stored } else { Wdl::Loss };
        for after in position.en_passant_captures() {
            best = best.max(-self.stored_wdl(&after)?);
        }
        Ok(best)
    }

    /// See [`super::Tablebase::probe`].
    pub fn probe(&self, position: &Position, layers: Layers) -> Result<Value> {
        let wdl = self.wdl(position)?;
        let mut search = Search::new(*self);
        let [dtz, dtm] = [Layer::Dtz, Layer::Dtm].map(|layer| match layers.contains(layer) {
            true => search.distance(layer, position, wdl),
            false => Ok(None),
        });
        let checkmate = wdl == Wdl::Loss && position.clock() > 0 && position.is_checkmate();
        Ok(Value::new(
            wdl,
            dtz?,
            dtm?,
            if checkmate { 0 } else { position.clock() },
        ))
    }

    /// See [`super::Tablebase::moves`].
    pub fn moves(&self, position: &Position, layers: Layers) -> Result<Vec<RankedMove>> {
        ranking::rank_moves(*self, position, layers)
    }
}
