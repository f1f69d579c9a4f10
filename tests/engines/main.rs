//! The C library, used as engines use it. `.ci/checks/engines.sh` builds it and runs these.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/daemon.rs"]
mod daemon;
mod ethereal;
mod library;
mod stock_fathom;
mod swap;
mod uci;

use std::path::{Path, PathBuf};

use tempfile::TempDir;

/// At least every ending of 3 and 4 pieces.
fn tables() -> PathBuf {
    std::env::var_os("ENDBASE_TABLES").map_or_else(|| common::small_tables().into(), PathBuf::from)
}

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
