//! The frozen files, read by the library. `format-tests/run.py` does the same through a command.

use std::fs;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use endbase::{Folder, Layers, Position, Tablebase, Wdl};
use endbase_core::format::FileId;
use endbase_folder::open_table;
use serde_json::{Value as Json, json};

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("format-tests")
}

/// Each case's folder, and its `case.json`.
pub fn cases() -> Vec<(PathBuf, Json)> {
    let folders = fs::read_dir(root().join("files")).unwrap();
    let read = |folder: PathBuf| {
        let case = serde_json::from_slice(&fs::read(folder.join("case.json")).unwrap());
        (folder, case.unwrap())
    };
    folders.map(|entry| read(entry.unwrap().path())).collect()
}

pub fn tables_in(folder: &Path) -> Vec<PathBuf> {
    let found = endbase_folder::list_tables(&[folder]).tables;
    found.into_iter().map(|table| table.path).collect()
}

/// The answer in the form of a case's probes, with the message of an error.
pub fn answer(tables: &Folder, fen: &str) -> Json {
    let position = fen.parse::<Position>();
    match position.and_then(|position| tables.probe(&position, Layers::ALL)) {
        Ok(value) => json!({
            "wdl": value.wdl as i8,
            "dtz": value.dtz,
            "dtm": value.dtm,
            "category": value.category.map(Wdl::name),
        }),
        Err(error) => json!({"error": error.kind().code(), "message": error.to_string()}),
    }
}

/// A copy of a case's tables at their true size.
pub fn unpacked(folder: &Path, case: &Json) -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    for table in tables_in(folder) {
        let path = copy.path().join(table.file_name().unwrap());
        fs::write(&path, fs::read(table).unwrap()).unwrap();
        if let Some(size) = case["extend_to"].as_u64() {
            let file = fs::File::options().write(true).open(path).unwrap();
            file.set_len(size).unwrap();
        }
    }
    for entry in fs::read_dir(folder).unwrap() {
        let pages = entry.unwrap().path();
        if pages.extension().is_some_and(|it| it == "pages") {
            let name = Path::new(pages.file_name().unwrap()).with_extension("ebt");
            spread(&pages, &copy.path().join(name));
        }
    }
    copy
}

/// Writes the sparse table that a `.pages` file stands for.
fn spread(pages: &Path, table: &Path) {
    let table = fs::File::create(table).unwrap();
    for numbered in fs::read(pages).unwrap().chunks(8 + 4096) {
        let (number, page) = numbered.split_first_chunk().unwrap();
        let offset = 4096 * u64::from_le_bytes(*number);
        table.write_all_at(page, offset).unwrap();
    }
}

#[test]
fn every_probe_of_the_kit_gets_its_answer() {
    let mut probes = 0;
    for (folder, case) in cases() {
        let copy = unpacked(&folder, &case);
        let tables = Folder::open(copy.path()).unwrap();
        for probe in case["probes"].as_array().unwrap() {
            let got = answer(&tables, probe["fen"].as_str().unwrap());
            let agrees = match probe["errors"].as_array() {
                Some(errors) => errors.contains(&got["error"]),
                None => ["wdl", "dtz", "dtm", "category"].iter().all(|&key| {
                    probe
                        .get(key)
                        .is_none_or(|value| got.get(key) == Some(value))
                }),
            };
            assert!(agrees, "{}: {probe} got {got}", folder.display());
            probes += 1;
        }
    }
    assert!(probes > 1000);
}

#[test]
fn every_file_of_the_kit_gets_its_verdict() {
    let mut verdicts = [0; 2];
    for (folder, case) in cases() {
        let Some(sound) = case["verifier"]["sound"].as_bool() else {
            continue;
        };
        let copy = unpacked(&folder, &case);
        for path in tables_in(copy.path()) {
            let table = open_table(&path, FileId::default());
            let passed = table.is_ok_and(|table| table.faults().is_empty());
            assert_eq!(passed, sound, "{}", folder.display());
            verdicts[usize::from(sound)] += 1;
        }
    }
    assert!(verdicts.iter().all(|&count| count > 10));
}
