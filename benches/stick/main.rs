//! Engines on a simulated USB stick. `docs/measurements.md` says how to run it.

mod games;
mod scale;
mod unsealed;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use endbase::Material;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Part {
    /// Games from a cold stick
    Cold,
    /// The same moves with the tables in memory
    Memory,
    /// The same moves on the cold stick, after a restart of the daemon that played them
    Restart,
    /// The same moves by stock Stockfish, on the stick and in memory. It needs Syzygy files
    Stock,
    /// A client with a working set, beside one that scans
    Scan,
    /// Starting and idling with stand-ins for all 510 endings
    Start,
    /// The first six-piece answer from unsealed Syzygy files. It makes stand-ins, and reads no tables
    Unsealed,
}

#[derive(Parser)]
struct Args {
    /// A folder of tables, ours or Syzygy's
    tables: PathBuf,
    /// What to run. Games are first played cold
    #[arg(default_values = ["cold", "memory", "restart", "scan", "start"])]
    parts: Vec<Part>,
    /// The daemon's cache
    #[arg(long, default_value = "128M")]
    cache: String,
    /// Moves for each side
    #[arg(long, default_value_t = 8)]
    moves: usize,
    /// The ending that is scanned
    #[arg(long, default_value = "KRPvKRP")]
    ending: Material,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let args = Args::parse();
    let has = |part| args.parts.contains(&part);
    if args.parts != [Part::Unsealed] {
        testkit::syzygy::seal_ahead(&args.tables);
    }
    if args
        .parts
        .iter()
        .any(|it| !matches!(it, Part::Scan | Part::Start | Part::Unsealed))
    {
        games::run(&args, has);
    }
    if has(Part::Scan) {
        scale::scan(&args.tables, args.ending);
    }
    if has(Part::Start) {
        scale::start();
    }
    if has(Part::Unsealed) {
        unsealed::first_answer();
    }
}
