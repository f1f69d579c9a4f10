//! The small integer network that both trained codecs use, read in place from a model's bytes.
//!
//! Its input is a set of *rows* of weights: one for each piece's square, one for each pair's
//! bearing, and whichever *context* rows the codec selects.

use byteorder::{ByteOrder, LE};

use super::simd::Kernels;
use crate::format::Racy;
use crate::index::{MAX_PIECES, Squares};
use crate::{Error, Result};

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

    /// Writes the rows of `piece`, alone and paired with each of the first `partners` pieces.
    #[inline(always)]
    pub(super) fn piece_rows(
        &self,
        piece: usize,
        partners: usize,
        squares: &Squares,
        rows: &mut [Row],
    ) {
        rows[0] = self.square_row(piece, squares);
        for earlier in 0..partners {
            rows[1 + earlier] = self.pair_row(piece, earlier, squares);
        }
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

/// A view of a network. `head` and `rows` have the lengths that `shape` gives.
#[derive(Clone, Copy)]
pub struct Network<'a> {
    shape: Shape,
    head: Racy<'a>,
    rows: Racy<'a>,
}

impl<'a> Network<'a> {
    /// Takes the network off the front of a model, and returns it with the rest.
    #[inline(always)]
    pub fn parse(model: impl Into<Racy<'a>>, pieces: usize) -> Result<(Self, Racy<'a>)> {
        let model = model.into();
        let short = || Error::corrupt("a model is shorter than its network");
        if model.len() < 8 {
            return Err(short());
        }
        let [width, position_stride, context_stride, _, low, high, ..] = model.u64(0).to_le_bytes();
        if !matches!(width, 32 | 64 | 128) {
            return Err(Error::corrupt("a network's width is not 32, 64 or 128"));
        }
        let shape = Shape {
            pieces,
            width: width.into(),
            position_stride: position_stride.into(),
            context_stride: context_stride.into(),
            context_rows: u16::from_le_bytes([low, high]).into(),
        };
        let (head, rest) = model.split_at_checked(shape.head_len()).ok_or_else(short)?;
        let (rows, rest) = rest.split_at_checked(shape.rows_len()).ok_or_else(short)?;
        Ok((Self { shape, head, rows }, rest))
    }

    #[inline(always)]
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Writes the rows of the first `pieces` pieces, and returns their number.
    #[inline(always)]
    pub fn position_rows(
        &self,
        kernels: impl Kernels,
        pieces: usize,
        squares: &Squares,
        rows: &mut [Row; MAX_POSITION_ROWS],
    ) -> usize {
        kernels.position_rows(&self.shape, pieces, squares, rows);
        pieces * (pieces + 1) / 2
    }

    #[inline(always)]
    fn add(&self, kernels: impl Kernels, start: &Sums, rows: &[Row], sums: &mut Sums) {
        kernels.add_rows(self.shape.width, self.rows, start, rows, sums);
    }

    /// The scores for the rows in `partial` and `rows` together.
    #[inline(always)]
    pub fn scores(&self, kernels: impl Kernels, partial: &[&Sums], rows: &[Row]) -> Scores {
        self.trace(kernels, partial, rows, &mut { Activity::NONE })
    }

    #[inline(always)]
    pub fn trace(
        &self,
        kernels: impl Kernels,
        partial: &[&Sums],
        rows: &[Row],
        activity: &mut Activity,
    ) -> Scores {
        kernels.scores(
            self.shape.width,
            self.head,
            self.rows,
            partial,
            rows,
            activity,
        )
    }
}

/// Cells that differ only in the last piece's square, and have no context rows of their own.
#[derive(Clone, Copy)]
pub struct LineInputs<'a> {
    pub(super) squares: &'a [u8],
    first: &'a Sums,
    second: &'a [Sums; 64],
    /// The inner pair's row with the last piece on a1, and the stride from there.
    inner_rows: [Row; 2],
}

impl<'a> LineInputs<'a> {
    /// The sums and the row that make up the cell with the last piece on `square`.
    #[inline(always)]
    pub(super) fn parts(&self, square: u8) -> ([&'a Sums; 2], Row) {
        let ([first_row, stride], apart) = (self.inner_rows, bearing(square, 0) - BEARINGS / 2);
        (
            [self.first, &self.second[usize::from(square & 63)]],
            first_row + apart as Row * stride,
        )
    }
}

/// A block's position rows, summed ahead so that each cell adds only the inner pair's.
pub struct BlockSums<'a, K> {
    kernels: K,
    network: &'a Network<'a>,
    outer: Sums,
    /// The outer pieces and the first inner piece.
    first: Sums,
    /// The second inner piece on each square.
    second: [Sums; 64],
    squares: Squares,
}

impl<'a, K: Kernels> BlockSums<'a, K> {
    /// `shared` are context rows that every cell of the block selects.
    #[inline(always)]
    pub fn new(kernels: K, network: &'a Network<'a>, outer: &Squares, shared: &[Row]) -> Self {
        let mut sums = Self {
            kernels,
            network,
            outer: Sums::ZERO,
            first: Sums::ZERO,
            second: [Sums::ZERO; 64],
            squares: *outer,
        };
        let (shape, inner) = (&network.shape, network.shape.pieces - 2);
        let mut rows = [0; MAX_POSITION_ROWS];
        let count = network.position_rows(kernels, inner, outer, &mut rows);
        rows[count..][..shared.len()].copy_from_slice(shared);
        network.add(
            kernels,
            &Sums::ZERO,
            &rows[..count + shared.len()],
            &mut sums.outer,
        );
        for (square, second) in (0..).zip(&mut sums.second) {
            sums.squares[inner + 1] = square;
            shape.piece_rows(inner + 1, inner, &sums.squares, &mut rows);
            network.add(kernels, &Sums::ZERO, &rows[..=inner], second);
        }
        sums
    }

    #[inline(always)]
    pub fn shape(&self) -> &Shape {
        &self.network.shape
    }

    /// Puts the first inner piece on `square`.
    #[inline(always)]
    pub fn place_first(&mut self, square: usize) {
        let (shape, inner) = (&self.network.shape, self.network.shape.pieces - 2);
        let mut rows = [0; MAX_PIECES];
        self.squares[inner] = square as u8;
        shape.piece_rows(inner, inner, &self.squares, &mut rows);
        self.network
            .add(self.kernels, &self.outer, &rows[..=inner], &mut self.first);
    }

    /// The one position row that the sums lack, with the inner pieces on these squares.
    #[inline(always)]
    pub fn inner_row(&self, first: usize, second: usize) -> Row {
        let shape = &self.network.shape;
        let table = Shape::rows_before(shape.pieces) - BEARINGS;
        ((table + bearing(second as u8, first as u8)) * shape.position_stride) as Row
    }

    /// The scores with the second inner piece on each of `squares`.
    #[inline(always)]
    pub fn line_scores(&self, squares: &[u8], out: &mut LineScores) {
        let Network { shape, head, rows } = *self.network;
        let first = usize::from(self.squares[shape.pieces - 2]);
        let line = LineInputs {
            squares,
            first: &self.first,
            second: &self.second,
            inner_rows: [self.inner_row(first, 0), shape.position_stride as Row],
        };
        self.kernels.line_scores(shape.width, head, rows, line, out);
    }

    /// The scores with the second inner piece on `square`. `rows` includes [`Self::inner_row`].
    #[inline(always)]
    pub fn scores(&self, square: usize, rows: &[Row]) -> Scores {
        self.network.scores(
            self.kernels,
            &[&self.first, &self.second[square & 63]],
            rows,
        )
    }
}
