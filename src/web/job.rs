//! The tables as one request sees them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use super::{Advice, lanes};
use crate::{
    EndingInfo, Error, Folder, Layers, Material, Position, RankedMove, Result, Statistics,
    Tablebase, Tables, Value,
};

/// It notes when the tables last answered, and fails once nobody waits for the reply.
pub struct Job {
    tables: Arc<Tables>,
    pub advice: Arc<Advice>,
    last_answer: Mutex<Instant>,
    is_abandoned: AtomicBool,
}

/// Dropping it abandons the job.
pub struct Waiting(pub Arc<Job>);

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.is_abandoned.store(true, Relaxed);
    }
}

impl Job {
    pub fn new(tables: Arc<Tables>, advice: Arc<Advice>) -> Self {
        Self {
            tables,
            advice,
            last_answer: Mutex::new(Instant::now()),
            is_abandoned: AtomicBool::new(false),
        }
    }

    pub fn folder(&self) -> Option<Arc<Folder>> {
        self.tables.folder()
    }

    pub fn last_answer(&self) -> Instant {
        *(self.last_answer.lock()).unwrap_or_else(PoisonError::into_inner)
    }

    fn ask<T>(&self, question: impl FnOnce(&Tables) -> Result<T>) -> Result<T> {
        if self.is_abandoned.load(Relaxed) {
            return Err(Error::unavailable("the request was given up"));
        }
        let answer = question(&self.tables);
        *(self.last_answer.lock()).unwrap_or_else(PoisonError::into_inner) = Instant::now();
        answer
    }
}

impl Tablebase for Job {
    fn probe(&self, position: &Position, layers: Layers) -> Result<Value> {
        self.ask(|tables| tables.probe(position, layers))
    }

    fn probe_batch(&self, positions: &[Position], layers: Layers) -> Vec<Result<Value>> {
        if layers != Layers::WDL {
            // A distance can take dozens of blocks to decode.
            return lanes::map(positions, |position| self.probe(position, layers));
        }
        let values = self.ask(|tables| Ok(tables.probe_batch(positions, layers)));
        values.unwrap_or_else(|error| vec![Err(error); positions.len()])
    }

    fn moves(&self, position: &Position, layers: Layers) -> Result<Vec<RankedMove>> {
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
