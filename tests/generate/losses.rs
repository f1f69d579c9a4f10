//! No writer of tables loses what it was not asked to.

use std::fs;
use std::path::Path;
use std::process::Command;

use endbase::{Folder, Layers};
use endbase_core::format::FileId;
use endbase_folder::open_table;
use tempfile::TempDir;

use crate::{fails_saying, generate, names, ready_for, succeeds};

fn repack(path: &Path, args: &[&str]) -> Command {
    let mut command = testkit::endbase();
    command.arg("repack").arg(path).args(args);
    command
}

fn copy(from: &Path, to: &Path, args: &[&str]) -> Command {
    let mut command = testkit::endbase();
    command.arg("copy").args(args);
    command.arg("--from").arg(from).arg("--to").arg(to);
    command
}

fn contents(folder: &Path) -> Vec<Vec<u8>> {
    let read = |name| fs::read(folder.join(name)).unwrap();
    names(folder).into_iter().map(read).collect()
}

/// The names that `sha256sum` finds in order. Any other fails the test.
fn checked_by_sha256sum(folder: &Path) -> Vec<String> {
    let mut check = Command::new("sha256sum");
    let output = check
        .args(["-c", "SHA256SUMS"])
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let said = String::from_utf8(output.stdout).unwrap();
    said.lines().map(|line| line.replace(": OK", "")).collect()
}

#[test]
fn repack_drops_layers_only_when_told_to_and_never_those_that_others_need() {
    let folder = ready_for("KPPvK");
    let (all, queen) = (folder.path(), folder.path().join("KQvK.ebt"));
    let before = contents(all);
    let to_itself = ["--layers", "wdl", "--out", all.to_str().unwrap()];
    for (path, args, words) in [
        (all, &["--layers", "wdl"][..], "--drop-layers"),
        (all, &to_itself, "--drop-layers"),
        (all, &["--layers", "dtm"], "without the WDL"),
        (
            all,
            &["--layers", "dtm", "--drop-layers"],
            "without the WDL",
        ),
        (&queen, &["--layers", "wdl", "--drop-layers"], "DTM of KQvK"),
    ] {
        fails_saying(&mut repack(path, args), words);
    }
    assert!(contents(all) == before);
    succeeds(&mut repack(
        &queen,
        &["--layers", "wdl,dtm", "--drop-layers"],
    ));
    succeeds(&mut repack(all, &["--layers", "wdl", "--drop-layers"]));
    let tables = Folder::open(all).unwrap();
    let mut entries = tables.catalog().entries().iter();
    assert!(entries.all(|entry| entry.layers() == Layers::WDL));
}

#[test]
fn repack_leaves_the_wdl_to_another_file_only_if_that_is_sound() {
    let (folder, other) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    for it in [&folder, &other] {
        succeeds(&mut copy(testkit::small_tables(), it.path(), &["KQvK"]));
    }
    let mut drop_wdl = repack(
        folder.path(),
        &["--layers", "dtm", "--drop-layers", "--dir"],
    );
    drop_wdl.arg(other.path());
    let spare = other.path().join("KQvK.ebt");
    let sound = fs::read(&spare).unwrap();
    let mut damaged = sound.clone();
    damaged[5000] ^= 1;
    fs::write(&spare, damaged).unwrap();
    fails_saying(&mut drop_wdl, "is not sound");
    fs::write(&spare, sound).unwrap();
    succeeds(&mut drop_wdl);
}

#[test]
fn a_table_with_a_layer_in_a_later_codec_is_not_written_anew() {
    let folder = TempDir::new().unwrap();
    succeeds(&mut copy(testkit::small_tables(), folder.path(), &["KQvK"]));
    let path = folder.path().join("KQvK.ebt");
    let table = open_table(&path, FileId(0)).unwrap();
    let mut first = table.read_page(0).unwrap();
    // The codec's number in the last stream's entry.
    first[48 * table.header().streams.len() + 6] = 200;
    let mut bytes = fs::read(&path).unwrap();
    bytes[..4096].copy_from_slice(&table.header().page_of(0, &first));
    fs::write(&path, &bytes).unwrap();
    fails_saying(&mut repack(&path, &["--effort", "quick"]), "later release");
    assert!(fs::read(&path).unwrap() == bytes);
}

#[test]
fn copy_keeps_a_strangers_file_that_has_a_tables_name() {
    for (source, name) in [
        (testkit::small_tables(), "KQvK.ebt"),
        (testkit::syzygy_tables(), "KQvK.rtbw"),
    ] {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join(name), "my notes").unwrap();
        let said = succeeds(&mut copy(source, folder.path(), &["KQvK"]));
        let aside = folder.path().join(format!("{name}.unusable-1"));
        assert!(said.contains(aside.to_str().unwrap()), "{said}");
        assert_eq!(fs::read(aside).unwrap(), b"my notes");
        assert!(checked_by_sha256sum(folder.path()).contains(&name.to_owned()));
    }
}

#[test]
fn generate_and_repack_keep_the_manifest_true() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    succeeds(&mut copy(
        testkit::small_tables(),
        folder,
        &["KQvK", "--layers", "wdl"],
    ));
    succeeds(&mut generate(folder, &["KQvK", "KRvK"]));
    assert_eq!(checked_by_sha256sum(folder), ["KQvK.ebt", "KRvK.ebt"]);
    succeeds(&mut repack(
        folder,
        &["--layers", "wdl,dtz", "--drop-layers"],
    ));
    assert_eq!(checked_by_sha256sum(folder), ["KQvK.ebt", "KRvK.ebt"]);
    assert_eq!(
        names(folder),
        ["KQvK.ebt", "KRvK.ebt", "SHA256SUMS", "endbase-index.json"]
    );
}

#[test]
fn a_users_own_manifest_keeps_its_form_and_its_other_lines() {
    let folder = TempDir::new().unwrap();
    let (folder, old) = (folder.path(), "0".repeat(64));
    let form = |hash: &str| {
        format!(
            "\u{feff}{hash} *./KQvK.ebt\r\n# mine\n\n{old}  KRvKR.rtbw\n\
             SHA256 (KQvK.ebt) = {hash}\n{old}  a photo.jpg"
        )
    };
    let manifest = folder.join("SHA256SUMS");
    fs::write(&manifest, form(&old)).unwrap();
    succeeds(&mut generate(folder, &["KQvK"]));
    let sum = Command::new("sha256sum")
        .arg(folder.join("KQvK.ebt"))
        .output();
    let expected = form(str::from_utf8(&sum.unwrap().stdout[..64]).unwrap());
    assert_eq!(fs::read_to_string(&manifest).unwrap(), expected);
    succeeds(&mut copy(testkit::small_tables(), folder, &["KQvK"]));
    assert_eq!(fs::read_to_string(&manifest).unwrap(), expected);
}
