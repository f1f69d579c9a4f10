//! The fuzz targets, on sound inputs with random damage and on whatever the fuzzer has found.

use std::fs;
use std::path::Path;

use endbase::{Layers, Position};
use endbase_client::wire::{Positions, Request};

use crate::kit;

/// Calls `target`, which makes its own assertions, `rounds` times on each ever more damaged input.
fn try_out(name: &str, target: fn(&[u8]), inputs: Vec<Vec<u8>>, rounds: usize) {
    let found = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz/found");
    for entry in fs::read_dir(found.join(name)).into_iter().flatten() {
        let path = entry.unwrap().path();
        println!("{}", path.display());
        target(&fs::read(path).unwrap());
    }
    assert!(inputs.len() > 100);
    let mut random = fastrand::Rng::with_seed(8);
    for mut bytes in inputs.into_iter().filter(|bytes| !bytes.is_empty()) {
        for _ in 0..rounds {
            // Headers come first, and matter most.
            let at = random.usize(..bytes.len()) >> random.u32(..6);
            let other = bytes[random.usize(..bytes.len())];
            bytes[at] = [0, 0xff, other, random.u8(..)][random.usize(..4)];
            target(&bytes);
        }
    }
}

fn fens() -> Vec<String> {
    let text = fs::read(kit::root().join("files/quick/case.json")).unwrap();
    let case: serde_json::Value = serde_json::from_slice(&text).unwrap();
    let probes = case["probes"].as_array().unwrap().iter();
    probes
        .map(|probe| probe["fen"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn damaged_tables_with_valid_checksums_give_a_value_or_an_error() {
    let paths = kit::tables_in(&kit::root().join("files"));
    let files = paths.iter().map(|path| fs::read(path).unwrap());
    try_out("table", testkit::fuzz::targets::table, files.collect(), 8);
}

#[test]
fn damaged_text_gives_a_position_or_an_error() {
    let texts = fens().into_iter().map(String::into_bytes);
    try_out(
        "position",
        testkit::fuzz::targets::position,
        texts.collect(),
        4,
    );
}

#[test]
fn damaged_messages_are_decoded_or_refused() {
    let stream = |position: Position| {
        let (mut bytes, positions) = (vec![5], Positions::Legal(&[position; 2]));
        Request::Probe {
            layers: Layers::ALL,
            wait_ms: 9,
            positions,
        }
        .encode(1, &mut bytes);
        Request::Statistics(position.material()).encode(2, &mut bytes);
        bytes
    };
    let streams = fens().into_iter().flat_map(|fen| fen.parse()).map(stream);
    try_out(
        "protocol",
        testkit::fuzz::targets::protocol,
        streams.collect(),
        4,
    );
}
