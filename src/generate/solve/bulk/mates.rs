//! DTM that needs no WDL, as whole blocks of scores for either side to move.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use endbase_core::chess::{squares_of, squares_where};
use endbase_core::format::codec::Codec;
use endbase_core::format::codec::standalone::symbol::{self, BLANK, VOID};
use endbase_core::format::codec::standalone::{chain_of, read_chain};
use endbase_core::format::{Block, Orientation, Stream};
use endbase_core::index::{BLOCK_CELLS, Layout};
use endbase_core::{Color, Layer, Material, Result};

use super::{DEEPEST_PLIES, Kept, Reader, beyond_chess};
use crate::solve::Solution;
use crate::solve::score::{self, DRAW, NONE, Score};

/// How many later chains a thread decodes while another has the one that it needs.
const CHAINS_AHEAD: usize = 16;

type Scored = [Score; BLOCK_CELLS];

#[derive(Clone, Copy)]
enum Origin<'a> {
    Solved(&'a Solution),
    /// In the codec that stands alone.
    Stored(&'a Stream),
    /// Only the other side to move is stored, in that codec.
    Moves,
}

/// One ending with one side to move.
#[derive(Clone, Copy)]
pub(super) struct Mates<'a> {
    reader: &'a Reader<'a>,
    kept: &'a Kept,
    origin: Origin<'a>,
    layout: &'a Layout,
    side: Color,
    pub flip: bool,
}

impl Reader<'_> {
    /// `None` unless the ending was solved, or the scores are those of DTM and it needs no WDL.
    pub(super) fn mates(&self, material: Material, turn: Color) -> Option<Mates<'_>> {
        let ending = material.ending();
        let Orientation { flip, side } = Orientation::of(material, turn, ending);
        let (origin, layout) = match self.bulk.solved.get(&ending) {
            Some(solution) => (Origin::Solved(solution), solution.layout()),
            None if self.bulk.layer != Layer::Dtm => return None,
            None => {
                let entry = self.bulk.folder.catalog().entry(ending)?;
                let stream = |side| entry.stream(Layer::Dtm, side);
                match stream(side).or(stream(!side))? {
                    stream if stream.codec != Codec::Standalone => return None,
                    stream if stream.side == side => (Origin::Stored(stream), &stream.layout),
                    stream => (Origin::Moves, &stream.layout),
                }
            }
        };
        Some(Mates {
            reader: self,
            kept: &self.kept[&ending][side as usize],
            origin,
            layout,
            side,
            flip,
        })
    }
}

impl<'a> Mates<'a> {
    #[inline(always)]
    pub fn layout(&self) -> &'a Layout {
        self.layout
    }

    /// Whether its scores come from those of the other side to move.
    pub fn is_searched(&self) -> bool {
        matches!(self.origin, Origin::Moves)
    }

    /// A cell that is not live has `NONE`.
    #[inline(always)]
    pub fn block(&self, number: u64) -> Result<&'a Scored> {
        let bulk = self.reader.bulk;
        bulk.block(&self.kept.mates, self.layout, number, |number| {
            self.make(number)
        })
    }

    #[inline(always)]
    pub fn score(&self, cell: u64) -> Result<Score> {
        Ok(self.block(cell / BLOCK_CELLS as u64)?[cell as usize % BLOCK_CELLS])
    }

    #[inline(never)]
    fn make(&self, number: u64) -> Result<Arc<Scored>> {
        let lines = match self.origin {
            Origin::Stored(stream) => return self.decode(stream, number),
            Origin::Solved(solution) => solution.scores(self.side, self.layout, number),
            Origin::Moves => {
                (self.reader).best_moves(self.side, self.layout, self.layout.outer_squares(number))
            }
        }?;
        Ok(Arc::new(
            lines
                .as_flattened()
                .try_into()
                .expect("64 lines make a block"),
        ))
    }

    /// Threads tend to want the same chain at once. One decodes it, and the others the next ones.
    #[inline(never)]
    fn decode(&self, stream: &Stream, number: u64) -> Result<Arc<Scored>> {
        let (source, count) = (
            self.reader.bulk.folder.prober().source,
            self.layout.block_count(),
        );
        let turns =
            (self.kept.decoding).get_or_init(|| (0..count).map(|_| Mutex::new(())).collect());
        let wanted = chain_of(source, stream, number)?;
        let firsts = (wanted.start..count).step_by((wanted.end - wanted.start) as usize);
        for first in firsts.take(CHAINS_AHEAD) {
            if let Some(scores) = self.kept.mates.get(number) {
                return Ok(scores.clone());
            }
            if let Ok(_turn) = turns[first as usize].try_lock() {
                // A failure comes back to whoever wants that chain.
                _ = self.keep_chain(stream, chain_of(source, stream, first)?);
            }
        }
        let _turn = turns[wanted.start as usize]
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        self.keep_chain(stream, wanted)?;
        Ok((self.kept.mates.get(number).cloned()).expect("its chain has just been kept"))
    }

    fn keep_chain(&self, stream: &Stream, blocks: Range<u64>) -> Result<()> {
        let (bulk, last) = (self.reader.bulk, blocks.end - 1);
        if self.kept.mates.get(last).is_some() {
            return Ok(());
        }
        let (source, mut chain) = (bulk.folder.prober().source, Vec::new());
        stream.with_guide(source, |guide| {
            read_chain(source, stream, guide, last, |_, symbols| {
                chain.push(*symbols);
                Ok(())
            })
        })??;
        for (number, symbols) in blocks.zip(&chain) {
            let scores = |number| self.scores_of(number, symbols).map(Arc::new);
            bulk.block(&self.kept.mates, self.layout, number, scores)?;
        }
        Ok(())
    }

    fn scores_of(&self, number: u64, symbols: &Block) -> Result<Scored> {
        let (mut scores, mut deepest) = ([NONE; BLOCK_CELLS], 0);
        for (score, &symbol) in scores.iter_mut().zip(symbols) {
            let is_number = symbol::is_number(symbol);
            let plies = if is_number { symbol::plies(symbol) } else { 0 };
            let decided = if plies % 2 == 1 {
                score::win(plies)
            } else {
                score::loss(plies)
            };
            let other = if symbol == VOID { NONE } else { DRAW };
            (*score, deepest) = (if is_number { decided } else { other }, plies.max(deepest));
        }
        if deepest > DEEPEST_PLIES {
            return Err(beyond_chess());
        }
        let lines = symbols.as_chunks::<64>().0;
        let blanks = std::array::from_fn(|line| squares_where(&lines[line], |it| it == BLANK));
        let (layout, outer) = (self.layout, self.layout.outer_squares(number));
        let best = (self.reader).best_captures(self.side, layout, outer, &blanks)?;
        for (line, blanks) in blanks.into_iter().enumerate() {
            for column in squares_of(blanks).map(usize::from) {
                scores[64 * line + column] = best[line][column].max(score::loss(0));
            }
        }
        Ok(scores)
    }
}
