//! The specification against the code, and the conformance kit against both.

mod answers;
#[path = "../common/mod.rs"]
mod common;
mod examples;
mod fuzzing;
mod kit;
mod maker;
mod releases;
mod writer;
