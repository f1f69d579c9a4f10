//! The flags that say where solved positions are kept, and what is solved unasked.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use endbase_client::Tables;
use endbase_core::{Layers, Position};
use endbase_generate::reach::{OnDemand, Settings};

use super::Source;
use crate::terminal::{parse_size, quoted};

#[derive(clap::Args, Clone)]
pub struct CacheFlags {
    /// Where solved positions are kept. With `off`, only tables answer [default: $ENDBASE_SOLVED,
    /// else endbase/solved in your cache folder]
    #[arg(long, value_name = "DIR")]
    solved: Option<PathBuf>,
    /// The most that they may take there [default: 20G]
    #[arg(long, value_name = "SIZE", env = "ENDBASE_SOLVED_SIZE", value_parser = parse_size)]
    solved_size: Option<u64>,
}

#[derive(clap::Args, Clone)]
pub struct SolvingFlags {
    #[command(flatten)]
    pub cache: CacheFlags,
    /// Solve unasked a position that no table answers, if that is likely to take at most this long
    #[arg(
        long,
        value_name = "SECONDS",
        env = "ENDBASE_AUTO_SOLVE",
        default_value = "2"
    )]
    #[arg(value_parser = seconds)]
    pub auto_solve: f64,
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = text.trim().parse::<f64>().ok();
    (seconds.filter(|it| it.is_finite() && *it >= 0.0)).ok_or("write a number, such as 0.5 or 10")
}

impl CacheFlags {
    /// `None` if it is off, or if the user has no cache folder.
    pub fn settings(&self) -> Option<Settings> {
        let named = self.solved.as_ref().map(Settings::at);
        let mut settings = named.or_else(Settings::usual)?;
        settings.cache_bytes = self.solved_size.unwrap_or(settings.cache_bytes);
        (settings.cache != Path::new("off")).then_some(settings)
    }

    /// `tables` with what was solved, and with what can be solved in so many `seconds`.
    pub fn open(&self, tables: &Tables, seconds: f64) -> Option<OnDemand> {
        Some(on_demand(tables, self.settings()?, seconds))
    }

    /// The command that solves `position` where `source` and these flags find it.
    pub fn solve_command(&self, source: &Source, position: &Position, layers: Layers) -> String {
        let fen = quoted(position.to_string().as_ref());
        let mut command = format!("endbase solve {fen}");
        if layers != Layers::ALL {
            command += &format!(" --layers {layers}");
        }
        let folders = source.dir.iter().map(|folder| ("dir", folder));
        let others = [
            ("socket", &source.socket),
            ("seals", &source.seals),
            ("solved", &self.solved),
        ];
        let given = (others.into_iter()).filter_map(|(flag, path)| Some((flag, path.as_ref()?)));
        for (flag, path) in folders.chain(given) {
            command += &format!(" --{flag} {}", quoted(path));
        }
        command.extend(
            self.solved_size
                .map(|size| format!(" --solved-size {size}")),
        );
        command
    }
}

pub fn on_demand(tables: &Tables, settings: Settings, seconds: f64) -> OnDemand {
    OnDemand::new(Arc::new(tables.clone()), tables.folder(), settings, seconds)
}
