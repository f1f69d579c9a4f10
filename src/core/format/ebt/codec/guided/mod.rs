//! The distance codec. WDL guides it: draws are skipped, and a cell's sign is known beforehand.
//!
//! Blocks form short *chains*. Two cells are likely to differ by as much as they did in the block
//! before.

mod facts;

use std::ops::Range;

use facts::{FACT_ROWS, Facts};

use super::guessing::coder::{Bookmark, Decoder};
use super::guessing::neighbours::{Axis, BLANK, NEIGHBOURS, Neighbours, Surroundings, VOID};
use super::guessing::search::{Answer, COMMON_ROWS, Guess, MAX_SYMBOLS, Unknown};
use super::network::{BlockSums, Network};
use super::simd::Kernels;
use crate::chess::squares_of;
use crate::format::{Block, Racy, Signs};
use crate::index::Layout;
use crate::{Color, Error, Result, with_kernels};

/// The context rows before those of the symbols.
pub const SYMBOL_ROWS: usize = COMMON_ROWS + FACT_ROWS;
pub const FIXED: usize = 8;
pub const MAX_CHAIN: u8 = 8;

const FIELD_BYTES: usize = 4;
const AXIS_BYTES: usize = Axis::<FIXED>::BYTES;

/// What a model holds between its network and the values of its symbols.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The blocks in a chain.
    pub chain: u8,
    /// The penalty for each cell in which two lines, or two columns, differ in sign.
    pub sign_charge: u8,
    /// The symbols below this are of losses, and the others of wins.
    pub loss_symbols: u16,
    pub axes: [Axis<FIXED>; 2],
}

impl Settings {
    const BYTES: usize = FIELD_BYTES + 2 * AXIS_BYTES;

    fn parse(bytes: &[u8; Self::BYTES]) -> Self {
        Self {
            chain: bytes[0],
            sign_charge: bytes[1],
            loss_symbols: u16::from_le_bytes([bytes[2], bytes[3]]),
            axes: [0, 1].map(|axis| Axis::parse(&bytes[FIELD_BYTES + axis * AXIS_BYTES..])),
        }
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        out.extend([self.chain, self.sign_charge]);
        out.extend(self.loss_symbols.to_le_bytes());
        self.axes.iter().for_each(|axis| axis.encode(out));
    }
}

/// A block, and what is known of it before it is decoded.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    pub layout: &'a Layout,
    pub side: Color,
    pub block: u64,
    pub signs: &'a Signs,
    /// The symbols of the block before, unless this one starts a chain.
    pub before: Option<&'a Block>,
}

/// A cell's symbol in the block `before`, and what each of two lenders gives if it differs from
/// the cell as it did there.
#[inline(always)]
fn earlier_neighbours(
    before: &Block,
    cell: usize,
    neighbours: &Neighbours,
    lenders: [u16; 2],
) -> [u16; 3] {
    let own = before[cell];
    let shifted = |at: usize| {
        let then = *before.get(usize::from(lenders[at])).unwrap_or(&VOID);
        let now = neighbours[at];
        let symbol = (now + own).wrapping_sub(then);
        let is_symbol = (now | then | own | symbol) < MAX_SYMBOLS as u16;
        std::hint::select_unpredictable(is_symbol, symbol, VOID)
    };
    [own, shifted(0), shifted(1)]
}

pub struct Model<'a> {
    network: Network<'a>,
    settings: Settings,
    /// Two bytes for each symbol.
    values: Racy<'a>,
}

impl<'a> Model<'a> {
    pub fn parse(model: impl Into<Racy<'a>>, pieces: usize) -> Result<Self> {
        let (network, rest) = Network::parse(model, pieces)?;
        let symbols = network.shape().context_rows.saturating_sub(SYMBOL_ROWS);
        if symbols > MAX_SYMBOLS || rest.len() != Settings::BYTES + 2 * symbols {
            return Err(Error::corrupt("a distance model's parts do not add up"));
        }
        let settings = Settings::parse(&rest.array(0));
        if !(1..symbols).contains(&settings.loss_symbols.into()) {
            return Err(Error::corrupt("a distance model lacks wins or losses"));
        }
        if !(1..=MAX_CHAIN).contains(&settings.chain) {
            return Err(Error::corrupt("a chain's length is not 1 to 8"));
        }
        Ok(Self {
            network,
            settings,
            values: rest.skip(Settings::BYTES),
        })
    }

    pub fn chain(&self) -> u64 {
        self.settings.chain.into()
    }

    /// Guesses the decided cells that are `unknown`, and writes them into `symbols`, which holds
    /// the others.
    #[inline(always)]
    pub fn walk(
        &self,
        kernels: impl Kernels,
        known: &Known,
        unknown: &[u64; 64],
        symbols: &mut Block,
        mut answer: impl FnMut(&Guess) -> Answer,
    ) {
        let Signs { wins, losses } = known.signs;
        let Some(last) = (0..64).rfind(|&line| (wins[line] | losses[line]) & unknown[line] != 0)
        else {
            return;
        };
        let (settings, outer) = (&self.settings, known.layout.outer_squares(known.block));
        let sign_charge = u16::from(settings.sign_charge);
        let (losses, all) = (settings.loss_symbols, (self.values.len() / 2) as u16);
        let mut facts = Facts::new(known.layout, known.side, outer, known.signs);
        let mut sums = BlockSums::new(kernels, &self.network, &outer, &[]);
        let mut surroundings = Surroundings::new(kernels, &settings.axes);
        for column in (0..64).filter(|&column| facts.columns.decided(column) != 0) {
            let charge = |lower| sign_charge * facts.columns.differences(lower, column);
            surroundings.charge_columns(column, charge);
        }
        let mut neighbours = [VOID; 32];
        for line in 0..last + 1 {
            let decided = facts.lines.decided(line);
            if decided == 0 {
                continue;
            }
            surroundings.start_line(line, decided, decided & unknown[line]);
            if decided & unknown[line] == 0 {
                for column in squares_of(decided).map(usize::from) {
                    surroundings.recall(column, symbols[64 * line + column]);
                }
                continue;
            }
            facts.start_line(line);
            sums.place_first(line);
            surroundings.charge_lines(|lower| sign_charge * facts.lines.differences(lower, line));
            for column in squares_of(decided).map(usize::from) {
                let cell = 64 * line + column;
                if unknown[line] >> column & 1 == 1 {
                    let found = surroundings.neighbours(column, &mut neighbours);
                    if let Some(before) = known.before {
                        let earlier = earlier_neighbours(before, cell, &neighbours, found.lenders);
                        neighbours[NEIGHBOURS - 3..NEIGHBOURS].copy_from_slice(&earlier);
                    }
                    let unknown = Unknown {
                        cell,
                        neighbours: &neighbours,
                        penalties: found.penalties,
                        in_check: facts.in_check(column),
                        facts: facts.rows(line, column).map(|row| COMMON_ROWS as u16 + row),
                        symbols: match facts.is_win(line, column) {
                            true => [losses, all - 1],
                            false => [0, losses - 1],
                        },
                        symbol_rows: SYMBOL_ROWS as u16,
                    };
                    symbols[cell] = unknown.search(
                        kernels,
                        &sums,
                        #[inline(always)]
                        |guess| answer(guess),
                    );
                }
                surroundings.record(column, symbols[cell]);
            }
        }
    }

    /// Decodes some `lines` of a block into `symbols`, which has those before and else [`VOID`].
    /// Those before left the record at `bookmark`, and these leave it at the result.
    pub fn decode(
        &self,
        known: &Known,
        record: &[u8],
        bookmark: Option<Bookmark>,
        lines: Range<usize>,
        symbols: &mut Block,
    ) -> Bookmark {
        let mut decoder = match bookmark {
            Some(bookmark) => Decoder::resume(record, bookmark),
            None => Decoder::new(record),
        };
        let mut unknown = [0; 64];
        unknown[lines].fill(u64::MAX);
        with_kernels!(|kernels| {
            self.walk(
                kernels,
                known,
                &unknown,
                symbols,
                #[inline(always)]
                |guess| decoder.answer(guess),
            )
        });
        decoder.bookmark()
    }

    /// Writes what `symbols` stand for. A blank is 0.
    pub fn write_numbers(&self, symbols: &[u16], numbers: &mut [u16]) {
        for (&symbol, number) in symbols.iter().zip(numbers) {
            *number = match symbol {
                BLANK.. => 0,
                _ => self.values.u16(2 * usize::from(symbol)),
            };
        }
    }
}
