//! The C library, used as engines use it. `engines.sh` and `stockfish.sh` in `.ci/checks` run these.

mod claims;
#[path = "../common/mod.rs"]
mod common;
mod compiled_in;
#[path = "../common/daemon.rs"]
mod daemon;
mod damage;
mod ethereal;
mod first_use;
mod library;
mod pyrrhic;
mod reports;
mod samples;
mod stock_fathom;
mod stockfish;
mod swap;
#[allow(dead_code, reason = "the matches use the rest")]
mod uci;

use std::path::Path;

use tempfile::TempDir;

use samples::tables;

fn scratch() -> TempDir {
    TempDir::new().unwrap()
}

/// Puts the tables of `endings` at `folder` in one step, as mounting a drive does.
fn plug_in(folder: &Path, endings: &[&str]) {
    let staged = TempDir::new_in(folder.parent().unwrap()).unwrap();
    for name in endings.iter().map(|ending| format!("{ending}.ebt")) {
        std::fs::copy(tables().join(&name), staged.path().join(&name)).unwrap();
    }
    std::fs::rename(staged.keep(), folder).unwrap();
}
