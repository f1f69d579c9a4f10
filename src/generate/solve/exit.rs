//! One capture or promotion, across the cells of a slice.

use endbase_core::chess::squares_of;
use endbase_core::index::Squares;
use endbase_core::{Color, Piece, Result};

use super::bulk::{Lookup, Reader};
use super::geometry::Geometry;
use super::score::Score;

/// The board after a capture or promotion, as far as a slice fixes it.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    pieces: [Option<Piece>; 8],
    squares: Squares,
    /// What a step of each piece adds to the cell; 0 for a piece whose square is settled.
    strides: [usize; 8],
    first_cell: usize,
}

impl Exit {
    pub fn new(geometry: &Geometry, fixed: Squares) -> Self {
        Self {
            pieces: std::array::from_fn(|slot| geometry.pieces().get(slot).copied()),
            squares: fixed,
            strides: std::array::from_fn(|slot| {
                if geometry.inner.contains(&slot) {
                    geometry.stride(slot)
                } else {
                    0
                }
            }),
            first_cell: 0,
        }
    }

    /// Takes off `victim`, in the cells in which it shares a square with `capturer`.
    pub fn capture(mut self, capturer: usize, victim: usize) -> Option<Self> {
        match (self.strides[capturer], self.strides[victim]) {
            (0, 0) if self.squares[capturer] != self.squares[victim] => return None,
            (0, stride) => self.first_cell += stride * usize::from(self.squares[capturer]),
            (stride, 0) => {
                self.first_cell += stride * usize::from(self.squares[victim]);
                (self.squares[capturer], self.strides[capturer]) = (self.squares[victim], 0);
            }
            (_, stride) => self.strides[capturer] += stride,
        }
        (self.pieces[victim], self.strides[victim]) = (None, 0);
        Some(self)
    }

    pub fn move_pawn(mut self, slot: usize, to: u8, becomes: Piece) -> Self {
        (self.squares[slot], self.pieces[slot]) = (to, Some(becomes));
        self
    }

    /// Raises each cell of `scores` to the `value` of its position with `turn` to move, where that
    /// is legal. `value` keeps `NONE`.
    #[inline(always)]
    pub fn raise(
        &self,
        reader: &Reader,
        turn: Color,
        scores: &mut [Score],
        value: impl Fn(Score) -> Score,
    ) -> Result<()> {
        let mut occupied = 0u64;
        for slot in (0..8).filter(|&slot| self.pieces[slot].is_some() && self.strides[slot] == 0) {
            if occupied >> self.squares[slot] & 1 == 1 {
                return Ok(());
            }
            occupied |= 1 << self.squares[slot];
        }
        let lookup = reader.lookup(&self.pieces, turn)?;
        let mut slots: Vec<usize> = (0..8).filter(|&slot| self.strides[slot] != 0).collect();
        // The table's order keeps like pieces together, and reads its blocks in one go.
        slots.sort_by_key(|&slot| lookup.nearness(slot));
        let walk = Walk {
            exit: self,
            lookup,
            orders: self.twin_orders(&slots),
        };
        walk.vary(self.squares, &slots, !occupied, !0, scores, &value)
    }

    /// The strides for each order in which like pieces among `slots` can stand.
    fn twin_orders(&self, slots: &[usize]) -> Vec<[usize; 8]> {
        let mut orders = vec![self.strides];
        for twins in slots.chunk_by(|&a, &b| self.pieces[a] == self.pieces[b]) {
            for (at, &slot) in twins.iter().enumerate().skip(1) {
                let known = orders.len();
                for &earlier in &twins[..at] {
                    let first = orders.len();
                    orders.extend_from_within(..known);
                    orders[first..]
                        .iter_mut()
                        .for_each(|order| order.swap(earlier, slot));
                }
            }
        }
        orders
    }
}

/// Like pieces are looked up in ascending order only, and the answer serves every order.
struct Walk<'a> {
    exit: &'a Exit,
    lookup: Lookup<'a>,
    orders: Vec<[usize; 8]>,
}

impl Walk<'_> {
    /// Places `slots` on `empty` squares, the first of them on an `allowed` one.
    fn vary(
        &self,
        mut squares: Squares,
        slots: &[usize],
        empty: u64,
        allowed: u64,
        scores: &mut [Score],
        value: &impl Fn(Score) -> Score,
    ) -> Result<()> {
        let slot = slots[0];
        if let Some(&next) = slots.get(1) {
            let has_twin = self.exit.pieces[slot] == self.exit.pieces[next];
            return squares_of(empty & allowed).try_for_each(|square| {
                squares[slot] = square;
                let allowed = if has_twin { !1 << square } else { !0 };
                let empty = empty & !(1 << square);
                self.vary(squares, &slots[1..], empty, allowed, scores, value)
            });
        }
        squares[slot] = 0;
        let mut line = self.lookup.line(squares, slot, empty & allowed)?;
        line.iter_mut().for_each(|score| *score = value(*score));
        for strides in &self.orders {
            let steps = strides.iter().zip(squares);
            let first: usize = steps.map(|(stride, at)| stride * usize::from(at)).sum();
            let cells = &mut scores[self.exit.first_cell + first..][..=63 * strides[slot]];
            let raise = |(cell, score): (&mut Score, &Score)| *cell = (*cell).max(*score);
            match strides[slot] {
                1 => cells.iter_mut().zip(&line).for_each(raise),
                stride => cells.iter_mut().step_by(stride).zip(&line).for_each(raise),
            }
        }
        Ok(())
    }
}
