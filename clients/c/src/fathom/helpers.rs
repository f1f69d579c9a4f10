//! Fathom's helper functions for bitboards.

use std::ffi::c_uint;

use cozy_chess::{BitBoard, Color, Square};

fn square(number: c_uint) -> Square {
    Square::index(number as usize % 64)
}

#[unsafe(no_mangle)]
extern "C" fn tb_pop_count(board: u64) -> c_uint {
    board.count_ones()
}

#[unsafe(no_mangle)]
extern "C" fn tb_lsb(board: u64) -> c_uint {
    board.trailing_zeros()
}

#[unsafe(no_mangle)]
extern "C" fn tb_pop_lsb(board: u64) -> u64 {
    board & board.wrapping_sub(1)
}

#[unsafe(no_mangle)]
extern "C" fn tb_king_attacks(from: c_uint) -> u64 {
    cozy_chess::get_king_moves(square(from)).0
}

#[unsafe(no_mangle)]
extern "C" fn tb_queen_attacks(from: c_uint, occupied: u64) -> u64 {
    tb_rook_attacks(from, occupied) | tb_bishop_attacks(from, occupied)
}

#[unsafe(no_mangle)]
extern "C" fn tb_rook_attacks(from: c_uint, occupied: u64) -> u64 {
    cozy_chess::get_rook_moves(square(from), BitBoard(occupied)).0
}

#[unsafe(no_mangle)]
extern "C" fn tb_bishop_attacks(from: c_uint, occupied: u64) -> u64 {
    cozy_chess::get_bishop_moves(square(from), BitBoard(occupied)).0
}

#[unsafe(no_mangle)]
extern "C" fn tb_knight_attacks(from: c_uint) -> u64 {
    cozy_chess::get_knight_moves(square(from)).0
}

#[unsafe(no_mangle)]
extern "C" fn tb_pawn_attacks(from: c_uint, white: bool) -> u64 {
    let color = if white { Color::White } else { Color::Black };
    cozy_chess::get_pawn_attacks(square(from), color).0
}
