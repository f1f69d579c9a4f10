//! `endbase repack`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, anyhow};
use endbase_core::Layers;
use endbase_core::index::Layout;
use endbase_folder::writing::folder_of;
use endbase_generate::pack::Effort;
use endbase_generate::{Repack, RepackError, Rewrite};

use super::generate::display::Display;
use super::generate::request::MachineArgs;
use super::terminal::{self, GenerateCommand, bytes};

/// Change the effort or the layers of tables, without solving them again
///
/// A table is replaced only once its successor is written and checked. A new effort reads the
/// smaller endings too, from the table's folder or from --dir.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  endbase repack tables --effort default\n  endbase repack tables/KRPvKR.ebt --layers wdl --out ssd"
)]
#[command(group = clap::ArgGroup::new("change").args(["effort", "layers"]).required(true).multiple(true))]
pub struct Args {
    /// Table files, or folders of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// quick, default or max [default: keep the encoding]
    #[arg(long)]
    effort: Option<Effort>,
    /// The layers to keep. It takes --out or --drop-layers to leave any out [default: all]
    #[arg(long)]
    layers: Option<Layers>,
    /// Delete the other layers from the tables themselves. This is refused where the layers that
    /// remain need them
    #[arg(long, requires = "layers")]
    drop_layers: bool,
    /// Write to this folder, and leave the tables as they are
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Another folder with smaller endings, or with the WDL layers
    #[arg(long, value_name = "DIR")]
    dir: Vec<PathBuf>,
    #[command(flatten)]
    machine: MachineArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let repack = Repack {
        memory: args.machine.apply()?,
        paths: args.paths,
        effort: args.effort,
        layers: args.layers,
        out: args.out,
        others: args.dir,
        may_drop: args.drop_layers,
    };
    let rewrites = repack.plan().map_err(|error| explain(error, &repack))?;
    let work = |it: &Rewrite| Layout::standard(it.header.ending).cell_count() as f64 * 1e-7;
    let display = Display::new(rewrites.iter().map(work).sum());
    for (done, rewrite) in rewrites.iter().enumerate() {
        let label = format!(
            "[{}/{}] {}",
            done + 1,
            rewrites.len(),
            rewrite.header.ending
        );
        display.begin(&label, work(rewrite));
        let written = (repack.run(rewrite, &display))
            .with_context(|| format!("cannot repack {}", rewrite.source.display()))?;
        let [before, after] = [&rewrite.header, &written].map(|it| bytes(it.file_bytes()));
        display.end(&format!("{before} to {after}"));
    }
    if repack.layers.is_some() {
        let folders = BTreeSet::from_iter(rewrites.iter().map(|it| folder_of(&it.target)));
        let others = repack.others.iter().map(PathBuf::as_path);
        terminal::warn_of_needs(&Vec::from_iter(folders.into_iter().chain(others)));
    }
    Ok(ExitCode::SUCCESS)
}

fn explain(error: RepackError, repack: &Repack) -> anyhow::Error {
    match error {
        RepackError::NoTable => anyhow!(
            "there is no table in {} that can be repacked: only .ebt files can",
            repack.paths[0].display()
        ),
        RepackError::Lacks {
            ref path,
            ending,
            layers,
        } => {
            let command = GenerateCommand::of_ending(ending).with_layers(layers);
            let command = command.into_folder(Some(folder_of(path)));
            anyhow!("{error}: add it with {command}")
        }
        RepackError::Drops { .. } => {
            anyhow!("{error}: write to another folder with --out, or confirm with --drop-layers")
        }
        RepackError::Strands { .. } => anyhow!(
            "{error}: keep that layer, write to another folder with --out, or name a folder that \
             has it with --dir"
        ),
        RepackError::Overwrites { .. } => error.into(),
        RepackError::Failed(error) => error.into(),
    }
}
