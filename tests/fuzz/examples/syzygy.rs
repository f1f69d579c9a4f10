#![no_main]

// `cargo test --test syzygy` calls the same.
#[path = "../src/targets/syzygy.rs"]
mod syzygy;

use endbase_fuzz as _;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    syzygy::run(input);
});
