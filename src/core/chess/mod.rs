//! Positions, material and moves.

mod attacks;
mod castling;
pub mod fen;
mod material;
mod moves;
mod piece;
mod position;

pub use attacks::{
    attacking_squares, attacks, between, fill_squares, legal_pairs, legal_squares, squares_of,
    squares_where,
};
pub use castling::Castling;
pub use cozy_chess::{Color, Move, Piece as Role, Square};
pub use fen::position_text;
pub use material::{MAX_PIECES, Material, ParseMaterialError};
pub use piece::Piece;
pub use position::{Position, Setup};
