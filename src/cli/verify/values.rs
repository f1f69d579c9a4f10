//! What the tables say of a position, and what its moves say.
//!
//! This reads cells by the format's rules on its own, so that neither the solver's kernels nor the
//! prober's search vouch for themselves.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use endbase::format::codec::Codec;
use endbase::format::{PageSource, Stream};
use endbase::index::{BLOCK_CELLS, Placement};
use endbase::probe::{Oriented, Prober};
use endbase::{Error, ErrorKind, Layer, Material, Position, Result, Wdl};

use super::blocks::{Blocks, Cells, Content, Key, SharedBlocks};
use super::score::Score;

/// No score has these bits.
const UNKNOWN: u16 = i16::MIN as u16;

/// The table of a position.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    oriented: Oriented<'a>,
    number: usize,
}

impl<'a> Table<'a> {
    /// The stream whose order numbers the positions in `layer`: this side's, else the other's.
    pub fn numbering(&self, layer: Layer) -> Result<&'a Stream> {
        let Oriented { entry, side, .. } = self.oriented;
        let stream = entry.stream(layer, side).or(entry.stream(layer, !side));
        stream.ok_or_else(|| {
            let message = format!("no {layer} layer for {}", entry.ending);
            Error::new(ErrorKind::MissingTable, message)
        })
    }

    fn key(&self, content: Content, placement: &Placement) -> Key {
        Key {
            ending: self.number,
            side: self.oriented.side,
            content,
            block: placement.block(),
        }
    }
}

/// One thread's reader for the proof of `layer`.
pub struct Values<'a, S> {
    prober: Prober<'a, S>,
    layer: Layer,
    blocks: Blocks<'a>,
}

impl<'a, S: PageSource> Values<'a, S> {
    pub fn new(prober: Prober<'a, S>, layer: Layer, shared: &'a SharedBlocks) -> Self {
        let blocks = Blocks::new(shared);
        Self {
            prober,
            layer,
            blocks,
        }
    }

    pub fn table(&self, material: Material, turn: endbase::Color) -> Result<Table<'a>> {
        let catalog = self.prober.catalog;
        let oriented = catalog.require(material, turn)?;
        let offset = std::ptr::from_ref(oriented.entry).addr() - catalog.entries().as_ptr().addr();
        let number = offset / size_of_val(oriented.entry);
        Ok(Table { oriented, number })
    }

    fn cell(&mut self, table: &Table, stream: &Stream, placement: &Placement) -> Result<u16> {
        let source = self.prober.source;
        // A WDL model gives one cell for far less than a block.
        if stream.layer == Layer::Wdl && stream.codec != Codec::Lz4 {
            return stream.read_cell(source, placement);
        }
        let key = table.key(Content::Stored(stream.layer), placement);
        let cells = self.blocks.get(key, || {
            let mut values = [0; BLOCK_CELLS];
            stream.read_block(source, key.block, &mut values)?;
            Ok(values.map(AtomicU16::new))
        })?;
        Ok(cells[placement.offset()].load(Relaxed))
    }

    pub fn stored_outcome(&mut self, table: &Table, position: &Position) -> Result<Wdl> {
        let cell = match table.oriented.locate(Layer::Wdl, position) {
            Some((stream, placement)) => self.cell(table, stream, &placement)?,
            None => u16::MAX,
        };
        Wdl::ALL.get(usize::from(cell)).copied().ok_or_else(|| {
            let message = format!("the WDL cell of {position} holds no outcome");
            Error::new(ErrorKind::CorruptTable, message)
        })
    }

    pub fn outcome(&mut self, position: &Position) -> Result<Wdl> {
        if position.piece_count() == 2 || position.en_passant().is_some() {
            return self.prober.wdl(position);
        }
        let table = self.table(position.material(), position.turn())?;
        self.stored_outcome(&table, position)
    }

    /// The distance that the tables give, from a cell or, for a side not stored, from the moves.
    #[inline]
    pub fn score(&mut self, table: &Table<'a>, position: &Position) -> Result<Score> {
        let layout = &table.numbering(self.layer)?.layout;
        let placement = layout.locate(layout.squares(position, table.oriented.flip));
        let key = table.key(Content::Scores, &placement);
        let blank = || Ok::<Cells, _>([const { AtomicU16::new(UNKNOWN) }; BLOCK_CELLS]);
        let known = self.blocks.get(key, blank)?[placement.offset()].load(Relaxed);
        if known != UNKNOWN {
            return Ok(Score(known as i16));
        }
        let score = match self.stores(table) {
            true => self.stored_score(table, position, &placement)?,
            false => self.best_move(position)?,
        };
        self.blocks.get(key, blank)?[placement.offset()].store(score.0 as u16, Relaxed);
        Ok(score)
    }

    /// Whether the layer has cells for the side to move of `table`.
    pub fn stores(&self, table: &Table) -> bool {
        let Oriented { entry, side, .. } = table.oriented;
        entry.stream(self.layer, side).is_some()
    }

    #[inline(never)]
    fn stored_score(
        &mut self,
        table: &Table,
        position: &Position,
        at: &Placement,
    ) -> Result<Score> {
        let outcome = self.stored_outcome(table, position)?;
        let plies = match (outcome, self.layer) {
            (Wdl::Draw, _) => 0,
            (Wdl::Loss, _) if position.is_checkmate() => 0,
            (Wdl::Win, Layer::Dtz) if self.wins_at_once(position)? => 1,
            (_, layer) => {
                let stored = i32::from(self.cell(table, table.numbering(layer)?, at)?);
                match layer {
                    Layer::Dtm => 2 * stored - i32::from(outcome > Wdl::Draw),
                    _ => stored,
                }
            }
        };
        Ok(Score::new(outcome, plies))
    }

    fn wins_at_once(&mut self, position: &Position) -> Result<bool> {
        let found = position.try_each_move(|_, after| {
            let wins = match after.clock() {
                0 => self.outcome(after).map(|outcome| outcome == Wdl::Loss),
                _ => Ok(after.is_checkmate()),
            };
            match wins {
                Ok(false) => ControlFlow::Continue(()),
                settled => ControlFlow::Break(settled),
            }
        });
        found.break_value().unwrap_or(Ok(false))
    }

    /// The distance that follows from the positions one move on.
    #[inline(never)]
    pub fn best_move(&mut self, position: &Position) -> Result<Score> {
        let quiet = self.table(position.material(), !position.turn())?;
        let mut best = None;
        let failure = position.try_each_move(|_, after| {
            let score = match after.clock() {
                0 => self.zeroing_move(after),
                _ => self.score(&quiet, after).map(Score::before),
            };
            match score {
                Ok(score) => best = best.max(Some(score)),
                Err(error) => return ControlFlow::Break(error),
            }
            ControlFlow::Continue(())
        });
        match (failure.break_value(), best) {
            (Some(error), _) => Err(error),
            (None, Some(best)) => Ok(best),
            (None, None) if position.is_check() => Ok(Score::CHECKMATED),
            (None, None) => Ok(Score::DRAW),
        }
    }

    fn zeroing_move(&mut self, after: &Position) -> Result<Score> {
        if self.layer == Layer::Dtz || after.piece_count() == 2 {
            return Ok(Score::zeroing(-self.outcome(after)?));
        }
        let score = match after.en_passant() {
            Some(_) => self.best_move(after)?,
            None => self.score(&self.table(after.material(), after.turn())?, after)?,
        };
        Ok(score.before())
    }
}
