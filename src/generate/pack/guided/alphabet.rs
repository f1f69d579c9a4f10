//! Numbering a stream's values so that alike ones are close.

use endbase_core::Layer;
use endbase_core::chess::squares_where;
use endbase_core::format::codec::guessing::neighbours::{BLANK, VOID};
use endbase_core::format::codec::guessing::search::MAX_SYMBOLS;
use endbase_core::format::{Block, Signs};

use crate::pack::sample::View;
use crate::pack::{ANY, signed};

pub(in crate::pack) struct Alphabet {
    /// Those of losses, then those of wins.
    values: Vec<u16>,
    losses: usize,
    /// By signed cell.
    symbols: Vec<u16>,
}

/// The numbers that occur with one sign. A model lists at least one.
fn numbers(view: &View, counts: &[u64], is_win: bool) -> Vec<usize> {
    let (layer, unit) = (view.cells.layer(), if view.is_halved { 4 } else { 2 });
    let least = if layer == Layer::Dtz && is_win { 2 } else { 1 };
    let mut plies: Vec<usize> = (least..counts.len()).filter(|&at| counts[at] > 0).collect();
    match layer {
        // With one side to move, plies go in steps of two: wins are mostly odd and losses even.
        Layer::Dtz => plies.sort_by_key(|&at| match (at % 2 == 1) == is_win {
            true => at as isize,
            false => -(at as isize),
        }),
        _ => plies.iter_mut().for_each(|at| *at = at.div_ceil(unit)),
    }
    plies.dedup();
    plies.resize(plies.len().max(1), least);
    plies
}

impl Alphabet {
    /// `None` if the values are too many or too large.
    pub fn of(view: &View) -> Option<Self> {
        let depths = &view.cells.depths().0[view.side as usize];
        let losses = numbers(view, &depths.losses, false);
        let all = [&losses[..], &numbers(view, &depths.wins, true)].concat();
        let greatest = all.iter().copied().max().unwrap_or(0);
        if all.len() > MAX_SYMBOLS || greatest >= usize::from(ANY / 2) {
            return None;
        }
        let mut symbols = vec![BLANK; 2 * greatest + 2];
        for (symbol, &number) in all.iter().enumerate() {
            symbols[usize::from(signed(number as u16, symbol >= losses.len()))] = symbol as u16;
        }
        Some(Self {
            values: all.into_iter().map(|number| number as u16).collect(),
            losses: losses.len(),
            symbols,
        })
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn loss_symbols(&self) -> u16 {
        self.losses as u16
    }

    /// The symbols of signed cells, with [`VOID`] in those that are not decided.
    pub fn symbols(&self, cells: &Block) -> Block {
        cells.map(|cell| *self.symbols.get(usize::from(cell)).unwrap_or(&VOID))
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        out.extend(self.values.iter().flat_map(|value| value.to_le_bytes()));
    }
}

pub(in crate::pack) fn signs_of(cells: &Block) -> Signs {
    let mut signs = Signs::DRAWN;
    for (line, cells) in cells.as_chunks::<64>().0.iter().enumerate() {
        let decided = squares_where(cells, |cell| cell != ANY);
        let odd = squares_where(cells, |cell| cell % 2 == 1);
        (signs.wins[line], signs.losses[line]) = (decided & odd, decided & !odd);
    }
    signs
}
