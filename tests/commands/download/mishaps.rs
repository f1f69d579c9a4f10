//! What goes wrong on the way gives a retry or a clear error, and never a bad table.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use testkit::syzygy_tables;

use super::*;

const SYZYGY: [&str; 3] = ["KQvK.rtbw", "KRvK.rtbw", "KQvKR.rtbw"];

/// A mirror of each format, with the name of its large file.
fn both_formats() -> [(TempDir, &'static str); 2] {
    [
        (mirror_of("KQvKR"), "KQvKR.ebt"),
        (syzygy_folder(&SYZYGY), "KQvKR.rtbw"),
    ]
}

#[test]
fn a_cut_connection_is_resumed_where_it_ended() {
    for (mirror, name) in both_formats() {
        let size = fs::metadata(mirror.path().join(name)).unwrap().len() as usize;
        let step = size / 4 + 1;
        let mock = troubled(mirror.path(), name, move |_, sound| sound.cut_after(step));
        let target = tempdir().unwrap();
        // There are more cuts than retries, but each try gets further.
        let said = download(&mock, &target, &["KQvKR", "--retries", "1"]).ok();
        said.says("the connection was cut; trying again");
        assert_same_file(mirror.path(), target.path(), name);
        let last = mock.requests().into_iter().rfind(|it| it.name() == name);
        assert!(last.unwrap().range().unwrap().0 >= 3 * step);
    }
}

#[test]
fn a_run_that_gave_up_is_resumed_by_the_next() {
    for (mirror, name) in both_formats() {
        let mock = troubled(mirror.path(), name, |_, sound| sound.cut_after(300_000));
        let target = tempdir().unwrap();
        let said = download(&mock, &target, &["KQvKR", "--retries", "0"]).failed();
        said.says(&format!("{name}: the connection was cut"));
        assert_lacks(&target, name);
        let mock = Mock::of(mirror.path());
        let said = download(&mock, &target, &["KQvKR"]).ok();
        said.says("resumed after 256.00 KiB");
        assert_same_file(mirror.path(), target.path(), name);
        let size = fs::metadata(mirror.path().join(name)).unwrap().len() as usize;
        assert!(mock.bytes_asked_of(name) <= size - (256 << 10) + 4096);
    }
}

#[test]
fn a_partial_file_of_other_bytes_is_fetched_anew() {
    for (mirror, name) in both_formats() {
        let target = tempdir().unwrap();
        fs::write(target.path().join(format!(".{name}.copying")), [7; 9000]).unwrap();
        download(&Mock::of(mirror.path()), &target, &["KQvKR"]).ok();
        assert_same_file(mirror.path(), target.path(), name);
    }
}

#[test]
fn a_server_that_ignores_ranges_serves_resumptions_and_layers() {
    let ignoring = |folder: &Path, name| {
        let bytes = fs::read(folder.join(name)).unwrap();
        troubled(folder, name, move |request, _| match request.earlier {
            0 | 1 => Response::whole(&*bytes).cut_after(200_000),
            _ => Response::whole(&*bytes),
        })
    };
    for (mirror, name) in both_formats() {
        let target = tempdir().unwrap();
        let said = download(&ignoring(mirror.path(), name), &target, &["KQvKR"]);
        said.ok().says("the connection was cut");
        assert_same_file(mirror.path(), target.path(), name);
    }
    let (mirror, target, name) = (mirror_of("KQvKR"), tempdir().unwrap(), "KQvKR.ebt");
    let mock = ignoring(mirror.path(), name);
    download(&mock, &target, &["--layers", "dtm"]).ok();
    assert_same_file(layers_of("KQvKR", "dtm").path(), target.path(), name);
    let requests = mock.requests().into_iter().filter(|it| it.name() == name);
    assert_eq!(
        requests.count(),
        3,
        "one for each cut, and one for all the rest"
    );
}

#[test]
fn a_server_that_sends_other_bytes_than_it_says_is_found_out() {
    for (mirror, name) in both_formats() {
        let mock = troubled(mirror.path(), name, |_, mut sound| {
            (sound.body.get_mut(200_000).into_iter()).for_each(|byte| *byte ^= 1);
            sound
        });
        let target = tempdir().unwrap();
        let said = download(&mock, &target, &["KQvKR"]).failed();
        said.says(&format!("/tables/{name}: ")).says("checksum");
        assert_lacks(&target, name);
    }
}

#[test]
fn a_web_page_with_status_200_is_no_table() {
    for (mirror, name) in both_formats() {
        let mock = troubled(mirror.path(), name, |request, sound| {
            match request.earlier {
                1 | 3 => Response::web_page(),
                _ => sound,
            }
        });
        let target = tempdir().unwrap();
        let said = download(&mock, &target, &["KQvKR", "--retries", "0"]).failed();
        said.says(&format!("{name}: the server answers with a web page"));
        assert_lacks(&target, name);
        download(&mock, &target, &["KQvKR"]).ok();
        assert_same_file(mirror.path(), target.path(), name);
    }
}

#[test]
fn a_server_with_a_web_page_for_every_name_is_named_and_passed_over() {
    let (portal, target) = (Mock::start(|_| Response::web_page()), tempdir().unwrap());
    let said = download(&portal, &target, &["KQvK"]).failed();
    said.says("answers with a web page").says("lacks KQvK");
    let sound = Mock::of(syzygy_tables());
    let said = download(&portal, &target, &["KQvK", "--from", &sound.url()]);
    said.ok().says("Copied 2 files");
}

#[test]
fn a_file_that_changes_midway_is_refused() {
    for (mirror, name) in both_formats() {
        let mut same_size = fs::read(mirror.path().join(name)).unwrap();
        same_size.rotate_right(4096);
        let [shorter, tiny] = [600_016, 16].map(|size| same_size[..size].to_vec());
        for successor in [same_size, shorter, tiny] {
            let mock = troubled(mirror.path(), name, move |request, sound| {
                match request.earlier {
                    0 | 1 => sound.cut_after(200_000),
                    _ => Response::part(&successor, request),
                }
            });
            let target = tempdir().unwrap();
            let said = download(&mock, &target, &["KQvKR"]).failed();
            said.says("if the file has just changed");
            assert_lacks(&target, name);
        }
    }
}

#[test]
fn a_syzygy_file_under_another_endings_name_is_refused() {
    let (mirror, target) = (syzygy_folder(&["KRvK.rtbw"]), tempdir().unwrap());
    let [from, to] = ["KRvK.rtbw", "KQvK.rtbw"].map(|name| mirror.path().join(name));
    fs::rename(from, to).unwrap();
    let said = download(&Mock::of(mirror.path()), &target, &["KQvK"]);
    said.failed().says("KQvK.rtbw: it holds the wdl of KRvK");
    assert_lacks(&target, "KQvK.rtbw");
}

#[test]
fn a_write_that_fails_midway_leaves_no_table_and_is_resumed() {
    for (mirror, name) in both_formats() {
        let (mock, target) = (Mock::of(mirror.path()), tempdir().unwrap());
        let mut limited = without_proxies(Command::new("bash"));
        limited.args(["-c", r#"trap "" XFSZ; ulimit -f 400; exec "$@""#, "bash"]);
        limited.arg(testkit::program());
        limited.args(["copy", "KQvKR", "--from", &mock.url(), "--to"]);
        let said = run(limited.arg(target.path())).failed();
        said.says("cannot write").says(name);
        assert_lacks(&target, name);
        let said = download(&mock, &target, &["KQvKR"]).ok();
        said.says("resumed after 400.00 KiB");
        assert_same_file(mirror.path(), target.path(), name);
    }
}

/// The pauses between the requests for the index, which gets `refusals` before its sound answer.
fn pauses(refusals: fn(usize) -> Option<Response>) -> Vec<Duration> {
    let (mirror, times) = (mirror_of("KQvK"), Arc::new(Mutex::new(Vec::new())));
    let seen = times.clone();
    let mock = troubled(mirror.path(), INDEX, move |request, sound| {
        seen.lock().unwrap().push(Instant::now());
        refusals(request.earlier).unwrap_or(sound)
    });
    download(&mock, &tempdir().unwrap(), &[]).ok();
    let times = times.lock().unwrap();
    times.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

#[test]
fn pauses_double() {
    let pauses = pauses(|earlier| (earlier < 3).then(|| Response::status(502)));
    let least = [250, 500, 1000].map(Duration::from_millis);
    assert!(pauses.len() == 3 && pauses.iter().zip(least).all(|(pause, it)| *pause >= it));
}

#[test]
fn retry_after_is_honoured_in_seconds_and_as_a_date() {
    let pauses = pauses(|earlier| match earlier {
        0 => Some(Response::status(429).with("Retry-After: 2")),
        1 => Some(
            (Response::status(503).with("Date: Sun, 06 Nov 1994 08:49:37 GMT"))
                .with("Retry-After: Sun, 06 Nov 1994 08:49:39 GMT"),
        ),
        _ => None,
    });
    assert!(pauses.len() == 2 && pauses.iter().all(|it| it.as_secs() >= 2));
    let away = Mock::start(|_| Response::status(503).with("Retry-After: 86400"));
    let said = download(&away, &tempdir().unwrap(), &[]).failed();
    said.says("503 Service Unavailable").says("in 1440 minutes");
}

#[test]
fn a_failure_ends_the_waits_of_the_other_files() {
    let mirror = mirror_of("KQvKR");
    let folder = mirror.path().to_owned();
    let mock = Mock::start(move |request| match (request.name(), request.earlier) {
        (INDEX, _) => Response::file(&folder, request),
        ("KQvKR.ebt", 0) => Response::status(500),
        ("KQvKR.ebt", _) => Response::status(404),
        _ => Response::status(500),
    });
    let said = download(&mock, &tempdir().unwrap(), &["--retries", "1000"]);
    said.failed().says("KQvKR.ebt: the server answers 404");
}
