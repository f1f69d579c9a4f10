//! The daemon, and tables that arrive, are damaged or hang.

use endbase::Material;

use crate::daemon::{Daemon, eventually};
use crate::drive::Drive;
use crate::server::{Server, target};
use crate::{BROWNE, add_tables, common, folder_with, small_server};

const ROOK: &str = "8/8/8/4k3/8/8/8/R3K3 w";

#[test]
fn the_daemon_gives_the_folder_s_replies() {
    let daemon = Daemon::start(&[common::small_tables()], &[]);
    let servers = [
        small_server(),
        Server::start("--socket", daemon.socket(), &[]),
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for ending in Material::all_up_to(4) {
        let position = common::random_position(ending, &mut random).with_clock(random.u32(..101));
        for path in ["/standard", "/standard/mainline", "/explorer/position"] {
            let [direct, served] = servers.each_ref().map(|it| it.get(&target(path, position)));
            assert_eq!(direct.json(), served.json(), "{path} {position}");
        }
    }
}

#[test]
fn a_table_that_arrives_is_used_with_no_restart() {
    let folder = folder_with(&["KQvK", "KRvK"]);
    let daemon = Daemon::start(&[folder.path()], &["--rescan-interval", "0.1"]);
    let servers = [
        Server::on(folder.path(), &[]),
        Server::start("--socket", daemon.socket(), &[]),
    ];
    for server in &servers {
        assert_eq!(server.standard(BROWNE)["category"], "unknown");
    }
    add_tables(folder.path(), &["KQvKR"]);
    for server in &servers {
        eventually("it is used", || server.standard(BROWNE)["dtm"] == 69);
    }
}

#[test]
fn a_damaged_table_is_an_error_whose_path_only_the_log_and_the_page_have() {
    let folder = folder_with(&["KQvK", "KRvK"]);
    std::fs::write(folder.path().join("KQvKR.ebt"), [0; 4096]).unwrap();
    let server = Server::on(folder.path(), &[]);
    let response = server.get(&target("/standard", BROWNE));
    assert!(!response.says(500, "corrupt-table").text().contains(".ebt"));
    crate::daemon::eventually("it is logged", || server.log().contains("KQvKR.ebt"));
    let problem = &server.get(&target("/explorer/position", BROWNE)).json()["problem"];
    assert_eq!(problem["kind"], "corrupt-table");
    assert_eq!(server.standard(ROOK)["category"], "win");
}

#[test]
fn the_server_outlives_its_daemon() {
    let mut daemon = Daemon::start(&[common::small_tables()], &[]);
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
