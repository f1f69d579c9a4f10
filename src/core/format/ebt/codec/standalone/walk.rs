//! The walk over a block's cells, which the reader and the writer share.

use std::hint::select_unpredictable as select;

use super::kernels::MatchKernels;
use super::matching::{Bytes, Crossing, Grid, NOWHERE, PRIORS, charge, priors_for};
use super::outline::Outline;
use super::questions::{Evidence, Respondent, Topic};
use super::symbol::{self, DRAW, VOID, is_number, shifted};
use super::tactics;
use crate::Color;
use crate::chess::{fill_squares, squares_of};
use crate::format::Block;
use crate::format::codec::network::bearing;
use crate::index::{BLOCK_CELLS, Layout};

static NO_BLOCK: Block = [VOID; BLOCK_CELLS];
const LONGEST_RUN: u8 = 15;

/// A block, and what is known of it before it is decoded.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub layout: &'a Layout,
    pub side: Color,
    pub block: u64,
    /// The symbols and the outline of the block before, unless this one starts a chain.
    pub before: Option<(&'a Block, Outline)>,
}

/// What a line or a column has learnt so far.
#[derive(Clone, Copy)]
struct Memory {
    /// The square that matched best when it was last searched for.
    lender: u8,
    /// How many cells in a row their first question has found.
    run: u8,
}

impl Memory {
    const NONE: Self = Self {
        lender: NOWHERE,
        run: 0,
    };

    #[inline(always)]
    fn note(&mut self, is_hit: bool) {
        self.run = u8::from(is_hit).wrapping_neg() & (self.run + u8::from(self.run < LONGEST_RUN));
    }
}

struct Walk<'a> {
    symbols: &'a mut Block,
    before: &'a Block,
    shades: Grid,
    shades_before: Grid,
    tactics: Grid,
    line_penalties: Bytes,
    line_priors: Bytes,
    line: Memory,
    column_penalties: [Bytes; 64],
    column_priors: [Bytes; 64],
    columns: [Memory; 64],
    latest_number: u16,
}

#[inline(always)]
fn at(symbols: &Block, line: usize, column: usize) -> u16 {
    symbols[64 * (line & 63) + (column & 63)]
}

/// The squares a file and a rank before `square`.
#[inline(always)]
fn steps_back(square: usize) -> [usize; 2] {
    let nowhere = usize::from(NOWHERE);
    [
        select(square.is_multiple_of(8), nowhere, square.wrapping_sub(1)),
        square.wrapping_sub(8).min(nowhere),
    ]
}

impl Frame<'_> {
    /// Finds the symbols of the first `lines` lines. The other cells stay [`VOID`], and it
    /// looks at no more of the block before.
    #[inline(always)]
    pub fn walk(
        &self,
        kernels: impl MatchKernels,
        priors: &[[u8; PRIORS]; 2],
        lines: usize,
        respondent: &mut impl Respondent,
    ) -> (Block, Outline) {
        let (pieces, mut squares) = (self.layout.pieces(), self.layout.outer_squares(self.block));
        let live = self.layout.live_cells(&squares, self.side);
        let outline = Outline::ask(respondent, &live, self.before.map(|it| it.1));
        let mut symbols = NO_BLOCK;
        let mut walk = Walk {
            symbols: &mut symbols,
            before: self.before.map_or(&NO_BLOCK, |it| it.0),
            shades: Grid::VOID,
            shades_before: Grid::VOID,
            tactics: Grid::VOID,
            line_penalties: Bytes([0; 64]),
            line_priors: Bytes([0; 64]),
            line: Memory::NONE,
            column_penalties: [Bytes([0; 64]); 64],
            column_priors: [Bytes([0; 64]); 64],
            columns: [Memory::NONE; 64],
            latest_number: 0,
        };
        for column in squares_of(outline.columns).map(usize::from) {
            walk.column_priors[column] = priors_for(&priors[1], column);
        }
        for line in squares_of(outline.lines).take_while(|&line| usize::from(line) < lines) {
            squares[pieces.len() - 2] = line;
            let line = usize::from(line) % 64;
            walk.start_line(line, &priors[0], self.before.is_some());
            walk.tactics.lines[line].0 = tactics::of_line(pieces, self.side, &squares);
            let mut columns = live[line] & outline.columns;
            while columns != 0 {
                walk.find(
                    kernels,
                    respondent,
                    line,
                    columns.trailing_zeros() as usize % 64,
                );
                columns &= columns - 1;
            }
        }
        for (line, live) in live.into_iter().enumerate().take(lines) {
            let cells = &mut symbols.as_chunks_mut().0[line];
            fill_squares(cells, live & !outline.columns_of(line), DRAW);
        }
        (symbols, outline)
    }

    /// The symbols of a block that has nothing but draws.
    pub fn drawn(&self) -> Block {
        let (outer, mut symbols) = (self.layout.outer_squares(self.block), NO_BLOCK);
        for (line, live) in self
            .layout
            .live_cells(&outer, self.side)
            .into_iter()
            .enumerate()
        {
            fill_squares(&mut symbols.as_chunks_mut().0[line], live, DRAW);
        }
        symbols
    }
}

impl Walk<'_> {
    #[inline(always)]
    fn start_line(&mut self, line: usize, priors: &[u8; PRIORS], is_chained: bool) {
        self.line_penalties = Bytes([0; 64]);
        self.line_priors = priors_for(priors, line);
        self.line.lender = NOWHERE;
        if is_chained {
            let shades = self.shades_before.lines[line].0.iter_mut();
            for (shade, &symbol) in shades.zip(&self.before[64 * line..][..64]) {
                *shade = symbol::shade(symbol);
            }
        }
    }

    #[inline(always)]
    fn find(
        &mut self,
        kernels: impl MatchKernels,
        respondent: &mut impl Respondent,
        line: usize,
        column: usize,
    ) {
        let cell = 64 * line + column;
        let lenders = [self.line, self.columns[column]].map(|it| usize::from(it.lender & 63));
        let guess = at(self.symbols, lenders[0], column);
        let is_calm = (guess == at(self.symbols, line, lenders[1])) & (guess != VOID);
        let mut refused = VOID;
        if is_calm {
            let places = self.calm_places(line, column, lenders, guess);
            if respondent.answer(&places, |truth| truth[cell] == guess) {
                let shade = self.shades.lines[line].0[lenders[1]];
                return self.record(line, column, guess, shade, true);
            }
            refused = guess;
        }
        let evidence = self.evidence(kernels, line, column);
        let (symbol, is_hit) = evidence.search(kernels, respondent, refused);
        let shade = symbol::shade(symbol);
        charge(
            &mut self.line_penalties,
            &self.shades.columns[column],
            shade,
        );
        charge(
            &mut self.column_penalties[column],
            &self.shades.lines[line],
            shade,
        );
        self.latest_number = select(is_number(symbol), symbol, self.latest_number);
        self.record(line, column, symbol, shade, is_hit);
    }

    #[inline(always)]
    fn record(&mut self, line: usize, column: usize, symbol: u16, shade: u8, is_hit: bool) {
        self.symbols[64 * line + column] = symbol;
        self.shades.set(line, column, shade);
        // Not sooner, since a vector that is loaded just after one of its bytes was stored must wait.
        self.tactics.columns[column].0[line] = self.tactics.lines[line].0[column];
        self.shades_before.columns[column].0[line] = self.shades_before.lines[line].0[column];
        self.line.note(is_hit);
        self.columns[column].note(is_hit);
    }

    /// Where the last lenders agree, one cheap question mostly settles a cell.
    #[inline(always)]
    fn calm_places(&self, line: usize, column: usize, lenders: [usize; 2], guess: u16) -> [u16; 3] {
        let (before, tactics) = (&self.shades_before, &self.tactics);
        let (then, own) = (before.lines[line].0[column], tactics.lines[line].0[column]);
        let signs = [
            then == self.shades.lines[line].0[lenders[1]],
            then == before.columns[column].0[lenders[0]],
            then == before.lines[line].0[lenders[1]],
            own == tactics.columns[column].0[lenders[0]],
            own == tactics.lines[line].0[lenders[1]],
        ];
        let signs = signs.iter().fold(0, |bits, &it| 2 * bits + usize::from(it));
        let runs = 16 * usize::from(self.line.run) + usize::from(self.columns[column].run);
        let kind = usize::from(symbol::kind(guess));
        Topic::Calm.places([own.into(), runs, signs].map(|entry| (3 * entry + kind) as u16))
    }

    #[inline(always)]
    fn evidence(&mut self, kernels: impl MatchKernels, line: usize, column: usize) -> Evidence {
        let tactics = self.tactics.lines[line].0[column];
        let shade_before = self.shades_before.lines[line].0[column];
        let lines = Crossing {
            penalties: &self.line_penalties,
            priors: &self.line_priors,
            shades: &self.shades.columns[column],
            tactics: &self.tactics.columns[column],
            shades_before: &self.shades_before.columns[column],
        }
        .lenders(kernels, tactics, shade_before);
        let columns = Crossing {
            penalties: &self.column_penalties[column],
            priors: &self.column_priors[column],
            shades: &self.shades.lines[line],
            tactics: &self.tactics.lines[line],
            shades_before: &self.shades_before.lines[line],
        }
        .lenders(kernels, tactics, shade_before);
        (self.line.lender, self.columns[column].lender) = (lines.best, columns.best);

        let [best_line, rival_line, best_column, rival_column] =
            [lines.best, lines.rival, columns.best, columns.rival].map(|it| usize::from(it & 63));
        let now = |line, column| at(self.symbols, line, column);
        let (of_line, of_column) = (now(best_line, column), now(line, best_column));
        let rivals = [now(rival_line, column), now(line, rival_column)];
        let (corner, then) = (now(best_line, best_column), at(self.before, line, column));
        let as_before = |now: u16, line, column| {
            let from = select(now == VOID, VOID, at(self.before, line, column));
            select(then == VOID, VOID, shifted(now, from, then))
        };
        let changed = [
            as_before(of_line, best_line, column),
            as_before(of_column, line, best_column),
        ];
        // Where the corner equals one lender, the other shows what changes.
        let line_leads = (of_line != VOID)
            & ((of_column == VOID)
                | (corner == of_column)
                | ((corner != of_line) & (lines.best_key <= columns.best_key)));
        let ordered = |[of_line, of_column]: [u16; 2]| {
            select(line_leads, [of_line, of_column], [of_column, of_line])
        };
        let alike = ordered([
            ((self.tactics.columns[column].0[best_line] == tactics) & (of_line != VOID)).into(),
            ((self.tactics.lines[line].0[best_column] == tactics) & (of_column != VOID)).into(),
        ]);
        let (lent, changed) = (ordered([of_line, of_column]), ordered(changed));
        let (line_steps, column_steps) = (steps_back(line), steps_back(column));
        Evidence {
            cell: 64 * line + column,
            neighbours: [
                lent[0],
                lent[1],
                changed[0],
                ordered(rivals)[0],
                ordered(rivals)[1],
                changed[1],
                corner,
                then,
                now(line, column_steps[0]),
                now(line_steps[0], column),
                now(line, column_steps[1]),
                now(line_steps[1], column),
                shifted(of_line, corner, of_column),
                shifted(rivals[0], now(rival_line, best_column), of_column),
                shifted(rivals[1], now(best_line, rival_column), of_line),
                self.latest_number,
            ],
            entries: Evidence::entries(
                tactics,
                2 * alike[0] + alike[1],
                2 * u16::from(line_leads) + u16::from(then == VOID),
                bearing(column as u8, line as u8) as u16,
                ordered([lines.margin(), columns.margin()]),
            ),
        }
    }
}
