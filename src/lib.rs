//! Chess endgame tables: perfect answers for positions with few pieces.
//!
//! [`Tablebase`] is the interface, and [`Folder`] gives it for tables on disk.
//!
//! The items that this page lists keep working in every later release. The hidden modules serve
//! the `endbase` program and its tests, and may change.

mod chess;
mod error;
#[doc(hidden)]
pub mod format;
#[doc(hidden)]
pub mod index;
#[doc(hidden)]
pub mod probe;
mod value;

pub use chess::{
    Color, Material, Move, ParseMaterialError, Piece, Position, Role, Setup, Square, position_text,
};
pub use error::{Error, ErrorKind, Result};
pub use format::{Depths, SideDepths, Statistics};
#[doc(inline)]
pub use probe::{EndingInfo, Folder, Skipped, Tablebase};
pub use value::{CLOCK_LIMIT, Layer, Layers, RankedMove, Value, Wdl};
