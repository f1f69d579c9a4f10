//! Solves an ending, and measures a layer of it on sampled blocks.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, ensure};
use endbase_core::index::Layout;
use endbase_core::{Color, Layer, Layers, Material};
use endbase_folder::Folder;
use endbase_generate::default_memory;
use endbase_generate::pack::{Cells, Effort, Packing, Recipe, Trial};
use endbase_generate::solve::{Resources, solve};

#[derive(clap::Args)]
pub struct Args {
    ending: Material,
    layer: Layers,
    /// The order of the pieces, such as PKRkr; by default the writer's order and side to move
    order: Option<Layout>,
    /// Take Black to move
    #[arg(long, requires = "order")]
    black: bool,
    /// Several may be given
    #[arg(long, value_delimiter = ',', default_value = "default")]
    effort: Vec<Effort>,
    /// The bytes of weights for each row; several may be given
    #[arg(long, value_delimiter = ',')]
    stride: Vec<u8>,
    /// The time to train for, in evaluations of the network; several may be given
    #[arg(long, value_delimiter = ',')]
    work: Vec<f64>,
    /// The blocks in a chain of a distance layer: 1, 2, 4 or 8
    #[arg(long)]
    chain: Option<u64>,
    /// Store DTM at half resolution, as max effort does
    #[arg(long)]
    halve: bool,
    /// Whether WDL with pawns gets a network for each square of the lead pawn
    #[arg(long)]
    regions: Option<bool>,
    /// Keep the solution in this folder, where the next trial finds it. The endings that
    /// promotions lead to are then solved too, and need no tables
    #[arg(long)]
    scratch: Option<PathBuf>,
}

/// Each of `choices`, or else the writer's own.
fn each<T: Copy>(choices: &[T]) -> impl Iterator<Item = Option<T>> {
    (0..choices.len().max(1)).map(|at| choices.get(at).copied())
}

impl Args {
    fn recipes(&self) -> impl Iterator<Item = Recipe> {
        each(&self.stride).flat_map(move |stride| {
            each(&self.work).map(move |work| Recipe {
                stride,
                work,
                chain: self.chain,
                is_halved: self.halve,
                regions: self.regions,
            })
        })
    }

    /// The sides to move and the orders of the streams to measure.
    fn streams(
        &self,
        cells: &dyn Cells,
        packing: &Packing,
    ) -> anyhow::Result<Vec<(Color, Layout)>> {
        let Some(order) = self.order else {
            let natural = |&side| (side, cells.natural_layout(side));
            return Ok(match cells.layer() {
                Layer::Wdl => self.ending.sides().iter().map(natural).collect(),
                _ => vec![Trial::choose(cells, packing)?],
            });
        };
        ensure!(
            order.material() == self.ending && cells.supports(&order),
            "the solver cannot give {} in the order {order}",
            self.ending
        );
        Ok(vec![(Color::index(self.black.into()), order)])
    }
}

/// What other people's statistics can be set beside.
fn print_counts(cells: &dyn Cells) {
    for (side, depths) in Color::ALL.iter().zip(&cells.depths().0) {
        let [wins, losses] = [&depths.wins, &depths.losses].map(|it| it.iter().sum::<u64>());
        let (draws, longest) = (depths.draws, depths.wins.len().saturating_sub(1));
        print!("{side:?} to move: {wins} wins, {draws} draws, {losses} losses; ");
        let [_, blessed, _, cursed, _] = depths.outcomes();
        match cells.layer() {
            Layer::Dtm => println!("the longest mate takes {longest} plies"),
            _ => println!("the fifty-move rule spoils {cursed} wins and {blessed} losses"),
        }
    }
}

pub fn run(tables: &Folder, args: &Args) -> anyhow::Result<()> {
    let (ending, start) = (args.ending, Instant::now());
    let layer = args.layer.iter().next().context("name a layer")?;
    let journal = (args.scratch.as_ref()).map(|it| it.join(format!("{ending}-{layer}.journal")));
    let resources = Resources {
        cache_bytes: default_memory(),
        journal: journal.as_deref(),
        solves_promoted: journal.is_some(),
        progress: &|_| (),
    };
    let solution = solve(tables, ending, layer, &resources)?;
    let cells = solution.cells_beside(layer, tables)?;
    println!("{ending}: solved in {:.0?}", start.elapsed());
    print_counts(&cells);
    let packing = Packing {
        stands_alone: false,
        effort: Effort::Default,
        scratch: &std::env::temp_dir(),
        resumable: false,
        memory: default_memory() / 4,
        progress: &|_| (),
    };
    for (side, order) in args.streams(&cells, &packing)? {
        println!("{layer} with {side:?} to move, in the order {order}");
        for &effort in &args.effort {
            for recipe in args.recipes() {
                let start = Instant::now();
                let trial =
                    Trial::run(&cells, side, order, &recipe, &Packing { effort, ..packing })?;
                let trial = trial.context("it needs no model")?;
                println!(
                    "{}: {:.0} ± {:.0} bytes in {:.0?}; {} units, chains of {}, {:.1}% of the usual training",
                    effort.name(),
                    trial.bytes.value,
                    trial.bytes.standard_error,
                    start.elapsed(),
                    trial.shape.width,
                    trial.chain,
                    100.0 * trial.training
                );
            }
        }
    }
    Ok(())
}
