//! `endbase web`, as a real process. `.ci/checks/web.sh` runs the ignored tests, the browser's and
//! those with Lichess's own client.

mod api;
mod explorer;
mod limits;
mod solving;
mod sources;
mod verdicts;
mod visitors;

use tempfile::TempDir;
use testkit::web_server::Server;

const BROWNE: &str = "K3r3/8/5k2/Q7/8/8/8/8 w - - 0 1";

fn small_server() -> Server {
    Server::on(testkit::small_tables(), &[])
}

fn add_tables(folder: &std::path::Path, endings: &[&str]) {
    for name in endings.iter().map(|ending| format!("{ending}.ebt")) {
        let partial = folder.join("partial");
        std::fs::copy(testkit::small_tables().join(&name), &partial).unwrap();
        std::fs::rename(partial, folder.join(name)).unwrap();
    }
}

fn folder_with(endings: &[&str]) -> TempDir {
    let folder = TempDir::new().unwrap();
    add_tables(folder.path(), endings);
    folder
}
