//! Blanks in DTM: the cells whose mate the prober finds by a capture, in a smaller ending.

use endbase_core::chess::{attacking_squares, squares_of, squares_where};
use endbase_core::format::Block;
use endbase_core::index::{Layout, Squares};
use endbase_core::{Color, Layer, Piece, Result, Role};

use super::bulk::{Bulk, Lookup};
use super::exits::{ahead, is_back_rank};
use super::score::{self, Score};
use crate::pack::{ANY, signed};

/// One piece takes another.
struct Capture<'a> {
    pair: [usize; 2],
    after: Lookup<'a>,
}

/// Makes the signed DTM `cells` of a block blank where a capture is among the best moves.
pub(super) fn leave_out(
    smaller: &Bulk,
    side: Color,
    layout: &Layout,
    mut squares: Squares,
    cells: &mut Block,
) -> Result<()> {
    let (reader, pieces) = (smaller.reader(), layout.pieces());
    let (last, mut captures) = (pieces.len() - 1, Vec::new());
    for attacker in (0..=last).filter(|&at| pieces[at].color == side) {
        for victim in (0..=last).filter(|&at| pieces[at].color != side) {
            let mut left: Vec<_> = pieces.iter().copied().map(Some).collect();
            left[victim] = None;
            let promotes =
                pieces[attacker].is_pawn() && is_back_rank(ahead(squares[attacker], side));
            if promotes {
                // Where only another promotion is best, the cell just keeps its number.
                left[attacker] = Some(Piece::new(side, Role::Queen));
            }
            if pieces[victim].role != Role::King && !(promotes && pieces[victim].is_pawn()) {
                let (pair, after) = ([attacker, victim], reader.lookup(&left, !side)?);
                captures.push(Capture { pair, after });
            }
        }
    }
    for (line, cells) in cells.as_chunks_mut::<64>().0.iter_mut().enumerate() {
        let mut open = squares_where(cells, |cell| cell != ANY && cell > signed(0, true));
        squares[last - 1] = line as u8;
        let occupied = (squares[..last].iter()).fold(0, |all, square| all | 1 << square);
        for capture in &captures {
            if open == 0 {
                break;
            }
            let columns = open & attacking_squares(pieces, &squares, occupied, capture.pair);
            capture.each_result(squares, last, columns, |column, after| {
                let cell = &mut cells[usize::from(column)];
                if *cell == score::signed_value(Layer::Dtm, score::before_move(after)) {
                    *cell = signed(0, *cell & 1 == 1);
                    open &= !(1 << column);
                }
            })?;
        }
    }
    Ok(())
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
