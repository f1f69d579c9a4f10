//! Our tables against other people's.
//!
//! `ENDBASE_REFERENCE` names a folder with `oracles/` and `syzygy/`, and `ENDBASE_TABLES` the
//! tables to check. Every ending found there is checked; `docs/testing.md` has the commands.

mod decoder;
mod mates;
mod published;
mod syzygy;

use std::path::PathBuf;

use endbase::Folder;

fn reference() -> PathBuf {
    testkit::reference().expect("ENDBASE_REFERENCE names the reference folder")
}

fn tables() -> Folder {
    let folder = std::env::var_os("ENDBASE_TABLES").map(PathBuf::from);
    let tables =
        Folder::open(folder.as_deref().unwrap_or_else(|| testkit::small_tables())).unwrap();
    assert!(tables.skipped().is_empty(), "{:?}", tables.skipped());
    tables
}
