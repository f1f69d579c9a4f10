//! The server's rules in `spec/protocol.md`.

use std::io::Read;
use std::net::Shutdown;

use endbase::{ErrorKind, Layers};
use endbase_client::wire::{
    HEADER_BYTES, Kind, MAX_BATCH, MAX_REQUEST_BYTES, Options, Reply, Request, Status,
};
use testkit::daemon::Daemon;
use testkit::small_tables;

use crate::raw::{HELLO, Raw, encoded, listing, message, probe};
use crate::{KQVKR_SET, deepest, kind_of, sample};

fn daemon() -> Daemon {
    Daemon::start(&[small_tables()], &[])
}

/// Rules S1, S2, S6.
#[test]
fn the_worked_conversation_is_what_happens_however_the_bytes_are_cut() {
    let lines = listing(include_str!("../../spec/protocol.md"), "transcript");
    let [sent, expected] = [">", "<"].map(|direction| {
        let lines = lines.iter().filter(|(label, _)| *label == direction);
        lines
            .flat_map(|(_, bytes)| bytes.clone())
            .collect::<Vec<_>>()
    });
    assert!(sent.len() > 200);
    let daemon = daemon();
    for piece in [1, 5, 13, sent.len()] {
        let mut raw = Raw::connect(&daemon.socket());
        for bytes in sent.chunks(piece) {
            raw.send(bytes);
            std::thread::yield_now();
        }
        raw.0.shutdown(Shutdown::Write).unwrap();
        let mut received = Vec::new();
        raw.0.read_to_end(&mut received).unwrap();
        assert_eq!(received, expected);
    }
}

/// Rule S1.
#[test]
fn pipelined_requests_are_answered_in_order() {
    let (daemon, cases) = (daemon(), sample(&KQVKR_SET, 100, Layers::WDL));
    let mut raw = Raw::greeted(&daemon.socket());
    let mut requests = Vec::new();
    for (tag, (position, _)) in (0..).zip(&cases) {
        probe(&[*position], u32::MAX).encode(tag, &mut requests);
    }
    raw.send(&requests);
    for (tag, (_, value)) in (0..).zip(cases) {
        let (frame, body) = raw.receive();
        assert_eq!(frame.tag, tag);
        assert_eq!(
            Reply::decode(frame.kind, Options::default(), &body),
            Ok(Reply::Values(vec![Ok(value)]))
        );
    }
}

/// Rules S3, S4, S5, M7.
#[test]
fn a_bad_start_or_an_overlong_request_closes_with_its_reason() {
    let daemon = daemon();
    let overlong = message(Kind::PROBE, Status::OK, &vec![0; MAX_REQUEST_BYTES + 1]);
    let cases = [
        (
            false,
            b"GET / HTTP/1.1\r\n\r\n".to_vec(),
            Status::BAD_REQUEST,
        ),
        (false, encoded(&Request::Status), Status::BAD_REQUEST),
        (
            false,
            message(Kind::HELLO, Status::OK, b"EBTQ\x01\0\x01\0"),
            Status::BAD_REQUEST,
        ),
        (
            false,
            encoded(&Request::Hello {
                lowest: 2,
                highest: 9,
            }),
            Status::UNSUPPORTED_VERSION,
        ),
        (true, overlong[..HEADER_BYTES].to_vec(), Status::TOO_LARGE),
        (
            true,
            message(Kind::WANT, Status::OK, &[0; 19]),
            Status::BAD_REQUEST,
        ),
    ];
    for (is_greeted, bytes, status) in cases {
        let mut raw = if is_greeted {
            Raw::greeted
        } else {
            Raw::connect
        }(&daemon.socket());
        assert_eq!(raw.status_of(&bytes), status);
        assert!(raw.is_closed());
    }
}

/// Rules S6, S7, S8.
#[test]
fn a_bad_request_is_refused_and_the_connection_goes_on() {
    let daemon = daemon();
    let mut raw = Raw::greeted(&daemon.socket());
    let good = encoded(&probe(&[deepest()], u32::MAX));
    let body = &good[HEADER_BYTES..];
    let cases = [
        (message(Kind(0), Status::OK, b"x"), Status::UNKNOWN_KIND),
        (message(Kind::PROBE, Status(1), body), Status::BAD_REQUEST),
        (
            message(Kind::PROBE, Status::OK, &body[..body.len() - 1]),
            Status::BAD_REQUEST,
        ),
        (
            message(Kind::PROBE, Status::OK, &[body, &[0]].concat()),
            Status::BAD_REQUEST,
        ),
        (
            message(Kind::STATISTICS, Status::OK, b"\x02\0KX"),
            Status::BAD_REQUEST,
        ),
        (
            message(Kind::EJECT, Status::OK, b"relative"),
            Status::BAD_REQUEST,
        ),
        (encoded(&HELLO), Status::BAD_REQUEST),
        (
            encoded(&probe(&[deepest(); MAX_BATCH + 1], 0)),
            Status::TOO_LARGE,
        ),
    ];
    for (bytes, status) in &cases {
        assert_eq!(raw.status_of(bytes), *status);
        assert_eq!(raw.status_of(&good), Status::OK);
    }
    assert_eq!(daemon.count("/faults/refused"), cases.len() as u64);
}

/// Rules S9, S10, S11.
#[test]
fn a_bad_position_fails_alone() {
    let daemon = daemon();
    let mut raw = Raw::greeted(&daemon.socket());
    let good = encoded(&probe(&[deepest(); 3], u32::MAX));
    let (illegal, middle) = (Some(ErrorKind::IllegalPosition), good.len() - 2 * 72);
    // An offset in the position, and a byte to put there.
    let changes = [
        (64, 2, illegal),
        (64, 1, None),
        (65, 64, illegal),
        (65, 20, None),
        (66, 1, Some(ErrorKind::CastlingRights)),
        (67, 1, illegal),
        (0, 1, illegal),
        (63, 0, illegal),
    ];
    let quiet = encoded(&probe(&["8/8/8/4k3/8/8/8/R3K3 w".parse().unwrap()], 0));
    for (offset, byte, expected) in changes {
        let mut bytes = good.clone();
        if expected.is_none() {
            bytes[middle..][..72].copy_from_slice(&quiet[quiet.len() - 72..]);
        }
        bytes[middle + offset] = byte;
        let Reply::Values(values) = raw.call(&bytes) else {
            panic!("no values")
        };
        let kinds: Vec<_> = values.into_iter().map(kind_of).collect();
        assert_eq!(kinds, [None, expected, None], "byte {offset}");
    }
}

#[test]
fn mutated_requests_get_a_reply_and_harm_nothing() {
    let mut daemon = daemon();
    let (mut raw, mut random) = (Raw::greeted(&daemon.socket()), fastrand::Rng::with_seed(3));
    let good = encoded(&probe(&[deepest(); 2], u32::MAX));
    for _ in 0..2000 {
        let mut body = good[HEADER_BYTES..].to_vec();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..body.len());
            body[at] ^= 1 << random.u8(..8);
        }
        body.truncate(if random.bool() {
            body.len()
        } else {
            random.usize(..80)
        });
        let kind = Kind(random.u16(2..6));
        raw.send(&message(kind, Status::OK, &body));
        assert_eq!(raw.receive().0.kind, kind);
    }
    assert!(daemon.is_running() && !daemon.log().contains("panic"));
}
