//! `endbase serve`.

mod settings;
mod values;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use endbase_core::EndingInfo;
use endbase_daemon::Config;
use endbase_folder::starter;
use settings::Settings;

use super::terminal::quoted;

/// Serve tables to engines and other programs over a Unix socket
///
/// With no --dir and no --config it serves your data folder, and meanwhile makes the tables of 3
/// and 4 pieces that it lacks. SIGTERM stops it. SIGHUP reloads the configuration and rescans.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  endbase serve\n  endbase serve --dir /mnt/usb/tables --cache 2G --pin KRPvKR:wdl"
)]
pub struct Args {
    /// A TOML file whose keys are the flags below, such as `cache = "1G"`. A flag overrides its key
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

impl Args {
    fn resolve(&self) -> anyhow::Result<Config> {
        let mut settings = self.settings.clone();
        if let Some(path) = &self.config {
            settings = settings.or(Settings::read(path).context(path.display().to_string())?);
        }
        settings.into_config()
    }
}

pub fn run(mut args: Args) -> anyhow::Result<ExitCode> {
    let uses_data_folder = args.config.is_none() && args.settings.dir.is_empty();
    if uses_data_folder {
        let folder = endbase_client::default_data_dir();
        args.settings.dir = vec![folder.context("there is no home folder: name one with --dir")?];
    }
    let config = args.resolve()?;
    endbase_logging::start_logging(config.log_level)?;
    let folder = config.dirs.first().filter(|_| uses_data_folder).cloned();
    let starter = match folder.filter(|_| cfg!(feature = "generate")) {
        Some(folder) => {
            std::fs::create_dir_all(&folder).context(folder.display().to_string())?;
            // A folder that cannot be written to is still served.
            Some((starter::announce(&folder).ok(), folder))
        }
        None => None,
    };
    let reload = || args.resolve().map_err(|error| format!("{error:#}"));
    endbase_daemon::serve(config, reload, |socket, endings| match starter {
        #[cfg(feature = "generate")]
        Some((announcement, folder)) => {
            let socket = socket.to_owned();
            std::thread::spawn(move || {
                let completed = complete_starter_set(&folder, &socket);
                drop(announcement);
                match completed {
                    Ok(endings) => suggest_probe(&socket, &endings),
                    Err(error) => log::error!("{}: {error:#}", folder.display()),
                }
            });
        }
        _ if args.config.is_none() => suggest_probe(socket, endings),
        _ => {}
    })?;
    Ok(ExitCode::SUCCESS)
}

/// Has the daemon at `socket` serve each ending as soon as it is made, and returns all its endings.
#[cfg(feature = "generate")]
fn complete_starter_set(folder: &Path, socket: &Path) -> anyhow::Result<Vec<EndingInfo>> {
    use endbase_core::Tablebase;

    let daemon = endbase_client::Client::at(socket).without_shared_cache();
    let lacking = starter::lacking(folder)?;
    if !lacking.is_empty() {
        log::info!(
            "making the tables of 3 and 4 pieces in {}",
            folder.display()
        );
        super::generate::quickly(lacking, folder, &|| drop(daemon.rescan()))?;
    }
    Ok(daemon.endings()?)
}

/// Prints a command that works with these tables.
fn suggest_probe(socket: &Path, endings: &[EndingInfo]) {
    let examples = [
        ("KQvKR", "K3r3/8/5k2/Q7/8/8/8/8 w"),
        ("KRvK", "8/8/8/4k3/8/8/8/R3K3 w"),
        ("KQvK", "8/8/8/4k3/8/8/8/3QK3 w"),
    ];
    let is_served = |name: &str| endings.iter().any(|info| info.ending.to_string() == name);
    let Some((_, fen)) = examples.iter().find(|(name, _)| is_served(name)) else {
        return;
    };
    // Under `cargo run` the program is not on the PATH.
    let program = match std::env::args_os().next().map(PathBuf::from) {
        Some(path) if path != Path::new("endbase") => {
            quoted(&std::env::current_exe().unwrap_or(path))
        }
        _ => "endbase".to_owned(),
    };
    let is_found =
        socket == endbase_client::user_socket() && std::env::var_os("ENDBASE_SOCKET").is_none();
    let flag = match is_found {
        true => String::new(),
        false => format!(" --socket {}", quoted(socket)),
    };
    let command = format!("{program} probe{flag} \"{fen}\"");
    // Nobody may be reading, and the daemon must not wait for that.
    let print = move || writeln!(io::stdout(), "Try this in another terminal:\n  {command}");
    let _ = std::thread::Builder::new().spawn(print);
}
