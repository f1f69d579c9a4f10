#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    endbase_fuzz::targets::syzygy::run(input);
});
