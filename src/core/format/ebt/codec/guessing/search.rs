//! Finding one cell's symbol by guessing, with a network for the odds of each answer.
//!
//! A *guess* is a neighbour's symbol while any is still possible, and after that a growing stride
//! from the last guess. The answer is "blank", "equal", "above" or "below". The network sees the
//! position and how each neighbour stands to the guess, so what it learns holds at every depth.

use super::neighbours::{BLANK, NEIGHBOURS, Neighbours, VOID};
use crate::format::codec::network::{BlockSums, Row, Scores};
use crate::format::codec::simd::Kernels;

pub const MAX_SYMBOLS: usize = 4096;

/// The ways in which a neighbour can stand to a guess.
const RELATIONS: usize = 13;
const LINE_ROWS: usize = NEIGHBOURS * RELATIONS;
const COLUMN_ROWS: usize = LINE_ROWS + 32;
const STAGE_ROWS: usize = COLUMN_ROWS + 16;
const ROOM_ROWS: usize = STAGE_ROWS + 18;
/// The context rows that both distance codecs have.
pub const COMMON_ROWS: usize = ROOM_ROWS + 64;
/// The rows that a guess selects among those, and for its symbol.
const GUESS_ROWS: usize = NEIGHBOURS + 5;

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
    /// The numbers of the context rows.
    pub context: &'a [u16; 32],
    pub scores: &'a Scores,
}

/// What is known of a cell before its first guess.
pub struct Unknown<'a, const FACTS: usize> {
    /// Its place in its block.
    pub cell: usize,
    pub neighbours: &'a Neighbours,
    /// The least penalty on each axis.
    pub penalties: [u16; 2],
    pub in_check: bool,
    /// The codec's own context rows.
    pub facts: [u16; FACTS],
    /// The least and the greatest symbol that it can have.
    pub symbols: [u16; 2],
    /// The context row of symbol 0.
    pub symbol_rows: u16,
}

impl<const FACTS: usize> Unknown<'_, FACTS> {
    /// Its symbol, or [`BLANK`]. `answer` keeps to the guess's [`Questions`].
    #[inline(always)]
    pub fn search<K: Kernels>(
        &self,
        kernels: K,
        sums: &BlockSums<K>,
        mut answer: impl FnMut(&Guess) -> Answer,
    ) -> u16 {
        let (line, column) = (self.cell / 64, self.cell % 64);
        let shape = sums.shape();
        let (first_row, stride) = (shape.context_row(0), shape.context_stride as Row);
        let likeness = |axis: usize| (self.penalties[axis] >> 5).min(15);
        let mut narrowing = Narrowing::new(self.symbols);
        loop {
            let mut context = [0; 32];
            let (symbol, questions) = narrowing.guess(kernels, self.neighbours, &mut context);
            context[NEIGHBOURS + 2] = self.symbol_rows + symbol;
            context[NEIGHBOURS + 3] =
                LINE_ROWS as u16 + 16 * u16::from(self.in_check) + likeness(0);
            context[NEIGHBOURS + 4] = COLUMN_ROWS as u16 + likeness(1);
            context[GUESS_ROWS..][..FACTS].copy_from_slice(&self.facts);
            let mut rows = [0; 33];
            for (row, &number) in rows.iter_mut().zip(&context) {
                *row = first_row.wrapping_add(Row::from(number).wrapping_mul(stride));
            }
            rows[GUESS_ROWS + FACTS] = sums.inner_row(line, column);
            let guess = Guess {
                cell: self.cell,
                symbol,
                questions,
                context: &context,
                scores: &sums.scores(column, &rows[..=GUESS_ROWS + FACTS]),
            };
            if let Some(found) = narrowing.learn(symbol, answer(&guess)) {
                return found;
            }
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
    fn new([low, high]: [u16; 2]) -> Self {
        Self {
            low,
            high,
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
        // The first neighbour mostly serves, and is known long before the others.
        let lent = match possible(neighbours[0]) {
            true => Some(neighbours[0]),
            false => (neighbours.get(kernels.first_within(neighbours, low, span))).copied(),
        };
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
