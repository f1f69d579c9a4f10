//! `endbase generate`.

pub(super) mod display;
pub(super) mod request;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, bail, ensure};
use endbase::generate::{Builder, Request, Step};
use endbase::pack::Effort;
use endbase::{Layers, Material, space};
use indicatif::HumanBytes;

use display::Display;
use request::{RequestArgs, default_memory, present};

/// Solve endings and write their tables
///
/// The smaller endings that they lead to are made too. What the folder already has is skipped, and
/// an interrupted run resumes when the command is repeated.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  endbase generate KRPvKR --dir tables\n  endbase generate --pieces 5 --effort quick --dir tables"
)]
pub struct Args {
    #[command(flatten)]
    request: RequestArgs,
    /// The folder of the tables [default: the one that `serve` uses, ~/.local/share/endbase]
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
        .or_else(endbase::client::default_data_dir)
        .context("HOME is not set: name a folder with --dir")?;
    let mut steps = request.plan(&present(&dir)?);
    if args.only {
        for smaller in steps.extract_if(.., |step| !request.endings.contains(&step.ending)) {
            // A capture or promotion zeroes the count, so a smaller ending's DTZ is never read.
            let (ending, layers) = (smaller.ending, smaller.layers.without(Layers::DTZ));
            ensure!(
                layers.is_empty(),
                "{ending} is needed first: make it with `endbase generate {ending} --layers {layers} --dir {}`",
                dir.display()
            );
        }
    }
    check_memory(&request, &steps)?;
    if !args.force {
        check_space(&steps, &dir, args.scratch.as_deref())?;
    }
    make(&request, &steps, &dir, args.scratch.as_deref(), &|| {})?;
    Ok(ExitCode::SUCCESS)
}

/// Makes the endings of three and four pieces, for a first `serve`.
pub fn first_run(dir: &Path, on_made: &dyn Fn()) -> anyhow::Result<()> {
    let request = Request {
        endings: Material::all_up_to(4),
        layers: Layers::ALL,
        effort: Effort::Quick,
        memory: default_memory(),
        room: None,
    };
    make(&request, &request.plan(&present(dir)?), dir, None, on_made)
}

fn check_memory(request: &Request, steps: &[Step]) -> anyhow::Result<()> {
    match steps.iter().max_by_key(|step| step.estimate.least_memory) {
        Some(Step {
            ending, estimate, ..
        }) if estimate.least_memory > request.memory => bail!(
            "{ending} needs at least {} of memory, and the limit is {}: raise --memory, or lower --threads",
            HumanBytes(estimate.least_memory),
            HumanBytes(request.memory)
        ),
        _ => Ok(()),
    }
}

fn check_space(steps: &[Step], dir: &Path, scratch: Option<&Path>) -> anyhow::Result<()> {
    let tables: u64 = steps.iter().map(|step| step.estimate.bytes).sum();
    let most_scratch = steps
        .iter()
        .map(|step| step.estimate.scratch)
        .max()
        .unwrap_or(0);
    let needs = match scratch {
        Some(scratch) => vec![(dir, tables), (scratch, most_scratch)],
        None => vec![(dir, tables + most_scratch)],
    };
    for (folder, bytes) in needs {
        let free = space::free_bytes(folder).with_context(|| folder.display().to_string())?;
        if bytes > free {
            bail!(
                "{} has {} of space, and about {} is needed: see `endbase plan`, use --scratch, or try anyway with --force",
                folder.display(),
                HumanBytes(free),
                HumanBytes(bytes)
            );
        }
    }
    for Step {
        ending, estimate, ..
    } in steps
    {
        let largest = HumanBytes(estimate.largest_layer);
        space::check_file_size(dir, largest.0)
            .with_context(|| format!("a layer of {ending} will take about {largest}"))?;
        space::check_file_size(scratch.unwrap_or(dir), estimate.scratch)
            .map_err(|_| anyhow::anyhow!("{ending} needs a scratch file of 4 GiB or more, which FAT32 cannot hold: use --scratch"))?;
    }
    Ok(())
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
    builder.clear_leftovers(&present(folder)?);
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
