//! Asking the tables on other threads, so that a hung drive holds up nothing.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use endbase_client::{Presence, Tables};
use endbase_core::judge::{FiftyMoveRule, GradedMove, History, Judge, grade};
use endbase_core::{Error, ErrorKind, Move, Result, Tablebase, Wdl};

use super::shortlist::Shortlist;
use super::{Event, TableSource};
use crate::Study;

/// With this many threads stuck, further questions fail at once.
const MAX_THREADS: usize = 8;

pub struct Question {
    pub history: History,
    pub rule: FiftyMoveRule,
    pub allowed: Vec<Move>,
    pub variations: usize,
    /// Whether the search has no clock, and so waits for a Syzygy file to be checked.
    pub is_patient: bool,
    /// When to stop looking ahead for a better move.
    pub deadline: Instant,
}

/// The answer to a question comes as `Moves`, any number of `Longer`, and `Done`, or as
/// `Shortlist` and `Done`.
pub enum Advice {
    /// Best first. With none, the engine is to play.
    Moves(Result<Vec<GradedMove>>),
    /// The engine is to choose.
    Shortlist(Shortlist),
    /// The next move in the line of that choice.
    Longer(usize, Move),
    Done,
}

pub struct Adviser(Arc<Shared>);

struct Shared {
    source: Box<dyn TableSource>,
    events: Sender<Event>,
    tables: Mutex<Option<Opened>>,
    /// Only the question with this number is still of interest.
    wanted: AtomicU64,
}

#[derive(Clone)]
struct Opened {
    tables: Tables,
    /// Why the user's own folder stands in for a daemon that is there.
    daemon_fault: Option<Error>,
    /// What the daemon's client said last.
    presence: Arc<Mutex<Presence>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Adviser {
    pub fn start(source: Box<dyn TableSource>, events: Sender<Event>) -> Self {
        let shared = Arc::new(Shared {
            source,
            events,
            tables: Mutex::default(),
            wanted: AtomicU64::new(0),
        });
        let early = shared.clone();
        thread::spawn(move || early.open().is_ok());
        Self(shared)
    }

    /// Gives the number that the advice will carry.
    pub fn ask(&self, question: Question) -> Result<u64> {
        if Arc::strong_count(&self.0) > MAX_THREADS {
            let why = "earlier reads have not returned";
            return Err(Error::new(ErrorKind::StorageUnavailable, why));
        }
        let (number, shared) = (self.withdraw(), self.0.clone());
        thread::Builder::new().spawn(move || shared.advise(number, &question))?;
        Ok(number)
    }

    /// Whether the daemon's client can answer only from the cache.
    pub fn is_cut_off(&self) -> bool {
        let opened = locked(&self.0.tables);
        opened
            .as_ref()
            .is_some_and(|opened| locked(&opened.presence).is_away())
    }

    /// Stops the work on the last question, and gives the next one's number.
    pub fn withdraw(&self) -> u64 {
        self.0.wanted.fetch_add(1, Ordering::Relaxed) + 1
    }
}

impl Shared {
    /// No lock is held while opening, which may hang.
    fn open(&self) -> Result<Opened> {
        if let Some(opened) = locked(&self.tables).clone() {
            return Ok(opened);
        }
        let presence = Arc::new(Mutex::new(Presence::Back));
        let (latest, events) = (presence.clone(), self.events.clone());
        let options = Tables::options().for_engine(move |&presence| {
            if presence == Presence::Checking {
                let _ = events.send(Event::TablesUnchecked);
                return;
            }
            *locked(&latest) = presence;
            if !presence.is_away() {
                let _ = events.send(Event::TablesBack);
            }
        });
        let mut daemon_fault = None;
        let tables = (self.source).open(&options, &mut |error| daemon_fault = Some(error))?;
        let opened = Opened {
            tables,
            daemon_fault,
            presence,
        };
        Ok(locked(&self.tables).get_or_insert(opened).clone())
    }

    /// Whether to look afresh after `error`, since the daemon or the drive may have arrived.
    fn is_stale(&self, opened: &Opened, error: &Error) -> bool {
        match (opened.tables.daemon(), error.kind()) {
            (_, ErrorKind::TooManyPieces | ErrorKind::NotYet) => false,
            // A client connects again by itself, but cannot fall back on the user's folder.
            (Some(_), _) => {
                self.source.has_fallback() && *locked(&opened.presence) == Presence::DaemonAway
            }
            (None, _) => true,
        }
    }

    fn advise(&self, number: u64, question: &Question) {
        let tell = |advice| self.events.send(Event::Tables(number, advice)).is_ok();
        let is_wanted = || self.wanted.load(Ordering::Relaxed) == number;
        let found = self.open().and_then(|Opened { tables, .. }| {
            let tell = |advice| tell(advice) && is_wanted();
            match question.is_patient {
                true => question.answer(&tables.bounded(|| Duration::MAX), tell),
                false => question.answer(&tables, tell),
            }
        });
        if let Err(error) = found {
            let stale = locked(&self.tables).take_if(|opened| self.is_stale(opened, &error));
            let daemon_fault = stale
                .as_ref()
                .and_then(|opened| opened.daemon_fault.clone());
            let cause = daemon_fault.unwrap_or_else(|| self.source.explain(error));
            tell(Advice::Moves(Err(cause)));
        }
        tell(Advice::Done);
    }
}

impl Question {
    /// Gives `tell` all advice but `Done`, until it returns `false`.
    fn answer(&self, tables: &dyn Tablebase, tell: impl Fn(Advice) -> bool) -> Result<()> {
        let is_time_up = || Instant::now() >= self.deadline;
        let judge = Judge::new(tables, &self.history).with_rule(self.rule);
        let mut judge = judge.for_engine().until(&is_time_up);
        let mut moves = judge.rank(|mv| self.variations > 1 || self.allowed.contains(&mv))?;
        // The least DTZ gives pieces away and passes mates by.
        let lacks_dtm = moves.iter().any(|it| it.value.dtm.is_none());
        if lacks_dtm {
            moves = judge.moves()?;
        }
        if moves.iter().any(|it| self.allowed.contains(&it.mv)) {
            moves.retain(|it| self.allowed.contains(&it.mv));
        }
        let mut graded = grade(&self.history, self.rule, &moves);
        let Some(best) = graded.first().map(|best| best.judged) else {
            tell(Advice::Moves(Ok(graded)));
            return Ok(());
        };
        let lacks_distance = lacks_dtm || graded.iter().any(|it| it.dtz.is_none());
        if lacks_distance && best.verdict.mate.is_none_or(|plies| plies < 0) {
            let shortlist =
                Shortlist::new(self.history.clone(), self.rule, graded, self.variations);
            tell(match shortlist.forced() {
                Some(lines) => Advice::Moves(Ok(lines)),
                None => Advice::Shortlist(shortlist),
            });
            return Ok(());
        }
        let order: Vec<Move> = match best.verdict.outcome {
            Wdl::Draw => {
                let study = Study::new(tables).with_rule(self.rule);
                let choices = study.choices(&self.history, &self.allowed, Some(self.deadline))?;
                choices.iter().map(|it| it.mv).collect()
            }
            _ => moves.iter().map(|it| it.mv).collect(),
        };
        graded.sort_by_key(|it| order.iter().position(|&mv| mv == it.judged.mv));
        graded.truncate(self.variations);
        tell(Advice::Moves(Ok(graded.clone())));
        for (rank, GradedMove { judged, .. }) in graded.iter().enumerate() {
            let line = judged.verdict.mate.map(|_| judge.line_after(judged.mv));
            for mv in line.into_iter().flatten().map_while(Result::ok) {
                if !tell(Advice::Longer(rank, mv)) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}
