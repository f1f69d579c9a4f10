#[path = "../common/mod.rs"]
mod common;
#[path = "../common/daemon.rs"]
mod daemon;
#[path = "../common/drive.rs"]
mod drive;

mod answers;

use std::path::Path;

use endbase::{Error, ErrorKind, Folder, Layers, Material, Position, Tablebase, Value};
use tempfile::TempDir;

/// KQvKR and the endings that it leads to.
const KQVKR_SET: [&str; 3] = ["KQvK", "KRvK", "KQvKR"];

/// A folder with copies of some of the small tables, for a test to damage.
fn copy_of(endings: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for ending in endings {
        copy_table(ending, &folder.path().join(format!("{ending}.ebt")));
    }
    folder
}

fn copy_table(ending: &str, to: &Path) {
    std::fs::create_dir_all(to.parent().unwrap()).unwrap();
    std::fs::copy(common::small_tables().join(format!("{ending}.ebt")), to).unwrap();
}

/// Random positions of `endings`, with the values that the tables give when read with no daemon.
fn sample(endings: &[&str], count: usize, layers: Layers) -> Vec<(Position, Value)> {
    let tables = Folder::open(common::small_tables()).unwrap();
    let endings: Vec<Material> = endings.iter().map(|name| name.parse().unwrap()).collect();
    let mut random = fastrand::Rng::with_seed(count as u64);
    let case = |at: usize| {
        let position = common::random_position(endings[at % endings.len()], &mut random);
        (position, tables.probe(&position, layers).unwrap())
    };
    (0..count).map(case).collect()
}

/// Thompson's deepest win of KQvKR.
fn deepest() -> Position {
    "K3r3/8/5k2/Q7/8/8/8/8 w - - 0 1".parse().unwrap()
}

fn kind_of<T>(result: Result<T, Error>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}
