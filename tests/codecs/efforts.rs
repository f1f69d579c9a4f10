//! Real endings at each effort.

use endbase::{Folder, Layers, Tablebase};
use endbase_core::format::codec::Codec;
use tempfile::TempDir;
use testkit::{endbase, generate, random_position, small_tables};

fn assert_answers_as_quick(tables: &Folder, positions: usize) {
    let (quick, mut random) = (
        Folder::open(small_tables()).unwrap(),
        fastrand::Rng::with_seed(8),
    );
    for ending in tables.endings().unwrap().iter().map(|info| info.ending) {
        for position in (0..positions).map(|_| random_position(ending, &mut random)) {
            let wanted = quick.moves(&position, Layers::ALL).unwrap();
            assert_eq!(
                tables.moves(&position, Layers::ALL),
                Ok(wanted),
                "{position}"
            );
            assert_eq!(
                tables.probe(&position, Layers::ALL),
                quick.probe(&position, Layers::ALL)
            );
        }
    }
}

#[test]
fn more_effort_gives_the_same_answers_in_fewer_bytes() {
    let bytes = ["quick", "default", "max"].map(|effort| {
        let folder = TempDir::new().unwrap();
        generate(folder.path(), &["--pieces", "3", "--effort", effort]);
        let tables = Folder::open(folder.path()).unwrap();
        assert_answers_as_quick(&tables, 20);
        tables
            .files()
            .map(|(_, header)| header.file_bytes())
            .sum::<u64>()
    });
    assert!(bytes[1] < bytes[0] && bytes[2] <= bytes[1], "{bytes:?}");
}

#[test]
fn tables_are_the_same_with_vector_instructions_and_without() {
    let [fast, plain] = ["", "portable"].map(|level| {
        let folder = TempDir::new().unwrap();
        let mut command = endbase();
        command
            .args(["generate", "KRvK", "--dir"])
            .arg(folder.path());
        assert!(
            command
                .env("ENDBASE_SIMD", level)
                .output()
                .unwrap()
                .status
                .success()
        );
        let tables = Folder::open(folder.path()).unwrap();
        let (path, header) = tables.files().next().unwrap();
        for codec in [Codec::Outcome, Codec::Guided] {
            assert!(header.streams.iter().any(|stream| stream.codec == codec));
        }
        std::fs::read(path).unwrap()
    });
    assert!(fast == plain);
}
