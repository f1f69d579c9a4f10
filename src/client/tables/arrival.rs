//! Finding out what is behind each path of a list, now or later.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use endbase_core::{Error, ErrorKind, Result, Tablebase};
use endbase_folder::Folder;

use super::Sources;
use crate::system::{HAS_DAEMON, is_socket, needs_linux};

/// How often a path with nothing behind it is looked at again.
const WATCH_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Behind {
    Nothing,
    Socket,
    Tables,
}

struct Awaited {
    paths: Vec<(PathBuf, Behind)>,
}

/// Gives `sources` what is there, and starts a thread that waits for the rest.
pub(super) fn await_paths(list: &OsStr, sources: &Arc<Sources>) -> Result<()> {
    // Paths are separated as in Fathom, unless the whole list is a path that exists.
    let mut paths = match Path::new(list).exists() {
        true => vec![list.into()],
        false => std::env::split_paths(list).collect::<Vec<_>>(),
    };
    paths.retain(|path| !path.as_os_str().is_empty());
    let mut awaited = Awaited {
        paths: paths.into_iter().map(|it| (it, Behind::Nothing)).collect(),
    };
    let present = awaited.look(sources);
    if !awaited.is_over() {
        let sources = Arc::downgrade(sources);
        let watcher = thread::Builder::new().name("endbase-watch".into());
        let started = watcher.spawn(move || awaited.watch(&sources));
        started.map_err(|error| Error::from(error).at("cannot start a thread"))?;
    }
    present
}

/// Fails unless `path` holds a table.
fn check_folder(path: &Path) -> Result<()> {
    let folder = Folder::open_all(&[path], 0)?;
    if !folder.endings()?.is_empty() {
        return Ok(());
    }
    Err(match folder.skipped().first() {
        Some(skipped) => skipped.error.clone().at_path(&skipped.path),
        None => Error::new(ErrorKind::MissingTable, "no table files").at_path(path),
    })
}

impl Awaited {
    fn is_over(&self) -> bool {
        self.paths.iter().all(|path| path.1 != Behind::Nothing)
    }

    /// Gives `sources` what has arrived, and says why the first path that has nothing has not.
    fn look(&mut self, sources: &Sources) -> Result<()> {
        let (mut present, mut has_new_tables) = (Ok(()), false);
        for (path, behind) in self.paths.iter_mut().filter(|it| it.1 == Behind::Nothing) {
            let found = if !is_socket(path) {
                check_folder(path).map(|()| (*behind, has_new_tables) = (Behind::Tables, true))
            } else if !HAS_DAEMON {
                *behind = Behind::Socket;
                Err(needs_linux().at_path(path))
            } else {
                *behind = Behind::Socket;
                let client = (sources.daemon).get_or_init(|| sources.options.client(Some(path)));
                match client.socket() == *path {
                    true => client.connect(),
                    false => Err(Error::unavailable("only the first socket is used").at_path(path)),
                }
            };
            present = present.and(found);
        }
        if has_new_tables {
            let roots = self.paths.iter().filter(|it| it.1 == Behind::Tables);
            let roots: Vec<_> = roots.map(|it| &it.0).collect();
            let folder = sources.options.folder(&roots)?;
            sources.folder.store(Some(Arc::new(folder)));
        }
        present
    }

    fn watch(mut self, sources: &Weak<Sources>) {
        while !self.is_over() {
            thread::sleep(WATCH_INTERVAL);
            match sources.upgrade() {
                // The first look has reported the reason already.
                Some(sources) => _ = self.look(&sources),
                None => return,
            }
        }
    }
}
