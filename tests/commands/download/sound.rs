//! Mirrors that do as they should.

use std::sync::{Condvar, Mutex};

use endbase::{Folder, Layers, Tablebase};
use testkit::{small_tables, syzygy_tables};

use super::*;

#[test]
fn a_folder_that_copy_wrote_is_a_mirror_and_so_is_its_download_in_the_data_folder() {
    let (mirror, home) = (mirror_of("KQvKR"), tempdir().unwrap());
    let mock = Mock::of(mirror.path());
    let copy = || run(copy_from(&mock.url()).env("XDG_DATA_HOME", home.path())).ok();
    copy().says("Copied 3 files");
    for name in ["KQvK.ebt", "KRvK.ebt", "KQvKR.ebt", INDEX] {
        assert_same_file(mirror.path(), &home.path().join("endbase"), name);
    }
    let before = mock.requests().len();
    copy().says("Copied 0 files").says("found 3 there intact");
    assert_eq!(mock.requests().len(), before + 1);
}

#[test]
fn only_the_layers_that_were_asked_for_are_fetched() {
    let mirror = mirror_of("KQvKR");
    for layers in ["wdl", "dtm", "wdl,dtm"] {
        let (mock, target) = (Mock::of(mirror.path()), tempdir().unwrap());
        download(&mock, &target, &["KQvKR", "--layers", layers]).ok();
        assert_same_file(
            target.path(),
            layers_of("KQvKR", layers).path(),
            "KQvKR.ebt",
        );
        let size = fs::metadata(target.path().join("KQvKR.ebt")).unwrap().len();
        // The header, and the pages that a guide shares with another layer's.
        assert!(mock.bytes_asked_of("KQvKR.ebt") as u64 <= size + 8 * 4096);
    }
}

#[test]
fn mate_distances_join_a_folder_of_syzygy_files_which_are_not_read() {
    for mirror in [layers_of("KQvKR", "dtm"), mirror_of("KQvKR")] {
        let target = syzygy_folder(&["KQvK.rtbw", "KRvK.rtbw", "KQvKR.rtbw"]);
        fs::write(target.path().join("KQvK.rtbz"), "half a download").unwrap();
        let said = download(&Mock::of(mirror.path()), &target, &["--layers", "dtm"]).ok();
        assert_eq!(said.says("Copied 3 files").says("found 0").err, "");
        let mut probe = on(target.path(), "probe");
        let value = run(probe.args(["--seals", "off", "--json", BROWNE])).json();
        assert_eq!(value["dtm"], 69);
    }
}

#[test]
fn syzygy_files_come_from_several_folders_with_their_seals() {
    let folders = [
        syzygy_folder(&["KQvK.rtbw", "KRvK.rtbw"]),
        syzygy_folder(&["KQvK.rtbz", "KRvK.rtbz"]),
        syzygy_folder(&["KQvKR.rtbw", "KQvKR.rtbz"]),
    ];
    let mocks = folders.each_ref().map(|it| Mock::of(it.path()));
    let (second, third, target) = (mocks[1].url(), mocks[2].url(), tempdir().unwrap());
    let copy = |args: &[&str]| {
        let from = ["KQvKR", "--from", &second, "--from", &third];
        download(&mocks[0], &target, &[&from, args].concat()).ok()
    };
    copy(&["--layers", "wdl"]).says("Copied 3 files");
    let mut requests = mocks.iter().flat_map(Mock::requests);
    assert!(!requests.any(|it| it.name().ends_with(".rtbz")));
    copy(&[]).says("Copied 3 files").says("found 3");
    for name in ["KQvK.rtbw", "KRvK.rtbz", "KQvKR.rtbw", "KQvKR.rtbz"] {
        assert_same_file(syzygy_tables(), target.path(), name);
        assert!(target.path().join(format!("{name}.seal")).exists());
    }
    let again = tempdir().unwrap();
    let said = download(&Mock::of(target.path()), &again, &[]);
    said.ok().says("Copied 6 files");
}

#[test]
fn smaller_endings_that_the_target_has_need_not_be_on_the_mirror() {
    let (larger, target) = (syzygy_folder(&["KQvKR.rtbw"]), tempdir().unwrap());
    let mock = Mock::of(larger.path());
    let said = download(&mock, &target, &["KQvKR"]).failed();
    said.says("lacks KRvK and KQvK").says("only Syzygy files");
    copy_to(target.path(), &["KQvK", "KRvK"]).ok();
    let said = download(&mock, &target, &["KQvKR"]);
    said.ok().says("Copied 1 file");
}

#[test]
fn a_syzygy_mirror_is_searched_no_further_than_it_goes() {
    let folder = syzygy_folder(&["KQvK.rtbw", "KRvK.rtbw", "KRvK.rtbz"]);
    let (mock, target) = (Mock::of(folder.path()), tempdir().unwrap());
    download(&mock, &target, &[]).ok().says("Copied 3 files");
    // The index, both names of the 35 endings of three and four pieces, and the files.
    assert_eq!(mock.requests().len(), 1 + 2 * 35 + 3);

    let (games, target) = (folder.path().join("two.epd"), tempdir().unwrap());
    fs::write(&games, "8/8/8/8/8/2k5/8/KR6 w\n8/8/8/8/8/2k5/8/KB6 w\n").unwrap();
    let said = download(&mock, &target, &[games.to_str().unwrap()]).ok();
    said.says("Copied 2 files").says("left out KBvK");
}

#[test]
fn a_download_is_fitted_to_a_size() {
    let (mirror, target) = (mirror_of("KQvKR"), tempdir().unwrap());
    let said = download(&Mock::of(mirror.path()), &target, &["--fit", "1M"]);
    said.ok().says("Left out for lack of space");
    let filled = Folder::open(target.path()).unwrap();
    let endings = filled.endings().unwrap();
    assert!(endings.iter().map(|it| it.bytes).sum::<u64>() <= 1 << 20);
    let wdl = |tables: &Folder| tables.probe(&BROWNE.parse().unwrap(), Layers::WDL).unwrap();
    assert_eq!(wdl(&filled), wdl(&Folder::open(small_tables()).unwrap()));
}

#[test]
fn several_files_are_fetched_at_a_time() {
    let (mirror, target) = (mirror_of("KQvKR"), tempdir().unwrap());
    let (folder, arrived, changed) = (mirror.path().to_owned(), Mutex::new(0), Condvar::new());
    // It answers for no table until all three have been asked for.
    let mock = Mock::start(move |request| {
        if request.name() != INDEX && request.earlier == 0 {
            let mut count = arrived.lock().unwrap();
            *count += 1;
            changed.notify_all();
            let waited = changed.wait_timeout_while(count, PATIENCE, |count| *count < 3);
            if waited.unwrap().1.timed_out() {
                return Response::status(400);
            }
        }
        Response::file(&folder, request)
    });
    download(&mock, &target, &["--retries", "0"]).ok();
}
