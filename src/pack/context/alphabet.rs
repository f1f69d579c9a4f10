//! Numbering a stream's values so that alike ones are close.

use crate::Layer;
use crate::format::Block;
use crate::format::codec::context::MAX_SYMBOLS;
use crate::format::codec::context::neighbours::BLANK;
use crate::pack::sample::View;

pub(in crate::pack) struct Alphabet {
    values: Vec<u16>,
    symbols: Vec<u16>,
}

impl Alphabet {
    /// `None` if the values are too many.
    pub fn of(view: &View) -> Option<Self> {
        let depths = &view.cells.depths().0[view.side as usize];
        let deepest = depths.wins.len().max(depths.losses.len()).max(2) - 1;
        let greatest = match view.cells.layer() {
            Layer::Wdl => 4,
            Layer::Dtz => deepest,
            Layer::Dtm => deepest.div_ceil(2),
        };
        if greatest >= MAX_SYMBOLS {
            return None;
        }
        let mut values: Vec<u16> = (0..=greatest as u16).collect();
        // With one side to move, plies go in steps of two: wins are mostly odd and losses even.
        if view.cells.layer() == Layer::Dtz {
            values.sort_by_key(|&plies| i32::from(plies) * if plies % 2 == 1 { 1 } else { -1 });
        }
        let mut symbols = vec![0; values.len()];
        for (symbol, &value) in (0..).zip(&values) {
            symbols[usize::from(value)] = symbol;
        }
        Some(Self { values, symbols })
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Free cells become blanks.
    pub fn symbols(&self, values: &Block) -> Block {
        values.map(|value| {
            self.symbols
                .get(usize::from(value))
                .copied()
                .unwrap_or(BLANK)
        })
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        out.extend(self.values.iter().flat_map(|value| value.to_le_bytes()));
    }
}
