//! The command that makes a missing table, ready to paste.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use endbase_client::{Client, advise};
use endbase_core::probe::MAX_GENERATED_PIECES;
use endbase_core::{Error, ErrorKind, Material};
use endbase_folder::starter;

use super::quoted;
use crate::tables::Source;

const STATUS_TIME: Duration = Duration::from_secs(2);
const COMING: &str = "the daemon is making the tables of 3 and 4 pieces, so try again in a moment";

impl Source {
    /// The first folder that the daemon serves, if there is a daemon.
    fn served_folder(&self) -> Option<PathBuf> {
        let client = self.socket.as_ref().map_or_else(Client::new, Client::at);
        let status = client.with_timeout(STATUS_TIME).status().ok()?;
        let status: serde_json::Value = serde_json::from_str(&status).ok()?;
        Some(status["folders"][0]["path"].as_str()?.into())
    }

    /// Where a new table has to go for this source to find it, unless that is the data folder.
    fn folder(&self) -> Option<&PathBuf> {
        // A list of positions may ask thousands of times.
        static SERVED: OnceLock<Option<PathBuf>> = OnceLock::new();
        let served = || SERVED.get_or_init(|| self.served_folder()).as_ref();
        self.dir.first().or_else(served)
    }

    fn is_coming(&self, ending: Material) -> bool {
        self.folder()
            .is_some_and(|it| starter::is_coming(it, ending))
    }

    /// What `generate` needs to put a table where this source finds it, such as ` --dir /mnt/tb`.
    /// It is empty for the user's data folder.
    pub fn generate_flags(&self) -> String {
        (self.folder()).map_or(String::new(), |folder| format!(" --dir {}", quoted(folder)))
    }

    /// How to make those of `endings` that can be made, as the end of a sentence.
    pub fn cure(&self, endings: &[Material]) -> String {
        let can_be_made = |ending: &&Material| ending.piece_count() <= MAX_GENERATED_PIECES;
        let names: Vec<String> = endings
            .iter()
            .filter(can_be_made)
            .map(Material::to_string)
            .collect();
        match names.is_empty() {
            true => String::new(),
            false if endings.iter().all(|&it| self.is_coming(it)) => format!(": {COMING}"),
            false => format!(
                ": run `endbase generate {}{}`",
                names.join(" "),
                self.generate_flags()
            ),
        }
    }

    /// Adds to `error` the command that makes its table, if one is missing.
    pub fn with_cure(&self, error: Error) -> Error {
        match error.kind() {
            ErrorKind::MissingTable if error.ending().is_some_and(|it| self.is_coming(it)) => {
                error.with_advice(COMING)
            }
            ErrorKind::MissingTable => advise(error, &self.generate_flags()),
            _ => error,
        }
    }
}
