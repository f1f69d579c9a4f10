//! The scores of one piece's squares, all else fixed, with the index worked out once.

use endbase_core::chess::{attacks, squares_of};
use endbase_core::index::{Layout, Squares, Symmetry};
use endbase_core::{Color, Layer, Material, Piece, Result};

use super::Reader;
use super::table::{Table, score_of_cell};
use crate::solve::score::{DRAW, NONE, Score, Scores};

impl Reader<'_> {
    /// A way to look up positions of `pieces`, given their squares in that order. A piece that
    /// is `None` has been captured.
    pub fn lookup(&self, pieces: &[Option<Piece>], turn: Color) -> Result<Lookup<'_>> {
        let table = self.table(
            Material::from_counts(|piece| {
                pieces.iter().filter(|&&other| other == Some(piece)).count() as u32
            }),
            turn,
        )?;
        let view = |layout: &Layout, flip| Arrangement::new(layout, flip, pieces);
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
}

/// How the caller's pieces map onto a layout.
#[derive(Clone, Copy)]
struct Arrangement {
    /// For each of the layout's pieces, the caller's.
    slots: [usize; 8],
    flip: Symmetry,
}

impl Arrangement {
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

    /// Where the layout has the caller's piece `slot`.
    #[inline(always)]
    fn place(&self, slot: usize) -> usize {
        (self.slots.iter().position(|&held| held == slot)).unwrap_or(0)
    }

    /// A function from the square of the caller's piece `slot` to the cell.
    #[inline(always)]
    fn cells<'b>(
        &self,
        layout: &'b Layout,
        squares: &Squares,
        slot: usize,
    ) -> impl Fn(u8) -> u64 + use<'b> {
        let (place, flip) = (self.place(slot), self.flip.flip);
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
pub(in crate::solve) struct Lookup<'a> {
    views: Option<(Table<'a>, Arrangement, Option<Arrangement>)>,
    kings: [usize; 2],
}

impl Lookup<'_> {
    /// How near each other the table keeps the squares of piece `slot`: the greater, the nearer.
    pub fn nearness(&self, slot: usize) -> usize {
        (self.views.as_ref()).map_or(0, |(_, outcomes, _)| outcomes.place(slot))
    }

    /// The scores with piece `slot` on each of the `empty` squares, and `NONE` elsewhere.
    #[inline(always)]
    pub fn line(&self, squares: Squares, slot: usize, empty: u64) -> Result<Scores> {
        let mut scores = [NONE; 64];
        if let Some((table, view, _)) = &self.views
            && table.reader.bulk.layer == Layer::Wdl
            && let Some(line) =
                (table.outcomes.layout).line(view.arrange(&squares), view.place(slot))
            && let Some(block) = line.block()
        {
            let outcomes = table.outcome_block(block)?;
            let mut cells = [0; 64];
            line.gather(outcomes, view.flip.flip, &mut cells);
            for (score, &cell) in scores.iter_mut().zip(&cells) {
                *score = score_of_cell(cell);
            }
            squares_of(!empty).for_each(|square| scores[usize::from(square)] = NONE);
        } else {
            self.each_square(squares, slot, empty, |square, score| {
                scores[usize::from(square)] = score
            })?;
        }
        Ok(scores)
    }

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
