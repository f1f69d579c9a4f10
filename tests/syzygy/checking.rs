//! The seals that readers make for themselves: where they go, who makes them, and who waits.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use endbase::client::{Client, Presence};
use endbase::{ErrorKind, Layers, Position, Tablebase, Tables, TablesOptions, Wdl};
use endbase_folder::lock::Lock;
use endbase_folder::{SealHome, Sealing};
use tempfile::TempDir;
use testkit::daemon::{Daemon, eventually};
use testkit::syzygy::write_stand_in;
use testkit::{endbase, syzygy_tables};

use crate::{KQVKR_SET, copy_of, flip_bit, names};

const KRVK: &str = "8/8/8/4k3/8/8/8/KR6 w";
const NO_CLOCK: Duration = Duration::from_millis(u32::MAX as u64);

fn krvk() -> Position {
    KRVK.parse().unwrap()
}

fn kept_seal(table: &Path, seals: &Path) -> PathBuf {
    let home = SealHome::Folder(seals.to_owned());
    home.path_for(Sealing::open(table).unwrap().file()).unwrap()
}

/// A folder with Syzygy's KRvK and KQvK, and an empty one for seals.
struct Scene {
    tables: TempDir,
    seals: TempDir,
}

impl Scene {
    fn new() -> Self {
        Self {
            tables: copy_of(&["KRvK.rtbw", "KRvK.rtbz", "KQvK.rtbw"]),
            seals: tempfile::tempdir().unwrap(),
        }
    }

    fn options(&self) -> TablesOptions {
        Tables::options().seals(self.seals.path())
    }

    fn open(&self) -> Tables {
        self.options().open(self.tables.path()).unwrap()
    }

    fn daemon(&self) -> Daemon {
        Daemon::start(
            &[self.tables.path()],
            &["--seals", self.seals.path().to_str().unwrap()],
        )
    }

    fn seal_of(&self, name: &str) -> PathBuf {
        kept_seal(&self.tables.path().join(name), self.seals.path())
    }

    /// Runs `work` as another process would, which has KRvK's lock and keeps getting further.
    fn while_another_checks(&self, work: impl FnOnce() + Send) {
        let seal = self.seal_of("KRvK.rtbw");
        let _lock = Lock::take(&seal.with_extension("lock"), || {}).unwrap();
        let notes = File::create(seal.with_extension("sealing")).unwrap();
        std::thread::scope(|scope| {
            let worker = scope.spawn(work);
            for chunks in (0..).take_while(|_| !worker.is_finished()) {
                notes.set_len(chunks * 20_000).unwrap();
                std::thread::sleep(Duration::from_millis(50));
            }
        });
    }
}

#[test]
fn seals_go_to_the_state_folder_and_follow_a_file_to_any_path() {
    let (folder, home) = (copy_of(&["KRvK.rtbw"]), tempfile::tempdir().unwrap());
    let probe = |folder: &Path| {
        let mut command = endbase();
        command
            .env_remove("ENDBASE_SEALS")
            .env("XDG_STATE_HOME", home.path());
        command.args(["probe", "--json", KRVK, "--dir"]).arg(folder);
        assert!(command.output().unwrap().status.success());
    };
    probe(folder.path());
    let seals = home.path().join("endbase/seals");
    let seal = kept_seal(&folder.path().join("KRvK.rtbw"), &seals);
    let made = || seal.metadata().unwrap().modified().unwrap();
    let first = made();
    assert_eq!(names(folder.path()), ["KRvK.rtbw"]);
    probe(copy_of(&["KRvK.rtbw"]).path());
    assert_eq!((made(), names(&seals).len()), (first, 1));
}

#[test]
fn the_rest_follow_while_the_drive_is_idle() {
    let scene = Scene::new();
    let _tables = scene.open();
    for name in names(scene.tables.path()) {
        eventually("it is sealed", || scene.seal_of(&name).exists());
    }
}

#[test]
fn with_nowhere_to_write_files_are_checked_all_the_same() {
    let folder = copy_of(&KQVKR_SET);
    flip_bit(&folder.path().join("KQvKR.rtbw"), 500_000);
    let nowhere = folder.path().join("KQvK.rtbw/seals");
    let tables = Tables::options()
        .seals(nowhere)
        .open(folder.path())
        .unwrap();
    assert_eq!(tables.probe_wdl(&krvk()), Ok(Wdl::Win));
    let without_captures = "K3r3/8/5k2/Q7/8/8/8/8 w".parse().unwrap();
    let refusal = tables.probe_wdl(&without_captures).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::CorruptTable);
    assert!(
        refusal
            .to_string()
            .contains("KQvKR.rtbw: the file does not match"),
        "{refusal}"
    );
}

#[test]
fn off_reads_a_file_unchecked_and_writes_nothing() {
    let (folder, home) = (copy_of(&["KRvK.rtbw"]), tempfile::tempdir().unwrap());
    let path = folder.path().join("KRvK.rtbw");
    flip_bit(&path, path.metadata().unwrap().len() - 1);
    let succeeds = |args: &[&str], variable: &str| {
        let mut command = endbase();
        command
            .env("ENDBASE_SEALS", variable)
            .env("XDG_STATE_HOME", home.path());
        command.args(["probe", KRVK, "--dir"]).arg(folder.path());
        command.args(args).output().unwrap().status.success()
    };
    assert!(succeeds(&["--seals", "off"], "") && succeeds(&[], "off"));
    assert_eq!(names(home.path()).len(), 0);
    assert!(!succeeds(&[], ""));
}

#[test]
fn a_seal_that_is_damaged_lost_or_anothers_is_made_again() {
    let scene = Scene::new();
    let (tables, seal) = (scene.open(), scene.seal_of("KRvK.rtbz"));
    let dtz = |tables: &Tables| {
        tables
            .probe(&krvk(), Layers::DTZ)
            .unwrap()
            .dtz_ignoring_rounding()
    };
    let (truth, bytes) = (dtz(&tables), fs::read(&seal).unwrap());
    assert!(truth.is_some());
    flip_bit(&seal, 48);
    assert_eq!(
        (dtz(&scene.open()), fs::read(&seal).unwrap()),
        (truth, bytes.clone())
    );
    let opened = scene.open();
    fs::remove_file(&seal).unwrap();
    assert_eq!((dtz(&opened), fs::read(&seal).unwrap()), (truth, bytes));
    fs::copy(
        scene.seal_of("KRvK.rtbw"),
        scene.tables.path().join("KRvK.rtbz.seal"),
    )
    .unwrap();
    assert_eq!(dtz(&scene.open()), truth);
}

#[test]
fn a_sound_copy_serves_in_place_of_a_refused_one() {
    let (scene, sound) = (Scene::new(), copy_of(&["KRvK.rtbw"]));
    let damaged = scene.tables.path().join("KRvK.rtbw");
    flip_bit(&damaged, damaged.metadata().unwrap().len() - 1);
    let folders = [scene.tables.path(), sound.path()];
    let tables = scene.options().open_folders(&folders).unwrap();
    assert_eq!(tables.probe_wdl(&krvk()), Ok(Wdl::Win));
    let daemon = Daemon::start(&folders, &[]);
    eventually("the copy serves", || {
        daemon.client().probe_wdl(&krvk()) == Ok(Wdl::Win)
    });
    let problems = daemon.status()["problems"].to_string();
    assert!(
        problems.contains("does not match its own checksum"),
        "{problems}"
    );
}

#[test]
fn an_engine_on_a_clock_fails_and_says_so_once_while_others_wait() {
    for through_daemon in [false, true] {
        let (scene, told) = (Scene::new(), Arc::new(Mutex::new(Vec::new())));
        let mut waiters = Vec::new();
        let mut daemon = None;
        scene.while_another_checks(|| {
            daemon = through_daemon.then(|| scene.daemon());
            let path = (daemon.as_ref()).map_or(scene.tables.path().to_owned(), Daemon::socket);
            let hearer = told.clone();
            let engine = scene
                .options()
                .for_engine(move |it| hearer.lock().unwrap().push(*it));
            let (engine, person) = (
                engine.open(&path).unwrap(),
                scene.options().open(&path).unwrap(),
            );
            let unhurried = engine.clone();
            waiters.push(std::thread::spawn(move || {
                unhurried.probe_within(&krvk(), Layers::WDL, NO_CLOCK)
            }));
            waiters.push(std::thread::spawn(move || {
                person.probe(&krvk(), Layers::WDL)
            }));
            eventually("the engine is told", || {
                assert!(engine.try_probe_wdl(&krvk()).is_err());
                told.lock().unwrap().contains(&Presence::Checking)
            });
            for _ in 0..3 {
                let hurried = engine.probe_within(&krvk(), Layers::WDL, Duration::from_secs(3600));
                assert!(hurried.is_err());
            }
            assert!(waiters.iter().all(|waiter| !waiter.is_finished()));
            assert!(!scene.seal_of("KRvK.rtbw").exists());
        });
        for waiter in waiters {
            assert_eq!(waiter.join().unwrap().unwrap().wdl, Wdl::Win);
        }
        let told = told.lock().unwrap();
        assert_eq!(
            told.iter().filter(|&&it| it == Presence::Checking).count(),
            1
        );
    }
}

#[test]
fn a_client_with_a_timeout_is_told_of_the_check_and_status_shows_it() {
    let scene = Scene::new();
    scene.while_another_checks(|| {
        let daemon = scene.daemon();
        let client = Client::at(daemon.socket()).with_timeout(Duration::from_secs(1));
        eventually("it is told", || {
            let error = client.probe_wdl(&krvk()).unwrap_err();
            error.kind() == ErrorKind::NotYet
                && error.to_string().contains("KRvK.rtbw: it is being checked")
        });
        let printed = crate::run(&["status", "--socket"], &[&daemon.socket()]).1;
        assert!(
            printed.contains("Checking") && printed.contains("KRvK.rtbw"),
            "{printed}"
        );
    });
}

#[test]
fn a_process_that_has_stopped_with_the_lock_holds_nobody_up_for_good() {
    let scene = Scene::new();
    let _lock = Lock::take(&scene.seal_of("KRvK.rtbw").with_extension("lock"), || {}).unwrap();
    assert_eq!(scene.open().probe_wdl(&krvk()), Ok(Wdl::Win));
}

#[test]
fn a_check_goes_on_from_the_notes_of_an_earlier_process() {
    let (folder, seals) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let table = write_stand_in("KRvK".parse().unwrap(), 17 << 20, folder.path());
    let seal = kept_seal(&table, seals.path());
    // `seal` takes the same notes, and can be stopped after a chunk.
    let workshop = endbase_folder::writing::Workshop::enter(
        seals.path(),
        None,
        "KRvK".parse().unwrap(),
        || {},
    )
    .unwrap();
    let stopped = || {
        Sealing::open(&table)
            .unwrap()
            .seal(&seal, &workshop, |bytes| assert_eq!(bytes, 0))
    };
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(stopped)).is_err());
    fs::rename(
        workshop.folder.join("wdl.sealing"),
        seal.with_extension("sealing"),
    )
    .unwrap();
    let daemon = Daemon::start(
        &[folder.path()],
        &["--seals", seals.path().to_str().unwrap()],
    );
    assert_eq!(daemon.client().probe_wdl(&krvk()), Ok(Wdl::Draw));
    let io = fs::read_to_string(format!("/proc/{}/io", daemon.pid())).unwrap();
    let read: u64 = io.split_whitespace().nth(1).unwrap().parse().unwrap();
    assert!((1 << 20..8 << 20).contains(&read), "{read}");
    assert!(seal.exists() && !seal.with_extension("sealing").exists());
}

#[test]
fn seal_refuses_what_a_reader_would_and_keeps_a_strangers_file() {
    let folder = copy_of(&["KQvK.rtbz"]);
    let [path, seal, misnamed] =
        ["KQvK.rtbz", "KQvK.rtbz.seal", "KRvK.rtbw"].map(|name| folder.path().join(name));
    fs::copy(syzygy_tables().join("KQvK.rtbw"), &misnamed).unwrap();
    fs::write(&seal, "my notes on seals").unwrap();
    let (succeeded, printed) = crate::run(&["seal"], &[folder.path()]);
    assert!(
        !succeeded && printed.contains("it holds KQvK, not KRvK"),
        "{printed}"
    );
    let kept = fs::read_to_string(folder.path().join("KQvK.rtbz.seal.unusable-1"));
    assert_eq!(kept.unwrap(), "my notes on seals");
    flip_bit(&path, 10_000);
    let later = std::time::SystemTime::now() + Duration::from_secs(2);
    File::open(&path).unwrap().set_modified(later).unwrap();
    let (succeeded, printed) = crate::run(&["seal"], &[&path]);
    assert!(
        !succeeded && printed.contains("does not match its own checksum"),
        "{printed}"
    );
}
