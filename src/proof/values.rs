//! What the tables say of a position, and what its moves say.
//!
//! This reads cells by the format's rules on its own, so that neither the solver's kernels nor the
//! prober's search vouch for themselves.

use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::Relaxed;

use endbase_core::format::codec::Codec;
use endbase_core::format::codec::standalone::{read_block, symbol};
use endbase_core::format::{Guide, PageSource, Stream};
use endbase_core::index::{BLOCK_CELLS, Layout, Placement, Squares};
use endbase_core::probe::{Oriented, Prober};
use endbase_core::{Error, ErrorKind, Layer, Material, Position, Result, Wdl};

use super::blocks::{BlockName, Blocks, Cells, Content, SharedBlocks};
use super::moves::{each_quiet_move, each_zeroing_move, placed};
use super::score::Score;

/// No score has these bits.
const UNKNOWN: u16 = i16::MIN as u16;
const ILLEGAL: u16 = i16::MAX as u16;

fn blank() -> Result<Cells> {
    Ok([const { AtomicU16::new(UNKNOWN) }; BLOCK_CELLS])
}

/// Whether its cells are read as symbols that say who wins.
fn has_own_outcomes(stream: &Stream) -> bool {
    stream.codec == Codec::Standalone && stream.layer == Layer::Dtm
}

/// The table of a position.
#[derive(Clone, Copy)]
pub struct Seen<'a> {
    oriented: Oriented<'a>,
    number: usize,
}

impl<'a> Seen<'a> {
    /// The stream whose order numbers the positions in `layer`: this side's, else the other's.
    fn numbering(&self, layer: Layer) -> Result<&'a Stream> {
        let Oriented { entry, side, .. } = self.oriented;
        let stream = entry.stream(layer, side).or(entry.stream(layer, !side));
        stream.ok_or_else(|| Error::missing(entry.ending, Some(layer)))
    }

    /// The order in which to go through the positions of `layer`.
    pub fn layout(&self, layer: Layer) -> Layout {
        let standard = |_| Layout::standard(self.oriented.entry.ending);
        self.numbering(layer)
            .map_or_else(standard, |stream| stream.layout)
    }

    /// Whether `layer` is in one of our own files.
    pub fn has_cells(&self, layer: Layer) -> bool {
        self.numbering(layer).is_ok()
    }

    pub fn is_halved(&self, layer: Layer) -> bool {
        (self.numbering(layer)).is_ok_and(|stream| stream.codec == Codec::Halved)
    }

    fn key(&self, content: Content, placement: &Placement) -> BlockName {
        BlockName {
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

    pub fn table(&self, material: Material, turn: endbase_core::Color) -> Result<Seen<'a>> {
        let catalog = self.prober.catalog;
        let oriented = catalog.require(material, turn)?;
        let offset = std::ptr::from_ref(oriented.entry).addr() - catalog.entries().as_ptr().addr();
        let number = offset / size_of_val(oriented.entry);
        Ok(Seen { oriented, number })
    }

    fn cell(&mut self, table: &Seen, stream: &Stream, placement: &Placement) -> Result<u16> {
        let prober = self.prober;
        // A WDL model gives one cell for far less than a block.
        if stream.layer == Layer::Wdl && stream.codec != Codec::Lz4 {
            return stream.read_cell(prober.source, placement);
        }
        let key = table.key(Content::Stored(stream.layer), placement);
        let cells = self.blocks.get(key, || {
            let mut values = [0; BLOCK_CELLS];
            if has_own_outcomes(stream) {
                let read = |guide: &Guide| read_block(prober.source, stream, guide, key.block);
                values = stream.with_guide(prober.source, read)??;
            } else {
                prober.read_block(stream, key.block, &mut values)?;
            }
            Ok(values.map(AtomicU16::new))
        })?;
        Ok(cells[placement.offset()].load(Relaxed))
    }

    pub fn stored_outcome(&mut self, table: &Seen, position: &Position) -> Result<Wdl> {
        let cell = match table.oriented.locate(Layer::Wdl, position) {
            Some((stream, placement)) => self.cell(table, stream, &placement)?,
            None => return self.prober.wdl(position),
        };
        Wdl::ALL.get(usize::from(cell)).copied().ok_or_else(|| {
            let message = format!("the WDL cell of {position} holds no outcome");
            Error::new(ErrorKind::CorruptTable, message)
        })
    }

    pub fn prober(&self) -> Prober<'a, S> {
        self.prober
    }

    pub fn outcome(&mut self, position: &Position) -> Result<Wdl> {
        if position.piece_count() == 2 || position.en_passant().is_some() {
            return self.prober.wdl(position);
        }
        let table = self.table(position.material(), position.turn())?;
        self.stored_outcome(&table, position)
    }

    /// The distance that the tables give, from a cell or, for a side not stored, from the moves.
    pub fn score(
        &mut self,
        content: Content,
        table: &Seen<'a>,
        position: &Position,
    ) -> Result<Score> {
        let layout = &table.numbering(self.layer)?.layout;
        let squares = layout.squares(position, table.oriented.flip);
        let score = self.recall(content, table, layout, squares)?;
        Ok(score.expect("a legal position stays legal in its table"))
    }

    /// The score of the pieces on `squares`, or `None` if they stand illegally.
    #[inline(always)]
    fn recall(
        &mut self,
        content: Content,
        table: &Seen<'a>,
        layout: &Layout,
        squares: Squares,
    ) -> Result<Option<Score>> {
        let placement = layout.locate(squares);
        let cells = self.blocks.get(table.key(content, &placement), blank)?;
        let known = match cells[placement.offset()].load(Relaxed) {
            UNKNOWN => self.work_out(content, table, layout, &placement)?,
            known => known,
        };
        Ok((known != ILLEGAL).then_some(Score(known as i16)))
    }

    #[inline(never)]
    fn work_out(
        &mut self,
        content: Content,
        table: &Seen<'a>,
        layout: &Layout,
        placement: &Placement,
    ) -> Result<u16> {
        // A placement is in the table's own colours.
        let mut table = *table;
        table.oriented.flip = false;
        let score = match placed(layout, placement.squares, table.oriented.side) {
            None => None,
            Some(position) if content == Content::Mates => Some(match position.is_checkmate() {
                true => Score::CHECKMATED,
                false => Score::DRAW,
            }),
            Some(position) if self.stores(&table) => {
                Some(self.stored_score(content, &table, &position, placement)?)
            }
            Some(position) => Some(self.best_move(content, &position)?),
        };
        let bits = score.map_or(ILLEGAL, |score| score.0 as u16);
        self.blocks.get(table.key(content, placement), blank)?[placement.offset()]
            .store(bits, Relaxed);
        Ok(bits)
    }

    /// Whether the layer has cells for the side to move of `table`.
    pub fn stores(&self, table: &Seen) -> bool {
        let Oriented { entry, side, .. } = table.oriented;
        entry.stream(self.layer, side).is_some()
    }

    #[inline(never)]
    fn stored_score(
        &mut self,
        content: Content,
        table: &Seen,
        position: &Position,
        at: &Placement,
    ) -> Result<Score> {
        if has_own_outcomes(table.numbering(self.layer)?) {
            return self.standalone_score(content, table, position, at);
        }
        let outcome = self.stored_outcome(table, position)?;
        let plies = match (outcome, self.layer) {
            (Wdl::Draw, _) => 0,
            (Wdl::Loss, _) if position.is_checkmate() => 0,
            (Wdl::Win, Layer::Dtz) if self.wins_at_once(position)? => 1,
            (_, layer) => {
                let stream = table.numbering(layer)?;
                let stored = i32::from(self.cell(table, stream, at)?);
                if stored == 0 && stream.leaves_out_captures() {
                    // No decided position can pass for a draw.
                    return Ok(self.best_capture(content, position)?.unwrap_or(Score::DRAW));
                } else if stream.codec == Codec::Halved {
                    return self.halved_score(content, position, outcome, stored);
                }
                match layer {
                    Layer::Dtm => 2 * stored - i32::from(outcome > Wdl::Draw),
                    _ => stored,
                }
            }
        };
        Ok(Score::new(outcome, plies))
    }

    /// Larger endings are solved from these symbols alone, so their draws and signs are proved too.
    fn standalone_score(
        &mut self,
        content: Content,
        table: &Seen,
        position: &Position,
        at: &Placement,
    ) -> Result<Score> {
        Ok(match self.cell(table, table.numbering(Layer::Dtm)?, at)? {
            symbol::BLANK => self
                .best_capture(content, position)?
                .unwrap_or(Score::CHECKMATED),
            number if symbol::is_number(number) => {
                let plies = symbol::plies(number);
                Score::new([Wdl::Loss, Wdl::Win][usize::from(plies % 2)], plies.into())
            }
            _ => Score::DRAW,
        })
    }

    /// The DTM that a halved cell stands for. The prober's choice between its two is only a claim,
    /// which is proved like any other.
    fn halved_score(
        &self,
        content: Content,
        position: &Position,
        outcome: Wdl,
        half: i32,
    ) -> Result<Score> {
        let is_win = outcome > Wdl::Draw;
        let least = 4 * half - 2 - i32::from(is_win);
        let is_least = match content {
            Content::Floors => !is_win,
            Content::Ceilings => is_win,
            _ => self.prober.mates_within(position, least)? == Some(true),
        };
        Ok(Score::new(outcome, least + 2 * i32::from(!is_least)))
    }

    fn best_capture(&mut self, content: Content, position: &Position) -> Result<Option<Score>> {
        let mut best = None;
        each_zeroing_move(position, |after| {
            if after.piece_count() < position.piece_count() {
                best = best.max(Some(self.zeroing_move(content, after)?));
            }
            Ok(())
        })?;
        Ok(best)
    }

    fn wins_at_once(&mut self, position: &Position) -> Result<bool> {
        Ok(self.best_by(Content::Mates, position)? == Some(Score::zeroing(Wdl::Win)))
    }

    /// The distance that follows from the positions one move on.
    pub fn best_move(&mut self, content: Content, position: &Position) -> Result<Score> {
        Ok(match self.best_by(content, position)? {
            Some(best) => best,
            None if position.is_check() => Score::CHECKMATED,
            None => Score::DRAW,
        })
    }

    /// The best move's score, as `content` gives it.
    fn best_by(&mut self, content: Content, position: &Position) -> Result<Option<Score>> {
        let next = self.table(position.material(), !position.turn())?;
        let layout = &next.numbering(self.layer)?.layout;
        let squares = layout.squares(position, next.oriented.flip);
        // A halved cell takes a search, which a move is spared if it cannot be the best.
        let spares = content == Content::Scores && next.is_halved(self.layer);
        let mut best = match spares {
            true => self.best_by(Content::Floors, position)?,
            false => None,
        };
        each_quiet_move(layout, squares, !next.oriented.side, |after| {
            if !spares || self.quiet_move(Content::Ceilings, &next, layout, after)? > best {
                best = best.max(self.quiet_move(content, &next, layout, after)?);
            }
            Ok(())
        })?;
        each_zeroing_move(position, |after| {
            if !spares || Some(self.zeroing_move(Content::Ceilings, after)?) > best {
                best = best.max(Some(self.zeroing_move(content, after)?));
            }
            Ok(())
        })?;
        Ok(best)
    }

    #[inline(always)]
    fn quiet_move(
        &mut self,
        content: Content,
        next: &Seen<'a>,
        layout: &Layout,
        after: Squares,
    ) -> Result<Option<Score>> {
        let score = self.recall(content.for_opponent(), next, layout, after)?;
        Ok(score.map(Score::before))
    }

    fn zeroing_move(&mut self, content: Content, after: &Position) -> Result<Score> {
        if self.layer == Layer::Dtz || after.piece_count() == 2 {
            return Ok(Score::zeroing(-self.outcome(after)?));
        }
        let content = content.for_opponent();
        let score = match after.en_passant() {
            Some(_) => self.best_move(content, after)?,
            None => self.score(content, &self.table(after.material(), after.turn())?, after)?,
        };
        Ok(score.before())
    }
}
