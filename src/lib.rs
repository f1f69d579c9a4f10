//! Chess endgame tables: perfect answers for positions with few pieces.
//!
//! [`Tablebase`] is the interface. [`Folder`] gives it for tables on disk, [`client`] for the
//! daemon's, and [`Tables`] for whichever of those a user's setting names.
//!
//! The items that this page lists keep working in every later release. The `endbase-*` crates
//! behind them serve the program and its tests, and may change.
#![deny(missing_docs)]

/// What an engine links: answers from the daemon's shared cache, and from its socket on a miss.
pub mod client {
    pub use endbase_client::{
        Client, Presence, SYSTEM_SOCKET, advise, default_data_dir, default_socket, user_socket,
    };
}

pub use endbase_client::{Tables, TablesOptions};
pub use endbase_core::{
    CLOCK_LIMIT, Color, Depths, EndingInfo, Error, ErrorKind, Layer, Layers, Material, Move,
    ParseMaterialError, Piece, Position, RankedMove, Result, Role, RoundedDtz, Setup, SideDepths,
    Square, Statistics, Tablebase, Value, Wdl, position_text,
};
pub use endbase_folder::{Folder, Skipped};
#[cfg(feature = "study")]
#[doc(inline)]
pub use endbase_study as study;
