//! The fuzz targets for text, on samples with random damage and on whatever the fuzzer has found.

use std::fs;
use std::path::Path;

fn files(folder: &str, name: &str) -> Vec<Vec<u8>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz");
    let entries = fs::read_dir(root.join(folder).join(name))
        .into_iter()
        .flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

/// `target` makes its own assertions.
fn try_out(name: &str, target: fn(&[u8])) {
    files("found", name).iter().for_each(|input| target(input));
    let (samples, mut random) = (files("samples", name), fastrand::Rng::with_seed(17));
    assert!(!samples.is_empty());
    for sample in samples.iter().cycle().take(100) {
        let mut bytes = sample.clone();
        for _ in 0..5 {
            target(&bytes);
            let (at, from) = (random.usize(..bytes.len()), random.usize(..sample.len()));
            let piece = sample[from..].iter().take(random.usize(..6)).copied();
            bytes.splice(at..at + random.usize(..2), piece);
        }
    }
}

#[test]
fn a_damaged_list_gives_positions_or_errors() {
    try_out("list", testkit::fuzz::text::list);
}

#[test]
fn a_damaged_game_keeps_every_byte() {
    try_out("pgn", testkit::fuzz::text::pgn);
}

#[test]
fn damaged_commands_are_read_or_passed_on() {
    try_out("uci", testkit::fuzz::text::uci);
}
