//! `endbase copy`.

use std::cell::RefCell;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{anyhow, ensure};
use endbase_core::{Layer, Layers, Material};
use endbase_folder::Folder;
use endbase_folder::copy::{CopyError, CopyEvent, copy};
use endbase_folder::manifest::MANIFEST;
use indicatif::ProgressBar;

use super::endings::{self, EndingArg};
use super::terminal::{self, bytes, counted, list, parse_size, short_list};

/// Put endings on a drive, with the smaller ones that they need
///
/// Space is checked first, every file is read back, and SHA256SUMS lists the result. Syzygy
/// files are sealed on the way. Run the same command again to resume or to repair. A file that
/// has a table's name and cannot be read as one is renamed, never replaced.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  endbase copy KRPvKR --from tables --to /media/usb/tables
  endbase copy --pieces 5 --layers wdl,dtz --from tables --to /media/usb/tables
  endbase copy --from tables --to /media/usb/tables --fit")]
pub struct Args {
    /// Endings such as KRPvKR, FENs, or files of games or positions [default: all that are there]
    #[arg(value_name = "ENDING")]
    endings: Vec<EndingArg>,
    /// Copy every ending of up to this many pieces
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(3..=7))]
    pieces: Option<u8>,
    /// Copy the N endings of six pieces that games reach most often
    #[arg(long, value_name = "N")]
    commonest: Option<usize>,
    /// Copy only the most useful endings and layers that the drive has room for. With a size, such as 60G, the folder's tables also stay within that
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    fit: Option<Option<u64>>,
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
    let fit = args.fit.map(|size| size.unwrap_or(u64::MAX));
    let copied = copy(&source, endings, args.layers, fit, &args.to, &|event| {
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
    for layer in Layer::ALL {
        let lacking = totals.left_out.iter().filter(|(_, it)| it.contains(layer));
        let lacking = Vec::from_iter(lacking.map(|(ending, _)| ending));
        if !lacking.is_empty() {
            let names = short_list(lacking);
            writeln!(
                io::stdout(),
                "Left out for lack of space: the {layer} of {names}."
            )?;
        }
    }
    terminal::warn_of_needs(&[&args.to]);
    Ok(ExitCode::SUCCESS)
}

/// The endings that were asked for, without those that they lead to.
fn endings(args: &Args, source: &Folder) -> anyhow::Result<Vec<Material>> {
    let is_there = |ending| !source.catalog().layers(ending).is_empty();
    let mut endings = Vec::from_iter(endings::resolve(&args.endings, is_there)?);
    if let Some(count) = args.commonest {
        endings.extend(endings::commonest(count)?);
    }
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
            anyhow!(
                "the source lacks {}: name another folder with --from, or run `endbase generate`",
                short_list(lacking.iter().map(name))
            )
        }
        CopyError::NoRoom { needed, free } => anyhow!(
            "the tables need {} more, and {} has {} free: choose fewer endings or --layers, or add --fit",
            bytes(needed),
            args.to.display(),
            bytes(free)
        ),
        CopyError::Failed(error) => error.into(),
        other => other.into(),
    }
}
