//! The threads on which one kind of request reads tables.

use std::sync::Arc;
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::reply::Refusal;

/// Some units of a limited thing. Dropping it gives them back.
pub type Share = OwnedSemaphorePermit;

/// Takes `units` of `stock`, after those who asked earlier.
pub async fn share_of(
    stock: &Arc<Semaphore>,
    units: usize,
    patience: Duration,
) -> Result<Share, Refusal> {
    let (stock, units) = (stock.clone(), units.try_into().unwrap_or(u32::MAX));
    let share = match patience.is_zero() {
        true => stock.try_acquire_many_owned(units).ok(),
        false => (tokio::time::timeout(patience, stock.acquire_many_owned(units))
            .await
            .ok())
        .and_then(Result::ok),
    };
    share.ok_or(Refusal::Busy)
}

pub struct Crew {
    turns: Arc<Semaphore>,
    patience: Duration,
    /// `None` takes threads from the runtime as they are needed.
    threads: Option<ThreadPool>,
}

impl Crew {
    /// For work that needs little memory. A request that finds no place is refused at once.
    pub fn on_demand(size: usize) -> Self {
        Self {
            turns: Arc::new(Semaphore::new(size)),
            patience: Duration::ZERO,
            threads: None,
        }
    }

    /// Always the same threads, since the allocator keeps what each of them has freed.
    pub fn standing(size: usize, patience: Duration) -> Result<Self, ThreadPoolBuildError> {
        // The panic is in the log, and the request hears of it through its channel.
        let threads = ThreadPoolBuilder::new()
            .num_threads(size)
            .panic_handler(drop);
        Ok(Self {
            turns: Arc::new(Semaphore::new(size)),
            patience,
            threads: Some(threads.build()?),
        })
    }

    /// Waits for a turn, and starts `work`.
    pub async fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<oneshot::Receiver<T>, Refusal> {
        let turn = share_of(&self.turns, 1, self.patience).await?;
        let (done, result) = oneshot::channel();
        let task = move || {
            let outcome = work();
            drop(turn);
            let _nobody_waits = done.send(outcome);
        };
        match &self.threads {
            Some(threads) => threads.spawn(task),
            None => drop(tokio::task::spawn_blocking(task)),
        }
        Ok(result)
    }
}
