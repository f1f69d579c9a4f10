//! The counts that `status` reports.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use endbase_client::wire::Usage;
use endbase_core::{Error, ErrorKind};

#[derive(Default)]
pub(super) struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, count: u64) {
        self.0.fetch_add(count, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

/// Durations in microseconds, kept to three significant bits.
#[derive(Default)]
pub(super) struct Latencies {
    /// Row `shift` counts the durations by what is left of them after that shift.
    counts: [[Counter; 8]; 32],
    longest: AtomicU64,
}

impl Latencies {
    pub fn record(&self, duration: Duration) {
        let micros = duration.as_micros().min(u32::MAX.into()) as u64;
        let shift = (micros | 7).ilog2() - 2;
        self.counts[shift as usize][(micros >> shift) as usize].add(1);
        if micros > self.longest() {
            self.longest.fetch_max(micros, Relaxed);
        }
    }

    pub fn count(&self) -> u64 {
        self.counts.iter().flatten().map(Counter::get).sum()
    }

    pub fn longest(&self) -> u64 {
        self.longest.load(Relaxed)
    }

    /// A duration that `percent` of all did not exceed.
    pub fn percentile(&self, percent: u64) -> u64 {
        let (wanted, mut seen) = ((self.count() * percent).div_ceil(100), 0);
        let mut counts = self.counts.iter().flatten();
        let place = counts.position(|count| {
            seen += count.get();
            seen >= wanted
        });
        let top = |place: usize| ((place as u64 % 8 + 1) << (place / 8)) - 1;
        place.map_or(u64::MAX, top).min(self.longest())
    }
}

pub(super) struct Metrics {
    pub started: Instant,
    pub hits: Counter,
    pub misses: Counter,
    pub requests: Latencies,
    pub reads: Latencies,
    pub bytes_read: Counter,
    pub corrupt: Counter,
    pub unavailable: Counter,
    /// Requests and connections turned away for their form or for a limit.
    pub refused: Counter,
}

impl Metrics {
    pub fn new() -> Self {
        Self {
            started: Instant::now(),
            hits: Counter::default(),
            misses: Counter::default(),
            requests: Latencies::default(),
            reads: Latencies::default(),
            bytes_read: Counter::default(),
            corrupt: Counter::default(),
            unavailable: Counter::default(),
            refused: Counter::default(),
        }
    }

    pub fn count_usage(&self, usage: Usage) {
        self.hits.add(usage.hits);
        self.misses.add(usage.misses);
    }

    pub fn count_fault(&self, error: &Error) {
        match error.kind() {
            ErrorKind::CorruptTable => self.corrupt.add(1),
            _ => self.unavailable.add(1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_within_a_quarter() {
        let latencies = Latencies::default();
        assert_eq!(latencies.percentile(50), 0);
        (1..=1000).for_each(|micros| latencies.record(Duration::from_micros(micros)));
        assert!((500..=625).contains(&latencies.percentile(50)));
        assert!((990..=1000).contains(&latencies.percentile(99)));
        assert_eq!((latencies.count(), latencies.longest()), (1000, 1000));
    }
}
