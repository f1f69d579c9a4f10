//! What the fuzzer in `tests/fuzz` calls. The tests call the same on seeded and found inputs.

pub mod targets;
pub mod text;
