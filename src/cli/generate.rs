//! `endbase generate`.

pub(super) mod display;
pub(super) mod request;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, anyhow, bail};
use display::Display;
use endbase_core::{Layer, Layers, Material};
use endbase_generate::pack::Effort;
use endbase_generate::{
    Builder, Request, Shortfall, Step, check_memory, check_space, default_memory, own_tables,
};
use indicatif::HumanBytes;
use request::RequestArgs;

use super::terminal::GenerateCommand;
use super::terminal::warn_of_needs;

/// Solve endings and write their tables
///
/// The smaller endings that they lead to are made too. What the folder already has is skipped, and
/// an interrupted run resumes when the command is repeated.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  endbase generate KRPvKR --dir tables\n  endbase generate --pieces 5 --layers dtm --dir syzygy"
)]
pub struct Args {
    #[command(flatten)]
    request: RequestArgs,
    /// The folder of the tables [default: your data folder]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Make the named endings only, and fail if a smaller one is missing
    #[arg(long)]
    only: bool,
    /// A folder for scratch files, such as a faster drive [default: DIR]
    #[arg(long, value_name = "DIR")]
    scratch: Option<PathBuf>,
    /// Start even if the estimates say that the drive is too small
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let request = args.request.resolve()?;
    let dir = args
        .dir
        .or_else(endbase_client::default_data_dir)
        .context("HOME is not set: name a folder with --dir")?;
    let mut steps = request.plan(&own_tables(&dir)?);
    if args.only
        && let Some((ending, layers)) = request.leave_out_smaller(&mut steps)
    {
        let command = GenerateCommand::of_ending(ending).with_layers(layers);
        bail!(
            "{ending} is needed first: make it with {}",
            command.into_folder(Some(&dir))
        );
    }
    check_memory(&steps, request.memory).map_err(explain)?;
    if !args.force {
        check_space(&steps, &dir, args.scratch.as_deref()).map_err(explain)?;
    }
    make(&request, &steps, &dir, args.scratch.as_deref(), &|| {})?;
    if !request.layers.contains(Layer::Wdl) && !args.only {
        warn_of_needs(&[&dir]);
    }
    Ok(ExitCode::SUCCESS)
}

/// Makes `endings` at quick effort, with all layers.
#[cfg_attr(
    not(target_os = "linux"),
    expect(dead_code, reason = "`serve` calls it")
)]
pub fn quickly(endings: BTreeSet<Material>, dir: &Path, on_made: &dyn Fn()) -> anyhow::Result<()> {
    let request = Request {
        endings,
        layers: Layers::ALL,
        effort: Effort::Quick,
        memory: default_memory(),
        room: None,
    };
    make(
        &request,
        &request.plan(&own_tables(dir)?),
        dir,
        None,
        on_made,
    )
}

fn explain(shortfall: Shortfall) -> anyhow::Error {
    match shortfall {
        Shortfall::Memory {
            ending,
            needed,
            limit,
        } => anyhow!(
            "{ending} needs at least {} of memory, and the limit is {}: raise --memory, or lower --threads",
            HumanBytes(needed),
            HumanBytes(limit)
        ),
        Shortfall::Space {
            folder,
            needed,
            free,
        } => anyhow!(
            "{} has {} of space, and about {} is needed: see `endbase plan`, use --scratch, or try anyway with --force",
            folder.display(),
            HumanBytes(free),
            HumanBytes(needed)
        ),
        Shortfall::LayerSize { ending, bytes, why } => {
            anyhow!(
                "a layer of {ending} will take about {}: {why}",
                HumanBytes(bytes)
            )
        }
        Shortfall::ScratchSize(ending) => anyhow!(
            "{ending} needs a scratch file of 4 GiB or more, which FAT32 cannot hold: use --scratch"
        ),
        Shortfall::Unknown(folder, why) => anyhow!("{}: {why}", folder.display()),
    }
}

fn make(
    request: &Request,
    steps: &[Step],
    folder: &Path,
    scratch: Option<&Path>,
    on_made: &dyn Fn(),
) -> anyhow::Result<()> {
    let display = Display::new(steps.iter().map(|step| step.estimate.core_seconds).sum());
    if steps.is_empty() {
        let news = match request.room {
            Some(_) => "has all of those tables that fit",
            None => "already has those tables; `endbase repack` changes their effort",
        };
        display.say(&format!("{} {news}", folder.display()));
    }
    let builder = Builder {
        folder,
        scratch,
        effort: request.effort,
        progress: &display,
    };
    builder.clear_leftovers(&own_tables(folder)?);
    for (done, step) in steps.iter().enumerate() {
        let (label, started) = (
            format!("[{}/{}] {}", done + 1, steps.len(), step.ending),
            Instant::now(),
        );
        display.begin(&label, step.estimate.core_seconds);
        let outcome = match builder
            .generate(step)
            .with_context(|| format!("cannot make {}", step.ending))?
        {
            Some(header) => format!(
                "{} in {:.1} s",
                HumanBytes(header.file_bytes()),
                started.elapsed().as_secs_f64()
            ),
            None => "made by another run".to_owned(),
        };
        on_made();
        display.end(&outcome);
    }
    Ok(())
}
