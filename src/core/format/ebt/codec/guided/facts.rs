//! What the board and WDL say of each cell of a block, worked out by bitboard.

use crate::chess::{attacking_squares, attacks};
use crate::format::Signs;
use crate::format::ebt::signs::transposed;
use crate::index::{Layout, Squares};
use crate::{Color, Piece, Role};

/// The context rows that [`Facts::rows`] chooses among.
pub const FACT_ROWS: usize = 64 + 32 + 16;

type Cells = [u64; 64];

/// Sets `bit` in the marks of some `squares`.
#[inline(always)]
fn mark(marks: &mut [u16; 64], squares: u64, bit: u16) {
    const LANES: [u16; 16] = {
        let (mut lanes, mut at) = ([1; 16], 0);
        while at < 16 {
            lanes[at] <<= at;
            at += 1;
        }
        lanes
    };
    for (quarter, marks) in marks.as_chunks_mut::<16>().0.iter_mut().enumerate() {
        let squares = (squares >> (16 * quarter)) as u16;
        for (mark, lane) in marks.iter_mut().zip(LANES) {
            *mark |= u16::from(squares & lane != 0).wrapping_neg() & bit;
        }
    }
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
    /// For each cell of the present line, two bits for each piece but the kings: whether it is
    /// attacked, and whether it is defended.
    contacts: [u16; 64],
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
                signs: signs.transposed(),
            },
            lines: Pattern {
                live,
                signs: signs.clone(),
            },
            contacts: [0; 64],
            checks: 0,
        }
    }

    #[inline(always)]
    pub fn start_line(&mut self, line: usize) {
        let (pieces, last) = (self.pieces, self.pieces.len() - 1);
        self.squares[last - 1] = line as u8;
        let occupied = (self.squares[..last].iter()).fold(0, |all, square| all | 1 << square);
        let (mut contacts, mut bit) = ([0; 64], 1);
        for (target, &piece) in pieces.iter().enumerate() {
            if piece == Piece::king(!self.side) {
                continue;
            }
            let mut by = [0; 2];
            for attacker in (0..=last).filter(|&attacker| attacker != target) {
                by[usize::from(pieces[attacker].color == piece.color)] |=
                    attacking_squares(pieces, &self.squares, occupied, [attacker, target]);
            }
            if piece.role == Role::King {
                self.checks = by[0];
                continue;
            }
            for cells in by {
                mark(&mut contacts, cells, bit);
                bit <<= 1;
            }
        }
        self.contacts = contacts;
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
        let (contacts, is_win) = (self.contacts[column & 63], self.is_win(line, column));
        let across = self.lines.border(line, column, is_win);
        let down = self.columns.border(column, line, is_win);
        [
            contacts % 64,
            64 + 16 * u16::from(is_win) + contacts / 64,
            96 + 4 * down + across,
        ]
    }
}
