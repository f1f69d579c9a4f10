//! The static library: `include/endbase.h` alone.
//!
//! Many engines have their own Fathom, whose symbols would clash with ours in a static link.

mod board;
mod handle;
mod native;
mod system;
