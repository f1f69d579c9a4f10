//! The rules of `spec/mirror.md`.

use serde_json::json;
use testkit::endbase;

use super::*;

/// Checks the index against `sha256sum` and `info`, and gives its names.
#[track_caller]
fn true_names(folder: &Path) -> Vec<String> {
    let check = |entry: &Value| {
        let name = entry["name"].as_str().unwrap();
        let info = run(endbase().args(["info", "--json"]).arg(folder.join(name))).json();
        for field in ["format", "ending", "bytes", "content_id"] {
            assert_eq!(entry[field], info[field], "{name}");
        }
        let layers = |it: &Value| {
            std::collections::BTreeSet::from_iter(it["layers"].as_object().unwrap().keys().cloned())
        };
        assert_eq!(layers(entry), layers(&info));
        let sum = run(Command::new("sha256sum").arg(folder.join(name))).out;
        assert_eq!(entry["sha256"], sum[..64]);
        name.to_owned()
    };
    let index = index_of(folder);
    Vec::from_iter(index["files"].as_array().unwrap().iter().map(check))
}

/// Rule I5.
#[test]
fn every_writer_keeps_the_index_true() {
    let mirror = layers_of("KQvK", "wdl");
    let folder = mirror.path();
    assert_eq!(true_names(folder), ["KQvK.ebt"]);
    testkit::generate(folder, &["KQvK", "KRvK", "--effort", "quick"]);
    assert_eq!(true_names(folder), ["KQvK.ebt", "KRvK.ebt"]);
    fs::remove_file(folder.join("KRvK.ebt")).unwrap();
    let repack = ["repack", "--layers", "wdl,dtz", "--drop-layers"];
    run(endbase().args(repack).arg(folder)).ok();
    assert_eq!(true_names(folder), ["KQvK.ebt"]);
    let syzygy = testkit::syzygy_tables().join("KRvK.rtbz");
    fs::copy(syzygy, folder.join("KRvK.rtbz")).unwrap();
    run(endbase().arg("seal").arg(folder)).ok();
    assert_eq!(true_names(folder), ["KQvK.ebt", "KRvK.rtbz"]);
}

#[test]
fn a_folder_that_is_copied_to_itself_becomes_a_mirror() {
    let folder = tables_for("KQvKR");
    let said = run(on(folder.path(), "copy").arg("--to").arg(folder.path()));
    said.ok().says("Copied 0 files");
    let names = true_names(folder.path());
    assert_eq!(names, ["KQvK.ebt", "KQvKR.ebt", "KRvK.ebt"]);
    let dtm_alone = fs::metadata(layers_of("KQvKR", "dtm").path().join("KQvKR.ebt"));
    let listed = &index_of(folder.path())["files"][1]["layers"]["dtm"];
    assert_eq!(*listed, dtm_alone.unwrap().len());
}

/// Rule I6.
#[test]
fn an_index_of_a_later_version_is_left_alone() {
    let (folder, later) = (tempdir().unwrap(), r#"{"version": 2}"#);
    fs::write(folder.path().join(INDEX), later).unwrap();
    let said = copy_to(folder.path(), &["KQvK"]).failed();
    said.says("version 2 needs another release");
    testkit::generate(folder.path(), &["KQvK", "--effort", "quick"]);
    assert_eq!(
        fs::read(folder.path().join(INDEX)).unwrap(),
        later.as_bytes()
    );
}

/// Downloads KQvK from a mirror whose index is the text that `change` makes of the true one.
fn with_index(args: &[&str], change: impl Fn(Value) -> String) -> (Outcome, Mock, TempDir) {
    let (mirror, target) = (mirror_of("KQvK"), tempdir().unwrap());
    fs::write(mirror.path().join(INDEX), change(index_of(mirror.path()))).unwrap();
    let mock = Mock::of(mirror.path());
    (download(&mock, &target, args), mock, target)
}

fn with_field(args: &[&str], field: &str, value: Value) -> (Outcome, Mock, TempDir) {
    with_index(args, |mut index| {
        index["files"][0][field] = value.clone();
        index.to_string()
    })
}

#[track_caller]
fn refused_at_once((said, mock, target): (Outcome, Mock, TempDir), why: &str) {
    said.failed().says(why);
    assert_eq!(mock.requests().len(), 1);
    assert_eq!(fs::read_dir(target.path()).unwrap().count(), 0);
}

/// Rule I1.
#[test]
fn an_index_names_nothing_outside_its_folder() {
    for name in [
        "../KQvK.ebt",
        "/KQvK.ebt",
        r"..\KQvK.ebt",
        "C:KQvK.ebt",
        "more/KQvK.ebt",
        "..",
        "",
        "KQvK\u{1b}[2J.ebt",
    ] {
        let tried = with_field(&[], "name", json!(name));
        assert!(!tried.0.err.contains('\u{1b}'));
        refused_at_once(tried, "is not the name of a file in the folder");
    }
}

/// Rule I2.
#[test]
fn an_index_that_is_too_large_or_malformed_is_refused() {
    let padded = |index: Value| index.to_string() + &" ".repeat(8 << 20);
    refused_at_once(with_index(&[], padded), "more than 8 MiB");
    let halved = |index: Value| index.to_string()[..100].to_owned();
    refused_at_once(with_index(&[], halved), "not a sound index");
    let later = |_| r#"{"version": 2, "files": 0}"#.to_owned();
    refused_at_once(with_index(&[], later), "needs another release");
    let endless = with_field(&[], "bytes", json!(u64::MAX));
    refused_at_once(endless, "a size that no table has");
    refused_at_once(with_field(&[], "sha256", json!("0")), "hexadecimal");
}

#[test]
fn what_the_drive_has_no_room_for_is_not_begun() {
    let huge = with_field(&[], "bytes", json!(1u64 << 48));
    refused_at_once(huge, "free: choose fewer endings");
}

/// Rule I3.
#[test]
fn what_a_later_release_adds_is_passed_over() {
    let (said, ..) = with_index(&[], |mut index| {
        let mut strangers = [(); 2].map(|()| index["files"][0].clone());
        strangers[0]["format"] = json!("other");
        strangers[1]["ending"] = json!("KQQQQvKQQ");
        index["files"][0]["layers"]["dtc"] = json!(4096);
        index["files"][0]["signature"] = json!([]);
        index["files"].as_array_mut().unwrap().extend(strangers);
        format!("\u{feff}{index:#}").replace('\n', "\r\n")
    });
    said.ok().says("Copied 1 file");
}

/// Rule I4.
#[test]
fn a_file_that_is_not_as_listed_is_refused() {
    let (all, part): (&[&str], &[&str]) = (&[], &["--layers", "dtm"]);
    for (args, field, value, why) in [
        (all, "sha256", json!("0".repeat(64)), "the SHA-256"),
        (
            part,
            "content_id",
            json!("0"),
            "not the file that was listed",
        ),
        (all, "ending", json!("KRvK"), "not the file that was listed"),
        (all, "bytes", json!(4096), "bytes, not 4096"),
        (all, "name", json!("gone.ebt"), "404 Not Found"),
    ] {
        let (said, _, target) = with_field(args, field, value);
        said.failed().says(why);
        assert_lacks(&target, "KQvK.ebt");
        assert_lacks(&target, "KRvK.ebt");
    }
}
