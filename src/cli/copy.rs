mod image;
mod job;
mod manifest;
mod plan;

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use endbase::writing::Workshop;
use endbase::{Folder, Layers, Material, space};

use super::terminal::{self, bytes, counted};
use job::Job;
use manifest::{MANIFEST, Manifest};
use plan::Plan;

/// Put endings on a drive, with the smaller ones that they need
///
/// Space is checked first, every file is read back, and SHA256SUMS lists the result. Syzygy
/// files are sealed on the way. Run the same command again to resume or to repair.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  endbase copy KRPvKR --from tables --to /media/usb/tables
  endbase copy --pieces 5 --layers wdl,dtz --from tables --to /media/usb/tables")]
pub struct Args {
    /// Such as KRPvKR [default: all that are there]
    #[arg(value_name = "ENDING")]
    endings: Vec<Material>,
    /// Copy every ending of up to this many pieces
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(3..=7))]
    pieces: Option<u8>,
    /// Such as wdl,dtz [default: all that are there]
    #[arg(long)]
    layers: Option<Layers>,
    /// A folder of tables. May be given several times
    #[arg(long, visible_alias = "dir", value_name = "DIR", required = true)]
    from: Vec<PathBuf>,
    /// The folder to fill. It is made if need be
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let source = Folder::open_all(&args.from, 0)?;
    let wanted = plan::wanted(&source, endings(&args, &source)?, args.layers)?;
    let target = args.to.display();
    fs::create_dir_all(&args.to).with_context(|| format!("cannot make the folder {target}"))?;
    let folder = File::open(&args.to).context(target.to_string())?;
    // This lock is for the manifest. A file system that cannot lock is still worth copying to.
    if let Err(TryLockError::WouldBlock) = folder.try_lock() {
        bail!("another copy to {target} is running");
    }
    let mut manifest = Manifest::read(&args.to)?;
    let mut present = plan::survey(&args.to, &[])?;
    let plan_for =
        |ending, present: &[_]| Plan::new(&source, ending, wanted[&ending], &args.to, present);
    let plans: anyhow::Result<Vec<_>> = wanted.keys().map(|&it| plan_for(it, &present)).collect();
    let plans = plans?;
    check_room(plans.iter().flat_map(|plan| &plan.jobs), &args.to)?;
    let mut out = io::stdout().lock();
    let (mut copied, mut copied_bytes, mut kept) = (0, 0, 0);
    for mut plan in plans {
        let (ending, mut workshop) = (plan.ending, None);
        if !plan.jobs.is_empty() {
            let waiting = || terminal::warn(format_args!("{ending}: waiting for another writer"));
            let entered = Workshop::enter(&args.to, None, ending, waiting);
            workshop = Some(entered.with_context(|| format!("cannot write to {target}"))?);
            present = plan::survey(&args.to, &present)?;
            if !plan.holds(&present) {
                plan = plan_for(ending, &present)?;
            }
        }
        kept += plan.kept.len();
        (plan.kept.iter()).for_each(|(name, digest)| manifest.set(name, digest));
        let Some(workshop) = workshop else { continue };
        for job in &plan.jobs {
            let (digest, resumed) = job.run(&args.to, &workshop)?;
            manifest.set(&job.name, &digest);
            manifest.write()?;
            (copied, copied_bytes) = (copied + 1, copied_bytes + job.file_bytes());
            let resumed = match resumed {
                0 => String::new(),
                kept => format!(", resumed after {}", bytes(kept)),
            };
            let (layers, size) = (job.layers(), bytes(job.file_bytes()));
            // The copy goes on when nobody reads about it.
            let _ = writeln!(out, "{} ({layers}): {size}{resumed}", job.name);
        }
    }
    manifest.write()?;
    writeln!(
        out,
        "Copied {} ({}) to {target}, and found {kept} there intact. {MANIFEST} lists them.",
        counted(copied, "file"),
        bytes(copied_bytes),
    )?;
    terminal::warn_of_needs(&[&args.to]);
    Ok(ExitCode::SUCCESS)
}

/// The endings that were asked for, without those that they lead to.
fn endings(args: &Args, source: &Folder) -> anyhow::Result<Vec<Material>> {
    let mut endings = args.endings.clone();
    if let Some(pieces) = args.pieces {
        endings.extend(Material::all_up_to(pieces.into()));
    } else if endings.is_empty() {
        let catalog = source.catalog();
        endings.extend(catalog.entries().iter().map(|entry| entry.ending));
        endings.extend(catalog.unusable().map(|(ending, _)| ending));
        let folders = terminal::list(args.from.iter().map(|folder| folder.display()));
        ensure!(!endings.is_empty(), "no table in {folders}");
    }
    if let Some(large) = endings
        .iter()
        .find(|ending| ending.piece_count() > endbase::index::MAX_PIECES)
    {
        return Err(source.catalog().why_absent(*large).into());
    }
    Ok(endings)
}

fn check_room<'a>(jobs: impl Iterator<Item = &'a Job>, folder: &Path) -> anyhow::Result<()> {
    let mut needed = 0u64;
    for job in jobs {
        let size = job.file_bytes();
        space::check_file_size(folder, size)
            .with_context(|| format!("{} would have {}", job.name, bytes(size)))?;
        let begun = fs::metadata(job.partial_path(folder)).map_or(0, |partial| partial.len());
        needed = needed.saturating_add(size.saturating_sub(begun));
    }
    let free = space::free_bytes(folder).with_context(|| folder.display().to_string())?;
    ensure!(
        needed <= free,
        "the tables need {} more, and {} has {} free: choose fewer endings or --layers",
        bytes(needed),
        folder.display(),
        bytes(free)
    );
    Ok(())
}
