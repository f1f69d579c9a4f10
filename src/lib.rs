//! Chess endgame tables: perfect answers for positions with few pieces.
//!
//! [`Tablebase`] is the interface. [`Folder`] gives it for tables on disk, [`client`] for the
//! daemon's, and [`Tables`] for whichever of those a user's setting names.
//!
//! The items that this page lists keep working in every later release. The hidden modules serve
//! the `endbase` program and its tests, and may change.
#![deny(missing_docs)]

#[cfg(not(target_pointer_width = "64"))]
compile_error!(
    "Endbase needs a 64-bit system: its shared cache loads 64-bit words atomically from read-only \
     memory, and tables of six pieces do not fit a 32-bit address space. On a Raspberry Pi 3 or \
     later, install the 64-bit operating system"
);

mod chess;
pub mod client;
#[cfg(feature = "daemon")]
#[doc(hidden)]
pub mod daemon;
mod error;
#[doc(hidden)]
pub mod folder;
#[doc(hidden)]
pub mod format;
#[cfg(feature = "generate")]
#[doc(hidden)]
pub mod generate;
#[doc(hidden)]
pub mod index;
#[doc(hidden)]
pub mod judge;
#[cfg(feature = "generate")]
#[doc(hidden)]
pub mod pack;
#[doc(hidden)]
pub mod probe;
#[doc(hidden)]
pub mod processor;
#[cfg(feature = "generate")]
#[doc(hidden)]
pub mod solve;
#[cfg(feature = "study")]
pub mod study;
mod tables;
mod value;
#[cfg(feature = "web")]
#[doc(hidden)]
pub mod web;
#[doc(hidden)]
pub mod wire;

pub use chess::{
    Color, Material, Move, ParseMaterialError, Piece, Position, Role, Setup, Square, position_text,
};
pub use error::{Error, ErrorKind, Result};
#[doc(inline)]
pub use folder::{Folder, Skipped};
pub use format::{Depths, SideDepths, Statistics};
#[doc(inline)]
pub use probe::{EndingInfo, Tablebase};
pub use tables::{Tables, TablesOptions};
pub use value::{CLOCK_LIMIT, Layer, Layers, RankedMove, RoundedDtz, Value, Wdl};
