//! The replacement for Lc0's prober. Lc0 ranks moves by Fathom's rules, so Debian's Fathom checks it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::process::Command;

use endbase::{Folder, Square};
use testkit::library::{Board, Fathom, RootMoves, compile};
use testkit::samples::{Formats, syzygy};

use crate::scratch;
use crate::stock_fathom::{is_finer_than_fathom, root_turn, sample};

/// The moves of the highest rank, if that is at least `least`.
fn best(ranked: &RootMoves, least: i32) -> BTreeSet<String> {
    let top = (ranked.moves().iter()).fold(least, |top, it| top.max(it.rank));
    let moves = ranked.moves().iter().filter(|it| it.rank == top);
    let text = |mv: usize| {
        let (from, to) = (Square::index(mv >> 6 & 63), Square::index(mv & 63));
        format!("{from}{to}{}", ["", "q", "r", "b", "n"][mv >> 12])
    };
    moves.map(|it| text(it.mv.into())).collect()
}

#[test]
#[ignore = "needs the C library and libfathom1"]
fn it_keeps_the_moves_that_fathom_ranks_highest() {
    let (formats, scratch, stock) = (Formats::new(), scratch(), Fathom::stock(&syzygy()));
    let exact = Folder::open(formats.ours.path()).unwrap();
    let mut random = fastrand::Rng::with_seed(9);
    let mut roots = Vec::new();
    for &ending in formats.endings.iter().cycle().take(400) {
        let clock = random.u32(..=100) * u32::from(random.bool());
        roots.push((sample(ending, &mut random).with_clock(clock), random.bool()));
    }
    roots.retain(|(root, _)| !is_finer_than_fathom(&exact, root));
    let lines = (roots.iter()).map(|(root, repeated)| format!("{} {root}\n", u8::from(*repeated)));
    let input = scratch.path().join("roots");
    fs::write(&input, lines.collect::<String>()).unwrap();

    let arguments = [
        "-std=c++20",
        "-Itests/engines/lc0",
        "clients/lc0/syzygy.cc",
        "tests/engines/lc0/caller.cc",
        "-lstdc++",
    ];
    let caller = compile(scratch.path().join("caller"), &arguments);
    let run = |tables| {
        let mut command = Command::new(&caller);
        command.env("ENDBASE_SEALS", scratch.path().join("seals"));
        // Only a wait without a limit outlasts the first check of a file.
        let forever = u32::MAX.to_string();
        command.envs(["ENDBASE_WAIT_MS", "ENDBASE_ROOT_WAIT_MS"].map(|name| (name, &forever)));
        command.arg(tables).stdin(File::open(&input).unwrap());
        command.output().unwrap()
    };
    assert_eq!(run(scratch.path().join("tabels")).status.code(), Some(1));
    let said = String::from_utf8(run(syzygy()).stdout).unwrap();
    assert_eq!(said.lines().count(), roots.len());
    let _turn = root_turn();
    for (line, (root, repeated)) in said.lines().zip(roots) {
        let (board, parts) = (Board::from(&root), Vec::from_iter(line.split(';')));
        let wdl = stock.wdl(&board) as i32 - 2;
        let plies = (stock.root(&board).0 >> 20).max(1) as i32;
        assert_eq!(
            parts[0],
            format!("{wdl} {}", wdl.signum() * plies),
            "{root}"
        );
        let by_dtz = stock.root_dtz(&board, repeated, true).unwrap();
        let by_wdl = stock.root_wdl(&board, 0, true).unwrap();
        let expected = [
            best(&by_dtz, i32::MIN),
            best(&by_dtz, 1),
            best(&by_wdl, i32::MIN),
        ];
        let moves = |part: &str| part.split_whitespace().map(String::from).collect();
        assert_eq!(
            [1, 2, 3].map::<_, BTreeSet<_>>(|at| moves(parts[at])),
            expected,
            "{root}"
        );
    }
}
