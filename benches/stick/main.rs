//! Engines on a simulated USB stick. `docs/measurements.md` says how to run it.

mod games;
mod ranking;
mod scale;
mod unsealed;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use endbase::Material;

/// Two each with 8, 9 and 10 pieces.
const ROOTS: [&str; 6] = [
    "8/5pk1/6p1/8/R7/6P1/r4PK1/8 w - - 0 1",
    "8/1p3k2/p7/3r4/5P2/1R2K1P1/8/8 w - - 0 1",
    "8/R4pk1/6p1/8/P7/r5P1/5PK1/8 w - - 0 1",
    "8/2r2k2/1p4p1/8/1P1R1P2/P3K3/8/8 w - - 0 1",
    "8/5pk1/6p1/p7/r7/1R4PP/5PK1/8 w - - 0 1",
    "3r4/1p3k2/p5p1/8/1P3P2/P1R1K3/8/8 w - - 0 1",
];

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Part {
    /// Games from a cold stick
    Cold,
    /// The same moves with the tables in memory
    Memory,
    /// The same moves with no tables, which shows how the node rate depends on the answers
    Bare,
    /// The same moves on the cold stick, after a restart of the daemon that played them
    Restart,
    /// The same moves by stock Stockfish, on the stick and in memory. It needs Syzygy files
    Stock,
    /// A client with a working set, beside one that scans
    Scan,
    /// The time to rank a position's moves by DTM, in memory and on the cold stick
    Rank,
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
    /// A position to play from, which may be repeated [default: six rook endings]
    #[arg(long = "root", default_values = ROOTS, hide_default_value = true)]
    roots: Vec<String>,
    /// Moves for each side
    #[arg(long, default_value_t = 8)]
    moves: usize,
    /// The ending that is scanned or ranked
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
        .any(|it| !matches!(it, Part::Scan | Part::Rank | Part::Start | Part::Unsealed))
    {
        games::run(&args, has);
    }
    if has(Part::Scan) {
        scale::scan(&args.tables, args.ending);
    }
    if has(Part::Rank) {
        ranking::run(&args.tables, args.ending);
    }
    if has(Part::Start) {
        scale::start();
    }
    if has(Part::Unsealed) {
        unsealed::first_answer();
    }
}
