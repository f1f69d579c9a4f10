#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| _ = endbase_fuzz::targets::syzygy(input));
