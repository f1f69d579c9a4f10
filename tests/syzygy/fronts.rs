//! Damaged files that nobody has sealed, through the libraries and the daemon. The tests of the
//! commands, the web server and the C library put their fronts through the same.

use endbase::{Folder, Layers, Tablebase, Tables};
use testkit::daemon::Daemon;
use testkit::mishaps::assert_no_wrong_value;

use crate::serving::WATCHFUL;

#[test]
fn a_folder_gives_no_wrong_value() {
    assert_no_wrong_value(|folder| {
        let tables = Folder::open(folder).unwrap();
        move |position| tables.probe_wdl(position).ok()
    });
}

#[test]
fn an_engines_tables_give_no_wrong_value() {
    assert_no_wrong_value(|folder| {
        let tables = Tables::options().for_engine(|_| {}).open(folder).unwrap();
        move |position| tables.try_probe_wdl(position).ok()
    });
}

#[test]
fn a_client_that_waits_gets_no_wrong_value() {
    assert_no_wrong_value(|folder| {
        let daemon = Daemon::start(&[folder], &WATCHFUL);
        let client = daemon.client().without_shared_cache();
        move |position| {
            let _serving = &daemon;
            Some(client.probe(position, Layers::DTZ).ok()?.wdl)
        }
    });
}

#[test]
fn a_client_that_does_not_wait_gets_no_wrong_value() {
    assert_no_wrong_value(|folder| {
        let daemon = Daemon::start(&[folder], &WATCHFUL);
        let client = daemon.client().for_engine(|_| {});
        move |position| {
            let _serving = &daemon;
            client.try_probe_wdl(position).ok()
        }
    });
}
