//! Finding the daemon or a folder of tables.

use std::path::PathBuf;

use endbase::client::{Client, default_data_dir};
use endbase::{Folder, Result, Tablebase};

use super::terminal;

// The flags that say where a command gets its answers.
#[derive(clap::Args, Clone)]
pub struct Source {
    /// Read the tables in this folder, with no daemon. May be given several times
    #[arg(long, conflicts_with = "socket")]
    dir: Vec<PathBuf>,
    /// Ask the daemon on this socket. With neither flag: the daemon if one runs, else the tables
    /// in your data folder
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
}

impl Source {
    pub fn open(&self) -> Result<Box<dyn Tablebase>> {
        if !self.dir.is_empty() {
            return folders(&self.dir);
        }
        let client = self.socket.as_ref().map_or_else(Client::new, Client::at);
        match client.connect() {
            Ok(()) => Ok(Box::new(client)),
            Err(error) if self.socket.is_some() => Err(error),
            Err(error) => {
                // Having no daemon is normal. Having one that cannot be used is worth a word.
                if client.socket().try_exists().unwrap_or(true) {
                    terminal::warn(format_args!("{error}; using your own tables"));
                }
                folders(default_data_dir().filter(|dir| dir.exists()).as_slice())
            }
        }
    }
}

fn folders(roots: &[PathBuf]) -> Result<Box<dyn Tablebase>> {
    Ok(Box::new(Folder::open_all(
        roots,
        Folder::DEFAULT_CACHE_BYTES,
    )?))
}
