//! Working on a few things at a time, until one fails.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use endbase_core::{Error, Result};

/// Enough to fill a line with long delays, and few enough to be polite to a server.
pub const CONNECTIONS: usize = 4;

/// Holds a crew's first failure, which ends the work and the waits of the others.
#[derive(Default)]
pub struct Halt {
    failure: Mutex<Option<Error>>,
    changed: Condvar,
}

impl Halt {
    fn call(&self, error: Error) {
        let mut failure = self.failure.lock().unwrap_or_else(PoisonError::into_inner);
        failure.get_or_insert(error);
        self.changed.notify_all();
    }

    /// Fails if it has been called.
    pub fn check(&self) -> Result<()> {
        self.sleep(Duration::ZERO)
    }

    /// Fails as soon as it is called.
    pub fn sleep(&self, time: Duration) -> Result<()> {
        let failure = self.failure.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = (self.changed).wait_timeout_while(failure, time, |it| it.is_none());
        let (failure, _) = waited.unwrap_or_else(PoisonError::into_inner);
        failure.clone().map_or(Ok(()), Err)
    }
}

/// Starts `work` on `items` in their order, on so many threads. The results come in any order.
pub fn share_out<I: Send, T: Send>(
    items: Vec<I>,
    threads: usize,
    work: impl Fn(I, &Halt) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let threads = threads.min(items.len());
    let (items, halt) = (Mutex::new(items.into_iter()), Halt::default());
    let next = || halt.check().ok().and_then(|()| items.lock().ok()?.next());
    let worker = || {
        let results = std::iter::from_fn(next).map(|item| work(item, &halt));
        Vec::from_iter(results.map_while(|it| it.map_err(|error| halt.call(error)).ok()))
    };
    let results = std::thread::scope(|scope| {
        let crew = Vec::from_iter((0..threads).map(|_| scope.spawn(worker)));
        let joined = crew.into_iter().map(|it| it.join());
        (joined.flat_map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
            .collect()
    });
    halt.check().map(|()| results)
}
