//! The distance codec: each cell is found by guessing, and a network gives the odds of each
//! answer to an arithmetic coder.
//!
//! A *guess* is a neighbour's symbol while any is still possible, and after that a growing stride
//! from the last guess. The answer is "blank", "equal", "above" or "below". The network sees the
//! position and how each neighbour stands to the guess, so what it learns holds at every depth.

pub mod coder;
pub mod neighbours;

use super::network::{BlockSums, Network, Row, Scores};
use super::simd::Kernels;
use crate::chess::squares_of;
use crate::format::{Block, Racy, Stream};
use crate::index::Layout;
use crate::{Color, Error, Result, with_kernels};
use coder::Decoder;
use neighbours::{Axis, BLANK, NEIGHBOURS, Neighbours, Surroundings, VOID};

pub const MAX_SYMBOLS: usize = 4096;

/// The ways in which a neighbour can stand to a guess.
const RELATIONS: usize = 13;
const LINE_ROWS: usize = NEIGHBOURS * RELATIONS;
const COLUMN_ROWS: usize = LINE_ROWS + 32;
const STAGE_ROWS: usize = COLUMN_ROWS + 16;
const ROOM_ROWS: usize = STAGE_ROWS + 18;
/// The context rows before those of the symbols.
pub const SYMBOL_ROWS: usize = ROOM_ROWS + 64;
/// The context rows that one guess selects.
pub const GUESS_ROWS: usize = NEIGHBOURS + 5;

/// The network's output for "is it blank?".
const BLANK_OUTPUT: usize = 0;

/// What the truth is, beside a guess.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Blank,
    Equal,
    Above,
    Below,
}

/// Which questions a guess leaves open, and which of the network's outputs give their odds.
#[derive(Clone, Copy, Debug)]
pub struct Questions {
    /// The output for "is it equal?". The next is for "is it above?".
    output: u8,
    room_below: bool,
    room_above: bool,
}

impl Questions {
    /// Puts the open questions to `ask`, each by its output and the answer that "yes" stands for.
    #[inline(always)]
    pub fn settle(self, mut ask: impl FnMut(usize, Answer) -> bool) -> Answer {
        let output = usize::from(self.output & 7);
        if output == 1 && ask(BLANK_OUTPUT, Answer::Blank) {
            Answer::Blank
        } else if !(self.room_below || self.room_above) || ask(output, Answer::Equal) {
            Answer::Equal
        } else if !self.room_below || (self.room_above && ask(output + 1, Answer::Above)) {
            Answer::Above
        } else {
            Answer::Below
        }
    }
}

/// One step in the search for a cell's symbol.
pub struct Guess<'a> {
    /// The cell's place in its block.
    pub cell: usize,
    pub symbol: u16,
    pub questions: Questions,
    /// The numbers of the context rows, of which the first [`GUESS_ROWS`] count.
    pub context: &'a [u16; 32],
    pub scores: &'a Scores,
}

/// A network, the rules for finding neighbours, and the value of each symbol.
pub struct Model<'a> {
    network: Network<'a>,
    axes: [Axis; 2],
    /// Two bytes for each symbol.
    values: Racy<'a>,
}

impl<'a> Model<'a> {
    pub fn parse(model: impl Into<Racy<'a>>, pieces: usize) -> Result<Self> {
        let (network, rest) = Network::parse(model, pieces)?;
        let symbols = network.shape().context_rows.saturating_sub(SYMBOL_ROWS);
        if !(1..=MAX_SYMBOLS).contains(&symbols) || rest.len() != 2 * Axis::BYTES + 2 * symbols {
            return Err(Error::corrupt("a distance model's parts do not add up"));
        }
        Ok(Self {
            network,
            axes: [0, 1].map(|axis| Axis::parse(&rest.array(axis * Axis::BYTES))),
            values: rest.skip(2 * Axis::BYTES),
        })
    }

    /// Guesses the live cells of a block that are `unknown`, and writes them into `symbols`, which
    /// holds the others. It stops where `unknown` ends.
    /// `answer` keeps to the guess's [`Questions`].
    #[inline(always)]
    #[allow(clippy::too_many_arguments)]
    pub fn walk(
        &self,
        kernels: impl Kernels,
        layout: &Layout,
        side: Color,
        block: u64,
        unknown: &[u64],
        symbols: &mut Block,
        mut answer: impl FnMut(&Guess) -> Answer,
    ) {
        let outer = layout.outer_squares(block);
        let live = layout.live_cells(&outer, side);
        // A position is legal with the other side to move unless this side is in check.
        let unchecked = layout.live_cells(&outer, !side);
        let shape = *self.network.shape();
        let (first_row, stride) = (shape.context_row(0), shape.context_stride as Row);
        let mut sums = BlockSums::new(kernels, &self.network, &outer, &[]);
        let mut surroundings = Surroundings::new(kernels, &self.axes);
        for line in (0..unknown.len().min(64)).filter(|&line| live[line] != 0) {
            sums.place_first(line);
            surroundings.start_line(line);
            for column in squares_of(live[line]).map(usize::from) {
                let cell = 64 * line + column;
                if unknown[line] >> column & 1 == 0 {
                    surroundings.record(column, symbols[cell]);
                    continue;
                }
                let (neighbours, penalties) = surroundings.neighbours(column);
                let likeness = |axis: usize| (penalties[axis] >> 5).min(15);
                let check = (!unchecked[line] >> column & 1) as u16;
                let mut narrowing = Narrowing::new((self.values.len() / 2) as u16);
                let symbol = loop {
                    let mut context = [0; 32];
                    let (symbol, questions) = narrowing.guess(kernels, &neighbours, &mut context);
                    context[NEIGHBOURS + 3] = LINE_ROWS as u16 + 16 * check + likeness(0);
                    context[NEIGHBOURS + 4] = COLUMN_ROWS as u16 + likeness(1);
                    let mut rows = [0; 32];
                    for (row, &number) in rows.iter_mut().zip(&context) {
                        *row = first_row.wrapping_add(Row::from(number).wrapping_mul(stride));
                    }
                    rows[GUESS_ROWS] = sums.inner_row(line, column);
                    let scores = &sums.scores(column, &rows[..=GUESS_ROWS]);
                    let context = &context;
                    let guess = Guess {
                        cell,
                        symbol,
                        questions,
                        context,
                        scores,
                    };
                    if let Some(found) = narrowing.learn(symbol, answer(&guess)) {
                        break found;
                    }
                };
                surroundings.record(column, symbol);
                symbols[cell] = symbol;
            }
        }
    }

    /// Decodes the first `lines` lines. An empty record stands for a block of blanks, and a blank
    /// has the value 0.
    pub(super) fn decode(
        &self,
        stream: &Stream,
        block: u64,
        record: &[u8],
        lines: usize,
        values: &mut Block,
    ) {
        if record.is_empty() {
            return values.fill(0);
        }
        values.fill(BLANK);
        let mut decoder = Decoder::new(record);
        with_kernels!(|kernels| {
            self.walk(
                kernels,
                &stream.layout,
                stream.side,
                block,
                &[!0; 64][..lines.min(64)],
                values,
                #[inline(always)]
                |guess| {
                    guess.questions.settle(
                        #[inline(always)]
                        |output, _| decoder.decode(guess.scores[output]),
                    )
                },
            )
        });
        for value in values {
            *value = self.values.u16(2 * usize::from(*value));
        }
    }
}

/// The symbols that a cell may still have, and how they were narrowed down.
struct Narrowing {
    low: u16,
    high: u16,
    guesses: u16,
    strides: u16,
    rising: bool,
}

impl Narrowing {
    #[inline(always)]
    fn new(symbols: u16) -> Self {
        Self {
            low: 0,
            high: symbols - 1,
            guesses: 0,
            strides: 0,
            rising: true,
        }
    }

    /// The next guess. It writes the context rows that depend on it.
    #[inline(always)]
    fn guess(
        &mut self,
        kernels: impl Kernels,
        neighbours: &Neighbours,
        context: &mut [u16; 32],
    ) -> (u16, Questions) {
        let (low, span) = (self.low, self.high - self.low);
        let possible = |symbol: u16| symbol.wrapping_sub(low) <= span;
        let lent = neighbours
            .get(kernels.first_within(neighbours, low, span))
            .copied();
        let jump = (1 << self.strides.min(12) >> 1).min(span / 2);
        let symbol = lent.unwrap_or(if self.rising {
            low + jump
        } else {
            self.high - jump
        });
        let rising = u16::from(self.rising);
        let (stage, output) = match (self.guesses, lent) {
            (0, _) => (u16::from(lent.is_none()), 1),
            (guesses, Some(_)) => (2 * guesses.min(3) + rising, 3),
            (_, None) => (8 + 2 * self.strides.min(4) + rising, 5),
        };
        self.guesses += 1;
        self.strides += u16::from(lent.is_none());

        for (place, (row, &other)) in (0..32u16).zip(context.iter_mut().zip(neighbours)) {
            let apart = other.abs_diff(symbol);
            let size = if possible(other) {
                apart.min(3) + u16::from(apart > 5)
            } else {
                5
            };
            let relation = (2 * size).wrapping_sub(u16::from(other < symbol));
            let relation = relation
                .wrapping_add(u16::from(other >= BLANK))
                .wrapping_add(u16::from(other == VOID));
            *row = (place * RELATIONS as u16).wrapping_add(relation);
        }
        let (below, above) = (symbol - low, self.high - symbol);
        let magnitude = |room: u16| (16 - room.leading_zeros() as u16).min(7);
        context[NEIGHBOURS] = STAGE_ROWS as u16 + stage;
        context[NEIGHBOURS + 1] = ROOM_ROWS as u16 + 8 * magnitude(below) + magnitude(above);
        context[NEIGHBOURS + 2] = SYMBOL_ROWS as u16 + symbol;
        (
            symbol,
            Questions {
                output,
                room_below: below > 0,
                room_above: above > 0,
            },
        )
    }

    /// The cell's symbol, once the answers leave only one.
    #[inline(always)]
    fn learn(&mut self, guess: u16, answer: Answer) -> Option<u16> {
        match answer {
            Answer::Blank => return Some(BLANK),
            Answer::Equal => return Some(guess),
            Answer::Above => self.low = guess + 1,
            Answer::Below => self.high = guess - 1,
        }
        self.rising = answer == Answer::Above;
        (self.low == self.high).then_some(self.low)
    }
}
