//! Reading existing tables in bulk, as scores.
//!
//! The prober's reader decodes the blocks. The solver looks up billions of cells, so it holds the
//! blocks that it is given, and the scores that it derives, in arrays that take no lock to read.

mod captures;
mod halves;
mod lookup;
mod mates;
mod moves;
mod table;

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI16, AtomicU64};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock, RwLockReadGuard};

use endbase_core::format::codec::Codec;
use endbase_core::format::{Block, Stream};
use endbase_core::index::{BLOCK_CELLS, Layout};
use endbase_core::{Color, Error, Layer, Material, Result, Wdl};
use endbase_folder::Folder;
pub(super) use lookup::Lookup;

use super::score::{NONE, Score};
use super::simd::dispatch;
use super::{Resources, Solution};

/// An outcome's cell in a block that is not a legal position.
const ILLEGAL: u8 = u8::MAX;

/// Enough for an ending of five pieces to solve those of four again in its turn.
const SMALL_SOLUTION_BYTES: u64 = 48 << 20;
/// No mate or DTZ in chess is nearly as long, and scores have room for it.
const DEEPEST_PLIES: u16 = 5_000;

fn beyond_chess() -> Error {
    Error::corrupt("a table holds a distance beyond any in chess")
}

type LazyBlock<T> = OnceLock<Arc<[T; BLOCK_CELLS]>>;

/// Blocks that are made on first use.
struct Lazy<T>(OnceLock<Box<[LazyBlock<T>]>>);

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T> Lazy<T> {
    #[inline(always)]
    fn get(&self, block: u64) -> Option<&Arc<[T; BLOCK_CELLS]>> {
        self.0.get()?[block as usize].get()
    }
}

/// What is kept of one ending with one side to move.
#[derive(Default)]
struct Kept {
    outcomes: Lazy<u8>,
    distances: Lazy<u16>,
    /// Scores that took a search, in the order of `outcomes`. A draw never takes one.
    searched: Lazy<AtomicI16>,
    /// Likewise, those that follow from taking each halved cell a move on for its shorter mate.
    estimated: Lazy<AtomicI16>,
    /// DTM that stands alone, or is solved again, needs none of the above.
    mates: Lazy<Score>,
    /// Held at the first block of each chain of `mates` while it is decoded.
    decoding: OnceLock<Box<[Mutex<()>]>>,
}

/// Scores in one layer for the positions of a folder's endings.
pub(super) struct Bulk<'a> {
    folder: &'a Folder,
    layer: Layer,
    solved: HashMap<Material, Solution>,
    kept: RwLock<HashMap<Material, [Kept; 2]>>,
    bytes: AtomicU64,
    budget: u64,
    /// Whether few lines of a block are wanted, and each of them once.
    reads_lines_once: bool,
}

/// Holds the decoded blocks in place. A thread has one at a time, for a short task.
pub(super) struct Reader<'a> {
    bulk: &'a Bulk<'a>,
    kept: RwLockReadGuard<'a, HashMap<Material, [Kept; 2]>>,
}

impl<'a> Bulk<'a> {
    pub fn new(folder: &'a Folder, layer: Layer, budget: u64) -> Self {
        let kept = folder
            .catalog()
            .entries()
            .iter()
            .map(|entry| (entry.ending, Default::default()));
        Self {
            folder,
            layer,
            solved: HashMap::new(),
            kept: RwLock::new(kept.collect()),
            bytes: AtomicU64::new(0),
            budget,
            reads_lines_once: false,
        }
    }

    /// For the positions in which a pawn has just promoted.
    pub fn for_promotions(folder: &'a Folder, layer: Layer, budget: u64) -> Self {
        Self {
            reads_lines_once: true,
            ..Self::new(folder, layer, budget)
        }
    }

    /// For the replies to those promotions that promote too.
    pub fn for_replies(&self) -> Self {
        Self::for_promotions(self.folder, self.layer, self.budget)
    }

    /// For the endings that the captures of `ending` lead to.
    pub fn for_captures(
        folder: &'a Folder,
        ending: Material,
        layer: Layer,
        budget: u64,
    ) -> Result<Self> {
        let mut smaller = ending.successors();
        smaller.retain(|next| next.piece_count() < ending.piece_count());
        Self::new(folder, layer, budget).resolving(smaller)
    }

    /// Solves those of `endings` again for which that is far quicker than running their DTM
    /// through its model. Each promotion would mean solving four more.
    pub fn resolving(mut self, endings: impl IntoIterator<Item = Material>) -> Result<Self> {
        if self.layer != Layer::Dtm {
            return Ok(self);
        }
        for ending in endings {
            let entry = self.folder.catalog().entry(ending);
            let mut streams = entry.into_iter().flat_map(|entry| entry.streams());
            let is_quicker = |stream: &Stream| match (ending.piece_count(), ending.pawn_count()) {
                _ if matches!(stream.codec, Codec::Lz4 | Codec::Constant) => false,
                (..=5, 0) => true,
                (..=4, 1) => stream.codec != Codec::Standalone,
                _ => false,
            };
            let is_quicker = streams.any(|stream| stream.layer == Layer::Dtm && is_quicker(stream));
            if is_quicker && self.budget > 2 * super::cell_count(ending) {
                let resources = Resources {
                    cache_bytes: (self.budget / 16).max(self.budget.min(SMALL_SOLUTION_BYTES)),
                    ..Resources::resident()
                };
                self = self.solving(ending, &resources)?;
            }
        }
        Ok(self)
    }

    /// Takes the scores of `ending` from a new analysis, whether or not it has a table.
    pub fn solving(mut self, ending: Material, resources: &Resources) -> Result<Self> {
        let solution = super::solve(self.folder, ending, self.layer, resources)?;
        self.solved.insert(ending, solution);
        let kept = self.kept.get_mut().unwrap_or_else(PoisonError::into_inner);
        kept.entry(ending).or_default();
        Ok(self)
    }

    pub fn has_solved(&self, ending: Material) -> bool {
        self.solved.contains_key(&ending)
    }

    /// Whether the scores of `material` with `turn` to move come from the moves of whole lines.
    pub fn searches(&self, material: Material, turn: Color) -> bool {
        (self.reader().mates(material, turn)).is_some_and(|mates| mates.is_searched())
    }

    /// Drops every block first if they have outgrown the budget.
    pub fn reader(&self) -> Reader<'_> {
        if self.bytes.load(Relaxed) > self.budget {
            let mut kept = self.kept.write().unwrap_or_else(PoisonError::into_inner);
            if self.bytes.load(Relaxed) > self.budget {
                kept.values_mut()
                    .for_each(|sides| *sides = Default::default());
                self.bytes.store(0, Relaxed);
            }
        }
        Reader {
            bulk: self,
            kept: self.kept.read().unwrap_or_else(PoisonError::into_inner),
        }
    }

    #[inline(always)]
    fn cell<'b, T>(
        &self,
        lazy: &'b Lazy<T>,
        layout: &Layout,
        cell: u64,
        make: impl FnOnce(u64) -> Result<Arc<[T; BLOCK_CELLS]>>,
    ) -> Result<&'b T> {
        let values = self.block(lazy, layout, cell / BLOCK_CELLS as u64, make)?;
        Ok(&values[cell as usize % BLOCK_CELLS])
    }

    #[inline(always)]
    fn block<'b, T>(
        &self,
        lazy: &'b Lazy<T>,
        layout: &Layout,
        block: u64,
        make: impl FnOnce(u64) -> Result<Arc<[T; BLOCK_CELLS]>>,
    ) -> Result<&'b [T; BLOCK_CELLS]> {
        match lazy.get(block) {
            Some(values) => Ok(values),
            None => self.load(lazy, layout, block, make),
        }
    }

    #[cold]
    #[inline(never)]
    fn load<'b, T>(
        &self,
        lazy: &'b Lazy<T>,
        layout: &Layout,
        block: u64,
        make: impl FnOnce(u64) -> Result<Arc<[T; BLOCK_CELLS]>>,
    ) -> Result<&'b [T; BLOCK_CELLS]> {
        let blocks = lazy
            .0
            .get_or_init(|| (0..layout.block_count()).map(|_| OnceLock::new()).collect());
        let values = make(block)?;
        Ok(blocks[block as usize].get_or_init(|| {
            self.bytes.fetch_add(size_of_val(&*values) as u64, Relaxed);
            values
        }))
    }

    fn decode_outcomes(&self, stream: &Stream, block: u64) -> Result<Arc<[u8; BLOCK_CELLS]>> {
        let live = (stream.layout).live_cells(&stream.layout.outer_squares(block), stream.side);
        let mut outcomes = [ILLEGAL; BLOCK_CELLS];
        if live != [0; 64] {
            let mut values = [0; BLOCK_CELLS];
            (self.folder.prober()).read_block(stream, block, &mut values)?;
            if !keep_live(&values, &live, &mut outcomes) {
                return Err(Error::corrupt("a WDL cell holds no outcome"));
            }
        }
        Ok(Arc::new(outcomes))
    }
}

dispatch! {
    /// Copies the `live` cells, and says whether each of them holds an outcome.
    fn keep_live<kernels>(values: &Block, live: &[u64; 64], outcomes: &mut [u8; BLOCK_CELLS]) -> bool {
        let mut highest = NONE;
        let rows = values.as_chunks::<64>().0.iter().zip(outcomes.as_chunks_mut::<64>().0);
        for ((values, outcomes), &live) in rows.zip(live) {
            let mut cells = [NONE; 64];
            for (cell, &value) in cells.iter_mut().zip(values) {
                *cell = value.min(ILLEGAL.into()) as Score;
            }
            kernels.keep(&mut cells, live);
            highest = cells.iter().fold(highest, |highest, &cell| highest.max(cell));
            for (outcome, &cell) in outcomes.iter_mut().zip(&cells) {
                *outcome = (cell as u16).min(ILLEGAL.into()) as u8;
            }
        }
        highest < Wdl::ALL.len() as Score
    }
}
