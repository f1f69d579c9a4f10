//! The specification against the code, and the conformance kit against both.

mod answers;
mod examples;
mod fuzzing;
mod kit;
mod releases;
mod writer;
