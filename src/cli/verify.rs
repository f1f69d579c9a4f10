use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use endbase_core::format::{Fault, FileId};
use endbase_core::{Layer, Layers, Material};
use endbase_folder::{
    Folder, Format, OpenedFile, SealHome, Sealing, has_extension, has_syzygy_name, list_tables,
    open_table,
};
use endbase_proof::Sample;

use super::terminal::{self, counted, list};

/// Check table files for damage and, with --deep, for wrong values
#[derive(clap::Args)]
#[command(after_help = "Examples:
  endbase verify /media/usb/tables
  endbase verify --deep tables/KQvKR.ebt
  endbase verify --deep --sample 1000000 tables/KRNvKNN.ebt")]
pub struct Args {
    /// Also prove that each value follows from the positions one move on. This needs the smaller
    /// endings, and takes minutes for five pieces
    #[arg(long)]
    deep: bool,
    /// Prove only this many random positions of each layer, as suits six pieces
    #[arg(long, value_name = "N", requires = "deep", value_parser = clap::value_parser!(u64).range(1..))]
    sample: Option<u64>,
    /// Chooses the sample: the same seed checks the same positions
    #[arg(long, requires = "sample", default_value_t = 0)]
    seed: u64,
    /// Where the smaller endings are, if they are not beside the file or among the paths
    #[arg(long, requires = "deep")]
    dir: Vec<PathBuf>,
    /// Tables, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

/// What came of checking one file.
#[derive(Default)]
struct Findings {
    passed: Vec<String>,
    failed: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let listing = list_tables(&args.paths);
    let mut out = io::stdout().lock();
    for skipped in &listing.unreadable {
        writeln!(out, "{}: {}", skipped.path.display(), skipped.error)?;
    }
    let mut failures = listing.unreadable.len();
    let total = failures + listing.tables.len();
    let paths = list(args.paths.iter().map(|path| path.display()));
    anyhow::ensure!(total > 0, "no .ebt file in {paths}, and no Syzygy file");
    let seals = listing.seals_by_name();
    for table in &listing.tables {
        let mut findings = Findings::default();
        if let Err(error) = check_file(
            &args,
            &table.path,
            &seals.paths_for(&table.path),
            &mut findings,
        ) {
            findings.failed.push(error.to_string());
        }
        let path = table.path.display();
        if findings.failed.is_empty() {
            writeln!(out, "{path}: OK ({})", findings.passed.join("; "))?;
        }
        for failure in &findings.failed {
            writeln!(out, "{path}: {failure}")?;
        }
        failures += usize::from(!findings.failed.is_empty());
    }
    let files = counted(total as u64, "file");
    anyhow::ensure!(failures == 0, "{failures} of {files} did not pass");
    if total > 1 {
        writeln!(out, "All {files} passed.")?;
    }
    Ok(ExitCode::SUCCESS)
}

fn check_file(
    args: &Args,
    path: &Path,
    seals: &[&Path],
    findings: &mut Findings,
) -> endbase_core::Result<()> {
    let file = OpenedFile::open(path, seals)?;
    match &file.format {
        Format::Ebt(header) => {
            let describe = |Fault { place, error, .. }| format!("{place}: {error}");
            let faults = open_table(path, FileId::default())?.faults();
            findings.failed = faults.into_iter().map(describe).collect();
            findings.passed.push(counted(header.page_count, "page"));
        }
        Format::Syzygy(syzygy) => {
            let bar = terminal::progress(path.display(), syzygy.table.file_bytes);
            let seal = SealHome::default().seal_of(&file);
            let faults = Sealing::open(path)?.faults(seal.as_ref(), |bytes| bar.inc(bytes));
            let faults = faults.iter().chain(&file.seal_fault);
            findings.failed = faults.map(ToString::to_string).collect();
            let sealed = seal.map_or("unsealed", |_| "sealed");
            findings
                .passed
                .push(format!("Syzygy's checksum holds; {sealed}"));
        }
    }
    if args.deep && findings.failed.is_empty() {
        let needed = Material::with_successors([file.ending()]);
        // Our own tables would be read in the place of a Syzygy file.
        let keeps = |other: &OpenedFile| match other.ending() == file.ending() {
            true => other.is_syzygy() || !file.is_syzygy(),
            false => needed.contains(&other.ending()),
        };
        let tables =
            Folder::open_fixed(&neighbours(args, path), Folder::DEFAULT_CACHE_BYTES, keeps)?;
        prove_layers(args, &file, &tables, findings)?;
    }
    Ok(())
}

/// Where to look for tables. `path` comes first, so that its layers are the ones proved.
fn neighbours(args: &Args, path: &Path) -> Vec<PathBuf> {
    // Only the files beside it: its folder may be a home folder, too large to walk.
    let folder = Path::new(".").join(path).with_file_name("");
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut beside: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    beside.retain(|path| has_extension(path, "ebt") || has_syzygy_name(path));
    beside.sort();
    let others = beside.into_iter().chain(args.paths.iter().cloned());
    let mut roots = vec![path.to_owned()];
    roots.extend(others.filter(|path| path.exists()));
    roots.extend_from_slice(&args.dir);
    roots
}

fn prove_layers(
    args: &Args,
    file: &OpenedFile,
    tables: &Folder,
    findings: &mut Findings,
) -> endbase_core::Result<()> {
    let ending = file.ending();
    let sample = args.sample.map(|positions| Sample {
        positions,
        seed: args.seed,
    });
    // Proving DTZ proves WDL with it, and exactly, so it is used even from another file.
    let has_dtz = tables.catalog().layers(ending).contains(Layer::Dtz);
    let proving = |layer| match layer {
        Layer::Wdl if has_dtz => Layer::Dtz,
        layer => layer,
    };
    let layers: Layers = file.description().layers().iter().map(proving).collect();
    if layers.is_empty() {
        let why = "nothing can be proved: the file has no layer that this release can read";
        findings.failed.push(why.to_owned());
    }
    for layer in layers.iter() {
        let name = match layer {
            Layer::Dtz => "WDL and DTZ".to_owned(),
            layer => layer.to_string(),
        };
        let lacking = endbase_proof::lacking(tables, ending, layer);
        if !lacking.is_empty() {
            let folder = endbase_folder::writing::folder_of(&file.path);
            let needed = match layer {
                Layer::Dtm => Layers::WDL | Layers::DTM,
                _ => Layers::WDL,
            };
            let make = terminal::GenerateCommand::of([ending])
                .map(|it| it.with_layers(needed))
                .map(|it| format!(", or make them with {}", it.into_folder(Some(folder))));
            findings.failed.push(format!(
                "{name} cannot be proved without {}: name their folder with --dir{}",
                list(lacking),
                make.unwrap_or_default()
            ));
            continue;
        }
        let bar = terminal::progress(format_args!("{ending} {layer}"), 0);
        let proof = endbase_proof::prove(tables, ending, layer, sample, |done, steps| {
            bar.set_length(steps);
            bar.set_position(done);
        })?;
        let positions = counted(proof.positions, "position");
        findings.passed.push(match layer {
            Layer::Wdl => format!("WDL consistent in {positions}, with no DTZ to prove progress"),
            _ => format!("{name} proved in {positions}"),
        });
        if proof.wrong > 0 {
            findings.failed.extend(proof.examples);
            let wrong = proof.wrong;
            findings.failed.push(format!(
                "{name}: values do not follow in {wrong} of {positions}"
            ));
        }
    }
    Ok(())
}
