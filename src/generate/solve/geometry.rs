//! How the solver arranges an ending's positions: slices, rows, words and bits.

use std::ops::Range;

use endbase_core::chess::{attacks, legal_pairs, squares_of};
use endbase_core::index::{Layout, Squares, Symmetry};
use endbase_core::{Castling, Color, Material, Piece, Role};

use super::simd::Row;

pub(super) const PROMOTIONS: [Role; 4] = [Role::Queen, Role::Rook, Role::Bishop, Role::Knight];

/// A slice that a king's move leads to, and the symmetry that takes its cells there.
pub(super) type Neighbour = (usize, Symmetry);

pub(super) struct Slice {
    /// The squares of the kings that pick the slice; 0 for a king that does not.
    pub kings: [u8; 2],
    /// For each king, sorted by symmetry.
    pub neighbours: [Vec<Neighbour>; 2],
}

/// Pieces stand in this order: pawns, rooks that may castle, kings, the rest. Those before the kings
/// are *standing*: their moves leave the stage. As many kings as leave two pieces pick a slice. The
/// remaining, *inner* pieces pick a cell of the slice. Like pieces appear in every order.
///
/// A king that may castle has positions on its home square alone.
pub(super) struct Geometry {
    pub ending: Material,
    pub castling: Castling,
    /// The same order, where nobody may castle.
    pub layout: Layout,
    pieces: Vec<Piece>,
    pub pawns: usize,
    pub standing: usize,
    pub inner: Range<usize>,
    pub slices: Vec<Slice>,
    /// By White's king and Black's, as in [`Slice::kings`].
    slice_numbers: Vec<Option<u16>>,
}

impl Geometry {
    pub fn new(ending: Material) -> Self {
        Self::with_castling(ending, Castling::NONE)
    }

    pub fn with_castling(ending: Material, castling: Castling) -> Self {
        let (pawns, len) = (ending.pawn_count(), ending.piece_count());
        let layout = Layout::standard(ending);
        let (mut pieces, mut standing) = (layout.pieces().to_vec(), pawns);
        for color in Color::ALL {
            for _ in squares_of(castling_rooks(castling, color)) {
                let rook = Piece::new(color, Role::Rook);
                let at = pieces.iter().rposition(|&piece| piece == rook);
                pieces[standing..=at.expect("a right has its rook")].rotate_right(1);
                standing += 1;
            }
        }
        let outer_kings = (len - standing - 2).min(2);
        let mut geometry = Self {
            ending,
            castling,
            layout,
            pieces,
            pawns,
            standing,
            inner: standing + outer_kings..len,
            slices: Vec::new(),
            slice_numbers: vec![None; 64 * 64],
        };
        let squares = |king| match home(castling, Color::index(king)) {
            _ if king >= outer_kings => 0..1,
            Some(home) => home..home + 1,
            None => 0..64,
        };
        let mut pairs = Vec::new();
        for kings in squares(0).flat_map(|white| squares(1).map(move |black| [white, black])) {
            let zone = attacks(Piece::king(Color::White), kings[0], 0) | 1 << kings[0];
            let apart = outer_kings < 2 || zone >> kings[1] & 1 == 0;
            if apart && geometry.symmetry(kings) == Symmetry::IDENTITY {
                geometry.slice_numbers[usize::from(kings[0]) * 64 + usize::from(kings[1])] =
                    Some(pairs.len() as u16);
                pairs.push(kings);
            }
        }
        let slice = |kings| Slice {
            kings,
            neighbours: Color::ALL.map(|color| geometry.neighbours(kings, color)),
        };
        geometry.slices = pairs.into_iter().map(slice).collect();
        geometry
    }

    fn neighbours(&self, kings: [u8; 2], color: Color) -> Vec<Neighbour> {
        let king = color as usize;
        let steps = if king < self.outer_kings() {
            attacks(Piece::king(color), kings[king], 0)
        } else {
            0
        };
        let step = |to| {
            self.slice_of(std::array::from_fn(
                |at| if at == king { to } else { kings[at] },
            ))
        };
        let mut found: Vec<Neighbour> = squares_of(steps).filter_map(step).collect();
        found.sort_by_key(|(_, symmetry)| (symmetry.flip, symmetry.transpose));
        found
    }

    pub fn outer_kings(&self) -> usize {
        self.inner.start - self.standing
    }

    #[inline]
    fn symmetry(&self, [white, black]: [u8; 2]) -> Symmetry {
        match self.standing {
            0 => Symmetry::canonical(
                white,
                if self.outer_kings() == 2 {
                    black
                } else {
                    white
                },
            ),
            _ => Symmetry::IDENTITY,
        }
    }

    /// The slice of these kings' squares, unless the kings touch.
    #[inline]
    pub fn slice_of(&self, kings: [u8; 2]) -> Option<Neighbour> {
        let symmetry = self.symmetry(kings);
        let square = |king: usize| {
            if king < self.outer_kings() {
                usize::from(symmetry.square(kings[king]))
            } else {
                0
            }
        };
        Some((
            self.slice_numbers[square(0) * 64 + square(1)]?.into(),
            symmetry,
        ))
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    /// The slot and the square of each king that may castle.
    pub fn homes(&self) -> impl Iterator<Item = (usize, u8)> {
        let king = |color| Some((self.standing + color as usize, home(self.castling, color)?));
        Color::ALL.into_iter().filter_map(king)
    }

    /// Whether the moves of piece `slot` stay within the stage.
    pub fn is_free(&self, slot: usize) -> bool {
        slot >= self.standing && self.homes().all(|(king, _)| king != slot)
    }

    /// The rows of one slice.
    pub fn rows(&self) -> usize {
        1 << (6 * (self.inner.len() - 2))
    }

    pub fn stage_cells(&self) -> u64 {
        (self.slices.len() * self.rows()) as u64 * 64 * 64
    }

    /// How far apart two cells of a slice are that differ by one square of piece `slot`.
    #[inline]
    pub fn stride(&self, slot: usize) -> usize {
        1 << (6 * (self.inner.end - 1 - slot))
    }

    /// The squares of the `standing` pieces, with the kings of `slice`.
    pub fn fixed_squares(&self, mut standing: Squares, slice: usize) -> Squares {
        standing[self.standing..][..2].copy_from_slice(&self.slices[slice].kings);
        standing
    }

    /// The squares of the standing pieces and outer kings, unless two share one.
    pub fn fixed_occupancy(&self, squares: &Squares) -> Option<u64> {
        occupancy(&squares[..self.inner.start])
    }

    /// `fixed`, with the inner pieces of `cell`.
    #[inline]
    pub fn cell_squares(&self, mut fixed: Squares, cell: usize) -> Squares {
        for slot in self.inner.clone() {
            fixed[slot] = (cell / self.stride(slot) % 64) as u8;
        }
        fixed
    }

    #[inline]
    pub fn cell_of(&self, squares: &Squares) -> usize {
        squares[self.inner.clone()]
            .iter()
            .fold(0, |cell, &square| cell << 6 | usize::from(square))
    }

    /// Fills `out` with the legal positions of a slice.
    pub fn legal(&self, fixed: Squares, turn: Color, out: &mut [Row]) {
        for (number, row) in out.iter_mut().enumerate() {
            row.0 = legal_pairs(self.pieces(), self.cell_squares(fixed, number << 12), turn);
        }
        for (king, home) in self.homes().filter(|(king, _)| self.inner.contains(king)) {
            // With an inner king, a slice is one row.
            for (word, cells) in (0..).zip(&mut out[0].0) {
                *cells &= match self.stride(king) {
                    1 => 1 << home,
                    _ => u64::from(word == home).wrapping_neg(),
                };
            }
        }
    }

    /// `fixed` and the squares of the pieces that pick `row`, unless two share one.
    #[inline(always)]
    pub fn row_occupancy(&self, fixed: u64, row: usize) -> Option<u64> {
        (0..self.inner.len() - 2).try_fold(fixed, |occupied, digit| {
            let bit = 1 << (row >> (6 * digit) & 63);
            (occupied & bit == 0).then_some(occupied | bit)
        })
    }

    /// The cells of `word` in which no two pieces share a square.
    #[inline(always)]
    pub fn free_cells(&self, fixed: Option<u64>, word: usize) -> u64 {
        let occupied = fixed.and_then(|fixed| self.row_occupancy(fixed, word / 64));
        let bit = 1 << (word % 64);
        occupied
            .filter(|occupied| occupied & bit == 0)
            .map_or(0, |occupied| !(occupied | bit))
    }
}

/// The squares of the rooks with which `color` may castle.
pub(super) fn castling_rooks(castling: Castling, color: Color) -> u64 {
    castling.rooks() & 0xff << (56 * color as u32)
}

/// The square of the king of `color`, if it may castle.
pub(super) fn home(castling: Castling, color: Color) -> Option<u8> {
    (!castling.is_empty() && castling_rooks(castling, color) != 0).then_some(4 + 56 * color as u8)
}

/// The bitboard of `squares`, unless two are the same.
pub(super) fn occupancy(squares: &[u8]) -> Option<u64> {
    let board = squares
        .iter()
        .fold(0u64, |board, square| board | 1 << square);
    (board.count_ones() as usize == squares.len()).then_some(board)
}

/// The square ahead of a pawn of `color`.
pub(super) fn ahead(square: u8, color: Color) -> u8 {
    if color == Color::White {
        square + 8
    } else {
        square - 8
    }
}

pub(super) fn is_back_rank(square: u8) -> bool {
    matches!(square / 8, 0 | 7)
}
