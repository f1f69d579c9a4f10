//! A library and a daemon whose shared caches have different layouts.

use std::io::{Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::mpsc;

use endbase::client::{Client, Presence};
use endbase::{Tablebase, Wdl};
use endbase_client::wire::{Frame, HEADER_BYTES, Kind, LAYOUT_VERSION, Reply, Request, Status};
use testkit::daemon::{Daemon, PATIENCE};

use crate::raw::{Raw, encoded, message, probe};
use crate::{KQVKR_SET, copy_of, deepest};

/// Rule M8.
#[test]
fn a_library_of_another_layout_gets_no_cache_and_is_named_with_the_cure() {
    let tables = copy_of(&KQVKR_SET);
    for (attach, cure) in [
        (message(Kind::ATTACH, Status::OK, &[]), "link it again"),
        (
            encoded(&Request::Attach(LAYOUT_VERSION + 1)),
            "upgrade the daemon",
        ),
    ] {
        let mut daemon = Daemon::start(&[tables.path()], &[]);
        let mut raw = Raw::greeted(&daemon.socket());
        for _ in 0..2 {
            let mut memory = None;
            raw.send(&attach);
            let status = raw.receive_with(&mut memory).0.status;
            assert!(status == Status::UNSUPPORTED_VERSION && memory.is_none());
        }
        let reply = raw.call(&encoded(&probe(&[deepest()], u32::MAX)));
        assert!(matches!(reply, Reply::Values(it) if it[0].as_ref().unwrap().wdl == Wdl::Win));
        let problems = daemon.status()["problems"].to_string();
        daemon.await_log(cure);
        daemon.stop();
        for said in [problems, daemon.log()] {
            let named = format!("(process {})", std::process::id());
            assert!(
                said.matches(&named).count() == 1 && said.contains(cure),
                "{said}"
            );
        }
    }
}

/// Passes each request on to the daemon, with `ATTACH` for a layout that it does not have.
fn relay(mut client: UnixStream, mut daemon: UnixStream) -> std::io::Result<u64> {
    let (mut replies, mut back) = (daemon.try_clone()?, client.try_clone()?);
    std::thread::spawn(move || std::io::copy(&mut replies, &mut back));
    loop {
        let mut header = [0; HEADER_BYTES];
        client.read_exact(&mut header)?;
        let frame = Frame::parse(&header).unwrap();
        let mut body = vec![0; frame.length];
        client.read_exact(&mut body)?;
        if frame.kind == Kind::ATTACH {
            body[0] += 1;
        }
        daemon.write_all(&[&header[..], &body].concat())?;
    }
}

#[test]
fn an_engine_hears_that_the_layout_differs_and_its_waiting_probes_are_answered() {
    let tables = copy_of(&KQVKR_SET);
    let daemon = Daemon::start(&[tables.path()], &[]);
    let (socket, real) = (tables.path().join("relay"), daemon.socket());
    let listener = UnixListener::bind(&socket).unwrap();
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            if let Ok(daemon) = UnixStream::connect(&real) {
                std::thread::spawn(move || relay(client, daemon));
            }
        }
    });
    let (sender, reports) = mpsc::channel();
    let engine = Client::at(&socket).for_engine(move |&presence| _ = sender.send(presence));
    assert_eq!(engine.max_pieces(), 0);
    while reports.recv_timeout(PATIENCE).unwrap() != Presence::CacheOfOtherLayout {}
    let patient = Client::at(socket).with_timeout(PATIENCE);
    patient.connect().unwrap();
    assert_eq!(patient.probe_wdl(&deepest()), Ok(Wdl::Win));
    assert!(patient.try_probe_wdl(&deepest()).is_err());
}
