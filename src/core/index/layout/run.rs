//! Locating the cells of two pieces' squares a line at a time.

use super::{Digit, Layout, on_diagonal, triangle};
use crate::chess::squares_of;
use crate::index::combinations::choose;
use crate::index::{BLOCK_CELLS, Squares, Symmetry};

const DIAGONAL: u64 = 0x8040_2010_0804_0201;
const UNDER_DIAGONAL: u64 = 0x0080_c0e0_f0f8_fcfe;

/// Positions that differ only in the square of one *running* piece, and are all stored under one
/// symmetry and with like pieces in one order.
#[derive(Clone, Copy)]
pub struct Run {
    /// The square of the *standing* piece, as it was given.
    pub line: u8,
    pub symmetry: Symmetry,
    /// The stored squares of one of the positions.
    pub squares: Squares,
    /// Where the standing piece and the running one are among those.
    pub slots: [usize; 2],
    /// The running piece's stored squares.
    pub path: u64,
    first: u64,
    stride: u64,
    term: Term,
}

/// What the running piece's square adds to its digit.
#[derive(Clone, Copy)]
enum Term {
    Triangle,
    /// It is member number so many, from 1, of a set of squares.
    Member(u8),
}

impl Run {
    /// The cell with the running piece on a stored `square`.
    #[inline(always)]
    fn cell(&self, square: u8) -> u64 {
        let term = match self.term {
            Term::Triangle => triangle(square),
            Term::Member(number) => choose(square, number.into()),
        };
        self.first + self.stride * u64::from(term)
    }

    /// The cell for each square of the path.
    #[inline(always)]
    pub fn cells(&self) -> impl Iterator<Item = u64> {
        squares_of(self.path).map(|square| self.cell(square))
    }

    #[inline(always)]
    pub fn cell_count(&self) -> usize {
        self.path.count_ones() as usize
    }

    /// Runs with the same key have all other pieces on the same stored squares.
    #[inline(always)]
    pub fn background(&self) -> u32 {
        let (Symmetry { flip, transpose }, [standing, running]) = (self.symmetry, self.slots);
        u32::from_le_bytes([flip, transpose.into(), standing as u8, running as u8])
    }
}

impl Layout {
    /// The runs that make up some legal positions, those with one background together. Bit `b` of
    /// word `a` of `positions` has the piece in the first of `slots` on square `a`, that in the
    /// second on `b`, and the others on `squares`. The slots ascend, and hold no pawn.
    pub fn runs(&self, mut squares: Squares, slots: [usize; 2], positions: &[u64; 64]) -> Vec<Run> {
        let mut runs = Vec::with_capacity(64);
        for (line, mut left) in (0..).zip(*positions) {
            squares[slots[0]] = line;
            while left != 0 {
                squares[slots[1]] = left.trailing_zeros() as u8;
                let run = self.run(squares, slots, left);
                left &= !run.symmetry.board_before(run.path);
                runs.push(run);
            }
        }
        runs.sort_by_key(Run::background);
        runs
    }

    /// The run through `squares`, whose running piece keeps to the squares `among`.
    fn run(&self, squares: Squares, slots: [usize; 2], among: u64) -> Run {
        let (symmetry, placement) = (self.symmetry(&squares), self.locate(squares));
        let (line, stored) = (squares[slots[0]], placement.squares);
        let slots @ [_, slot] = slots.map(|slot| {
            let square = symmetry.square(squares[slot]);
            (stored.iter().position(|&it| it == square)).expect("sorting loses no square")
        });
        let mut path = symmetry.board(among);
        if self.repeats >> slot & 1 != 0 {
            path &= u64::MAX << stored[slot - 1];
        }
        if self.repeats >> slot & 2 != 0 {
            path &= !(u64::MAX << stored[slot + 1]);
        }
        let mut later = (self.groups().iter()).skip_while(|group| slot >= group.end.into());
        let (term, stride) = match later.next() {
            None => (Term::Member(1), 1 << (6 * (self.pieces().len() - 1 - slot))),
            Some(group) => {
                let term = match group.digit {
                    Digit::LeadPair if on_diagonal(stored[0]) => {
                        path &= UNDER_DIAGONAL | if symmetry.transpose { 0 } else { DIAGONAL };
                        Term::Triangle
                    }
                    Digit::LeadPair => Term::Member(1),
                    _ => Term::Member(slot as u8 - group.start + 1),
                };
                let blocks: u64 = later.map(|group| u64::from(group.radix)).product();
                (term, blocks * BLOCK_CELLS as u64)
            }
        };
        let mut run = Run {
            line,
            symmetry,
            squares: stored,
            slots,
            path,
            first: 0,
            stride,
            term,
        };
        run.first = placement.cell - run.cell(stored[slot]);
        run
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::layout::tests::ORDERS;

    #[test]
    fn runs_give_each_position_once_and_where_it_is_located() {
        let mut random = fastrand::Rng::with_seed(3);
        for layout in ORDERS.map(|order| order.parse::<Layout>().unwrap()) {
            let len = layout.pieces().len();
            let pairs = (layout.pawns.into()..len).flat_map(|a| (a + 1..len).map(move |b| [a, b]));
            for slots @ [standing, running] in pairs {
                let mut board = Vec::from_iter(8..56);
                random.shuffle(&mut board);
                let mut squares: Squares = std::array::from_fn(|at| board[at]);
                let others = (0..len).filter(|slot| !slots.contains(slot));
                let free = others.fold(u64::MAX, |free, slot| free & !(1 << squares[slot]));
                let mut left: [u64; 64] =
                    std::array::from_fn(|line| (free >> line & 1) * (free & !(1 << line)));
                for run in layout.runs(squares, slots, &left) {
                    for (square, cell) in squares_of(run.path).zip(run.cells()) {
                        let given = run.symmetry.board_before(1 << square);
                        assert_ne!(left[usize::from(run.line)] & given, 0, "{layout}");
                        left[usize::from(run.line)] ^= given;
                        squares[standing] = run.line;
                        squares[running] = given.trailing_zeros() as u8;
                        let (wanted, mut stored) = (layout.locate(squares), run.squares);
                        stored[run.slots[1]] = square;
                        assert_eq!((cell, stored), (wanted.cell, wanted.squares), "{layout}");
                    }
                }
                assert_eq!(left, [0; 64], "{layout}");
            }
        }
    }
}
