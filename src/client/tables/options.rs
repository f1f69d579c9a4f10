//! How tables are opened, and how long their probes wait.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::{Arc, Once};
use std::time::Duration;

use endbase_core::{Error, Result};
use endbase_folder::{CheckEvent, CheckWait, Checker, Folder, SealHome};

use super::{Sources, Tables, arrival};
use crate::system::{HAS_DAEMON, needs_linux};
use crate::{CheckListener, Client, Presence, Report, default_data_dir};

/// How to open [`Tables`].
#[derive(Clone, Default)]
pub struct TablesOptions {
    timeout: Option<Duration>,
    report: Option<Report>,
    seals: Option<SealHome>,
    on_check: Option<CheckListener>,
}

impl TablesOptions {
    /// Bounds connecting, and each call that has no timeout of its own. Folders have no deadline.
    /// Unless it is set, such a call waits for as long as the daemon takes to check a Syzygy file.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// See [`Client::for_engine`]. While a Syzygy file is being checked, a probe of it fails after
    /// at most 200 ms, unless its timeout is longer than a week, as in a search without a clock.
    #[must_use]
    pub fn for_engine(mut self, report: impl Fn(&Presence) + Send + Sync + 'static) -> Self {
        self.report = Some(Arc::new(report));
        self
    }

    /// The folder for the seals of Syzygy files, in place of `ENDBASE_SEALS` and of the user's state
    /// folder. `off` makes no seals, and reads files that have none unchecked.
    #[must_use]
    pub fn seals(mut self, setting: impl AsRef<OsStr>) -> Self {
        self.seals = Some(SealHome::named(setting.as_ref()));
        self
    }

    #[doc(hidden)]
    #[must_use]
    pub fn on_check(mut self, listener: impl Fn(CheckEvent) + Send + Sync + 'static) -> Self {
        self.on_check = Some(Arc::new(listener));
        self
    }

    pub(super) fn usual_timeout(&self) -> Duration {
        self.timeout.unwrap_or(Client::DEFAULT_TIMEOUT)
    }

    /// How long a probe of a folder waits for a check, where its call has `timeout`.
    #[inline]
    pub(super) fn check_wait(&self, timeout: Duration) -> CheckWait {
        match self.report {
            Some(_) => CheckWait::for_engine(timeout),
            None => CheckWait::Whole,
        }
    }

    /// Likewise for a probe inside a search.
    #[inline]
    pub(super) fn check_wait_in_search(&self) -> CheckWait {
        match self.report {
            Some(_) => CheckWait::Brief(Duration::ZERO),
            None => CheckWait::Brief(Duration::MAX),
        }
    }

    pub(super) fn client(&self, socket: Option<&Path>) -> Client {
        let client = socket.map_or_else(Client::new, Client::at);
        let client = self
            .report
            .clone()
            .into_iter()
            .fold(client, Client::reporting);
        let client = self.timeout.into_iter().fold(client, Client::with_timeout);
        client.telling_of_checks(self.on_check.clone())
    }

    pub(super) fn folder(&self, roots: &[impl AsRef<Path>]) -> Result<Folder> {
        let (
            Self {
                report, on_check, ..
            },
            told,
        ) = (self.clone(), Once::new());
        let listener = move |event| {
            if let Some(report) = &report {
                told.call_once(|| report(&Presence::Checking));
            }
            on_check.as_ref().inspect(|listener| listener(event));
        };
        let checker = Checker::new(self.seals.clone().unwrap_or_default(), listener);
        let folder = Folder::open_checking(roots, Folder::DEFAULT_CACHE_BYTES, checker);
        folder.inspect(Folder::check_ahead)
    }

    fn sources(&self) -> Sources {
        Sources {
            options: self.clone(),
            ..Sources::default()
        }
    }

    /// Opens a socket and folders, separated by colons, or on Windows by semicolons. An empty list
    /// is the default socket. It fails unless the daemon answers and each folder has a table.
    pub fn open(&self, list: impl AsRef<OsStr>) -> Result<Tables> {
        let (tables, present) = self.open_early(list);
        present.map(|()| tables)
    }

    /// Like [`TablesOptions::open`], for paths that may come later. The error says why the first
    /// that has nothing now has not. Probes fail until it has, and then work.
    pub fn open_early(&self, list: impl AsRef<OsStr>) -> (Tables, Result<()>) {
        let sources = Arc::new(self.sources());
        let present = match list.as_ref() {
            list if list.is_empty() && !HAS_DAEMON => Err(needs_linux()),
            list if list.is_empty() => sources.daemon.get_or_init(|| self.client(None)).connect(),
            list => arrival::await_paths(list, &sources),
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
        self.open_folders(folder.as_slice())
    }

    /// These folders or files, as [`Folder::open_all`] takes them.
    pub fn open_folders(&self, roots: &[impl AsRef<Path>]) -> Result<Tables> {
        let sources = self.sources();
        sources.folder.store(Some(Arc::new(self.folder(roots)?)));
        Ok(Tables(Arc::new(sources)))
    }
}
