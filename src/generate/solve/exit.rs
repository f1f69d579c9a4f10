//! One move that leaves a stage, across the cells of a slice.

use endbase_core::chess::{between, squares_of};
use endbase_core::index::Squares;
use endbase_core::{Castling, Color, Piece, Position, Result, Role};

use super::bulk::{Lookup, Reader};
use super::geometry::{Geometry, ahead, castling_rooks, is_back_rank};
use super::score::{Score, Scores};

/// Stands for the square of a piece that may be anywhere. It is on no back rank, where squares
/// tell of castling and promotion.
const ANYWHERE: u8 = 27;

/// The board after an exit, as far as a slice fixes it.
#[derive(Clone, Copy)]
pub(super) struct Board {
    /// `None` for one that has been captured.
    pub pieces: [Option<Piece>; 8],
    pub squares: Squares,
    pub castling: Castling,
    /// Whether the move was a capture or a pawn's.
    pub is_zeroed: bool,
}

impl Board {
    /// `position` has at most eight pieces.
    pub fn of(position: &Position) -> Self {
        let mut board = Self {
            pieces: [None; 8],
            squares: [ANYWHERE; 8],
            castling: position.castling(),
            is_zeroed: position.clock() == 0,
        };
        for (slot, (piece, square)) in position.pieces().enumerate() {
            (board.pieces[slot], board.squares[slot]) = (Some(piece), square as u8);
        }
        board
    }

    pub fn placed(&self) -> impl Iterator<Item = (Piece, u8)> {
        let slots = self.pieces.into_iter().zip(self.squares);
        slots.filter_map(|(piece, square)| Some((piece?, square)))
    }
}

/// The scores of the positions of one [`Board`] with one side to move.
pub(super) trait Lines {
    /// How near each other the squares of piece `slot` are kept: the greater, the nearer. Like
    /// pieces are neighbours in this order.
    fn nearness(&self, slot: usize) -> usize;

    /// The scores with piece `slot` on each of the `empty` squares, and `NONE` elsewhere and where
    /// the position is illegal.
    fn line(&self, squares: Squares, slot: usize, empty: u64) -> Result<Scores>;
}

/// Where the scores of exits come from.
pub(super) trait Source {
    fn lines(&self, board: &Board, turn: Color) -> Result<Box<dyn Lines + '_>>;
}

impl Lines for Lookup<'_> {
    fn nearness(&self, slot: usize) -> usize {
        self.nearness(slot)
    }

    fn line(&self, squares: Squares, slot: usize, empty: u64) -> Result<Scores> {
        self.line(squares, slot, empty)
    }
}

impl Source for Reader<'_> {
    fn lines(&self, board: &Board, turn: Color) -> Result<Box<dyn Lines + '_>> {
        Ok(Box::new(self.lookup(&board.pieces, turn)?))
    }
}

/// A [`Board`], and the cells of the slice that lead to its positions.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    board: Board,
    /// What a step of each piece adds to the cell; 0 for a piece whose square is settled.
    strides: [usize; 8],
    first_cell: usize,
    /// The squares that the move needs empty.
    path: u64,
}

impl Exit {
    pub fn new(geometry: &Geometry, fixed: Squares) -> Self {
        let mut exit = Self {
            board: Board {
                pieces: std::array::from_fn(|slot| geometry.pieces().get(slot).copied()),
                squares: fixed,
                castling: geometry.castling,
                is_zeroed: false,
            },
            strides: [0; 8],
            first_cell: 0,
            path: 0,
        };
        for slot in geometry.inner.clone() {
            (exit.board.squares[slot], exit.strides[slot]) = (ANYWHERE, geometry.stride(slot));
        }
        for (king, home) in geometry.homes() {
            exit.first_cell += std::mem::take(&mut exit.strides[king]) * usize::from(home);
            exit.board.squares[king] = home;
        }
        exit
    }

    pub fn board(&self) -> &Board {
        &self.board
    }

    /// Takes off `victim`, in the cells in which it shares a square with `capturer`.
    pub fn capture(mut self, capturer: usize, victim: usize) -> Option<Self> {
        let squares = &mut self.board.squares;
        match (self.strides[capturer], self.strides[victim]) {
            (0, 0) if squares[capturer] != squares[victim] => return None,
            (0, stride) => self.first_cell += stride * usize::from(squares[capturer]),
            (stride, 0) => {
                self.first_cell += stride * usize::from(squares[victim]);
                (squares[capturer], self.strides[capturer]) = (squares[victim], 0);
            }
            (_, stride) => self.strides[capturer] += stride,
        }
        Some(self.remove(victim))
    }

    pub fn remove(mut self, victim: usize) -> Self {
        self.lose_rights(victim);
        (self.board.pieces[victim], self.strides[victim]) = (None, 0);
        self.zeroing()
    }

    pub fn zeroing(mut self) -> Self {
        self.board.is_zeroed = true;
        self
    }

    pub fn move_pawn(mut self, slot: usize, to: u8, becomes: Piece) -> Self {
        (self.board.squares[slot], self.board.pieces[slot]) = (to, Some(becomes));
        self.zeroing()
    }

    /// Each step that turns a pawn into `becomes`.
    pub fn promotions(self, becomes: Piece) -> impl Iterator<Item = Self> {
        let pawn = Some(Piece::new(becomes.color, Role::Pawn));
        let slots = (0..8).filter(move |&slot| self.board.pieces[slot] == pawn);
        slots.filter_map(move |slot| {
            let to = ahead(self.board.squares[slot], becomes.color);
            is_back_rank(to).then(|| self.move_pawn(slot, to, becomes))
        })
    }

    /// Moves a king or a rook that may castle, over empty squares.
    pub fn move_piece(mut self, slot: usize, to: u8) -> Self {
        self.lose_rights(slot);
        self.path |= between(self.board.squares[slot], to);
        self.board.squares[slot] = to;
        self
    }

    /// Moves the king and the rook in these slots. Whether the king may pass is left open.
    pub fn castle(self, king: usize, rook: usize) -> Self {
        let [home, corner] = [king, rook].map(|slot| self.board.squares[slot]);
        let to = if corner > home { home + 2 } else { home - 2 };
        let moved = self.move_piece(king, to).move_piece(rook, (home + to) / 2);
        Self {
            path: between(home, corner) & !(1 << to | 1 << ((home + to) / 2)),
            ..moved
        }
    }

    fn lose_rights(&mut self, slot: usize) {
        let castling = &mut self.board.castling;
        let lost = match self.board.pieces[slot] {
            _ if castling.is_empty() => return,
            Some(piece) if piece.role == Role::King => castling_rooks(*castling, piece.color),
            _ => 1 << self.board.squares[slot],
        };
        *castling = Castling::from_rooks(castling.rooks() & !lost);
    }

    /// Raises each cell of `scores` to the score of its position with `turn` to move, where that is
    /// legal. Those scores first go through `value`, which keeps `NONE`.
    pub fn raise(
        &self,
        source: &dyn Source,
        turn: Color,
        scores: &mut [Score],
        value: &dyn Fn(&mut Scores),
    ) -> Result<()> {
        let Board {
            pieces, squares, ..
        } = self.board;
        let mut occupied = self.path;
        for slot in (0..8).filter(|&slot| pieces[slot].is_some() && self.strides[slot] == 0) {
            if occupied >> squares[slot] & 1 == 1 {
                return Ok(());
            }
            occupied |= 1 << squares[slot];
        }
        let lines = source.lines(&self.board, turn)?;
        let mut slots: Vec<usize> = (0..8).filter(|&slot| self.strides[slot] != 0).collect();
        if slots.is_empty() {
            let king = (pieces.iter().position(|&it| it == Some(Piece::king(turn)))).unwrap_or(0);
            let mut line = lines.line(squares, king, 1 << squares[king])?;
            value(&mut line);
            let cell = &mut scores[self.first_cell];
            *cell = line[usize::from(squares[king])].max(*cell);
            return Ok(());
        }
        // The source's order keeps like pieces together, and reads its blocks in one go.
        slots.sort_by_key(|&slot| lines.nearness(slot));
        let walk = Walk {
            exit: self,
            lines: &*lines,
            orders: self.twin_orders(&slots),
            value,
        };
        walk.vary(squares, &slots, !occupied, !0, scores)
    }

    /// The strides for each order in which like pieces among `slots` can stand.
    fn twin_orders(&self, slots: &[usize]) -> Vec<[usize; 8]> {
        let mut orders = vec![self.strides];
        for twins in slots.chunk_by(|&a, &b| self.board.pieces[a] == self.board.pieces[b]) {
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
    lines: &'a dyn Lines,
    orders: Vec<[usize; 8]>,
    value: &'a dyn Fn(&mut Scores),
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
    ) -> Result<()> {
        let slot = slots[0];
        if let Some(&next) = slots.get(1) {
            let has_twin = self.exit.board.pieces[slot] == self.exit.board.pieces[next];
            return squares_of(empty & allowed).try_for_each(|square| {
                squares[slot] = square;
                let allowed = if has_twin { !1 << square } else { !0 };
                let empty = empty & !(1 << square);
                self.vary(squares, &slots[1..], empty, allowed, scores)
            });
        }
        squares[slot] = 0;
        let mut line = self.lines.line(squares, slot, empty & allowed)?;
        (self.value)(&mut line);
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
