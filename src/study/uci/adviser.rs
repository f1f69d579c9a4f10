//! Asking the tables on other threads, so that a hung drive holds up nothing.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Instant;

use super::{Event, TableSource};
use crate::client::Presence;
use crate::study::{Choice, FiftyMoveRule, History, Study};
use crate::{Error, ErrorKind, Layers, Move, Position, Result, Setup, Tables, Wdl};

/// With this many threads stuck, further questions fail at once.
const MAX_THREADS: usize = 8;
const MAX_REMEMBERED_MOVES: usize = 10_000;

pub struct Question {
    pub history: History,
    pub rule: FiftyMoveRule,
    pub allowed: Vec<Move>,
    pub variations: usize,
    /// When to stop looking ahead for a better move.
    pub deadline: Instant,
}

/// The answer to a question comes as `Moves`, any number of `Longer`, and `Done`.
pub enum Advice {
    /// Best first. With none, the engine is to play.
    Moves(Result<Vec<Choice>>),
    /// The next move in the line of that choice.
    Longer(usize, Move),
    Done,
}

pub struct Adviser(Arc<Shared>);

struct Shared {
    source: Box<dyn TableSource>,
    events: Sender<Event>,
    tables: Mutex<Option<Opened>>,
    /// The moves of the lines so far. A game tends to follow them, and they are slow to find.
    mating_moves: Mutex<HashMap<Setup, Move>>,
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
            mating_moves: Mutex::default(),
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
            (_, ErrorKind::TooManyPieces) => false,
            // A client connects again by itself, but cannot fall back on the user's folder.
            (Some(_), _) => {
                self.source.has_fallback() && *locked(&opened.presence) == Presence::DaemonAway
            }
            (None, _) => true,
        }
    }

    fn advise(&self, number: u64, question: &Question) {
        let tell = |advice| self.events.send(Event::Tables(number, advice)).is_ok();
        let found = self.open().and_then(|Opened { tables, .. }| {
            let study = Study::new(&tables).with_rule(question.rule);
            let mut choices = study.choices(
                &question.history,
                &question.allowed,
                Some(question.deadline),
            )?;
            let is_ours = choices.first().is_some_and(is_playable);
            choices.truncate(if is_ours { question.variations } else { 0 });
            tell(Advice::Moves(Ok(choices.clone())));
            let is_wanted = || self.wanted.load(Ordering::Relaxed) == number;
            for (rank, choice) in choices.iter().enumerate() {
                let mut position = choice.after;
                for _ in (1..choice.mate.map_or(0, i32::abs)).take_while(|_| is_wanted()) {
                    let Some((mv, after)) = self.mating_move(study, &position) else {
                        break;
                    };
                    tell(Advice::Longer(rank, mv));
                    position = after;
                }
            }
            Ok(())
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

    fn mating_move(&self, study: Study, position: &Position) -> Option<(Move, Position)> {
        let key = Setup {
            clock: 0,
            move_number: 1,
            ..*position.setup()
        };
        let known = locked(&self.mating_moves).get(&key).copied();
        let mv = known.or_else(|| {
            let moves = study
                .with_rule(FiftyMoveRule::Ignored)
                .moves(position, Layers::DTM)
                .ok()?;
            let is_ranked = moves.iter().all(|ranked| ranked.value.dtm.is_some());
            Some(moves.first().filter(|_| is_ranked)?.mv)
        })?;
        let mut remembered = locked(&self.mating_moves);
        if remembered.len() == MAX_REMEMBERED_MOVES {
            remembered.clear();
        }
        remembered.insert(key, mv);
        Some((mv, position.play(mv)?))
    }
}

/// Without a distance, the engine presses and resists better than a move picked by outcome.
fn is_playable(best: &Choice) -> bool {
    let has_distance = best.value.dtz_ignoring_rounding().is_some() || best.mate.is_some();
    has_distance || (best.proven && matches!(best.outcome, Wdl::Win | Wdl::Draw))
}
