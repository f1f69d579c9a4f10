//! Every wait has a bound. These tests count waits and do not time them: each timeout is far longer
//! than the test's patience, so a call that waited one out would fail it.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use endbase::client::{Client, Presence};
use endbase::{ErrorKind, Layers, Position, Tablebase, Value, Wdl};
use endbase_client::wire::{Options, Reply, Request, Status};
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::Signal;
use testkit::daemon::{Daemon, eventually};
use testkit::drive::Drive;
use testkit::small_tables;

use crate::raw::{Raw, encoded, probe};
use crate::{copy_of, deepest, kind_of, sample, uniform_table};

const UNAVAILABLE: Option<ErrorKind> = Some(ErrorKind::StorageUnavailable);
const FOR_EVER: Duration = Duration::from_secs(3600);

/// An engine's client, and whether each of its reports said that the tables are away.
struct Engine(Client, Arc<Mutex<Vec<bool>>>);

impl Engine {
    fn of(daemon: &Daemon) -> Self {
        let reports = Arc::new(Mutex::new(Vec::new()));
        let heard = reports.clone();
        let report = move |presence: &Presence| heard.lock().unwrap().push(presence.is_away());
        let client = daemon.client().for_engine(report).with_timeout(FOR_EVER);
        client.connect().unwrap();
        Self(client, reports)
    }

    #[track_caller]
    fn await_report(&self, is_away: bool) {
        eventually("it reports", || {
            self.1.lock().unwrap().last() == Some(&is_away)
        });
        let reports = self.1.lock().unwrap();
        assert!(reports[0] && reports.windows(2).all(|pair| pair[0] != pair[1]));
    }

    #[track_caller]
    fn await_answers(&self, cases: &[(Position, Value)]) {
        let is_right = |(position, value): &(_, Value)| self.0.probe_wdl(position) == Ok(value.wdl);
        eventually("probes are answered", || cases.iter().all(is_right));
    }
}

/// The error of a call that did not wait at all.
fn is_instant(error: &endbase::Error) -> bool {
    error.to_string() == "the daemon has stopped answering"
}

#[test]
fn a_stopped_daemon_costs_each_thread_one_wait_and_is_reported_once() {
    let daemon = Daemon::start(&[small_tables()], &[]);
    let (engine, cases) = (Engine::of(&daemon), sample(&["KRvKN"], 400, Layers::WDL));
    engine.await_answers(&[(deepest(), Value::new(Wdl::Win, None, None, 0))]);
    daemon.signal(Signal::SIGSTOP);
    std::thread::scope(|scope| {
        for cases in cases.chunks(100) {
            scope.spawn(|| {
                let errors = cases
                    .iter()
                    .filter_map(|it| engine.0.probe_wdl(&it.0).err());
                assert!(errors.filter(|error| !is_instant(error)).count() <= 1);
            });
        }
    });
    assert!(is_instant(
        &engine.0.moves(&deepest(), Layers::ALL).unwrap_err()
    ));
    assert_eq!(engine.0.probe_wdl(&deepest()), Ok(Wdl::Win));
    engine.await_report(true);
    daemon.signal(Signal::SIGCONT);
    engine.await_answers(&cases);
    engine.await_report(false);
}

#[test]
fn probes_that_wait_little_or_never_also_find_that_the_daemon_has_stopped() {
    let daemon = Daemon::start(&[small_tables()], &[]);
    let (hasty, searching) = (Engine::of(&daemon), Engine::of(&daemon));
    eventually("both are attached", || daemon.count("/connections") >= 3);
    daemon.signal(Signal::SIGSTOP);
    eventually("short waits end too", || {
        let answer = hasty
            .0
            .probe_within(&deepest(), Layers::WDL, Duration::from_millis(5));
        answer.is_err_and(|error| is_instant(&error))
    });
    eventually("misses say so", || {
        kind_of(searching.0.try_probe_wdl(&deepest())) == UNAVAILABLE
    });
    [&hasty, &searching]
        .iter()
        .for_each(|engine| engine.await_report(true));
    daemon.signal(Signal::SIGCONT);
    eventually("pages come", || {
        searching.0.try_probe_wdl(&deepest()) == Ok(Wdl::Win)
    });
    [&hasty, &searching]
        .iter()
        .for_each(|engine| engine.await_report(false));
}

#[test]
fn an_engine_outlasts_a_daemon_that_is_stopped_killed_and_started_again() {
    let mut daemon = Daemon::start(&[small_tables()], &[]);
    let engine = Engine::of(&daemon);
    daemon.signal(Signal::SIGSTOP);
    assert_eq!(kind_of(engine.0.probe_wdl(&deepest())), UNAVAILABLE);
    engine.await_report(true);
    daemon.restart();
    engine.await_answers(&sample(&["KQvKR"], 20, Layers::WDL));
    engine.await_report(false);
}

#[test]
fn a_standard_error_that_nobody_reads_holds_up_neither_probes_nor_sigterm() {
    let folder = copy_of(&["KQvKR"]);
    for number in 0..3000 {
        std::fs::write(folder.path().join(format!("junk-{number}.ebt")), "").unwrap();
    }
    let (_unread, pipe) = std::io::pipe().unwrap();
    let mut daemon = Daemon::start_with(&[folder.path()], &[], |command| {
        command.stdout(pipe.try_clone().unwrap()).stderr(pipe);
    });
    eventually("lines are dropped", || {
        daemon.count("/log_lines_dropped") > 0
    });
    eventually("it serves", || {
        daemon.client().probe_wdl(&deepest()) == Ok(Wdl::Win)
    });
    assert!(daemon.stop().success());
}

#[test]
fn tables_that_a_limited_address_space_cannot_map_are_a_problem_and_are_still_served() {
    const LIMIT: u64 = 1 << 30;
    let folder = copy_of(&["KQvKR"]);
    // Sparse files of ever smaller sizes, which between them would take every last page.
    let sizes = (0..30).map(|at| (LIMIT / 4096) >> (at / 2));
    for (ending, pages) in endbase::Material::all_up_to(5)
        .into_iter()
        .skip(35)
        .zip(sizes)
    {
        let table = uniform_table(ending, Wdl::Draw);
        let mut header =
            endbase_core::format::Header::parse(table.first_chunk().unwrap(), Default::default())
                .unwrap();
        header.page_count = pages.max(16);
        let mut file = std::fs::File::create(folder.path().join(format!("{ending}.ebt"))).unwrap();
        file.write_all(&[&header.to_page(), &table[4096..]].concat())
            .unwrap();
        file.set_len(header.file_bytes()).unwrap();
    }
    let daemon = Daemon::start_with(&[folder.path()], &["--cache", "16M"], |command| {
        let limit = || Ok(setrlimit(Resource::RLIMIT_AS, LIMIT, LIMIT)?);
        // SAFETY: `setrlimit` may be called between `fork` and `exec`.
        #[allow(unsafe_code)]
        unsafe {
            command.pre_exec(limit)
        };
    });
    assert!(
        daemon.status()["problems"][0]["message"]
            .as_str()
            .unwrap()
            .contains("ulimit -v")
    );
    let clients: Vec<_> = (0..8).map(|_| daemon.client()).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for (info, client) in daemon
        .client()
        .endings()
        .unwrap()
        .iter()
        .zip(clients.iter().cycle())
    {
        let position = testkit::random_position(info.ending, &mut random);
        assert_eq!(
            kind_of(client.probe_wdl(&position)),
            None,
            "{}",
            info.ending
        );
    }
}

#[test]
fn status_tells_a_folder_that_never_existed_from_a_pulled_drive() {
    let (home, tables) = (tempfile::tempdir().unwrap(), copy_of(&["KQvKR"]));
    let [mistyped, unplugged] = ["mistyped", "unplugged"].map(|name| home.path().join(name));
    std::os::unix::fs::symlink(tables.path(), &unplugged).unwrap();
    let daemon = Daemon::start(&[&mistyped, &unplugged], &["--rescan-interval", "0.05"]);
    let engine = Engine::of(&daemon);
    std::fs::remove_file(&unplugged).unwrap();
    engine.await_report(true);
    let folders = &daemon.status()["folders"];
    assert_eq!(
        [&folders[0]["reason"], &folders[1]["reason"]],
        ["never-seen", "pulled"]
    );
    let mut status = testkit::endbase();
    let printed = status
        .args(["status", "--socket"])
        .arg(daemon.socket())
        .output()
        .unwrap()
        .stdout;
    let printed = String::from_utf8(printed).unwrap();
    assert!(
        printed.contains("mistyped: no such folder has existed")
            && printed.contains("unplugged: its drive was pulled out"),
        "{printed}"
    );
    std::os::unix::fs::symlink(tables.path(), &unplugged).unwrap();
    engine.await_report(false);
}

/// Rule S20.
#[test]
#[ignore = "needs root"]
fn an_engine_waits_for_a_slow_drive_and_once_for_one_that_hangs() {
    let (tables, sound) = (
        copy_of(&["KQvKR", "KRvKN", "KRvKB"]),
        copy_of(&["KQvK", "KRvK"]),
    );
    let drive = Drive::mount(tables.path());
    let daemon = Daemon::start(&[drive.path(), sound.path()], &["--read-timeout", "3600"]);
    let engine = Engine::of(&daemon);
    drive.set_delay(Duration::from_millis(20));
    let mut raw = Raw::greeted(&daemon.socket());
    let options = Options {
        progress: true,
        ..Options::default()
    };
    assert_eq!(
        raw.call(&encoded(&Request::Options(options))),
        Reply::Options(options)
    );
    // Together these reads take far longer than a stall.
    let cases = sample(&["KQvKR"], 100, Layers::WDL);
    raw.send(&encoded(&probe(
        &Vec::from_iter(cases.iter().map(|it| it.0)),
        u32::MAX,
    )));
    let working =
        std::iter::repeat_with(|| raw.receive().0.status).take_while(|&it| it == Status::WORKING);
    assert!(working.count() > 0);
    engine.await_answers(&cases);

    drive.set_delay(Duration::ZERO);
    drive.set_hanging(true);
    let cases = sample(&["KRvKN", "KRvKB"], 500, Layers::WDL);
    assert!(
        cases
            .iter()
            .all(|it| kind_of(engine.0.probe_wdl(&it.0)) == UNAVAILABLE)
    );
    engine.await_answers(&sample(&["KQvK"], 50, Layers::WDL));
    engine.await_report(true);
    drive.set_hanging(false);
    engine.await_answers(&cases);
    engine.await_report(false);
}

#[test]
#[ignore = "needs root"]
fn a_new_daemon_takes_over_from_one_that_was_killed_during_a_hung_read() {
    let (tables, sound) = (copy_of(&["KRvKN"]), copy_of(&["KQvKR"]));
    let drive = Drive::mount(tables.path());
    let old = Daemon::start(&[drive.path(), sound.path()], &["--read-timeout", "0.2"]);
    let (engine, patient) = (Engine::of(&old), old.client().with_timeout(FOR_EVER));
    drive.set_hanging(true);
    drive.set_frozen(true);
    let cold = sample(&["KRvKN"], 1, Layers::WDL)[0].0;
    assert_eq!(kind_of(patient.probe_wdl(&cold)), UNAVAILABLE);
    std::thread::sleep(Duration::from_millis(2500));
    old.signal(Signal::SIGKILL);
    std::thread::sleep(Duration::from_millis(100));
    assert!(
        std::os::unix::net::UnixStream::connect(old.socket()).is_ok(),
        "it lingers"
    );
    let mut serve = testkit::endbase();
    serve
        .args(["serve", "--dir"])
        .arg(sound.path())
        .arg("--socket")
        .arg(old.socket());
    let mut new = serve
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually("searches get pages", || {
        assert!(
            new.try_wait().unwrap().is_none(),
            "the new daemon has exited"
        );
        engine.0.try_probe_wdl(&deepest()) == Ok(Wdl::Win)
    });
    let answer = patient.probe(&deepest(), Layers::DTM);
    new.kill().unwrap();
    new.wait().unwrap();
    drive.set_frozen(false);
    drive.set_hanging(false);
    assert_eq!(answer.unwrap().dtm, Some(69));
}
