//! What the fuzzer calls. `cargo test --test spec` calls the same on the inputs in `found/`.

mod position;
mod protocol;
pub mod syzygy;
mod table;

pub use position::position;
pub use protocol::protocol;
pub use table::table;
