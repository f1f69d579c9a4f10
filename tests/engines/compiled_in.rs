//! The replacement for a Fathom that an engine compiles in, against Debian's headers.

use std::fs;
use std::path::Path;
use std::process::Command;

use testkit::library::{Fathom, compile};

use crate::stock_fathom::compare_answers;
use crate::{scratch, tables};

const REPLACEMENT: &str = "clients/fathom/tbprobe.c";

/// Copies Fathom's headers to `folder` with these definitions changed, and gives the flag for it.
fn headers_with(folder: &Path, changes: &[(&str, &str)]) -> String {
    for name in ["tbprobe.h", "tbconfig.h"] {
        let text = fs::read_to_string(Path::new("/usr/include").join(name)).unwrap();
        let changed = |line: &str| {
            let words: Vec<_> = line.split_whitespace().take(2).collect();
            match changes.iter().find(|it| words == ["#define", it.0]) {
                Some((name, value)) => format!("#define {name} {value}\n"),
                None => format!("{line}\n"),
            }
        };
        let text: String = text.lines().map(changed).collect();
        fs::write(folder.join(name), text).unwrap();
    }
    format!("-I{}", folder.display())
}

#[test]
#[ignore = "needs the C library and libfathom-dev"]
fn its_answers_are_fathoms_own() {
    let scratch = scratch();
    let output = scratch.path().join("replacement.so");
    let library = compile(output, &["-shared", "-fPIC", REPLACEMENT]);
    compare_answers(|tables| Fathom::load(&library, tables));
}

#[test]
#[ignore = "needs the C library and libfathom-dev"]
fn root_moves_have_the_engines_own_sizes_and_scores() {
    let scratch = scratch();
    let changes = [
        ("TB_MAX_PLY", "240"),
        ("TB_MAX_MOVES", "64"),
        ("TB_VALUE_MATE", "30000"),
        ("TB_MAX_MATE_PLY", "200 + 40"),
    ];
    let headers = headers_with(scratch.path(), &changes);
    for language in ["-xc", "-xc++"] {
        let arguments = [
            language,
            &headers,
            REPLACEMENT,
            "tests/engines/root_moves.c",
        ];
        let program = compile(scratch.path().join("root-moves"), &arguments);
        let output = Command::new(program).arg(tables()).output().unwrap();
        let said = String::from_utf8(output.stdout).unwrap();
        let mut moves: Vec<_> = said.lines().collect();
        moves.sort_unstable();
        assert_eq!(moves, ["a1a2 -1000 -29759", "a1b1 0 0"]);
    }
}

#[test]
#[ignore = "needs the C library and libfathom-dev"]
fn a_header_from_before_root_moves_gets_the_functions_that_it_declares() {
    let scratch = scratch();
    let headers = headers_with(scratch.path(), &[]);
    let header = fs::read_to_string(scratch.path().join("tbprobe.h")).unwrap();
    let early = format!("{header}\n#undef TB_MAX_PLY\n#define TbRootMoves absent\n");
    fs::write(scratch.path().join("tbprobe.h"), early).unwrap();
    let arguments = [&headers, REPLACEMENT, "tests/engines/adjudication.c"];
    let program = compile(scratch.path().join("adjudication"), &arguments);
    let output = Command::new(program).arg(tables()).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), "4 3 none\n");
}

#[test]
#[ignore = "needs libfathom-dev"]
fn another_packing_is_refused_by_the_compiler() {
    let scratch = scratch();
    for change in [
        ("TB_WIN", "5"),
        ("TB_RESULT_TO_SHIFT", "10"),
        ("TB_PROMOTES_QUEEN", "4"),
    ] {
        let output = Command::new("cc")
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .args(["-fsyntax-only", "-Iclients/c/include", REPLACEMENT])
            .arg(headers_with(scratch.path(), &[change]))
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(said.contains("that Endbase does not know"), "{said}");
    }
}
