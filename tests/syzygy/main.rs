//! Syzygy files, through a folder, the daemon and the commands.

mod checking;
mod commands;
mod damage;
mod fronts;
mod numbering;
mod serving;
mod values;

use std::path::Path;

use endbase::{Folder, Layers, Material, Position, Tablebase, Value};
use tempfile::TempDir;
use testkit::{SYZYGY_ENDINGS, small_tables, syzygy_tables};

/// A folder with copies of these files, ours or Syzygy's by their names.
fn copy_of(names: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for name in names {
        let source = if name.ends_with(".ebt") {
            small_tables()
        } else {
            syzygy_tables()
        };
        std::fs::copy(source.join(name), folder.path().join(name)).unwrap();
    }
    folder
}

fn names(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries
        .map(|it| it.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

const KQVKR_SET: [&str; 6] = [
    "KQvK.rtbw",
    "KQvK.rtbz",
    "KRvK.rtbw",
    "KRvK.rtbz",
    "KQvKR.rtbw",
    "KQvKR.rtbz",
];

/// Random positions in both colours, with the values of our own tables.
fn sample(endings: &[&str], count: usize) -> Vec<(Position, Value)> {
    let ours = Folder::open(small_tables()).unwrap();
    let mut random = fastrand::Rng::with_seed(count as u64);
    let case = |at: usize| {
        let ending: Material = endings[at % endings.len()].parse().unwrap();
        let material = if random.bool() {
            ending
        } else {
            ending.flipped()
        };
        let position = testkit::random_position(material, &mut random);
        (position, ours.probe(&position, Layers::ALL).unwrap())
    };
    (0..count).map(case).collect()
}

/// Runs a command that has no kept seals, and gives whether it succeeded and all that it printed.
fn run(args: &[&str], paths: &[&Path]) -> (bool, String) {
    let (mut command, seals) = (testkit::endbase(), tempfile::tempdir().unwrap());
    command.env("ENDBASE_SEALS", seals.path());
    let output = command.args(args).args(paths).output().unwrap();
    let printed = [output.stdout, output.stderr].concat();
    (output.status.success(), String::from_utf8(printed).unwrap())
}

fn flip_bit(path: &Path, offset: u64) {
    use std::os::unix::fs::FileExt;
    let file = std::fs::File::options()
        .read(true)
        .write(true)
        .open(path)
        .unwrap();
    let mut byte = [0];
    file.read_exact_at(&mut byte, offset).unwrap();
    file.write_all_at(&[byte[0] ^ 1 << (offset % 8)], offset)
        .unwrap();
}
