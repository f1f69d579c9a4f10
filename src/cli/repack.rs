//! `endbase repack`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use endbase::folder::{has_syzygy_name, list_tables, open_table};
use endbase::format::{FileId, Header};
use endbase::generate::Builder;
use endbase::index::Layout;
use endbase::pack::Effort;
use endbase::{Layers, space};
use indicatif::HumanBytes;

use super::generate::display::Display;
use super::generate::request::MachineArgs;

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
    /// The layers to keep. Without --out the others are gone [default: all]
    #[arg(long)]
    layers: Option<Layers>,
    /// Write to this folder, and leave the tables as they are
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Another folder with smaller endings, or with the WDL layers
    #[arg(long, value_name = "DIR")]
    dir: Vec<PathBuf>,
    #[command(flatten)]
    machine: MachineArgs,
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

impl Args {
    /// Every table, checked before any is touched.
    fn sources(&self) -> anyhow::Result<Vec<(PathBuf, Header)>> {
        let listing = list_tables(&self.paths);
        if let Some(skipped) = listing.unreadable.into_iter().next() {
            return Err(skipped.error.at(skipped.path.display()).into());
        }
        let mut sources: Vec<(PathBuf, Header)> = Vec::new();
        let paths = listing.tables.into_iter().map(|found| found.path);
        for path in paths.filter(|path| !has_syzygy_name(path)) {
            let header = open_table(&path, FileId::default())
                .with_context(|| path.display().to_string())?
                .header()
                .clone();
            let lacking = self.layers.unwrap_or_default().without(header.layers());
            ensure!(
                lacking.is_empty(),
                "{} has no {lacking} layer: add it with `endbase generate {}`",
                path.display(),
                header.ending
            );
            let target = self.target(&path, &header);
            let is_taken = sources
                .iter()
                .any(|(other, header)| self.target(other, header) == target);
            let is_other_file = target.exists() && target.canonicalize()? != path.canonicalize()?;
            ensure!(
                !is_taken && !is_other_file,
                "{} would be overwritten by {}",
                target.display(),
                path.display()
            );
            sources.push((path, header));
        }
        ensure!(
            !sources.is_empty(),
            "there is no table in {} that can be repacked: only .ebt files can",
            self.paths[0].display()
        );
        // Larger endings first, while the smaller ones that they read still have every layer.
        sources.sort_by_key(|(_, header)| std::cmp::Reverse(header.ending));
        Ok(sources)
    }

    fn target(&self, source: &Path, header: &Header) -> PathBuf {
        self.out.as_ref().map_or(source.to_owned(), |out| {
            out.join(format!("{}.ebt", header.ending))
        })
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let memory = args.machine.apply()?;
    let sources = args.sources()?;
    let work = |header: &Header| Layout::standard(header.ending).cell_count() as f64 * 1e-7;
    let display = Display::new(sources.iter().map(|(_, header)| work(header)).sum());
    for (done, (source, header)) in sources.iter().enumerate() {
        display.begin(
            &format!("[{}/{}] {}", done + 1, sources.len(), header.ending),
            work(header),
        );
        let (target, layers) = (
            args.target(source, header),
            args.layers.unwrap_or(header.layers()),
        );
        if args.effort.is_none() {
            space::check_file_size(
                folder_of(&target),
                layers
                    .iter()
                    .map(|layer| header.layer_bytes(layer))
                    .max()
                    .unwrap_or(0),
            )?;
        }
        let others = args.dir.iter().chain(&args.paths).map(PathBuf::as_path);
        let roots: Vec<&Path> = [source, folder_of(source)]
            .into_iter()
            .chain(others)
            .collect();
        let builder = Builder {
            folder: folder_of(&target),
            scratch: None,
            effort: args.effort.unwrap_or_default(),
            progress: &display,
        };
        let written = builder
            .repack(
                header.ending,
                source,
                args.effort.map(|_| &roots[..]),
                args.layers,
                memory,
                &target,
            )
            .with_context(|| format!("cannot repack {}", source.display()))?;
        display.end(&format!(
            "{} to {}",
            HumanBytes(header.file_bytes()),
            HumanBytes(written.file_bytes())
        ));
    }
    if args.layers.is_some() {
        let targets = sources
            .iter()
            .map(|(source, header)| args.target(source, header));
        let folders: BTreeSet<_> = targets.map(|path| folder_of(&path).to_owned()).collect();
        let roots = Vec::from_iter(folders.iter().chain(&args.dir));
        super::terminal::warn_of_needs(&roots);
    }
    Ok(ExitCode::SUCCESS)
}
