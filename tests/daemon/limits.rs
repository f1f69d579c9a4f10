//! Clients that take too much, or too long.

use std::io::Write;
use std::time::Duration;

use endbase::{Layers, Tablebase};
use endbase_client::wire::{Frame, Kind, MAX_BATCH, Request, Status};
use testkit::daemon::{Daemon, eventually};
use testkit::small_tables;

use crate::load::Load;
use crate::raw::{HELLO, Raw, encoded, probe};
use crate::{KQVKR_SET, deepest, sample};

/// Sends requests until the daemon stops taking them, and reads no reply.
fn flood(daemon: &Daemon) -> Raw {
    let mut raw = Raw::greeted(&daemon.socket());
    raw.0
        .set_write_timeout(Some(Duration::from_millis(100)))
        .unwrap();
    let request = encoded(&probe(&[deepest(); MAX_BATCH], u32::MAX));
    let taken = (0..1000)
        .take_while(|_| raw.0.write_all(&request).is_ok())
        .count();
    assert!(
        taken < 1000,
        "the daemon keeps reading from a client that does not"
    );
    raw
}

fn half_a_request(daemon: &Daemon) -> Raw {
    let mut raw = Raw::greeted(&daemon.socket());
    raw.send(&encoded(&probe(&[deepest(); MAX_BATCH], 0))[..40_000]);
    raw
}

/// Rule S14.
#[test]
fn a_connection_too_many_is_refused_at_once() {
    let daemon = Daemon::start(&[small_tables()], &["--max-clients", "3"]);
    let mut held = Vec::new();
    // The fixture's own connection may still count.
    eventually("three are connected", || {
        let mut raw = Raw::connect(&daemon.socket());
        held.extend((raw.status_of(&encoded(&HELLO)) == Status::OK).then_some(raw));
        held.len() == 3
    });
    let mut refused = Raw::connect(&daemon.socket());
    let (
        Frame {
            tag, kind, status, ..
        },
        _,
    ) = refused.receive();
    assert_eq!((tag, kind, status), (0, Kind(0), Status::BUSY));
    assert!(refused.is_closed());
    let client = daemon.client().without_shared_cache();
    let message = client.probe_wdl(&deepest()).unwrap_err().to_string();
    assert!(message.contains("--max-clients"), "{message}");
    held.pop();
    eventually("there is room", || client.probe_wdl(&deepest()).is_ok());
}

#[test]
fn one_process_cannot_take_every_connection() {
    let daemon = Daemon::start(&[small_tables()], &["--max-clients", "100"]);
    let mut held: Vec<_> = (0..100).map(|_| Raw::connect(&daemon.socket())).collect();
    held.retain_mut(|raw| raw.status_of(&encoded(&HELLO)) == Status::OK);
    assert!((60..=64).contains(&held.len()), "{}", held.len());
    let mut other = testkit::endbase();
    let output = other
        .args(["status", "--socket"])
        .arg(daemon.socket())
        .output()
        .unwrap();
    assert!(output.status.success());
}

#[test]
fn garbage_half_requests_and_deaf_clients_cost_the_others_nothing() {
    let daemon = Daemon::start(&[small_tables()], &["--cache", "256K"]);
    let load = Load::start(&daemon, &[], &sample(&KQVKR_SET, 200, Layers::ALL));
    load.run_a_while();
    let (memory, descriptors) = (daemon.memory(), daemon.descriptors());
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..200 {
        let mut garbage = vec![0; random.usize(..300)];
        random.fill(&mut garbage);
        let _ = Raw::connect(&daemon.socket()).0.write_all(&garbage);
    }
    let held: Vec<_> = (0..4)
        .map(|_| [flood(&daemon), half_a_request(&daemon)])
        .collect();
    load.run_a_while();
    assert!(daemon.memory() < memory + (8 << 20));
    drop(held);
    load.finish();
    eventually("their descriptors are closed", || {
        daemon.descriptors() <= descriptors
    });
}

/// Rule S15.
#[test]
#[ignore = "needs ten seconds"]
fn a_stalled_client_is_dropped_and_an_idle_one_is_not() {
    let daemon = Daemon::start(&[small_tables()], &[]);
    let mut idle = Raw::greeted(&daemon.socket());
    let _stalled = [
        flood(&daemon),
        half_a_request(&daemon),
        Raw::connect(&daemon.socket()),
    ];
    // What is left is the idle one, and the one that asks.
    eventually("the stalled ones are gone", || {
        std::thread::sleep(Duration::from_millis(200));
        daemon.count("/connections") == 2
    });
    assert_eq!(idle.status_of(&encoded(&Request::Endings)), Status::OK);
}
