//! Reading existing tables in bulk: whole blocks are decoded once and kept.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicI16, AtomicU64, Ordering::Relaxed};
use std::sync::{OnceLock, PoisonError, RwLock, RwLockReadGuard};

use super::score::{self, DRAW, NONE, Score};
use super::{Resources, Solution};
use crate::chess::{attacks, squares_of};
use crate::format::codec::Codec;
use crate::format::{Block, Stream};
use crate::index::{BLOCK_CELLS, Layout, Squares, Symmetry};
use crate::pack::Cells;
use crate::{
    Color, Error, ErrorKind, Folder, Layer, Material, Piece, Position, Result, Setup, Wdl,
};

/// An outcome's cell in a block that is not a legal position.
const ILLEGAL: u8 = u8::MAX;

/// Blocks that are made on first use.
struct Lazy<T>(OnceLock<Box<[OnceLock<Box<[T; BLOCK_CELLS]>>]>>);

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

/// What is kept of one ending with one side to move.
#[derive(Default)]
struct Kept {
    outcomes: Lazy<u8>,
    distances: Lazy<u16>,
    /// Scores that took a search, in the order of `outcomes`. A draw never takes one.
    searched: Lazy<AtomicI16>,
}

/// Scores in one layer for the positions of a folder's endings.
pub(super) struct Bulk<'a> {
    folder: &'a Folder,
    layer: Layer,
    solved: HashMap<Material, Solution>,
    kept: RwLock<HashMap<Material, [Kept; 2]>>,
    bytes: AtomicU64,
    budget: u64,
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
        }
    }

    /// Solves those of `endings` again for which that is far quicker than running their DTM
    /// through its model: the ones without pawns that fit in memory.
    pub fn resolving(mut self, endings: impl IntoIterator<Item = Material>) -> Result<Self> {
        for ending in endings
            .into_iter()
            .filter(|ending| ending.pawn_count() == 0 && ending.piece_count() <= 5)
        {
            let mut streams = self
                .folder
                .catalog()
                .entry(ending)
                .into_iter()
                .flat_map(|entry| entry.streams());
            let modelled = streams.any(|stream| {
                stream.layer == Layer::Dtm && !matches!(stream.codec, Codec::Lz4 | Codec::Constant)
            });
            if self.layer == Layer::Dtm && modelled && self.budget > 2 * super::cell_count(ending) {
                let resources = Resources {
                    cache_bytes: self.budget / 16,
                    ..Resources::resident()
                };
                self.solved.insert(
                    ending,
                    super::solve(self.folder, ending, Layer::Dtm, &resources)?,
                );
            }
        }
        Ok(self)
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
        make: impl FnOnce(u64) -> Result<[T; BLOCK_CELLS]>,
    ) -> Result<&'b T> {
        let (block, offset) = (cell / BLOCK_CELLS as u64, cell as usize % BLOCK_CELLS);
        match lazy.0.get().and_then(|blocks| blocks[block as usize].get()) {
            Some(values) => Ok(&values[offset]),
            None => Ok(&self.load(lazy, layout, block, make)?[offset]),
        }
    }

    #[cold]
    #[inline(never)]
    fn load<'b, T>(
        &self,
        lazy: &'b Lazy<T>,
        layout: &Layout,
        block: u64,
        make: impl FnOnce(u64) -> Result<[T; BLOCK_CELLS]>,
    ) -> Result<&'b [T; BLOCK_CELLS]> {
        let blocks = lazy
            .0
            .get_or_init(|| (0..layout.block_count()).map(|_| OnceLock::new()).collect());
        let values = Box::new(make(block)?);
        self.bytes.fetch_add(size_of_val(&*values) as u64, Relaxed);
        Ok(blocks[block as usize].get_or_init(|| values))
    }

    fn decode(&self, stream: &Stream, block: u64) -> Result<Block> {
        let mut values = [0; BLOCK_CELLS];
        stream.read_block(self.folder.prober().source, block, &mut values)?;
        Ok(values)
    }

    fn decode_outcomes(&self, stream: &Stream, block: u64) -> Result<[u8; BLOCK_CELLS]> {
        let mut outcomes = self.decode(stream, block)?.map(|value| value.min(5) as u8);
        let live = stream
            .layout
            .live_cells(&stream.layout.outer_squares(block), stream.side);
        for (row, live) in outcomes.chunks_mut(64).zip(live) {
            squares_of(!live).for_each(|square| row[usize::from(square)] = ILLEGAL);
        }
        Ok(outcomes)
    }
}

/// Where a table's distances for one side come from.
#[derive(Clone, Copy)]
enum Distances<'a> {
    Stream(&'a Stream),
    Solved(&'a Solution),
    Absent,
}

/// One ending with one side to move.
#[derive(Clone, Copy)]
struct Table<'a> {
    reader: &'a Reader<'a>,
    kept: &'a Kept,
    outcomes: &'a Stream,
    distances: Distances<'a>,
    flip: bool,
}

impl Reader<'_> {
    /// `None` for bare kings.
    fn table(&self, material: Material, turn: Color) -> Result<Option<Table<'_>>> {
        if material == Material::KINGS {
            return Ok(None);
        }
        let (layer, catalog) = (self.bulk.layer, self.bulk.folder.catalog());
        let found = catalog.require(material, turn)?;
        let ending = found.entry.ending;
        if !found.entry.has(layer) {
            let message = format!(
                "{ending} has no {layer} layer: add it with `endbase generate {ending} --dir DIR`"
            );
            return Err(Error::new(ErrorKind::MissingTable, message));
        }
        let distances = match (
            self.bulk.solved.get(&ending),
            found.entry.stream(layer, found.side),
        ) {
            (Some(solution), _) => Distances::Solved(solution),
            (_, Some(stream)) => Distances::Stream(stream),
            _ => Distances::Absent,
        };
        let outcomes = found
            .entry
            .stream(Layer::Wdl, found.side)
            .ok_or_else(|| catalog.why_absent(material))?;
        let kept = &self.kept[&ending][found.side as usize];
        Ok(Some(Table {
            reader: self,
            kept,
            outcomes,
            distances,
            flip: found.flip,
        }))
    }

    /// A way to look up positions of `pieces`, given their squares in that order. A piece that
    /// is `None` has been captured.
    pub fn lookup(&self, pieces: &[Option<Piece>], turn: Color) -> Result<Lookup<'_>> {
        let table = self.table(
            Material::from_counts(|piece| {
                pieces.iter().filter(|&&other| other == Some(piece)).count() as u32
            }),
            turn,
        )?;
        let view = |layout: &Layout, flip| View::new(layout, flip, pieces);
        let views = table.map(|table| {
            let distances = table
                .distance_layout()
                .map(|layout| view(layout, table.flip));
            (table, view(&table.outcomes.layout, table.flip), distances)
        });
        let king = |color| {
            pieces
                .iter()
                .position(|&piece| piece == Some(Piece::king(color)))
                .unwrap_or(0)
        };
        Ok(Lookup {
            views,
            kings: Color::ALL.map(king),
        })
    }

    /// The score of a legal position.
    pub fn score(&self, position: &Position) -> Result<Score> {
        if position.en_passant().is_some() {
            return self.search(position);
        }
        let Some(table) = self.table(position.material(), position.turn())? else {
            return Ok(DRAW);
        };
        let cell = |layout: &Layout| layout.locate(layout.squares(position, table.flip)).cell;
        table.score(cell(&table.outcomes.layout), cell)
    }

    /// The score of a legal position as far as WDL tells it.
    fn outcome(&self, position: &Position) -> Result<Score> {
        let table = self.table(position.material(), position.turn())?;
        match table.filter(|_| position.en_passant().is_none()) {
            Some(table) => table.outcome(
                table
                    .outcomes
                    .layout
                    .locate(table.outcomes.layout.squares(position, table.flip))
                    .cell,
            ),
            None => self
                .bulk
                .folder
                .prober()
                .wdl(position)
                .map(score::of_outcome),
        }
    }

    /// The score of the best move.
    fn search(&self, position: &Position) -> Result<Score> {
        let layer = self.bulk.layer;
        let mut best = NONE;
        let failure = position.try_each_move(|_, after| {
            let value = match after.clock() == 0 && layer != Layer::Dtm {
                true => self
                    .outcome(after)
                    .map(|after| score::before_zeroing(layer, after)),
                false => self.score(after).map(score::before_move),
            };
            match value {
                Ok(value) => best = best.max(value),
                Err(error) => return ControlFlow::Break(error),
            }
            ControlFlow::Continue(())
        });
        let without_move = if position.is_check() {
            score::loss(0)
        } else {
            DRAW
        };
        failure
            .break_value()
            .map_or(Ok(if best == NONE { without_move } else { best }), Err)
    }

    /// Whether DTZ is 1 by a move that needs no DTZ to see, in which case the cell holds anything.
    fn wins_at_once(&self, position: &Position) -> Result<bool> {
        let found = position.try_each_move(|_, after| {
            let wins = match after.clock() {
                0 => self
                    .outcome(after)
                    .map(|after| after == score::of_outcome(Wdl::Loss)),
                _ => Ok(after.is_checkmate()),
            };
            if wins == Ok(false) {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(wins)
            }
        });
        found.break_value().unwrap_or(Ok(false))
    }
}

impl<'a> Table<'a> {
    #[inline(always)]
    fn distance_layout(&self) -> Option<&'a Layout> {
        match self.distances {
            Distances::Stream(stream) => Some(&stream.layout),
            Distances::Solved(solution) => Some(solution.layout()),
            Distances::Absent => None,
        }
    }

    #[inline(always)]
    fn outcome(&self, cell: u64) -> Result<Score> {
        let bulk = self.reader.bulk;
        let value = *bulk.cell(&self.kept.outcomes, &self.outcomes.layout, cell, |block| {
            bulk.decode_outcomes(self.outcomes, block)
        })?;
        match Wdl::ALL.get(usize::from(value)) {
            Some(&wdl) => Ok(score::of_outcome(wdl)),
            None if value == ILLEGAL => Ok(NONE),
            None => Err(Error::corrupt("a WDL cell holds no outcome")),
        }
    }

    /// The score of the position in `cell` of the WDL stream; `locate` finds it in another order.
    #[inline(always)]
    fn score(&self, cell: u64, locate: impl FnOnce(&Layout) -> u64) -> Result<Score> {
        let outcome = self.outcome(cell)?;
        match (self.reader.bulk.layer, self.distance_layout()) {
            _ if outcome == DRAW || outcome == NONE => Ok(outcome),
            (Layer::Wdl, _) => Ok(outcome),
            (Layer::Dtm, Some(layout)) => {
                let moves = self.distance(layout, locate(layout))?;
                Ok(if outcome > 0 {
                    score::win((2 * moves).saturating_sub(1))
                } else {
                    score::loss(2 * moves)
                })
            }
            (_, layout) => {
                self.searched(cell, outcome, layout.map(|layout| (layout, locate(layout))))
            }
        }
    }

    #[inline(always)]
    fn distance(&self, layout: &Layout, cell: u64) -> Result<u16> {
        let (bulk, side) = (self.reader.bulk, self.outcomes.side);
        let value = bulk.cell(&self.kept.distances, layout, cell, |block| {
            let mut values = [0; BLOCK_CELLS];
            match self.distances {
                Distances::Stream(stream) => return bulk.decode(stream, block),
                Distances::Solved(solution) => {
                    solution
                        .cells(Layer::Dtm)
                        .read_block(side, layout, block, &mut values)?
                }
                Distances::Absent => {}
            }
            Ok(values)
        })?;
        match *value {
            0..10_000 => Ok(*value),
            _ => Err(Error::corrupt(
                "a table holds a distance beyond any in chess",
            )),
        }
    }

    #[inline(never)]
    fn searched(&self, cell: u64, outcome: Score, stored: Option<(&Layout, u64)>) -> Result<Score> {
        let layout = &self.outcomes.layout;
        let known = self
            .reader
            .bulk
            .cell(&self.kept.searched, layout, cell, |_| {
                Ok([const { AtomicI16::new(DRAW) }; BLOCK_CELLS])
            })?;
        if known.load(Relaxed) == DRAW {
            let squares = layout.with_inner(
                layout.outer_squares(cell / BLOCK_CELLS as u64),
                cell as usize,
            );
            let position = Position::trusting(Setup::placing(
                layout.pieces(),
                &squares,
                self.outcomes.side,
            ));
            let score = match stored {
                None => self.reader.search(&position)?,
                Some(_)
                    if outcome == score::of_outcome(Wdl::Win)
                        && self.reader.wins_at_once(&position)? =>
                {
                    score::win(1)
                }
                Some((layout, cell)) => outcome.signum() * score::win(self.distance(layout, cell)?),
            };
            known.store(score, Relaxed);
        }
        Ok(known.load(Relaxed))
    }
}

/// How the caller's pieces map onto a layout.
#[derive(Clone, Copy)]
struct View {
    /// For each of the layout's pieces, the caller's.
    slots: [usize; 8],
    flip: Symmetry,
}

impl View {
    fn new(layout: &Layout, flip: bool, pieces: &[Option<Piece>]) -> Self {
        let (mut slots, mut taken) = ([7; 8], 0u8);
        for (slot, piece) in slots.iter_mut().zip(layout.pieces()) {
            let wanted = Some(Piece::new(
                if flip { !piece.color } else { piece.color },
                piece.role,
            ));
            *slot = (0..pieces.len())
                .find(|&at| pieces[at] == wanted && taken >> at & 1 == 0)
                .unwrap_or(7);
            taken |= 1 << *slot;
        }
        Self {
            slots,
            flip: Symmetry {
                flip: if flip { 56 } else { 0 },
                transpose: false,
            },
        }
    }

    #[inline(always)]
    fn arrange(&self, squares: &Squares) -> Squares {
        self.flip.squares(self.slots.map(|slot| squares[slot & 7]))
    }

    /// A function from the square of the caller's piece `slot` to the cell.
    #[inline(always)]
    fn cells<'b>(
        &self,
        layout: &'b Layout,
        squares: &Squares,
        slot: usize,
    ) -> impl Fn(u8) -> u64 + use<'b> {
        let (place, flip) = (
            self.slots
                .iter()
                .position(|&held| held == slot)
                .unwrap_or(0),
            self.flip.flip,
        );
        let arranged = self.arrange(squares);
        let line = layout.line(arranged, place);
        move |square| match line {
            Some(line) => line.cell(square ^ flip),
            None => {
                let mut squares = arranged;
                squares[place] = square ^ flip;
                layout.locate(squares).cell
            }
        }
    }
}

/// Positions of one list of pieces with one side to move.
pub(super) struct Lookup<'a> {
    views: Option<(Table<'a>, View, Option<View>)>,
    kings: [usize; 2],
}

impl Lookup<'_> {
    /// Calls `visit` for each of the `empty` squares on which piece `slot` makes a legal position.
    #[inline(always)]
    pub fn each_square(
        &self,
        mut squares: Squares,
        slot: usize,
        empty: u64,
        mut visit: impl FnMut(u8, Score),
    ) -> Result<()> {
        let Some((table, outcomes, distances)) = &self.views else {
            for square in squares_of(empty) {
                squares[slot] = square;
                if attacks(Piece::king(Color::White), squares[self.kings[0]], 0)
                    >> squares[self.kings[1]]
                    & 1
                    == 0
                {
                    visit(square, DRAW);
                }
            }
            return Ok(());
        };
        let outcome_cell = outcomes.cells(&table.outcomes.layout, &squares, slot);
        let distances = distances
            .zip(table.distance_layout())
            .filter(|(_, layout)| **layout != table.outcomes.layout);
        let distance_cell = distances.map(|(view, layout)| view.cells(layout, &squares, slot));
        for square in squares_of(empty) {
            let cell = outcome_cell(square);
            let score = table.score(cell, |_| {
                distance_cell.as_ref().map_or(cell, |cell| cell(square))
            })?;
            if score != NONE {
                visit(square, score);
            }
        }
        Ok(())
    }
}
