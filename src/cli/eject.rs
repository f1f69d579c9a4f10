//! `endbase eject`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use super::status::Socket;

/// Have the daemon let go of its files, so that their drive can be unmounted
///
/// The daemon keeps running, and serves the drive again when it has left and come back.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sudo endbase eject /mnt/usb && sudo umount /mnt/usb\n  endbase eject --undo"
)]
pub struct Args {
    /// Only the folders on this drive [default: all folders]
    dir: Option<PathBuf>,
    /// Serve all folders again, and look for new tables
    #[arg(long, conflicts_with = "dir")]
    undo: bool,
    #[command(flatten)]
    daemon: Socket,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let client = args.daemon.client();
    match args.dir {
        _ if args.undo => client.rescan()?,
        Some(dir) => client.eject_folder(dir)?,
        None => client.eject()?,
    }
    let outcome = match args.undo {
        true => "The daemon serves all its folders again.",
        false => "The daemon has let go of the files. The drive can be unmounted.",
    };
    writeln!(io::stdout(), "{outcome}")?;
    Ok(ExitCode::SUCCESS)
}
