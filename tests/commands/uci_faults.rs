//! `uci` while the daemon or the drive is away.

use std::process::Command;

use nix::sys::signal::Signal;
use testkit::daemon::{Daemon, eventually};
use testkit::drive::Drive;
use testkit::{endbase, small_tables};

use crate::support::*;
use crate::uci::{ENGINE, search};

/// With the default timeout.
fn start(mut command: Command) -> Conversation {
    Conversation::start(command.args(["--", "sh", "-c", ENGINE]))
}

fn through(daemon: &Daemon) -> Conversation {
    let mut command = endbase();
    command.args(["uci", "--socket"]).arg(daemon.socket());
    start(command)
}

/// The engine plays more moves than there may be stuck threads. Then `mend` ends the fault.
fn ride_out(uci: &mut Conversation, mend: impl FnOnce()) {
    let position = "fen 8/8/8/4k3/8/8/8/KNB5 w - - 0 1";
    let mut said = String::new();
    for _ in 0..10 {
        said += &search(uci, position, "go movetime 1000");
        assert!(said.ends_with("bestmove 0000"), "{said}");
    }
    assert_eq!(said.matches("info string endbase").count(), 1, "{said}");
    assert_eq!(said.matches("info string go movetime").count(), 10);
    mend();
    eventually("the tables play", || {
        said += &search(uci, position, "go movetime 1000");
        !said.ends_with("0000") && said.rfind("are back") > said.rfind("are away")
    });
    // On a busy machine they may be late once more, and that is told in the same way.
    assert_eq!(
        said.matches("are away").count(),
        said.matches("are back").count(),
        "{said}"
    );
}

#[test]
fn a_daemon_that_is_stopped_from_the_start_costs_no_move() {
    let daemon = Daemon::start(&[small_tables()], &[]);
    daemon.signal(Signal::SIGSTOP);
    ride_out(&mut through(&daemon), || daemon.signal(Signal::SIGCONT));
    daemon.signal(Signal::SIGSTOP);
    let mut by_default = endbase();
    by_default.env("ENDBASE_SOCKET", daemon.socket()).arg("uci");
    ride_out(&mut start(by_default), || daemon.signal(Signal::SIGCONT));
}

#[test]
fn a_daemon_that_stops_during_play_costs_no_move() {
    let daemon = Daemon::start(&[small_tables()], &[]);
    let mut uci = through(&daemon);
    let mate = "fen 7k/8/6K1/8/8/8/8/R7 w - - 0 1";
    eventually("the tables play", || {
        search(&mut uci, mate, "go").ends_with("a1a8")
    });
    daemon.signal(Signal::SIGSTOP);
    ride_out(&mut uci, || daemon.signal(Signal::SIGCONT));
}

#[test]
#[ignore = "needs root"]
fn a_drive_that_hangs_costs_no_move_with_or_without_the_daemon() {
    let drive = Drive::mount(small_tables());
    drive.set_hanging(true);
    ride_out(&mut start(on(drive.path(), "uci")), || {
        drive.set_hanging(false)
    });
    let daemon = Daemon::start(&[drive.path()], &[]);
    drive.drop_kernel_cache();
    drive.set_hanging(true);
    ride_out(&mut through(&daemon), || drive.set_hanging(false));
}
