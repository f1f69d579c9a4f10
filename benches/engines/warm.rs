//! The time of `tb_probe_wdl` from memory, in Fathom's library and in ours through the daemon.

use std::hint::black_box;
use std::path::Path;
use std::time::Duration;

use nix::time::ClockId;
use tempfile::TempDir;
use testkit::daemon::{Daemon, eventually};
use testkit::library::{Board, FAILED, Fathom};
use testkit::{percentiles, random_position};

use crate::Tables;
use crate::regional::write_stand_in;
use crate::trace::{Recording, root_position, stock_library};

const ENDINGS: [&str; 4] = ["KRBvKR", "KBBvKN", "KQRvKR", "KRPvKR"];
const POSITIONS: usize = 200_000;
const ROUNDS: usize = 5;
const TRACED_SEARCHES: usize = 4;

/// By the thread's processor time, which other work on the machine disturbs least.
fn nanoseconds_per_probe(fathom: &Fathom, boards: &[Board]) -> f64 {
    let now = || Duration::from(ClockId::CLOCK_THREAD_CPUTIME_ID.now().unwrap());
    let start = now();
    for board in boards {
        black_box(fathom.wdl(board));
    }
    (now() - start).as_nanos() as f64 / boards.len() as f64
}

/// Prints the median time of each library, over rounds that alternate between them.
fn compare(
    tables: &Tables,
    served: &Path,
    workloads: impl IntoIterator<Item = (&'static str, Vec<Board>)>,
) {
    let daemon = Daemon::start(&[served], &[]);
    let libraries = [
        &Fathom::ours(&daemon.socket()),
        Fathom::stock(&tables.syzygy),
    ];
    println!("| Positions | Probes | Endbase, ns | Fathom, ns | Ratio |\n|---|---|---|---|---|");
    for (name, boards) in workloads {
        for board in &boards {
            eventually("the page has come", || libraries[0].wdl(board) != FAILED);
            let [ours, theirs] = libraries.map(|fathom| fathom.wdl(board));
            assert_eq!(ours, theirs, "{name}: {board:?}");
        }
        let round = |_| [0, 1].map(|at| nanoseconds_per_probe(libraries[at], &boards));
        let rounds: [_; ROUNDS] = std::array::from_fn(round);
        let [ours, theirs] =
            [0, 1].map(|at| percentiles(rounds.map(|round| round[at]).to_vec(), [50])[0]);
        let (count, ratio) = (boards.len(), ours / theirs);
        println!("| {name} | {count} | {ours:.0} | {theirs:.0} | {ratio:.2} |");
    }
}

pub fn random_positions(tables: &Tables, served: &Path) {
    let mut random = fastrand::Rng::with_seed(1);
    let endings = ENDINGS.map(|name| (name, name.parse().unwrap()));
    let workloads = endings.into_iter().filter_map(|(name, ending)| {
        if !tables.endings.contains(&ending) {
            println!("| {name} | no table | | | |");
            return None;
        }
        let board = |_| Board::from(&random_position(ending, &mut random));
        Some((name, (0..POSITIONS).map(board).collect()))
    });
    compare(tables, served, workloads);
}

/// The searches run on Fathom, so the trace owes nothing to our library.
pub fn recorded_search(tables: &Tables, served: &Path) {
    let mut recording = Recording::start(&stock_library(), &tables.syzygy);
    for number in 0..TRACED_SEARCHES {
        recording
            .engine
            .search(&root_position(number), "movetime 1000");
    }
    let mut records = recording.finish();
    records.retain(|record| tables.endings.contains(&record.ending));
    let boards = |least| {
        let records = records.iter().filter(|it| it.ending.piece_count() >= least);
        records.map(|record| record.board).collect()
    };
    let workloads = [
        ("Ethereal", boards(3)),
        ("Ethereal, five pieces", boards(5)),
    ];
    compare(tables, served, workloads);
}

/// KRPvKRP from `folder`, or else a stand-in. Fathom need not have the file.
pub fn six_pieces(tables: &Tables, folder: &Path) {
    let mut random = fastrand::Rng::with_seed(1);
    let [six, five] = ["KRPvKRP", "KRPvKR"].map(|name| {
        let board = |_| Board::from(&random_position(name.parse().unwrap(), &mut random));
        Vec::from_iter((0..POSITIONS).map(board))
    });
    let (is_real, stand_in) = (folder.join("KRPvKRP.ebt").exists(), TempDir::new().unwrap());
    if !is_real {
        write_stand_in(stand_in.path());
    }
    let folder = if is_real { folder } else { stand_in.path() };
    let daemon = Daemon::start(&[folder], &["--cache", "1G"]);
    let (ours, theirs) = (
        Fathom::ours(&daemon.socket()),
        Fathom::stock(&tables.syzygy),
    );
    for board in &six {
        eventually("the page has come", || ours.wdl(board) != FAILED);
    }
    let mut rounds = [(); ROUNDS].map(|()| {
        [
            nanoseconds_per_probe(&ours, &six),
            nanoseconds_per_probe(theirs, &five),
        ]
    });
    rounds.sort_by(|a, b| (a[0] / a[1]).total_cmp(&(b[0] / b[1])));
    let [ours, theirs] = rounds[ROUNDS / 2];
    let name = if is_real {
        "KRPvKRP"
    } else {
        "A stand-in for KRPvKRP"
    };
    println!(
        "{name}: {ours:.0} ns, {:.2} of Fathom's {theirs:.0} ns for KRPvKR",
        ours / theirs
    );
}
