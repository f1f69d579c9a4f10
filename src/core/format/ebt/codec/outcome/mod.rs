//! The WDL codec: a network ranks the five outcomes, and a page says where its first choice is
//! wrong.
//!
//! A page holds two *ribbons*: strings of bits from which a hash of the cell draws a word. The
//! writer solves linear equations so that the words of the cells it cares about come out as it
//! needs. An exception's *filter* word starts with as many zeros as the network is sure of its
//! choice. The few right choices that pass this test by chance are told from the exceptions by
//! their *correction* word. So a cell costs about what the network's odds say it should.
//!
//! The regional codec has a network for each square of the lead pawn, which sees the other pieces.

mod ranking;
mod ribbon;
mod runs;

use std::ops::Range;

pub use ranking::{MAX_MARGIN, OUTCOMES, Ranking};
use ribbon::ribbons_of;
pub use ribbon::{Draw, PAGE_STARTS, Ribbon, WINDOW_BYTES};
use runs::rank_line;
pub(crate) use runs::read_runs;

use super::Codec;
use super::network::{BlockSums, MAX_POSITION_ROWS, Network};
use super::simd::Kernels;
use crate::chess::squares_of;
use crate::format::{Block, Guide, PageSource, Racy, Stream};
use crate::index::{BLOCK_CELLS, LeadPawn, Placement, Squares};
use crate::{Error, Result, with_kernels};

/// A network. In a file, an entry of four bytes for each page follows it.
pub struct Model<'a> {
    network: Network<'a>,
    /// The pawn that it does not see, if it serves one region.
    lead: Option<LeadPawn>,
}

impl<'a> Model<'a> {
    #[inline(always)]
    pub fn parse(model: impl Into<Racy<'a>>, pieces: usize, page_count: u64) -> Result<Self> {
        let (network, pages) = Network::parse(model, pieces)?;
        if network.shape().context_rows != 1 || pages.len() as u64 != 4 * page_count {
            return Err(Error::corrupt("a WDL model's parts do not add up"));
        }
        Ok(Self {
            network,
            lead: None,
        })
    }

    /// One region's network, in an order of so many `pieces`.
    #[inline(always)]
    pub fn of_region(network: impl Into<Racy<'a>>, pieces: usize, lead: LeadPawn) -> Result<Self> {
        let (model, lead) = (Self::parse(network, pieces - 1, 0)?, Some(lead));
        Ok(Self { lead, ..model })
    }

    /// The squares that its network takes, of all in the stream's order.
    #[inline(always)]
    pub fn seen(&self, squares: Squares) -> Squares {
        self.lead.map_or(squares, |lead| lead.others(squares))
    }

    #[inline(always)]
    fn of(stream: &Stream, guide: &Guide<'a>) -> Result<Self> {
        Self::parse(
            guide.model,
            stream.layout.pieces().len(),
            guide.entry_count(),
        )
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
            let mut sums = BlockSums::new(kernels, &self.network, &self.seen(*outer), &[bias]);
            let mut ranked = [Ranking::default(); 64];
            for (first, line) in rankings.as_chunks_mut::<64>().0.iter_mut().enumerate() {
                if wanted[first] == 0 {
                    continue;
                }
                sums.place_first(first);
                rank_line(&sums, wanted[first], &mut ranked);
                for (square, &ranking) in squares_of(wanted[first]).zip(&ranked) {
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
    model: &Model,
    ribbons: &[Ribbon; 2],
    payload: Racy,
    placement: &Placement,
) -> u16 {
    let (network, squares) = (&model.network, model.seen(placement.squares));
    let (shape, mut rows) = (network.shape(), [0; MAX_POSITION_ROWS]);
    let count = network.position_rows(kernels, shape.pieces, &squares, &mut rows);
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

/// Calls `read` with the model of the block that has these `squares`.
#[inline(always)]
fn with_model<R>(
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    squares: &Squares,
    mut read: impl FnMut(&Model) -> Result<R>,
) -> Result<R> {
    if stream.codec == Codec::Outcome {
        return read(&Model::of(stream, guide)?);
    }
    with_regional_model(source, stream, guide, squares, read)
}

#[inline(always)]
fn with_regional_model<R>(
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    squares: &Squares,
    mut read: impl FnMut(&Model) -> Result<R>,
) -> Result<R> {
    let Some(lead) = LeadPawn::of(&stream.layout) else {
        return Err(Error::corrupt("a regional stream has no pawn"));
    };
    if stream.network_bytes() == 0 || guide.model.len() as u64 != 4 * guide.entry_count() {
        return Err(Error::corrupt("a WDL model's parts do not add up"));
    }
    source.with_item(
        stream.network_item(lead.region(squares)),
        #[inline(always)]
        |network| {
            read(&Model::of_region(
                network,
                stream.layout.pieces().len(),
                lead,
            )?)
        },
    )?
}

#[inline]
pub(super) fn read_cell(
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    placement: &Placement,
) -> Result<u16> {
    read_cell_by(&Model::of(stream, guide)?, source, stream, guide, placement)
}

#[inline(never)]
pub(super) fn read_regional_cell(
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    placement: &Placement,
) -> Result<u16> {
    with_regional_model(
        source,
        stream,
        guide,
        &placement.squares,
        #[inline(always)]
        |model| read_cell_by(model, source, stream, guide, placement),
    )
}

/// A probe mostly waits for its page's bytes, so they are sent for first, and the network runs
/// while they come.
#[inline(always)]
fn read_cell_by(
    model: &Model,
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    placement: &Placement,
) -> Result<u16> {
    let cell = placement.cell;
    let span = guide.find(source, stream, cell)?;
    let ribbons = ribbons_of(&span)?;
    let outcome = source.with_item(stream.page_item(span.page), |payload| {
        with_kernels!(|kernels| {
            let start = ribbons[0].draw(cell).start;
            kernels.prefetch(payload, start);
            kernels.prefetch(payload, start + WINDOW_BYTES - 1);
            kernels.prefetch(payload, ribbons[1].draw(cell).start + WINDOW_BYTES / 2);
            evaluate(kernels, model, &ribbons, payload, placement)
        })
    })?;
    Ok(outcome)
}

pub(super) fn read_block(
    source: &impl PageSource,
    stream: &Stream,
    guide: &Guide,
    block: u64,
    values: &mut Block,
) -> Result<()> {
    let outer = stream.layout.outer_squares(block);
    let live = stream.layout.live_cells(&outer, stream.side);
    let mut rankings = [Ranking::default(); BLOCK_CELLS];
    with_model(source, stream, guide, &outer, |model| {
        model.rank_block(&outer, &live, &mut rankings);
        Ok(())
    })?;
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
