//! `seal`, and Syzygy files in the commands that work on files.

use std::fs;
use std::path::Path;

use endbase_core::format::syzygy::checksum;
use endbase_folder::writing::Workshop;
use endbase_folder::{Sealed, Sealing};
use serde_json::{Value, json};
use testkit::syzygy_tables;

use crate::{KQVKR_SET, copy_of, flip_bit, names, run};

/// The answers are those of the hash functions in Ronald de Man's generator.
#[test]
fn the_checksum_is_the_generators_for_every_branch_of_the_hash() {
    let bytes: Vec<u8> = (0..(29 << 24) + 320u32)
        .map(|at| (at.wrapping_mul(2_654_435_761) >> 24) as u8)
        .collect();
    for (len, expected) in [
        (64, "3ab6a52d30d1042be914b2c05ba869df"),
        (192, "b1bfcf21cb17d7f883311ec05255dfa6"),
        (256, "1c0d6a1d8a4b628b5e015095235cd04c"),
        (960, "3cceee8c1e47013d76fa697e9776a6c1"),
        (16777216, "9ad7211cd2ba2e09997a4a0832b7d34e"),
        (83886144, "ba1fe16552efd1aa60c500e945b4962f"),
        (486539584, "4a147394c8d763d9a7fb94fabe7d5d93"),
    ] {
        assert_eq!(
            format!("{:032x}", u128::from_be_bytes(checksum(&bytes[..len]))),
            expected,
            "{len}"
        );
    }
}

/// Rule L3.
#[test]
fn seal_changes_no_file_refuses_a_damaged_one_and_does_nothing_twice() {
    let folder = copy_of(&KQVKR_SET);
    let damaged = folder.path().join("KQvKR.rtbz");
    flip_bit(&damaged, 20_000);
    let (succeeded, printed) = run(&["seal"], &[folder.path()]);
    assert!(
        !succeeded && printed.contains("KQvKR.rtbz: the file does not match its own checksum"),
        "{printed}"
    );
    assert!(
        printed.contains("Sealed 5 files") && names(folder.path()).len() == 11,
        "{printed}"
    );
    flip_bit(&damaged, 20_000);
    flip_bit(&folder.path().join("KQvKR.rtbw.seal"), 60);
    let (succeeded, printed) = run(&["verify"], &[folder.path()]);
    assert!(
        !succeeded && printed.contains("its seal is damaged"),
        "{printed}"
    );
    let (succeeded, printed) = run(&["seal"], &[folder.path()]);
    assert!(
        succeeded && printed.contains("Sealed 2 files, and found 4 sealed already"),
        "{printed}"
    );
    for name in KQVKR_SET {
        assert!(
            fs::read(folder.path().join(name)).unwrap()
                == fs::read(syzygy_tables().join(name)).unwrap()
        );
    }
    flip_bit(&damaged, 20_000);
    let (succeeded, printed) = run(&["verify"], &[&damaged]);
    assert!(
        !succeeded && printed.contains("page 4 fails its checksum"),
        "{printed}"
    );
}

#[test]
fn seals_go_to_another_folder_and_are_the_bytes_that_the_specification_gives() {
    let (folder, out) = (copy_of(&["KQvK.rtbz"]), tempfile::tempdir().unwrap());
    assert!(run(&["seal", "--out"], &[out.path(), folder.path()]).0);
    assert_eq!(
        (names(folder.path()), names(out.path())),
        (vec!["KQvK.rtbz".into()], vec!["KQvK.rtbz.seal".into()])
    );
    let table = fs::read(folder.path().join("KQvK.rtbz")).unwrap();
    let own = &table[table.len() - 16..];
    let entry = |(number, page): (u64, &[u8])| {
        crc32fast::hash(&[own, &(4096 * number).to_le_bytes(), page].concat()).to_le_bytes()
    };
    let entries: Vec<u8> = (0..).zip(table.chunks(4096)).flat_map(entry).collect();
    let length = (table.len() as u64).to_le_bytes();
    let header = [
        b"\x89EBS\r\n\x1a\n\x01\0\0\0\0\x10\0\0",
        &length[..],
        own,
        &crc32fast::hash(&entries).to_le_bytes(),
    ]
    .concat();
    let expected = [
        &header[..],
        &crc32fast::hash(&header).to_le_bytes(),
        &entries,
    ]
    .concat();
    assert_eq!(
        fs::read(out.path().join("KQvK.rtbz.seal")).unwrap(),
        expected
    );
    let (succeeded, printed) = run(&["verify"], &[folder.path(), out.path()]);
    assert!(succeeded && printed.contains("; sealed"), "{printed}");
}

#[test]
fn sealing_resumes_within_a_file() {
    let folder = copy_of(&["KQvK.rtbw"]);
    let [path, seal, whole] =
        ["KQvK.rtbw", "resumed", "whole"].map(|name| folder.path().join(name));
    let mut bytes = fs::read(&path).unwrap();
    bytes.resize(40 << 20, 7);
    bytes.extend(checksum(&bytes));
    fs::write(&path, bytes).unwrap();
    let seal_to = |seal: &Path, progress: &dyn Fn(u64)| {
        let workshop =
            Workshop::enter(folder.path(), None, "KQvK".parse().unwrap(), || {}).unwrap();
        Sealing::open(&path)
            .unwrap()
            .seal(seal, &workshop, progress)
            .unwrap()
    };
    let interrupted = || {
        seal_to(&seal, &|bytes| {
            assert_eq!(bytes, 0, "this stands for a kill")
        })
    };
    assert!(
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(interrupted)).is_err()
            && !seal.exists()
    );
    assert_eq!(
        seal_to(&seal, &|_| {}),
        Sealed::Now {
            resumed_bytes: 16 << 20
        }
    );
    assert_eq!(seal_to(&whole, &|_| {}), Sealed::Now { resumed_bytes: 0 });
    assert_eq!(fs::read(seal).unwrap(), fs::read(whole).unwrap());
    assert_eq!(names(folder.path()), ["KQvK.rtbw", "resumed", "whole"]);
}

#[test]
fn info_describes_a_file_and_the_deep_check_proves_it() {
    let folder = copy_of(&[&KQVKR_SET[..], &["KQvKR.ebt"]].concat());
    let path = folder.path().join("KQvKR.rtbz");
    let info: Value = serde_json::from_str(&run(&["info", "--json"], &[&path]).1).unwrap();
    assert_eq!(
        [&info["ending"], &info["format"], &info["sealed"]],
        [&json!("KQvKR"), &json!("syzygy"), &json!(false)]
    );
    assert_eq!(
        info["layers"]["dtz"]["bytes"],
        path.metadata().unwrap().len()
    );
    let deep = |name: &str| {
        run(
            &["verify", "--deep", "--sample", "1000"],
            &[&folder.path().join(name)],
        )
    };
    for name in ["KQvKR.rtbz", "KQvKR.rtbw"] {
        let (succeeded, printed) = deep(name);
        assert!(
            succeeded && printed.contains("WDL and DTZ proved in 1,000 positions"),
            "{printed}"
        );
    }
    // A file that matches its checksum, and has other values.
    let path = folder.path().join("KRvK.rtbz");
    let mut bytes = fs::read(&path).unwrap();
    let end = bytes.len() - 16;
    bytes[end / 2..end].iter_mut().for_each(|code| *code ^= 8);
    let sum = checksum(&bytes[..end]);
    fs::write(&path, [&bytes[..end], &sum].concat()).unwrap();
    let (succeeded, printed) = deep("KRvK.rtbz");
    assert!(
        !succeeded && printed.contains("values do not follow"),
        "{printed}"
    );
}

#[test]
fn copy_takes_what_an_ending_needs_seals_it_and_repairs_it() {
    let (source, target) = (
        copy_of(&[
            "KQvKR.rtbw",
            "KQvKR.rtbz",
            "KQvK.rtbw",
            "KRvK.ebt",
            "KRvK.rtbw",
        ]),
        tempfile::tempdir().unwrap(),
    );
    let copy = || {
        run(
            &[
                "copy",
                "KQvKR",
                "--from",
                source.path().to_str().unwrap(),
                "--to",
            ],
            &[target.path()],
        )
    };
    assert!(copy().1.contains("Copied 4 files"));
    let expected = "KQvK.rtbw KQvK.rtbw.seal KQvKR.rtbw KQvKR.rtbw.seal KQvKR.rtbz KQvKR.rtbz.seal KRvK.ebt SHA256SUMS endbase-index.json";
    assert_eq!(names(target.path()).join(" "), expected);
    flip_bit(&target.path().join("KQvKR.rtbz"), 30_000);
    let (succeeded, printed) = copy();
    assert!(
        succeeded && printed.contains("Copied 1 file") && printed.contains("found 3"),
        "{printed}"
    );
    assert!(run(&["verify"], &[target.path()]).0);
    fs::remove_file(target.path().join("KQvKR.rtbz")).unwrap();
    flip_bit(&source.path().join("KQvKR.rtbz"), 30_000);
    let (succeeded, printed) = copy();
    assert!(
        !succeeded && printed.contains("does not match its own checksum"),
        "{printed}"
    );
    assert!(!target.path().join("KQvKR.rtbz").exists());
}

#[test]
fn generate_adds_our_tables_beside_syzygys_and_repack_leaves_those_alone() {
    let folder = copy_of(&["KQvK.rtbw", "KQvK.rtbz"]);
    assert!(
        run(
            &["generate", "KQvK", "--effort", "quick", "--dir"],
            &[folder.path()]
        )
        .0
    );
    let drop_wdl = ["repack", "--layers", "dtm", "--drop-layers"];
    assert!(run(&drop_wdl, &[folder.path()]).0);
    assert_eq!(names(folder.path()), ["KQvK.ebt", "KQvK.rtbw", "KQvK.rtbz"]);
    let (succeeded, printed) = run(&["verify", "--deep"], &[&folder.path().join("KQvK.ebt")]);
    assert!(succeeded && printed.contains("DTM proved"), "{printed}");
}
