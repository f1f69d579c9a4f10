//! Files with wrong bytes, sealed and not.

use std::fs;

use endbase::{ErrorKind, Folder, Layers, Tablebase};
use testkit::{assert_agrees, syzygy_tables};

use crate::{KQVKR_SET, copy_of, flip_bit, run, sample};

/// The fuzzer's target, which also damages the guide as a race in the shared cache would.
#[test]
fn any_bytes_give_a_value_or_corrupt_table() {
    let mut random = fastrand::Rng::with_seed(2);
    let found = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fuzz/found/syzygy");
    for entry in fs::read_dir(found).into_iter().flatten() {
        testkit::fuzz::targets::syzygy::run(&fs::read(entry.unwrap().path()).unwrap());
    }
    let mut opened = 0;
    for name in [
        "KPvK.rtbw",
        "KPvK.rtbz",
        "KRvK.rtbw",
        "KQvK.rtbz",
        "KNNvK.rtbw",
    ] {
        let sound = fs::read(syzygy_tables().join(name)).unwrap();
        for _ in 0..300 {
            let mut bytes = sound.clone();
            let reach = [64, 1024, bytes.len()][random.usize(..3)].min(bytes.len());
            for _ in 0..random.usize(..8) {
                bytes[random.usize(..reach)] = random.u8(..);
            }
            opened += usize::from(testkit::fuzz::targets::syzygy::run(&bytes));
        }
    }
    assert!((300..1400).contains(&opened), "{opened}");
}

/// Rules L1 and L2.
#[test]
fn no_flipped_bit_in_a_sealed_file_or_its_seal_gives_a_wrong_value() {
    let folder = copy_of(&["KRvK.rtbw", "KRvK.rtbz"]);
    assert!(run(&["seal"], &[folder.path()]).0);
    let (cases, mut random) = (sample(&["KRvK"], 150), fastrand::Rng::with_seed(3));
    for name in ["KRvK.rtbw", "KRvK.rtbz", "KRvK.rtbw.seal", "KRvK.rtbz.seal"] {
        let path = folder.path().join(name);
        let len = path.metadata().unwrap().len();
        for offset in (0..30).map(|_| random.u64(..len)).chain([0, 5, len - 1]) {
            flip_bit(&path, offset);
            let tables = Folder::open(folder.path()).unwrap();
            for (position, ours) in &cases {
                match tables.probe(position, Layers::DTZ) {
                    Ok(value) if value.dtz_ignoring_rounding().is_none() => {
                        assert_eq!(value.wdl, ours.wdl)
                    }
                    Ok(value) => assert_agrees(position, &value, ours),
                    Err(error) => assert_eq!(error.kind(), ErrorKind::CorruptTable, "{error}"),
                }
            }
            if offset % 5 == 0 {
                assert!(!run(&["verify"], &[folder.path()]).0, "{name} at {offset}");
            }
            flip_bit(&path, offset);
        }
    }
    assert!(run(&["verify"], &[folder.path()]).0);
}

#[test]
fn an_unsealed_file_is_never_read_under_the_header_of_the_one_that_it_replaced() {
    let folder = copy_of(&KQVKR_SET);
    let tables = Folder::open_all(&[folder.path()], 0).unwrap();
    let cases = sample(&["KQvKR"], 300);
    assert_eq!(tables.probe_wdl(&cases[0].0), Ok(cases[0].1.wdl));
    let path = folder.path().join("KQvKR.rtbw");
    let mut other = fs::read(&path).unwrap();
    other[4..].rotate_left(1000);
    fs::write(&path, other).unwrap();
    let answers = cases.iter().map(|(position, ours)| {
        tables
            .probe_wdl(position)
            .map(|wdl| assert_eq!(wdl, ours.wdl))
    });
    assert!(answers.filter(Result::is_err).count() > 150);
}
