//! A block of the solver's as the codec's symbols.

use endbase_core::Layer;
use endbase_core::chess::fill_squares;
use endbase_core::format::Block;
use endbase_core::format::codec::standalone::symbol::{BLANK, DRAW, MAX_PLIES, VOID, of_plies};
use endbase_core::format::codec::standalone::{Frame, Outline};
use endbase_core::index::BLOCK_CELLS;

use crate::pack::ANY;
use crate::pack::sample::{Sampled, View};

/// What a block is to decode to.
pub(super) struct Truth {
    number: u64,
    pub symbols: Block,
    pub outline: Outline,
}

/// Whether every distance of `view` has a symbol.
pub(super) fn has_all(view: &View) -> bool {
    let depths = &view.cells.depths().0[view.side as usize];
    depths.wins.len().max(depths.losses.len()) <= usize::from(MAX_PLIES) + 1
}

impl Truth {
    /// From [`View::read_for_model`]'s `cells`.
    pub fn new(view: &View, number: u64, cells: &Block) -> Self {
        let is_dtm = view.cells.layer() == Layer::Dtm;
        // DTZ is never read for these, so they may as well be skipped with the draws.
        let left_out = if is_dtm { BLANK } else { DRAW };
        let mut symbols = [VOID; BLOCK_CELLS];
        for (symbol, &cell) in symbols.iter_mut().zip(cells) {
            let plies = if is_dtm {
                (cell & !1).wrapping_sub(cell & 1)
            } else {
                cell / 2
            };
            let decided = if cell / 2 == 0 {
                left_out
            } else {
                of_plies(plies)
            };
            *symbol = if cell == ANY { DRAW } else { decided };
        }
        let live = (view.layout).live_cells(&view.layout.outer_squares(number), view.side);
        for (line, live) in symbols.as_chunks_mut().0.iter_mut().zip(live) {
            fill_squares(line, !live, VOID);
        }
        Self {
            number,
            outline: Outline::of(&symbols),
            symbols,
        }
    }

    /// A sample's block, and the one before it in a chain of `chain`.
    pub fn of_sampled(view: &View, block: &Sampled, chain: u64) -> (Self, Option<Self>) {
        let before = (!block.number.is_multiple_of(chain)).then(|| {
            let cells = block.before.as_ref().unwrap_or(&[ANY; BLOCK_CELLS]);
            Self::new(view, block.number - 1, cells)
        });
        (Self::new(view, block.number, &block.values), before)
    }

    /// `None` if there is nothing to walk.
    pub fn frame<'a>(&self, view: &'a View, before: Option<&'a Self>) -> Option<Frame<'a>> {
        (self.outline.lines != 0).then(|| Frame {
            layout: &view.layout,
            side: view.side,
            block: self.number,
            before: before.map(|before| (&before.symbols, before.outline)),
        })
    }
}
