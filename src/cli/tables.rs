//! The flags that say where a command gets its answers.

mod answers;
mod check_bar;
#[cfg(feature = "generate")]
pub mod solving;

use std::path::PathBuf;

pub use answers::{AnswerSource, Answers};
use endbase_client::{Tables, TablesOptions};
use endbase_core::{Result, Tablebase};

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
    /// Where to keep the seals of the Syzygy files that are read with no daemon. `off` reads them
    /// unchecked, for a file system with checksums of its own [default: $ENDBASE_SEALS, else
    /// endbase/seals in your state folder]
    #[arg(long, value_name = "DIR")]
    seals: Option<PathBuf>,
}

impl Source {
    pub fn open(&self) -> Result<Box<dyn Tablebase>> {
        Ok(Box::new(self.open_with(&Tables::options())?))
    }

    /// `options` with these flags, and a bar for the checks that a probe waits for.
    pub fn adjusted(&self, options: &TablesOptions) -> TablesOptions {
        let options = self
            .seals
            .iter()
            .fold(options.clone(), TablesOptions::seals);
        options.on_check(check_bar::listener(self.socket.clone()))
    }

    pub fn open_with(&self, options: &TablesOptions) -> Result<Tables> {
        let options = self.adjusted(options);
        match &self.socket {
            Some(socket) => options.open_socket(socket),
            None if self.dir.is_empty() => options.open_default(|error| {
                terminal::warn(format_args!("{error}; using your own tables"))
            }),
            None => options.open_folders(&self.dir),
        }
    }
}
