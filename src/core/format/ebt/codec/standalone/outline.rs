//! Which lines and columns of a block hold more than draws. The others are not walked.

use super::questions::{Respondent, Topic};
use super::symbol::{DRAW, VOID};
use crate::chess::{squares_of, squares_where};
use crate::format::Block;

/// A bit for each line, and one for each column.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Outline {
    pub lines: u64,
    pub columns: u64,
}

#[inline(always)]
fn counts(symbol: u16) -> bool {
    symbol != DRAW && symbol != VOID
}

impl Outline {
    /// Those with one of `cells`, in which bit `b` of word `a` is cell `64a + b`.
    #[inline(always)]
    pub fn around(cells: &[u64; 64]) -> Self {
        Self {
            lines: squares_where(cells, |line| line != 0),
            columns: cells.iter().fold(0, |all, line| all | line),
        }
    }

    #[inline(always)]
    pub fn of(symbols: &Block) -> Self {
        let mut cells = [0; 64];
        for (cells, line) in cells.iter_mut().zip(symbols.as_chunks::<64>().0) {
            *cells = squares_where(line, counts);
        }
        Self::around(&cells)
    }

    /// The columns of `line` that are walked.
    #[inline(always)]
    pub fn columns_of(self, line: usize) -> u64 {
        self.columns & (self.lines >> line & 1).wrapping_neg()
    }

    /// Asks about each line and column that has a `live` cell.
    pub(super) fn ask(
        respondent: &mut impl Respondent,
        live: &[u64; 64],
        before: Option<Self>,
    ) -> Self {
        let live = Self::around(live);
        let mut axis = |topic, squares, before, [own, other]: [usize; 2]| {
            ask_axis(respondent, topic, squares, before, |truth, square| {
                (0..64).any(|across| counts(truth[own * square + other * across]))
            })
        };
        Self {
            lines: axis(Topic::Line, live.lines, before.map(|it| it.lines), [64, 1]),
            columns: axis(
                Topic::Column,
                live.columns,
                before.map(|it| it.columns),
                [1, 64],
            ),
        }
    }
}

fn ask_axis(
    respondent: &mut impl Respondent,
    topic: Topic,
    live: u64,
    before: Option<u64>,
    holds: impl Fn(&Block, usize) -> bool,
) -> u64 {
    let mut found = 0u64;
    for square in squares_of(live) {
        let back = |steps: u8| match live << steps >> square & 1 {
            0 => 2,
            _ => (found << steps >> square & 1) as u16,
        };
        let size =
            |squares: u64| 32 - (squares & !(!0 << square)).count_ones().leading_zeros() as u16;
        let then = before.map_or(2, |before| (before >> square & 1) as u16);
        let places = topic.places([
            81 * then + 27 * back(1) + 9 * back(7) + 3 * back(8) + back(9),
            square.into(),
            8 * size(found) + size(live & !found),
            3 * size(found ^ before.unwrap_or(0)) + then,
        ]);
        let is_walked = respondent.answer(&places, |truth| holds(truth, square.into()));
        found |= u64::from(is_walked) << square;
    }
    found
}
