//! The exits of a single stage: from solved stages, and from installed tables.

use std::collections::HashMap;

use endbase_core::chess::squares_of;
use endbase_core::index::Squares;
use endbase_core::{Color, Error, Layer, Material, Position, Result, Setup, Square, Tablebase};
use endbase_folder::Folder;

use super::id::StageId;
use super::measure::Measure;
use super::store::Store;
use crate::solve::bulk::{Bulk, Reader};
use crate::solve::exit::{Board, Lines, Source};
use crate::solve::exits::Beyond;
use crate::solve::score::{self, DRAW, NONE, Score, Scores};

/// Where the values of a stage are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Solved(Measure),
    /// Whole blocks of `.ebt` files.
    Blocks(Layer),
    /// Any tables, one position at a time.
    Probes(Layer),
}

/// The origin of each stage in each measure that is wanted of it.
pub(crate) type Origins = HashMap<(StageId, Measure), Origin>;

pub(crate) struct Sources<'a> {
    pub(super) store: &'a Store,
    origins: &'a Origins,
    tables: &'a dyn Tablebase,
    bulks: [Bulk<'a>; 3],
}

impl<'a> Sources<'a> {
    /// Keeps about `block_bytes` of decoded blocks of `folder` for each layer.
    pub fn new(
        store: &'a Store,
        origins: &'a Origins,
        tables: &'a dyn Tablebase,
        folder: &'a Folder,
        block_bytes: u64,
    ) -> Self {
        Self {
            store,
            origins,
            tables,
            bulks: Layer::ALL.map(|layer| Bulk::new(folder, layer, block_bytes)),
        }
    }

    /// For one slice of a pass.
    pub(super) fn reading(&self, pass: Measure) -> Reading<'_> {
        Reading {
            sources: self,
            pass,
            readers: self.bulks.each_ref().map(Bulk::reader),
        }
    }
}

pub(super) struct Reading<'a> {
    sources: &'a Sources<'a>,
    pass: Measure,
    readers: [Reader<'a>; 3],
}

impl Beyond for Reading<'_> {}

impl Source for Reading<'_> {
    fn lines(&self, board: &Board, turn: Color) -> Result<Box<dyn Lines + '_>> {
        let (sources, stage) = (self.sources, StageId::of_board(board).0);
        let origin = match stage.material {
            Material::KINGS => Some(&Origin::Probes(Layer::Wdl)),
            _ => (sources.origins).get(&(stage, self.pass.after(board.is_zeroed))),
        };
        match *origin.expect("a plan has every stage that a move leads to") {
            Origin::Solved(measure) => Ok(Box::new(sources.store.lines(board, turn, measure)?)),
            Origin::Blocks(layer) => self.readers[layer as usize].lines(board, turn),
            Origin::Probes(layer) => Ok(Box::new(Probed {
                tables: sources.tables,
                layer,
                board: *board,
                turn,
            })),
        }
    }
}

struct Probed<'a> {
    tables: &'a dyn Tablebase,
    layer: Layer,
    board: Board,
    turn: Color,
}

impl Probed<'_> {
    fn scores(&self, positions: &[Position]) -> Result<Vec<Score>> {
        if self.layer == Layer::Wdl {
            let outcome = |position: &Position| match position.piece_count() {
                2 => Ok(DRAW),
                _ => self.tables.probe_wdl(position).map(score::of_outcome),
            };
            return positions.iter().map(outcome).collect();
        }
        let values = self.tables.probe_batch(positions, self.layer.into());
        let scores = values.into_iter().zip(positions).map(|(value, position)| {
            score::of_value(&value?, self.layer)
                .ok_or_else(|| Error::missing(position.material().ending(), Some(self.layer)))
        });
        scores.collect()
    }
}

impl Lines for Probed<'_> {
    fn nearness(&self, slot: usize) -> usize {
        slot
    }

    fn line(&self, squares: Squares, slot: usize, empty: u64) -> Result<Scores> {
        let (mut legal, mut positions) = (0, Vec::with_capacity(64));
        let mut board = Board {
            squares,
            ..self.board
        };
        for square in squares_of(empty) {
            board.squares[slot] = square;
            let mut setup = Setup::new(self.turn);
            for (piece, at) in board.placed() {
                setup.put(piece, Square::index(at.into()));
            }
            if let Ok(position) = Position::try_from(setup) {
                legal |= 1 << square;
                positions.push(position);
            }
        }
        let mut line = [NONE; 64];
        for (square, score) in squares_of(legal).zip(self.scores(&positions)?) {
            line[usize::from(square)] = score;
        }
        Ok(line)
    }
}
