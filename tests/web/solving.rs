//! Having the server solve a position.

use serde_json::{Value, json};
use tempfile::TempDir;
use testkit::daemon::eventually;
use testkit::web_server::{Response, Server, target};
use testkit::{endbase, small_tables, syzygy_tables};

const MAY_CASTLE: &str = "k7/8/8/8/8/8/8/4K2R w K - 0 1";
/// It takes minutes.
const OPPOSED_PAWNS: &str = "8/5k2/8/R2p4/3P4/7K/r7/8 w - - 0 1";

fn solving_server(flags: &[&str]) -> (Server, TempDir) {
    let cache = TempDir::new().unwrap();
    let flags = [&["--solved", cache.path().to_str().unwrap()], flags].concat();
    (Server::on(small_tables(), &flags), cache)
}

fn view(server: &Server, fen: &str) -> Value {
    server.get(&target("/explorer/position", fen)).json()
}

fn offer(server: &Server, fen: &str, lacks: &str, headers: &str) -> Value {
    let target = format!("{}&lacks={lacks}", target("/explorer/offer", fen));
    server.connect().ask("GET", &target, headers, "").json()
}

fn start(server: &Server, fen: &str, headers: &str) -> Response {
    (server.connect()).ask("POST", &target("/explorer/solve", fen), headers, "")
}

fn outcome(server: &Server) -> Value {
    let state = || server.get("/explorer/job").json()["state"].clone();
    eventually("the job ends", || state() != "running");
    state()
}

#[test]
fn a_position_is_answered_once_its_job_is_done_and_no_question_starts_one() {
    let (server, cache) = solving_server(&[]);
    assert_eq!(view(&server, MAY_CASTLE)["lacks"], "answer");
    let estimate = &offer(&server, MAY_CASTLE, "answer", "")["estimate"];
    assert!(estimate["is_quick"] == true && estimate["may_start"] == true);
    assert_eq!(
        server.get(&target("/explorer/solve", MAY_CASTLE)).status,
        405
    );
    assert_eq!(cache.path().read_dir().unwrap().count(), 0);

    let own = "origin: http://localhost\r\nsec-fetch-site: same-origin\r\n";
    start(&server, MAY_CASTLE, own).json();
    assert_eq!(outcome(&server), "done");
    let solved = view(&server, MAY_CASTLE);
    assert_eq!(
        (&solved["lacks"], &solved["problem"]),
        (&json!(null), &json!(null))
    );
    let mut moves = solved["moves"].as_array().unwrap().iter();
    let castling = moves.find(|it| it["san"] == "O-O").unwrap();
    assert_eq!(
        (&castling["uci"], &castling["verdict"]["outcome"]),
        (&json!("e1g1"), &json!("win"))
    );
    let review = format!("{}&moves=e1g1+a8b7", target("/explorer/review", MAY_CASTLE));
    assert_eq!(server.get(&review).json()["reviews"][0]["is_judged"], true);
    let map = format!("{}&square=a8", target("/explorer/map", MAY_CASTLE));
    let map = server.get(&map).json();
    assert!(map[0]["fen"].as_str().unwrap().contains(" w K "), "{map}");
    assert_eq!(server.standard(MAY_CASTLE)["dtz"], json!(null));
}

#[test]
fn what_the_command_solves_is_taken_up_while_the_server_runs() {
    let (server, cache) = solving_server(&[]);
    let late = "8/1k6/4Kn2/8/7R/8/8/8 b - - 67 1";
    assert_eq!(view(&server, late)["lacks"], "dtm50");
    let mut solve = endbase();
    solve.args(["solve", late, "--dir"]).arg(small_tables());
    let solved = solve.arg("--solved").arg(cache.path()).output().unwrap();
    assert!(solved.status.success());
    eventually("the mate has a length", || {
        view(&server, late)["verdict"]["mate"] == 30
    });
}

#[test]
fn one_job_runs_at_a_time_until_it_is_cancelled() {
    let (server, _cache) = solving_server(&[]);
    let estimate = &offer(&server, OPPOSED_PAWNS, "answer", "")["estimate"];
    assert_eq!(estimate["is_quick"], false);
    assert_eq!(start(&server, OPPOSED_PAWNS, "").json()["number"], 1);
    let cancel =
        |job| (server.connect()).ask("POST", &format!("/explorer/cancel?job={job}"), "", "");
    assert_eq!(cancel(2).json()["state"], "running");
    start(&server, MAY_CASTLE, "").says(409, "another position");
    cancel(1).json();
    assert_eq!(outcome(&server), "cancelled");
    start(&server, "4k3/ppp5/8/8/8/8/PPP5/4K3 w", "").json();
    assert_eq!(outcome(&server), "failed");
    start(&server, "4k3/8 w", "").says(400, "8 ranks");
}

#[test]
fn only_this_machines_own_users_may_start_watch_or_cancel_a_job() {
    let (server, cache) = solving_server(&[]);
    for headers in [
        "origin: https://example.org\r\n",
        "origin: null\r\n",
        "origin: http://localhost:1\r\nsec-fetch-site: same-site\r\n",
        "sec-fetch-site: cross-site\r\n",
        // A site whose name was pointed at this machine.
        "host: example.org\r\norigin: http://example.org\r\nsec-fetch-site: same-origin\r\n",
        "x-forwarded-for: 192.0.2.7\r\n",
        "host: 192.0.2.1\r\n",
        // A proxy that adds no header.
        "origin: https://example.org\r\nsec-fetch-site: same-origin\r\n",
    ] {
        assert_eq!(start(&server, MAY_CASTLE, headers).status, 403, "{headers}");
        for (method, path) in [("GET", "/explorer/job"), ("POST", "/explorer/cancel?job=1")] {
            let status = server.connect().ask(method, path, headers, "").status;
            assert_eq!(status, 403, "{path} {headers}");
        }
    }
    let (mut old, path) = (server.connect(), target("/explorer/solve", MAY_CASTLE));
    (old.send(&format!("POST {path} HTTP/1.0\r\nhost: localhost\r\n\r\n"))).unwrap();
    old.receive()
        .unwrap()
        .says(403, "only a user of this machine");
    let strangers = offer(&server, MAY_CASTLE, "answer", "via: 1.1 proxy\r\n");
    assert_eq!(strangers["estimate"], json!(null));
    assert_eq!(server.get("/explorer/job").json(), json!(null));
    assert_eq!(cache.path().read_dir().unwrap().count(), 0);

    let (published, _cache) = solving_server(&["--allow-host", "example.org"]);
    start(&published, MAY_CASTLE, "").says(403, "use `endbase solve`");
    let estimate = &offer(&published, MAY_CASTLE, "answer", "")["estimate"];
    assert_eq!(estimate["may_start"], false);
    assert!(estimate["command"].as_str().unwrap().contains(MAY_CASTLE));
}

#[test]
fn syzygy_answers_say_how_to_add_the_mate_and_name_no_path_to_strangers() {
    let (server, fen) = (Server::on(syzygy_tables(), &[]), "8/8/8/4k3/8/8/8/KR6 w");
    assert_eq!(view(&server, fen)["lacks"], "dtm");
    for (headers, rest) in [("", " --dir "), ("via: 1.1 proxy\r\n", "` (about ")] {
        let hint = offer(&server, fen, "dtm", headers)["hint"].to_string();
        let command = format!("`endbase generate KRvK --layers dtm{rest}");
        assert!(
            hint.contains(&command) && hint.contains("(about "),
            "{hint}"
        );
    }
    let endings = server.get("/explorer/endings").json();
    let command = endings["commands"]["5"].as_str().unwrap();
    assert!(command.contains("--pieces 5") && command.contains("(about "));
}
