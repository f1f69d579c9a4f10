//! `endbase copy`.

use std::cell::RefCell;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{anyhow, ensure};
use endbase_core::{Layers, Material};
use endbase_folder::Folder;
use endbase_folder::copy::{CopyError, CopyEvent, copy};
use endbase_folder::manifest::MANIFEST;
use indicatif::ProgressBar;

use super::terminal::{self, bytes, counted, list};

/// Put endings on a drive, with the smaller ones that they need
///
/// Space is checked first, every file is read back, and SHA256SUMS lists the result. Syzygy
/// files are sealed on the way. Run the same command again to resume or to repair. A file that
/// has a table's name and cannot be read as one is renamed, never replaced.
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
    let (endings, bar) = (
        endings(&args, &source)?,
        RefCell::new(ProgressBar::hidden()),
    );
    let copied = copy(&source, endings, args.layers, &args.to, &|event| {
        show(event, &bar)
    });
    drop(bar);
    let totals = copied.map_err(|error| explain(error, &args))?;
    writeln!(
        io::stdout(),
        "Copied {} ({}) to {}, and found {} there intact. {MANIFEST} lists them.",
        counted(totals.files, "file"),
        bytes(totals.bytes),
        args.to.display(),
        totals.kept,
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
        let folders = list(args.from.iter().map(|folder| folder.display()));
        ensure!(!endings.is_empty(), "no table in {folders}");
    }
    Ok(endings)
}

fn show(event: CopyEvent, bar: &RefCell<ProgressBar>) {
    let begin = |doing, name, size| {
        bar.replace(terminal::progress(format_args!("{doing} {name}"), size));
    };
    if !matches!(event, CopyEvent::Advanced(_)) {
        bar.replace(ProgressBar::hidden());
    }
    match event {
        CopyEvent::Checking { name, bytes } => begin("Checking", name, bytes),
        CopyEvent::Writing { name, bytes } => begin("Copying", name, bytes),
        CopyEvent::Advanced(bytes) => bar.borrow().inc(bytes),
        CopyEvent::Waiting(ending) => {
            terminal::warn(format_args!("{ending}: waiting for another writer"))
        }
        CopyEvent::SetAside { path, aside } => terminal::warn(format_args!(
            "{} cannot be read as a table; moved to {}",
            path.display(),
            aside.display()
        )),
        CopyEvent::Copied {
            name,
            layers,
            bytes: size,
            resumed,
        } => {
            let resumed = match resumed {
                0 => String::new(),
                kept => format!(", resumed after {}", bytes(kept)),
            };
            // The copy goes on when nobody reads about it.
            let _ = writeln!(io::stdout(), "{name} ({layers}): {}{resumed}", bytes(size));
        }
    }
}

fn explain(error: CopyError, args: &Args) -> anyhow::Error {
    match error {
        CopyError::Lacking(lacking) => {
            let name = |(ending, layers): &(Material, Layers)| match layers.is_empty() {
                true => ending.to_string(),
                false => format!("{ending} ({layers})"),
            };
            let mut names = Vec::from_iter(lacking.iter().map(name));
            if names.len() > 12 {
                let others = names.split_off(10).len();
                names.push(format!("{others} others"));
            }
            anyhow!(
                "the source lacks {}: name another folder with --from, or run `endbase generate`",
                list(names)
            )
        }
        CopyError::NoRoom { needed, free } => anyhow!(
            "the tables need {} more, and {} has {} free: choose fewer endings or --layers",
            bytes(needed),
            args.to.display(),
            bytes(free)
        ),
        CopyError::Failed(error) => error.into(),
        other => other.into(),
    }
}
