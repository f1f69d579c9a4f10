//! Errors cross the socket with their fields, and as plain text to clients that do not ask for those.

use std::fs;
use std::os::unix::fs::FileExt;

use endbase::{Error, Folder, Layer, Position, Tablebase};
use endbase_client::wire::{Reply, Request, Status};
use endbase_core::format::PAGE_BYTES;
use testkit::daemon::Daemon;

use crate::fetching::stream_of;
use crate::raw::{Raw, encoded, probe};
use crate::{copy_of, deepest};

const MISSING: &str = "no table for KPvK: make it with `endbase generate KPvK`";

fn absent() -> Position {
    "7k/8/8/8/8/1P6/8/K7 w".parse().unwrap()
}

/// Rule S22.
#[test]
fn an_error_has_the_fields_that_it_has_in_a_folder() {
    let tables = copy_of(&["KQvKR"]);
    let path = tables.path().join("KQvKR.ebt");
    let file = fs::File::options().write(true).open(&path).unwrap();
    for page in stream_of(tables.path(), "KQvKR", Layer::Wdl).pages() {
        (file.write_all_at(b"damage", page * PAGE_BYTES as u64)).unwrap();
    }
    let daemon = Daemon::start(&[tables.path()], &[]);
    let (client, folder) = (
        daemon.client().without_shared_cache(),
        Folder::open(tables.path()).unwrap(),
    );
    let fields = |it: Error| {
        (
            it.kind(),
            it.ending(),
            it.layer(),
            it.path().map(ToOwned::to_owned),
        )
    };
    for position in [absent(), deepest()] {
        let wanted = fields(folder.probe_wdl(&position).unwrap_err());
        assert!(wanted.1.is_some() && (position == absent() || wanted.3 == Some(path.clone())));
        assert_eq!(fields(client.probe_wdl(&position).unwrap_err()), wanted);
    }
    let refusal = client.statistics(absent().material()).unwrap_err();
    assert_eq!(refusal.ending(), Some(absent().material()));
    assert_eq!(refusal.to_string(), MISSING);
    assert_eq!(folder.probe_wdl(&absent()).unwrap_err().advice(), None);
}

/// Rule S22.
#[test]
fn without_the_option_an_error_is_a_message_with_its_advice() {
    let tables = copy_of(&["KQvK"]);
    let daemon = Daemon::start(&[tables.path()], &[]);
    let mut raw = Raw::greeted(&daemon.socket());
    let Reply::Values(values) = raw.call(&encoded(&probe(&[absent()], 0))) else {
        panic!("a probe gets values");
    };
    assert_eq!(values[0].as_ref().unwrap_err().message(), MISSING);
    raw.send(&encoded(&Request::Statistics(absent().material())));
    let (frame, body) = raw.receive();
    assert_eq!((frame.status, &body[..]), (Status(5), MISSING.as_bytes()));
}
