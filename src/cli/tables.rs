//! The flags that say where a command gets its answers.

use std::path::PathBuf;

use endbase::{Folder, Result, Tablebase, Tables, TablesOptions};

use super::terminal;

#[derive(clap::Args, Clone)]
pub struct Source {
    /// Read the tables in this folder, with no daemon. May be given several times
    #[arg(long, conflicts_with = "socket")]
    pub dir: Vec<PathBuf>,
    /// Ask the daemon on this socket. With neither flag: the daemon if one runs, else the tables
    /// in your data folder
    #[arg(long, value_name = "PATH")]
    pub socket: Option<PathBuf>,
}

impl Source {
    pub fn open(&self) -> Result<Box<dyn Tablebase>> {
        Ok(Box::new(self.open_with(&Tables::options())?))
    }

    pub fn open_with(&self, options: &TablesOptions) -> Result<Tables> {
        match &self.socket {
            Some(socket) => options.open_socket(socket),
            None if self.dir.is_empty() => options.open_default(|error| {
                terminal::warn(format_args!("{error}; using your own tables"))
            }),
            None => Folder::open_all(&self.dir, Folder::DEFAULT_CACHE_BYTES).map(Tables::from),
        }
    }
}
