//! The same answers from the daemon as from a folder, and finding either unaided.

use std::os::unix::fs::symlink;

use testkit::daemon::Daemon;
use testkit::{endbase, small_tables};

use crate::support::*;

#[test]
fn each_command_says_the_same_through_the_daemon() {
    let daemon = Daemon::start(&[small_tables()], &[]);
    let pgn = format!("[FEN \"{BROWNE}\"]\n1. Qd8+ *\n");
    for (name, args, input) in [
        ("probe", &[BROWNE][..], ""),
        (
            "probe",
            &["--json", "-"],
            "7b/8/6b1/8/5Nk1/4K3/8/8 b\nk7/8/8/8/8/8/P7/K7 b",
        ),
        ("line", &["--json", BROWNE], ""),
        ("stats", &["--json", "KPvKP"], ""),
        ("play", &["--hardest", "KRvK"], "hint\nmoves\n"),
        ("annotate", &[], &pgn),
    ] {
        let direct = feed(command(name).args(args), input).ok();
        let found = feed(
            endbase()
                .env("ENDBASE_SOCKET", daemon.socket())
                .arg(name)
                .args(args),
            input,
        );
        assert_eq!(found.ok().out, direct.out, "{name}");
    }
}

#[test]
fn without_a_daemon_the_data_folder_is_used() {
    let home = tempfile::tempdir().unwrap();
    let probe = || {
        run(endbase()
            .env("XDG_DATA_HOME", home.path())
            .args(["probe", BROWNE]))
    };
    probe().failed().says("endbase generate KQvKR");
    symlink(small_tables(), home.path().join("endbase")).unwrap();
    assert_eq!(probe().ok().says("White mates in 35").err, "");
}
