//! The codecs' speeds, and trials of their models. `docs/measurements.md` says how to run it.

mod speed;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, ensure};
use clap::{Parser, Subcommand};
use endbase::{Color, Folder, Layers, Material};
use endbase_core::index::Layout;
use endbase_generate::pack::{Cells, Effort, Packing, Recipe, Trial};
use endbase_generate::solve::{Resources, solve};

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
    /// Solve an ending, train one model, and measure it on sampled blocks
    Try {
        ending: Material,
        layer: Layers,
        /// The order of the pieces, such as PKRkr
        order: Layout,
        /// Take Black to move
        #[arg(long)]
        black: bool,
        /// The bytes of weights for each row; several may be given
        #[arg(long, value_delimiter = ',')]
        stride: Vec<u8>,
        /// The time to train for, in evaluations of the network
        #[arg(long)]
        work: Option<f64>,
        /// The blocks in a chain of a distance layer: 1, 2, 4 or 8
        #[arg(long)]
        chain: Option<u64>,
        /// Store DTM at half resolution
        #[arg(long)]
        halve: bool,
        /// Whether WDL with pawns gets a network for each square of the lead pawn
        #[arg(long)]
        regions: Option<bool>,
    },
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
        Part::Try {
            ending,
            layer,
            order,
            black,
            stride,
            work,
            chain,
            halve,
            regions,
        } => {
            let layer = layer.iter().next().context("name a layer")?;
            ensure!(
                order.material() == ending,
                "{order} is no order of {ending}"
            );
            let solution = solve(&tables, ending, layer, &Resources::resident())?;
            let cells = solution.cells_beside(layer, &tables)?;
            ensure!(
                cells.supports(&order),
                "the solver cannot give the order {order}"
            );
            let packing = Packing {
                stands_alone: false,
                effort: Effort::Default,
                scratch: &std::env::temp_dir(),
                resumable: false,
                memory: 1 << 30,
                progress: &|_| (),
            };
            for at in 0..stride.len().max(1) {
                let (recipe, start) = (
                    Recipe {
                        stride: stride.get(at).copied(),
                        work,
                        chain,
                        is_halved: halve,
                        regions,
                    },
                    Instant::now(),
                );
                let trial =
                    Trial::run(&cells, Color::index(black.into()), order, &recipe, &packing)?;
                println!(
                    "{:.0?} in {:.1?}",
                    trial.context("it needs no model")?,
                    start.elapsed()
                );
            }
            Ok(())
        }
    }
}
