//! The shared library, with two C interfaces: `include/endbase.h`, and Fathom's `tbprobe.h`.
//!
//! Those headers say what callers owe. Every function that can panic catches it.

mod board;
mod fathom;
mod handle;
mod native;
mod system;
