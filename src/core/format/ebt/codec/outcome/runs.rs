//! Reading many cells that differ in two pieces, wherever in the stream they lie.

use std::ops::Range;

use super::ribbon::{Ribbon, ribbons_of};
use super::{Model, OUTCOMES, Ranking, look_up, with_model};
use crate::chess::squares_of;
use crate::format::codec::network::BlockSums;
use crate::format::codec::simd::Kernels;
use crate::format::{Guide, PageSource, Racy, Stream};
use crate::index::Run;
use crate::{Result, with_kernels};

/// Ranks the cells of one line in which the second piece of `sums` stands on a square of `path`.
/// They come in the order of those squares.
#[inline(always)]
pub(super) fn rank_line<K: Kernels>(sums: &BlockSums<K>, path: u64, ranked: &mut [Ranking; 64]) {
    let (mut squares, count) = ([0; 64], path.count_ones() as usize);
    for (slot, square) in squares.iter_mut().zip(squares_of(path)) {
        *slot = square;
    }
    // Scores lie by outcome, so that a line of cells is ranked at once.
    let mut scores = [[0; 64]; OUTCOMES];
    sums.line_scores(&squares[..count], &mut scores);
    let [a, b, c, d, e] = &scores;
    // The compiler takes 32 at a time, and any remainder one by one.
    for (at, ranking) in ranked[..count.next_multiple_of(32)].iter_mut().enumerate() {
        *ranking = Ranking::of([a[at], b[at], c[at], d[at], e[at]]);
    }
}

fn rank_runs(model: &Model, runs: &[Run]) -> Vec<Ranking> {
    let mut rankings = Vec::with_capacity(runs.iter().map(Run::cell_count).sum());
    let (bias, mut ranked) = (
        model.network.shape().context_row(0),
        [Ranking::default(); 64],
    );
    with_kernels!(|kernels| {
        let mut sums = BlockSums::unplaced(kernels, &model.network);
        for runs in runs.chunk_by(|a, b| a.background() == b.background()) {
            let (squares, slots) = (model.seen(runs[0].squares), runs[0].slots);
            // The pawn that a region's network does not see comes before every other piece.
            let seen = slots.map(|slot| slot - usize::from(model.lead.is_some()));
            sums.place_outer(&squares, seen, &[bias]);
            for run in runs {
                sums.place_first(run.squares[slots[0]].into());
                rank_line(&sums, run.path, &mut ranked);
                rankings.extend_from_slice(&ranked[..run.cell_count()]);
            }
        }
    });
    rankings
}

fn read_page(
    ribbons: &[Ribbon; 2],
    payload: Racy,
    cells: &[u64],
    rankings: &[Ranking],
    numbers: &mut [u16],
) {
    with_kernels!(|kernels| {
        for ((&cell, &ranking), number) in cells.iter().zip(rankings).zip(numbers) {
            *number = look_up(kernels, ribbons, payload, cell, ranking, || ranking);
        }
    });
}

/// How many of the first `cells` lie in `range`.
fn leading_within(cells: &[u64], range: &Range<u64>) -> usize {
    let width = range.end - range.start;
    let is_outside = |cell: &u64| cell.wrapping_sub(range.start) >= width;
    cells.iter().position(is_outside).unwrap_or(cells.len())
}

/// The numbers in `cells`, which are those of `runs`. The runs have their pawns on the same squares.
pub(crate) fn read_runs(
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    runs: &[Run],
    cells: &[u64],
    numbers: &mut [u16],
) -> Result<()> {
    let Some(Run { squares, .. }) = runs.first() else {
        return Ok(());
    };
    let rank = |model: &Model| Ok(rank_runs(model, runs));
    let (rankings, mut done) = (with_model(source, stream, guide, squares, rank)?, 0);
    while let rest @ [next, ..] = &cells[done..] {
        let span = guide.find(source, stream, *next)?;
        let ribbons = ribbons_of(&span)?;
        let count = leading_within(rest, &span.cells);
        let (cells, rankings, numbers) = (&rest[..count], &rankings[done..], &mut numbers[done..]);
        source.with_item(stream.page_item(span.page), |payload| {
            read_page(&ribbons, payload, cells, rankings, numbers)
        })?;
        done += count;
    }
    Ok(())
}
