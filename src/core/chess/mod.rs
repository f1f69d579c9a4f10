//! Positions, material and moves.

mod attacks;
pub mod fen;
mod material;
mod moves;
mod piece;
mod position;

pub use attacks::{attacking_squares, attacks, between, legal_pairs, squares_of, squares_where};
pub use cozy_chess::{Color, Move, Piece as Role, Square};
pub use fen::position_text;
pub use material::{MAX_PIECES, Material, ParseMaterialError};
pub use piece::Piece;
pub use position::{Position, Setup};
