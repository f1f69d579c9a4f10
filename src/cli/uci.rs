use std::ffi::OsString;
use std::io;
use std::process::{Command, ExitCode};
use std::time::Duration;

use endbase_client::{Tables, TablesOptions};
use endbase_core::{Error, Result};
use endbase_study::uci::{Proxy, TableSource};

use super::tables::Source;
use super::terminal::RuleFlag;

/// Give any UCI engine perfect endings
///
/// Set this command as the engine in your chess program. In a position that the tables cover it
/// moves at once by the distance to mate, or else holds the engine to the moves that keep the
/// result. Elsewhere, or if the tables are slow or away, the engine plays.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  endbase uci -- /usr/games/stockfish")]
pub struct Args {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    rule: RuleFlag,
    /// The longest wait for the tables before the engine takes over. A short clock shortens it
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 2000)]
    timeout: u32,
    /// The engine and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "ENGINE")]
    engine: Vec<OsString>,
}

impl TableSource for Source {
    fn open(&self, options: &TablesOptions, warn: &mut dyn FnMut(Error)) -> Result<Tables> {
        match self.has_fallback() {
            true => self.adjusted(options).open_default(warn),
            false => self.open_with(options),
        }
    }

    fn has_fallback(&self) -> bool {
        self.socket.is_none() && self.dir.is_empty()
    }

    fn explain(&self, error: Error) -> Error {
        self.with_cure(error)
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let proxy = Proxy {
        source: args.source,
        rule: args.rule.get(),
        timeout: Duration::from_millis(args.timeout.into()),
    };
    let mut engine = Command::new(&args.engine[0]);
    proxy.run(
        engine.args(&args.engine[1..]),
        io::stdin(),
        &mut io::stdout(),
    )?;
    Ok(ExitCode::SUCCESS)
}
