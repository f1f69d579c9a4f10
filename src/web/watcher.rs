//! Noticing files that come, change or go while the server reads folders itself, and positions that
//! another program solves.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use endbase_folder::{Identity, list_tables};

use super::Config;
use super::app::App;

const INTERVAL: Duration = Duration::from_secs(2);

pub type Files = HashSet<(PathBuf, Identity)>;

pub fn files(folders: &[PathBuf]) -> Files {
    let found = list_tables(folders).tables.into_iter();
    found
        .map(|it| (it.path, Identity::from(&it.metadata)))
        .collect()
}

/// Returns only if a daemon has the tables, which says itself when they change. `known` is what
/// was there when they were opened.
pub fn watch(app: &App, config: &Config, mut known: Files) {
    while app.tables().folder().is_some() {
        std::thread::sleep(INTERVAL);
        // A file that was away during the opening is not among the changes below.
        let _takes_it_up = endbase_core::Tablebase::endings(&*app.tables());
        let seen = files(&config.folders);
        if !seen.is_subset(&known) {
            let Ok(tables) = (config.open)() else {
                continue;
            };
            log::info!("found new tables");
            app.use_tables(Arc::new(tables));
        } else if seen != known {
            // Kept open, so that a probe names the drive that has gone.
            app.use_tables(app.tables());
        }
        known = seen;
    }
}

pub fn changed_at(folder: &Path) -> Option<SystemTime> {
    folder.metadata().ok()?.modified().ok()
}

/// Never returns. `known` is when the `cache` had last changed before the first reply.
pub fn watch_solved(app: &App, cache: &Path, mut known: Option<SystemTime>) {
    loop {
        std::thread::sleep(INTERVAL);
        let seen = changed_at(cache);
        if std::mem::replace(&mut known, seen) != seen {
            app.forget_replies();
        }
    }
}
