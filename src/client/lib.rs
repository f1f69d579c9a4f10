//! What an engine links: answers from the daemon's shared cache, and from its socket on a miss.

#[cfg(not(target_pointer_width = "64"))]
compile_error!(
    "Endbase needs a 64-bit system: its shared cache loads 64-bit words atomically from read-only \
     memory, and tables of six pieces do not fit a 32-bit address space. On a Raspberry Pi 3 or \
     later, install the 64-bit operating system"
);

mod advice;
mod asking;
mod attached;
mod connection;
mod link;
mod notes;
mod paths;
mod pool;
mod presence;
mod system;
mod tables;
pub mod wire;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use advice::advise;
pub(crate) use asking::{CheckListener, deadline_after};
use asking::{unexpected, wait_ms};
use endbase_core::{
    Depths, EndingInfo, Error, ErrorKind, Layer, Layers, Material, Position, RankedMove, Result,
    Statistics, Tablebase, Value, Wdl,
};
use link::Link;
pub use paths::{SYSTEM_SOCKET, default_data_dir, default_socket, user_socket};
pub use presence::Presence;
pub(crate) use presence::Report;
pub use system::HAS_DAEMON;
pub use tables::{Tables, TablesOptions};

use crate::wire::{Positions, Reply, Request};

/// The tables of a running `endbase serve`. Share one client among all threads.
///
/// A probe whose pages are in the shared cache takes no system call, lock or allocation, and works
/// even after the daemon has died. Otherwise the methods of [`Tablebase`] wait for the daemon, up
/// to the timeout, and [`Client::try_probe_wdl`] does not. The client connects when it is first
/// used, and again whenever the daemon comes back. The daemon needs Linux: elsewhere every call fails
/// and says so.
///
/// ```no_run
/// use std::time::Duration;
///
/// use endbase::client::Client;
/// use endbase::{Color, Layers, Position, Setup};
///
/// let client = Client::new();
///
/// // At the root, from a FEN, with a deadline.
/// let root: Position = "K3r3/8/5k2/Q7/8/8/8/8 w - - 0 1".parse()?;
/// let moves = client.moves_within(&root, Layers::DTZ, Duration::from_millis(200))?;
/// println!("bestmove {}", moves[0].mv);
///
/// // Inside the search, from bitboards, without waiting.
/// let (white_king, white_rook, black_king) = (1 << 4, 1 << 0, 1 << 60);
/// let node = Position::try_from(Setup {
///     by_color: [white_king | white_rook, black_king],
///     by_role: [0, 0, 0, white_rook, 0, white_king | black_king],
///     ..Setup::new(Color::White)
/// })?;
/// if node.piece_count() <= client.max_pieces()
///     && let Ok(wdl) = client.try_probe_wdl(&node)
/// {
///     println!("{}", wdl.name());
/// }
/// # Ok::<(), endbase::Error>(())
/// ```
pub struct Client {
    link: Arc<Link>,
    timeout: Duration,
    has_own_timeout: bool,
    on_check: Option<CheckListener>,
    shares_cache: bool,
}

impl Client {
    /// How long a call waits, unless [`Client::with_timeout`] says otherwise.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

    /// A client of the daemon at [`default_socket`], which need not be running yet.
    pub fn new() -> Self {
        Self::linked(None)
    }

    /// A client of the daemon at `socket`, which need not be running yet.
    pub fn at(socket: impl Into<PathBuf>) -> Self {
        Self::linked(Some(socket.into()))
    }

    fn linked(socket: Option<PathBuf>) -> Self {
        Self {
            link: Arc::new(Link::new(socket, None)),
            timeout: Self::DEFAULT_TIMEOUT,
            has_own_timeout: false,
            on_check: None,
            shares_cache: true,
        }
    }

    /// Sets how long a call waits before it fails with [`ErrorKind::StorageUnavailable`]. A long
    /// batch is sent in parts, and each has this long. A call that waits so long for a Syzygy file
    /// to be checked fails with [`ErrorKind::NotYet`], where by default it waits on.
    #[must_use]
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        (self.timeout, self.has_own_timeout) = (timeout, true);
        self
    }

    /// Sends every probe over the socket, and starts no thread. [`Client::try_probe_wdl`] and
    /// [`Client::max_pieces`] then wait for the daemon, though never for the drive.
    #[must_use]
    pub fn without_shared_cache(mut self) -> Self {
        self.link.close();
        self.link = Arc::new(Link::new(self.link.pool.named_socket(), None));
        self.shares_cache = false;
        self
    }

    /// Makes every wait last only while the daemon and its drive are delivering, with the timeout
    /// as an upper bound. Once the daemon has been silent for a quarter of a second, all threads
    /// stop waiting, until a thread of the client has reached it again.
    ///
    /// That thread calls `report` once when the tables go away, and once when they are back.
    #[must_use]
    pub fn for_engine(self, report: impl Fn(&Presence) + Send + Sync + 'static) -> Self {
        self.reporting(Arc::new(report))
    }

    /// The path at which the daemon is sought.
    pub fn socket(&self) -> PathBuf {
        self.link.pool.socket()
    }

    /// Connects now, to learn whether there is a daemon. If not, the client keeps trying.
    pub fn connect(&self) -> Result<()> {
        let deadline = deadline_after(self.timeout);
        let attached = self.link.pool.open(deadline).and_then(|mut opened| {
            let attach = || self.link.attach(&mut opened, deadline);
            let attached = self.shares_cache.then(attach).transpose();
            attached.map_err(|error| self.link.pool.failure(&opened.socket, &error))
        });
        if attached.is_err() {
            self.link.presume_away();
        }
        self.wake();
        attached.map(drop)
    }

    /// The outcome with the clock at 0, for use inside a search. It never waits.
    ///
    /// If a page is not in the cache this fails with [`ErrorKind::NotYet`] and has it fetched.
    /// While there is no daemon to fetch it, the error is [`ErrorKind::StorageUnavailable`].
    pub fn try_probe_wdl(&self, position: &Position) -> Result<Wdl> {
        let attached = self.link.attached.load();
        let Some(attached) = &*attached else {
            return self.try_unattached(position);
        };
        let answer = attached.prober(&self.pages(attached, true)).wdl(position);
        match answer {
            Ok(_) => self.link.notes.count(true),
            Err(ref error) if error.kind() == ErrorKind::NotYet || !attached.is_current() => {
                return Err(self.miss());
            }
            Err(_) => {}
        }
        answer
    }

    #[cold]
    fn try_unattached(&self, position: &Position) -> Result<Wdl> {
        match self.shares_cache {
            true => Err(self.miss()),
            false => Ok(self.ask_one(position, Layers::WDL, 0, self.timeout)?.wdl),
        }
    }

    #[cold]
    fn miss(&self) -> Error {
        self.link.wake();
        if self.link.is_down() {
            let message = "the daemon is not there to fetch a page";
            return Error::new(ErrorKind::StorageUnavailable, message);
        }
        self.link.notes.count(false);
        Error::not_yet()
    }

    /// Says that a search of `root`, with any number of pieces, is about to start. While its drive
    /// is idle, the daemon then fetches what that search is likely to probe. It never waits.
    pub fn name_root(&self, root: &Position) {
        self.link.root.store(Some(Arc::new(*root)));
        self.wake();
    }

    /// [`Tablebase::probe`] with a timeout of its own.
    pub fn probe_within(
        &self,
        position: &Position,
        layers: Layers,
        timeout: Duration,
    ) -> Result<Value> {
        let until = || self.decoding_deadline(layers, timeout);
        self.answer_locally(timeout, |prober| {
            let until = until();
            let is_overdue = || until.is_some_and(|end| Instant::now() > end);
            prober.until(&is_overdue).probe(position, layers)
        })
        .unwrap_or_else(|| self.ask_one(position, layers, wait_ms(timeout), timeout))
    }

    /// [`Tablebase::moves`] with a timeout of its own.
    pub fn moves_within(
        &self,
        position: &Position,
        layers: Layers,
        timeout: Duration,
    ) -> Result<Vec<RankedMove>> {
        let deadline = deadline_after(timeout);
        let until = self.decoding_deadline(layers, timeout);
        let is_overdue = || until.is_some_and(|end| Instant::now() > end);
        if let Some(moves) = self.answer_locally(timeout, |prober| {
            prober.until(&is_overdue).moves(position, layers)
        }) {
            return moves;
        }
        let request = Request::Moves {
            layers,
            wait_ms: wait_ms(deadline.saturating_duration_since(Instant::now())),
            position: Positions::Legal(std::slice::from_ref(position)),
        };
        match self.call_until(&request, deadline)? {
            Reply::Moves(moves) => Ok(moves),
            _ => Err(unexpected()),
        }
    }

    /// The piece count of the largest ending with WDL, or 0 until a daemon with tables is reached.
    /// It never waits.
    #[inline]
    pub fn max_pieces(&self) -> usize {
        match &*self.link.attached.load() {
            Some(attached) => attached.cache.max_pieces(),
            None => self.max_pieces_unattached(),
        }
    }

    #[cold]
    fn max_pieces_unattached(&self) -> usize {
        if self.shares_cache {
            self.link.wake();
            return 0;
        }
        let endings = self.endings().unwrap_or_default().into_iter();
        let answerable = endings.filter(|info| info.layers.contains(Layer::Wdl));
        answerable.fold(0, |most, info| most.max(info.ending.piece_count()))
    }

    /// A number that changes whenever the files behind the answers may have. There is none until
    /// the client has the daemon's present list of files. It never waits.
    #[doc(hidden)]
    pub fn revision(&self) -> Option<u64> {
        let attached = self.link.attached.load();
        let current =
            (attached.as_ref()).filter(|attached| attached.is_current() || self.link.is_down());
        current.map(|attached| attached.revision)
    }

    /// The daemon's state as one JSON object, as `endbase status --json` prints it.
    pub fn status(&self) -> Result<String> {
        match self.call_apart(&Request::Status)? {
            Reply::Status(json) => Ok(json),
            _ => Err(unexpected()),
        }
    }

    /// Has the daemon let go of all its files, so that their drives can be unmounted. Only root and
    /// the daemon's own user may.
    pub fn eject(&self) -> Result<()> {
        self.call_apart(&Request::Eject(None)).map(drop)
    }

    /// Like [`Client::eject`], for the daemon's folders at, under or above `folder`.
    pub fn eject_folder(&self, folder: impl AsRef<Path>) -> Result<()> {
        let folder = std::path::absolute(folder)?;
        self.call_apart(&Request::Eject(Some(&folder))).map(drop)
    }

    /// Ends an ejection, and returns once the daemon has looked at its folders again. Only root and
    /// the daemon's own user may.
    pub fn rescan(&self) -> Result<()> {
        self.call_apart(&Request::Rescan).map(drop)
    }
}

impl Default for Client {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.link.close();
    }
}

impl Tablebase for Client {
    fn probe(&self, position: &Position, layers: Layers) -> Result<Value> {
        self.outwait_checks(|| self.probe_within(position, layers, self.timeout))
    }

    fn probe_wdl(&self, position: &Position) -> Result<Wdl> {
        self.answer_locally(self.timeout, |prober| prober.wdl(position))
            .unwrap_or_else(|| {
                let wait_ms = wait_ms(self.timeout);
                let ask = || self.ask_one(position, Layers::WDL, wait_ms, self.timeout);
                self.outwait_checks(ask).map(|value| value.wdl)
            })
    }

    fn probe_batch(&self, positions: &[Position], layers: Layers) -> Vec<Result<Value>> {
        if !self.shares_cache {
            return self.ask_all(positions, layers);
        }
        let mut missed = Vec::new();
        let answer = |position: &Position| {
            let answer = self.answer_locally(self.timeout, |prober| prober.probe(position, layers));
            missed.extend(answer.is_none().then_some(*position));
            answer
        };
        let answers: Vec<_> = positions.iter().map(answer).collect();
        let mut fetched = self.ask_all(&missed, layers).into_iter();
        let complete = |answer: Option<_>| answer.or_else(|| fetched.next());
        answers.into_iter().filter_map(complete).collect()
    }

    fn moves(&self, position: &Position, layers: Layers) -> Result<Vec<RankedMove>> {
        self.outwait_checks(|| self.moves_within(position, layers, self.timeout))
    }

    fn mates_within(&self, position: &Position, plies: i32) -> Result<Option<bool>> {
        self.answer_locally(self.timeout, |prober| prober.mates_within(position, plies))
            .unwrap_or_else(|| Ok(self.probe(position, Layers::DTM)?.mates_within(plies)))
    }

    fn endings(&self) -> Result<Vec<EndingInfo>> {
        match self.call(&Request::Endings)? {
            Reply::Endings(endings) => Ok(endings),
            _ => Err(unexpected()),
        }
    }

    fn statistics(&self, ending: Material) -> Result<Statistics> {
        let Reply::Statistics(sections) = self.call(&Request::Statistics(ending))? else {
            return Err(unexpected());
        };
        let mut statistics = Statistics::default();
        for (number, bytes) in sections {
            if let Some(layer @ (Layer::Dtz | Layer::Dtm)) = Layer::from_number(number) {
                statistics.set(layer, Depths::decode(ending.ending(), &bytes)?);
            }
        }
        Ok(statistics)
    }
}
