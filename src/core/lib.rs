//! Chess, the index, both table formats, the prober and the judge.
//!
//! It makes no system calls: bytes come through [`format::ReadAt`] and [`format::PageSource`], and
//! the caller says when time is up. So it runs anywhere, WebAssembly included.

pub mod chess;
pub mod error;
pub mod format;
pub mod index;
pub mod judge;
pub mod probe;
pub mod processor;
#[cfg(feature = "serde")]
mod serializing;
mod value;

pub use chess::{
    Castling, Color, Material, Move, ParseMaterialError, Piece, Position, Role, Setup, Square,
    position_text,
};
pub use error::{Error, ErrorKind, Result};
pub use format::{Depths, SideDepths, Statistics};
pub use probe::{EndingInfo, Tablebase};
pub use value::{CLOCK_LIMIT, Layer, Layers, RankedMove, RoundedDtz, Value, Wdl};
