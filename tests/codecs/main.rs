//! The codecs and the writer that chooses among them.
#![cfg(all(feature = "cli", feature = "generate"))]

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/daemon.rs"]
mod daemon;
mod efforts;
mod example;
mod guided;
mod kernels;
mod loose;
mod refusals;
mod round_trip;
