//! The time of `tb_probe_wdl` from memory, in Fathom's library and in ours through the daemon.

use std::hint::black_box;
use std::time::Instant;

use crate::Tables;
use crate::common::random_position;
use crate::daemon::Daemon;
use crate::library::{Board, FAILED, Fathom};
use crate::trace::{Recording, root_position, stock_library};

const ENDINGS: [&str; 4] = ["KRBvKR", "KBBvKN", "KQRvKR", "KRPvKR"];
const POSITIONS: usize = 300_000;
const ROUNDS: usize = 5;
const TRACED_SEARCHES: usize = 4;

fn nanoseconds_per_probe(fathom: &Fathom, boards: &[Board]) -> f64 {
    let start = Instant::now();
    for board in boards {
        black_box(fathom.wdl(board));
    }
    start.elapsed().as_nanos() as f64 / boards.len() as f64
}

/// Prints the median time of each library, over rounds that alternate between them.
fn compare(tables: &Tables, workloads: impl IntoIterator<Item = (&'static str, Vec<Board>)>) {
    let daemon = Daemon::start(&[tables.ours()], &[]);
    let libraries = [
        &Fathom::ours(&daemon.socket()),
        Fathom::stock(&tables.syzygy),
    ];
    println!("| Positions | Probes | Endbase, ns | Fathom, ns | Ratio |\n|---|---|---|---|---|");
    for (name, boards) in workloads {
        for board in &boards {
            let [ours, theirs] = libraries.map(|fathom| fathom.wdl(board));
            assert!(ours == theirs && ours != FAILED, "{name}: {board:?}");
        }
        let round = |_| [0, 1].map(|at| nanoseconds_per_probe(libraries[at], &boards));
        let rounds: [_; ROUNDS] = std::array::from_fn(round);
        let [ours, theirs] = [0, 1].map(|at| {
            let mut times = rounds.map(|round| round[at]);
            times.sort_by(f64::total_cmp);
            times[ROUNDS / 2]
        });
        let (count, ratio) = (boards.len(), ours / theirs);
        println!("| {name} | {count} | {ours:.0} | {theirs:.0} | {ratio:.2} |");
    }
}

pub fn random_positions(tables: &Tables) {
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
    compare(tables, workloads);
}

/// The searches run on Fathom, so the trace owes nothing to our library.
pub fn recorded_search(tables: &Tables) {
    let mut recording = Recording::start(&stock_library(), &tables.syzygy);
    for number in 0..TRACED_SEARCHES {
        recording
            .engine
            .search(&root_position(number), "movetime 2000");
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
    compare(tables, workloads);
}
