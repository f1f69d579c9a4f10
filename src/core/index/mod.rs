//! The mapping between positions and the cells of a table.

mod combinations;
mod layout;
mod regions;
mod symmetry;

pub use layout::{Layout, PieceCells, Placement, Run};
pub use regions::{LeadPawn, REGIONS};
pub use symmetry::Symmetry;

pub use crate::chess::MAX_PIECES;

/// The cells of a block: the squares of two pieces.
pub const BLOCK_CELLS: usize = 64 * 64;

/// A square for each piece of a layout, in its order. Eight, so that a symmetry moves all at once.
pub type Squares = [u8; 8];
