//! The tables as one request sees them.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use endbase_client::Tables;
use endbase_core::probe::LateMates;
use endbase_core::{
    EndingInfo, Error, Layers, Material, Move, Position, RankedMove, Result, Statistics, Tablebase,
    Value,
};
use endbase_folder::Folder;
use endbase_generate::reach::OnDemand;

use super::reply::{is_fault, without_paths};
use super::visitor::Audience;
use super::{Adviser, SolvingConfig, lanes};

/// What was solved beyond the tables.
pub struct Solved {
    pub tables: OnDemand,
    pub config: SolvingConfig,
}

/// It notes when the tables last answered, and fails once nobody waits for the reply. Its errors
/// name no file unless the audience may see that, so a handler can quote them.
pub struct Inquiry {
    tables: Arc<Tables>,
    pub solved: Option<Arc<Solved>>,
    pub adviser: Arc<dyn Adviser>,
    pub audience: Audience,
    last_answer: Mutex<Instant>,
    has_met_fault: AtomicBool,
    rankings: AtomicUsize,
    max_rankings: usize,
    is_abandoned: AtomicBool,
}

/// Dropping it abandons the inquiry.
pub struct Waiting(pub Arc<Inquiry>);

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.is_abandoned.store(true, Relaxed);
    }
}

impl Inquiry {
    pub fn new(
        tables: Arc<Tables>,
        solved: Option<Arc<Solved>>,
        adviser: Arc<dyn Adviser>,
        audience: Audience,
        max_rankings: usize,
    ) -> Self {
        Self {
            tables,
            solved,
            adviser,
            audience,
            last_answer: Mutex::new(Instant::now()),
            has_met_fault: AtomicBool::new(false),
            rankings: AtomicUsize::new(0),
            max_rankings,
            is_abandoned: AtomicBool::new(false),
        }
    }

    pub fn folder(&self) -> Option<Arc<Folder>> {
        self.tables.folder()
    }

    pub fn last_answer(&self) -> Instant {
        *(self.last_answer.lock()).unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether a table failed, so that another try may give another reply.
    pub fn has_met_fault(&self) -> bool {
        self.has_met_fault.load(Relaxed)
    }

    /// Whether it has asked for more rankings than it may. Its reply is then worthless.
    pub fn has_outgrown(&self) -> bool {
        self.rankings.load(Relaxed) > self.max_rankings
    }

    /// `error` as the audience may read it, with what to do about a missing table.
    pub fn with_cure(&self, error: Error) -> Error {
        self.adviser.with_cure(match self.audience {
            Audience::ThisMachine => error,
            Audience::Anyone => without_paths(error),
        })
    }

    fn noted(&self, error: Error) -> Error {
        let is_first_fault = is_fault(&error) && !self.has_met_fault.swap(true, Relaxed);
        if self.audience == Audience::ThisMachine {
            return error;
        } else if is_first_fault {
            log::warn!("{error}");
        }
        without_paths(error)
    }

    fn ask<T>(&self, question: impl FnOnce(&dyn Tablebase) -> Result<T>) -> Result<T> {
        if self.is_abandoned.load(Relaxed) || self.has_outgrown() {
            return Err(Error::unavailable("the request was given up"));
        }
        let answer = match &self.solved {
            Some(solved) => question(&solved.tables),
            None => question(&*self.tables),
        };
        *(self.last_answer.lock()).unwrap_or_else(PoisonError::into_inner) = Instant::now();
        answer.map_err(|error| self.noted(error))
    }
}

impl Tablebase for Inquiry {
    fn probe(&self, position: &Position, layers: Layers) -> Result<Value> {
        self.ask(|tables| tables.probe(position, layers))
    }

    fn probe_batch(&self, positions: &[Position], layers: Layers) -> Vec<Result<Value>> {
        if layers != Layers::WDL {
            // A distance can take dozens of blocks to decode.
            return lanes::map(positions, |position| self.probe(position, layers));
        }
        let noted = |value: Result<Value>| value.map_err(|error| self.noted(error));
        match self.ask(|tables| Ok(tables.probe_batch(positions, layers))) {
            Ok(values) => values.into_iter().map(noted).collect(),
            Err(error) => vec![Err(error); positions.len()],
        }
    }

    fn moves(&self, position: &Position, layers: Layers) -> Result<Vec<RankedMove>> {
        self.rankings.fetch_add(1, Relaxed);
        self.ask(|tables| tables.moves(position, layers))
    }

    fn mates_within(&self, position: &Position, plies: i32) -> Result<Option<bool>> {
        self.ask(|tables| tables.mates_within(position, plies))
    }

    fn late_mates(&self) -> Option<&dyn LateMates> {
        self.solved.as_ref().map(|_| self as _)
    }

    fn endings(&self) -> Result<Vec<EndingInfo>> {
        self.ask(|tables| tables.endings())
    }

    fn statistics(&self, ending: Material) -> Result<Statistics> {
        self.ask(|tables| tables.statistics(ending))
    }
}

impl LateMates for Inquiry {
    fn plies(&self, position: &Position) -> Result<Option<i32>> {
        self.ask(|tables| (tables.late_mates()).map_or(Ok(None), |it| it.plies(position)))
    }

    fn line(&self, position: &Position) -> Result<Option<Vec<Move>>> {
        self.ask(|tables| (tables.late_mates()).map_or(Ok(None), |it| it.line(position)))
    }
}
