//! An order of the pieces, and the numbering of cells that follows from it.

mod run;

use std::fmt;
use std::hint::select_unpredictable;
use std::ops::Range;

pub use run::Run;

use super::combinations::{self, choose, pawn_number, pawn_square};
use super::{BLOCK_CELLS, MAX_PIECES, Squares, Symmetry};
use crate::chess::{Color, Material, Piece, Position, Role, legal_pairs};

/// The squares on or below the long diagonal, in the order of [`triangle`]. The first ten are the
/// triangle a1-d1-d4.
const BELOW_DIAGONAL: [u8; 36] = {
    let mut squares = [0; 36];
    let mut square = 0;
    while square < 64 {
        if square >> 3 <= square & 7 {
            squares[triangle(square) as usize] = square;
        }
        square += 1;
    }
    squares
};

/// The first number of each square of the leading piece: 36 partners on the diagonal, else 64.
const PAIR_BASE: [u32; 11] = [0, 36, 100, 136, 200, 264, 300, 364, 428, 492, 528];

const fn triangle(square: u8) -> u32 {
    let (file, rank) = (square as u32 & 7, square as u32 >> 3);
    file * (file + 1) / 2 + rank
}

const fn on_diagonal(square: u8) -> bool {
    square >> 3 == square & 7
}

/// How one digit of a block's number is formed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Digit {
    LeadPiece,
    LeadPair,
    LeadPawns,
    Pawns,
    Pieces,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Group {
    digit: Digit,
    start: u8,
    end: u8,
    radix: u32,
}

impl Group {
    #[inline]
    fn slots(&self) -> Range<usize> {
        self.start.into()..self.end.into()
    }
}

/// The order of an ending's pieces in one stream of a table.
///
/// The last two pieces are *inner*: their squares pick a cell within a block. The others are
/// *outer*, and their squares pick the block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Layout {
    pieces: [Piece; MAX_PIECES],
    len: u8,
    pawns: u8,
    /// Bit `i` says that piece `i` is like the one before it.
    repeats: u8,
    groups: [Group; MAX_PIECES - 2],
    group_count: u8,
}

/// Where a position is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    /// The pieces' squares after the symmetry, with like pieces in their stored order.
    pub squares: Squares,
    pub cell: u64,
}

impl Placement {
    #[inline]
    pub fn block(&self) -> u64 {
        self.cell / BLOCK_CELLS as u64
    }

    /// The cell's place within its block.
    #[inline]
    pub fn offset(&self) -> usize {
        (self.cell % BLOCK_CELLS as u64) as usize
    }
}

/// The cells of one piece's 64 squares, all else fixed.
#[derive(Clone, Copy)]
pub struct PieceCells {
    first: u64,
    stride: u64,
    symmetry: Symmetry,
    /// The stored square of the other inner piece, if that is a like one.
    twin: Option<u8>,
}

impl PieceCells {
    #[inline(always)]
    pub fn cell(&self, square: u8) -> u64 {
        let square = self.symmetry.square(square);
        self.first
            + match self.twin {
                None => u64::from(square) * self.stride,
                Some(twin) => u64::from(square.min(twin)) << 6 | u64::from(square.max(twin)),
            }
    }

    /// Takes the cell of each square, exclusive-ored with `flip`, from [`PieceCells::block`].
    #[inline(always)]
    pub fn gather<T: Copy>(&self, block: &[T; BLOCK_CELLS], flip: u8, cells: &mut [T; 64]) {
        // A step along a rank and one along a file each flip bits of the stored square.
        let step = |square: u8| self.symmetry.square(square) ^ self.symmetry.square(0);
        let files = [0, 1, 2, 3, 4, 5, 6, 7].map(|file| u64::from(step(file)) * self.stride);
        for (rank, cells) in (0..).zip(cells.as_chunks_mut::<8>().0) {
            let start = self.cell((8 * rank) ^ flip);
            for (file, cell) in (0..).zip(cells) {
                let at = match self.twin {
                    None => start ^ files[usize::from(file)],
                    Some(_) => self.cell((8 * rank + file) ^ flip),
                };
                *cell = block[at as usize % BLOCK_CELLS];
            }
        }
    }

    /// The block that holds all its cells, if one does.
    #[inline]
    pub fn block(&self) -> Option<u64> {
        (self.stride < BLOCK_CELLS as u64).then_some(self.first / BLOCK_CELLS as u64)
    }
}

impl Layout {
    /// Checks an order, and says which rule it breaks.
    pub fn new(order: &[Piece]) -> Result<Self, &'static str> {
        let len = order.len();
        let count = |piece| order.iter().filter(|&&other| other == piece).count();
        if !(3..=MAX_PIECES).contains(&len) {
            return Err("an order has 3 to 7 pieces");
        }
        if Color::ALL
            .iter()
            .any(|&color| count(Piece::king(color)) != 1)
        {
            return Err("an order has one king of each colour");
        }
        let pawns = order.iter().take_while(|piece| piece.is_pawn()).count();
        if order[pawns..].iter().any(|piece| piece.is_pawn()) {
            return Err("pawns come first in an order");
        }
        if order
            .chunk_by(Piece::eq)
            .any(|run| run.len() != count(run[0]))
        {
            return Err("like pieces stand together in an order");
        }
        let lead = if pawns > 0 { 0 } else { (len - 2).min(2) };
        if order[..lead].iter().any(|&piece| count(piece) != 1) {
            return Err("the leading pieces of an order have no twin");
        }

        let mut groups = Vec::new();
        let mut start = 0;
        let mut add = |digit, size: usize, radix| {
            let end = start + size as u8;
            groups.push(Group {
                digit,
                start,
                end,
                radix,
            });
            start = end;
        };
        match lead {
            1 => add(Digit::LeadPiece, 1, 10),
            2 => add(Digit::LeadPair, 2, PAIR_BASE[10]),
            _ => {}
        }
        for (at, run) in order[lead..len - 2].chunk_by(Piece::eq).enumerate() {
            let size = run.len();
            match (run[0].is_pawn(), at) {
                (true, 0) => add(Digit::LeadPawns, size, combinations::lead_count(size)),
                (true, _) => add(Digit::Pawns, size, choose(48, size)),
                (false, _) => add(Digit::Pieces, size, choose(64, size)),
            }
        }
        Ok(Self {
            pieces: std::array::from_fn(|at| order[at.min(len - 1)]),
            len: len as u8,
            pawns: pawns as u8,
            repeats: (1..len)
                .map(|at| u8::from(order[at] == order[at - 1]) << at)
                .sum(),
            groups: std::array::from_fn(|at| groups[at.min(groups.len() - 1)]),
            group_count: groups.len() as u8,
        })
    }

    /// Pawns, then kings, then the other pieces, White's before Black's: the solver's own order.
    ///
    /// # Panics
    /// If `ending` has fewer than 3 pieces or more than [`MAX_PIECES`].
    pub fn standard(ending: Material) -> Self {
        let mut order: Vec<Piece> = ending.pieces().collect();
        order.sort_by_key(|piece| match piece.role {
            Role::Pawn => 0,
            Role::King => 1,
            _ => 2,
        });
        Self::new(&order).expect("the standard order keeps every rule")
    }

    #[inline]
    pub fn pieces(&self) -> &[Piece] {
        &self.pieces[..self.len.into()]
    }

    pub fn material(&self) -> Material {
        Material::of(self.pieces())
    }

    #[inline]
    fn groups(&self) -> &[Group] {
        &self.groups[..self.group_count.into()]
    }

    /// The place in this order of each of `pieces`, the same pieces in another. Like pieces keep
    /// their order.
    pub fn places_of(&self, pieces: &[Piece]) -> [usize; 8] {
        let mut places = [7; 8];
        for (at, piece) in pieces.iter().enumerate() {
            let twins_before = pieces[..at].iter().filter(|&other| other == piece).count();
            let first = self.pieces().iter().position(|other| other == piece);
            places[at] = first.unwrap_or(0) + twins_before;
        }
        places
    }

    pub fn block_count(&self) -> u64 {
        self.groups()
            .iter()
            .map(|group| u64::from(group.radix))
            .product()
    }

    pub fn cell_count(&self) -> u64 {
        self.block_count() * BLOCK_CELLS as u64
    }

    /// The squares of `position`'s pieces in this order. With `flip`, the colours are exchanged
    /// and the ranks mirrored first.
    #[inline]
    pub fn squares(&self, position: &Position, flip: bool) -> Squares {
        let mut left = position.occupied();
        let mut packed = 0u64;
        for (at, &Piece { color, role }) in self.pieces().iter().enumerate() {
            let board = left & position.board(Piece::new(if flip { !color } else { color }, role));
            let square = board.trailing_zeros() & 63;
            left &= !(1 << square);
            packed |= u64::from(square) << (8 * at);
        }
        let flip = if flip { 56 } else { 0 };
        Symmetry {
            flip,
            transpose: false,
        }
        .squares(packed.to_le_bytes())
    }

    #[inline]
    fn symmetry(&self, squares: &Squares) -> Symmetry {
        let lead = &self.groups[0];
        match lead.digit {
            Digit::LeadPiece => Symmetry::canonical(squares[0], squares[0]),
            Digit::LeadPair => Symmetry::canonical(squares[0], squares[1]),
            _ => {
                let numbers = squares[lead.slots()]
                    .iter()
                    .map(|&square| pawn_number(square));
                let flip = 7 * (!numbers.max().unwrap_or(1) & 1);
                Symmetry {
                    flip,
                    transpose: false,
                }
            }
        }
    }

    /// What orders like pieces: a pawn's number, or another piece's square.
    #[inline]
    fn key(&self, at: usize, square: u8) -> u8 {
        match at < self.pawns.into() {
            true => pawn_number(square),
            false => square,
        }
    }

    #[inline]
    fn sort_like_pieces(&self, squares: &mut Squares) {
        for last in 1..self.len.into() {
            let mut at = last;
            while self.repeats >> at & 1 == 1
                && self.key(at, squares[at]) < self.key(at, squares[at - 1])
            {
                squares.swap(at, at - 1);
                at -= 1;
            }
        }
    }

    /// The cell of the pieces on `squares`, no two on one square.
    #[inline]
    pub fn locate(&self, squares: Squares) -> Placement {
        let mut squares = self.symmetry(&squares).squares(squares);
        if self.repeats != 0 {
            self.sort_like_pieces(&mut squares);
        }
        let mut block = 0;
        for group in self.groups() {
            let members = &squares[group.slots()];
            let digit = match (group.digit, members) {
                (Digit::Pieces, &[only]) => only.into(),
                (Digit::Pieces, _) => combinations::rank(members),
                (Digit::LeadPiece, _) => triangle(members[0]),
                (Digit::LeadPair, _) => {
                    let (first, second) = (members[0], members[1]);
                    PAIR_BASE[triangle(first) as usize]
                        + select_unpredictable(on_diagonal(first), triangle(second), second.into())
                }
                (Digit::LeadPawns, &[only]) => (pawn_number(only) / 2).into(),
                (Digit::LeadPawns, _) => {
                    combinations::lead_rank(&squares.map(pawn_number)[group.slots()])
                }
                (Digit::Pawns, _) => combinations::rank(&squares.map(pawn_number)[group.slots()]),
            };
            block = block * u64::from(group.radix) + u64::from(digit);
        }
        let inner = usize::from(self.len) - 2;
        let cell = block << 12 | u64::from(squares[inner]) << 6 | u64::from(squares[inner + 1]);
        Placement { squares, cell }
    }

    /// A quicker way to [`Layout::locate`] each square of piece `slot`, if that piece has no twin
    /// among the outer pieces and no part in choosing the symmetry.
    #[inline]
    pub fn line(&self, squares: Squares, slot: usize) -> Option<PieceCells> {
        let inner = usize::from(self.len) - 2;
        if slot >= inner && self.repeats >> inner == 0b10 {
            let symmetry = self.symmetry(&squares);
            return Some(PieceCells {
                first: self.locate(squares).block() * BLOCK_CELLS as u64,
                stride: 1,
                symmetry,
                twin: Some(symmetry.square(squares[2 * inner + 1 - slot])),
            });
        }
        if slot < self.groups[0].end.max(self.pawns).into() || self.repeats >> slot & 3 != 0 {
            return None;
        }
        let later_groups = self
            .groups()
            .iter()
            .filter(|group| usize::from(group.start) > slot);
        let later_inner = (usize::from(self.len) - 1 - slot).min(2);
        let stride = later_groups
            .map(|group| u64::from(group.radix))
            .product::<u64>()
            << (6 * later_inner);
        let placement = self.locate(squares);
        let first = placement.cell - u64::from(placement.squares[slot]) * stride;
        Some(PieceCells {
            first,
            stride,
            symmetry: self.symmetry(&squares),
            twin: None,
        })
    }

    /// The outer pieces' squares in `block`. The inner pieces get square 0.
    pub fn outer_squares(&self, mut block: u64) -> Squares {
        let mut squares = [0; 8];
        for group in self.groups().iter().rev() {
            let digit = (block % u64::from(group.radix)) as u32;
            block /= u64::from(group.radix);
            let members = &mut squares[group.slots()];
            match group.digit {
                Digit::Pieces | Digit::Pawns => combinations::unrank(digit, members),
                Digit::LeadPawns => combinations::lead_unrank(digit, members),
                Digit::LeadPiece => members[0] = BELOW_DIAGONAL[digit as usize],
                Digit::LeadPair => {
                    let lead = PAIR_BASE.partition_point(|&base| base <= digit) - 1;
                    let partner = (digit - PAIR_BASE[lead]) as u8;
                    members[0] = BELOW_DIAGONAL[lead];
                    members[1] = match on_diagonal(members[0]) {
                        true => BELOW_DIAGONAL[usize::from(partner)],
                        false => partner,
                    };
                }
            }
        }
        for square in &mut squares[..self.pawns.into()] {
            *square = pawn_square(*square);
        }
        squares
    }

    /// `outer` with the inner pieces on the squares of the block's cell `offset`.
    #[inline]
    pub fn with_inner(&self, mut outer: Squares, offset: usize) -> Squares {
        let inner = usize::from(self.len) - 2;
        outer[inner] = (offset >> 6 & 63) as u8;
        outer[inner + 1] = (offset & 63) as u8;
        outer
    }

    /// The *live* cells of the block with these outer squares: the legal positions with `turn`
    /// to move and like pieces in ascending order. Bit `b` of word `a` is cell `64a + b`.
    pub fn live_cells(&self, outer: &Squares, turn: Color) -> [u64; 64] {
        let inner = usize::from(self.len) - 2;
        let repeats = |at: usize| self.repeats >> at & 1 == 1;
        let mut rows = legal_pairs(self.pieces(), *outer, turn);
        if repeats(inner) {
            rows[..=outer[inner - 1].into()].fill(0);
        }
        if repeats(inner + 1) {
            rows.iter_mut()
                .enumerate()
                .for_each(|(first, row)| *row &= !1 << first);
        }
        rows
    }
}

/// The pieces' FEN letters in order, such as `PKkRr`.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(
            &self
                .pieces()
                .iter()
                .map(|piece| piece.letter())
                .collect::<String>(),
        )
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::str::FromStr for Layout {
    type Err = &'static str;

    fn from_str(letters: &str) -> Result<Self, Self::Err> {
        let order: Option<Vec<Piece>> = letters.chars().map(Piece::from_letter).collect();
        Self::new(&order.ok_or("an order is made of the letters KQRBNP and kqrbnp")?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chess::Setup;

    pub const ORDERS: [&str; 12] = [
        "KkQ", "QkK", "PKk", "KkBB", "RnKk", "KkNNN", "PPpkK", "pPRKk", "PPPKk", "kRNnnK",
        "PKNNNk", "PppQQKk",
    ];

    #[test]
    fn every_position_lands_on_a_live_cell_that_gives_its_squares_back() {
        let mut random = fastrand::Rng::with_seed(1);
        for layout in ORDERS.map(|order| order.parse::<Layout>().unwrap()) {
            let len = layout.pieces().len();
            for _ in 0..3000 {
                let squares: Squares = std::array::from_fn(|_| random.u8(..64));
                let turn = Color::index(random.usize(..2));
                let position = Position::try_from(Setup::placing(layout.pieces(), &squares, turn));
                let Some(position) = position.ok().filter(|p| p.piece_count() == len) else {
                    continue;
                };
                let found = layout.locate(layout.squares(&position, false));
                assert!(found.cell < layout.cell_count());
                let (outer, offset) = (layout.outer_squares(found.block()), found.offset());
                assert_eq!(
                    layout.with_inner(outer, offset)[..len],
                    found.squares[..len]
                );
                assert_eq!(
                    layout.live_cells(&outer, turn)[offset / 64] >> (offset % 64) & 1,
                    1
                );
            }
        }
    }

    #[test]
    fn every_live_cell_is_a_legal_position_that_lands_on_it() {
        let mut random = fastrand::Rng::with_seed(2);
        for layout in ORDERS.map(|order| order.parse::<Layout>().unwrap()) {
            for _ in 0..20 {
                let block = random.u64(..layout.block_count());
                let outer = layout.outer_squares(block);
                let live = layout.live_cells(&outer, Color::Black);
                for offset in (0..BLOCK_CELLS).filter(|at| live[at / 64] >> (at % 64) & 1 == 1) {
                    let squares = layout.with_inner(outer, offset);
                    let setup = Setup::placing(layout.pieces(), &squares, Color::Black);
                    assert_eq!(
                        Position::try_from(setup).unwrap().material(),
                        layout.material()
                    );
                    assert_eq!(layout.locate(squares).cell, block * 4096 + offset as u64);
                }
            }
        }
    }

    #[test]
    fn orders_that_break_a_rule_are_refused() {
        for order in ["Kk", "KKQ", "KPk", "BKkB", "KBBk", "KkQQQQQQ", "KkX"] {
            assert!(order.parse::<Layout>().is_err(), "{order}");
        }
    }
}
