//! The limits on clients. Together they keep the server under 250 MiB beside its caches, and beside
//! the one position that a user of this machine may have it solve.
//!
//! | What | How many | Each, about |
//! |---|---|---|
//! | Connections, with a small reply that nobody reads | 512 | 64 KiB |
//! | Requests of the API | 256 | 160 KiB |
//! | The explorer's light requests | 8 | 4 MiB |
//! | Its requests that read a text | 1 | 20 MiB |
//! | Its heavy ones, which search an ending or a game's future | 1 | 90 MiB |
//! | Texts that are arriving or waiting | | 16 MiB in all |
//! | Large replies that are being sent | | 16 MiB in all |

use std::time::Duration;

/// With the tables' files, this fits the usual limit of 1,024 descriptors.
pub const MAX_CONNECTIONS: usize = 512;
/// The request line and the headers.
pub const MAX_HEAD_BYTES: usize = 16 << 10;
/// How long a client may take to send a request's head or its body, or stay idle between two.
pub const CLIENT_TIMEOUT: Duration = Duration::from_secs(10);
/// A connection this old closes after its next reply, or after as long again if nobody reads that.
pub const CONNECTION_LIFE: Duration = Duration::from_secs(300);
/// The allocator keeps freed memory for each thread, so their number does not follow the cores'.
pub const MAX_NETWORK_THREADS: usize = 4;

/// The API's requests that may be reading tables at one time. One that hangs keeps its place.
pub const MAX_API_REQUESTS: usize = 256;
/// The explorer's other requests wait for a turn.
pub const MAX_LIGHT_REQUESTS: usize = 8;
pub const MAX_TEXT_REQUESTS: usize = 1;
pub const MAX_HEAVY_REQUESTS: usize = 1;
/// A search keeps a few kilobytes for each position whose moves it ranks. A request that ranks
/// more than this starts again as a heavy one.
pub const MAX_LIGHT_RANKINGS: usize = 700;
/// The threads that help requests with their probes, over all requests.
pub const MAX_HELPING_THREADS: usize = 32;

pub const MAX_TEXT_BYTES: usize = 1 << 20;
pub const ALL_TEXTS_BYTES: usize = 16 << 20;
/// Every connection may hold a reply of this size.
pub const SMALL_REPLY_BYTES: usize = 32 << 10;
pub const MAX_REPLY_BYTES: usize = 8 << 20;
pub const ALL_LARGE_REPLIES_BYTES: usize = 16 << 20;
