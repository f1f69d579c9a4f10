//! The one opener for a socket, folders or both.

mod arrival;
mod joined;

use std::ffi::OsStr;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use arc_swap::ArcSwapOption;

use crate::client::{Client, Presence, Report, default_data_dir};
use crate::{
    EndingInfo, Error, Folder, Layers, Material, Position, RankedMove, Result, Statistics,
    Tablebase, Value, Wdl,
};
use joined::Joined;

/// The tables that a user's setting names: the daemon, folders, or both.
///
/// Where there are both, the daemon is asked first, and the folders supply what it lacks.
///
/// ```no_run
/// use endbase::{Tablebase, Tables};
///
/// let tables = Tables::options().open("/run/endbase/endbase.sock:/mnt/syzygy")?;
/// println!("{:?}", tables.probe_wdl(&"K3r3/8/5k2/Q7/8/8/8/8 w".parse()?)?);
/// # Ok::<(), endbase::Error>(())
/// ```
#[derive(Clone)]
pub struct Tables(Arc<Sources>);

#[derive(Default)]
struct Sources {
    daemon: OnceLock<Client>,
    folder: ArcSwapOption<Folder>,
}

/// How to open [`Tables`].
#[derive(Clone)]
pub struct TablesOptions {
    timeout: Duration,
    report: Option<Report>,
}

impl TablesOptions {
    /// Bounds connecting, and each call that has no timeout of its own. Folders have no deadline.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// See [`Client::for_engine`].
    #[must_use]
    pub fn for_engine(mut self, report: impl Fn(&Presence) + Send + Sync + 'static) -> Self {
        self.report = Some(Arc::new(report));
        self
    }

    fn client(&self, socket: Option<&Path>) -> Client {
        let client = socket.map_or_else(Client::new, Client::at);
        match self.report.clone() {
            Some(report) => client.reporting(report),
            None => client,
        }
        .with_timeout(self.timeout)
    }

    /// Opens a socket and folders, separated by colons. An empty list is the default socket.
    /// It fails unless the daemon answers and each folder has a table.
    pub fn open(&self, list: impl AsRef<OsStr>) -> Result<Tables> {
        let (tables, present) = self.open_early(list);
        present.map(|()| tables)
    }

    /// Like [`TablesOptions::open`], for paths that may come later. The error says why the first
    /// that has nothing now has not. Probes fail until it has, and then work.
    pub fn open_early(&self, list: impl AsRef<OsStr>) -> (Tables, Result<()>) {
        let sources = Arc::new(Sources::default());
        let present = match list.as_ref() {
            list if list.is_empty() => sources.daemon.get_or_init(|| self.client(None)).connect(),
            list => arrival::await_paths(list, self, &sources),
        };
        (Tables(sources), present)
    }

    /// The daemon at `socket`, which has to answer now.
    pub fn open_socket(&self, socket: &Path) -> Result<Tables> {
        let client = self.client(Some(socket));
        client.connect().map(|()| client.into())
    }

    /// The daemon at the default socket if one answers, and else the user's data folder. `warn`
    /// hears of a daemon that is there and cannot be used.
    pub fn open_default(&self, warn: impl FnOnce(Error)) -> Result<Tables> {
        let client = self.client(None);
        let Err(error) = client.connect() else {
            return Ok(client.into());
        };
        if client.socket().try_exists().unwrap_or(true) {
            warn(error);
        }
        let folder = default_data_dir().filter(|folder| folder.exists());
        Folder::open_all(folder.as_slice(), Folder::DEFAULT_CACHE_BYTES).map(Tables::from)
    }
}

impl From<Client> for Tables {
    fn from(client: Client) -> Self {
        Self(Arc::new(Sources {
            daemon: client.into(),
            ..Sources::default()
        }))
    }
}

impl From<Folder> for Tables {
    fn from(folder: Folder) -> Self {
        Self(Arc::new(Sources {
            folder: ArcSwapOption::from_pointee(folder),
            ..Sources::default()
        }))
    }
}

impl Tables {
    /// The default options.
    pub fn options() -> TablesOptions {
        TablesOptions {
            timeout: Client::DEFAULT_TIMEOUT,
            report: None,
        }
    }

    /// The client, once a socket has been found.
    pub fn daemon(&self) -> Option<&Client> {
        self.0.daemon.get()
    }

    /// The folders that have had tables so far.
    pub fn folder(&self) -> Option<Arc<Folder>> {
        self.0.folder.load_full()
    }

    /// Asks the daemon first, and the folders unless `suffices` takes its answer.
    #[inline(always)]
    fn ask<T>(
        &self,
        daemon: impl FnOnce(&Client) -> Result<T>,
        suffices: impl Fn(&T) -> bool,
        folder: impl FnOnce(&Folder) -> Result<T>,
        both: impl FnOnce(Joined, Result<T>) -> Result<T>,
    ) -> Result<T> {
        let Some(client) = self.daemon() else {
            return match &*self.0.folder.load() {
                #[allow(clippy::needless_question_mark, reason = "it spares a stalling copy")]
                Some(opened) => Ok(folder(opened)?),
                None => Err(Error::unavailable(
                    "the path has no socket and no tables yet",
                )),
            };
        };
        let answer = match daemon(client) {
            Ok(found) if suffices(&found) => return Ok(found),
            answer => answer,
        };
        match &*self.0.folder.load() {
            Some(folder) => both(Joined { client, folder }, answer),
            None => answer,
        }
    }

    /// The probe for use inside a search. Through the daemon it never waits, like
    /// [`Client::try_probe_wdl`]. A folder reads its page on the spot.
    #[inline]
    pub fn try_probe_wdl(&self, position: &Position) -> Result<Wdl> {
        self.ask(
            |client| client.try_probe_wdl(position),
            |_| true,
            |folder| folder.probe_wdl(position),
            |both, answer| both.wdl(position, None, answer),
        )
    }

    /// See [`Client::name_root`]. Folders make no use of it.
    pub fn name_root(&self, root: &Position) {
        self.daemon().inspect(|client| client.name_root(root));
    }

    /// [`Tablebase::probe`] with a timeout of its own.
    pub fn probe_within(
        &self,
        position: &Position,
        layers: Layers,
        timeout: Duration,
    ) -> Result<Value> {
        self.ask(
            |client| client.probe_within(position, layers, timeout),
            |value| layers.without(value.layers()).is_empty(),
            |folder| folder.probe(position, layers),
            |both, answer| both.probe(position, layers, timeout, answer),
        )
    }

    /// [`Tablebase::moves`] with a timeout of its own.
    pub fn moves_within(
        &self,
        position: &Position,
        layers: Layers,
        timeout: Duration,
    ) -> Result<Vec<RankedMove>> {
        self.ask(
            |client| client.moves_within(position, layers, timeout),
            |moves| (moves.iter()).all(|it| layers.without(it.value.layers()).is_empty()),
            |folder| folder.moves(position, layers),
            |both, answer| both.moves(position, layers, timeout, answer),
        )
    }

    /// The piece count of the largest ending with WDL at this moment, or 0. It never waits.
    pub fn max_pieces(&self) -> usize {
        let of_folder = self
            .0
            .folder
            .load()
            .as_ref()
            .map_or(0, |it| it.max_pieces());
        of_folder.max(self.daemon().map_or(0, Client::max_pieces))
    }

    fn timeout(&self) -> Duration {
        self.daemon()
            .map_or(Client::DEFAULT_TIMEOUT, Client::timeout)
    }
}

impl Tablebase for Tables {
    fn probe(&self, position: &Position, layers: Layers) -> Result<Value> {
        self.probe_within(position, layers, self.timeout())
    }

    #[inline]
    fn probe_wdl(&self, position: &Position) -> Result<Wdl> {
        self.ask(
            |client| client.probe_wdl(position),
            |_| true,
            |folder| folder.probe_wdl(position),
            |both, answer| both.wdl(position, Some(self.timeout()), answer),
        )
    }

    fn probe_batch(&self, positions: &[Position], layers: Layers) -> Vec<Result<Value>> {
        match (self.daemon(), self.folder()) {
            (Some(client), None) => client.probe_batch(positions, layers),
            _ => (positions.iter().map(|it| self.probe(it, layers))).collect(),
        }
    }

    fn moves(&self, position: &Position, layers: Layers) -> Result<Vec<RankedMove>> {
        self.moves_within(position, layers, self.timeout())
    }

    fn mates_within(&self, position: &Position, plies: i32) -> Result<Option<bool>> {
        match (self.daemon(), self.folder()) {
            (Some(client), None) => client.mates_within(position, plies),
            (None, Some(folder)) => folder.mates_within(position, plies),
            _ => Ok(self.probe(position, Layers::DTM)?.mates_within(plies)),
        }
    }

    fn endings(&self) -> Result<Vec<EndingInfo>> {
        self.ask(
            Client::endings,
            |_| false,
            Folder::endings,
            |both, answer| both.endings(answer),
        )
    }

    fn statistics(&self, ending: Material) -> Result<Statistics> {
        self.ask(
            |client| client.statistics(ending),
            |found| found.dtz.is_some() || found.dtm.is_some(),
            |folder| folder.statistics(ending),
            |both, answer| both.folder.statistics(ending).or(answer),
        )
    }
}
