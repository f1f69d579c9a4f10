//! The tables as one request sees them.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use endbase_client::Tables;
use endbase_core::{
    EndingInfo, Error, Layers, Material, Position, RankedMove, Result, Statistics, Tablebase, Value,
};
use endbase_folder::Folder;

use super::reply::{is_fault, without_paths};
use super::visitor::Audience;
use super::{TableAdvice, lanes};

/// It notes when the tables last answered, and fails once nobody waits for the reply. Its errors
/// name no file unless the audience may see that, so a handler can quote them.
pub struct Inquiry {
    tables: Arc<Tables>,
    pub advice: Arc<TableAdvice>,
    audience: Audience,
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
        advice: Arc<TableAdvice>,
        audience: Audience,
        max_rankings: usize,
    ) -> Self {
        Self {
            tables,
            advice,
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

    fn noted(&self, error: Error) -> Error {
        let is_first_fault = is_fault(&error) && !self.has_met_fault.swap(true, Relaxed);
        if self.audience == Audience::ThisMachine {
            return error;
        } else if is_first_fault {
            log::warn!("{error}");
        }
        without_paths(error)
    }

    fn ask<T>(&self, question: impl FnOnce(&Tables) -> Result<T>) -> Result<T> {
        if self.is_abandoned.load(Relaxed) || self.has_outgrown() {
            return Err(Error::unavailable("the request was given up"));
        }
        let answer = question(&self.tables);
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

    fn endings(&self) -> Result<Vec<EndingInfo>> {
        self.ask(Tables::endings)
    }

    fn statistics(&self, ending: Material) -> Result<Statistics> {
        self.ask(|tables| tables.statistics(ending))
    }
}
