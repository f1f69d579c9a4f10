//! `endbase copy`.

mod display;

use std::cell::RefCell;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, anyhow, bail, ensure};
use display::Display;
use endbase_core::index::MAX_PIECES;
use endbase_core::{Layer, Layers, Material};
use endbase_download::{DownloadEvent, MirrorUrl, Mirrors, is_url};
use endbase_folder::copy::{CopyError, CopyEvent, Source, copy};
use endbase_folder::manifest::MANIFEST;
use endbase_folder::{Folder, UserFolder};

use super::endings::{self, EndingArg};
use super::terminal::{self, bytes, counted, list, parse_size, short_list};

/// Download endings or put them on a drive, with the smaller ones that they need
///
/// Space is checked first, every file is read back, and SHA256SUMS lists the result. Syzygy
/// files are sealed on the way. Run the same command again to resume or to repair. A file that
/// has a table's name and cannot be read as one is renamed, never replaced. Behind any web
/// server, the folder that it fills is a mirror for others.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  endbase copy --pieces 5 --from https://example.org/tables
  endbase copy --layers dtm --from https://example.org/tables --to syzygy
  endbase copy KRPvKR --from tables --to /media/usb/tables
  endbase copy --from tables --to /media/usb/tables --fit")]
pub struct Args {
    /// Endings such as KRPvKR, FENs, or files of games or positions [default: all that are there]
    #[arg(value_name = "ENDING", value_parser = parse_ending)]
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
    /// A folder of tables, or the URL of a mirror of Endbase's or Syzygy's. May be given several times
    #[arg(long, visible_alias = "dir", value_name = "DIR|URL", required = true)]
    from: Vec<PathBuf>,
    /// The folder to fill. It is made if need be [default: your data folder]
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
    /// How many times in a row to repeat a request that fails. The pauses double from a quarter of a second
    #[arg(long, value_name = "N", default_value_t = 8)]
    retries: u32,
}

/// Lets a misplaced URL through, since the parser's refusal would show its password.
fn parse_ending(text: &str) -> anyhow::Result<EndingArg> {
    match text.parse() {
        Err(_) if is_url(text) => Ok(EndingArg::File(text.into())),
        parsed => parsed,
    }
}

fn as_url(path: &Path) -> Option<&str> {
    path.to_str().filter(|text| is_url(text))
}

/// The folders and mirrors of `--from`, and their names as they may be shown.
fn open_sources(args: &Args, display: Arc<Display>) -> anyhow::Result<(Mirrors, String)> {
    let files = args.endings.iter().filter_map(|arg| match arg {
        EndingArg::File(path) => Some(path),
        EndingArg::Ending(_) => None,
    });
    // Taken for a path, a URL would be shown with its password.
    ensure!(
        !files.chain(&args.to).any(|path| as_url(path).is_some()),
        "only --from takes a URL: put it before each one"
    );
    let (mut folders, mut urls, mut names) = (Vec::new(), Vec::new(), Vec::new());
    for from in &args.from {
        match as_url(from) {
            Some(url) => urls.push(url.parse::<MirrorUrl>().context("--from")?),
            None => folders.push(from),
        }
    }
    names.extend(folders.iter().map(|it| it.display().to_string()));
    names.extend(urls.iter().map(ToString::to_string));
    let source = Source::of(&Folder::open_all(&folders, 0)?);
    let hear = Arc::new(move |event: DownloadEvent| display.show_download(event));
    Ok((
        Mirrors::open(source, urls, args.retries, hear)?,
        list(names),
    ))
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let target = args.to.clone().or_else(|| UserFolder::Data.path());
    let target = target.context("there is no home folder: name one with --to")?;
    let display = Arc::new(Display::default());
    let (mut mirrors, names) = open_sources(&args, display.clone())?;
    let endings = endings(&args, &mut mirrors);
    display.clear();
    let endings = endings?;
    if endings.is_empty() {
        mirrors.doubts().for_each(terminal::warn);
        let with = args.layers.map(|layers| format!(" with {layers}"));
        bail!("no table{} in {names}", with.unwrap_or_default());
    }
    let fit = args.fit.map(|size| size.unwrap_or(u64::MAX));
    let show = |event: CopyEvent| display.show_copy(event);
    let copied = copy(mirrors.source(), endings, args.layers, fit, &target, &show);
    display.clear();
    if let Err(CopyError::Lacking(_)) = copied {
        mirrors.doubts().for_each(terminal::warn);
    }
    let totals = copied.map_err(|error| explain(error, &args, &target))?;
    writeln!(
        io::stdout(),
        "Copied {} ({}) to {}, and found {} there intact. {MANIFEST} lists them.",
        counted(totals.files, "file"),
        bytes(totals.bytes),
        target.display(),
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
    terminal::warn_of_needs(&[&target]);
    Ok(ExitCode::SUCCESS)
}

/// The endings that were asked for, without those that they lead to. It has `mirrors` look for both.
fn endings(args: &Args, mirrors: &mut Mirrors) -> anyhow::Result<Vec<Material>> {
    let layers = args.layers.unwrap_or(Layers::ALL);
    let mut endings = named_endings(&args.endings, layers, mirrors)?;
    if let Some(count) = args.commonest {
        endings.extend(endings::commonest(count)?);
    }
    if let Some(pieces) = args.pieces {
        endings.extend(Material::all_up_to(pieces.into()));
    } else if endings.is_empty() {
        mirrors.look_for_all(layers)?;
        endings.extend(mirrors.source().endings_with(layers));
    }
    let possible = endings.iter().filter(|it| it.piece_count() <= MAX_PIECES);
    mirrors.look_for(Material::with_successors(possible.copied()), layers)?;
    Ok(endings)
}

/// A file of games gives the endings in it that there are tables for.
fn named_endings(
    args: &[EndingArg],
    layers: Layers,
    mirrors: &mut Mirrors,
) -> anyhow::Result<Vec<Material>> {
    let search = RefCell::new((mirrors, Ok(0)));
    let is_there = |ending| {
        let (mirrors, looked) = &mut *search.borrow_mut();
        if looked.is_ok() {
            *looked = mirrors.look_for([ending], layers);
        }
        looked.is_err() || !(mirrors.source().layers(ending) & layers).is_empty()
    };
    let endings = endings::resolve(args, is_there)?;
    search.into_inner().1?;
    Ok(Vec::from_iter(endings))
}

fn explain(error: CopyError, args: &Args, target: &Path) -> anyhow::Error {
    match error {
        CopyError::Lacking(lacking) => {
            let name = |(ending, layers): &(Material, Layers)| match layers.is_empty() {
                true => ending.to_string(),
                false => format!("{ending} ({layers})"),
            };
            let source = args.from.iter().find(|from| as_url(from).is_none());
            let make =
                terminal::GenerateCommand::of(lacking.iter().map(|it| it.0)).map(|command| {
                    let command = command.with_layers(args.layers.unwrap_or(Layers::ALL));
                    let folder = source.filter(|it| it.is_dir()).map_or(target, |it| it);
                    format!(", or run {}", command.into_folder(Some(folder)))
                });
            anyhow!(
                "the source lacks {}: name another folder or mirror with --from{}",
                short_list(lacking.iter().map(name)),
                make.unwrap_or_default()
            )
        }
        CopyError::NoRoom { needed, free } => anyhow!(
            "the tables need {} more, and {} has {} free: choose fewer endings or --layers, or add --fit",
            bytes(needed),
            target.display(),
            bytes(free)
        ),
        CopyError::Failed(error) => error.into(),
        other => other.into(),
    }
}
