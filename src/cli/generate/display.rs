//! Progress on standard error: a bar in a terminal, and a line now and then in a log.

use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use endbase_generate::Progress;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

const STEPS: u64 = 1000;
const LOG_INTERVAL: Duration = Duration::from_secs(60);

/// Work is measured in estimated seconds. The time left scales them by the pace so far.
struct State {
    label: String,
    finished: f64,
    current: f64,
    last_line: Instant,
}

pub struct Display {
    bar: ProgressBar,
    total: f64,
    started: Instant,
    state: Mutex<State>,
}

impl Display {
    pub fn new(total: f64) -> Self {
        let style = ProgressStyle::with_template("{bar:24} {percent:>3}% {wide_msg}");
        let bar = ProgressBar::new(STEPS)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let state = State {
            label: String::new(),
            finished: 0.0,
            current: 0.0,
            last_line: Instant::now(),
        };
        Self {
            bar,
            total,
            started: Instant::now(),
            state: Mutex::new(state),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A closed log is no reason to abandon hours of work.
    pub fn say(&self, line: &str) {
        let _ = self.bar.suspend(|| writeln!(io::stderr(), "{line}"));
    }

    fn time_left(&self, done: f64) -> String {
        // The estimate itself counts as experience, so that a slow first step does not set the pace.
        let threads = rayon::current_num_threads() as f64;
        let trusted = (0.2 * self.total).max(2.0 * threads);
        let pace = (self.started.elapsed().as_secs_f64() + trusted / threads) / (done + trusted);
        format!(
            "about {} left",
            HumanDuration(Duration::from_secs_f64((self.total - done).max(0.0) * pace))
        )
    }

    pub fn begin(&self, label: &str, work: f64) {
        let mut state = self.state();
        (state.label, state.current) = (label.to_owned(), work);
    }

    pub fn end(&self, outcome: &str) {
        let mut state = self.state();
        state.finished += state.current;
        state.last_line = Instant::now();
        let is_logged = self.bar.is_hidden() && state.finished < self.total * (1.0 - 1e-9);
        let left = if is_logged {
            format!("; {}", self.time_left(state.finished))
        } else {
            String::new()
        };
        self.say(&format!("{}: {outcome}{left}", state.label));
    }
}

impl Progress for Display {
    fn advance(&self, activity: &str, share: f64) {
        let mut state = self.state();
        let done = state.finished + share.min(1.0) * state.current;
        let message = format!("{}: {activity}; {}", state.label, self.time_left(done));
        if self.bar.is_hidden() && state.last_line.elapsed() >= LOG_INTERVAL {
            state.last_line = Instant::now();
            self.say(&message);
        }
        self.bar
            .set_position((done / self.total * STEPS as f64) as u64);
        self.bar.set_message(message);
    }

    fn note(&self, message: &str) {
        self.say(message);
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
