//! `endbase web`.

use std::io::{self, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use endbase_client::{Tables, default_data_dir};
use endbase_core::{Error, Layers, Material, Position};
use endbase_web::{Adviser, SolvingConfig};
use log::LevelFilter;

use super::tables::AnswerSource;
use super::terminal::{self, GenerateCommand};

/// Serve an explorer for the browser, and Lichess's tablebase API
///
/// Nothing is fetched from the network. A program that uses tablebase.lichess.ovh changes only
/// its base URL.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  endbase web
  endbase web --dir /mnt/usb/tables --listen 0.0.0.0:9000
  curl 'http://127.0.0.1:9000/standard?fen=K3r3/8/5k2/Q7/8/8/8/8_w'")]
pub struct Args {
    #[command(flatten)]
    source: AnswerSource,
    /// The address and port. 0.0.0.0:9000 lets in everyone who can reach this machine
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:9000")]
    listen: String,
    /// A further name under which it is reached, such as a proxy's. It always answers to localhost,
    /// this machine's name and any IP address. May be given several times
    #[arg(
        long,
        value_name = "NAME",
        env = "ENDBASE_ALLOW_HOST",
        value_delimiter = ','
    )]
    #[arg(value_parser = host_name)]
    allow_host: Vec<String>,
    /// Memory for finished answers
    #[arg(long, value_name = "SIZE", default_value = "64M", value_parser = terminal::parse_size)]
    cache: u64,
    /// Milliseconds that a request waits for the tables' next value. It may take six times as long
    /// in all
    #[arg(long, value_name = "MS", default_value_t = 10_000)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// off, error, warn, info or debug. Debug names every request
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,
}

fn host_name(text: &str) -> Result<String, &'static str> {
    let fits = |c: char| c.is_ascii_alphanumeric() || "-._:".contains(c);
    match text.trim() {
        name if name.chars().all(fits) => Ok(name.to_owned()),
        _ => Err("give only the name, such as chess.example.org"),
    }
}

/// With no source, the commands name no path.
struct Advice(Option<AnswerSource>);

impl Advice {
    fn folder(&self) -> Option<&Path> {
        self.0.as_ref()?.source.folder()
    }
}

impl Adviser for Advice {
    fn with_cure(&self, error: Error) -> Error {
        match &self.0 {
            Some(flags) => flags.source.with_cure(error),
            None => terminal::with_command(error, None),
        }
    }

    fn dtm_hint(&self, position: &Position) -> Option<String> {
        terminal::dtm_hint(position, self.folder())
    }

    fn ending_command(&self, ending: Material) -> Option<String> {
        let command = GenerateCommand::of([ending])?;
        Some(command.into_folder(self.folder()).to_string())
    }

    fn pieces_command(&self, pieces: usize) -> String {
        let command = GenerateCommand::of_pieces(pieces);
        command.into_folder(self.folder()).to_string()
    }

    fn solve_command(&self, position: &Position) -> Option<String> {
        let AnswerSource { source, solving } = self.0.as_ref()?;
        Some((solving.cache).solve_command(source, position, Layers::ALL))
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    endbase_logging::start_logging(args.log_level)?;
    let listener = TcpListener::bind(&args.listen).with_context(|| {
        let address = &args.listen;
        format!("cannot listen on {address} (--listen takes an address and port, such as 127.0.0.1:9001)")
    })?;
    let AnswerSource { source, solving } = args.source.clone();
    let timeout = Duration::from_millis(args.timeout.into());
    // Asking the daemon for its folder must not hold up a request.
    source.folder();
    let config = endbase_web::Config {
        folders: match source.dir.is_empty() {
            true => default_data_dir().into_iter().collect(),
            false => source.dir.clone(),
        },
        solving: solving.cache.settings().map(|settings| SolvingConfig {
            settings,
            quick_seconds: solving.auto_solve,
            is_published: args.allow_host.iter().any(|name| !name.is_empty()),
        }),
        host_names: [args.allow_host, vec![args.listen]].concat(),
        local_adviser: Arc::new(Advice(Some(args.source))),
        public_adviser: Arc::new(Advice(None)),
        open: Box::new(move || source.open_with(&Tables::options().timeout(timeout))),
        cache_bytes: args.cache.try_into().unwrap_or(usize::MAX),
        timeout,
    };
    let announce = |address| drop(writeln!(io::stdout(), "Open http://{address}/"));
    endbase_web::serve(listener, config, announce).map_err(|error| anyhow!(error))?;
    Ok(ExitCode::SUCCESS)
}
