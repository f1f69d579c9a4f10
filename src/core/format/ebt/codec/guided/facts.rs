//! What the board and WDL say of each cell of a block, worked out by bitboard.

use crate::chess::{attacking_squares, attacks};
use crate::format::Signs;
use crate::index::{Layout, Squares};
use crate::{Color, Piece, Role};

/// The context rows that [`Facts::rows`] chooses among.
pub const FACT_ROWS: usize = 64 + 32 + 16;

type Cells = [u64; 64];

fn transposed(cells: &Cells) -> Cells {
    let (mut cells, mut low) = (*cells, u64::MAX);
    for step in [32, 16, 8, 4, 2, 1] {
        low ^= low << step;
        for at in (0..64).filter(|at| at & step == 0) {
            let swapped = (cells[at] >> step ^ cells[at + step]) & low;
            cells[at] ^= swapped << step;
            cells[at + step] ^= swapped;
        }
    }
    cells
}

/// The live cells and their signs, as a word for each square of one inner piece.
pub struct Pattern {
    live: Cells,
    signs: Signs,
}

impl Pattern {
    #[inline(always)]
    pub fn decided(&self, square: usize) -> u64 {
        self.signs.wins[square] | self.signs.losses[square]
    }

    /// The cells that are live on both squares, and have another sign on each.
    #[inline(always)]
    pub fn differences(&self, a: usize, b: usize) -> u16 {
        let Signs { wins, losses } = &self.signs;
        let unlike = (wins[a] ^ wins[b]) | (losses[a] ^ losses[b]);
        (unlike & self.live[a] & self.live[b]).count_ones() as u16
    }

    /// How many cells of this word, a king's step from bit `at`, have another sign; at most 3.
    #[inline(always)]
    fn border(&self, square: usize, at: usize, is_win: bool) -> u16 {
        let alike = if is_win {
            &self.signs.wins
        } else {
            &self.signs.losses
        };
        let ring = attacks(Piece::king(Color::White), at as u8, 0);
        ((ring & self.live[square] & !alike[square]).count_ones() as u16).min(3)
    }
}

pub struct Facts<'a> {
    pieces: &'a [Piece],
    side: Color,
    squares: Squares,
    pub lines: Pattern,
    pub columns: Pattern,
    /// In the present line, where each piece but the kings is attacked, and where it is defended.
    contacts: [u64; 10],
    checks: u64,
}

impl<'a> Facts<'a> {
    #[inline(always)]
    pub fn new(layout: &'a Layout, side: Color, outer: Squares, signs: &Signs) -> Self {
        let live = layout.live_cells(&outer, side);
        Self {
            pieces: layout.pieces(),
            side,
            squares: outer,
            columns: Pattern {
                live: transposed(&live),
                signs: Signs {
                    wins: transposed(&signs.wins),
                    losses: transposed(&signs.losses),
                },
            },
            lines: Pattern {
                live,
                signs: signs.clone(),
            },
            contacts: [0; 10],
            checks: 0,
        }
    }

    #[inline(always)]
    pub fn start_line(&mut self, line: usize) {
        let (pieces, last) = (self.pieces, self.pieces.len() - 1);
        self.squares[last - 1] = line as u8;
        let occupied = (self.squares[..last].iter()).fold(0, |all, square| all | 1 << square);
        let mut contacts = self.contacts.as_chunks_mut::<2>().0.iter_mut();
        for (target, &piece) in pieces.iter().enumerate() {
            if piece == Piece::king(!self.side) {
                continue;
            }
            let mut by = [0; 2];
            for attacker in (0..=last).filter(|&attacker| attacker != target) {
                by[usize::from(pieces[attacker].color == piece.color)] |=
                    attacking_squares(pieces, &self.squares, occupied, [attacker, target]);
            }
            match piece.role {
                Role::King => self.checks = by[0],
                _ => *contacts.next().expect("five pieces beside the kings") = by,
            }
        }
    }

    #[inline(always)]
    pub fn is_win(&self, line: usize, column: usize) -> bool {
        self.lines.signs.wins[line] >> column & 1 == 1
    }

    #[inline(always)]
    pub fn in_check(&self, column: usize) -> bool {
        self.checks >> column & 1 == 1
    }

    /// Three of the [`FACT_ROWS`] for a decided cell of the present line.
    #[inline(always)]
    pub fn rows(&self, line: usize, column: usize) -> [u16; 3] {
        let mut contacts = 0;
        for (at, &cells) in self.contacts.iter().enumerate() {
            contacts |= (cells >> column & 1) << at;
        }
        let (contacts, is_win) = (contacts as u16, self.is_win(line, column));
        let across = self.lines.border(line, column, is_win);
        let down = self.columns.border(column, line, is_win);
        [
            contacts % 64,
            64 + 16 * u16::from(is_win) + contacts / 64,
            96 + 4 * down + across,
        ]
    }
}
