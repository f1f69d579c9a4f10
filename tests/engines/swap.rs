//! What `tb_init` accepts, and how probes fail.

use std::path::Path;

use endbase::Position;
use testkit::daemon::{Daemon, eventually};
use testkit::generate;
use testkit::library::{Board, FAILED, Fathom};

use crate::{plug_in, scratch, tables};

const WIN: u32 = 4;
const KRVK: &str = "8/8/8/4k3/8/8/8/KR6 w";
const KQVK: &str = "8/8/8/4k3/8/8/8/KQ6 w";

fn board(fen: &str) -> Board {
    Board::from(&fen.parse::<Position>().unwrap())
}

#[test]
#[ignore = "needs the C library"]
fn a_list_of_folders_is_served_until_it_is_freed() {
    let scratch = scratch();
    let [first, second] = ["one", "two words"].map(|name| scratch.path().join(name));
    plug_in(&first, &["KRvK"]);
    plug_in(&second, &["KQvK"]);
    let list = std::env::join_paths([&first, &second]).unwrap();
    let mut fathom = Fathom::ours(Path::new(&list));
    assert_eq!(fathom.largest(), 3);
    assert_eq!([KRVK, KQVK].map(|fen| fathom.wdl(&board(fen))), [WIN; 2]);

    fathom.init(&second);
    assert_eq!(fathom.wdl(&board(KRVK)), FAILED);
    fathom.free();
    assert_eq!((fathom.largest(), fathom.wdl(&board(KQVK))), (0, FAILED));
    fathom.init(Path::new("<empty>"));
    assert_eq!(fathom.largest(), 0);
}

#[test]
#[ignore = "needs the C library"]
fn only_a_socket_that_is_not_there_yet_claims_pieces() {
    let scratch = scratch();
    let paths = ["drive", "endbase.sock"].map(|name| scratch.path().join(name));
    let waiting = paths.each_ref().map(|path| Fathom::ours(path));
    for (fathom, pieces) in waiting.iter().zip([0, 7]) {
        assert_eq!(fathom.largest(), pieces);
        assert_eq!(fathom.wdl(&board(KRVK)), FAILED);
    }
    plug_in(&paths[0], &["KRvK"]);
    let daemon = Daemon::start(&[&paths[0]], &[]);
    std::os::unix::fs::symlink(daemon.socket(), &paths[1]).unwrap();
    for fathom in &waiting {
        eventually("it is found", || fathom.wdl(&board(KRVK)) == WIN);
    }
}

#[test]
#[ignore = "needs the C library"]
fn a_socket_and_a_folder_are_both_used_in_either_order() {
    let scratch = scratch();
    let [served, own] = ["served", "own"].map(|name| scratch.path().join(name));
    plug_in(&served, &["KRvK"]);
    plug_in(&own, &["KQvK", "KQvKR"]);
    let daemon = Daemon::start(&[&served], &[]);
    for paths in [[&daemon.socket(), &own], [&own, &daemon.socket()]] {
        let fathom = Fathom::ours(Path::new(&std::env::join_paths(paths).unwrap()));
        assert_eq!([KRVK, KQVK].map(|fen| fathom.wdl(&board(fen))), [WIN; 2]);
        // Black's capture leads from the folder into the daemon's tables.
        let (best, all) = fathom.root(&board("4k3/8/8/8/8/8/1r4Q1/K7 b"));
        assert_eq!((best & 15, all.len()), (WIN, 18));
    }
}

#[test]
#[ignore = "needs the C library"]
fn without_dtz_only_the_wdl_root_probe_succeeds() {
    let folder = scratch();
    generate(
        folder.path(),
        &["KRvK", "--layers", "wdl", "--effort", "quick"],
    );
    let (fathom, board) = (Fathom::ours(folder.path()), board(KRVK));
    assert_eq!(fathom.wdl(&board), WIN);
    assert_eq!(fathom.root(&board), (FAILED, vec![]));
    assert!(fathom.root_dtz(&board, false, true).is_none());
    assert_eq!(fathom.root_wdl(&board, 0, true).unwrap().moves().len(), 15);
}

#[test]
#[ignore = "needs the C library"]
fn boards_that_no_table_covers_fail() {
    let fathom = Fathom::ours(&tables());
    assert!(fathom.root_wdl(&board(KRVK), 1, true).is_none());
    let mut random = fastrand::Rng::with_seed(1);
    let opening = board("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w");
    let damaged = (0..1000).map(|_| {
        let mut board = board(KRVK);
        board.boards[random.usize(..8)] ^= 1 << random.u32(..64);
        board
    });
    for board in damaged.chain([opening]) {
        assert_eq!(
            (fathom.wdl(&board), fathom.root(&board).0),
            (FAILED, FAILED)
        );
    }
}

/// The longest mate of KQvKR is 35 moves.
#[test]
#[ignore = "needs the C library"]
fn the_undeclared_probes_find_the_mate() {
    let (fathom, board) = (Fathom::ours(&tables()), board("K3r3/8/5k2/Q7/8/8/8/8 w"));
    assert_eq!(
        fathom.undeclared_values(&board),
        [2, 61, 32000 - 69].map(Some)
    );
    let best = fathom.undeclared_mate(&board).unwrap();
    assert_eq!((best.score, best.line_length), (32000 - 69, 69));
}
