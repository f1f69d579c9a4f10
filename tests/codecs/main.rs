//! The codecs and the writer that chooses among them.
#![cfg(all(feature = "cli", feature = "generate"))]

mod efforts;
mod example;
mod guided;
mod kernels;
mod loose;
mod proofs;
mod refusals;
mod round_trip;
mod standalone;
mod trials;
