//! `endbase serve` on Windows and macOS.

use std::ffi::OsString;
use std::process::ExitCode;

/// Serve tables to engines over a Unix socket. It needs Linux
#[derive(clap::Args)]
pub struct Args {
    #[arg(hide = true, allow_hyphen_values = true)]
    flags: Vec<OsString>,
}

pub fn run(_: Args) -> anyhow::Result<ExitCode> {
    anyhow::bail!(
        "`serve` needs Linux. Here the other commands read the tables themselves, from your data \
         folder or from --dir"
    )
}
