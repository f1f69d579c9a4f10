//! Repeats one job, for `count` to count its instructions. It prints a sum of what it read,
//! which is the same on every processor.
//!
//! Usage: endbase-instructions probe|block|solve TABLES ENDING TIMES

use std::error::Error;
use std::path::Path;

use endbase::{Color, Folder, Layer, Material, Position, Setup, Square, Tablebase};
use endbase_core::format::codec::Codec;
use endbase_core::index::BLOCK_CELLS;
use endbase_core::probe::Prober;
use endbase_generate::solve::{Resources, solve};

type Sum = Result<u64, Box<dyn Error>>;

fn random_position(ending: Material, random: &mut fastrand::Rng) -> Position {
    loop {
        let mut setup = Setup::new(Color::index(random.usize(..2)));
        for piece in ending.pieces() {
            setup.put(piece, Square::index(random.usize(..64)));
        }
        match Position::try_from(setup) {
            Ok(position) if position.material() == ending => return position,
            _ => {}
        }
    }
}

/// A thousand WDL probes each time. The first time also reads their pages.
fn probe(tables: &Path, ending: Material, times: usize) -> Sum {
    let (tables, mut random) = (Folder::open(tables)?, fastrand::Rng::with_seed(1));
    let positions: Vec<_> = (0..1000)
        .map(|_| random_position(ending, &mut random))
        .collect();
    let mut sum = 0;
    for position in positions.iter().cycle().take(1000 * times) {
        sum += (tables.probe_wdl(position)? as i8 + 2) as u64;
    }
    Ok(sum)
}

/// Ten blocks of a distance each time.
fn block(tables: &Path, ending: Material, times: usize) -> Sum {
    let tables = Folder::open(tables)?;
    let entry = tables.catalog().entry(ending).ok_or("no such table")?;
    let trained = |codec: Codec| codec == Codec::Context || codec.is_guided();
    let streams = entry.streams().filter(|stream| trained(stream.codec));
    let stream = streams.last().ok_or("the table needs default effort")?;
    // It keeps no block, so each comes with its signs and the earlier blocks of its chain.
    let prober = Prober::new(tables.catalog(), tables.prober().source);
    let (mut values, mut sum) = ([0; BLOCK_CELLS], 0);
    for tenth in (0..10).cycle().take(10 * times) {
        let block = stream.layout.block_count() * (2 * tenth + 1) / 20;
        prober.read_block(stream, block, &mut values)?;
        sum += values.iter().copied().map(u64::from).sum::<u64>();
    }
    Ok(sum)
}

/// The analysis for DTM each time.
fn analyse(tables: &Path, ending: Material, times: usize) -> Sum {
    let tables = Folder::open(tables)?;
    for _ in 0..times {
        solve(&tables, ending, Layer::Dtm, &Resources::resident())?;
    }
    Ok(0)
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [job, tables, ending, times] = &args[..] else {
        return Err("give a job, a folder of tables, an ending and a count".into());
    };
    let job = match job.as_str() {
        "probe" => probe,
        "block" => block,
        "solve" => analyse,
        _ => return Err("the jobs are probe, block and solve".into()),
    };
    println!("{}", job(tables.as_ref(), ending.parse()?, times.parse()?)?);
    Ok(())
}
