//! The WDL codec: a network ranks the five outcomes, and a page says where its first choice is
//! wrong.
//!
//! A page holds two *ribbons*: strings of bits from which a hash of the cell draws a word. The
//! writer solves linear equations so that the words of the cells it cares about come out as it
//! needs. An exception's *filter* word starts with as many zeros as the network is sure of its
//! choice. The few right choices that pass this test by chance are told from the exceptions by
//! their *correction* word. So a cell costs about what the network's odds say it should.

use std::ops::Range;

use super::network::{BlockSums, MAX_POSITION_ROWS, Network, SCORE_PER_BIT};
use super::simd::Kernels;
use crate::chess::squares_of;
use crate::format::{Block, Guide, PAYLOAD_BYTES, PageSource, PageSpan, Racy, Stream};
use crate::index::{BLOCK_CELLS, Placement, Squares};
use crate::{Error, Result, with_kernels};

pub const OUTCOMES: usize = 5;
pub const MAX_MARGIN: u32 = 15;
pub const WINDOW_BYTES: usize = 24;
/// The bytes at which a window of one ribbon or the other can start.
pub const PAGE_STARTS: usize = PAYLOAD_BYTES - 2 * WINDOW_BYTES;

/// The outcomes from likeliest to least likely, and by how many bits each leads the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ranking(u32);

impl Ranking {
    #[inline(always)]
    fn of(scores: [i32; OUTCOMES]) -> Self {
        const SORTER: [(usize, usize); 9] = [
            (0, 3),
            (1, 4),
            (0, 2),
            (1, 3),
            (0, 1),
            (2, 4),
            (1, 2),
            (3, 4),
            (2, 3),
        ];
        let mut keys = scores;
        for (outcome, key) in keys.iter_mut().enumerate() {
            *key = *key << 3 | outcome as i32;
        }
        for (high, low) in SORTER {
            (keys[high], keys[low]) = (keys[high].max(keys[low]), keys[high].min(keys[low]));
        }
        let mut packed = (keys[OUTCOMES - 1] as u32 & 7) << 28;
        for place in 0..OUTCOMES - 1 {
            let lead = (keys[place] >> 3).wrapping_sub(keys[place + 1] >> 3) as u32;
            packed |= (lead / SCORE_PER_BIT as u32).min(MAX_MARGIN) << (4 * place);
            packed |= (keys[place] as u32 & 7) << (16 + 3 * place);
        }
        Self(packed)
    }

    /// A ranking of which only the first choice and its margin are known.
    #[inline(always)]
    fn first_of(scores: [i32; OUTCOMES]) -> Self {
        let (mut first, mut second) = (i32::MIN, i32::MIN);
        for (outcome, score) in (0..).zip(scores) {
            let key = score << 3 | outcome;
            (first, second) = (first.max(key), second.max(first.min(key)));
        }
        let lead = ((first >> 3) - (second >> 3)) as u32;
        Self((first as u32 & 7) << 16 | (lead / SCORE_PER_BIT as u32).min(MAX_MARGIN))
    }

    #[inline(always)]
    pub fn outcome(self, place: usize) -> u16 {
        (self.0 >> (16 + 3 * place) & 7) as u16
    }

    #[inline(always)]
    pub fn margin(self, place: usize) -> u32 {
        self.0 >> (4 * place) & 15
    }

    /// The outcome of a cell with these words.
    #[inline(always)]
    fn resolve(self, mut filter: u64, correction: u64) -> u16 {
        for place in 0..OUTCOMES - 1 {
            if filter.trailing_zeros() < self.margin(place) || correction >> place & 1 == 0 {
                return self.outcome(place);
            }
            filter >>= self.margin(place);
        }
        self.outcome(OUTCOMES - 1)
    }
}

/// What a cell's hash picks in a ribbon.
pub struct Draw {
    /// The window's first byte in the page.
    pub start: usize,
    pub key: u128,
    pub mask: u64,
}

/// A part of a page, and the seed of its hash.
#[derive(Clone, Copy, Debug)]
pub struct Ribbon {
    pub first: usize,
    /// How many bytes a window can start at.
    pub starts: usize,
    pub seed: u8,
}

impl Ribbon {
    /// The filter and the corrections, where the first may start at `split + 1` bytes.
    #[inline(always)]
    pub fn pair(split: usize, seeds: [u8; 2]) -> [Self; 2] {
        [
            Self {
                first: 0,
                starts: split + 1,
                seed: seeds[0],
            },
            Self {
                first: split + WINDOW_BYTES,
                starts: PAGE_STARTS - split + 1,
                seed: seeds[1],
            },
        ]
    }

    #[inline(always)]
    pub fn draw(&self, cell: u64) -> Draw {
        let fold = |number: u64, factor: u64| {
            let product = u128::from(number).wrapping_mul(factor.into());
            product as u64 ^ (product >> 64) as u64
        };
        let seeded = (cell << 8 | u64::from(self.seed)) ^ 0x243f_6a88_85a3_08d3;
        let mask = fold(seeded, 0x9e37_79b9_7f4a_7c15);
        let place = fold(mask, 0xb7e1_5162_8aed_2a6b) >> 32;
        let key = [0x6a09_e667_f3bc_c909, 0xbb67_ae85_84ca_a73b].map(|factor| fold(mask, factor));
        Draw {
            start: self.first + (place.wrapping_mul(self.starts as u64) >> 32) as usize,
            key: u128::from(key[1]) << 64 | u128::from(key[0]),
            mask,
        }
    }

    /// The word of `cell`, of which the first `bits` bits count.
    #[inline(always)]
    pub fn word(&self, kernels: impl Kernels, payload: Racy, cell: u64, bits: u32) -> u64 {
        let Draw { start, key, mask } = self.draw(cell);
        let window = [
            payload.u64(start),
            payload.u64(start + 8),
            payload.u64(start + 16),
        ];
        mask ^ kernels.convolve(key, window, bits)
    }
}

/// The ribbons that a page's entry in the model describes.
#[inline(always)]
fn ribbons_of(span: &PageSpan) -> Result<[Ribbon; 2]> {
    let [low, high, seeds @ ..] = span.entry.to_le_bytes();
    match usize::from(u16::from_le_bytes([low, high])) {
        split @ ..=PAGE_STARTS => Ok(Ribbon::pair(split, seeds)),
        _ => Err(Error::corrupt("a ribbon lies outside its page")),
    }
}

/// A network. In a file, an entry of four bytes for each page follows it.
pub struct Model<'a> {
    network: Network<'a>,
}

impl<'a> Model<'a> {
    #[inline(always)]
    pub fn parse(model: impl Into<Racy<'a>>, pieces: usize, page_count: u64) -> Result<Self> {
        let (network, pages) = Network::parse(model, pieces)?;
        if network.shape().context_rows != 1 || pages.len() as u64 != 4 * page_count {
            return Err(Error::corrupt("a WDL model's parts do not add up"));
        }
        Ok(Self { network })
    }

    #[inline(always)]
    fn of(stream: &Stream, guide: &Guide<'a>) -> Result<Self> {
        Self::parse(
            guide.model,
            stream.layout.pieces().len(),
            guide.entry_count(),
        )
    }

    fn read_page(
        &self,
        ribbons: &[Ribbon; 2],
        payload: Racy,
        placements: &[Placement],
        numbers: &mut [u16],
    ) {
        with_kernels!(|kernels| {
            for (placement, number) in placements.iter().zip(numbers) {
                *number = evaluate(kernels, &self.network, ribbons, payload, placement);
            }
        });
    }

    /// Ranks the `wanted` cells of the block with these outer squares.
    pub fn rank_block(
        &self,
        outer: &Squares,
        wanted: &[u64; 64],
        rankings: &mut [Ranking; BLOCK_CELLS],
    ) {
        with_kernels!(|kernels| {
            let bias = self.network.shape().context_row(0);
            let mut sums = BlockSums::new(kernels, &self.network, outer, &[bias]);
            // Scores lie by outcome, so that a line of cells is ranked at once.
            let (mut scores, mut ranked) = ([[0; 64]; OUTCOMES], [Ranking::default(); 64]);
            for (first, line) in rankings.as_chunks_mut::<64>().0.iter_mut().enumerate() {
                if wanted[first] == 0 {
                    continue;
                }
                sums.place_first(first);
                let (mut squares, count) = ([0; 64], wanted[first].count_ones() as usize);
                for (slot, square) in squares.iter_mut().zip(squares_of(wanted[first])) {
                    *slot = square;
                }
                sums.line_scores(&squares[..count], &mut scores);
                let [a, b, c, d, e] = &scores;
                for (at, ranking) in ranked[..count.next_multiple_of(16)].iter_mut().enumerate() {
                    *ranking = Ranking::of([a[at], b[at], c[at], d[at], e[at]]);
                }
                for (&square, &ranking) in squares[..count].iter().zip(&ranked) {
                    line[usize::from(square & 63)] = ranking;
                }
            }
        });
    }
}

const FILTER_BITS: u32 = (OUTCOMES as u32 - 1) * MAX_MARGIN;
const CORRECTION_BITS: u32 = OUTCOMES as u32 - 1;

/// The outcome of `cell`. Most cells need only the first choice and its margin, which are
/// `likeliest`'s, and so the whole ranking is left to `ranking`.
#[inline(always)]
fn look_up(
    kernels: impl Kernels,
    ribbons: &[Ribbon; 2],
    payload: Racy,
    cell: u64,
    likeliest: Ranking,
    ranking: impl FnOnce() -> Ranking,
) -> u16 {
    let filter = ribbons[0].word(kernels, payload, cell, FILTER_BITS);
    if filter.trailing_zeros() < likeliest.margin(0) {
        return likeliest.outcome(0);
    }
    ranking().resolve(
        filter,
        ribbons[1].word(kernels, payload, cell, CORRECTION_BITS),
    )
}

#[inline(always)]
fn evaluate(
    kernels: impl Kernels,
    network: &Network,
    ribbons: &[Ribbon; 2],
    payload: Racy,
    placement: &Placement,
) -> u16 {
    let (shape, mut rows) = (network.shape(), [0; MAX_POSITION_ROWS]);
    let count = network.position_rows(kernels, shape.pieces, &placement.squares, &mut rows);
    rows[count] = shape.context_row(0);
    let [a, b, c, d, e, ..] = network.scores(kernels, &[], &rows[..=count]);
    let scores = [a, b, c, d, e];
    look_up(
        kernels,
        ribbons,
        payload,
        placement.cell,
        Ranking::first_of(scores),
        #[inline(always)]
        || Ranking::of(scores),
    )
}

/// A probe mostly waits for its page's bytes, so they are sent for first, and the network runs
/// while they come.
#[inline]
pub(super) fn read_cell(
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    placement: &Placement,
) -> Result<u16> {
    let (model, cell) = (Model::of(stream, guide)?, placement.cell);
    let (network, span) = (&model.network, guide.find(source, stream, cell)?);
    let ribbons = ribbons_of(&span)?;
    let outcome = source.with_item(stream.page_item(span.page), |payload| {
        with_kernels!(|kernels| {
            let start = ribbons[0].draw(cell).start;
            kernels.prefetch(payload, start);
            kernels.prefetch(payload, start + WINDOW_BYTES - 1);
            kernels.prefetch(payload, ribbons[1].draw(cell).start + WINDOW_BYTES / 2);
            evaluate(kernels, network, &ribbons, payload, placement)
        })
    })?;
    Ok(outcome)
}

/// The numbers of cells in ascending order.
pub(crate) fn read_cells(
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    placements: &[Placement],
    numbers: &mut [u16],
) -> Result<()> {
    let (model, mut done) = (Model::of(stream, guide)?, 0);
    while let Some(next) = placements.get(done) {
        let span = guide.find(source, stream, next.cell)?;
        let ribbons = ribbons_of(&span)?;
        let end = placements.partition_point(|placement| placement.cell < span.cells.end);
        source.with_item(stream.page_item(span.page), |payload| {
            model.read_page(
                &ribbons,
                payload,
                &placements[done..end],
                &mut numbers[done..],
            )
        })?;
        done = end;
    }
    Ok(())
}

pub(super) fn read_block(
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    block: u64,
    values: &mut Block,
) -> Result<()> {
    let model = Model::of(stream, guide)?;
    let outer = stream.layout.outer_squares(block);
    let live = stream.layout.live_cells(&outer, stream.side);
    let mut rankings = [Ranking::default(); BLOCK_CELLS];
    model.rank_block(&outer, &live, &mut rankings);
    values.fill(0);
    let base = block * BLOCK_CELLS as u64;
    let mut done = 0;
    while done < BLOCK_CELLS {
        let span = guide.find(source, stream, base + done as u64)?;
        let ribbons = ribbons_of(&span)?;
        let end = (span.cells.end - base).min(BLOCK_CELLS as u64) as usize;
        source.with_item(stream.page_item(span.page), |payload| {
            with_kernels!(|kernels| {
                for (first, live) in (0..end.div_ceil(64)).zip(live).skip(done / 64) {
                    for second in squares_of(live & within(first, done..end)) {
                        let at = 64 * first + usize::from(second);
                        values[at] = look_up(
                            kernels,
                            &ribbons,
                            payload,
                            base + at as u64,
                            rankings[at],
                            || rankings[at],
                        );
                    }
                }
            })
        })?;
        done = end;
    }
    Ok(())
}

/// The cells of a block's line number `line` that lie in `cells`.
#[inline(always)]
fn within(line: usize, cells: Range<usize>) -> u64 {
    let from = |cell: usize| u64::MAX.unbounded_shl(cell.saturating_sub(64 * line) as u32);
    from(cells.start) & !from(cells.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outcomes_are_ranked_by_score_and_then_by_number() {
        for digits in 0..5i32.pow(5) {
            let scores = [1, 5, 25, 125, 625].map(|unit| digits / unit % 5 * 300 - 600);
            let mut order = [0, 1, 2, 3, 4];
            order.sort_by_key(|&outcome| std::cmp::Reverse((scores[outcome], outcome)));
            let ranking = Ranking::of(scores);
            assert_eq!(
                [0, 1, 2, 3, 4].map(|place| usize::from(ranking.outcome(place))),
                order
            );
            let first = Ranking::first_of(scores);
            assert_eq!(
                (first.outcome(0), first.margin(0)),
                (ranking.outcome(0), ranking.margin(0))
            );
            for (place, pair) in order.windows(2).enumerate() {
                let lead = (scores[pair[0]] - scores[pair[1]]) / 64;
                assert_eq!(ranking.margin(place), lead.min(15) as u32);
            }
        }
    }
}
