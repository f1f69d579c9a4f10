//! Starting, stopping and reloading, and what the service manager is told.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixDatagram;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use endbase::client::Client;
use endbase::{ErrorKind, Layers, Tablebase, Wdl};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use testkit::daemon::{Daemon, PATIENCE, eventually};
use testkit::{endbase, small_tables};

use crate::{copy_of, copy_table, deepest, kind_of};

/// What `serve` says when it refuses to start.
fn complaint(args: &[&str], socket: &Path) -> String {
    let output = endbase()
        .arg("serve")
        .args(args)
        .arg("--socket")
        .arg(socket)
        .output()
        .unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

struct Killed(Child);

impl Drop for Killed {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn a_stale_socket_is_replaced_a_live_one_is_not_and_sigterm_removes_it() {
    let mut daemon = Daemon::start(&[small_tables()], &[]);
    let socket = daemon.socket();
    assert_eq!(
        socket.metadata().unwrap().permissions().mode() & 0o777,
        0o660
    );
    assert!(complaint(&["--dir", "."], &socket).contains("already running"));
    assert_eq!(daemon.count("/pid"), u64::from(daemon.pid()));
    daemon.kill();
    assert!(socket.exists());
    daemon.restart();
    let client = daemon.client();
    assert_eq!(client.probe_wdl(&deepest()), Ok(Wdl::Win));
    assert!(daemon.stop().success() && !socket.exists());

    fs::write(&socket, "notes").unwrap();
    assert!(complaint(&["--dir", "."], &socket).contains("not a socket"));
    assert_eq!(fs::read(&socket).unwrap(), b"notes");
    assert!(
        complaint(&["--dir", "."], &socket.with_file_name("x".repeat(120))).contains("107 bytes")
    );
}

#[test]
fn sighup_rescans_and_reloads_and_a_bad_file_changes_nothing() {
    let home = tempfile::tempdir().unwrap();
    let config = home.path().join("endbase.toml");
    copy_table("KRvK", &home.path().join("first/KRvK.ebt"));
    copy_table("KQvKR", &home.path().join("second/KQvKR.ebt"));
    let write = |text: &str| {
        fs::write(&config, format!("\u{feff}rescan-interval = 9999\r\n{text}")).unwrap()
    };
    write("dir = 'first'\ncache = '1M'");
    let daemon = Daemon::start(
        &[],
        &["--config", config.to_str().unwrap(), "--cache", "2M"],
    );
    assert_eq!(daemon.count("/cache/bytes"), 2 << 20);

    copy_table("KQvK", &home.path().join("first/KQvK.ebt"));
    write("dir = [");
    daemon.signal(Signal::SIGHUP);
    eventually("it rescans", || daemon.count("/tables") == 2);
    daemon.await_log("keeping the old configuration");

    write("dir = ['second']\npin = ['KQvKR:wdl']");
    daemon.signal(Signal::SIGHUP);
    eventually("it reloads", || daemon.count("/cache/pinned_bytes") > 0);
    assert_eq!(daemon.client().probe_wdl(&deepest()), Ok(Wdl::Win));
    let dropped = daemon.client().statistics("KRvK".parse().unwrap());
    assert_eq!(kind_of(dropped), Some(ErrorKind::MissingTable));
}

#[test]
fn a_bad_configuration_names_its_file_and_its_fault() {
    let home = tempfile::tempdir().unwrap();
    let (config, socket) = (home.path().join("endbase.toml"), home.path().join("socket"));
    let cases = [
        ("dirs = ['x']", "endbase.toml: dirs: unknown key"),
        ("dir = 'x'\ncache = 256", "64K to 1T"),
        ("dir = 'x'\npin = ['KXvK']", "not an ending"),
        ("dir = 'x'\nsocket-mode = 0o660", "in quotes"),
        (
            "dir = 'x'\nsocket-group = 'no such group'",
            "there is no group",
        ),
        ("dir = 'x'\nread-timeout = -1", "number of seconds"),
        ("dir = true", "found boolean"),
        ("dir = /mnt/tables", "line 1"),
        ("", "names no folder"),
    ];
    for (text, expected) in cases {
        fs::write(&config, text).unwrap();
        let said = complaint(&["--config", config.to_str().unwrap()], &socket);
        assert!(said.contains(expected), "{said}");
    }
}

#[test]
fn the_service_manager_hears_of_readiness_health_reloads_and_the_end() {
    let (home, tables) = (tempfile::tempdir().unwrap(), copy_of(&["KRvK"]));
    let manager = UnixDatagram::bind(home.path().join("notify")).unwrap();
    manager.set_read_timeout(Some(PATIENCE)).unwrap();
    let log = fs::File::create(home.path().join("journal")).unwrap();
    let stream = log.metadata().unwrap();
    let mut command = Command::new("sh");
    command.args([
        "-c",
        "WATCHDOG_PID=$$ exec \"$@\"",
        "-",
        env!("CARGO_BIN_EXE_endbase"),
    ]);
    command
        .args(["serve", "--socket", "socket", "--dir", "absent", "--dir"])
        .arg(tables.path());
    command
        .env("NOTIFY_SOCKET", home.path().join("notify"))
        .env("WATCHDOG_USEC", "100000");
    command.env(
        "JOURNAL_STREAM",
        format!("{}:{}", stream.dev(), stream.ino()),
    );
    let mut daemon = Killed(
        command
            .current_dir(home.path())
            .stdout(Stdio::null())
            .stderr(log)
            .spawn()
            .unwrap(),
    );
    let hear = |expected: &str| {
        eventually(expected, || {
            let mut message = [0; 200];
            let len = manager.recv(&mut message).unwrap();
            message[..len].starts_with(expected.as_bytes())
        });
    };
    let pid = Pid::from_raw(daemon.0.id() as i32);
    hear("STATUS=serving 1 ending");
    (0..3).for_each(|_| hear("WATCHDOG=1"));
    kill(pid, Signal::SIGHUP).unwrap();
    hear("RELOADING=1\nMONOTONIC_USEC=");
    hear("READY=1");
    kill(pid, Signal::SIGTERM).unwrap();
    hear("STOPPING=1");
    assert!(daemon.0.wait().unwrap().success());
    let journal = fs::read_to_string(home.path().join("journal")).unwrap();
    assert!(
        journal
            .lines()
            .all(|line| line.starts_with("<4>") || line.starts_with("<6>"))
    );
    assert!(
        journal.contains("<6>listening at socket") && journal.contains("<4>/"),
        "{journal}"
    );
}

#[test]
#[ignore = "needs systemd-socket-activate"]
fn a_passed_socket_is_served_and_left_in_place() {
    let home = tempfile::tempdir().unwrap();
    let socket = home.path().join("socket");
    let mut command = Command::new("systemd-socket-activate");
    command
        .arg("--listen")
        .arg(&socket)
        .args([env!("CARGO_BIN_EXE_endbase"), "serve", "--dir"]);
    command
        .arg(small_tables())
        .arg("--socket")
        .arg(home.path().join("unused"));
    let mut daemon = Killed(
        command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let client = Client::at(&socket).with_timeout(PATIENCE);
    eventually("it listens", || client.connect().is_ok());
    assert_eq!(client.probe_wdl(&deepest()), Ok(Wdl::Win));
    assert!(!home.path().join("unused").exists());
    kill(Pid::from_raw(daemon.0.id() as i32), Signal::SIGTERM).unwrap();
    assert!(daemon.0.wait().unwrap().success() && socket.exists());
}

#[test]
#[ignore = "needs the time to generate 35 endings"]
fn a_first_run_makes_tables_even_if_interrupted_and_prints_a_command_that_works() {
    let home = tempfile::tempdir().unwrap();
    let (printed, data) = (
        home.path().join("printed"),
        home.path().join(".local/share/endbase"),
    );
    let fresh = |command: &mut Command| {
        command
            .env_clear()
            .env("HOME", home.path())
            .env("XDG_RUNTIME_DIR", home.path());
        command
            .stdout(fs::File::create(&printed).unwrap())
            .stderr(Stdio::null());
        Killed(command.spawn().unwrap())
    };
    let interrupted = fresh(endbase().arg("serve"));
    eventually("a table is there", || data.join("KQvK.ebt").exists());
    drop(interrupted);
    let _daemon = fresh(endbase().arg("serve"));
    let output = || fs::read_to_string(&printed).unwrap();
    eventually("it suggests a probe", || output().contains("w\"\n"));
    let client = Client::at(home.path().join("endbase.sock")).with_timeout(PATIENCE);
    assert_eq!(
        client
            .endings()
            .unwrap()
            .iter()
            .filter(|it| it.layers == Layers::ALL)
            .count(),
        35
    );
    let suggestion = output().lines().last().unwrap().to_owned();
    // With the tables out of its reach, only the daemon can answer.
    let mut probe =
        fresh(Command::new("/bin/sh").args(["-c", &format!("HOME=/nowhere {suggestion}")]));
    assert!(probe.0.wait().unwrap().success());
    assert!(output().contains("White mates in 35"), "{}", output());
}
