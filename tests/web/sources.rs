//! The daemon, and tables that arrive, are damaged or hang.

use std::path::Path;
use std::time::Duration;

use endbase::{Material, Position, Wdl};
use testkit::daemon::{Daemon, eventually};
use testkit::drive::Drive;
use testkit::mishaps::assert_no_wrong_value;
use testkit::web_server::{Server, target};

use crate::{BROWNE, add_tables, folder_with, small_server};

const ROOK: &str = "8/8/8/4k3/8/8/8/R3K3 w";

#[test]
fn the_daemon_gives_the_folder_s_replies() {
    let daemon = Daemon::start(&[testkit::small_tables()], &[]);
    let servers = [
        small_server(),
        Server::start("--socket", daemon.socket(), &[]),
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for ending in Material::all_up_to(4) {
        let position = testkit::random_position(ending, &mut random).with_clock(random.u32(..101));
        for path in ["/standard", "/standard/mainline", "/explorer/position"] {
            let [direct, served] = servers.each_ref().map(|it| it.get(&target(path, position)));
            assert_eq!(direct.json(), served.json(), "{path} {position}");
        }
    }
}

#[test]
fn a_table_that_arrives_is_used_with_no_restart() {
    let folder = folder_with(&["KQvK", "KRvK"]);
    let (servers, _daemon) = both_servers(folder.path());
    for server in &servers {
        assert_eq!(server.standard(BROWNE)["category"], "unknown");
    }
    add_tables(folder.path(), &["KQvKR"]);
    for server in &servers {
        eventually("it is used", || server.standard(BROWNE)["dtm"] == 69);
    }
}

/// A server that reads `folder`, and one that asks its daemon.
fn both_servers(folder: &Path) -> ([Server; 2], Daemon) {
    let daemon = Daemon::start(&[folder], &["--rescan-interval", "0.05"]);
    let served = Server::start("--socket", daemon.socket(), &[]);
    ([Server::on(folder, &[]), served], daemon)
}

#[test]
fn no_reply_outlives_the_file_that_it_came_from() {
    let folder = folder_with(&["KQvK", "KRvK"]);
    let (servers, _daemon) = both_servers(folder.path());
    let rook = target("/standard", ROOK);
    let replace = |bytes: &[u8]| {
        let partial = folder.path().join("partial");
        std::fs::write(&partial, bytes).unwrap();
        std::fs::rename(partial, folder.path().join("KRvK.ebt")).unwrap();
    };
    let is_cached = |server: &Server| {
        let counters = server.get("/monitor").text();
        assert_eq!(server.standard(ROOK)["category"], "win");
        server.get("/monitor").text() == counters
    };
    let all = |what: &str, holds: &dyn Fn(&Server) -> bool| {
        (servers.iter()).for_each(|server| eventually(what, || holds(server)));
    };
    all("it is cached", &is_cached);
    // As after a repair: other bytes, with the same name and layers.
    replace(include_bytes!("../../format-tests/files/default/KRvK.ebt"));
    all("it is worked out anew", &|server| !is_cached(server));
    all("it is cached again", &is_cached);
    replace(&[0; 4096]);
    all("it fails", &|server| server.get(&rook).status == 500);
    add_tables(folder.path(), &["KRvK"]);
    all("it is mended", &|server| server.get(&rook).status == 200);
}

#[test]
fn a_table_that_was_away_for_a_moment_is_used_again() {
    let folder = folder_with(&["KQvK", "KRvK"]);
    let (servers, _daemon) = both_servers(folder.path());
    let (table, aside) = (folder.path().join("KRvK.ebt"), folder.path().join("aside"));
    for server in &servers {
        for move_number in 1..=3 {
            let rook = target("/standard", format!("{ROOK} - - 0 {move_number}"));
            let wins = || {
                let response = server.get(&rook);
                response.status == 200 && response.json()["category"] == "win"
            };
            std::fs::rename(&table, &aside).unwrap();
            std::thread::sleep(Duration::from_millis(300));
            wins();
            std::fs::rename(&aside, &table).unwrap();
            eventually("it is used again", wins);
        }
    }
}

#[test]
fn a_damaged_table_is_an_error_whose_path_only_the_log_and_the_page_have() {
    let folder = folder_with(&["KQvK", "KRvK"]);
    std::fs::write(folder.path().join("KQvKR.ebt"), [0; 4096]).unwrap();
    let server = Server::on(folder.path(), &[]);
    let response = server.get(&target("/standard", BROWNE));
    assert!(!response.says(500, "corrupt-table").text().contains(".ebt"));
    testkit::daemon::eventually("it is logged", || server.log().contains("KQvKR.ebt"));
    let problem = &server.get(&target("/explorer/position", BROWNE)).json()["problem"];
    assert_eq!(problem["kind"], "corrupt-table");
    assert_eq!(server.standard(ROOK)["category"], "win");
}

#[test]
fn the_server_outlives_its_daemon() {
    let mut daemon = Daemon::start(&[testkit::small_tables()], &[]);
    let server = Server::start("--socket", daemon.socket(), &[]);
    assert_eq!(server.standard(ROOK)["category"], "win");
    daemon.kill();
    (server.get(&target("/standard", BROWNE))).says(500, "storage-unavailable");
    assert_eq!(server.standard(ROOK)["category"], "win");
    daemon.restart();
    eventually("it answers", || {
        server.get(&target("/standard", BROWNE)).status == 200
    });
}

#[test]
#[ignore = "needs root, for FUSE"]
fn a_hung_drive_gives_an_error_and_holds_up_no_cached_answer() {
    let source = folder_with(&["KQvK", "KRvK", "KQvKR"]);
    let drive = Drive::mount(source.path());
    let server = Server::on(drive.path(), &["--timeout", "3000"]);
    let cached = server.standard(ROOK);
    drive.set_hanging(true);

    let mut waiting: Vec<_> = (0..256).map(|_| server.connect()).collect();
    for connection in &mut waiting {
        connection.send_get(&target("/standard", BROWNE));
    }
    for connection in &mut waiting {
        connection
            .receive()
            .unwrap()
            .says(500, "storage-unavailable");
    }
    // Every thread that may read a table is stuck now.
    (server.get(&target("/standard", BROWNE))).says(503, "too many requests");
    assert_eq!(server.standard(ROOK), cached);
    server.get("/").says(200, "Endbase");

    drive.set_hanging(false);
    eventually("it recovers", || {
        server.get(&target("/standard", BROWNE)).status == 200
    });
}

#[test]
fn unsealed_syzygy_files_give_no_wrong_category() {
    let category = |server: &Server, position: &Position| {
        let reply =
            Some(server.get(&target("/standard", position))).filter(|it| it.status == 200)?;
        match reply.json()["category"].as_str().unwrap() {
            "win" => Some(Wdl::Win),
            "draw" => Some(Wdl::Draw),
            "loss" => Some(Wdl::Loss),
            "unknown" => None,
            other => panic!("{position}: {other}"),
        }
    };
    assert_no_wrong_value(|folder| {
        let server = Server::on(folder, &[]);
        move |position| category(&server, position)
    });
    assert_no_wrong_value(|folder| {
        let daemon = Daemon::start(&[folder], &["--rescan-interval", "0.05"]);
        let server = Server::start("--socket", daemon.socket(), &[]);
        move |position| {
            let _serving = &daemon;
            category(&server, position)
        }
    });
}
