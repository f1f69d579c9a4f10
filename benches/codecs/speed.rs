//! The times of a probe, of a block and of a ranking, from pages in memory.

use std::cell::RefCell;
use std::collections::HashSet;
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use endbase::{Folder, Layer, Material, Position, Tablebase};
use endbase_core::format::{FileId, Item, PageSource, Part, Racy};
use endbase_core::index::BLOCK_CELLS;
use endbase_core::probe::Prober;
use testkit::library::{Board, Fathom};
use testkit::{percentiles, random_position};

use crate::reference_endings;

const ROUNDS: usize = 5;
const DISTANCES: [Layer; 2] = [Layer::Dtz, Layer::Dtm];

fn positions(ending: Material, count: usize) -> Vec<Position> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count)
        .map(|_| random_position(ending, &mut random))
        .collect()
}

fn timed<R>(work: impl FnOnce() -> R) -> Duration {
    let start = Instant::now();
    black_box(work());
    start.elapsed()
}

/// The median of rounds that alternate between the two, on the same positions.
pub fn probes(tables: &Folder, syzygy: &Path) -> Result<()> {
    let fathom = Fathom::stock(syzygy);
    println!("| Ending | Endbase, ns | Fathom, ns | Ratio |\n|---|---|---|---|");
    for ending in reference_endings(tables) {
        let positions = positions(ending, 200_000);
        let boards: Vec<Board> = positions.iter().map(Board::from).collect();
        for (position, board) in positions.iter().zip(&boards) {
            let agree = tables.probe_wdl(position)? as i32 + 2 == fathom.wdl(board) as i32;
            ensure!(agree, "Fathom has another value for {position}");
        }
        let round = |_| {
            let ours = || {
                positions
                    .iter()
                    .filter(|position| black_box(tables.probe_wdl(position)).is_ok())
                    .count()
            };
            let theirs = || boards.iter().map(|board| fathom.wdl(board)).sum::<u32>();
            (timed(ours), timed(theirs))
        };
        let (ours, theirs) = (0..ROUNDS).map(round).unzip();
        let [ours, theirs] = [ours, theirs]
            .map(|times| percentiles(times, [50])[0].as_nanos() as f64 / boards.len() as f64);
        println!(
            "| {ending} | {ours:.0} | {theirs:.0} | {:.2} |",
            ours / theirs
        );
    }
    Ok(())
}

/// Each block counts with the better of two runs, so that an interruption is not taken for it.
pub fn blocks(tables: &Folder) -> Result<()> {
    println!("| Ending | Layer | Stored | Median, us | Slowest, us |\n|---|---|---|---|---|");
    // It keeps no block, so each comes with its signs and the earlier blocks of its chain.
    let (prober, mut values) = (
        Prober::new(tables.catalog(), tables.prober().source),
        [0; BLOCK_CELLS],
    );
    let mut random = fastrand::Rng::with_seed(1);
    for ending in reference_endings(tables) {
        let streams = tables
            .catalog()
            .entry(ending)
            .into_iter()
            .flat_map(|it| it.streams());
        for stream in streams.filter(|stream| DISTANCES.contains(&stream.layer)) {
            let mut times = Vec::new();
            for block in (0..500).map(|_| random.u64(..stream.layout.block_count())) {
                prober.read_block(stream, block, &mut values)?;
                let runs =
                    [(); 2].map(|()| timed(|| prober.read_block(stream, block, &mut values)));
                times.push(runs[0].min(runs[1]));
            }
            let [median, slowest] = percentiles(times, [50, 100]).map(|time| time.as_micros());
            let (layer, side, order) = (stream.layer, stream.side, stream.layout);
            println!("| {ending} | {layer} | {side:?}, `{order}` | {median} | {slowest} |");
        }
    }
    Ok(())
}

/// Counts the different pages that are read.
struct Counting<'a, S>(&'a S, RefCell<HashSet<(FileId, u64)>>);

impl<S: PageSource> PageSource for Counting<'_, S> {
    fn with_item<R>(&self, item: Item, read: impl FnMut(Racy) -> R) -> endbase::Result<R> {
        if let Part::Page(number) = item.part {
            self.1.borrow_mut().insert((item.file, number));
        }
        self.0.with_item(item, read)
    }
}

/// Each ranking starts with nothing decoded, and its pages are those that a cold one would read.
pub fn ranking(tables: &Folder) -> Result<()> {
    println!(
        "| Ending | Layer | Median and 99th percentile, ms | Likewise, pages |\n|---|---|---|---|"
    );
    for ending in reference_endings(tables) {
        for layer in DISTANCES {
            let (mut times, mut pages) = (Vec::new(), Vec::new());
            for position in positions(ending, 200) {
                let source = Counting(tables.prober().source, RefCell::default());
                let start = Instant::now();
                black_box(Prober::new(tables.catalog(), &source).moves(&position, layer.into())?);
                times.push(start.elapsed());
                pages.push(source.1.borrow().len());
            }
            let [median, rare] = percentiles(times, [50, 99]).map(|time| time.as_secs_f64() * 1e3);
            let [few, many] = percentiles(pages, [50, 99]);
            println!("| {ending} | {layer} | {median:.1}, {rare:.0} | {few}, {many} |");
        }
    }
    Ok(())
}
