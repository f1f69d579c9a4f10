//! The stated limits, and text that stays text.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::daemon::eventually;
use crate::server::{Server, target};
use crate::{BROWNE, common, small_server};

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
    let server = Server::on(common::small_tables(), &["--log-level", "debug"]);
    let fen = "%3Cscript%3E%1B[2J%0Aerror:%20forged";
    for path in ["/standard", "/explorer/position"] {
        let response = server.get(&target(path, fen));
        assert_eq!(response.status, 400);
        assert!(!response.header("content-type").unwrap().contains("html"));
        assert_eq!(response.header("x-content-type-options"), Some("nosniff"));
    }
    crate::daemon::eventually("both are logged", || server.log().lines().count() >= 2);
    let log = server.log();
    assert_eq!(log.lines().count(), 2, "{log}");
    assert!(!log.contains('\x1b'), "{log}");
}

#[test]
fn a_taken_port_is_explained_and_sigterm_ends_the_server() {
    let mut server = small_server();
    let mut second = common::endbase();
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
