//! The placements of the pawns, in an order in which they can be solved.

use endbase_core::Color;
use endbase_core::index::{Layout, Squares};

use super::geometry::{Geometry, occupancy};

/// The placements are those of the table's index, so each mirror pair appears once, unless the
/// leading pawn has a twin on its mirror square.
pub(super) struct Stages {
    layout: Layout,
    pawns: usize,
    /// Each stage's pawns and the steps that they have left, fewest first.
    placements: Vec<(Squares, u8)>,
    /// The stage of each of the index's placements.
    numbers: Vec<u32>,
}

/// The pawns and two kings, so that a block is a placement of the pawns.
fn pawn_layout(geometry: &Geometry) -> Option<Layout> {
    Layout::new(&geometry.pieces()[..geometry.pawns + 2]).ok()
}

/// At least the number of stages, and close to it.
pub(super) fn placement_count(geometry: &Geometry) -> u64 {
    pawn_layout(geometry).map_or(1, |layout| layout.block_count())
}

impl Stages {
    pub fn new(geometry: &Geometry) -> Self {
        let pawns = geometry.pawns;
        let Some(layout) = pawn_layout(geometry) else {
            return Self {
                layout: geometry.layout,
                pawns,
                placements: vec![([0; 8], 0)],
                numbers: vec![0],
            };
        };
        let steps_left = |squares: &Squares| -> u8 {
            let steps =
                layout.pieces()[..pawns]
                    .iter()
                    .zip(squares)
                    .map(|(pawn, square)| match pawn.color {
                        Color::White => 6 - square / 8,
                        Color::Black => square / 8 - 1,
                    });
            steps.sum()
        };
        let mut placements: Vec<_> = (0..layout.block_count())
            .map(|block| layout.outer_squares(block))
            .filter(|squares| occupancy(&squares[..pawns]).is_some())
            .map(|squares| (squares, steps_left(&squares)))
            .collect();
        placements.sort_by_key(|&(_, steps)| steps);
        let mut numbers = vec![u32::MAX; layout.block_count() as usize];
        for (stage, (squares, _)) in placements.iter().enumerate() {
            numbers[layout.locate(*squares).block() as usize] = stage as u32;
        }
        Self {
            layout,
            pawns,
            placements,
            numbers,
        }
    }

    pub fn len(&self) -> usize {
        self.placements.len()
    }

    pub fn squares(&self, stage: usize) -> Squares {
        self.placements[stage].0
    }

    /// The end of the run of stages from `stage` of which none leads to another.
    pub fn end_of_independent(&self, stage: usize) -> usize {
        self.placements
            .partition_point(|&(_, steps)| steps <= self.placements[stage].1)
    }

    /// The stage of the pawns on `squares`, and whether it holds their mirror image.
    pub fn find(&self, mut squares: Squares) -> (usize, bool) {
        if self.pawns == 0 {
            return (0, false);
        }
        // A king on a1 shows whether the board was mirrored.
        squares[self.pawns..].fill(0);
        let placement = self.layout.locate(squares);
        (
            self.numbers[placement.block() as usize] as usize,
            placement.squares[self.pawns] != 0,
        )
    }
}
