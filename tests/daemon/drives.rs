//! Drives that are slow, fail, hang or are pulled out, while clients probe.

use std::collections::HashSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use endbase::client::Client;
use endbase::{ErrorKind, Layers, Tablebase, Wdl};
use endbase_client::wire::Reply;
use tempfile::TempDir;
use testkit::daemon::{Daemon, PATIENCE, eventually};
use testkit::drive::Drive;
use testkit::small_tables;
use testkit::syzygy::write_stand_in;

use crate::folders::{await_recovery, check_the_mess, load_on, make_a_mess, mappings_under};
use crate::raw::{Raw, encoded, probe};
use crate::{copy_of, deepest, kind_of, many_tables, sample};

const UNAVAILABLE: Option<ErrorKind> = Some(ErrorKind::StorageUnavailable);
const ARGS: [&str; 6] = [
    "--cache",
    "128K",
    "--rescan-interval",
    "0.05",
    "--read-timeout",
    "2",
];

/// KQvKR on a drive, and the endings that it leads to on a sound disk.
pub struct Rig {
    pub daemon: Daemon,
    pub drive: Option<Drive>,
    pub source: TempDir,
    mount_point: TempDir,
    _fixed: TempDir,
}

impl Rig {
    pub fn new() -> Self {
        let (fixed, source) = (copy_of(&["KQvK", "KRvK"]), copy_of(&["KQvKR", "KRvKN"]));
        let mount_point = tempfile::tempdir().unwrap();
        let mut rig = Self {
            daemon: Daemon::start(&[mount_point.path(), fixed.path()], &ARGS),
            drive: None,
            source,
            mount_point,
            _fixed: fixed,
        };
        rig.plug_in();
        rig
    }

    pub fn plug_in(&mut self) {
        self.drive = Some(Drive::mount_at(self.source.path(), self.mount_point.path()));
        await_recovery(&self.daemon);
        eventually("all its tables are open", || {
            self.daemon.count("/tables") == 4
        });
    }

    pub fn drive(&self) -> &Drive {
        self.drive.as_ref().unwrap()
    }
}

#[test]
#[ignore = "needs root"]
fn io_errors_fail_only_the_probes_that_meet_them() {
    let rig = Rig::new();
    let load = load_on(&rig.daemon);
    rig.drive().set_failing(true);
    rig.drive().drop_kernel_cache();
    load.await_failures();
    load.run_a_while();
    let cold = sample(&["KRvKN"], 1, Layers::WDL)[0].0;
    let error = rig.daemon.client().probe_wdl(&cold).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::StorageUnavailable);
    assert!(
        error.to_string().contains("KRvKN.ebt: Input/output error"),
        "{error}"
    );
    rig.drive().set_failing(false);
    await_recovery(&rig.daemon);
    load.finish();
    assert_eq!(
        rig.daemon
            .log()
            .matches("KQvKR.ebt: Input/output error")
            .count(),
        1
    );
}

/// Rule S12.
#[test]
#[ignore = "needs root"]
fn a_hanging_drive_holds_up_no_hit_no_status_and_no_other_drive() {
    let rig = Rig::new();
    let (load, cold) = (
        load_on(&rig.daemon),
        sample(&["KRvKN"], 1, Layers::WDL)[0].0,
    );
    rig.drive().drop_kernel_cache();
    rig.drive().set_hanging(true);
    rig.drive().set_frozen(true);
    let mut raw = Raw::greeted(&rig.daemon.socket());
    for (wait_ms, kind) in [
        (0, Some(ErrorKind::NotYet)),
        (20, UNAVAILABLE),
        (u32::MAX, UNAVAILABLE),
    ] {
        let Reply::Values(mut values) = raw.call(&encoded(&probe(&[cold], wait_ms))) else {
            panic!("no values")
        };
        assert_eq!(kind_of(values.remove(0)), kind);
    }
    load.await_failures();
    load.run_a_while();
    eventually("status says so", || {
        rig.daemon.status()["folders"][0]["state"] == "hanging"
    });
    assert!(rig.daemon.count("/reads/pending") > 0);
    rig.drive().set_frozen(false);
    rig.drive().set_hanging(false);
    await_recovery(&rig.daemon);
    load.finish();
}

/// Each new connection maps a stack, which a page fault that holds the address space would block.
#[test]
#[ignore = "needs root"]
fn a_drive_that_is_slow_to_fail_does_not_keep_new_clients_waiting() {
    let rig = Rig::new();
    let (client, cold) = (rig.daemon.client(), sample(&["KRvKN"], 1, Layers::WDL)[0]);
    let maps = || fs::read_to_string(format!("/proc/{}/maps", rig.daemon.pid())).unwrap();
    rig.drive().set_failing(true);
    rig.drive().hang_file("KRvKN.ebt");
    assert_eq!(kind_of(client.probe_wdl(&cold.0)), UNAVAILABLE);
    let mut held = Vec::new();
    for _ in 0..4 {
        rig.drive().release_reads();
        std::thread::sleep(Duration::from_millis(50));
        held.extend((0..20).map(|_| Raw::greeted(&rig.daemon.socket())));
    }
    rig.drive().set_failing(false);
    rig.drive().set_hanging(false);
    eventually("it recovers", || {
        client.probe_wdl(&cold.0) == Ok(cold.1.wdl)
    });
    assert!(
        maps()
            .lines()
            .any(|line| line.contains("r--s") && line.ends_with("KRvKN.ebt"))
    );
}

#[test]
#[ignore = "needs root"]
fn after_one_overdue_read_the_whole_drive_counts_as_hanging() {
    let rig = Rig::new();
    let client = rig.daemon.client();
    rig.drive().drop_kernel_cache();
    rig.drive().hang_file("KQvKR.ebt");
    let mut cases = sample(&["KQvKR"], 500, Layers::WDL).into_iter();
    assert_eq!(
        cases.find_map(|case| kind_of(client.probe_wdl(&case.0))),
        UNAVAILABLE
    );
    assert_eq!(rig.daemon.status()["folders"][0]["state"], "hanging");
    let (position, value) = sample(&["KRvKN"], 1, Layers::WDL)[0];
    let error = client.probe_wdl(&position).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("KRvKN.ebt: the drive does not answer"),
        "{error}"
    );
    // Its pages are still fetched, in case only the one file hangs.
    eventually("they arrive", || {
        client.probe_wdl(&position) == Ok(value.wdl)
    });
    rig.drive().set_hanging(false);
    eventually("it is ready", || {
        rig.daemon.status()["folders"][0]["state"] == "ready"
    });
}

#[test]
#[ignore = "needs root"]
fn the_daemon_starts_and_stops_beside_a_frozen_drive() {
    let (drive, fixed) = (Drive::mount(small_tables()), copy_of(&["KQvKR"]));
    drive.set_frozen(true);
    let mut daemon = Daemon::start(&[drive.path(), fixed.path()], &[]);
    assert_eq!(daemon.client().probe_wdl(&deepest()), Ok(Wdl::Win));
    daemon.signal(nix::sys::signal::Signal::SIGTERM);
    eventually("the socket is gone", || !daemon.socket().exists());
    drive.set_frozen(false);
    assert!(daemon.stop().success());
}

#[test]
#[ignore = "needs root"]
fn a_drive_is_pulled_out_and_comes_back_and_is_ejected_and_comes_back() {
    let mut rig = Rig::new();
    let load = load_on(&rig.daemon);
    assert!(!rig.drive().unmount(), "the files are mapped");
    rig.drive = None;
    load.await_failures();
    load.run_a_while();
    eventually("it has gone", || rig.daemon.count("/folders/0/gone") == 2);
    assert_eq!(
        kind_of(rig.daemon.client().probe_wdl(&deepest())),
        UNAVAILABLE
    );
    rig.plug_in();
    rig.daemon
        .client()
        .eject_folder(rig.drive().path())
        .unwrap();
    eventually("it can be unmounted", || rig.drive().unmount());
    rig.drive = None;
    eventually("it has left", || rig.daemon.status()["ejected"] == false);
    load.await_failures();
    rig.plug_in();
    load.run_a_while();
    load.finish();
}

#[test]
#[ignore = "needs root"]
fn a_page_that_four_clients_want_is_read_once() {
    let tables = copy_of(&["KQvKR"]);
    let drive = Drive::mount(tables.path());
    drive.set_delay(Duration::from_millis(2));
    let (daemon, cases) = (
        Daemon::start(&[drive.path()], &[]),
        sample(&["KQvKR"], 60, Layers::WDL),
    );
    std::thread::scope(|scope| {
        for waits in [true, true, false, false] {
            let (client, cases) = (daemon.client(), &cases);
            scope.spawn(move || {
                cases
                    .iter()
                    .for_each(|(position, _)| drop(client.try_probe_wdl(position)));
                let probe = if waits {
                    Client::probe_wdl
                } else {
                    Client::try_probe_wdl
                };
                eventually("all are answered", || {
                    cases.iter().all(|it| probe(&client, &it.0) == Ok(it.1.wdl))
                });
            });
        }
    });
    let reads = drive.reads();
    assert!(reads.len() <= 3 + cases.len(), "{reads:?}");
    // The kernel would hide a second read from the drive, but not from this count.
    eventually("each page has been read once", || {
        daemon.count("/reads/bytes") <= daemon.count("/cache/used_bytes")
    });
}

#[test]
#[ignore = "needs root"]
fn probes_that_wait_have_nothing_read_ahead() {
    let tables = copy_of(&["KQvKR"]);
    let drive = Drive::mount(tables.path());
    let daemon = Daemon::start(&[drive.path()], &[]);
    let client = daemon.client();
    for (position, value) in sample(&["KQvKR"], 60, Layers::WDL) {
        assert_eq!(client.probe_wdl(&position), Ok(value.wdl));
    }
    let reads = drive.reads();
    assert_eq!(reads.iter().collect::<HashSet<_>>().len(), reads.len());
    assert!(reads.iter().all(|&(_, _, len)| len <= 8192), "{reads:?}");
}

#[test]
#[ignore = "needs root"]
fn syzygy_files_meet_failures_hangs_and_ejection_as_ours_do() {
    let drive = Drive::mount(testkit::syzygy_tables());
    let daemon = Daemon::start(&[drive.path()], &ARGS);
    let (client, cases) = (daemon.client(), sample(&["KRvKN"], 200, Layers::WDL));
    let failures = || {
        let answers = cases.iter().map(|(position, value)| {
            client
                .probe_wdl(position)
                .map(|wdl| assert_eq!(wdl, value.wdl))
        });
        answers
            .map(kind_of)
            .filter(Option::is_some)
            .inspect(|&kind| assert_eq!(kind, UNAVAILABLE))
            .count()
    };
    assert_eq!(failures(), 0);
    for set_fault in [Drive::set_failing, Drive::set_hanging] {
        drive.drop_kernel_cache();
        set_fault(&drive, true);
        assert!(failures() > 100);
        set_fault(&drive, false);
        eventually("it recovers", || failures() == 0);
    }
    client.eject().unwrap();
    assert_eq!(failures(), cases.len());
    eventually("it can be unmounted", || drive.unmount());
}

#[test]
#[ignore = "needs root"]
fn opening_a_thousand_tables_reads_only_their_headers() {
    let (tables, _) = many_tables();
    let drive = Drive::mount(tables.path());
    let daemon = Daemon::start(&[drive.path()], &[]);
    eventually("all are open", || daemon.count("/tables") == 1025);
    let reads = drive.reads();
    assert!(
        reads.len() == 1025
            && reads
                .iter()
                .all(|&(_, offset, len)| (offset, len) == (0, 4096))
    );
}

fn run(program: &str, args: &[&str]) -> String {
    let output = Command::new(program).args(args).output().unwrap();
    assert!(
        output.status.success(),
        "{program}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// An exFAT image on a loop device.
struct Stick {
    device: String,
    mount_point: String,
}

impl Drop for Stick {
    fn drop(&mut self) {
        let _ = Command::new("umount")
            .args(["--lazy", &self.mount_point])
            .output();
        let _ = Command::new("losetup")
            .args(["--detach", &self.device])
            .output();
    }
}

#[test]
#[ignore = "needs root, exfat-fuse and exfatprogs"]
fn a_read_only_exfat_stick_is_served_ejected_and_served_again() {
    let home = tempfile::tempdir().unwrap();
    let [image, mount_point] =
        ["image", "USB STICK"].map(|name| format!("{}/{name}", home.path().display()));
    fs::File::create(&image).unwrap().set_len(32 << 20).unwrap();
    fs::create_dir(&mount_point).unwrap();
    run("mkfs.exfat", &[&image]);
    let stick = Stick {
        device: run("losetup", &["--find", "--show", &image]),
        mount_point,
    };
    let folder = Path::new(&stick.mount_point);
    let mount = |mode| {
        run(
            "mount.exfat-fuse",
            &["-o", mode, &stick.device, &stick.mount_point],
        )
    };
    let unmount = || {
        let tried = || Command::new("umount").arg(folder).output().unwrap();
        eventually("it can be unmounted", || tried().status.success());
    };
    mount("rw");
    make_a_mess(folder);
    unmount();
    mount("ro");
    let daemon = Daemon::start(&[folder], &ARGS);
    check_the_mess(&daemon);
    assert!(mappings_under(&daemon, folder) >= 4);
    let load = crate::load::Load::start(&daemon, &sample(&["KQvKR"], 300, Layers::ALL), &[]);
    load.run_a_while();
    daemon.client().eject().unwrap();
    unmount();
    load.await_failures();
    eventually("it has left", || daemon.status()["ejected"] == false);
    mount("ro");
    await_recovery(&daemon);
    load.finish();
}

/// The program as a user with no rights. It runs from `home`, since the build folder may be private.
fn as_nobody(home: &Path) -> Command {
    let program: PathBuf = home.join("endbase");
    if !program.exists() {
        run(
            "cp",
            &[env!("CARGO_BIN_EXE_endbase"), program.to_str().unwrap()],
        );
    }
    let mut command = Command::new(program);
    command.uid(65534).gid(65534).current_dir(home);
    command
}

#[test]
#[ignore = "needs root"]
fn permissions_decide_who_reads_who_connects_and_who_ejects() {
    let (home, tables) = (tempfile::tempdir().unwrap(), copy_of(&["KQvKR"]));
    let allow =
        |path: &Path, mode| fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    allow(home.path(), 0o777);
    allow(tables.path(), 0o700);
    let mut serve = as_nobody(home.path());
    serve.stderr(std::process::Stdio::null());
    let unprivileged = Daemon::start_with(&[tables.path()], &ARGS, |command| {
        allow(
            Path::new(command.get_args().last().unwrap())
                .parent()
                .unwrap(),
            0o777,
        );
        serve
            .args(command.get_args())
            .stdout(std::process::Stdio::null());
        *command = serve;
    });
    let problem = &unprivileged.status()["problems"][0];
    assert_eq!(problem["path"], tables.path().to_str().unwrap());
    assert!(
        problem["message"]
            .as_str()
            .unwrap()
            .contains("setfacl -m u:nobody"),
        "{problem}"
    );
    allow(tables.path(), 0o755);
    let client = Client::at(unprivileged.socket()).with_timeout(PATIENCE);
    eventually("the cure works", || {
        client.probe_wdl(&deepest()) == Ok(Wdl::Win)
    });

    let cases: [(&[&str], _, _); 4] = [
        (&[], "status", "may not connect"),
        (&["--socket-group", "65534"], "status", ""),
        (&["--socket-mode", "666"], "status", ""),
        (&["--socket-mode", "666"], "eject", "try sudo"),
    ];
    for (args, command, complaint) in cases {
        let daemon = Daemon::start(&[tables.path()], args);
        allow(daemon.socket().parent().unwrap(), 0o755);
        let output = as_nobody(home.path())
            .args([command, "--socket"])
            .arg(daemon.socket())
            .output()
            .unwrap();
        assert_eq!(output.status.success(), complaint.is_empty());
        assert!(String::from_utf8_lossy(&output.stderr).contains(complaint));
    }
}

/// A slow drive with unsealed stand-ins of 6, 4 and 2 MiB, and a position of the first.
fn unsealed_drive() -> (TempDir, Drive, endbase::Position) {
    let folder = tempfile::tempdir().unwrap();
    for (ending, size) in [("KRvK", 6 << 20), ("KQvK", 4 << 20), ("KPvK", 2 << 20)] {
        write_stand_in(ending.parse().unwrap(), size, folder.path());
    }
    let drive = Drive::mount(folder.path());
    drive.set_delay(Duration::from_millis(100));
    (folder, drive, "8/8/8/4k3/8/8/8/KR6 w".parse().unwrap())
}

#[test]
#[ignore = "needs root"]
fn a_wanted_file_is_checked_first_and_then_the_small_before_the_large() {
    let (_folder, drive, position) = unsealed_drive();
    let daemon = Daemon::start(&[drive.path()], &[]);
    assert_eq!(
        Client::at(daemon.socket()).probe_wdl(&position),
        Ok(Wdl::Draw)
    );
    drive.set_delay(Duration::ZERO);
    eventually("all are sealed", || daemon.count("/syzygy/unsealed") == 0);
    let mut order: Vec<_> = drive.reads();
    order.retain(|(_, offset, len)| (*offset..offset + u64::from(*len)).contains(&(7 << 18)));
    let order: Vec<_> = order.iter().map(|read| &read.0).collect();
    assert_eq!(order, ["KRvK.rtbw", "KPvK.rtbw", "KQvK.rtbw"]);
}

#[test]
#[ignore = "needs root"]
fn a_check_meets_failures_hangs_and_ejection_as_reads_do() {
    let (_folder, drive, position) = unsealed_drive();
    let daemon = Daemon::start(&[drive.path()], &ARGS);
    let probe = || kind_of(Client::at(daemon.socket()).probe_wdl(&position));
    eventually("all are open", || daemon.count("/tables") == 3);
    drive.set_failing(true);
    assert_eq!(probe(), UNAVAILABLE);
    drive.set_failing(false);
    drive.set_hanging(true);
    eventually("it hangs", || {
        assert_eq!(probe(), UNAVAILABLE);
        daemon.status()["folders"][0]["state"] == "hanging"
    });
    drive.set_hanging(false);
    eventually("it recovers", || probe().is_none());
    let _ = daemon
        .client()
        .try_probe_wdl(&"8/8/8/4k3/8/8/8/KQ6 w".parse().unwrap());
    daemon.client().eject().unwrap();
    eventually("it can be unmounted", || drive.unmount());
}
