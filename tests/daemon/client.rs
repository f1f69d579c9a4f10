//! The Rust client, with a daemon that is absent, stopped, killed or not what it seems.

use std::io::{Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::mpsc;
use std::time::Duration;

use endbase::client::Client;
use endbase::{ErrorKind, Layers, Result, Tablebase, Value, Wdl};
use endbase_client::wire::{Frame, HEADER_BYTES, Kind, Options, Reply, Status, write_message};
use nix::sys::signal::Signal;
use testkit::daemon::{Daemon, PATIENCE, eventually};
use testkit::{endbase, small_tables};

use crate::load::Load;
use crate::{KQVKR_SET, copy_of, copy_table, deepest, kind_of, sample};

const UNAVAILABLE: Option<ErrorKind> = Some(ErrorKind::StorageUnavailable);

/// Rules U2, U5.
#[test]
fn hits_outlive_the_daemon_and_the_client_finds_the_next_one() {
    let tables = copy_of(&KQVKR_SET);
    let mut daemon = Daemon::start(&[tables.path()], &[]);
    let (client, (cold, value)) = (daemon.client(), sample(&["KRvK"], 1, Layers::WDL)[0]);
    client.connect().unwrap();
    let moves = client.moves(&deepest(), Layers::WDL).unwrap();
    assert_eq!(client.probe_wdl(&deepest()), Ok(Wdl::Win));
    daemon.kill();
    assert_eq!(client.probe_wdl(&deepest()), Ok(Wdl::Win));
    assert_eq!(client.try_probe_wdl(&deepest()), Ok(Wdl::Win));
    assert_eq!(client.moves(&deepest(), Layers::WDL), Ok(moves));
    assert_eq!(kind_of(client.probe(&cold, Layers::ALL)), UNAVAILABLE);
    eventually("it knows", || {
        kind_of(client.try_probe_wdl(&cold)) == UNAVAILABLE
    });

    // The next daemon numbers its files differently.
    copy_table("KPvK", &tables.path().join("A.ebt"));
    daemon.restart();
    eventually("it reconnects", || {
        let answer = client.try_probe_wdl(&cold);
        answer.inspect(|&wdl| assert_eq!(wdl, value.wdl)).is_ok()
    });
    assert_eq!(client.probe(&deepest(), Layers::DTM).unwrap().dtm, Some(69));
}

#[test]
fn killing_the_daemon_under_load_gives_errors_and_no_wrong_value() {
    let mut daemon = Daemon::start(&[small_tables()], &["--cache", "128K"]);
    let load = Load::start(&daemon, &sample(&KQVKR_SET, 300, Layers::ALL), &[]);
    for _ in 0..3 {
        load.run_a_while();
        daemon.kill();
        load.await_failures();
        daemon.restart();
    }
    load.run_a_while();
    load.finish();
}

#[test]
fn a_client_may_start_before_the_daemon_and_the_tables() {
    let tables = tempfile::tempdir().unwrap();
    let mut daemon = Daemon::start(&[tables.path()], &["--rescan-interval", "0.02"]);
    daemon.stop();
    let client = daemon.client();
    let message = client.connect().unwrap_err().to_string();
    assert!(message.contains("endbase serve"), "{message}");
    assert_eq!(client.max_pieces(), 0);
    daemon.restart();
    copy_table("KQvKR", &tables.path().join("KQvKR.ebt"));
    eventually("it sees the table", || client.max_pieces() == 4);
    eventually("it answers", || {
        client.try_probe_wdl(&deepest()) == Ok(Wdl::Win)
    });
}

/// Rule C5.
#[test]
fn a_deadline_holds_against_a_stopped_daemon_and_its_late_reply_is_not_used() {
    let daemon = Daemon::start(&[small_tables()], &[]);
    let (client, brief) = (
        daemon.client().without_shared_cache(),
        Duration::from_millis(30),
    );
    client.endings().unwrap();
    daemon.signal(Signal::SIGSTOP);
    // The signal takes a moment to reach every thread.
    eventually("it is stopped", || {
        client.probe_within(&deepest(), Layers::WDL, brief).is_err()
    });
    assert_eq!(
        kind_of(client.probe_within(&deepest(), Layers::ALL, brief)),
        UNAVAILABLE
    );
    assert_eq!(
        kind_of(client.moves_within(&deepest(), Layers::ALL, brief)),
        UNAVAILABLE
    );
    let no_time = client.probe_within(&deepest(), Layers::ALL, Duration::ZERO);
    assert_eq!(kind_of(no_time), UNAVAILABLE);
    daemon.signal(Signal::SIGCONT);
    for (position, value) in sample(&KQVKR_SET, 10, Layers::ALL) {
        assert_eq!(
            client.probe_within(&position, Layers::ALL, Duration::MAX),
            Ok(value)
        );
    }
}

#[test]
fn a_hundred_threads_share_one_client_and_few_connections() {
    let daemon = Daemon::start(&[small_tables()], &["--max-clients", "40"]);
    let client = daemon.client().without_shared_cache();
    let cases = sample(&KQVKR_SET, 500, Layers::ALL);
    std::thread::scope(|scope| {
        for cases in cases.chunks(5) {
            scope.spawn(|| {
                for (position, value) in cases.iter() {
                    assert_eq!(client.probe(position, Layers::ALL), Ok(*value));
                }
            });
        }
    });
}

#[test]
fn commands_find_the_daemon_in_the_runtime_folder() {
    let daemon = Daemon::start(&[small_tables()], &[]);
    let runtime = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(daemon.socket(), runtime.path().join("endbase.sock")).unwrap();
    let mut status = endbase();
    status.arg("status").env("XDG_RUNTIME_DIR", runtime.path());
    let named = status.output().unwrap();
    assert!(String::from_utf8_lossy(&named.stderr).contains("no daemon listens at"));
    let found = status.env_remove("ENDBASE_SOCKET").output().unwrap();
    assert!(String::from_utf8_lossy(&found.stdout).contains("35 endings"));
}

#[test]
fn a_client_without_a_timeout_of_its_own_waits_until_a_file_is_checked() {
    let win = Value::new(Wdl::Win, None, None, 0);
    let not_yet = || {
        Err(endbase::Error::new(
            ErrorKind::NotYet,
            "it is being checked",
        ))
    };
    let one = |client: Client| client.probe(&deepest(), Layers::WDL);
    let many = |client: Client| client.probe_batch(&[deepest()], Layers::WDL).remove(0);
    for ask in [one, many] {
        let replies = [not_yet(), not_yet(), Ok(win)].map(|answer| {
            let mut body = Vec::new();
            Reply::Values(vec![answer]).encode(Options::default(), &mut body);
            body
        });
        let reply_with = |stream: &mut UnixStream, replies: &[Vec<u8>]| {
            (replies.iter()).for_each(|body| _ = answer(stream, 0, Status::OK, body))
        };
        assert_eq!(ask_mock(ask, |it| reply_with(it, &replies)), Ok(win));
        let hasty = move |client: Client| ask(client.with_timeout(PATIENCE));
        assert_eq!(
            ask_mock(hasty, |it| reply_with(it, &replies[..1])),
            not_yet()
        );
    }
}

/// Reads a request, and replies with its tag plus `tag_error`.
fn answer(stream: &mut UnixStream, tag_error: u32, status: Status, body: &[u8]) -> Kind {
    let mut header = [0; HEADER_BYTES];
    stream.read_exact(&mut header).unwrap();
    let (frame, mut reply) = (Frame::parse(&header).unwrap(), Vec::new());
    stream.read_exact(&mut vec![0; frame.length]).unwrap();
    write_message(
        &mut reply,
        frame.tag + tag_error,
        frame.kind,
        status,
        |out| out.extend(body),
    );
    stream.write_all(&reply).unwrap();
    frame.kind
}

/// What the client makes of a server that answers its probe so.
fn probe_mock(tag_error: u32, status: Status, body: &[u8]) -> Result<Value> {
    ask_mock(
        |client| client.with_timeout(PATIENCE).probe(&deepest(), Layers::WDL),
        |stream| assert_eq!(answer(stream, tag_error, status, body), Kind::PROBE),
    )
}

/// What `ask` gives, where a server greets its client and then does `serve`.
fn ask_mock(
    ask: impl FnOnce(Client) -> Result<Value> + Send + 'static,
    serve: impl FnOnce(&mut UnixStream),
) -> Result<Value> {
    let home = tempfile::tempdir().unwrap();
    let socket = home.path().join("socket");
    let (listener, (sender, answers)) = (UnixListener::bind(&socket).unwrap(), mpsc::channel());
    let client = Client::at(socket).without_shared_cache();
    std::thread::spawn(move || sender.send(ask(client)));
    let (mut stream, mut hello) = (listener.accept().unwrap().0, Vec::new());
    let greeting = Reply::Hello {
        version: 1,
        max_request_bytes: 1 << 17,
        max_batch: 1024,
    };
    greeting.encode(Options::default(), &mut hello);
    hello.extend(b"a later field");
    assert_eq!(answer(&mut stream, 0, Status::OK, &hello), Kind::HELLO);
    assert_eq!(answer(&mut stream, 0, Status::OK, &[0; 4]), Kind::OPTIONS);
    serve(&mut stream);
    answers.recv().unwrap()
}

/// Rules C1, C2, C3, C4.
#[test]
fn replies_from_a_later_or_a_confused_server_give_no_wrong_value() {
    let (win, mut body) = (Value::new(Wdl::Win, None, None, 0), Vec::new());
    Reply::Values(vec![Ok(win)]).encode(Options::default(), &mut body);
    assert_eq!(
        probe_mock(0, Status::OK, &[&body[..], b"more"].concat()),
        Ok(win)
    );
    assert_eq!(kind_of(probe_mock(1, Status::OK, &body)), UNAVAILABLE);
    assert_eq!(kind_of(probe_mock(0, Status(999), &body)), UNAVAILABLE);
    assert_eq!(
        kind_of(probe_mock(0, Status::OK, b"\x01\0\0\0\x63\x01\0?")),
        UNAVAILABLE
    );
    assert_eq!(kind_of(probe_mock(0, Status::OK, b"\0\0\0\0")), UNAVAILABLE);
    for len in 0..body.len() {
        assert_eq!(
            kind_of(probe_mock(0, Status::OK, &body[..len])),
            UNAVAILABLE
        );
    }
}
