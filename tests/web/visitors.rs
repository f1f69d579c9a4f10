//! Other names, other origins and other machines.

use testkit::daemon::Daemon;
use testkit::web_server::{Server, target};

use crate::{BROWNE, folder_with, small_server};

/// As a proxy on this machine passes on a stranger's request.
const STRANGER: &str = "x-forwarded-for: 192.0.2.7\r\n";

#[test]
fn only_the_server_s_own_names_are_answered() {
    let server = Server::on(testkit::small_tables(), &["--allow-host", "chess.club"]);
    let ask = |host: &str, path: &str| {
        let header = format!("host: {host}\r\n");
        server.connect().ask("GET", path, &header, "")
    };
    for path in ["/", "/explorer/endings", &target("/standard", BROWNE)] {
        for host in ["localhost:9000", "[::1]:9000", "192.0.2.1", "Chess.Club"] {
            assert_eq!(ask(host, path).status, 200, "{host} {path}");
        }
        for host in [
            "example.com:9000",
            "localhost.example.com",
            "www.chess.club",
        ] {
            ask(host, path).says(403, "--allow-host");
        }
    }
}

#[test]
fn only_the_page_itself_may_post_and_any_page_may_ask_the_api() {
    let server = small_server();
    for (headers, status) in [
        ("", 200),
        ("origin: http://localhost\r\n", 200),
        (
            "origin: https://chess.club\r\nsec-fetch-site: same-origin\r\n",
            200,
        ),
        ("origin: http://example.com\r\n", 403),
        ("origin: http://localhost:8000\r\n", 403),
        ("origin: null\r\n", 403),
        (
            "origin: http://localhost:8000\r\nsec-fetch-site: same-site\r\n",
            403,
        ),
        ("sec-fetch-site: cross-site\r\n", 403),
    ] {
        let ask = |method, path: &str, body| server.connect().ask(method, path, headers, body);
        assert_eq!(
            ask("POST", "/explorer/open", BROWNE).status,
            status,
            "{headers}"
        );
        let open_to = |path: &str| {
            let response = ask("GET", path, "");
            assert_eq!(response.status, 200);
            response
                .header("access-control-allow-origin")
                .map(str::to_owned)
        };
        assert_eq!(open_to(&target("/standard", BROWNE)).as_deref(), Some("*"));
        assert_eq!(open_to("/explorer/endings"), None);
    }
}

#[test]
fn paths_are_shown_only_to_this_machine_s_users() {
    let folder = folder_with(&["KQvK", "KRvK"]);
    std::fs::write(folder.path().join("KQvKR.ebt"), [0; 4096]).unwrap();
    let daemon = Daemon::start(&[folder.path()], &[]);
    let path = folder.path().to_str().unwrap();
    let missing = "8/8/8/4k3/8/8/4P3/4K3 w";
    for server in [
        Server::on(folder.path(), &[]),
        Server::start("--socket", daemon.socket(), &[]),
    ] {
        for question in [
            "/explorer/endings",
            "/explorer/ending?name=KQvK",
            "/explorer/ending?name=KQvKR",
            "/explorer/zugzwangs?name=KQvKR",
            "/explorer/zugzwangs?name=KPvK",
            &target("/explorer/position", BROWNE),
            &target("/explorer/position", missing),
            &target("/explorer/line", BROWNE),
            &target("/explorer/line", missing),
        ] {
            // In both orders, since the first reply may be cached.
            for headers in ["", STRANGER, ""] {
                let text = server.connect().ask("GET", question, headers, "").text();
                assert_eq!(
                    text.contains(path),
                    headers.is_empty(),
                    "{question}: {text}"
                );
            }
        }
    }
}

#[test]
fn a_stranger_is_not_told_where_the_daemon_s_socket_is() {
    let mut daemon = Daemon::start(&[testkit::small_tables()], &[]);
    let server = Server::start("--socket", daemon.socket(), &[]);
    daemon.kill();
    for headers in ["", STRANGER] {
        let response = server
            .connect()
            .ask("GET", "/explorer/endings", headers, "");
        let text = response.says(500, "storage-unavailable").text();
        let names_it = text.contains(daemon.socket().to_str().unwrap());
        assert_eq!(names_it, headers.is_empty(), "{text}");
    }
}
