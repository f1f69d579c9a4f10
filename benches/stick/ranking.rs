//! Ranking moves by DTM, with nothing decoded yet.

use std::path::Path;
use std::time::Instant;

use endbase::{Folder, Layers, Material, Position, RankedMove, Tablebase};
use testkit::drive::Drive;
use testkit::{percentiles, random_position};

const POSITIONS: usize = 100;

/// The moves, and the milliseconds that they took once the folder was open.
fn rank(folder: &Path, position: &Position) -> (Vec<RankedMove>, f64) {
    let (tables, started) = (Folder::open(folder).unwrap(), Instant::now());
    let moves = tables.moves(position, Layers::DTM).unwrap();
    (moves, 1e3 * started.elapsed().as_secs_f64())
}

fn report(what: &str, values: Vec<f64>) {
    let mean = values.iter().sum::<f64>() / POSITIONS as f64;
    let [median, rare] = percentiles(values, [50, 99]);
    println!("| {what} | {mean:.0} | {median:.0} | {rare:.0} |");
}

pub fn run(tables: &Path, ending: Material) {
    let mut random = fastrand::Rng::with_seed(1);
    let [mut warm, mut cold, mut reads] = [const { Vec::new() }; 3];
    for position in (0..POSITIONS).map(|_| random_position(ending, &mut random)) {
        let drive = Drive::mount(tables);
        drive.become_stick();
        let on_stick = rank(drive.path(), &position);
        // The stick has just read the same pages into the kernel's cache.
        let in_memory = rank(tables, &position);
        assert_eq!(on_stick.0, in_memory.0, "{position}");
        warm.push(in_memory.1);
        cold.push(on_stick.1);
        reads.push(drive.reads().len() as f64);
    }
    println!("\n| {ending} | Mean | Median | 99th percentile |\n|---|--:|--:|--:|");
    report("In memory, ms", warm);
    report("On the cold stick, ms", cold);
    report("Reads from the stick", reads);
}
