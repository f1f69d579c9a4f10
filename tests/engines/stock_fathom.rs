//! Our answers beside Fathom's own, in every ending that both have.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use endbase::{Folder, Layers, Material, Position, Tablebase};
use testkit::daemon::{Daemon, eventually};
use testkit::library::{Board, FAILED, Fathom, RootMoves};
use testkit::random_position;
use testkit::samples::{Formats, syzygy};

const WDL_POSITIONS: usize = 4000;
const ROOT_POSITIONS: usize = 60;
const MOVE_BITS: u32 = 0x000f_fff0;

/// Half of them follow a move, so that en passant rights, mates and stalemates turn up.
pub fn sample(ending: Material, random: &mut fastrand::Rng) -> Position {
    let material = random.choice([ending, ending.flipped()]).unwrap();
    let position = random_position(material, random);
    let mut next: Vec<_> = position.successors().into_iter().map(|it| it.1).collect();
    let is_rare = |next: &Position| next.en_passant().is_some() || !next.has_move();
    if next.iter().any(is_rare) {
        next.retain(is_rare);
    }
    next.retain(|next| next.material() == material);
    let next = random.choice(next).filter(|_| random.bool());
    next.unwrap_or(position)
}

/// Fathom takes a file's DTZ of 1 as it stands, and we know that it means 2. Two plies of search
/// carry that difference up to 4.
pub fn is_finer_than_fathom(exact: &Folder, position: &Position) -> bool {
    let ranked = exact.moves(position, Layers::DTZ).unwrap();
    let mut distances = ranked.iter().filter_map(|it| it.value.dtz);
    distances.any(|dtz| (2..=4).contains(&dtz.abs()))
}

/// Fathom scores a spoiled win at hundreds of centipawns, against the 1 to 49 that its
/// source describes, so of such a score only the sign is compared.
fn grades(moves: Option<Box<RootMoves>>) -> BTreeMap<u16, (i32, i32)> {
    let moves = moves.expect("the root probe succeeds");
    let rough = |score: i32| {
        if score.abs() < 1000 {
            score.signum()
        } else {
            score
        }
    };
    let graded = moves
        .moves()
        .iter()
        .map(|mv| (mv.mv, (mv.rank, rough(mv.score))));
    graded.collect()
}

/// Syzygy may give a DTZ one ply short, which also shifts what depends on the clock.
fn assert_same_result(ours: u32, theirs: u32, position: &Position) {
    let (exact, rounded) = (ours >> 20, theirs >> 20);
    let context = format!("{position}: {ours:#x}, Fathom {theirs:#x}");
    assert!(exact == rounded || exact == rounded + 1, "{context}");
    if exact == rounded || exact + position.clock() != 101 {
        assert_eq!(ours & 15, theirs & 15, "{context}");
    }
}

/// Fathom's root probes are not for several threads, and several tests make them.
pub fn root_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn compare_root(ours: &Fathom, stock: &Fathom, position: &Position, random: &mut fastrand::Rng) {
    let _turn = root_turn();
    let board = Board::from(position);
    // An engine stops waiting for a daemon that a busy machine holds up.
    eventually("the pages have come", || ours.root(&board).0 != FAILED);
    let by_move = |all: Vec<u32>| -> BTreeMap<u32, u32> {
        all.into_iter()
            .map(|word| (word & MOVE_BITS, word))
            .collect()
    };
    let [(best, all), (their_best, their_all)] = [ours, stock].map(|each| each.root(&board));
    assert_ne!(their_best, FAILED, "{position}");
    let (all, their_all) = (by_move(all), by_move(their_all));
    assert!(
        all.keys().eq(their_all.keys()),
        "{position}: {all:x?}, Fathom {their_all:x?}"
    );
    if all.is_empty() {
        assert_eq!(best, their_best, "{position}");
    } else {
        assert_same_result(best, their_best, position);
        // By Fathom's own account, our move keeps the outcome.
        assert_same_result(best, their_all[&(best & MOVE_BITS)], position);
    }
    for (mv, &word) in &all {
        assert_same_result(word, their_all[mv], position);
    }

    let (repeated, rule50) = (random.bool(), random.bool());
    let [by_wdl, their_by_wdl] = [ours, stock].map(|each| grades(each.root_wdl(&board, 0, rule50)));
    assert_eq!(by_wdl, their_by_wdl, "{position}");
    if all == their_all {
        let by_dtz = |each: &Fathom| grades(each.root_dtz(&board, repeated, rule50));
        assert_eq!(by_dtz(ours), by_dtz(stock), "{position}");
    }
}

/// `load` gives our side, on the tables at a path.
pub fn compare_answers(load: impl FnOnce(&Path) -> Fathom) {
    let syzygy = syzygy();
    let tables = crate::tables();
    let daemon = Daemon::start(&[&tables], &[]);
    let (ours, stock) = (load(&daemon.socket()), Fathom::stock(&syzygy));
    let in_syzygy = |ending: &Material| syzygy.join(format!("{ending}.rtbw")).exists();
    let endings = Folder::open(&tables).unwrap().endings().unwrap();
    let endings: Vec<_> = endings
        .iter()
        .map(|it| it.ending)
        .filter(in_syzygy)
        .collect();
    assert!(endings.len() >= 9);

    let mut random = fastrand::Rng::with_seed(4);
    let (mut with_en_passant, mut finished) = (0, 0);
    for &ending in &endings {
        for count in 0..WDL_POSITIONS {
            let position = sample(ending, &mut random).with_clock(0);
            let board = Board::from(&position);
            eventually("the page has come", || ours.wdl(&board) != FAILED);
            assert_eq!(ours.wdl(&board), stock.wdl(&board), "{position}");
            let is_rare = position.en_passant().is_some() || !position.has_move();
            with_en_passant += usize::from(position.en_passant().is_some());
            finished += usize::from(!position.has_move());
            if count < ROOT_POSITIONS || is_rare {
                let clock = random.u32(..=100) * u32::from(random.bool());
                compare_root(&ours, stock, &position.with_clock(clock), &mut random);
            }
        }
    }
    let has_kpvkp = endings.contains(&"KPvKP".parse().unwrap());
    assert!(finished > 0 && (with_en_passant > 0 || !has_kpvkp));
    for square in (0..64).cycle().take(6400) {
        let board = (random.u64(..) & random.u64(..)).max(1);
        assert_eq!(ours.helpers(square, board), stock.helpers(square, board));
    }
    println!("{} endings agree", endings.len());
}

#[test]
#[ignore = "needs the C library and libfathom1"]
fn answers_are_fathoms_own() {
    compare_answers(Fathom::ours);
}

#[test]
#[ignore = "needs the C library and libfathom1"]
fn root_probes_of_syzygy_files_have_fathoms_rounding() {
    let daemon = Daemon::start(&[&syzygy()], &[]);
    let (ours, stock) = (Fathom::ours(&daemon.socket()), Fathom::stock(&syzygy()));
    let mut random = fastrand::Rng::with_seed(6);
    let formats = Formats::new();
    let exact = Folder::open(formats.ours.path()).unwrap();
    for &ending in formats.endings.iter().cycle().take(2000) {
        let clock = random.u32(..=100) * u32::from(random.bool());
        let position = sample(ending, &mut random).with_clock(clock);
        let board = Board::from(&position);
        let (repeated, rule50) = (random.bool(), random.bool());
        let _turn = root_turn();
        let [found, expected] = [&ours, stock].map(|each| {
            let mut all = each.root(&board).1;
            all.sort_unstable();
            (all, grades(each.root_dtz(&board, repeated, rule50)))
        });
        assert!(
            found == expected || is_finer_than_fathom(&exact, &position),
            "{position}"
        );
    }
}
