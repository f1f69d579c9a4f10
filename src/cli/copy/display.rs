//! What `copy` shows while it works: a line for each finished file, and bars in a terminal.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use endbase_download::DownloadEvent;
use endbase_folder::copy::CopyEvent;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::terminal::{self, bytes, counted};

const TOTAL: &str = "{msg} [{bar:20}] {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left";

/// What a bar stands for.
#[derive(PartialEq, Eq, Hash)]
enum Task {
    Asking,
    Total,
    File(String),
}

#[derive(Default)]
pub struct Display {
    screen: MultiProgress,
    bars: Mutex<HashMap<Task, ProgressBar>>,
}

impl Display {
    fn with_bars<T>(&self, change: impl FnOnce(&mut HashMap<Task, ProgressBar>) -> T) -> T {
        change(&mut self.bars.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn begin(&self, task: Task, bar: ProgressBar) {
        self.end(&task);
        self.with_bars(|bars| bars.insert(task, self.screen.add(bar)));
    }

    fn advance(&self, task: &Task, steps: u64) {
        self.with_bars(|bars| bars.get(task).map(|bar| bar.inc(steps)));
    }

    fn end(&self, task: &Task) {
        self.with_bars(|bars| bars.remove(task).map(|bar| bar.finish_and_clear()));
    }

    /// Takes all bars away.
    pub fn clear(&self) {
        self.with_bars(|bars| bars.drain().for_each(|(_, bar)| bar.finish_and_clear()));
    }

    fn warn(&self, message: impl std::fmt::Display) {
        self.screen.suspend(|| terminal::warn(message));
    }

    pub fn show_download(&self, event: DownloadEvent) {
        match event {
            DownloadEvent::Retrying { url, why, pause } => self.warn(format_args!(
                "{url}: {why}; trying again in {:.1} s",
                pause.as_secs_f64()
            )),
            DownloadEvent::Asked { done, names } => self.with_bars(|bars| {
                let new = || terminal::progress("Looking for Syzygy files", 0);
                let bar = (bars.entry(Task::Asking)).or_insert_with(|| self.screen.add(new()));
                bar.set_length(names as u64);
                bar.set_position(done as u64);
                if done == names {
                    bar.finish_and_clear();
                    bars.remove(&Task::Asking);
                }
            }),
        }
    }

    pub fn show_copy(&self, event: CopyEvent) {
        let file = |name: &str| Task::File(name.to_owned());
        let bar = |doing, name, size| terminal::progress(format_args!("{doing} {name}"), size);
        match event {
            CopyEvent::Planned { files, bytes } => {
                let style = ProgressStyle::with_template(TOTAL).expect("the template is valid");
                let total = terminal::progress(counted(files as u64, "file"), bytes);
                self.begin(Task::Total, total.with_style(style.progress_chars("=> ")));
            }
            CopyEvent::Writing {
                name,
                bytes,
                resumed,
            } => {
                // What an earlier run wrote would swell the rate.
                self.with_bars(|bars| bars.get(&Task::Total).map(|it| it.dec_length(resumed)));
                self.begin(file(name), bar("Copying", name, bytes - resumed));
            }
            CopyEvent::Written { name, bytes } => {
                self.advance(&file(name), bytes);
                self.advance(&Task::Total, bytes);
            }
            CopyEvent::Checking { name, bytes } => {
                self.begin(file(name), bar("Checking", name, bytes))
            }
            CopyEvent::Checked { name, bytes } => self.advance(&file(name), bytes),
            CopyEvent::CheckEnded { name } => self.end(&file(name)),
            CopyEvent::Waiting(ending) => {
                self.warn(format_args!("{ending}: waiting for another writer"))
            }
            CopyEvent::SetAside { path, aside } => self.warn(format_args!(
                "{} cannot be read as a table; moved to {}",
                path.display(),
                aside.display()
            )),
            CopyEvent::Copied {
                name,
                layers,
                bytes: size,
                resumed,
            } => {
                let resumed = match resumed {
                    0 => String::new(),
                    kept => format!(", resumed after {}", bytes(kept)),
                };
                // The copy goes on when nobody reads about it.
                let _ = self.screen.suspend(|| {
                    writeln!(io::stdout(), "{name} ({layers}): {}{resumed}", bytes(size))
                });
            }
        }
    }
}
