//! The sizes of a network, and what its kernels read and write.

use byteorder::{ByteOrder, LE};

use crate::index::{MAX_PIECES, Squares};

pub const MAX_WIDTH: usize = 128;
pub const HIDDEN: usize = 16;
pub const OUTPUTS: usize = 8;
/// Room for a position's rows, and for four more.
pub const MAX_POSITION_ROWS: usize = MAX_PIECES * (MAX_PIECES + 1) / 2 + 4;
/// The ways in which one square can lie from another.
pub const BEARINGS: usize = 15 * 15;
/// Scores are logarithms of odds, and this much doubles the odds.
pub const SCORE_PER_BIT: i32 = 64;

pub const OUTPUT_BIASES: usize = 16;
pub const HIDDEN_BIASES: usize = 32;
pub const OUTPUT_WEIGHTS: usize = 64;
pub const HIDDEN_WEIGHTS: usize = 320;

pub const UNIT_SHIFT: i32 = 1;
pub const UNIT_MAX: i16 = 127;
pub const HIDDEN_SHIFT: i32 = 5;
pub const HIDDEN_MAX: i16 = 2047;
pub const OUTPUT_SHIFT: i32 = 10;

pub type Scores = [i32; OUTPUTS];

/// The first five scores of up to 64 cells, by output.
pub type LineScores = [[i32; 64]; 5];

/// Where a row starts among a network's rows.
pub type Row = u32;

/// Numbers where square `to` lies from square `from`.
#[inline(always)]
pub fn bearing(to: u8, from: u8) -> usize {
    let spread = |square: u8| usize::from(square & 63) + 7 * usize::from(square >> 3 & 7);
    BEARINGS / 2 + spread(to) - spread(from)
}

/// The sizes of a network. Rows overlap where a stride is less than the width, which makes a
/// model smaller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub pieces: usize,
    pub width: usize,
    pub position_stride: usize,
    pub context_stride: usize,
    pub context_rows: usize,
}

impl Shape {
    /// The rows of the pieces before `piece`.
    #[inline(always)]
    pub(super) const fn rows_before(piece: usize) -> usize {
        64 * piece + BEARINGS * ((piece * piece - piece) / 2)
    }

    #[inline(always)]
    pub fn square_row(&self, piece: usize, squares: &Squares) -> Row {
        let row = Self::rows_before(piece) + usize::from(squares[piece] & 63);
        (row * self.position_stride) as Row
    }

    #[inline(always)]
    pub fn pair_row(&self, piece: usize, earlier: usize, squares: &Squares) -> Row {
        let table = Self::rows_before(piece) + 64 + BEARINGS * earlier;
        ((table + bearing(squares[piece], squares[earlier])) * self.position_stride) as Row
    }

    #[inline(always)]
    pub fn context_row(&self, number: usize) -> Row {
        (Self::rows_before(self.pieces) * self.position_stride + number * self.context_stride)
            as Row
    }

    /// Writes the rows of `piece`, alone and paired with each of `partners`, and returns their number.
    #[inline(always)]
    pub(super) fn piece_rows(
        &self,
        piece: usize,
        partners: impl Iterator<Item = usize>,
        squares: &Squares,
        rows: &mut [Row],
    ) -> usize {
        rows[0] = self.square_row(piece, squares);
        let mut count = 1;
        for partner in partners {
            rows[count] = self.pair_row(piece.max(partner), piece.min(partner), squares);
            count += 1;
        }
        count
    }

    /// This shape with strides of one, in which a row's start is its number.
    #[inline(always)]
    pub fn numbering(&self) -> Self {
        Self {
            position_stride: 1,
            context_stride: 1,
            ..*self
        }
    }

    /// The start of the row with this number.
    #[inline(always)]
    pub fn row(&self, number: usize) -> usize {
        match number.checked_sub(Self::rows_before(self.pieces)) {
            Some(context) => self.context_row(context) as usize,
            None => number * self.position_stride,
        }
    }

    /// The bytes before the rows.
    #[inline(always)]
    pub fn head_len(&self) -> usize {
        HIDDEN_WEIGHTS + HIDDEN * self.width
    }

    #[inline(always)]
    pub fn rows_len(&self) -> usize {
        self.context_row(self.context_rows) as usize + self.width
    }

    /// Where the weight from `unit` to hidden unit `hidden` lies.
    pub fn hidden_weight(unit: usize, hidden: usize) -> usize {
        HIDDEN_WEIGHTS + unit / 4 * 4 * HIDDEN + 4 * hidden + unit % 4
    }

    /// Where the two-byte weight from hidden unit `hidden` to `output` lies.
    pub fn output_weight(hidden: usize, output: usize) -> usize {
        OUTPUT_WEIGHTS + 2 * (hidden / 2 * 2 * OUTPUTS + 2 * output + hidden % 2)
    }

    /// The bytes of a network of this shape whose weights are all zero.
    pub fn blank_network(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.head_len()];
        bytes[0] = self.width as u8;
        bytes[1] = self.position_stride as u8;
        bytes[2] = self.context_stride as u8;
        LE::write_u16(&mut bytes[4..], self.context_rows as u16);
        bytes.resize(self.head_len() + self.rows_len(), 128);
        bytes
    }
}

/// The sum of some rows, in the order that suits the kernel that made it.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Sums(pub(super) [i16; MAX_WIDTH]);

impl Sums {
    pub(super) const ZERO: Self = Self([0; MAX_WIDTH]);
}

/// What the layers before the scores held, which a trainer needs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[repr(align(32), C)]
pub struct Activity {
    pub units: [u8; MAX_WIDTH],
    pub hidden: [i16; HIDDEN],
}

impl Activity {
    pub const NONE: Self = Self {
        units: [0; MAX_WIDTH],
        hidden: [0; HIDDEN],
    };
}

/// Cells that differ only in the last piece's square, and have no context rows of their own.
#[derive(Clone, Copy)]
pub struct LineInputs<'a> {
    pub(super) squares: &'a [u8],
    pub(super) first: &'a Sums,
    pub(super) second: &'a [Sums; 64],
    /// The inner pair's row with the last piece on a1, and the stride from there, which may wrap.
    pub(super) inner_rows: [Row; 2],
}

impl<'a> LineInputs<'a> {
    /// The sums and the row that make up the cell with the last piece on `square`.
    #[inline(always)]
    pub(super) fn parts(&self, square: u8) -> ([&'a Sums; 2], Row) {
        let ([first_row, stride], apart) = (self.inner_rows, bearing(square, 0) - BEARINGS / 2);
        (
            [self.first, &self.second[usize::from(square & 63)]],
            first_row.wrapping_add(stride.wrapping_mul(apart as Row)),
        )
    }
}
