//! Damaged Syzygy files that nobody has sealed, through Fathom's interface.

use std::path::Path;

use endbase::{Position, Wdl};
use testkit::daemon::Daemon;
use testkit::library::{Board, Fathom};
use testkit::mishaps::assert_no_wrong_value;

fn wdl(fathom: &Fathom, position: &Position) -> Option<Wdl> {
    let word = fathom.wdl(&Board::from(position));
    Wdl::ALL.get(word as usize).copied()
}

#[test]
#[ignore = "needs the C library"]
fn a_folder_gives_no_wrong_value() {
    assert_no_wrong_value(|folder: &Path| {
        let fathom = Fathom::ours(folder);
        move |position| wdl(&fathom, position)
    });
}

#[test]
#[ignore = "needs the C library"]
fn the_daemon_gives_no_wrong_value() {
    assert_no_wrong_value(|folder: &Path| {
        let daemon = Daemon::start(&[folder], &["--rescan-interval", "0.05"]);
        let fathom = Fathom::ours(&daemon.socket());
        move |position| {
            let _serving = &daemon;
            wdl(&fathom, position)
        }
    });
}
