//! Cutting a WDL stream into pages that its exceptions fill.

use std::ops::Range;

use byteorder::{ByteOrder, LE};
use endbase_core::chess::{squares_of, squares_where};
use endbase_core::format::codec::outcome::{OUTCOMES, PAGE_STARTS, Ranking, Ribbon};
use endbase_core::format::{Block, PAGE_BYTES, PAYLOAD_BYTES, Payload};
use endbase_core::index::BLOCK_CELLS;
use endbase_core::{Result, with_kernels};
use rayon::prelude::*;

use super::Judges;
use super::ribbon::{Demand, solve};
use crate::pack::memo::Memo;
use crate::pack::{Packing, StreamBuilder};

/// The bits that a ribbon takes for each equation, and those that a page has for both ribbons.
/// A filter's equations come in bunches, so it needs more slack.
const FILTER_SLACK: f32 = 1.06;
const CORRECTION_SLACK: f32 = 1.015;
const PAGE_BITS: f32 = (8 * PAGE_STARTS) as f32 - 250.0;
const FILTER_SEEDS: u8 = 12;

/// Enough blocks for a dozen pages, and about what one takes with its exceptions.
const BATCH_PER_THREAD: u64 = 1024;
const JUDGED_BYTES: u64 = 6 << 10;
const MAX_PAGE_BLOCKS: u64 = 1 << 14;
/// Stands for the margin of a cell that is free or an exception.
const UNLISTED: u8 = u8::MAX;

/// A cell whose outcome is not the network's first choice.
struct Exception {
    cell: u64,
    ranking: Ranking,
    /// The true outcome's place in the ranking.
    place: usize,
}

impl Exception {
    fn filter_bits(&self) -> u32 {
        (0..self.place)
            .map(|place| self.ranking.margin(place))
            .sum()
    }

    /// "Go on" for each wrong choice, and "stop" for the right one unless the filter says so.
    fn correction(&self, filter: u64) -> Demand {
        let passes = self.place < OUTCOMES - 1
            && (filter >> self.filter_bits()).trailing_zeros() >= self.ranking.margin(self.place);
        Demand {
            cell: self.cell,
            word: (1 << self.place) - 1,
            bits: self.place as u8 + u8::from(passes),
        }
    }
}

/// A block, as the network judged it.
struct Judged {
    /// By how much the right outcome led in each cell.
    margins: [[u8; 64]; 64],
    exceptions: Vec<Exception>,
    /// The bits of a page that each line of 64 cells is expected to take.
    costs: [f32; 64],
}

/// The bytes of pages that a block is expected to take.
pub(super) fn expected_bytes(judges: &Judges, block: u64, values: &Block) -> f64 {
    let bits: f32 = judge_block(judges, block, values).costs.iter().sum();
    f64::from(bits / PAGE_BITS) * PAGE_BYTES as f64
}

fn judge_block(judges: &Judges, block: u64, values: &Block) -> Box<Judged> {
    let mut rankings = [Ranking::default(); BLOCK_CELLS];
    let stored = super::stored_cells(values);
    judges.rank_block(block, &stored, &mut rankings);
    with_kernels!(|_| compare(block, values, &stored, &rankings))
}

#[inline(always)]
fn compare(
    block: u64,
    values: &Block,
    stored: &[u64; 64],
    rankings: &[Ranking; BLOCK_CELLS],
) -> Box<Judged> {
    let chance = |margin: u32| f32::from_bits((127 - margin) << 23);
    let lines = values
        .as_chunks::<64>()
        .0
        .iter()
        .zip(rankings.as_chunks::<64>().0);
    let mut judged = Box::new(Judged {
        margins: [[UNLISTED; 64]; 64],
        exceptions: Vec::new(),
        costs: [0.0; 64],
    });
    for (line, (values, rankings)) in lines.enumerate() {
        let (margins, mut passes) = (&mut judged.margins[line], 0u32);
        for at in 0..64 {
            let right = values[at] == rankings[at].outcome(0);
            margins[at] = if right {
                rankings[at].margin(0) as u8
            } else {
                UNLISTED
            };
            passes += if right {
                0x8000 >> rankings[at].margin(0)
            } else {
                0
            };
        }
        let mut cost = passes as f32 * chance(15) * CORRECTION_SLACK;
        let wrong = squares_where(margins, |it| it == UNLISTED) & stored[line];
        for at in squares_of(wrong).map(usize::from) {
            let ranking = rankings[at];
            let Some(place) = (1..OUTCOMES).find(|&place| ranking.outcome(place) == values[at])
            else {
                continue;
            };
            let exception = Exception {
                cell: block * BLOCK_CELLS as u64 + (64 * line + at) as u64,
                ranking,
                place,
            };
            let stop = if place < OUTCOMES - 1 {
                chance(ranking.margin(place))
            } else {
                0.0
            };
            cost += exception.filter_bits() as f32 * FILTER_SLACK
                + (place as f32 + stop) * CORRECTION_SLACK;
            judged.exceptions.push(exception);
        }
        judged.costs[line] = cost;
    }
    judged
}

struct Page {
    first_cell: u64,
    /// The page's entry in the model.
    entry: [u8; 4],
    payload: Payload,
}

/// The narrowest filter that a few seeds can find, as its split and seed.
fn solve_filter(demands: &[Demand], payload: &mut Payload) -> Option<(usize, u8)> {
    let bits: usize = demands.iter().map(|demand| usize::from(demand.bits)).sum();
    let mut split = (bits + bits / 25) / 8;
    for seed in 0..=u8::MAX {
        if split > PAGE_STARTS {
            break;
        }
        if solve(&Ribbon::pair(split, [seed; 2])[0], demands, payload) {
            return Some((split, seed));
        }
        if seed % FILTER_SEEDS == FILTER_SEEDS - 1 {
            split += 1 + split * usize::from(seed / FILTER_SEEDS + 1) / 200;
        }
    }
    None
}

/// `lines` are numbered from the stream's first.
fn fill_page(waiting: &Waiting, lines: Range<u64>) -> Option<Page> {
    let (first_cell, cells) = (64 * lines.start, 64 * lines.start..64 * lines.end);
    let exceptions = || {
        let blocks = (lines.start / 64..lines.end.div_ceil(64)).map(|block| waiting.block(block));
        (blocks.flat_map(|block| &block.exceptions)).filter(|it| cells.contains(&it.cell))
    };
    let mut payload = [0; PAYLOAD_BYTES];
    let mut demands: Vec<Demand> = exceptions()
        .map(|exception| Demand {
            cell: exception.cell,
            word: 0,
            bits: exception.filter_bits() as u8,
        })
        .filter(|demand| demand.bits > 0)
        .collect();
    let (split, filter_seed) = solve_filter(&demands, &mut payload)?;
    let filter = Ribbon::pair(split, [filter_seed; 2])[0];
    demands.clear();
    with_kernels!(|kernels| {
        for exception in exceptions() {
            demands.push(exception.correction(filter.word(
                kernels,
                (&payload).into(),
                exception.cell,
                64,
            )));
        }
        for line in lines.clone() {
            let margins = &waiting.block(line / 64).margins[line as usize % 64];
            for at in squares_of(squares_where(margins, |margin| margin != UNLISTED)) {
                let (cell, margin) = (64 * line + u64::from(at), margins[usize::from(at)].into());
                if filter
                    .word(kernels, (&payload).into(), cell, margin)
                    .trailing_zeros()
                    >= margin
                {
                    demands.push(Demand {
                        cell,
                        word: 0,
                        bits: 1,
                    });
                }
            }
        }
    });
    let solves = |&seed: &u8| solve(&Ribbon::pair(split, [seed; 2])[1], &demands, &mut payload);
    let correction_seed = (0..=u8::MAX).find(solves)?;
    let [low, high] = (split as u16).to_le_bytes();
    Some(Page {
        first_cell,
        entry: [low, high, filter_seed, correction_seed],
        payload,
    })
}

/// One page if luck allows, else one for each half.
fn fill_pages(waiting: &Waiting, lines: Range<u64>) -> Vec<Page> {
    if let Some(page) = fill_page(waiting, lines.clone()) {
        return vec![page];
    }
    let middle = lines.start.midpoint(lines.end);
    assert!(
        middle > lines.start,
        "a line's equations fill a tenth of a page"
    );
    let mut pages = fill_pages(waiting, lines.start..middle);
    pages.extend(fill_pages(waiting, middle..lines.end));
    pages
}

/// The lines that are judged and not yet in a page.
#[derive(Default)]
struct Waiting {
    /// The number of the first in the stream.
    first: u64,
    /// From the block of that line on.
    #[allow(
        clippy::vec_box,
        reason = "one thread moves them, while the others wait"
    )]
    blocks: Vec<Box<Judged>>,
    cost: f64,
}

impl Waiting {
    #[inline(always)]
    fn block(&self, number: u64) -> &Judged {
        &self.blocks[(number - self.first / 64) as usize]
    }

    /// Judges the blocks before `end`, and takes out the pages that their lines complete.
    fn advance(&mut self, judges: &Judges, end: u64, most_lines: u64) -> Result<Vec<Page>> {
        let view = &judges.outcomes.view;
        let next = self.first / 64 + self.blocks.len() as u64;
        let judged = (0..(end - next) as usize).into_par_iter();
        let judged = judged.with_min_len(16).map(|at| {
            let (block, mut values) = (next + at as u64, [0; BLOCK_CELLS]);
            view.read(block, &mut values)?;
            Ok(judge_block(judges, block, &values))
        });
        self.blocks.extend(judged.collect::<Result<Vec<_>>>()?);
        let (mut spans, mut start) = (Vec::new(), self.first);
        for line in self.first.max(64 * next)..64 * end {
            let cost = f64::from(self.block(line / 64).costs[line as usize % 64]);
            self.cost += cost;
            if self.cost > PAGE_BITS.into() || line - start >= most_lines {
                spans.push(start..line);
                (start, self.cost) = (line, cost);
            }
        }
        if end == view.layout.block_count() {
            spans.push(start..64 * end);
        }
        let pages = (spans.into_par_iter()).flat_map_iter(|span| fill_pages(self, span));
        let pages = pages.collect();
        let spent = (start / 64 - self.first / 64) as usize;
        self.blocks.par_drain(..spent).for_each(drop);
        self.first = start;
        Ok(pages)
    }
}

/// Adds the stream's pages to `builder`, and returns their entries for the model.
pub(super) fn write(
    judges: &Judges,
    memo: &Memo,
    builder: &mut StreamBuilder,
    packing: &Packing,
) -> Result<Vec<u8>> {
    let blocks = judges.outcomes.view.layout.block_count();
    let affordable = (packing.memory / 4 / JUDGED_BYTES).max(16);
    let batch = affordable.min(BATCH_PER_THREAD * rayon::current_num_threads() as u64);
    let most_lines = 64 * affordable.min(MAX_PAGE_BLOCKS);
    let (mut waiting, mut entries) = (Waiting::default(), Vec::new());
    for first in (0..blocks).step_by(batch as usize) {
        let end = blocks.min(first + batch);
        // A step is the first line that it leaves waiting, and then its pages.
        let step = memo.recall((waiting.first, end), || {
            let pages = waiting.advance(judges, end, most_lines)?;
            let mut step = waiting.first.to_le_bytes().to_vec();
            for page in pages {
                step.extend(page.first_cell.to_le_bytes());
                step.extend(page.entry);
                step.extend(page.payload);
            }
            Ok(step)
        })?;
        let (first_waiting, pages) = (LE::read_u64(&step), &step[8..]);
        if first_waiting != waiting.first {
            waiting = Waiting {
                first: first_waiting,
                ..Waiting::default()
            };
        }
        for page in pages.chunks(12 + PAYLOAD_BYTES) {
            builder.push_page(LE::read_u64(page), &page[12..])?;
            entries.extend(&page[8..12]);
        }
        (packing.progress)(end as f64 / blocks as f64);
    }
    Ok(entries)
}
