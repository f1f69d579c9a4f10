//! Cutting a WDL stream into pages that its exceptions fill.

use std::ops::Range;

use byteorder::{ByteOrder, LE};
use rayon::prelude::*;

use super::ribbon::{Demand, solve};
use crate::Result;
use crate::chess::{squares_of, squares_where};
use crate::format::codec::outcome::{Model, OUTCOMES, PAGE_STARTS, Ranking, Ribbon};
use crate::format::{Block, PAGE_BYTES, PAYLOAD_BYTES, Payload};
use crate::index::BLOCK_CELLS;
use crate::pack::memo::Memo;
use crate::pack::sample::View;
use crate::pack::{ANY, Job, StreamBuilder};
use crate::with_kernels;

/// The bits that a ribbon takes for each equation, and those that a page has for both ribbons.
/// A filter's equations come in bunches, so it needs more slack.
const FILTER_SLACK: f32 = 1.06;
const CORRECTION_SLACK: f32 = 1.015;
const PAGE_BITS: f32 = (8 * PAGE_STARTS) as f32 - 250.0;
const FILTER_SEEDS: u8 = 12;

const BATCH: u64 = 2048;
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

/// A line of 64 cells, as the network judged it.
struct Line {
    /// By how much the right outcome led in each cell.
    margins: [u8; 64],
    exceptions: Vec<Exception>,
    /// The bits of a page that it is expected to take.
    cost: f32,
}

/// The bytes of pages that a block is expected to take.
pub(super) fn expected_bytes(view: &View, model: &Model, block: u64, values: &Block) -> f64 {
    let bits: f32 = judge_block(view, model, block, values)
        .iter()
        .map(|line| line.cost)
        .sum();
    f64::from(bits / PAGE_BITS) * PAGE_BYTES as f64
}

fn judge_block(view: &View, model: &Model, block: u64, values: &Block) -> Vec<Line> {
    let mut rankings = [Ranking::default(); BLOCK_CELLS];
    model.rank_block(
        &view.layout.outer_squares(block),
        &super::stored_cells(values),
        &mut rankings,
    );
    let chance = |margin: u32| f32::from_bits((127 - margin) << 23);
    let lines = values
        .as_chunks::<64>()
        .0
        .iter()
        .zip(rankings.as_chunks::<64>().0);
    let judged = (64 * block..)
        .zip(lines)
        .map(|(number, (values, rankings))| {
            let (mut margins, mut passes, mut wrong) = ([UNLISTED; 64], 0u32, false);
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
                wrong |= !right & (values[at] != ANY);
            }
            let cost = passes as f32 * chance(15) * CORRECTION_SLACK;
            let mut line = Line {
                margins,
                exceptions: Vec::new(),
                cost,
            };
            for at in (0..64)
                .take_while(|_| wrong)
                .filter(|&at| margins[at] == UNLISTED)
            {
                let ranking = rankings[at];
                if let Some(place) =
                    (1..OUTCOMES).find(|&place| ranking.outcome(place) == values[at])
                {
                    let exception = Exception {
                        cell: 64 * number + at as u64,
                        ranking,
                        place,
                    };
                    let stop = if place < OUTCOMES - 1 {
                        chance(ranking.margin(place))
                    } else {
                        0.0
                    };
                    line.cost += exception.filter_bits() as f32 * FILTER_SLACK
                        + (place as f32 + stop) * CORRECTION_SLACK;
                    line.exceptions.push(exception);
                }
            }
            line
        });
    judged.collect()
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

fn fill_page(first_cell: u64, lines: &[Line]) -> Option<Page> {
    let exceptions = || lines.iter().flat_map(|line| &line.exceptions);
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
        for (first, line) in (first_cell..).step_by(64).zip(lines) {
            for at in squares_of(squares_where(&line.margins, |margin| margin != UNLISTED)) {
                let (cell, margin) = (first + u64::from(at), line.margins[usize::from(at)].into());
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
fn fill_pages(first_cell: u64, lines: &[Line]) -> Vec<Page> {
    if let Some(page) = fill_page(first_cell, lines) {
        return vec![page];
    }
    assert!(lines.len() > 1, "a line's equations fill a tenth of a page");
    let (front, back) = lines.split_at(lines.len() / 2);
    let mut pages = fill_pages(first_cell, front);
    pages.extend(fill_pages(first_cell + 64 * front.len() as u64, back));
    pages
}

/// The lines that are judged and not yet in a page.
#[derive(Default)]
struct Waiting {
    /// The number of the first in the stream.
    first: u64,
    lines: Vec<Line>,
    cost: f64,
}

impl Waiting {
    /// Judges the blocks before `end`, and takes out the pages that their lines complete.
    fn advance(
        &mut self,
        view: &View,
        model: &Model,
        end: u64,
        most_lines: usize,
    ) -> Result<Vec<Page>> {
        let next = self.first + self.lines.len() as u64;
        let judged = (0..(end - next / 64) as usize).into_par_iter();
        let judged = judged.with_min_len(16).map(|at| {
            let (block, mut values) = (next / 64 + at as u64, [0; BLOCK_CELLS]);
            view.read(block, &mut values)?;
            Ok(judge_block(view, model, block, &values))
        });
        let judged = judged.collect::<Result<Vec<_>>>()?.into_iter().flatten();
        let (mut spans, mut start) = (Vec::<Range<usize>>::new(), 0);
        for line in judged.skip(next as usize % 64) {
            self.cost += f64::from(line.cost);
            if self.cost > PAGE_BITS.into() || self.lines.len() - start >= most_lines {
                spans.push(start..self.lines.len());
                (start, self.cost) = (self.lines.len(), line.cost.into());
            }
            self.lines.push(line);
        }
        if end == view.layout.block_count() {
            spans.push(start..self.lines.len());
        }
        let pages = spans.into_par_iter().flat_map_iter(|span| {
            fill_pages(64 * (self.first + span.start as u64), &self.lines[span])
        });
        let pages = pages.collect();
        self.lines.drain(..start);
        self.first += start as u64;
        Ok(pages)
    }
}

/// Adds the stream's pages to `builder`, and returns their entries for the model.
pub(super) fn write(
    view: &View,
    model: &Model,
    memo: &Memo,
    builder: &mut StreamBuilder,
    job: &Job,
) -> Result<Vec<u8>> {
    let blocks = view.layout.block_count();
    let affordable = (job.memory / 4 / (64 * size_of::<Line>()) as u64).max(16);
    let (batch, most_lines) = (
        affordable.min(BATCH),
        64 * affordable.min(MAX_PAGE_BLOCKS) as usize,
    );
    let (mut waiting, mut entries) = (Waiting::default(), Vec::new());
    for first in (0..blocks).step_by(batch as usize) {
        let end = blocks.min(first + batch);
        // A step is the first line that it leaves waiting, and then its pages.
        let step = memo.recall((waiting.first, end), || {
            let pages = waiting.advance(view, model, end, most_lines)?;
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
        (job.progress)(end as f64 / blocks as f64);
    }
    Ok(entries)
}
