//! Folders as drives really have them, and files that change under the daemon.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;

use endbase::{ErrorKind, Layers, Tablebase, Wdl};
use endbase_client::wire::SharedCache;
use endbase_core::format::PAGE_BYTES;
use serde_json::json;
use testkit::daemon::{Daemon, eventually};
use testkit::{endbase, random_position};

use crate::load::Load;
use crate::raw::Raw;
use crate::{KQVKR_SET, copy_of, copy_table, deepest, kind_of, many_tables, sample, uniform_table};

const WATCHFUL: [&str; 4] = ["--rescan-interval", "0.02", "--cache", "128K"];
const UNWATCHFUL: [&str; 4] = ["--rescan-interval", "9999", "--cache", "128K"];

/// Six clients probe KQvKR, which may fail, and the smaller endings, which may not.
pub fn load_on(daemon: &Daemon) -> Load {
    let safe = sample(&["KQvK", "KRvK"], 200, Layers::ALL);
    let load = Load::start(daemon, &sample(&["KQvKR"], 400, Layers::ALL), &safe);
    load.run_a_while();
    load
}

pub fn await_recovery(daemon: &Daemon) {
    let (client, cases) = (daemon.client(), sample(&["KQvKR"], 50, Layers::ALL));
    let is_right = |(position, value): &_| client.probe(position, Layers::ALL) == Ok(*value);
    eventually("KQvKR is served again", || cases.iter().all(is_right));
}

pub fn mappings_under(daemon: &Daemon, folder: &Path) -> usize {
    let maps = fs::read_to_string(format!("/proc/{}/maps", daemon.pid())).unwrap();
    maps.matches(folder.to_str().unwrap()).count()
}

/// Fills `folder` with KQvKR and what it needs, and with all else that people leave there.
pub fn make_a_mess(folder: &Path) {
    copy_table("KQvKR", &folder.join("My Tables/4 pieces/kqvkr.EBT"));
    copy_table("KQvK", &folder.join("My Tables/renamed.ebt"));
    copy_table("KRvK", &folder.join("KRvK.ebt"));
    copy_table("KRvK", &folder.join("backup/KRvK (copy).ebt"));
    copy_table("KRvKN", &folder.join("KRvKN.ebt"));
    copy_table("KPvK", &folder.join("KPvK.ebt"));
    let half_copied = File::options().write(true).open(folder.join("KPvK.ebt"));
    half_copied.unwrap().set_len(3 * PAGE_BYTES as u64).unwrap();
    for name in [
        "._KRvK.ebt",
        "KRvK.rtbw",
        "KRvK.RTBZ",
        "notes.txt",
        "empty.ebt",
    ] {
        fs::write(folder.join(name), "").unwrap();
    }
}

pub fn check_the_mess(daemon: &Daemon) {
    let client = daemon.client();
    assert_eq!(client.probe(&deepest(), Layers::DTM).unwrap().dtm, Some(69));
    let half_copied = client.probe_wdl(&"8/8/8/4k3/8/8/4P3/4K3 w".parse().unwrap());
    assert_eq!(kind_of(half_copied), Some(ErrorKind::CorruptTable));
    (0..3).for_each(|_| client.rescan().unwrap());
    daemon.await_log("KPvK.ebt");
    daemon.await_log("empty.ebt");
    let (status, log) = (daemon.status(), daemon.log());
    assert_eq!(
        (&status["tables"], &status["endings"]),
        (&json!(4), &json!(4))
    );
    assert_eq!(
        status["incomplete"][0],
        json!({"ending": "KRvKN", "layer": "wdl", "needs": ["KNvK"]})
    );
    let counts = ["KPvK.ebt", "empty.ebt", "._"].map(|name| log.matches(name).count());
    assert_eq!(counts, [1, 1, 0], "{log}");
    let output = endbase()
        .args(["status", "--socket"])
        .arg(daemon.socket())
        .output()
        .unwrap();
    let report = String::from_utf8(output.stdout).unwrap();
    for part in [
        "KRvKN needs the WDL of KNvK",
        "cut short",
        "KRvK.RTBZ: the file is cut short",
        "(copy).ebt: not used",
    ] {
        assert!(report.contains(part), "{part} in {report}");
    }
}

#[test]
fn a_messy_folder_is_served_and_explained() {
    let folder = tempfile::tempdir().unwrap();
    make_a_mess(folder.path());
    nix::unistd::mkfifo(
        &folder.path().join("pipe.ebt"),
        nix::sys::stat::Mode::S_IRWXU,
    )
    .unwrap();
    std::os::unix::fs::symlink(".", folder.path().join("loop")).unwrap();
    let absent = folder.path().join("absent");
    check_the_mess(&Daemon::start(
        &[folder.path(), &absent, folder.path()],
        &WATCHFUL,
    ));
}

#[test]
fn a_thousand_tables_are_each_mapped_once_and_hold_no_descriptor() {
    let (tables, endings) = many_tables();
    let daemon = Daemon::start(&[tables.path()], &[]);
    eventually("all are open", || daemon.count("/tables") == 1025);
    let (client, mut random) = (daemon.client(), fastrand::Rng::with_seed(5));
    for &ending in &endings {
        assert_eq!(
            client.probe_wdl(&random_position(ending, &mut random)),
            Ok(Wdl::Draw)
        );
    }
    assert_eq!(mappings_under(&daemon, tables.path()), 1025);
    assert!(daemon.descriptors() < 32);
}

#[test]
fn a_folder_may_arrive_leave_and_come_back() {
    let (fixed, home) = (copy_of(&["KQvK", "KRvK"]), tempfile::tempdir().unwrap());
    let (here, away) = (home.path().join("here"), home.path().join("away"));
    let daemon = Daemon::start(&[fixed.path(), &here], &WATCHFUL);
    assert_eq!(
        kind_of(daemon.client().probe_wdl(&deepest())),
        Some(ErrorKind::MissingTable)
    );
    copy_table("KQvKR", &away.join("KQvKR.ebt"));
    fs::rename(&away, &here).unwrap();
    await_recovery(&daemon);
    let load = load_on(&daemon);
    fs::rename(&here, &away).unwrap();
    load.await_failures();
    assert_eq!(
        kind_of(daemon.client().probe_wdl(&deepest())),
        Some(ErrorKind::StorageUnavailable)
    );
    eventually("the file is let go", || {
        mappings_under(&daemon, home.path()) == 0
    });
    fs::rename(&away, &here).unwrap();
    await_recovery(&daemon);
    load.finish();
}

/// Rules S13, M2.
#[test]
fn a_file_that_is_truncated_damaged_or_overwritten_gives_errors_until_it_is_mended() {
    let other = fs::read(testkit::small_tables().join("KQvKQ.ebt")).unwrap();
    type Damage<'a> = &'a dyn Fn(&File, u64);
    let damages: [Damage; 3] = [
        &|file, _| file.set_len(5000).unwrap(),
        &|file, len| {
            (4196..len)
                .step_by(PAGE_BYTES)
                .for_each(|at| file.write_all_at(b"rot", at).unwrap())
        },
        &|file, len| {
            file.write_all_at(&other.repeat(9)[..len as usize], 0)
                .unwrap()
        },
    ];
    for args in [WATCHFUL, UNWATCHFUL] {
        let tables = copy_of(&KQVKR_SET);
        let path = tables.path().join("KQvKR.ebt");
        let (daemon, sound) = (
            Daemon::start(&[tables.path()], &args),
            fs::read(&path).unwrap(),
        );
        let (load, file) = (
            load_on(&daemon),
            File::options().write(true).open(&path).unwrap(),
        );
        for damage in damages {
            damage(&file, sound.len() as u64);
            load.await_failures();
            load.run_a_while();
            file.write_all_at(&sound, 0).unwrap();
            await_recovery(&daemon);
        }
        load.finish();
        assert!(daemon.count("/faults/corrupt") > 0);
    }
}

/// Rules M3, M6.
#[test]
fn a_replaced_file_never_answers_from_the_old_ones_pages() {
    let tables = tempfile::tempdir().unwrap();
    let put = |outcome| {
        let bytes = uniform_table("KQvKR".parse().unwrap(), outcome);
        fs::write(tables.path().join("KQvKR.ebt"), bytes).unwrap();
    };
    put(Wdl::Win);
    let daemon = Daemon::start(&[tables.path()], &UNWATCHFUL);
    let (client, memory) = (daemon.client(), Raw::greeted(&daemon.socket()).attach().1);
    let cache = SharedCache::open(&memory).unwrap();
    client.connect().unwrap();
    assert_eq!(client.probe_wdl(&deepest()), Ok(Wdl::Win));
    for outcome in [Wdl::Loss, Wdl::Draw, Wdl::Win] {
        let generation = cache.generation();
        // Long enough for the kernel's coarse clock to give the file another time.
        std::thread::sleep(std::time::Duration::from_millis(20));
        put(outcome);
        client.rescan().unwrap();
        assert_ne!(cache.generation(), generation);
        assert_eq!(client.probe_wdl(&deepest()), Ok(outcome));
        eventually("a search sees it too", || {
            client.try_probe_wdl(&deepest()) == Ok(outcome)
        });
    }
    assert_eq!(
        daemon.count("/reads/count"),
        3,
        "the first content's page was still cached"
    );
}

#[test]
fn eject_lets_go_of_one_folder_or_all_until_it_is_undone() {
    let (fixed, drive) = (copy_of(&["KQvK", "KRvK"]), copy_of(&["KQvKR"]));
    let daemon = Daemon::start(&[fixed.path(), drive.path()], &WATCHFUL);
    let eject = |args: &[&str]| {
        let output = endbase()
            .arg("eject")
            .args(args)
            .arg("--socket")
            .arg(daemon.socket())
            .output();
        output.unwrap().status.success()
    };
    let mappings = || [&fixed, &drive].map(|folder| mappings_under(&daemon, folder.path()));
    let load = load_on(&daemon);
    assert!(!eject(&["/no/such/folder"]));
    assert!(eject(&[drive.path().to_str().unwrap()]));
    load.await_failures();
    load.run_a_while();
    load.finish();
    assert_eq!(mappings(), [2, 0]);
    let message = daemon
        .client()
        .probe_wdl(&deepest())
        .unwrap_err()
        .to_string();
    assert!(message.contains("eject --undo"), "{message}");
    assert!(eject(&[]));
    assert_eq!(
        (mappings(), &daemon.status()["ejected"]),
        ([0, 0], &json!(true))
    );
    assert!(eject(&["--undo"]));
    assert_eq!(daemon.client().probe_wdl(&deepest()), Ok(Wdl::Win));
}

#[test]
fn after_ejecting_all_the_folders_that_stay_or_arrive_are_served_again() {
    let (fixed, drive, empty) = (copy_of(&["KRvK"]), copy_of(&["KQvKR"]), copy_of(&[]));
    let daemon = Daemon::start(&[fixed.path(), drive.path(), empty.path()], &WATCHFUL);
    daemon.client().eject().unwrap();
    copy_table("KQvK", &empty.path().join("KQvK.ebt"));
    eventually("the new table is served", || daemon.count("/tables") == 1);
    assert_eq!(daemon.status()["folders"][0]["state"], "ejected");
    drop(drive);
    eventually("the fixed folder is served", || {
        daemon.count("/tables") == 2
    });
}

#[test]
fn file_names_cannot_forge_log_or_status_lines() {
    let tables = tempfile::tempdir().unwrap();
    fs::write(
        tables.path().join("a\nerror: forged\r\x1b[2J\u{2028}.ebt"),
        "",
    )
    .unwrap();
    let daemon = Daemon::start(&[tables.path()], &[]);
    let output = endbase()
        .args(["status", "--socket"])
        .arg(daemon.socket())
        .output()
        .unwrap();
    daemon.await_log("forged");
    for text in [daemon.log(), String::from_utf8(output.stdout).unwrap()] {
        assert!(
            text.contains(r"a\nerror: forged\r\u{1b}[2J\u{2028}.ebt"),
            "{text}"
        );
    }
}
