//! `endbase web`: Lichess's tablebase API, and an explorer for the browser.

mod app;
mod cache;
mod crew;
mod endpoints;
mod explorer;
mod inquiry;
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
use endbase_core::{Error, Result};
pub use server::serve;

/// What a server needs besides its socket.
pub struct Config {
    /// Opens the tables, at the start and whenever a file appears in `folders`.
    pub open: Box<dyn Fn() -> Result<Tables> + Send>,
    /// Where the tables are, or will be, when there is no daemon.
    pub folders: Vec<PathBuf>,
    /// The names under which it may be reached, besides this machine's own and any address.
    pub host_names: Vec<String>,
    pub advice: Arc<TableAdvice>,
    /// The memory for finished answers.
    pub cache_bytes: usize,
    /// How long a request waits for the tables' next value.
    pub timeout: Duration,
}

/// How the page tells its user to make a table where this server finds it.
pub struct TableAdvice {
    /// What follows `endbase generate ENDING`.
    pub flags: String,
    /// Adds those flags to the command in an error.
    pub with_cure: Box<dyn Fn(Error) -> Error + Send + Sync>,
}
