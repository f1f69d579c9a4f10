//! `endbase seal`.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use endbase_folder::manifest::keep_indexed;
use endbase_folder::writing::{Workshop, folder_of};
use endbase_folder::{SealHome, Sealed, Sealing, has_syzygy_name, list_tables, seal_name};
use indicatif::ProgressBar;

use super::terminal::{self, bytes, counted, list};

/// Check Syzygy files ahead of time, and write their seals beside them
///
/// Whatever reads a Syzygy file checks it before its first value, and keeps the seal for itself. This
/// does it for a whole set, and for every user and machine that the drive meets. A seal has a
/// thousandth of the file's size, and a name such as KQvKR.rtbw.seal. Your files are only read. Run the
/// command again to resume.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  endbase seal /mnt/usb/syzygy
  endbase seal /mnt/read-only --out seals && endbase serve --dir /mnt/read-only --dir seals")]
pub struct Args {
    /// Folders of .rtbw and .rtbz files, or such files
    #[arg(required = true, value_name = "DIR")]
    paths: Vec<PathBuf>,
    /// Write the seals to this folder, and not beside the files. Serve it together with them. Without
    /// it, the seals of a folder that cannot be written go to your state folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut listing = list_tables(&args.paths);
    let mut failures = listing.unreadable.len();
    for skipped in &listing.unreadable {
        terminal::warn(skipped.error.clone().at_path(&skipped.path));
    }
    listing.tables.retain(|found| has_syzygy_name(&found.path));
    let (total, paths) = (
        failures + listing.tables.len(),
        args.paths.iter().map(|it| it.display()),
    );
    ensure!(
        !listing.tables.is_empty(),
        "no .rtbw or .rtbz file in {}",
        list(paths)
    );
    let all_bytes = listing
        .tables
        .iter()
        .map(|found| found.metadata.len())
        .sum();
    let bar = terminal::progress(format_args!("Sealing {}", bytes(all_bytes)), all_bytes);
    let (mut sealed, mut done, mut checksums) = (0, 0, HashMap::new());
    for found in &listing.tables {
        let outcome = seal(&args, &found.path, &mut checksums, &bar)?;
        if outcome.is_ok()
            && args.out.is_none()
            && let Err(error) = keep_indexed(&found.path)
        {
            bar.suspend(|| terminal::warn(error.at("the folder's index lacks a file")));
        }
        match outcome {
            Ok(Sealed::Already) => {}
            Ok(Sealed::Now { resumed_bytes }) => {
                let resumed = match resumed_bytes {
                    0 => String::new(),
                    kept => format!(", resumed after {}", bytes(kept)),
                };
                // The work goes on when nobody reads about it.
                let _ = bar.suspend(|| {
                    writeln!(io::stdout(), "{}: sealed{resumed}", found.path.display())
                });
                sealed += 1;
            }
            Err(error) => {
                bar.suspend(|| terminal::warn(error));
                failures += 1;
            }
        }
        done += found.metadata.len();
        bar.set_position(done);
    }
    bar.finish_and_clear();
    let mut out = io::stdout().lock();
    let already = total - failures - sealed;
    writeln!(
        out,
        "Sealed {}, and found {already} sealed already.",
        counted(sealed as u64, "file")
    )?;
    if let Some(folder) = &args.out {
        writeln!(
            out,
            "The seals count wherever {} is among the folders of tables.",
            folder.display()
        )?;
    }
    ensure!(
        failures == 0,
        "{failures} of {} could not be sealed",
        counted(total as u64, "file")
    );
    Ok(ExitCode::SUCCESS)
}

/// The outer error ends the run, and the inner one is this file's alone.
fn seal(
    args: &Args,
    path: &Path,
    checksums: &mut HashMap<PathBuf, [u8; 16]>,
    bar: &ProgressBar,
) -> anyhow::Result<endbase_core::Result<Sealed>> {
    let sealing = match Sealing::open(path) {
        Ok(sealing) => sealing,
        Err(error) => return Ok(Err(error.at_path(path))),
    };
    let beside = Path::new(".").join(path).with_file_name("");
    let folder = args.out.as_ref().unwrap_or(&beside);
    let seal = folder.join(seal_name(path.file_name().unwrap_or_default()));
    let checksum = sealing.file().checksum;
    ensure!(
        *checksums.entry(seal.clone()).or_insert(checksum) == checksum,
        "{} differs from an earlier file of its name: seal their folders with an --out each",
        path.display()
    );
    if sealing.is_sealed_by(&seal) {
        return Ok(Ok(Sealed::Already));
    }
    let ending = sealing.file().table.ending;
    let waiting =
        || bar.suspend(|| terminal::warn(format_args!("{ending}: waiting for another writer")));
    let enter = |seal: PathBuf| {
        Workshop::enter(folder_of(&seal), None, ending, waiting).map(|it| (seal, it))
    };
    let own = || {
        SealHome::default()
            .path_for(sealing.file())
            .filter(|_| args.out.is_none())
    };
    let entered = enter(seal).or_else(|error| own().and_then(|it| enter(it).ok()).ok_or(error));
    let (seal, workshop) = entered.with_context(|| {
        format!(
            "cannot write to {}; --out names another folder for the seals",
            folder.display()
        )
    })?;
    Ok(sealing.seal(&seal, &workshop, |bytes| bar.inc(bytes)))
}
