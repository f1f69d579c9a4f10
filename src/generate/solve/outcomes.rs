//! WDL in the solver's own order, where a block is a row of a slice and needs no scores.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use endbase_core::format::Block;
use endbase_core::index::Squares;
use endbase_core::{Color, Layer, Result};

use super::Analysis;
use super::journal::{Kind, StageKey};
use super::log::{insert, records};
use super::score::{self, Score};
use super::simd::{Row, dispatch};

/// The slices that are kept for each thread.
const KEPT_PER_THREAD: usize = 2;

/// A slice's bitmaps of losses, blessed losses, cursed wins and wins. An empty one has no rows.
type Planes = [Vec<Row>; 4];
type Place = Arc<OnceLock<Result<Planes>>>;

/// The slices that were read last, the latest at the back.
#[derive(Default)]
pub(super) struct Outcomes(Mutex<VecDeque<(StageKey, Place)>>);

fn planes(analysis: &Analysis, key: StageKey) -> Result<Planes> {
    let (mut log, mut planes) = (Vec::new(), Planes::default());
    analysis.logs.read(key, &mut log)?;
    for record in records(&log) {
        let value = score::cell_value(Layer::Wdl, record.score);
        let plane = &mut planes[usize::from(value) - usize::from(record.score > 0)];
        plane.resize(analysis.geometry.rows(), Row::EMPTY);
        insert(record, plane);
    }
    Ok(planes)
}

impl Outcomes {
    /// The cells of the block with `outer` squares.
    pub fn read(
        &self,
        analysis: &Analysis,
        side: Color,
        outer: Squares,
        values: &mut Block,
    ) -> Result<()> {
        let geometry = &analysis.geometry;
        let live = geometry.layout.live_cells(&outer, side);
        let slice = geometry.slice_of([outer[geometry.pawns], outer[geometry.pawns + 1]]);
        let Some((slice, _)) = slice.filter(|_| live != [0; 64]) else {
            values.fill(crate::pack::ANY);
            return Ok(());
        };
        let key = StageKey {
            kind: Kind::Solved,
            stage: analysis.stages.find(outer).0,
            side,
            slice,
        };
        let place = match geometry.rows() {
            1 => Place::default(),
            _ => self.place(key),
        };
        let planes = place.get_or_init(|| planes(analysis, key));
        let planes = planes.as_ref().map_err(Clone::clone)?;
        let row = geometry.cell_of(&outer) >> 12;
        let rows = (planes.each_ref()).map(|plane| plane.get(row).unwrap_or(&Row::EMPTY));
        to_values(rows, &live, values);
        Ok(())
    }

    fn place(&self, key: StageKey) -> Place {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = kept.iter().rposition(|(other, _)| *other == key);
        let (_, place) = (known.and_then(|at| kept.remove(at))).unwrap_or((key, Place::default()));
        kept.push_back((key, place.clone()));
        if kept.len() > KEPT_PER_THREAD * rayon::current_num_threads() {
            kept.pop_front();
        }
        place
    }
}

dispatch! {
    fn to_values<kernels>(rows: [&Row; 4], live: &[u64; 64], values: &mut Block) {
        let [lost, blessed, cursed, won] = rows;
        for (word, values) in values.as_chunks_mut::<64>().0.iter_mut().enumerate() {
            let mut cells: [Score; 64] = [0; 64];
            kernels.raise(&mut cells, !(lost.0[word] | blessed.0[word]), 2);
            kernels.raise(&mut cells, won.0[word], 4);
            if blessed.0[word] | cursed.0[word] != 0 {
                kernels.raise(&mut cells, blessed.0[word], 1);
                kernels.raise(&mut cells, cursed.0[word], 3);
            }
            kernels.keep(&mut cells, live[word]);
            for (value, cell) in values.iter_mut().zip(cells) {
                // `NONE` has the top bit alone, and `ANY` has them all.
                *value = (cell | cell >> 15) as u16;
            }
        }
    }
}
