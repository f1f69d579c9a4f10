//! The command that makes a missing table, ready to paste.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use endbase_client::{Client, advise};
use endbase_core::{Error, ErrorKind, Layers, Material, Position};
use endbase_folder::starter;

use super::GenerateCommand;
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
    pub fn folder(&self) -> Option<&Path> {
        // A list of positions may ask thousands of times.
        static SERVED: OnceLock<Option<PathBuf>> = OnceLock::new();
        let served = || SERVED.get_or_init(|| self.served_folder()).as_ref();
        self.dir.first().or_else(served).map(PathBuf::as_path)
    }

    fn is_coming(&self, ending: Material) -> bool {
        self.folder()
            .is_some_and(|it| starter::is_coming(it, ending))
    }

    /// The command that makes `endings` where this source finds them, if any can be made.
    pub fn command(&self, endings: &[Material]) -> Option<GenerateCommand<'_>> {
        Some(GenerateCommand::of(endings.iter().copied())?.into_folder(self.folder()))
    }

    /// How to make those of `endings` that can be made, as the end of a sentence.
    pub fn cure(&self, endings: &[Material]) -> String {
        match self.command(endings) {
            None => String::new(),
            Some(_) if endings.iter().all(|&it| self.is_coming(it)) => format!(": {COMING}"),
            Some(command) => format!(": run {command}"),
        }
    }

    /// Adds to `error` the command that makes its table, if one is missing.
    pub fn with_cure(&self, error: Error) -> Error {
        match error.kind() {
            ErrorKind::MissingTable if error.ending().is_some_and(|it| self.is_coming(it)) => {
                error.with_advice(COMING)
            }
            ErrorKind::MissingTable => with_command(error, self.folder()),
            _ => error,
        }
    }
}

/// Adds to `error` the command that makes its table in `folder`, if one is missing.
pub fn with_command(error: Error, folder: Option<&Path>) -> Error {
    let ending = (error.ending()).filter(|_| error.kind() == ErrorKind::MissingTable);
    match GenerateCommand::of(ending) {
        Some(command) => error.with_advice(format!("make it with {}", command.into_folder(folder))),
        None => advise(error, ""),
    }
}

/// How to add the DTM of `position` to `folder`, if a table could have it.
pub fn dtm_hint(position: &Position, folder: Option<&Path>) -> Option<String> {
    let ending = (position.castling().is_empty()).then(|| position.material().ending());
    let command = GenerateCommand::of(ending)?.with_layers(Layers::DTM);
    Some(format!(
        "These tables have no distance to mate: add it with {}.",
        command.into_folder(folder)
    ))
}
