//! Checks and attacked pieces, as one byte for each cell of a line.

use crate::chess::{attacks, between};
use crate::index::{MAX_PIECES, Squares};
use crate::{Color, Piece, Role};

/// A byte has room for the check and for this many pieces.
const WATCHED_PIECES: usize = 4;

/// Each bit of a byte in a byte of its own.
static SPREAD: [u64; 256] = {
    let (mut spread, mut bits) = ([0; 256], 1);
    while bits < 256 {
        spread[bits] = spread[bits / 2] << 8 | bits as u64 & 1;
        bits += 1;
    }
    spread
};

/// For each square of the last piece: 1 if `side` is in check, plus 2, 6, 18 and 54 for each of the
/// first pieces beside the kings that is attacked, or twice that if it is not defended either.
#[inline(always)]
pub(super) fn of_line(pieces: &[Piece], side: Color, squares: &Squares) -> [u8; 64] {
    let last = pieces.len() - 1;
    let occupied = (squares[..last].iter()).fold(0, |all, square| all | 1 << square);
    let mut reach = [0; MAX_PIECES];
    for at in 0..last {
        reach[at] = attacks(pieces[at], squares[at], occupied);
    }
    let mut ranks = [0u64; 8];
    let mut add = |cells: u64, unit: u64| {
        if cells != 0 {
            for (rank, bits) in ranks.iter_mut().zip(cells.to_le_bytes()) {
                *rank += unit * SPREAD[usize::from(bits)];
            }
        }
    };
    let mut watched = 0;
    for (target, piece) in pieces.iter().enumerate() {
        let is_king = piece.role == Role::King;
        if (is_king && piece.color != side) || (!is_king && watched == WATCHED_PIECES) {
            continue;
        }
        let (to, mut by) = (squares[target], [0; 2]);
        if target != last {
            by[pieces[last].color as usize] = attacks(pieces[last], to, occupied);
        }
        for at in 0..last {
            by[pieces[at].color as usize] |= match target == last {
                true => reach[at],
                false => !between(squares[at], to) & (reach[at] >> to & 1).wrapping_neg(),
            };
        }
        let (attacked, defended) = (by[!piece.color as usize], by[piece.color as usize]);
        if is_king {
            add(attacked, 1);
        } else {
            let unit = [2, 6, 18, 54][watched];
            add(attacked, unit);
            add(attacked & !defended, unit);
            watched += 1;
        }
    }
    let mut bytes = [0; 64];
    for (bytes, rank) in bytes.as_chunks_mut().0.iter_mut().zip(ranks) {
        *bytes = rank.to_le_bytes();
    }
    bytes
}
