//! The tables behind a path, which may name a socket or folders, now or later.

use std::ffi::OsStr;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};
use std::thread;
use std::time::Duration;

use arc_swap::ArcSwapOption;
use endbase::client::Client;
use endbase::{
    Error, ErrorKind, Folder, Layer, Layers, Position, RankedMove, Result, Tablebase, Value, Wdl,
};

/// How often a path with nothing behind it is looked at again.
const WATCH_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Tables {
    daemon: OnceLock<Client>,
    folder: ArcSwapOption<Folder>,
}

/// The paths of a list, and which of them have had tables so far.
struct Search {
    paths: Vec<PathBuf>,
    found: Vec<bool>,
    timeout: Duration,
}

fn is_socket(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|metadata| metadata.file_type().is_socket())
}

/// Fails unless `path` holds a table.
fn check_folder(path: &Path) -> Result<()> {
    let folder = Folder::open_all(&[path], 0)?;
    if !folder.endings()?.is_empty() {
        return Ok(());
    }
    Err(match folder.skipped().first() {
        Some(skipped) => skipped.error.clone().at(skipped.path.display()),
        None => Error::new(ErrorKind::MissingTable, "no .ebt files").at(path.display()),
    })
}

impl Search {
    /// A colon separates paths, as in Fathom, unless the whole list is a path that exists.
    fn new(list: &OsStr, timeout: Duration) -> Self {
        let mut paths = match Path::new(list).exists() {
            true => vec![list.into()],
            false => std::env::split_paths(list).collect::<Vec<_>>(),
        };
        paths.retain(|path| !path.as_os_str().is_empty());
        let found = vec![false; paths.len()];
        Self {
            paths,
            found,
            timeout,
        }
    }

    fn is_over(&self, tables: &Tables) -> bool {
        tables.daemon.get().is_some() || !self.found.contains(&false)
    }

    /// Gives `tables` what has arrived, and says why the first path that has nothing has not.
    fn look(&mut self, tables: &Tables) -> Result<()> {
        if let Some(socket) = self.paths.iter().find(|path| is_socket(path)) {
            let client = || Client::at(socket).with_timeout(self.timeout);
            return tables.daemon.get_or_init(client).connect();
        }
        let (mut found, mut outcome) = (self.found.clone(), Ok(()));
        for (path, found) in self.paths.iter().zip(&mut found).filter(|pair| !*pair.1) {
            let checked = check_folder(path);
            *found = checked.is_ok();
            outcome = outcome.and(checked);
        }
        if found != self.found {
            let roots = self.paths.iter().zip(&found).filter(|pair| *pair.1);
            let roots: Vec<_> = roots.map(|pair| pair.0).collect();
            let folder = Folder::open_all(&roots, Folder::DEFAULT_CACHE_BYTES)?;
            tables.folder.store(Some(Arc::new(folder)));
            self.found = found;
        }
        outcome
    }

    fn watch(mut self, tables: &Weak<Tables>) {
        loop {
            thread::sleep(WATCH_INTERVAL);
            match tables.upgrade() {
                // The first look has reported the reason already.
                Some(tables) if !self.is_over(&tables) => _ = self.look(&tables),
                _ => return,
            }
        }
    }
}

impl Tables {
    /// The daemon at the default socket, and whether it answers now.
    pub fn of_default_daemon(timeout: Duration) -> (Arc<Self>, Result<()>) {
        let tables = Self::default();
        let client = || Client::new().with_timeout(timeout);
        let connected = tables.daemon.get_or_init(client).connect();
        (Arc::new(tables), connected)
    }

    /// The tables at a list of paths, and whether all are there now. A thread waits for the rest.
    ///
    /// `timeout` bounds connecting and [`Tables::wdl`].
    pub fn at(list: &OsStr, timeout: Duration) -> (Arc<Self>, Result<()>) {
        let tables = Arc::new(Self::default());
        let mut search = Search::new(list, timeout);
        let mut outcome = search.look(&tables);
        if !search.is_over(&tables) {
            let weak = Arc::downgrade(&tables);
            let watcher = thread::Builder::new().name("endbase-watch".into());
            if let Err(error) = watcher.spawn(move || search.watch(&weak)) {
                outcome = Err(Error::from(error).at("cannot start a thread"));
            }
        }
        (tables, outcome)
    }

    pub fn is_daemon(&self) -> bool {
        self.daemon.get().is_some()
    }

    #[inline]
    fn ask<T>(
        &self,
        daemon: impl FnOnce(&Client) -> Result<T>,
        folder: impl FnOnce(&Folder) -> Result<T>,
    ) -> Result<T> {
        if let Some(client) = self.daemon.get() {
            return daemon(client);
        }
        match &*self.folder.load() {
            Some(opened) => folder(opened),
            None => Err(Error::new(
                ErrorKind::StorageUnavailable,
                "the path has no socket and no tables yet",
            )),
        }
    }

    #[inline]
    pub fn wdl(&self, position: &Position) -> Result<Wdl> {
        self.ask(
            |client| client.probe_wdl(position),
            |folder| folder.probe_wdl(position),
        )
    }

    /// Only the daemon can fetch a page behind the caller. A folder reads it on the spot.
    #[inline]
    pub fn try_wdl(&self, position: &Position) -> Result<Wdl> {
        self.ask(
            |client| client.try_probe_wdl(position),
            |folder| folder.probe_wdl(position),
        )
    }

    pub fn probe(&self, position: &Position, layers: Layers, timeout: Duration) -> Result<Value> {
        self.ask(
            |client| client.probe_within(position, layers, timeout),
            |folder| folder.probe(position, layers),
        )
    }

    pub fn moves(
        &self,
        position: &Position,
        layers: Layers,
        timeout: Duration,
    ) -> Result<Vec<RankedMove>> {
        self.ask(
            |client| client.moves_within(position, layers, timeout),
            |folder| folder.moves(position, layers),
        )
    }

    pub fn endings(&self) -> Result<Vec<endbase::EndingInfo>> {
        self.ask(Client::endings, Folder::endings)
    }

    /// The pieces of the largest ending with WDL at this moment. It never waits.
    pub fn max_pieces(&self) -> usize {
        let largest = |folder: &Folder| {
            let endings = folder.endings()?.into_iter();
            let usable = endings.filter(|info| info.layers.contains(Layer::Wdl));
            let pieces = usable.map(|info| info.ending.piece_count());
            Ok(pieces.max().unwrap_or(0))
        };
        self.ask(|client| Ok(client.max_pieces()), largest)
            .unwrap_or(0)
    }
}
