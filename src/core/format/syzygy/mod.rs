//! Ronald de Man's Syzygy files, `.rtbw` for WDL and `.rtbz` for DTZ, of 3 to 7 pieces.
//!
//! A file holds up to eight *sections*: one for each side to move that it stores, and with pawns,
//! for each file of the leading pawn from a to d. A section numbers its positions (`index`) and
//! compresses their values into blocks (`blocks`). The file's *head* describes the sections, and
//! is worked into a *guide* that a probe can use in place. All the rest is read in pages.

mod blocks;
pub mod checksum;
mod file;
mod guide;
mod head;
mod index;
mod seal;
mod table;

pub use checksum::of_bytes as checksum;
pub use file::SyzygyFile;
pub use index::Numbering;
pub use seal::SealHeader;
pub use table::SyzygyTable;

use super::Part;
use crate::Layer;

/// Apart from the guides of `.ebt` streams, so that a client which knows only those never hits it.
const GUIDE: Part = Part::Guide(0x100);
/// The file ends with its checksum.
pub const CHECKSUM_BYTES: u64 = 16;

/// The extension of a file of `layer`, if Syzygy has that layer.
pub fn extension(layer: Layer) -> Option<&'static str> {
    ["rtbw", "rtbz"].get(layer as usize).copied()
}

/// The layer of a Syzygy file that starts with these bytes.
pub fn layer_of(magic: [u8; 4]) -> Option<Layer> {
    match magic {
        [0x71, 0xe8, 0x23, 0x5d] => Some(Layer::Wdl),
        [0xd7, 0x66, 0x0c, 0xa5] => Some(Layer::Dtz),
        _ => None,
    }
}
