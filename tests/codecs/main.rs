//! The codecs and the writer that chooses among them.
#![cfg(all(feature = "cli", feature = "generate"))]

#[path = "../common/mod.rs"]
mod common;
mod efforts;
mod example;
mod kernels;
mod loose;
mod refusals;
mod round_trip;
