//! Noticing tables that arrive while the server runs.
//!
//! Tables that go change nothing here: cached replies stay true, and a probe names the drive.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::Config;
use super::app::App;
use crate::probe::list_tables;
use crate::{Layer, Material, Tablebase, Tables};

const INTERVAL: Duration = Duration::from_secs(2);

#[derive(PartialEq, Eq, Hash)]
pub enum Sighting {
    /// With its device, inode, length and time of change.
    File(PathBuf, [u64; 4]),
    /// As the daemon has it.
    Layer(Material, Layer),
}

pub fn files(folders: &[PathBuf]) -> HashSet<Sighting> {
    let sighting = |path: PathBuf| {
        let file = path.metadata().ok()?;
        let identity = [file.dev(), file.ino(), file.len(), file.mtime() as u64];
        Some(Sighting::File(path, identity))
    };
    let found = list_tables(folders).tables.into_iter();
    found.filter_map(|found| sighting(found.path)).collect()
}

pub fn layers(tables: &Tables) -> HashSet<Sighting> {
    let endings = tables.endings().unwrap_or_default().into_iter();
    let sightings = endings.flat_map(|info| {
        let layers = info.layers.iter();
        layers.map(move |layer| Sighting::Layer(info.ending, layer))
    });
    sightings.collect()
}

/// Never returns. `known` is what was there when the tables were opened.
pub fn watch(app: &App, config: &Config, mut known: HashSet<Sighting>) {
    loop {
        std::thread::sleep(INTERVAL);
        let tables = app.tables.load_full();
        let is_direct = tables.folder().is_some();
        let seen = match is_direct {
            true => files(&config.folders),
            false => layers(&tables),
        };
        if !seen.is_subset(&known) {
            if is_direct {
                match (config.open)() {
                    Ok(tables) => app.tables.store(Arc::new(tables)),
                    Err(_) => continue,
                }
            }
            log::info!("found new tables");
            app.forget();
        }
        known = seen;
    }
}
