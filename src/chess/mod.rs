//! Positions, material and moves.

mod attacks;
pub(crate) mod fen;
mod material;
mod moves;
mod piece;
mod position;

pub(crate) use attacks::{attacking_squares, attacks, legal_pairs, squares_of};
#[cfg(feature = "generate")]
pub(crate) use attacks::{between, squares_where};
pub use cozy_chess::{Color, Move, Piece as Role, Square};
pub use fen::position_text;
pub use material::{MAX_PIECES, Material, ParseMaterialError};
pub use piece::Piece;
pub use position::{Position, Setup};
