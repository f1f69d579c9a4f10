//! What the integration tests and benchmarks share.
#![cfg(target_os = "linux")]

pub mod daemon;
pub mod drive;
pub mod exhaustive;
pub mod fronts;
pub mod fuzz;
pub mod games;
pub mod library;
pub mod mishaps;
pub mod samples;
pub mod site;
pub mod stand_ins;
pub mod syzygy;
pub mod theirs;
pub mod uci;
pub mod web_server;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use endbase::{Color, Folder, Material, Position, Setup, Square, Value};

/// The root of the repository.
pub fn repository() -> &'static Path {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    here.ancestors().nth(2).unwrap()
}

/// Such as `target/debug`. Cargo puts a test or a benchmark in its `deps` folder.
fn build_folder() -> PathBuf {
    let test = std::env::current_exe().unwrap();
    test.ancestors().nth(2).unwrap().to_owned()
}

/// The `endbase` program that Cargo built with this test.
pub fn program() -> PathBuf {
    build_folder().join("endbase")
}

/// Where tests keep files between runs: Cargo's `target/tmp`.
pub fn scratch_root() -> PathBuf {
    build_folder().with_file_name("tmp")
}

/// The program, kept away from the user's own socket and tables. It solves no position unless it
/// is given a folder for that.
pub fn endbase() -> Command {
    let nowhere = scratch_root().join("nowhere");
    let mut command = Command::new(program());
    command.env("ENDBASE_SOCKET", nowhere.join("endbase.sock"));
    command
        .env("XDG_RUNTIME_DIR", &nowhere)
        .env("XDG_DATA_HOME", &nowhere)
        .env("XDG_CACHE_HOME", &nowhere)
        .env("XDG_STATE_HOME", &nowhere)
        .env("ENDBASE_SOLVED", "off")
        .env_remove("CACHE_DIRECTORY")
        .env_remove("STATE_DIRECTORY");
    command
}

/// Runs `endbase generate` with `args` into `folder`.
pub fn generate(folder: &Path, args: &[&str]) {
    let output = endbase()
        .arg("generate")
        .args(args)
        .arg("--dir")
        .arg(folder)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

/// Every ending of 3 and 4 pieces at quick effort. Tests only read it. It is kept in the build
/// folder between runs, so `cargo clean` makes it anew.
pub fn small_tables() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let folder = scratch_root().join("small-tables");
        generate(&folder, &["--pieces", "4", "--effort", "quick"]);
        folder
    })
}

pub const SYZYGY_ENDINGS: [&str; 9] = [
    "KQvK", "KRvK", "KBvK", "KNvK", "KPvK", "KQvKR", "KRvKN", "KBNvK", "KNNvK",
];

/// Syzygy files of [`SYZYGY_ENDINGS`], written from [`small_tables`] and kept like those. Their
/// seals are kept in the build folder, and none lies beside them.
pub fn syzygy_tables() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let folder = scratch_root().join("syzygy-tables");
        if !folder.exists() {
            let tables = Folder::open(small_tables()).unwrap();
            let partial = tempfile::tempdir_in(scratch_root()).unwrap();
            std::thread::scope(|scope| {
                for ending in SYZYGY_ENDINGS {
                    let (tables, partial) = (&tables, partial.path());
                    scope.spawn(move || {
                        syzygy::write_ending(tables, ending.parse().unwrap(), partial)
                    });
                }
            });
            // Another test program may have been quicker.
            let _ = std::fs::rename(partial.path(), &folder);
        }
        syzygy::seal_ahead(&folder);
        folder
    })
}

/// Asserts that `found`, from Syzygy files, is `truth` but for DTM and rounding.
#[track_caller]
pub fn assert_agrees(position: &Position, found: &Value, truth: &Value) {
    let allowed = match found.rounded_dtz {
        Some(dtz) if found.dtz.is_none() => [Some(dtz.shortest()), Some(dtz.longest())],
        _ => [found.dtz; 2],
    };
    let agrees = found.wdl == truth.wdl && allowed.contains(&truth.dtz);
    assert!(agrees, "{position}: {found:?} against {truth:?}");
}

/// The folder with `oracles/` and `syzygy/`, if `ENDBASE_REFERENCE` names one.
pub fn reference() -> Option<PathBuf> {
    std::env::var_os("ENDBASE_REFERENCE").map(PathBuf::from)
}

/// The value below which each of `percents` of `values` lie.
pub fn percentiles<T: PartialOrd + Copy, const N: usize>(
    mut values: Vec<T>,
    percents: [usize; N],
) -> [T; N] {
    values.sort_by(|a, b| a.partial_cmp(b).expect("a measurement is a number"));
    percents.map(|percent| values[(values.len() - 1) * percent / 100])
}

/// A legal position of `material`, with either side to move.
pub fn random_position(material: Material, random: &mut fastrand::Rng) -> Position {
    loop {
        let mut setup = Setup::new(Color::index(random.usize(..2)));
        material
            .pieces()
            .for_each(|piece| setup.put(piece, Square::index(random.usize(..64))));
        match Position::try_from(setup) {
            Ok(position) if position.piece_count() == material.piece_count() => return position,
            _ => {}
        }
    }
}
