//! What the integration tests and benchmarks share.
#![allow(dead_code, reason = "each test program uses a part of it")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use endbase::{Color, Material, Position, Setup, Square};

/// The program, kept away from the user's own socket and tables.
pub fn endbase() -> Command {
    let nowhere = Path::new(env!("CARGO_TARGET_TMPDIR")).join("nowhere");
    let mut command = Command::new(env!("CARGO_BIN_EXE_endbase"));
    command.env("ENDBASE_SOCKET", nowhere.join("endbase.sock"));
    command
        .env("XDG_RUNTIME_DIR", &nowhere)
        .env("XDG_DATA_HOME", &nowhere);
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
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("small-tables");
        generate(&folder, &["--pieces", "4", "--effort", "quick"]);
        folder
    })
}

/// The folder with `oracles/` and `syzygy/`, if `ENDBASE_REFERENCE` names one.
pub fn reference() -> Option<PathBuf> {
    std::env::var_os("ENDBASE_REFERENCE").map(PathBuf::from)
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
