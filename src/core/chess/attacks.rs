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
pub fn squares_of(board: u64) -> impl Iterator<Item = u8> {
    BitBoard(board).into_iter().map(|square| square as u8)
}

/// The squares whose entry in `values` passes `test`.
#[inline(always)]
pub fn squares_where<T: Copy>(values: &[T; 64], test: impl Fn(T) -> bool) -> u64 {
    let mut passed = [0; 64];
    for (passed, &value) in passed.iter_mut().zip(values) {
        *passed = u8::from(test(value));
    }
    // The product gathers the low bit of each of eight bytes in the top byte.
    let gather =
        |flags: [u8; 8]| u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    (0..8).fold(0, |squares, rank| {
        squares | gather(passed.as_chunks().0[rank]) << (8 * rank)
    })
}

/// Gives `value` to the entries of `squares`, with no branch on any one of them.
#[inline(always)]
pub fn fill_squares<T: Copy>(values: &mut [T; 64], squares: u64, value: T) {
    if squares == 0 {
        return;
    }
    for (quarter, values) in values.as_chunks_mut::<16>().0.iter_mut().enumerate() {
        let bits = (squares >> (16 * quarter)) as u16;
        let mut filled = *values;
        for (at, entry) in filled.iter_mut().enumerate() {
            *entry = std::hint::select_unpredictable(bits & 1 << at == 0, *entry, value);
        }
        *values = filled;
    }
}

#[inline(always)]
pub fn attacks(piece: Piece, from: u8, occupied: u64) -> u64 {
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

/// The squares that a move along a line passes over.
#[inline(always)]
pub fn between(from: u8, to: u8) -> u64 {
    get_between_rays(square(from), square(to)).0
}

/// The squares of the last of `pieces` for which piece `attacker` attacks piece `target`, when the
/// others stand on `squares` and so occupy `occupied`. The last piece is not a pawn.
#[inline(always)]
pub fn attacking_squares(
    pieces: &[Piece],
    squares: &[u8; 8],
    occupied: u64,
    [attacker, target]: [usize; 2],
) -> u64 {
    let (last, from, to) = (pieces.len() - 1, squares[attacker], squares[target]);
    if attacker == last {
        return attacks(pieces[last], to, occupied);
    }
    match attacks(pieces[attacker], from, occupied) {
        attacked if target == last => attacked,
        attacked if attacked >> to & 1 == 1 => !between(from, to),
        _ => 0,
    }
}

/// The squares on which the last of `pieces` completes a legal position with `turn` to move,
/// when the others stand on `squares`. The last piece is not a pawn.
#[inline(always)]
pub fn legal_squares(pieces: &[Piece], squares: &[u8], turn: Color) -> u64 {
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
            legal &= between(from, king);
        }
    }
    if last.color == turn {
        legal &= !attacks(last, king, occupied);
    }
    legal
}

/// [`legal_squares`] for each square of the last piece but one, which is not a pawn either.
pub fn legal_pairs(pieces: &[Piece], mut squares: [u8; 8], turn: Color) -> [u64; 64] {
    let outer = pieces.len() - 2;
    let mut rows = [0; 64];
    // On most squares the piece neither gives check nor shields from one: it only takes up room.
    let mut involved = !0;
    if let Some(at) = pieces[..outer]
        .iter()
        .position(|&piece| piece == Piece::king(!turn))
    {
        let mut without = [pieces[outer + 1]; 8];
        without[..outer].copy_from_slice(&pieces[..outer]);
        let otherwise = legal_squares(&without[..=outer], &squares, turn);
        rows = std::array::from_fn(|square| otherwise & !(1 << square));
        let (king, occupied) = (
            squares[at],
            squares[..outer].iter().fold(0, |all, at| all | 1 << at),
        );
        involved = 0;
        for (slot, &piece) in pieces
            .iter()
            .enumerate()
            .filter(|(_, piece)| piece.color == turn)
        {
            if slot >= outer {
                involved |= attacks(piece, king, occupied);
            } else if attacks(piece, squares[slot], occupied) >> king & 1 == 1 {
                involved |= between(squares[slot], king);
            }
        }
        involved &= !occupied;
        squares_of(occupied).for_each(|square| rows[usize::from(square)] = 0);
    }
    for square in squares_of(involved) {
        squares[outer] = square;
        rows[usize::from(square)] = legal_squares(pieces, &squares, turn);
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Position, Setup};

    #[test]
    fn legal_pairs_are_the_legal_positions() {
        let mut random = fastrand::Rng::with_seed(8);
        for order in ["KkQ", "PKk", "KkRb", "kKqQ", "pRKkBn", "QrKNk", "PkrBKR"].repeat(40) {
            let pieces: Vec<Piece> = order.chars().filter_map(Piece::from_letter).collect();
            let mut squares = std::array::from_fn(|_| random.u8(8..56));
            let (turn, len) = (Color::index(random.usize(..2)), pieces.len());
            let rows = legal_pairs(&pieces, squares, turn);
            for cell in 0..4096 {
                (squares[len - 2], squares[len - 1]) = ((cell / 64) as u8, cell as u8 % 64);
                let position = Position::try_from(Setup::placing(&pieces, &squares, turn));
                let is_legal = position.is_ok_and(|position| position.piece_count() == len);
                assert_eq!(
                    rows[cell / 64] >> (cell % 64) & 1 == 1,
                    is_legal,
                    "{order} {squares:?}"
                );
            }
        }
    }
}
