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

pub use attachment::Attachment;
pub use frame::{Frame, HEADER_BYTES, Inbox, Kind, Refusal, Status, write_message};
pub use key::Key;
pub use reply::Reply;
pub use request::{Options, Positions, Request, Usage};
pub use shared::{CacheWriter, FRAME_BYTES, LAYOUT_VERSION, SharedCache};
pub use slot::{Hit, Slot, Visit, Word};

pub use crate::system::{dial, is_squatted, receive_with_descriptor};

pub const PROTOCOL_VERSION: u16 = 1;
pub const MAX_REQUEST_BYTES: usize = 128 << 10;
pub const MAX_REPLY_BYTES: usize = 16 << 20;
/// The most positions in one request.
pub const MAX_BATCH: usize = 1024;

const MAGIC: [u8; 4] = *b"EBTP";
