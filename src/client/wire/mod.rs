//! The socket's messages (`spec/protocol.md`) and the shared cache's layout (`spec/shared-cache.md`).

mod attachment;
mod errors;
mod fields;
mod frame;
mod key;
mod reply;
mod request;
mod shared;
mod slot;
mod socket;

pub use attachment::Attachment;
pub use frame::{Frame, HEADER_BYTES, Inbox, Kind, Refusal, Status, write_message};
pub use key::Key;
pub use reply::Reply;
pub use request::{Options, Positions, Request, Usage};
pub use shared::{CacheWriter, FRAME_BYTES, LAYOUT_VERSION, SharedCache, receive_with_descriptor};
pub use slot::{Hit, Slot, Visit, Word};
pub use socket::{dial, fallback_runtime_dir, is_squatted};

pub const PROTOCOL_VERSION: u16 = 1;
pub const MAX_REQUEST_BYTES: usize = 128 << 10;
pub const MAX_REPLY_BYTES: usize = 16 << 20;
/// The most positions in one request.
pub const MAX_BATCH: usize = 1024;

const MAGIC: [u8; 4] = *b"EBTP";
