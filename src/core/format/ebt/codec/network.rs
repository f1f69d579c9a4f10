//! The small integer network that both trained codecs use, read in place from a model's bytes.
//!
//! Its input is a set of *rows* of weights: one for each piece's square, one for each pair's
//! bearing, and whichever *context* rows the codec selects.

pub use super::shape::*;
use super::simd::Kernels;
use crate::format::Racy;
use crate::index::{MAX_PIECES, Squares};
use crate::{Error, Result};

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
