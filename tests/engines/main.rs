//! The C library, used as engines use it. `engines.sh` and `stockfish.sh` in `.ci/checks` run these.

mod claims;
mod compiled_in;
mod damage;
mod ethereal;
mod first_use;
mod lc0;
mod pyrrhic;
mod reports;
mod stock_fathom;
mod stockfish;
mod swap;

use std::path::Path;

use tempfile::TempDir;
use testkit::samples::tables;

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
