//! The one opener for a socket, folders or both.

mod arrival;
mod bounded;
mod joined;
mod options;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use arc_swap::ArcSwapOption;
use endbase_core::{
    EndingInfo, Error, Layers, Material, Position, RankedMove, Result, Statistics, Tablebase,
    Value, Wdl,
};
use endbase_folder::{CheckWait, Folder};
use joined::Joined;
pub use options::TablesOptions;

use crate::Client;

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
    options: TablesOptions,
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
        TablesOptions::default()
    }

    /// Adds a daemon, which need not be running yet, to tables that have none.
    #[doc(hidden)]
    #[must_use]
    pub fn with_daemon(self, client: Client) -> Self {
        self.0.daemon.get_or_init(|| client);
        self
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
        wait: CheckWait,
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
            Some(folder) => both(
                Joined {
                    client,
                    folder,
                    wait,
                },
                answer,
            ),
            None => answer,
        }
    }

    /// The probe for use inside a search. Through the daemon it never waits, like
    /// [`Client::try_probe_wdl`]. A folder reads its page on the spot, but does not wait for
    /// the check of a large Syzygy file.
    #[inline]
    pub fn try_probe_wdl(&self, position: &Position) -> Result<Wdl> {
        let wait = self.0.options.check_wait_in_search();
        self.ask(
            wait,
            |client| client.try_probe_wdl(position),
            |_| true,
            |folder| folder.wdl_waiting(position, wait),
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
        let wait = self.0.options.check_wait(timeout);
        self.ask(
            wait,
            |client| client.probe_within(position, layers, timeout),
            |value| layers.without(value.layers()).is_empty(),
            |folder| folder.probe_waiting(position, layers, wait),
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
        let wait = self.0.options.check_wait(timeout);
        self.ask(
            wait,
            |client| client.moves_within(position, layers, timeout),
            |moves| (moves.iter()).all(|it| layers.without(it.value.layers()).is_empty()),
            |folder| folder.moves_waiting(position, layers, wait),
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
            .map_or(self.0.options.usual_timeout(), Client::timeout)
    }

    /// Asks again for as long as the client would, while the daemon checks a file.
    fn outwait_checks<T>(&self, ask: impl Fn() -> Result<T>) -> Result<T> {
        match self.daemon() {
            Some(client) => client.outwait_checks(ask),
            None => ask(),
        }
    }
}

impl Tablebase for Tables {
    fn probe(&self, position: &Position, layers: Layers) -> Result<Value> {
        self.outwait_checks(|| self.probe_within(position, layers, self.timeout()))
    }

    #[inline]
    fn probe_wdl(&self, position: &Position) -> Result<Wdl> {
        let wait = self.0.options.check_wait(self.0.options.usual_timeout());
        self.ask(
            wait,
            |client| client.probe_wdl(position),
            |_| true,
            |folder| folder.wdl_waiting(position, wait),
            |both, answer| {
                self.outwait_checks(|| both.wdl(position, Some(self.timeout()), answer.clone()))
            },
        )
    }

    fn probe_batch(&self, positions: &[Position], layers: Layers) -> Vec<Result<Value>> {
        match (self.daemon(), self.folder()) {
            (Some(client), None) => client.probe_batch(positions, layers),
            _ => (positions.iter().map(|it| self.probe(it, layers))).collect(),
        }
    }

    fn moves(&self, position: &Position, layers: Layers) -> Result<Vec<RankedMove>> {
        self.outwait_checks(|| self.moves_within(position, layers, self.timeout()))
    }

    fn mates_within(&self, position: &Position, plies: i32) -> Result<Option<bool>> {
        match (self.daemon(), self.folder()) {
            (Some(client), None) => client.mates_within(position, plies),
            (None, Some(folder)) => {
                let wait = self.0.options.check_wait(self.timeout());
                folder.answer(wait, |prober| prober.mates_within(position, plies))
            }
            _ => Ok(self.probe(position, Layers::DTM)?.mates_within(plies)),
        }
    }

    fn endings(&self) -> Result<Vec<EndingInfo>> {
        self.ask(
            CheckWait::Whole,
            Client::endings,
            |_| false,
            Folder::endings,
            |both, answer| both.endings(answer),
        )
    }

    fn statistics(&self, ending: Material) -> Result<Statistics> {
        self.ask(
            CheckWait::Whole,
            |client| client.statistics(ending),
            |found| found.dtz.is_some() || found.dtm.is_some(),
            |folder| folder.statistics(ending),
            |both, answer| both.folder.statistics(ending).or(answer),
        )
    }
}
