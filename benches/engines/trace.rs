//! Ethereal with `recorder.c` between it and its Fathom.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use endbase::{Color, Material, Position, Setup};
use tempfile::TempDir;
use testkit::library::{Board, STOCK};
use testkit::samples::quiet_position;
use testkit::uci::Engine;

const RECORD_BYTES: usize = 72;
/// Searches from these reach the five-piece rook endings.
const ROOTS: [&str; 4] = ["KRPPvKRP", "KRPPvKRPP", "KRBPvKRPP", "KRNPvKRPP"];

/// One WDL probe by an engine.
pub struct Record {
    pub board: Board,
    pub ending: Material,
    pub milliseconds: u32,
    pub answered: bool,
    pub blocked: bool,
    pub faulted: bool,
}

impl Record {
    fn parse(bytes: &[u8]) -> Self {
        let (words, rest) = (bytes.as_chunks().0, &bytes[64..]);
        let boards: [u64; 8] = std::array::from_fn(|at| u64::from_ne_bytes(words[at]));
        let mut setup = Setup::new(Color::index(usize::from(rest[4] == 0)));
        setup.by_color = [boards[0], boards[1]];
        setup.by_role = std::array::from_fn(|role| boards[7 - role]);
        let position = Position::try_from(setup).expect("engines probe legal positions");
        Self {
            board: Board::from(&position),
            ending: position.material().ending(),
            milliseconds: u32::from_ne_bytes(rest.as_chunks().0[0]),
            answered: rest[5] != u8::MAX,
            blocked: rest[6] != 0,
            faulted: rest[7] != 0,
        }
    }
}

/// The `number`th position to search: a rook ending without checks, captures or far pawns.
pub fn root_position(number: usize) -> String {
    let mut random = fastrand::Rng::with_seed(number as u64);
    let material = ROOTS[number % ROOTS.len()].parse().unwrap();
    quiet_position(material, &mut random).to_string()
}

/// Where the compiler finds Debian's Fathom.
pub fn stock_library() -> PathBuf {
    let flag = format!("-print-file-name={STOCK}");
    let output = Command::new("cc").arg(flag).output().unwrap();
    let path = String::from_utf8(output.stdout).unwrap();
    fs::canonicalize(path.trim()).expect("the package libfathom-dev is installed")
}

pub struct Recording {
    pub engine: Engine,
    folder: TempDir,
}

impl Recording {
    /// An engine on `library`. If that is ours, its search probes do not wait.
    pub fn start(library: &Path, tables: &Path) -> Self {
        let folder = TempDir::new().unwrap();
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/engines/recorder.c");
        let mut compiler = Command::new("cc");
        compiler.args(["-O2", "-shared", "-fPIC", source, "-ldl", "-o"]);
        let compiled = compiler.arg(folder.path().join(STOCK)).status();
        assert!(compiled.unwrap().success());
        let trace = folder.path().join("trace");
        let environment = [
            ("RECORDER_LIBRARY", library.to_str().unwrap()),
            ("RECORDER_TRACE", trace.to_str().unwrap()),
            ("ENDBASE_WAIT_MS", "0"),
        ];
        let engine = Engine::ethereal(folder.path(), tables, &environment);
        Self { engine, folder }
    }

    pub fn finish(self) -> Vec<Record> {
        self.engine.quit();
        let bytes = fs::read(self.folder.path().join("trace")).unwrap();
        let records = bytes.chunks_exact(RECORD_BYTES);
        records.map(Record::parse).collect()
    }
}
