//! Finding the decoded cells that say most about the next one.
//!
//! A block is a matrix: the first inner piece picks the line, and the second the column. Squares
//! on which a piece does the same job give alike lines or columns, and which they are depends on
//! the block. So each earlier line and column keeps a running *penalty* for its differences from
//! the present one, and those with the least lend their cells.

use crate::chess::squares_of;
use crate::format::codec::network::bearing;
use crate::format::codec::simd::Kernels;
use crate::index::BLOCK_CELLS;

/// A cell that was coded as having no value.
pub const BLANK: u16 = 0x2000;
/// A cell that is not live, not yet decoded, or off the board.
pub const VOID: u16 = 0x4000;

pub const NEIGHBOURS: usize = 24;
/// The bearings from a square to the lower squares, and a few that cannot occur.
pub const PRIORS: usize = 112;
const MATCHES: usize = 4;
const MAX_PENALTY: u16 = 1022;
/// Stands for a square off the board, in either part of a cell's number.
const NOWHERE: u16 = BLOCK_CELLS as u16;

/// The neighbours' symbols, padded with [`VOID`] to a whole number of vectors.
pub type Neighbours = [u16; 32];

/// How one inner piece's squares are compared. `FIXED` neighbours lie at steps which it lists.
#[derive(Clone, Copy, Debug)]
pub struct Axis<const FIXED: usize> {
    /// The penalties for symbols one apart, further apart, and void.
    pub near: u8,
    pub far: u8,
    pub void: u8,
    /// Each comparison first takes off the penalty shifted right by this much.
    pub fading: u8,
    /// The files and ranks by which the piece is moved to reach each fixed neighbour.
    pub steps: [[i8; 2]; FIXED],
    /// The standing penalty of each bearing.
    pub priors: [u8; PRIORS],
}

impl<const FIXED: usize> Axis<FIXED> {
    pub const BYTES: usize = 4 + 2 * FIXED + PRIORS;

    pub fn parse(bytes: &[u8]) -> Self {
        Self {
            near: bytes[0],
            far: bytes[1],
            void: bytes[2],
            fading: bytes[3] & 15,
            steps: std::array::from_fn(|at| [4, 5].map(|first| bytes[first + 2 * at] as i8)),
            priors: std::array::from_fn(|at| bytes[4 + 2 * FIXED + at]),
        }
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        out.extend([self.near, self.far, self.void, self.fading]);
        out.extend(self.steps.as_flattened().iter().map(|&step| step as u8));
        out.extend(self.priors);
    }

    /// The square of each fixed neighbour times `unit`, or [`NOWHERE`].
    #[inline(always)]
    fn stepped(&self, square: usize, unit: u16) -> Steps {
        let mut squares = [NOWHERE; 16];
        for (to, [files, ranks]) in squares.iter_mut().zip(self.steps) {
            let file = (square as u8 & 7).wrapping_add_signed(files);
            let rank = (square as u8 >> 3).wrapping_add_signed(ranks);
            *to = if file | rank < 8 {
                u16::from(8 * rank + file) * unit
            } else {
                NOWHERE
            };
        }
        squares
    }

    #[inline(always)]
    fn priors_from(&self, square: usize) -> Penalties {
        let mut priors = Penalties([0; 64]);
        // The bearings along a rank follow each other. The list ends just before the square.
        let ranks = priors.0.as_chunks_mut::<8>().0;
        for (rank, priors) in (0..=square as u8 / 8).zip(ranks) {
            let listed = &self.priors[bearing(8 * rank, square as u8)..];
            for (prior, &listed) in priors.iter_mut().zip(listed) {
                *prior = listed.into();
            }
        }
        priors
    }

    /// Charges each of `others` for how it differs from `symbol`.
    #[inline(always)]
    fn compare<const N: usize>(&self, penalties: &mut [u16; N], others: &[u16; N], symbol: u16) {
        let [near, far, void] = [self.near, self.far, self.void].map(u16::from);
        let when = |holds: bool, penalty: u16| u16::from(holds).wrapping_neg() & penalty;
        for (penalty, &other) in penalties.iter_mut().zip(others) {
            let apart = other.abs_diff(symbol);
            let charge = far
                ^ when(apart == 0, far)
                ^ when(apart == 1, far ^ near)
                ^ when(other == VOID, far ^ void);
            *penalty = penalty
                .wrapping_sub(*penalty >> (self.fading & 15))
                .wrapping_add(charge);
        }
    }
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Penalties([u16; 64]);

type Steps = [u16; 16];

#[repr(align(64))]
struct Matrix([[u16; 64]; 65]);

/// The squares with the least penalties, or [`NOWHERE`] where there are too few.
#[derive(Clone, Copy)]
struct Matches {
    squares: [u16; MATCHES],
    least_penalty: u16,
}

/// Among the squares that are not `absent`. They come multiplied by `unit`.
#[inline(always)]
fn best_matches(
    kernels: impl Kernels,
    penalties: &Penalties,
    priors: &Penalties,
    is_absent: impl Fn(usize) -> bool,
    unit: u16,
) -> Matches {
    let mut keys = [0u16; 64];
    for (square, key) in keys.iter_mut().enumerate() {
        let penalty = penalties.0[square]
            .wrapping_add(priors.0[square])
            .min(MAX_PENALTY);
        *key = penalty << 6 | (63 - square as u16) | u16::from(is_absent(square)).wrapping_neg();
    }
    let least = kernels.least_four(&keys);
    let mut squares = [0; MATCHES];
    for (square, key) in squares.iter_mut().zip(least) {
        *square = std::hint::select_unpredictable(key == u16::MAX, NOWHERE, (!key & 63) * unit);
    }
    Matches {
        squares,
        least_penalty: least[0] >> 6,
    }
}

/// What a cell's surroundings say of it, beside its neighbours.
pub struct Found {
    /// The least penalty on each axis.
    pub penalties: [u16; 2],
    /// The cells of the first two neighbours. Where there is none, [`BLOCK_CELLS`].
    pub lenders: [u16; 2],
}

/// The decoded part of a block.
///
/// How the columns match depends only on the lines before. So that is worked out between lines,
/// where no cell waits for it.
pub struct Surroundings<K, const FIXED: usize> {
    kernels: K,
    axes: [Axis<FIXED>; 2],
    /// One more line, always void, stands for the cells off the board.
    lines: Matrix,
    columns: Matrix,
    line_penalties: Penalties,
    line_priors: Penalties,
    line_steps: Steps,
    column_penalties: [Penalties; 64],
    column_priors: [Penalties; 64],
    column_steps: [Steps; 64],
    column_matches: [Matches; 64],
    line: usize,
    /// The columns in which the present line has a symbol, or will have.
    present: u64,
    latest: u16,
}

impl<K: Kernels, const FIXED: usize> Surroundings<K, FIXED> {
    #[inline(always)]
    pub fn new(kernels: K, axes: &[Axis<FIXED>; 2]) -> Self {
        Self {
            kernels,
            axes: *axes,
            lines: Matrix([[VOID; 64]; 65]),
            columns: Matrix([[VOID; 64]; 65]),
            line_penalties: Penalties([0; 64]),
            line_priors: Penalties([0; 64]),
            line_steps: [NOWHERE; 16],
            column_penalties: [Penalties([0; 64]); 64],
            column_priors: std::array::from_fn(|square| axes[1].priors_from(square)),
            column_steps: std::array::from_fn(|square| axes[1].stepped(square, 1)),
            column_matches: [Matches {
                squares: [NOWHERE; MATCHES],
                least_penalty: 0,
            }; 64],
            line: 0,
            present: 0,
            latest: VOID,
        }
    }

    /// Starts a line that has symbols in the columns `present`. Only those that are also `wanted`
    /// may ask for their neighbours.
    #[inline(always)]
    pub fn start_line(&mut self, line: usize, present: u64, wanted: u64) {
        self.compare_columns();
        (self.line, self.present) = (line, present);
        if wanted == 0 {
            return;
        }
        self.line_penalties = Penalties([0; 64]);
        self.line_priors = self.axes[0].priors_from(line);
        self.line_steps = self.axes[0].stepped(line, 64);
        let mut numbers = [64; 64];
        for column in squares_of(present) {
            numbers[usize::from(column)] = i16::from(column);
        }
        for column in squares_of(wanted).map(usize::from) {
            self.column_matches[column] = best_matches(
                self.kernels,
                &self.column_penalties[column],
                &self.column_priors[column],
                #[inline(always)]
                |other| numbers[other] >= column as i16,
                1,
            );
        }
    }

    /// Charges the columns before each cell of the finished line for how they differ from it.
    #[inline(always)]
    fn compare_columns(&mut self) {
        let (axis, symbols) = (&self.axes[1], &self.lines.0[self.line & 63]);
        for (quarter, &others) in symbols.as_chunks::<16>().0.iter().enumerate() {
            for column in squares_of(self.present & u64::MAX << (16 * quarter)).map(usize::from) {
                let penalties = self.column_penalties[column].0.as_chunks_mut().0;
                axis.compare(&mut penalties[quarter], &others, symbols[column]);
            }
        }
    }

    /// Raises the standing penalty of each line before the present one.
    #[inline(always)]
    pub fn charge_lines(&mut self, charge: impl Fn(usize) -> u16) {
        for (lower, prior) in self.line_priors.0[..self.line & 63].iter_mut().enumerate() {
            *prior += charge(lower);
        }
    }

    /// Raises the standing penalty, for `column`, of each column before it.
    #[inline(always)]
    pub fn charge_columns(&mut self, column: usize, charge: impl Fn(usize) -> u16) {
        for (lower, prior) in self.column_priors[column].0[..column]
            .iter_mut()
            .enumerate()
        {
            *prior += charge(lower);
        }
    }

    #[inline(always)]
    fn cell(&self, line: u16, column: u16) -> u16 {
        self.lines.0.as_flattened()[usize::from(line.wrapping_add(column).min(NOWHERE))]
    }

    /// Writes the first `FIXED + 13` neighbours of the present line's cell in `column`.
    #[inline(always)]
    pub fn neighbours(&self, column: usize, found: &mut Neighbours) -> Found {
        let (line, column) = (self.line & 63, column & 63);
        for at in 0..FIXED {
            found[2 * MATCHES + at] = self.cell(self.line_steps[at], self.column_steps[column][at]);
        }
        let line_matches = best_matches(
            self.kernels,
            &self.line_penalties,
            &self.line_priors,
            #[inline(always)]
            |other| self.columns.0[column][other] == VOID,
            64,
        );
        let column_matches = &self.column_matches[column];
        let (lines, columns) = (line_matches.squares, column_matches.squares);
        for place in 0..MATCHES {
            found[2 * place] = self.cell(64 * line as u16, columns[place]);
            found[2 * place + 1] = self.cell(lines[place], column as u16);
            found[2 * MATCHES + FIXED + place] = self.cell(lines[place / 2], columns[place % 2]);
        }
        found[3 * MATCHES + FIXED] = self.latest;
        let lenders = [64 * line as u16 + columns[0], lines[0] + column as u16];
        Found {
            penalties: [line_matches.least_penalty, column_matches.least_penalty],
            lenders: lenders.map(|cell| cell.min(NOWHERE)),
        }
    }

    /// Enters the symbol of the present line's cell in `column`.
    #[inline(always)]
    pub fn record(&mut self, column: usize, symbol: u16) {
        let others = &self.columns.0[column & 63];
        self.axes[0].compare(&mut self.line_penalties.0, others, symbol);
        self.recall(column, symbol);
    }

    /// Like [`Self::record`], in a line that has no wanted cell.
    #[inline(always)]
    pub fn recall(&mut self, column: usize, symbol: u16) {
        let (line, column) = (self.line & 63, column & 63);
        self.lines.0[line][column] = symbol;
        self.columns.0[column][line] = symbol;
        self.latest = if symbol == BLANK { self.latest } else { symbol };
    }
}
