//! The fuzz targets, on what the fuzzer once found and on the kit's files with random damage.

#[path = "../fuzz/src/targets/mod.rs"]
mod targets;

use std::fs;
use std::path::Path;

use crate::kit;

type Target = fn(&[u8]);

#[test]
fn what_the_fuzzer_found_stays_mended() {
    let found = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz/found");
    let all: [(_, Target); 3] = [
        ("position", targets::position),
        ("protocol", targets::protocol),
        ("table", targets::table),
    ];
    for (name, target) in all {
        for entry in fs::read_dir(found.join(name)).into_iter().flatten() {
            let path = entry.unwrap().path();
            println!("{}", path.display());
            target(&fs::read(path).unwrap());
        }
    }
}

#[test]
fn damage_under_valid_checksums_gives_a_value_or_an_error() {
    let mut random = fastrand::Rng::with_seed(8);
    let paths = kit::tables_in(&kit::root().join("files"));
    let files = paths.iter().map(|path| fs::read(path).unwrap());
    for mut bytes in files.filter(|bytes| !bytes.is_empty()) {
        for _ in 0..8 {
            // The header and the guides come first.
            let at = random.usize(..bytes.len()) >> random.u32(..6);
            bytes[at] = [0, 1, 0xff, random.u8(..)][random.usize(..4)];
            targets::table(&bytes);
        }
    }
}
