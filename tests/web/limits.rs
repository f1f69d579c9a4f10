//! The stated limits, and text that stays text.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use testkit::daemon::eventually;
use testkit::web_server::{Server, target};

use crate::{BROWNE, small_server};

#[test]
fn long_requests_are_refused() {
    let server = small_server();
    let long = target("/standard", "8".repeat(17_000));
    assert_eq!(server.connect().ask("GET", &long, "", "").status, 431);
    let pasted = " ".repeat((1 << 20) + 1);
    (server.connect().ask("POST", "/explorer/open", "", &pasted)).says(413, "1 MiB");
    let shuffles = "a1b1+h8g8+b1a1+g8h8+".repeat(601);
    let game = format!("/explorer/position?fen=7k/8/8/8/8/8/8/K7_w&moves={shuffles}");
    server.get(&game).says(400, "at most 2400 plies");
    assert_eq!(server.standard(BROWNE)["dtm"], 69);
}

#[test]
fn many_long_pastes_at_once_are_each_answered_and_an_endless_game_is_refused() {
    let server = Server::on(testkit::small_tables(), &["--timeout", "80000"]);
    let paste = |text: &str| server.connect().ask("POST", "/explorer/open", "", text);
    let shuffles = |plies: usize| "Nf3 Nf6 Ng1 Ng8 ".repeat(plies / 4);
    assert_eq!(paste(&shuffles(20_000)).status, 200);
    let second_game = format!("1. e4 *\n\n{}", shuffles(20_004));
    paste(&second_game).says(400, "at most 20000 plies");
    let endless = shuffles(1 << 18);
    // More than there is room for, so some wait.
    std::thread::scope(|scope| {
        for _ in 0..20 {
            scope.spawn(|| paste(&endless).says(400, "at most 20000 plies").status);
        }
    });
}

#[test]
fn a_request_that_outgrows_its_room_starts_again_and_gets_its_whole_answer() {
    let server = Server::on(
        testkit::small_tables(),
        &["--timeout", "80000", "--log-level", "debug"],
    );
    // Each solution ranks the moves of some thirty positions.
    let set = ["8/8/8/4k3/8/8/8/KR6_w"; 40].join(",");
    let response = server.get(&format!("/explorer/solutions?set={set}"));
    assert_eq!(
        response.says(200, "40. Win").text().matches('#').count(),
        40
    );
    eventually("it is logged", || server.log().contains("as a heavy one"));
}

#[test]
fn a_text_of_unstated_length_has_the_same_limit() {
    let server = small_server();
    for (padding, status) in [(100, 200), (1 << 20, 413)] {
        let (mut connection, text) = (server.connect(), format!("{BROWNE}{}", " ".repeat(padding)));
        let head = "POST /explorer/open HTTP/1.1\r\nhost: localhost\r\ntransfer-encoding: chunked";
        let _ = connection.send(&format!(
            "{head}\r\n\r\n{:x}\r\n{text}\r\n0\r\n\r\n",
            text.len()
        ));
        assert_eq!(connection.receive().unwrap().status, status);
    }
}

#[test]
fn idle_connections_are_limited_in_number_and_in_time() {
    let server = small_server();
    let mut idle: Vec<_> = (0..512).map(|_| server.connect()).collect();
    idle[0].send("GET /standard?fen=").unwrap();
    let refusal = server.connect().receive().unwrap();
    assert_eq!(
        refusal.says(503, "too many").header("retry-after"),
        Some("1")
    );
    for connection in &mut idle {
        assert!(connection.receive().is_none());
    }
    assert_eq!(server.standard(BROWNE)["dtm"], 69);
}

#[test]
fn a_fen_is_only_text_in_replies_and_in_the_log() {
    let server = Server::on(testkit::small_tables(), &["--log-level", "debug"]);
    let fen = "%3Cscript%3E%1B[2J%0Aerror:%20forged";
    for path in ["/standard", "/explorer/position"] {
        let response = server.get(&target(path, fen));
        assert_eq!(response.status, 400);
        assert!(!response.header("content-type").unwrap().contains("html"));
        assert_eq!(response.header("x-content-type-options"), Some("nosniff"));
    }
    testkit::daemon::eventually("both are logged", || server.log().lines().count() >= 2);
    let log = server.log();
    assert_eq!(log.lines().count(), 2, "{log}");
    assert!(!log.contains('\x1b'), "{log}");
}

#[test]
fn a_taken_port_is_explained_and_sigterm_ends_the_server() {
    let mut server = small_server();
    let mut second = testkit::endbase();
    let output = second
        .args(["web", "--listen", &server.address.to_string()])
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(1) && said.contains("--listen"),
        "{said}"
    );

    kill(Pid::from_raw(server.child.id() as i32), Signal::SIGTERM).unwrap();
    eventually("it exits", || server.child.try_wait().unwrap().is_some());
    assert!(server.child.wait().unwrap().success());
}
