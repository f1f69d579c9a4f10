//! Solving a position in the background, one at a time.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use endbase_core::{Error, Layers, Position};
use endbase_generate::reach::SolveError;

use super::app::App;
use super::inquiry::Solved;
use super::reply::Refusal;

pub struct Job {
    /// Counted from 1.
    pub number: u64,
    pub position: Position,
    pub started: Instant,
    /// The bits of an `f64`.
    share: AtomicU64,
    is_cancelled: AtomicBool,
    /// Set when its thread has nothing more to do.
    pub outcome: OnceLock<Result<(), SolveError>>,
}

impl Job {
    /// How much of it is done, from 0 to 1.
    pub fn share(&self) -> f64 {
        f64::from_bits(self.share.load(Relaxed))
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    /// Does what the page was given the estimate for.
    fn run(&self, Solved { tables, .. }: &Solved) -> Result<(), SolveError> {
        let Some((goal, _)) = tables.next_goal(&self.position, Layers::ALL)? else {
            return Ok(());
        };
        let progress = |share: f64| self.share.store(share.to_bits(), Relaxed);
        (tables.solver()).solve(&self.position, goal, &progress, &self.is_cancelled)
    }
}

#[derive(Default)]
pub struct Jobs(Mutex<Option<Arc<Job>>>);

impl Jobs {
    fn slot(&self) -> MutexGuard<'_, Option<Arc<Job>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The one that runs, or else the last that did.
    pub fn latest(&self) -> Option<Arc<Job>> {
        self.slot().clone()
    }

    pub fn start(&self, app: &Arc<App>, position: Position) -> Result<Arc<Job>, Refusal> {
        let (solved, mut slot) = (app.solved().ok_or(Refusal::NoSolving)?, self.slot());
        if slot.as_ref().is_some_and(|job| job.outcome.get().is_none()) {
            return Err(Refusal::Solving);
        }
        let job = Arc::new(Job {
            number: slot.as_ref().map_or(0, |last| last.number) + 1,
            position,
            started: Instant::now(),
            share: AtomicU64::default(),
            is_cancelled: AtomicBool::default(),
            outcome: OnceLock::new(),
        });
        let (app, own) = (app.clone(), job.clone());
        let work = move || {
            log::info!("solving {position}");
            // A panic must not keep the place for ever.
            let outcome = catch_unwind(AssertUnwindSafe(|| own.run(&solved)))
                .unwrap_or_else(|_| Err(Error::unavailable(Refusal::Fault.to_string()).into()));
            if let Err(error) = &outcome {
                log::info!("{position}: {error}");
            }
            app.forget_replies();
            own.outcome.get_or_init(|| outcome);
        };
        (std::thread::Builder::new().spawn(work)).map_err(Error::from)?;
        Ok(slot.insert(job).clone())
    }
}
