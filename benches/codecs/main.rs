//! The codecs' speeds, and trials of their models. `docs/measurements.md` says how to run it.

mod speed;
mod trial;

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use endbase::{Folder, Material};

const REFERENCE_ENDINGS: [&str; 4] = ["KRBvKR", "KBBvKN", "KQRvKR", "KRPvKR"];

#[derive(Parser)]
struct Args {
    /// A folder of Endbase tables
    tables: PathBuf,
    #[command(subcommand)]
    part: Part,
    /// Cargo passes this.
    #[arg(long, hide = true, global = true)]
    bench: bool,
}

#[derive(Subcommand)]
enum Part {
    /// Warm WDL probes, beside Fathom's on a folder of Syzygy tables
    Probe { syzygy: PathBuf },
    /// Decoding one block
    Blocks,
    /// Ranking all moves by one distance
    Ranking,
    /// Solve an ending, train a model, and measure it on sampled blocks
    Try(trial::Args),
}

/// Those of the reference endings that `tables` has.
fn reference_endings(tables: &Folder) -> impl Iterator<Item = Material> {
    let endings = REFERENCE_ENDINGS
        .into_iter()
        .map(|name| name.parse().unwrap());
    endings.filter(|&ending| tables.catalog().entry(ending).is_some())
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    let tables = Folder::open(&args.tables)?;
    match args.part {
        Part::Probe { syzygy } => speed::probes(&tables, &syzygy),
        Part::Blocks => speed::blocks(&tables),
        Part::Ranking => speed::ranking(&tables),
        Part::Try(args) => trial::run(&tables, &args),
    }
}
