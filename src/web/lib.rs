//! `endbase web`: Lichess's tablebase API, and an explorer for the browser.

mod app;
mod cache;
mod crew;
mod endpoints;
mod explorer;
mod inquiry;
mod job;
mod lanes;
mod lichess;
mod limits;
mod page;
mod reply;
mod routes;
mod server;
mod transfer;
mod visitor;
mod watcher;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use endbase_client::Tables;
use endbase_core::{Error, Material, Position, Result};
use endbase_generate::reach::Settings;
pub use server::serve;

/// What a server needs besides its socket.
pub struct Config {
    /// Opens the tables, at the start and whenever a file appears in `folders`.
    pub open: Box<dyn Fn() -> Result<Tables> + Send>,
    /// Where the tables are, or will be, when there is no daemon.
    pub folders: Vec<PathBuf>,
    /// The names under which it may be reached, besides this machine's own and any address.
    pub host_names: Vec<String>,
    /// For this machine's users.
    pub local_adviser: Arc<dyn Adviser>,
    /// For everyone else. It names no path.
    pub public_adviser: Arc<dyn Adviser>,
    /// With none, only tables answer.
    pub solving: Option<SolvingConfig>,
    /// The memory for finished answers.
    pub cache_bytes: usize,
    /// How long a request waits for the tables' next value.
    pub timeout: Duration,
}

/// How positions that no table has are solved.
#[derive(Clone)]
pub struct SolvingConfig {
    pub settings: Settings,
    /// The page starts work that is likely to take at most this long without asking its user.
    pub quick_seconds: f64,
    /// Whether a proxy may stand before the server. Not every proxy can be told from a user of this
    /// machine, so nobody may then start such work.
    pub is_published: bool,
}

/// Words for the commands that get what the tables lack. They may take a look at a drive.
pub trait Adviser: Send + Sync {
    /// Adds the command that makes the table, if one is missing.
    fn with_cure(&self, error: Error) -> Error;
    /// A sentence on how to add the DTM of `position`, if a table could have it.
    fn dtm_hint(&self, position: &Position) -> Option<String>;
    /// The command that makes `ending`, in backticks and with its estimate.
    fn ending_command(&self, ending: Material) -> Option<String>;
    /// The same for all endings of up to so many pieces.
    fn pieces_command(&self, pieces: usize) -> String;
    /// The bare command that solves `position` where this server finds it.
    fn solve_command(&self, position: &Position) -> Option<String>;
}
