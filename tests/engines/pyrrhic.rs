//! The replacement for Pyrrhic. Pyrrhic is a fork of Fathom, so Debian's Fathom checks it.

use std::collections::BTreeSet;
use std::process::Command;

use endbase::Position;
use testkit::daemon::Daemon;
use testkit::library::{Board, Fathom, RootMoves, pyrrhic_caller};
use testkit::samples::{Formats, syzygy};
use testkit::uci::Engine;

use crate::stock_fathom::{root_turn, sample};
use crate::{plug_in, scratch};

const EN_PASSANT_FLAG: i64 = 8 << 12;
/// Pyrrhic's top rank, less Fathom's.
const RANK_SHIFT: i64 = 0x40000 - 1000;

fn numbers(line: &str) -> Vec<i64> {
    line.split_whitespace()
        .map(|word| word.parse().unwrap())
        .collect()
}

/// Fathom's own scores of spoiled wins are ten times too large, so only their sign is compared.
fn rough(score: i64) -> i64 {
    if score.abs() < 1000 {
        score.signum()
    } else {
        score
    }
}

/// Each move with its rank, and with scores its rough score, as Pyrrhic would give them.
fn as_pyrrhics(moves: &RootMoves, position: &Position, has_scores: bool) -> BTreeSet<Vec<i64>> {
    let entry = |mv: &testkit::library::RootMove| {
        let is_pawn = Board::from(position).boards[7] >> (mv.mv >> 6 & 63) & 1 == 1;
        let is_passing = is_pawn
            && position
                .en_passant()
                .is_some_and(|it| it as u16 == mv.mv & 63);
        let flag = EN_PASSANT_FLAG * i64::from(is_passing && !has_scores);
        let rank = i64::from(mv.rank) + RANK_SHIFT * i64::from(mv.rank.signum());
        let score = has_scores.then(|| rough(mv.score.into()));
        [i64::from(mv.mv) | flag, rank]
            .into_iter()
            .chain(score)
            .collect()
    };
    moves.moves().iter().map(entry).collect()
}

fn entries(line: &str, has_scores: bool) -> BTreeSet<Vec<i64>> {
    let mut numbers = numbers(line);
    let entry = |entry: &mut [i64]| {
        entry[2..]
            .iter_mut()
            .for_each(|score| *score = rough(*score));
        entry.to_vec()
    };
    numbers
        .chunks_mut(2 + usize::from(has_scores))
        .map(entry)
        .collect()
}

#[test]
#[ignore = "needs the C library and libfathom1"]
fn both_generations_of_its_interface_give_fathoms_answers() {
    let (formats, scratch) = (Formats::new(), scratch());
    let (daemon, stock) = (Daemon::start(&[&syzygy()], &[]), Fathom::stock(&syzygy()));
    let exact = endbase::Folder::open(formats.ours.path()).unwrap();
    let mut random = fastrand::Rng::with_seed(5);
    for (has_scores, flags) in [
        (false, ["-xc", "-std=gnu99"]),
        (true, ["-xc++", "-DSCORED"]),
    ] {
        let program = Command::new(pyrrhic_caller(scratch.path(), &flags));
        let mut caller = Engine::start(program, &daemon.socket(), &[]);
        for &ending in formats.endings.iter().cycle().take(1000) {
            let clock = random.u32(..=100) * u32::from(random.bool());
            let position = sample(ending, &mut random).with_clock(clock);
            let (board, repeated, rule50) = (Board::from(&position), random.bool(), random.bool());
            let flags = [repeated, rule50].map(u8::from);
            caller.send(&format!(
                "position fen {position}\nranks {} {}",
                flags[0], flags[1]
            ));
            let lines = caller.synchronise();

            assert_eq!(
                numbers(&lines[0]),
                [i64::from(stock.wdl(&board))],
                "{position}"
            );
            if crate::stock_fathom::is_finer_than_fathom(&exact, &position) {
                continue;
            }
            let _turn = root_turn();
            let (best, (their_best, their_all)) = (numbers(&lines[1])[0], stock.root(&board));
            let all: BTreeSet<_> = numbers(&lines[2]).into_iter().collect();
            assert_eq!(
                all,
                their_all.into_iter().map(i64::from).collect(),
                "{position}"
            );
            assert!(all.is_empty() || all.contains(&best), "{position}");
            // Fathom reports the position's own DTZ, which rounding may set apart from its move's.
            let apart = (best >> 20) - i64::from(their_best >> 20);
            assert!(apart.abs() <= 1, "{position}");
            assert!(
                apart != 0 || best & 15 == i64::from(their_best & 15),
                "{position}"
            );
            let theirs = [
                stock.root_wdl(&board, 0, rule50),
                stock.root_dtz(&board, repeated, rule50),
            ];
            for (line, theirs) in lines[3..].iter().zip(theirs) {
                let expected = as_pyrrhics(&theirs.unwrap(), &position, has_scores);
                assert_eq!(entries(line, has_scores), expected, "{position}");
            }
        }
        caller.quit();
    }
}

#[test]
#[ignore = "needs the C library"]
fn it_counts_its_tables_and_fails_without_them() {
    let scratch = scratch();
    let folder = scratch.path().join("tables");
    plug_in(&folder, &["KRvK", "KQvK"]);
    let mut caller = Engine::start(
        Command::new(pyrrhic_caller(scratch.path(), &[])),
        &folder,
        &[],
    );
    let none = ["0 0 0 0", "4294967295"];
    for (path, said) in [
        ("<empty>".into(), none),
        (folder.clone(), ["3 2 2 2", "4"]),
        // A match runner stops when it is told of no pieces.
        (scratch.path().join("tabels"), none),
    ] {
        caller.set("SyzygyPath", path.display());
        caller.send("counts\nposition fen 8/8/8/4k3/8/8/8/KR6 w\nranks 0 1");
        assert_eq!(caller.synchronise()[..2], said);
    }
}
