//! A distance codec that is read and not written. Each block decodes alone.

use super::guessing::coder::Decoder;
use super::guessing::neighbours::{Axis, Surroundings, VOID};
use super::guessing::search::{COMMON_ROWS, MAX_SYMBOLS, Unknown};
use super::network::{BlockSums, Network};
use crate::chess::squares_of;
use crate::format::{Block, Racy, Stream};
use crate::{Error, Result, with_kernels};

/// The context rows before those of the symbols.
pub const SYMBOL_ROWS: usize = COMMON_ROWS;
const FIXED: usize = 11;

/// A network, the rules for finding neighbours, and the value of each symbol.
pub struct Model<'a> {
    network: Network<'a>,
    axes: [Axis<FIXED>; 2],
    /// Two bytes for each symbol.
    values: Racy<'a>,
}

impl<'a> Model<'a> {
    pub fn parse(model: impl Into<Racy<'a>>, pieces: usize) -> Result<Self> {
        const AXIS: usize = Axis::<FIXED>::BYTES;
        let (network, rest) = Network::parse(model, pieces)?;
        let symbols = network.shape().context_rows.saturating_sub(SYMBOL_ROWS);
        if !(1..=MAX_SYMBOLS).contains(&symbols) || rest.len() != 2 * AXIS + 2 * symbols {
            return Err(Error::corrupt("a distance model's parts do not add up"));
        }
        Ok(Self {
            network,
            axes: [0, 1].map(|axis| Axis::parse(&rest.array::<AXIS>(axis * AXIS))),
            values: rest.skip(2 * AXIS),
        })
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
        values.fill(0);
        if record.is_empty() {
            return;
        }
        let outer = stream.layout.outer_squares(block);
        let live = stream.layout.live_cells(&outer, stream.side);
        // A position is legal with the other side to move unless this side is in check.
        let unchecked = stream.layout.live_cells(&outer, !stream.side);
        let mut decoder = Decoder::new(record);
        with_kernels!(|kernels| {
            let mut sums = BlockSums::new(kernels, &self.network, &outer, &[]);
            let mut surroundings = Surroundings::new(kernels, &self.axes);
            let mut neighbours = [VOID; 32];
            for line in (0..lines.min(64)).filter(|&line| live[line] != 0) {
                sums.place_first(line);
                surroundings.start_line(line, live[line], live[line]);
                for column in squares_of(live[line]).map(usize::from) {
                    let found = surroundings.neighbours(column, &mut neighbours);
                    let unknown = Unknown {
                        cell: 64 * line + column,
                        neighbours: &neighbours,
                        penalties: found.penalties,
                        in_check: unchecked[line] >> column & 1 == 0,
                        facts: [],
                        symbols: [0, (self.values.len() / 2 - 1) as u16],
                        symbol_rows: SYMBOL_ROWS as u16,
                    };
                    let symbol = unknown.search(
                        kernels,
                        &sums,
                        #[inline(always)]
                        |guess| decoder.answer(guess),
                    );
                    surroundings.record(column, symbol);
                    values[unknown.cell] = self.values.u16(2 * usize::from(symbol));
                }
            }
        });
    }
}
