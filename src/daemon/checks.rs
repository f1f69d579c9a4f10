//! Waiting for a Syzygy file's check, and what the operator is told of the checks.

use std::time::Instant;

use endbase_core::{Error, ErrorKind, Result};
use endbase_folder::{CheckProgress, CheckWait, SealHome};
use serde_json::{Value, json};

use super::Daemon;
use super::loader::{GLANCE, Patience, hanging};
use super::served::ServedFile;
use super::snapshot::Snapshot;

fn describe(progress: CheckProgress) -> Value {
    json!({
        "path": progress.path.to_string_lossy(),
        "done_bytes": progress.done_bytes,
        "bytes": progress.file_bytes,
    })
}

fn unfinished(table: &ServedFile) -> Error {
    let progress = table.opened.progress();
    let percent = progress.map_or(0, |it| 100 * it.done_bytes / it.file_bytes);
    let message = format!("it is being checked before its first use ({percent}% so far)");
    Error::new(ErrorKind::NotYet, message)
}

impl Daemon {
    /// Waits until `table` has its seal. `NotYet` says that the time is up, and the check advances.
    pub(super) fn await_check(&self, table: &ServedFile, patience: Patience) -> Result<()> {
        if !table.opened.is_unsealed() {
            return Ok(());
        }
        let left = patience.deadline.saturating_duration_since(Instant::now());
        let wait = match patience.pulse {
            Some(_) => CheckWait::for_engine(left),
            None => CheckWait::Whole,
        };
        let brief_end = wait.deadline().map(|end| end.min(patience.deadline));
        loop {
            let glance = patience.deadline.min(Instant::now() + GLANCE);
            let checked = match brief_end {
                Some(end) => table.opened.want_briefly(glance.min(end)),
                None => table.opened.want_by(glance),
            };
            let is_over = Instant::now() < glance || Instant::now() >= patience.deadline;
            let error = match checked {
                Ok(()) => return Ok(()),
                // The snapshot names it among the problems.
                Err(error) if error.kind() == ErrorKind::CorruptTable => {
                    self.metrics.count_fault(&error);
                    error.at_path(&table.path)
                }
                Err(error) if error.kind() != ErrorKind::NotYet => {
                    table.fault(error, &self.metrics)
                }
                _ if table.opened.check_silence() > self.config.read_timeout => {
                    table.fault(hanging(), &self.metrics)
                }
                _ if is_over => unfinished(table).at_path(&table.path),
                _ => {
                    patience.pulse.inspect(|pulse| pulse());
                    continue;
                }
            };
            return Err(error);
        }
    }

    /// `syzygy` in the status.
    pub(super) fn syzygy_status(&self, snapshot: &Snapshot) -> Value {
        let files = || (snapshot.tables.values().map(|it| &it.opened)).filter(|it| it.is_syzygy());
        let pending = files().filter(|it| it.is_unsealed() && it.refusal().is_none());
        let left = pending.filter_map(|it| it.progress());
        json!({
            "files": files().count(),
            "unsealed": files().filter(|it| it.is_unsealed()).count(),
            "refused": files().filter_map(|it| it.refusal()).count(),
            "bytes_to_check": left.map(|it| it.file_bytes - it.done_bytes).sum::<u64>(),
            "checking": self.checker.under_way().into_iter().map(describe).collect::<Value>(),
            "seals": match self.checker.home() {
                SealHome::Folder(folder) => folder.to_string_lossy(),
                SealHome::Memory => "memory".into(),
                SealHome::Off => "off".into(),
            },
        })
    }
}
