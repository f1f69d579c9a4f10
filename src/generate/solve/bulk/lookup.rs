//! The scores of one piece's squares, all else fixed, with the index worked out once.

use endbase_core::chess::{attacks, fill_squares, squares_of};
use endbase_core::index::{Layout, PieceCells, Squares, Symmetry};
use endbase_core::{Color, Layer, Material, Piece, Result};

use super::Reader;
use super::mates::Mates;
use super::moves::Promotions;
use super::table::{Table, score_of_cell};
use crate::solve::score::{DRAW, NONE, Score, Scores};

impl Reader<'_> {
    /// A way to look up positions of `pieces`, given their squares in that order. A piece that
    /// is `None` has been captured.
    pub fn lookup(&self, pieces: &[Option<Piece>], turn: Color) -> Result<Lookup<'_>> {
        let material = Material::from_counts(|piece| {
            pieces.iter().filter(|&&other| other == Some(piece)).count() as u32
        });
        let view = |layout: &Layout, flip| Arrangement::new(layout, flip, pieces);
        if let Some(mates) = self.mates(material, turn) {
            let view = view(mates.layout(), mates.flip);
            return Ok(Lookup(
                match mates.is_searched() && self.bulk.reads_lines_once {
                    true => Views::Searched {
                        mates,
                        view,
                        reader: self,
                        pieces: std::array::from_fn(|slot| pieces.get(slot).copied().flatten()),
                        turn,
                        promotions: Promotions::Searched,
                    },
                    false => Views::Mates(mates, view),
                },
            ));
        }
        let king = |color| {
            pieces
                .iter()
                .position(|&piece| piece == Some(Piece::king(color)))
                .unwrap_or(0)
        };
        Ok(Lookup(match self.table(material, turn)? {
            None => Views::Kings(Color::ALL.map(king)),
            Some(table) => Views::Layers {
                table,
                outcomes: view(&table.outcomes.layout, table.flip),
                distances: (table.distance_layout()).map(|layout| view(layout, table.flip)),
            },
        }))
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

    /// The cells of the caller's piece `slot`, if one block holds them all, and that block.
    #[inline(always)]
    fn line_in_block(
        &self,
        layout: &Layout,
        squares: &Squares,
        slot: usize,
    ) -> Option<(PieceCells, u64)> {
        let line = layout.line(self.arrange(squares), self.place(slot))?;
        Some((line, line.block()?))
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
pub(in crate::solve) struct Lookup<'a>(Views<'a>);

enum Views<'a> {
    /// The slots of bare kings.
    Kings([usize; 2]),
    Mates(Mates<'a>, Arrangement),
    /// A line comes from its own moves, and its block is not worked out.
    Searched {
        mates: Mates<'a>,
        view: Arrangement,
        reader: &'a Reader<'a>,
        pieces: [Option<Piece>; 8],
        turn: Color,
        promotions: Promotions,
    },
    /// WDL, and any distances that need it.
    Layers {
        table: Table<'a>,
        outcomes: Arrangement,
        distances: Option<Arrangement>,
    },
}

impl Lookup<'_> {
    /// Lets a line that is searched leave out the promotions without capture, and so be too low.
    pub fn but_promotions(mut self) -> Self {
        if let Views::Searched { promotions, .. } = &mut self.0 {
            *promotions = Promotions::LeftOut;
        }
        self
    }

    /// How near each other the table keeps the squares of piece `slot`: the greater, the nearer.
    pub fn nearness(&self, slot: usize) -> usize {
        match &self.0 {
            Views::Kings(_) => 0,
            Views::Mates(_, view)
            | Views::Searched { view, .. }
            | Views::Layers { outcomes: view, .. } => view.place(slot),
        }
    }

    /// The scores with piece `slot` on each of the `empty` squares, and `NONE` elsewhere.
    #[inline(always)]
    pub fn line(&self, squares: Squares, slot: usize, empty: u64) -> Result<Scores> {
        if let Views::Searched {
            reader,
            pieces,
            turn,
            promotions,
            ..
        } = &self.0
            && pieces[slot].is_some_and(|piece| !piece.is_pawn())
        {
            return reader.best_moves_along(*turn, pieces, &squares, slot, empty, *promotions);
        }
        let mut scores = [NONE; 64];
        if let Views::Mates(mates, view) = &self.0
            && let Some((line, block)) = view.line_in_block(mates.layout(), &squares, slot)
        {
            let (block, flip) = (mates.block(block)?, view.flip.flip);
            let first = line.cell(flip);
            match first.is_multiple_of(64)
                && [1, 8]
                    .iter()
                    .all(|&at| line.cell(at ^ flip) == first + u64::from(at))
            {
                true => scores = block.as_chunks().0[first as usize / 64 % 64],
                false => line.gather(block, flip, &mut scores),
            }
        } else if let Views::Layers {
            table, outcomes, ..
        } = &self.0
            && table.reader.bulk.layer == Layer::Wdl
            && let Some((line, block)) =
                outcomes.line_in_block(&table.outcomes.layout, &squares, slot)
        {
            let mut cells = [0; 64];
            line.gather(table.outcome_block(block)?, outcomes.flip.flip, &mut cells);
            for (score, &cell) in scores.iter_mut().zip(&cells) {
                *score = score_of_cell(cell);
            }
        } else {
            self.each_square(squares, slot, empty, |square, score| {
                scores[usize::from(square)] = score
            })?;
        }
        fill_squares(&mut scores, !empty, NONE);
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
        let mut visit_legal = |square, score| {
            if score != NONE {
                visit(square, score);
            }
        };
        match &self.0 {
            Views::Kings(kings) => {
                for square in squares_of(empty) {
                    squares[slot] = square;
                    let near = attacks(Piece::king(Color::White), squares[kings[0]], 0);
                    visit_legal(
                        square,
                        if near >> squares[kings[1]] & 1 == 0 {
                            DRAW
                        } else {
                            NONE
                        },
                    );
                }
            }
            Views::Mates(mates, view) | Views::Searched { mates, view, .. } => {
                let cell = view.cells(mates.layout(), &squares, slot);
                for square in squares_of(empty) {
                    visit_legal(square, mates.score(cell(square))?);
                }
            }
            Views::Layers {
                table,
                outcomes,
                distances,
            } => {
                let outcome_cell = outcomes.cells(&table.outcomes.layout, &squares, slot);
                let distances = distances
                    .zip(table.distance_layout())
                    .filter(|(_, layout)| **layout != table.outcomes.layout);
                let distance_cell =
                    distances.map(|(view, layout)| view.cells(layout, &squares, slot));
                for square in squares_of(empty) {
                    let cell = outcome_cell(square);
                    let locate =
                        |_: &Layout| distance_cell.as_ref().map_or(cell, |cell| cell(square));
                    visit_legal(square, table.score(cell, locate)?);
                }
            }
        }
        Ok(())
    }
}
