//! A finished analysis, read block by block in any order of the pieces.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use endbase_core::chess::squares_of;
use endbase_core::format::{Block, Depths};
use endbase_core::index::{Layout, Squares};
use endbase_core::{Color, Layer, Material, Result, Role};
use endbase_folder::Folder;

use super::journal::{Kind, StageKey};
use super::log::raise_to_log;
use super::outcomes::Outcomes;
use super::score::{self, DRAW, NONE, Score, Scores};
use super::simd::dispatch;
use super::{Analysis, Bulk, blanks, depths};
use crate::pack::{Blanking, Cells};

/// Enough of a stage's slices for each thread to keep the one it is reading.
const SLICES_KEPT: usize = 64;
/// With one king fixed, the other has at most this many squares.
const SLICES_PER_KING: usize = 64;

/// A slice's wins and losses cell by cell, made on first use. The other cells hold `NONE`.
type Expanded = OnceLock<Result<Vec<Scores>>>;

/// The slices of a stage that neighbouring blocks draw on, which depends on the pieces' order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reach {
    Slice(usize),
    /// Those with one king on this square, where the whole stage is too large to keep.
    King(Color, u8),
    Stage,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Region {
    stage: usize,
    side: Color,
    reach: Reach,
}

#[derive(Default)]
struct Regions {
    held: HashMap<Region, Arc<[Expanded]>>,
    oldest_first: VecDeque<Region>,
    slices: usize,
    /// The most slices that a region has had.
    widest: usize,
    /// The memory of dropped slices. Fresh memory would cost as much as filling it does.
    spare: Vec<Vec<Scores>>,
}

/// The scores of an ending in one metric.
pub struct Solution {
    analysis: Analysis,
    depths: Depths,
    cache_bytes: u64,
    regions: Mutex<Regions>,
    outcomes: Outcomes,
}

impl Solution {
    pub(super) fn new(analysis: Analysis, cache_bytes: u64) -> Result<Self> {
        let depths = Depths([
            depths::count(&analysis, Color::White)?,
            depths::count(&analysis, Color::Black)?,
        ]);
        Ok(Self {
            analysis,
            depths,
            cache_bytes,
            regions: Mutex::default(),
            outcomes: Outcomes::default(),
        })
    }

    pub fn depths(&self) -> &Depths {
        &self.depths
    }

    /// The solution as a layer: the one that it was solved for, or WDL beside DTZ.
    pub fn cells(&self, layer: Layer) -> impl Cells {
        self.layer(layer)
    }

    /// Likewise, with blanks in DTM where a capture into one of the `smaller` endings gives it.
    pub fn cells_beside<'a>(&'a self, layer: Layer, smaller: &'a Folder) -> Result<impl Cells> {
        let ending = self.analysis.geometry.ending;
        let bulk = || Bulk::for_captures(smaller, ending, layer, self.cache_bytes / 2);
        Ok(LayerOf {
            smaller: (layer == Layer::Dtm).then(bulk).transpose()?,
            ..self.layer(layer)
        })
    }

    fn layer(&self, layer: Layer) -> LayerOf<'_> {
        let has_layer = match layer {
            Layer::Wdl => self.analysis.metric == Layer::Dtz,
            _ => self.analysis.metric == layer && !self.analysis.drops_depths,
        };
        assert!(has_layer, "the solution lacks that layer");
        LayerOf {
            solution: self,
            layer,
            smaller: None,
        }
    }

    pub(super) fn layout(&self) -> &Layout {
        &self.analysis.geometry.layout
    }

    /// The scores of a block's lines. A cell that is not live has `NONE`.
    pub(super) fn scores(&self, side: Color, layout: &Layout, block: u64) -> Result<[Scores; 64]> {
        let outer = layout.outer_squares(block);
        let live = layout.live_cells(&outer, side);
        let mut scores = [[NONE; 64]; 64];
        if live != [0; 64] {
            self.read_scores(side, layout, outer, &live, &mut scores)?;
            settle(&live, &mut scores);
        }
        Ok(scores)
    }

    /// Whether each block of `layout` lies within one slice, and neighbouring blocks share it.
    fn stays_in_slices(&self, layout: &Layout) -> bool {
        let geometry = &self.analysis.geometry;
        let kings = &layout.pieces()[geometry.pawns..geometry.inner.start];
        kings.iter().all(|piece| piece.role == Role::King)
            && (kings.len() != 1 || kings[0].color == Color::White)
    }

    fn affordable_slices(&self) -> usize {
        let slice_bytes = self.analysis.geometry.rows() * size_of::<Block>();
        (self.cache_bytes / slice_bytes as u64) as usize
    }

    fn stage_fits(&self) -> bool {
        self.analysis.geometry.slices.len() <= self.affordable_slices()
    }

    /// The reach of the block with `outer` squares, where it is more than one slice.
    fn wide_reach(&self, layout: &Layout, outer: &Squares) -> Reach {
        let first = self.analysis.geometry.pawns;
        let lead = layout.pieces()[first];
        match lead.role == Role::King && !self.stage_fits() {
            true => Reach::King(lead.color, outer[first]),
            false => Reach::Stage,
        }
    }

    fn slices_within(&self, reach: Reach) -> usize {
        match reach {
            Reach::Slice(_) => 1,
            Reach::King(..) => SLICES_PER_KING,
            Reach::Stage => self.analysis.geometry.slices.len(),
        }
    }

    fn regions(&self) -> MutexGuard<'_, Regions> {
        self.regions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn region(&self, region: Region) -> Arc<[Expanded]> {
        let mut regions = self.regions();
        if let Some(held) = regions.held.get(&region) {
            return held.clone();
        }
        let slices = self.slices_within(region.reach);
        regions.widest = regions.widest.max(slices);
        let limit = self
            .affordable_slices()
            .min(SLICES_KEPT.max(2 * regions.widest));
        while regions.slices + slices > limit
            && let Some(oldest) = regions.oldest_first.pop_front()
        {
            if let Some(dropped) = regions.held.remove(&oldest).as_mut().and_then(Arc::get_mut) {
                let memory = dropped.iter_mut().filter_map(|slice| slice.take()?.ok());
                regions.spare.extend(memory);
            }
            regions.slices -= self.slices_within(oldest.reach);
        }
        let places = match region.reach {
            Reach::Slice(_) => 1,
            _ => self.analysis.geometry.slices.len(),
        };
        let fresh: Arc<[Expanded]> = (0..places).map(|_| OnceLock::new()).collect();
        regions.held.insert(region, fresh.clone());
        regions.oldest_first.push_back(region);
        regions.slices += slices;
        fresh
    }

    #[inline]
    fn expand<'a>(
        &self,
        place: &'a Expanded,
        stage: usize,
        side: Color,
        slice: usize,
    ) -> Result<&'a [Score]> {
        let scores = place.get_or_init(|| {
            let mut log = Vec::new();
            self.analysis.logs.read(
                StageKey {
                    kind: Kind::Solved,
                    stage,
                    side,
                    slice,
                },
                &mut log,
            )?;
            let mut scores = self.regions().spare.pop().unwrap_or_default();
            scores.clear();
            scores.resize(self.analysis.geometry.rows() * 64, [NONE; 64]);
            raise_to_log(&log, &mut scores);
            Ok(scores)
        });
        Ok(scores.as_ref().map_err(Clone::clone)?.as_flattened())
    }

    /// Copies the scores of the `live` cells of the block with `outer` squares, and maybe others.
    fn read_scores(
        &self,
        side: Color,
        layout: &Layout,
        outer: Squares,
        live: &[u64; 64],
        out: &mut [Scores; 64],
    ) -> Result<()> {
        let Analysis {
            geometry, stages, ..
        } = &self.analysis;
        let places = layout.places_of(geometry.pieces());
        let arranged = |offset| {
            let squares = layout.with_inner(outer, offset);
            places.map(|place| squares[place & 7])
        };
        let kings = |squares: &Squares| [squares[geometry.pawns], squares[geometry.pawns + 1]];
        let (stage, _) = stages.find(outer);
        let inner = layout.pieces().len() - 2;
        if places[geometry.pawns..geometry.inner.start]
            .iter()
            .all(|&place| place < inner)
        {
            let Some((slice, symmetry)) = geometry.slice_of(kings(&arranged(0))) else {
                return Ok(());
            };
            // Once one order has needed whole stages, the others draw on those too.
            let alone =
                self.stays_in_slices(layout) && self.regions().widest < geometry.slices.len();
            let reach = match alone {
                true => Reach::Slice(slice),
                false => self.wide_reach(layout, &outer),
            };
            let region = self.region(Region { stage, side, reach });
            let scores = self.expand(&region[if alone { 0 } else { slice }], stage, side, slice)?;
            let cell = |offset| geometry.cell_of(&symmetry.squares(arranged(offset)));
            // Each bit of a square flips one bit of the cell, so their effects combine by xor.
            let first = cell(0);
            let bits: [usize; 12] = std::array::from_fn(|bit| cell(1 << bit) ^ first);
            let [columns, rows] = [&bits[..6], &bits[6..]].map(|bits| {
                let mut changes = [0; 64];
                for square in 1..64usize {
                    changes[square] =
                        changes[square & (square - 1)] ^ bits[square.trailing_zeros() as usize];
                }
                changes
            });
            let is_run = first % 64 == 0 && bits[..6] == [1, 2, 4, 8, 16, 32];
            for (row, out) in out
                .iter_mut()
                .enumerate()
                .filter(|&(row, _)| live[row] != 0)
            {
                let start = first ^ rows[row];
                match is_run {
                    true => out.copy_from_slice(&scores[start..][..64]),
                    false => (out.iter_mut().zip(&columns))
                        .for_each(|(score, column)| *score = scores[start ^ column]),
                }
            }
            return Ok(());
        }
        let reach = self.wide_reach(layout, &outer);
        let region = self.region(Region { stage, side, reach });
        // With one king in the block, each of its squares has one slice.
        let slot_of = |place| geometry.inner.clone().find(|&slot| places[slot] == place);
        let is_king = |place: usize| layout.pieces()[place].role == Role::King;
        for (king, other, [king_step, other_step]) in
            [(inner, inner + 1, [64, 1]), (inner + 1, inner, [1, 64])]
        {
            let Some(slot) = slot_of(other).filter(|_| is_king(king) && !is_king(other)) else {
                continue;
            };
            let lines = (0..64).fold(0, |lines, line| lines | u64::from(live[line] != 0) << line);
            let squares = if king == inner {
                lines
            } else {
                live.iter().fold(0, |all, line| all | line)
            };
            let (stride, out) = (geometry.stride(slot), out.as_flattened_mut());
            for first in squares_of(squares).map(|square| king_step * usize::from(square)) {
                let squares = arranged(first);
                let Some((slice, symmetry)) = geometry.slice_of(kings(&squares)) else {
                    continue;
                };
                let scores = self.expand(&region[slice], stage, side, slice)?;
                let start = geometry.cell_of(&symmetry.squares(squares)) & !(63 * stride);
                for square in 0..64 {
                    out[first + other_step * usize::from(square)] =
                        scores[start + stride * usize::from(symmetry.square(square))];
                }
            }
            return Ok(());
        }
        for (row, out) in out.iter_mut().enumerate() {
            for column in squares_of(live[row]).map(usize::from) {
                let squares = arranged(row * 64 + column);
                if let Some((slice, symmetry)) = geometry.slice_of(kings(&squares)) {
                    out[column] = self.expand(&region[slice], stage, side, slice)?
                        [geometry.cell_of(&symmetry.squares(squares))];
                }
            }
        }
        Ok(())
    }
}

dispatch! {
    /// A live cell without a score is a draw, and the other cells have none.
    fn settle<kernels>(live: &[u64; 64], scores: &mut [Scores; 64]) {
        for (scores, &live) in scores.iter_mut().zip(live) {
            kernels.raise(scores, live & kernels.cells_with(scores, NONE), DRAW);
            kernels.keep(scores, live);
        }
    }
}

dispatch! {
    fn to_values<_>(layer: Layer, scores: &[Scores; 64], values: &mut Block) {
        let cells = values.iter_mut().zip(scores.as_flattened());
        // One loop for each layer, so that each is vectorised.
        match layer {
            Layer::Wdl => for (cell, &score) in cells { *cell = score::cell_value(Layer::Wdl, score) },
            Layer::Dtz => for (cell, &score) in cells { *cell = score::cell_value(Layer::Dtz, score) },
            Layer::Dtm => for (cell, &score) in cells { *cell = score::cell_value(Layer::Dtm, score) },
            _ => unreachable!("the solver makes no other layer"),
        }
    }
}

dispatch! {
    fn to_signed<_>(layer: Layer, scores: &[Scores; 64], cells: &mut Block) {
        let cells = cells.iter_mut().zip(scores.as_flattened());
        match layer {
            Layer::Dtm => for (cell, &score) in cells { *cell = score::signed_value(Layer::Dtm, score) },
            _ => for (cell, &score) in cells { *cell = score::signed_value(Layer::Dtz, score) },
        }
    }
}

struct LayerOf<'a> {
    solution: &'a Solution,
    layer: Layer,
    smaller: Option<Bulk<'a>>,
}

impl Cells for LayerOf<'_> {
    fn ending(&self) -> Material {
        self.solution.analysis.geometry.ending
    }

    fn layer(&self) -> Layer {
        self.layer
    }

    fn depths(&self) -> &Depths {
        &self.solution.depths
    }

    fn natural_layout(&self, _: Color) -> Layout {
        *self.solution.layout()
    }

    fn supports(&self, layout: &Layout) -> bool {
        let (solution, geometry) = (self.solution, &self.solution.analysis.geometry);
        // Threads may be on either side of the king's next step.
        let king_fits = layout.pieces()[geometry.pawns].role == Role::King
            && 2 * SLICES_PER_KING <= solution.affordable_slices();
        layout.pieces()[..geometry.pawns] == geometry.pieces()[..geometry.pawns]
            && (solution.stage_fits() || king_fits || solution.stays_in_slices(layout))
    }

    fn read_block(
        &self,
        side: Color,
        layout: &Layout,
        block: u64,
        values: &mut Block,
    ) -> Result<()> {
        let Solution {
            analysis, outcomes, ..
        } = self.solution;
        if self.layer == Layer::Wdl && layout == self.solution.layout() {
            return outcomes.read(analysis, side, layout.outer_squares(block), values);
        }
        to_values(
            self.layer,
            &self.solution.scores(side, layout, block)?,
            values,
        );
        Ok(())
    }

    fn read_signed(
        &self,
        side: Color,
        layout: &Layout,
        block: u64,
        blanking: Blanking,
        cells: &mut Block,
    ) -> Result<()> {
        to_signed(
            self.layer,
            &self.solution.scores(side, layout, block)?,
            cells,
        );
        self.smaller.as_ref().map_or(Ok(()), |smaller| {
            blanks::leave_out(
                smaller,
                side,
                layout,
                layout.outer_squares(block),
                blanking,
                cells,
            )
        })
    }
}
