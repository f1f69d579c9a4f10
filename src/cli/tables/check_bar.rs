//! The bar that shows while a probe waits for a Syzygy file's check.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use endbase_client::Client;
use endbase_folder::{CheckEvent, CheckProgress};
use endbase_logging::printable;
use indicatif::ProgressBar;

use crate::terminal;

/// The file that the daemon is at.
fn daemons_progress(socket: Option<&Path>) -> Option<CheckProgress> {
    let status = socket.map_or_else(Client::new, Client::at).status().ok()?;
    let status: serde_json::Value = serde_json::from_str(&status).ok()?;
    let file = &status["syzygy"]["checking"][0];
    Some(CheckProgress {
        path: file["path"].as_str()?.into(),
        done_bytes: file["done_bytes"].as_u64()?,
        file_bytes: file["bytes"].as_u64()?,
    })
}

pub fn listener(socket: Option<PathBuf>) -> impl Fn(CheckEvent) + Send + Sync {
    let shown = Mutex::new(None::<ProgressBar>);
    move |event| {
        let progress = match event {
            CheckEvent::Waiting(progress) => Some(progress),
            CheckEvent::WaitingForDaemon if io::stderr().is_terminal() => {
                daemons_progress(socket.as_deref())
            }
            _ => None,
        };
        let mut shown = shown.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(progress) = progress else {
            return *shown = None;
        };
        let name = progress.path.file_name().unwrap_or_default();
        let label = format!("Checking {}", printable(&name.to_string_lossy()));
        let bar = shown.get_or_insert_with(|| terminal::progress(&label, 0));
        bar.set_message(label);
        bar.set_length(progress.file_bytes);
        bar.set_position(progress.done_bytes);
    }
}
