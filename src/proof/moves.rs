//! Forward move generation for the proof, which builds a position only where it must.

use cozy_chess::{
    BitBoard, Rank, get_bishop_moves, get_king_moves, get_knight_moves, get_pawn_attacks,
    get_pawn_quiets, get_rook_moves,
};
use endbase_core::index::{Layout, Squares};
use endbase_core::{Color, Piece, Position, Result, Role, Setup, Square};

#[inline]
fn attacks(piece: Piece, from: Square, occupied: BitBoard) -> BitBoard {
    match piece.role {
        Role::Pawn => get_pawn_attacks(from, piece.color),
        Role::Knight => get_knight_moves(from),
        Role::Bishop => get_bishop_moves(from, occupied),
        Role::Rook => get_rook_moves(from, occupied),
        Role::Queen => get_bishop_moves(from, occupied) | get_rook_moves(from, occupied),
        Role::King => get_king_moves(from),
    }
}

/// The position with the pieces of `layout` on `squares`, if it is legal.
pub fn placed(layout: &Layout, squares: Squares, turn: Color) -> Option<Position> {
    let mut setup = Setup::new(turn);
    for (&piece, square) in layout.pieces().iter().zip(squares) {
        if (setup.by_color[0] | setup.by_color[1]) >> square & 1 == 1 {
            return None;
        }
        setup.put(piece, Square::index(square.into()));
    }
    setup.try_into().ok()
}

/// Calls `visit` with the squares after each move that neither captures nor moves a pawn, even
/// if it leaves the king in check.
#[inline]
pub fn each_quiet_move(
    layout: &Layout,
    squares: Squares,
    mover: Color,
    mut visit: impl FnMut(Squares) -> Result<()>,
) -> Result<()> {
    let standing = || layout.pieces().iter().zip(squares);
    let occupied = BitBoard(standing().fold(0, |board, (_, square)| board | 1 << square));
    for (at, (&piece, from)) in standing().enumerate() {
        if piece.color == mover && piece.role != Role::Pawn {
            let others = u64::from_le_bytes(squares) & !(0xff << (8 * at));
            for to in attacks(piece, Square::index(from.into()), occupied) - occupied {
                visit((others | (to as u64) << (8 * at)).to_le_bytes())?;
            }
        }
    }
    Ok(())
}

/// Calls `visit` with the position after each legal capture and pawn move.
pub fn each_zeroing_move(
    position: &Position,
    mut visit: impl FnMut(&Position) -> Result<()>,
) -> Result<()> {
    if position.en_passant().is_some() {
        let all = position.successors().into_iter().map(|(_, after)| after);
        return all
            .filter(|after| after.clock() == 0)
            .try_for_each(|after| visit(&after));
    }
    let (setup, us) = (position.setup(), position.turn());
    let (occupied, theirs) = (
        BitBoard(position.occupied()),
        BitBoard(setup.by_color[!us as usize]),
    );
    for role in Role::ALL {
        let piece = Piece { color: us, role };
        for from in BitBoard(position.board(piece)) {
            let mut targets = attacks(piece, from, occupied) & theirs;
            if role == Role::Pawn {
                targets |= get_pawn_quiets(from, us, occupied);
            }
            for to in targets {
                let promotes = role == Role::Pawn && to.rank() == Rank::Eighth.relative_to(us);
                let arriving = match promotes {
                    true => &[Role::Queen, Role::Rook, Role::Bishop, Role::Knight][..],
                    false => &[role],
                };
                for &role in arriving {
                    let vacated = !(from.bitboard() | to.bitboard()).0;
                    let mut after = Setup::new(!us);
                    after.by_color = setup.by_color.map(|board| board & vacated);
                    after.by_role = setup.by_role.map(|board| board & vacated);
                    after.put(Piece { color: us, role }, to);
                    let is_double_push =
                        role == Role::Pawn && (from as u8).abs_diff(to as u8) == 16;
                    after.en_passant =
                        is_double_push.then(|| Square::index((from as usize + to as usize) / 2));
                    if let Ok(after) = after.try_into() {
                        visit(&after)?;
                    }
                }
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use endbase_core::judge::identity;

    use super::*;

    #[test]
    fn quiet_and_zeroing_moves_together_are_the_legal_moves() {
        let mut random = fastrand::Rng::with_seed(1);
        for layout in ["PPpKk", "PpKkQr", "KkRBn"].map(|order| order.parse::<Layout>().unwrap()) {
            for _ in 0..5000 {
                let (squares, turn) = (
                    [0; 8].map(|_| random.u8(..64)),
                    Color::index(random.usize(..2)),
                );
                let Some(position) = placed(&layout, squares, turn) else {
                    continue;
                };
                let mut found = Vec::new();
                each_quiet_move(&layout, squares, turn, |after| {
                    found.extend(placed(&layout, after, !turn));
                    Ok(())
                })
                .unwrap();
                each_zeroing_move(&position, |after| {
                    found.push(*after);
                    Ok(())
                })
                .unwrap();
                let plain = position.successors();
                let plain: HashSet<_> = plain.iter().map(|(_, after)| identity(after)).collect();
                assert_eq!(
                    found.iter().map(identity).collect::<HashSet<_>>(),
                    plain,
                    "{position}"
                );
            }
        }
    }
}
