//! Attacks on plain bitboards, with a1 as bit 0 and h8 as bit 63.

use cozy_chess::{
    BitBoard, get_between_rays, get_bishop_moves, get_king_moves, get_knight_moves,
    get_pawn_attacks, get_rook_moves,
};

use super::{Color, Piece, Role, Square};

#[inline]
fn square(number: u8) -> Square {
    Square::index(usize::from(number & 63))
}

/// The set bits of `board`, lowest first.
#[inline]
pub(crate) fn squares_of(board: u64) -> impl Iterator<Item = u8> {
    BitBoard(board).into_iter().map(|square| square as u8)
}

#[inline(always)]
pub(crate) fn attacks(piece: Piece, from: u8, occupied: u64) -> u64 {
    let (from, occupied) = (square(from), BitBoard(occupied));
    match piece.role {
        Role::Pawn => get_pawn_attacks(from, piece.color).0,
        Role::Knight => get_knight_moves(from).0,
        Role::Bishop => get_bishop_moves(from, occupied).0,
        Role::Rook => get_rook_moves(from, occupied).0,
        Role::Queen => get_bishop_moves(from, occupied).0 | get_rook_moves(from, occupied).0,
        Role::King => get_king_moves(from).0,
    }
}

/// The squares on which the last of `pieces` completes a legal position with `turn` to move,
/// when the others stand on `squares`. The last piece is not a pawn.
#[inline(always)]
pub(crate) fn legal_squares(pieces: &[Piece], squares: &[u8], turn: Color) -> u64 {
    let Some((&last, fixed)) = pieces.split_last() else {
        return 0;
    };
    let placed = || fixed.iter().copied().zip(squares.iter().copied());
    let waiting_king = Piece::king(!turn);
    let (mut occupied, mut king) = (0u64, 0);
    for (piece, square) in placed() {
        if occupied >> square & 1 == 1 {
            return 0;
        }
        occupied |= 1 << square;
        if piece == waiting_king {
            king = square;
        }
    }
    let mut legal = !occupied;
    for (piece, from) in placed().filter(|(piece, _)| piece.color == turn) {
        let attacked = attacks(piece, from, occupied);
        if last == waiting_king {
            legal &= !attacked;
        } else if attacked >> king & 1 == 1 {
            legal &= get_between_rays(square(from), square(king)).0;
        }
    }
    if last.color == turn {
        legal &= !attacks(last, king, occupied);
    }
    legal
}
