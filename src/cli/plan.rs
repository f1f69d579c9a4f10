//! `endbase plan`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use endbase_core::probe::Catalog;
use endbase_generate::{Estimate, Request, Step, own_tables};
use indicatif::{HumanBytes, HumanDuration};
use serde_json::{Value, json};

use super::generate::request::RequestArgs;

/// List what `generate` would make, in order, with estimates of what each ending takes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  endbase plan KRNvKNN --dir tables")]
pub struct Args {
    #[command(flatten)]
    request: RequestArgs,
    /// Leave out what this folder already has
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let request = args.request.resolve()?;
    let steps = request.plan(
        &args
            .dir
            .map_or(Ok(Catalog::default()), |dir| own_tables(&dir))?,
    );
    let mut out = io::stdout().lock();
    match args.json {
        true => writeln!(
            out,
            "{}",
            json!({ "effort": request.effort.name(), "steps": steps.iter().map(step_json).collect::<Value>() })
        )?,
        false => write_table(&mut out, &request, &steps)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn seconds(estimate: &Estimate) -> f64 {
    estimate.core_seconds / rayon::current_num_threads() as f64
}

fn step_json(
    Step {
        ending,
        layers,
        estimate,
    }: &Step,
) -> Value {
    json!({
        "ending": ending.to_string(),
        "file": format!("{ending}.ebt"),
        "layers": layers.iter().map(|layer| layer.name()).collect::<Value>(),
        "needs": ending.successors().iter().map(ToString::to_string).collect::<Value>(),
        "threads": rayon::current_num_threads(),
        "memory_bytes": estimate.memory,
        "least_memory_bytes": estimate.least_memory,
        "scratch_bytes": estimate.scratch,
        "bytes": estimate.bytes,
        "seconds": seconds(estimate).ceil() as u64,
    })
}

fn write_table(out: &mut impl Write, request: &Request, steps: &[Step]) -> io::Result<()> {
    if steps.is_empty() {
        return writeln!(
            out,
            "Nothing to make: the folder has {}.",
            request.room.map_or("it all", |_| "all that fits")
        );
    }
    let mut row =
        |name: &str, layers: &str, [memory, scratch, size, time]: [String; 4], remark: &str| {
            writeln!(
                out,
                "{name:<9} {layers:<12} {memory:>11} {scratch:>11} {size:>11} {time:>11}{remark}"
            )
        };
    let figures = |memory, scratch, bytes, seconds: f64| {
        let [memory, scratch, bytes] =
            [memory, scratch, bytes].map(|bytes| HumanBytes(bytes).to_string());
        [
            memory,
            scratch,
            bytes,
            HumanDuration(Duration::from_secs_f64(seconds.ceil())).to_string(),
        ]
    };
    row(
        "Ending",
        "Layers",
        ["Memory", "Scratch", "Size", "Time"].map(String::from),
        "",
    )?;
    for Step {
        ending,
        layers,
        estimate,
    } in steps
    {
        let remark = if estimate.least_memory > request.memory {
            "  over the memory limit"
        } else {
            ""
        };
        row(
            &ending.to_string(),
            &layers.to_string(),
            figures(
                estimate.memory,
                estimate.scratch,
                estimate.bytes,
                seconds(estimate),
            ),
            remark,
        )?;
    }
    let estimates = || steps.iter().map(|step| &step.estimate);
    let most = |field: fn(&Estimate) -> u64| estimates().map(field).max().unwrap_or(0);
    let total = figures(
        most(|e| e.memory),
        most(|e| e.scratch),
        estimates().map(|e| e.bytes).sum(),
        estimates().map(seconds).sum(),
    );
    row("All", &format!("{} endings", steps.len()), total, "")?;
    writeln!(
        out,
        "Sizes and times are averages for {} threads; a drawn ending takes far less.",
        rayon::current_num_threads()
    )
}
