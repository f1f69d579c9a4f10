//! The times of a probe, of a block and of a ranking, from pages in memory.

use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use endbase::index::BLOCK_CELLS;
use endbase::{Folder, Layer, Material, Position, Tablebase};

use crate::common::random_position;
use crate::library::{Board, Fathom};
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

/// The time below which each of `percents` of `times` lie.
fn percentiles<const N: usize>(mut times: Vec<Duration>, percents: [usize; N]) -> [Duration; N] {
    times.sort();
    percents.map(|percent| times[(times.len() - 1) * percent / 100])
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
    let (source, mut values) = (tables.prober().source, [0; BLOCK_CELLS]);
    let mut random = fastrand::Rng::with_seed(1);
    for header in tables
        .files()
        .map(|(_, header)| header)
        .filter(|header| header.ending.piece_count() > 4)
    {
        for stream in header
            .streams
            .iter()
            .filter(|stream| DISTANCES.contains(&stream.layer))
        {
            let mut times = Vec::new();
            for block in (0..500).map(|_| random.u64(..stream.layout.block_count())) {
                stream.read_block(source, block, &mut values)?;
                let runs =
                    [(); 2].map(|()| timed(|| stream.read_block(source, block, &mut values)));
                times.push(runs[0].min(runs[1]));
            }
            let [median, slowest] = percentiles(times, [50, 100]).map(|time| time.as_micros());
            let (ending, layer, side, order) =
                (header.ending, stream.layer, stream.side, stream.layout);
            println!("| {ending} | {layer} | {side:?}, `{order}` | {median} | {slowest} |");
        }
    }
    Ok(())
}

/// No decoded block outlives a request, so each starts with nothing decoded.
pub fn ranking(tables: &Folder) -> Result<()> {
    println!("| Ending | Layer | Median, ms | 99th percentile, ms |\n|---|---|---|---|");
    for ending in reference_endings(tables) {
        for layer in DISTANCES {
            let mut times = Vec::new();
            for position in positions(ending, 400) {
                let start = Instant::now();
                black_box(tables.moves(&position, layer.into())?);
                times.push(start.elapsed());
            }
            let [median, rare] = percentiles(times, [50, 99]).map(|time| time.as_secs_f64() * 1e3);
            println!("| {ending} | {layer} | {median:.1} | {rare:.1} |");
        }
    }
    Ok(())
}
