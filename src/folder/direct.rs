//! Tables opened directly, with no daemon.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use arc_swap::ArcSwapOption;
use endbase_core::format::{Depths, Header, PageSource, Part, Statistics};
use endbase_core::probe::{Catalog, EndingInfo, Prober, Tablebase};
use endbase_core::{ErrorKind, Layers, Material, Position, RankedMove, Result, Value, Wdl};

use super::local_pages::RequestPages;
use super::shelf::{Shelf, list_roots};
use super::{CheckWait, Checker, Format, OpenedFile, Skipped, list_tables};

/// Probes that find no table have the folders listed again at most this often.
const LOOK_INTERVAL_MS: u64 = 2000;

/// The `.ebt` and Syzygy tables in some folders and their subfolders.
///
/// Opening reads headers only. A damaged file is skipped, and its ending answers with its error.
/// A file that is replaced is opened anew, and one that arrives is found within two seconds of a
/// probe that needs it.
///
/// A Syzygy file is checked whole before its first value, which a probe waits for. The seal that
/// this gives is kept in the user's state folder, or where `ENDBASE_SEALS` says, so it happens once.
/// An engine that may not wait uses `Tables`.
///
/// ```no_run
/// use endbase::{Folder, Layers, Tablebase};
///
/// let tables = Folder::open("tables")?;
/// let value = tables.probe(&"K3r3/8/5k2/Q7/8/8/8/8 w".parse()?, Layers::ALL)?;
/// assert_eq!(value.dtm, Some(69));
/// # Ok::<(), endbase::Error>(())
/// ```
pub struct Folder {
    /// Held apart from `later`, so that probes pay nothing for changes that never come.
    first: Shelf,
    later: ArcSwapOption<Shelf>,
    has_later: AtomicBool,
    revision: AtomicU64,
    /// Empty where the files are fixed.
    roots: Vec<PathBuf>,
    cache_bytes: usize,
    checker: Checker,
    opened_at: Instant,
    /// In milliseconds from then. Searches read it at every absent ending, so it takes no lock.
    next_look: AtomicU64,
    looking: Mutex<()>,
}

impl Folder {
    /// The most memory that [`Folder::open`] fills with pages and models.
    pub const DEFAULT_CACHE_BYTES: usize = 256 << 20;

    /// Fails only if `folder` itself cannot be read.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open_all(&[folder], Self::DEFAULT_CACHE_BYTES)
    }

    /// Opens several folders or files. Where two supply one layer, an `.ebt` file is used before
    /// a Syzygy one, and else the earlier.
    pub fn open_all(roots: &[impl AsRef<Path>], cache_bytes: usize) -> Result<Self> {
        Self::open_checking(roots, cache_bytes, Checker::default())
    }

    #[doc(hidden)]
    pub fn open_checking(
        roots: &[impl AsRef<Path>],
        cache_bytes: usize,
        checker: Checker,
    ) -> Result<Self> {
        let shelf = Shelf::open(list_roots(roots)?, cache_bytes, &checker, |_| true);
        let roots = roots
            .iter()
            .map(|root| std::path::absolute(root).unwrap_or_default());
        Ok(Self::of(shelf, roots.collect(), cache_bytes, checker))
    }

    /// The files for which `keeps` holds, as they are now. They stay open, so that long work goes
    /// on with them when a writer replaces one.
    #[doc(hidden)]
    pub fn open_fixed(
        roots: &[impl AsRef<Path>],
        cache_bytes: usize,
        keeps: impl Fn(&OpenedFile) -> bool,
    ) -> Result<Self> {
        const TRIES: usize = 10;
        let checker = Checker::default();
        let open = || {
            let mut shelf = Shelf::open(list_roots(roots)?, cache_bytes, &checker, &keeps);
            shelf.pages.hold().map(|()| shelf)
        };
        let shelf = (1..TRIES).find_map(|_| open().ok()).map_or_else(open, Ok)?;
        Ok(Self::of(shelf, Vec::new(), cache_bytes, checker))
    }

    fn of(first: Shelf, roots: Vec<PathBuf>, cache_bytes: usize, checker: Checker) -> Self {
        Self {
            first,
            later: ArcSwapOption::empty(),
            has_later: AtomicBool::new(false),
            revision: AtomicU64::new(0),
            roots,
            cache_bytes,
            checker,
            opened_at: Instant::now(),
            next_look: LOOK_INTERVAL_MS.into(),
            looking: Mutex::default(),
        }
    }

    /// The files and subfolders that could not be used when it was opened.
    pub fn skipped(&self) -> &[Skipped] {
        &self.first.skipped
    }

    /// Counts the times that it has taken up other files. It touches no drive.
    #[doc(hidden)]
    pub fn revision(&self) -> u64 {
        self.revision.load(Acquire)
    }

    /// The piece count of the largest ending with WDL, or 0.
    pub fn max_pieces(&self) -> usize {
        self.with_shelf(|shelf| shelf.catalog.max_pieces())
    }

    #[inline(always)]
    fn with_shelf<T>(&self, read: impl FnOnce(&Shelf) -> T) -> T {
        let later = self.has_later.load(Acquire).then(|| self.later.load());
        read(
            later
                .as_ref()
                .and_then(|it| it.as_deref())
                .unwrap_or(&self.first),
        )
    }

    /// Takes up new and changed files, if it is time or a read has met one.
    fn look_again(&self) {
        let now = || self.opened_at.elapsed().as_millis() as u64;
        let is_due = || {
            now() > self.next_look.load(Relaxed) || self.with_shelf(|it| it.pages.has_met_change())
        };
        if self.roots.is_empty() || !is_due() {
            return;
        }
        let _turn = self.looking.lock().unwrap_or_else(PoisonError::into_inner);
        if !is_due() {
            return;
        }
        let listing = list_tables(&self.roots);
        if self.with_shelf(|shelf| shelf.pages.has_met_change() || shelf.is_behind(&listing)) {
            let shelf = Shelf::open(listing, self.cache_bytes, &self.checker, |_| true);
            self.later.store(Some(Arc::new(shelf)));
            if !self.has_later.swap(true, Release) {
                self.first.pages.forget();
            }
            self.revision.fetch_add(1, Release);
        }
        self.next_look.store(now() + LOOK_INTERVAL_MS, Relaxed);
    }

    #[inline(always)]
    fn read<T>(&self, read: impl Fn(&Shelf) -> Result<T>) -> Result<T> {
        let (mut used, mut tries) = (std::ptr::null(), 0);
        loop {
            let answer = self.with_shelf(|shelf| {
                used = std::ptr::from_ref(shelf);
                read(shelf)
            });
            match answer {
                Ok(found) => return Ok(found),
                Err(error) if tries < 3 && self.has_moved_on(used, error.kind()) => tries += 1,
                Err(error) => return Err(error),
            }
        }
    }

    #[cold]
    fn has_moved_on(&self, used: *const Shelf, kind: ErrorKind) -> bool {
        if kind != ErrorKind::TooManyPieces {
            self.look_again();
        }
        self.with_shelf(|shelf| !std::ptr::eq(shelf, used))
    }

    #[inline]
    #[doc(hidden)]
    pub fn answer<T>(
        &self,
        wait: CheckWait,
        ask: impl Fn(Prober<RequestPages>) -> Result<T>,
    ) -> Result<T> {
        self.read(|shelf| ask(shelf.prober(&RequestPages::new(&shelf.pages, wait))))
    }

    #[doc(hidden)]
    pub fn probe_waiting(
        &self,
        position: &Position,
        layers: Layers,
        wait: CheckWait,
    ) -> Result<Value> {
        self.look_for(position, layers);
        self.answer(wait, |prober| prober.probe(position, layers))
    }

    #[doc(hidden)]
    pub fn wdl_waiting(&self, position: &Position, wait: CheckWait) -> Result<Wdl> {
        self.answer(wait, |prober| prober.wdl(position))
    }

    #[doc(hidden)]
    pub fn moves_waiting(
        &self,
        position: &Position,
        layers: Layers,
        wait: CheckWait,
    ) -> Result<Vec<RankedMove>> {
        self.look_for(position, layers);
        self.answer(wait, |prober| prober.moves(position, layers))
    }

    /// Has its Syzygy files checked while their drives are idle, before a probe wants any.
    #[doc(hidden)]
    pub fn check_ahead(&self) {
        self.checker.start();
    }

    /// An absent distance is no error, so it would not lead to a look.
    fn look_for(&self, position: &Position, layers: Layers) {
        let present = self.with_shelf(|shelf| shelf.catalog.layers(position.material()));
        if !layers.without(present).is_empty() {
            self.look_again();
        }
    }

    /// The files that opened at first, ours before Syzygy's.
    #[doc(hidden)]
    pub fn opened(&self) -> impl Iterator<Item = &OpenedFile> {
        self.first.pages.files().map(|file| &**file)
    }

    /// The `.ebt` files among them.
    #[doc(hidden)]
    pub fn files(&self) -> impl Iterator<Item = (&Path, &Header)> {
        self.opened().filter_map(|file| match &file.format {
            Format::Ebt(header) => Some((file.path.as_path(), header)),
            Format::Syzygy(_) => None,
        })
    }

    /// Over the files that opened at first.
    #[doc(hidden)]
    #[inline]
    pub fn prober(&self) -> Prober<'_, impl PageSource + Sync + use<>> {
        self.first.prober(&self.first.pages)
    }

    /// Of the files that opened at first.
    #[doc(hidden)]
    pub fn catalog(&self) -> &Catalog {
        &self.first.catalog
    }
}

impl Tablebase for Folder {
    fn probe(&self, position: &Position, layers: Layers) -> Result<Value> {
        self.probe_waiting(position, layers, CheckWait::Whole)
    }

    fn probe_wdl(&self, position: &Position) -> Result<Wdl> {
        self.wdl_waiting(position, CheckWait::Whole)
    }

    fn moves(&self, position: &Position, layers: Layers) -> Result<Vec<RankedMove>> {
        self.moves_waiting(position, layers, CheckWait::Whole)
    }

    fn mates_within(&self, position: &Position, plies: i32) -> Result<Option<bool>> {
        self.answer(CheckWait::Whole, |prober| {
            prober.mates_within(position, plies)
        })
    }

    fn endings(&self) -> Result<Vec<EndingInfo>> {
        self.look_again();
        Ok(self.with_shelf(|shelf| shelf.catalog.endings()))
    }

    fn statistics(&self, ending: Material) -> Result<Statistics> {
        self.read(|Shelf { catalog, pages, .. }| {
            let entry = (catalog.entry(ending)).ok_or_else(|| catalog.why_absent(ending))?;
            let mut statistics = Statistics::default();
            for &(file, section) in &entry.statistics {
                let bytes = pages.read(file, Part::Statistics(section.layer), &|| None)?;
                statistics.set(section.layer, Depths::decode(entry.ending, &bytes)?);
            }
            Ok(statistics)
        })
    }
}
