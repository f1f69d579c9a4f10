//! Engines on Endbase and on Fathom, side by side. `docs/measurements.md` says how to run it.

mod memory;
mod regional;
mod slow_drive;
mod stalls;
mod trace;
mod warm;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use clap::{Parser, ValueEnum};
use endbase::{Folder, Material};
use tempfile::TempDir;

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Part {
    /// Warm probes of random positions
    Random,
    /// Warm probes recorded from Ethereal's searches
    Trace,
    /// Both of those, with the daemon serving the Syzygy files
    Syzygy,
    /// Warm probes of KRPvKRP, or of a stand-in
    Six,
    /// The memory of four Stockfish and the daemon, beside that of four stock ones
    Memory,
    /// Four engines on a slow drive, through the daemon
    SlowEndbase,
    /// The same on Fathom
    SlowFathom,
    /// A move of one second while the drive or the daemon fails
    Stalls,
}

#[derive(Parser)]
struct Args {
    /// A folder of Endbase tables
    tables: PathBuf,
    /// A folder of Syzygy tables
    syzygy: PathBuf,
    /// What to run [default: all]
    parts: Vec<Part>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// The endings that both folders have.
struct Tables {
    endings: BTreeSet<Material>,
    /// Copies of ours, so that engines meet no ending that Fathom lacks.
    copies: TempDir,
    syzygy: PathBuf,
}

impl Tables {
    fn in_both(ours: &Path, syzygy: PathBuf) -> anyhow::Result<Self> {
        let (mut endings, copies) = (BTreeSet::new(), TempDir::new()?);
        for (number, (path, header)) in Folder::open(ours)?.files().enumerate() {
            let ending = header.ending;
            if syzygy.join(format!("{ending}.rtbw")).exists() {
                std::fs::copy(path, copies.path().join(format!("{ending}.{number}.ebt")))?;
                endings.insert(ending);
            }
        }
        ensure!(!endings.is_empty(), "the folders have no ending in common");
        Ok(Self {
            endings,
            copies,
            syzygy,
        })
    }

    fn ours(&self) -> &Path {
        self.copies.path()
    }
}

fn main() -> anyhow::Result<()> {
    let mut args = Args::parse();
    testkit::syzygy::seal_ahead(&args.syzygy);
    let tables = Tables::in_both(&args.tables, args.syzygy)?;
    if args.parts.is_empty() {
        args.parts = Part::value_variants().into();
    }
    for part in args.parts {
        println!("\n{part:?}, with {} endings", tables.endings.len());
        match part {
            Part::Random => warm::random_positions(&tables, tables.ours()),
            Part::Trace => warm::recorded_search(&tables, tables.ours()),
            Part::Syzygy => {
                warm::random_positions(&tables, &tables.syzygy);
                warm::recorded_search(&tables, &tables.syzygy);
            }
            Part::Six => warm::six_pieces(&tables, &args.tables),
            Part::Memory => memory::four_engines(&tables),
            Part::SlowEndbase => slow_drive::endbase(&tables),
            Part::SlowFathom => slow_drive::fathom(&tables),
            Part::Stalls => stalls::table(tables.ours()),
        }
    }
    Ok(())
}
