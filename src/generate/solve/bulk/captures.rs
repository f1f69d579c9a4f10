//! The best capture in each cell of a block, from the smaller endings.

use endbase_core::chess::{attacking_squares, squares_of};
use endbase_core::index::{Layout, Squares};
use endbase_core::{Color, Piece, Result, Role};

use super::{Lookup, Reader};
use crate::solve::geometry::{PROMOTIONS, ahead, is_back_rank};
use crate::solve::score::{self, NONE, Score, Scores};

/// All that one side can take, wherever its pieces stand.
pub(super) struct Captures<'a>(Vec<Capture<'a>>);

/// One piece takes another.
struct Capture<'a> {
    pair: [usize; 2],
    after: Lookup<'a>,
}

impl Reader<'_> {
    /// The DTM scores of the best captures in the `wanted` cells of the block with the outer
    /// `squares`. A cell with no legal capture gets `NONE`.
    pub fn best_captures(
        &self,
        side: Color,
        layout: &Layout,
        mut squares: Squares,
        wanted: &[u64; 64],
    ) -> Result<[Scores; 64]> {
        let (pieces, mut best) = (layout.pieces(), [[NONE; 64]; 64]);
        if *wanted == [0; 64] {
            return Ok(best);
        }
        let captures = self.captures(side, pieces, &squares)?;
        for (line, best) in best.iter_mut().enumerate().filter(|it| wanted[it.0] != 0) {
            squares[pieces.len() - 2] = line as u8;
            captures.raise(pieces, &squares, wanted[line], best)?;
        }
        Ok(best)
    }

    /// Of `outer`, only the pawns' squares count.
    pub(super) fn captures(
        &self,
        side: Color,
        pieces: &[Piece],
        outer: &Squares,
    ) -> Result<Captures<'_>> {
        let slots = |color| (0..pieces.len()).filter(move |&at| pieces[at].color == color);
        let mut captures = Vec::new();
        for attacker in slots(side) {
            let promotes = pieces[attacker].is_pawn() && is_back_rank(ahead(outer[attacker], side));
            let stays = [pieces[attacker].role];
            let can_be_taken = |&victim: &usize| {
                pieces[victim].role != Role::King && !(promotes && pieces[victim].is_pawn())
            };
            for victim in slots(!side).filter(can_be_taken) {
                for &role in if promotes { &PROMOTIONS[..] } else { &stays } {
                    let mut left = Vec::from_iter(pieces.iter().copied().map(Some));
                    (left[attacker], left[victim]) = (Some(Piece::new(side, role)), None);
                    let (pair, after) = ([attacker, victim], self.lookup(&left, !side)?);
                    captures.push(Capture { pair, after });
                }
            }
        }
        Ok(Captures(captures))
    }
}

impl Captures<'_> {
    /// Raises the `wanted` cells of a line to the scores of their captures.
    pub fn raise(
        &self,
        pieces: &[Piece],
        squares: &Squares,
        wanted: u64,
        best: &mut Scores,
    ) -> Result<()> {
        let last = pieces.len() - 1;
        let occupied = (squares[..last].iter()).fold(0, |all, square| all | 1 << square);
        for capture in &self.0 {
            let columns = wanted & attacking_squares(pieces, squares, occupied, capture.pair);
            capture.each_result(*squares, last, columns, |column, after| {
                let best = &mut best[usize::from(column & 63)];
                *best = score::before_move(after).max(*best);
            })?;
        }
        Ok(())
    }
}

impl Capture<'_> {
    /// Calls `visit` with the score after it, for each of the last piece's `columns` where it is legal.
    #[inline(always)]
    fn each_result(
        &self,
        mut squares: Squares,
        last: usize,
        columns: u64,
        mut visit: impl FnMut(u8, Score),
    ) -> Result<()> {
        let [attacker, victim] = self.pair;
        if columns == 0 {
            Ok(())
        } else if victim == last {
            self.after.each_square(squares, attacker, columns, visit)
        } else if attacker == last {
            (self.after).each_square(squares, last, 1 << squares[victim], |_, after| {
                squares_of(columns).for_each(|column| visit(column, after))
            })
        } else {
            squares[attacker] = squares[victim];
            self.after.each_square(squares, last, columns, visit)
        }
    }
}
