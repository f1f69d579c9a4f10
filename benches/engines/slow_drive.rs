//! Four engines that start cold on a drive that takes 2 ms a read, against the same when warm.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use endbase::Tablebase;
use testkit::daemon::Daemon;
use testkit::drive::Drive;
use testkit::library::our_library;
use testkit::random_position;

use crate::Tables;
use crate::trace::{Record, Recording, root_position, stock_library};

const ENGINES: usize = 4;
const READ_TIME: Duration = Duration::from_millis(2);
/// Each search has a position of its own. Together they last 36 seconds.
const SEARCHES: usize = 9;
const SEARCH_LIMIT: &str = "movetime 4000";
const SETTLED_MILLISECONDS: u32 = 30_000;
const PAGE_BYTES: u64 = endbase_core::format::PAGE_BYTES as u64;

struct Run {
    nodes_per_second: f64,
    records: Vec<Record>,
}

fn run(library: &Path, tables: &Path) -> Run {
    let mut recordings = [(); ENGINES].map(|()| Recording::start(library, tables));
    let (mut nodes, mut milliseconds) = (0, 0);
    for round in 0..SEARCHES {
        for (number, recording) in recordings.iter_mut().enumerate() {
            let position = root_position(round * ENGINES + number);
            recording.engine.go(&position, SEARCH_LIMIT);
        }
        for search in recordings.iter_mut().map(|each| each.engine.finish()) {
            nodes += search.nodes;
            milliseconds += search.milliseconds;
        }
    }
    Run {
        nodes_per_second: 1000.0 * nodes as f64 / milliseconds as f64,
        records: recordings.into_iter().flat_map(Recording::finish).collect(),
    }
}

fn slow_drive(folder: &Path) -> Drive {
    let drive = Drive::mount(folder);
    drive.set_delay(READ_TIME);
    drive
}

fn report(tables: &Tables, cold: &Run, warm: &Run, drive: &Drive) {
    let [cold_rate, warm_rate] = [cold, warm].map(|run| run.nodes_per_second);
    let kept = 100.0 * cold_rate / warm_rate;
    println!("Nodes a second, each: {cold_rate:.0} cold, {warm_rate:.0} warm, {kept:.1}%");

    let count =
        |wanted: &dyn Fn(&Record) -> bool| cold.records.iter().filter(|it| wanted(it)).count();
    let (blocked, faulted) = (count(&|it| it.blocked), count(&|it| it.faulted));
    let probes = cold.records.len();
    println!("Probes: {probes}, of which {blocked} blocked and {faulted} took a major fault");
    for (span, times) in [
        ("in the first second", 0..1000),
        ("after 30 seconds", SETTLED_MILLISECONDS..u32::MAX),
    ] {
        let has_table =
            |it: &Record| times.contains(&it.milliseconds) && tables.endings.contains(&it.ending);
        let (asked, answered) = (count(&has_table), count(&|it| has_table(it) && it.answered));
        let share = 100.0 * answered as f64 / asked as f64;
        println!("Answered {span}: {share:.2}% of the {asked} probes that have a table");
    }

    let reads = drive.reads();
    let pages = reads.iter().flat_map(|(name, offset, length)| {
        let end = offset + u64::from(*length);
        (offset / PAGE_BYTES..end.div_ceil(PAGE_BYTES)).map(move |page| (name, page))
    });
    let pages: Vec<_> = pages.collect();
    let repeats = pages.len() - pages.iter().collect::<HashSet<_>>().len();
    let (reads, pages) = (reads.len(), pages.len());
    println!("Drive: {reads} reads of {pages} pages, of which {repeats} had been read before");
}

/// Probes at random, often enough to touch every page of WDL.
fn warm_up(daemon: &Daemon, tables: &Tables) {
    let (client, mut random) = (daemon.client(), fastrand::Rng::with_seed(1));
    for &ending in &tables.endings {
        for _ in 0..if ending.piece_count() < 5 {
            2000
        } else {
            50_000
        } {
            let position = random_position(ending, &mut random);
            client.probe_wdl(&position).unwrap();
        }
    }
}

pub fn endbase(tables: &Tables) {
    let drive = slow_drive(tables.ours());
    let mut daemon = Daemon::start(&[drive.path()], &[]);
    let cold = run(&our_library(), &daemon.socket());
    // The kernel would hide a second read from the drive, but not from this count.
    let fetched = daemon.count("/reads/bytes").div_ceil(PAGE_BYTES);
    daemon = Daemon::start(&[tables.ours()], &[]);
    warm_up(&daemon, tables);
    let warm = run(&our_library(), &daemon.socket());
    report(tables, &cold, &warm, &drive);
    println!("Daemon: fetched {fetched} pages");
}

pub fn fathom(tables: &Tables) {
    let drive = slow_drive(&tables.syzygy);
    let cold = run(&stock_library(), drive.path());
    for ending in &tables.endings {
        std::fs::read(tables.syzygy.join(format!("{ending}.rtbw"))).unwrap();
    }
    report(
        tables,
        &cold,
        &run(&stock_library(), &tables.syzygy),
        &drive,
    );
}
