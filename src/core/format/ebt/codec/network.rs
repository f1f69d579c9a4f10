//! The small integer network that both trained codecs use, read in place from a model's bytes.
//!
//! Its input is a set of *rows* of weights: one for each piece's square, one for each pair's
//! bearing, and whichever *context* rows the codec selects.

pub use super::shape::*;
use super::simd::Kernels;
use crate::chess::squares_of;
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

#[inline(always)]
fn places(pieces: u64) -> impl Iterator<Item = usize> {
    squares_of(pieces).map(usize::from)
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
    /// The inner pieces' places in the order.
    inner: [usize; 2],
    /// Bit `i` says that piece `i` is outer.
    outer_pieces: u64,
    /// The inner pair's row at bearing 0, and the stride from there. It wraps where rows descend.
    inner_rows: [Row; 2],
}

impl<'a, K: Kernels> BlockSums<'a, K> {
    /// `shared` are context rows that every cell of the block selects.
    #[inline(always)]
    pub fn new(kernels: K, network: &'a Network<'a>, outer: &Squares, shared: &[Row]) -> Self {
        let (mut sums, pieces) = (Self::unplaced(kernels, network), network.shape.pieces);
        sums.place_outer(outer, [pieces - 2, pieces - 1], shared);
        sums
    }

    /// It is of no use before [`Self::place_outer`].
    #[inline(always)]
    pub fn unplaced(kernels: K, network: &'a Network<'a>) -> Self {
        Self {
            kernels,
            network,
            outer: Sums::ZERO,
            first: Sums::ZERO,
            second: [Sums::ZERO; 64],
            squares: [0; 8],
            inner: [0; 2],
            outer_pieces: 0,
            inner_rows: [0; 2],
        }
    }

    /// Starts on a block of any order, whose inner pieces have these places in the network's.
    #[inline(always)]
    pub fn place_outer(&mut self, outer: &Squares, inner: [usize; 2], shared: &[Row]) {
        let (kernels, network, [first, second]) = (self.kernels, self.network, inner);
        let (shape, stride) = (&network.shape, network.shape.position_stride as Row);
        let middle = shape.pair_row(first.max(second), first.min(second), &[0; 8]);
        let reach = (BEARINGS / 2) as Row * stride;
        self.inner_rows = match first < second {
            true => [middle - reach, stride],
            false => [middle + reach, stride.wrapping_neg()],
        };
        let pieces = ((1 << shape.pieces) - 1) ^ (1 << first) ^ (1 << second);
        (self.squares, self.inner, self.outer_pieces) = (*outer, inner, pieces);

        let (mut rows, mut count) = ([0; MAX_POSITION_ROWS], shared.len());
        rows[..count].copy_from_slice(shared);
        for piece in places(pieces) {
            let earlier = places(pieces & ((1 << piece) - 1));
            count += shape.piece_rows(piece, earlier, outer, &mut rows[count..]);
        }
        network.add(kernels, &Sums::ZERO, &rows[..count], &mut self.outer);
        for (square, sums) in (0..).zip(&mut self.second) {
            self.squares[second] = square;
            let count = shape.piece_rows(second, places(pieces), &self.squares, &mut rows);
            network.add(kernels, &Sums::ZERO, &rows[..count], sums);
        }
    }

    #[inline(always)]
    pub fn shape(&self) -> &Shape {
        &self.network.shape
    }

    /// Puts the first inner piece on `square`.
    #[inline(always)]
    pub fn place_first(&mut self, square: usize) {
        let (shape, piece) = (&self.network.shape, self.inner[0]);
        let (partners, mut rows) = (places(self.outer_pieces), [0; MAX_PIECES]);
        self.squares[piece] = square as u8;
        let count = shape.piece_rows(piece, partners, &self.squares, &mut rows);
        self.network
            .add(self.kernels, &self.outer, &rows[..count], &mut self.first);
    }

    /// The one position row that the sums lack, with the inner pieces on these squares.
    #[inline(always)]
    pub fn inner_row(&self, first: usize, second: usize) -> Row {
        let [start, stride] = self.inner_rows;
        start.wrapping_add(stride.wrapping_mul(bearing(second as u8, first as u8) as Row))
    }

    /// The scores with the second inner piece on each of `squares`.
    #[inline(always)]
    pub fn line_scores(&self, squares: &[u8], out: &mut LineScores) {
        let Network { shape, head, rows } = *self.network;
        let first = usize::from(self.squares[self.inner[0]]);
        let line = LineInputs {
            squares,
            first: &self.first,
            second: &self.second,
            inner_rows: [self.inner_row(first, 0), self.inner_rows[1]],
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
