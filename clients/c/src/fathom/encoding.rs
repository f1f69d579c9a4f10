//! How Fathom packs outcomes, moves and lists of moves.

use std::mem::MaybeUninit;

use endbase_core::{CLOCK_LIMIT, Move, Position, Role, Wdl};

pub const FAILED: u32 = u32::MAX;
pub const CHECKMATE: u32 = outcome(Wdl::Win);
pub const STALEMATE: u32 = outcome(Wdl::Draw);
/// The length of an array of moves, with room for a terminator.
pub const MAX_MOVES: usize = 193;
pub const MAX_PLY: usize = 256;
/// The score of a mate on the board, and of a pawn, in the stock `tbconfig.h`.
pub const MATE_SCORE: i32 = 32000;
pub const PAWN_SCORE: i32 = 100;

pub const fn outcome(wdl: Wdl) -> u32 {
    (wdl as i32 + 2) as u32
}

fn promotion(mv: Move) -> u32 {
    mv.promotion
        .map_or(0, |role| Role::King as u32 - role as u32)
}

/// A `TbMove`.
pub fn packed_move(mv: Move) -> u16 {
    (mv.to as u32 | (mv.from as u32) << 6 | promotion(mv) << 12) as u16
}

/// The result word for a move of `position` with this signed DTZ.
pub fn result(position: &Position, mv: Move, dtz: i32) -> u32 {
    let in_time = dtz.unsigned_abs().saturating_add(position.clock()) <= CLOCK_LIMIT;
    let wdl = (2 + dtz.signum() * (1 + i32::from(in_time))) as u32;
    let en_passant = position.en_passant() == Some(mv.to)
        && position
            .piece_on(mv.from)
            .is_some_and(|piece| piece.is_pawn());
    wdl | u32::from(packed_move(mv)) << 4
        | u32::from(en_passant) << 19
        | dtz.unsigned_abs().min(0xfff) << 20
}

/// A `struct TbRootMove`. Callers need not have initialised it.
#[repr(C)]
pub struct RootMove {
    pub mv: MaybeUninit<u16>,
    pub line: [MaybeUninit<u16>; MAX_PLY],
    pub line_length: MaybeUninit<u32>,
    pub score: MaybeUninit<i32>,
    pub rank: MaybeUninit<i32>,
}

/// A `struct TbRootMoves`.
#[repr(C)]
pub struct RootMoves {
    pub size: MaybeUninit<u32>,
    pub moves: [RootMove; MAX_MOVES],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grade {
    pub rank: i32,
    pub score: i32,
}

impl RootMoves {
    pub fn fill(&mut self, graded: impl Iterator<Item = (Move, Grade)>) {
        let size = self.size.write(0);
        for (slot, (mv, grade)) in self.moves.iter_mut().zip(graded) {
            slot.line[0].write(*slot.mv.write(packed_move(mv)));
            slot.line_length.write(1);
            slot.score.write(grade.score);
            slot.rank.write(grade.rank);
            *size += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_field_has_its_place_in_the_word() {
        for (fen, mv, dtz, word) in [
            ("8/P7/8/8/8/8/8/K1k5 w", "a7a8q", 1, 0x0011_c384),
            ("8/P7/8/8/8/8/8/K1k5 w", "a7a8n", 0, 0x0004_c382),
            ("8/8/7k/8/1pP5/7K/8/8 b - c3", "b4c3", -101, 0x0658_6521),
            ("8/8/8/8/8/8/R7/K1k5 w - - 80", "a2b2", 20, 0x0140_2094),
            ("8/8/8/8/8/8/R7/K1k5 w - - 81", "a2b2", 20, 0x0140_2093),
        ] {
            let found = result(&fen.parse().unwrap(), mv.parse().unwrap(), dtz);
            assert_eq!(found, word, "{fen} {mv}: {found:#x}");
        }
    }
}
