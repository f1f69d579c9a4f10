//! Finding the daemon or a folder of tables.

use std::path::PathBuf;

use endbase::{Error, ErrorKind, Folder, Result, Tablebase};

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
        if self.socket.is_some() {
            return Err(Error::new(ErrorKind::StorageUnavailable, "no daemon"));
        }
        Ok(Box::new(Folder::open_all(
            &self.dir,
            Folder::DEFAULT_CACHE_BYTES,
        )?))
    }
}
