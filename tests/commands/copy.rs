use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Command;

use endbase_core::format::{FileId, PAGE_BYTES};
use endbase_folder::open_table;
use tempfile::tempdir;
use testkit::{endbase, small_tables};

use crate::support::*;

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

/// How many files `sha256sum` finds in order.
fn checked_by_sha256sum(folder: &Path) -> usize {
    let mut check = Command::new("sha256sum");
    check
        .args(["--strict", "-c", "SHA256SUMS"])
        .current_dir(folder);
    run(&mut check).ok().out.lines().count()
}

#[test]
fn an_ending_arrives_unchanged_with_its_smaller_ones_and_a_manifest() {
    let drive = tempdir().unwrap();
    let target = drive.path().join("my tables");
    copy_to(&target, &["KQvKR"]).ok().says("Copied 3 files");
    assert_eq!(
        names(&target),
        [
            "KQvK.ebt",
            "KQvKR.ebt",
            "KRvK.ebt",
            "SHA256SUMS",
            "endbase-index.json"
        ]
    );
    let bytes = |folder: &Path| fs::read(folder.join("KQvKR.ebt")).unwrap();
    assert!(bytes(&target) == bytes(small_tables()));
    copy_to(&target, &["--pieces", "3"])
        .ok()
        .says("Copied 3 files")
        .says("found 2 there intact");
    assert_eq!(checked_by_sha256sum(&target), 6);
}

#[test]
fn layers_copied_one_after_another_add_up() {
    let folder = layers_of("KPvK", "wdl");
    let info = run(endbase()
        .args(["info", "--json"])
        .arg(folder.path().join("KPvK.ebt")))
    .json();
    assert_eq!(
        Vec::from_iter(info["layers"].as_object().unwrap().keys()),
        ["wdl"]
    );
    copy_to(folder.path(), &["KPvK"])
        .ok()
        .says("KPvK.dtz-dtm.ebt");
    assert_eq!(checked_by_sha256sum(folder.path()), 10);
    run(endbase().args(["verify", "--deep"]).arg(folder.path())).ok();
    let stats = |folder| run(on(folder, "stats").args(["--json", "KPvK"])).ok().out;
    assert_eq!(stats(folder.path()), stats(small_tables()));
}

#[test]
fn an_interrupted_copy_resumes_after_its_last_good_page() {
    for layers in ["wdl,dtz,dtm", "dtm"] {
        let folder = layers_of("KQvKR", layers);
        let (path, partial) = (
            folder.path().join("KQvKR.ebt"),
            folder.path().join(".KQvKR.ebt.copying"),
        );
        let whole = fs::read(&path).unwrap();
        fs::remove_file(&path).unwrap();
        fs::write(&partial, &whole[..100 * PAGE_BYTES + 7]).unwrap();
        flip_bit(&partial, 64 * PAGE_BYTES);
        copy_to(folder.path(), &["KQvKR", "--layers", layers])
            .ok()
            .says("resumed after 256.00 KiB");
        assert!(fs::read(&path).unwrap() == whole && !partial.exists());
    }
}

#[test]
fn damage_in_the_target_is_repaired_and_damage_in_the_source_is_not_spread() {
    let (folder, target) = (tables_for("KQvKR"), tempdir().unwrap());
    flip_bit(&folder.path().join("KQvKR.ebt"), 9 * PAGE_BYTES);
    let spread = run(on(folder.path(), "copy").arg("--to").arg(target.path()));
    spread.failed().says("KQvKR.ebt: page 9 fails");
    assert!(!target.path().join("KQvKR.ebt").exists());
    fs::write(folder.path().join("KRvK.ebt"), "half").unwrap();
    // A copy of fewer layers must not replace a file that has more.
    copy_to(folder.path(), &["KQvKR", "--layers", "wdl"])
        .failed()
        .says("Remove it");
    copy_to(folder.path(), &["KQvKR"])
        .ok()
        .says("Copied 2 files");
    run(endbase().arg("verify").arg(folder.path())).ok();
}

#[test]
fn what_cannot_be_copied_is_refused_before_anything_is_written() {
    let (source, target) = (layers_of("KQvKR", "wdl"), tempdir().unwrap());
    let copy = |args: &[&str]| {
        run(on(source.path(), "copy")
            .arg("--to")
            .arg(target.path())
            .args(args))
        .failed()
    };
    copy(&["KQvK", "--layers", "wdl,dtm"]).says("lacks KQvK (dtm)");
    copy(&["KPvK"]).says("lacks KNvK, KBvK and KPvK");

    // A sparse table a little larger than the free space.
    let path = source.path().join("KQvKR.ebt");
    let mut header = open_table(&path, FileId(0)).unwrap().header().clone();
    header.page_count =
        endbase_folder::space::free_bytes(target.path()).unwrap() / PAGE_BYTES as u64 + (1 << 24);
    let mut sparse = File::create(&path).unwrap();
    sparse.write_all(&header.to_page()).unwrap();
    sparse.set_len(header.file_bytes()).unwrap();
    copy(&[]).says("free: choose fewer endings");
    assert!(names(target.path()).is_empty());
}
