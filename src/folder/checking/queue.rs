//! One drive's pending checks, and the thread that works through them behind the probes' reads.

use std::cmp::Reverse;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, Instant};

use endbase_core::Error;

use super::check::{Check, CheckOutcome, CheckProgress};
use super::keeper::Keeper;
use super::pass::{Begun, Pass};
use super::{is_pending, lock};
use crate::system::leave_signals_to_host;

/// As long as an engine waits for a drive that delivers nothing.
pub(super) const BRIEF_WAIT: Duration = Duration::from_millis(200);
/// Votes count half after this long, so that the search's present needs come first.
const HALF_LIFE: Duration = Duration::from_secs(1);
/// A drive is idle when no probe has read from it for so long.
const QUIET: Duration = Duration::from_millis(100);
/// A wanted file lets reads go first for so long before each piece, and so gets a share of the drive.
const GIVING_WAY: Duration = Duration::from_millis(8);
/// A file that is not wanted is left to other processes when the drive has been busy for so long.
const LONGEST_HOLD: Duration = Duration::from_secs(1);
const GLANCE: Duration = Duration::from_millis(10);

struct Wanted {
    check: Weak<Check>,
    votes: u64,
}

struct State {
    wanted: Vec<Wanted>,
    /// Since when some file has always been wanted.
    wanted_since: Instant,
    halved: Instant,
    /// The next is last.
    planned: Vec<Weak<Check>>,
    /// The process that has the thread. A child of `fork` has none.
    worker: Option<u32>,
    current: Weak<Check>,
    piece_since: Option<Instant>,
}

fn pending(check: &Weak<Check>) -> Option<Arc<Check>> {
    check.upgrade().filter(|it| it.is_pending())
}

impl State {
    fn prune(&mut self) {
        self.wanted.retain(|it| pending(&it.check).is_some());
    }

    /// The wanted files, by their votes for the bytes that are left. Without a much smaller one,
    /// `pass` finishes its chunk.
    fn ranked(&mut self, pass: Option<&Pass>) -> Vec<Arc<Check>> {
        self.prune();
        if self.halved.elapsed() > HALF_LIFE {
            self.halved = Instant::now();
            (self.wanted.iter_mut()).for_each(|it| it.votes = it.votes.div_ceil(2));
        }
        let to_pause = pass.map_or(0, Pass::bytes_to_pause);
        let rank = |it: &Wanted| {
            let check = it.check.upgrade()?;
            let left = check.bytes_left();
            let is_held = to_pause > 0 && pass.is_some_and(|pass| pass.is_of(&check));
            let is_quick = !is_held && left < to_pause / 2;
            let worth = (it.votes as f64 / (left + 1) as f64).to_bits();
            Some((Reverse((is_quick, is_held, worth)), check))
        };
        let mut ranked: Vec<_> = self.wanted.iter().filter_map(rank).collect();
        ranked.sort_by_key(|it| it.0);
        ranked.into_iter().map(|it| it.1).collect()
    }

    fn next_planned(&mut self) -> Option<Arc<Check>> {
        loop {
            match pending(self.planned.last()?) {
                Some(check) => return Some(check),
                None => self.planned.pop(),
            };
        }
    }
}

pub(super) struct Queue {
    pub keeper: Arc<Keeper>,
    state: Mutex<State>,
    made: Instant,
    /// The probes' reads that are under way, and the microsecond at which the last one ended.
    reads: AtomicUsize,
    last_read: AtomicU64,
}

impl Queue {
    pub fn new(keeper: Arc<Keeper>) -> Self {
        let made = Instant::now();
        let state = State {
            wanted: Vec::new(),
            wanted_since: made,
            halved: made,
            planned: Vec::new(),
            worker: None,
            current: Weak::new(),
            piece_since: None,
        };
        Self {
            keeper,
            state: Mutex::new(state),
            made,
            reads: AtomicUsize::new(0),
            last_read: AtomicU64::new(0),
        }
    }

    /// Runs a read for a probe, which checks give way to.
    pub fn ahead<T>(&self, read: impl FnOnce() -> T) -> T {
        self.reads.fetch_add(1, Relaxed);
        let result = read();
        (self.last_read).store(self.made.elapsed().as_micros() as u64, Relaxed);
        self.reads.fetch_sub(1, Relaxed);
        result
    }

    fn is_idle(&self) -> bool {
        let last_read = Duration::from_micros(self.last_read.load(Relaxed));
        self.reads.load(Relaxed) == 0 && self.made.elapsed() > last_read + QUIET
    }

    /// WDL before DTZ, and then small before large. Files that could not be read get another try.
    pub fn plan<'a>(&self, checks: impl Iterator<Item = &'a Arc<Check>>) {
        let mut checks: Vec<_> = checks.filter(|it| is_pending(&it.seal())).collect();
        checks.sort_by_key(|it| Reverse((it.file.table.layer as u8, it.file.table.file_bytes)));
        lock(&self.state).planned = checks.into_iter().map(Arc::downgrade).collect();
    }

    pub fn want(self: &Arc<Self>, check: &Arc<Check>, votes: u64) {
        let mut state = lock(&self.state);
        let is_same = |it: &&mut Wanted| std::ptr::eq(it.check.as_ptr(), Arc::as_ptr(check));
        if let Some(wanted) = state.wanted.iter_mut().find(is_same) {
            wanted.votes += votes;
        } else {
            state.prune();
            if state.wanted.is_empty() {
                state.wanted_since = Instant::now();
            }
            let check = Arc::downgrade(check);
            state.wanted.push(Wanted { check, votes });
        }
        if let Err(error) = self.rouse(&mut state) {
            let error = Error::from(error).at("cannot start a thread to check it");
            check.end(CheckOutcome::Failed(error, Instant::now()));
        }
    }

    pub fn start(self: &Arc<Self>) {
        let mut state = lock(&self.state);
        if !state.planned.is_empty() {
            // The first probe that wants a file tries again.
            let _ = self.rouse(&mut state);
        }
    }

    fn rouse(self: &Arc<Self>, state: &mut State) -> std::io::Result<()> {
        let process = Some(std::process::id());
        if state.worker != process {
            let (queue, builder) = (self.clone(), thread::Builder::new().stack_size(1 << 20));
            (builder.name("endbase-check".into())).spawn(move || queue.work())?;
            state.worker = process;
        }
        Ok(())
    }

    /// When probes that are in a hurry stop waiting. Behind a large file they do not wait at all.
    pub fn brief_end(&self) -> Instant {
        lock(&self.state).wanted_since + BRIEF_WAIT
    }

    pub fn overdue_files(&self) -> usize {
        let state = lock(&self.state);
        match state.wanted_since.elapsed() > BRIEF_WAIT {
            true => state.wanted.len(),
            false => 0,
        }
    }

    pub fn under_way(&self) -> Option<CheckProgress> {
        pending(&lock(&self.state).current).map(|it| it.progress())
    }

    /// How long the drive has been over the piece that is being read.
    pub fn silent_for(&self) -> Duration {
        (lock(&self.state).piece_since).map_or(Duration::ZERO, |since| since.elapsed())
    }

    /// The files to try in turn, and whether they are wanted. With none, the thread is to end.
    fn candidates(&self, pass: Option<&Pass>) -> Option<(Vec<Arc<Check>>, bool)> {
        let mut state = lock(&self.state);
        let mut checks = state.ranked(pass);
        let are_wanted = !checks.is_empty();
        // Seals in memory are worth their room only for the files that are wanted.
        if !are_wanted && !self.keeper.is_unwritable.load(Relaxed) {
            checks.extend(state.next_planned());
        }
        state.current = checks.first().map_or_else(Weak::new, Arc::downgrade);
        if checks.is_empty() {
            state.worker = None;
        }
        (!checks.is_empty()).then_some((checks, are_wanted))
    }

    fn work(&self) {
        leave_signals_to_host();
        let (mut pass, mut worked) = (None, Instant::now());
        while let Some((checks, are_wanted)) = self.candidates(pass.as_ref()) {
            let may_read = are_wanted || self.is_idle();
            if may_read && (checks.iter()).any(|check| self.advance(check, are_wanted, &mut pass)) {
                worked = Instant::now();
            } else {
                pass.take_if(|_| worked.elapsed() > LONGEST_HOLD);
                drop(checks);
                thread::sleep(GLANCE);
            }
        }
    }

    /// Takes `check` a piece further, unless another process is at it.
    fn advance(&self, check: &Arc<Check>, is_wanted: bool, current: &mut Option<Pass>) -> bool {
        let mut pass = match current.take_if(|it| it.is_of(check)) {
            Some(pass) => pass,
            None => match Pass::begin(check, &self.keeper, is_wanted) {
                Begun::Pass(pass) => *pass,
                Begun::Sealed(seal) => {
                    check.end(CheckOutcome::Sealed(seal));
                    return true;
                }
                Begun::Elsewhere => return false,
            },
        };
        *current = None;
        let since = Instant::now();
        while self.reads.load(Relaxed) > 0 && since.elapsed() < GIVING_WAY {
            thread::sleep(GIVING_WAY / 16);
        }
        lock(&self.state).piece_since = Some(Instant::now());
        let read = pass.read_piece(check);
        lock(&self.state).piece_since = None;
        let verdict = match read {
            Ok(()) => pass.digest(check, &self.keeper),
            Err(error) => Some(CheckOutcome::Failed(error, Instant::now())),
        };
        match verdict {
            Some(verdict) => check.end(verdict),
            None => *current = Some(pass),
        }
        if let Some(error) = check.refusal() {
            log::error!("refusing {}: {error}", check.path.display());
            self.keeper.has_refused.store(true, Relaxed);
        }
        true
    }
}
