//! Log lines on standard error, in the journal's form where it is listening.
//!
//! A thread of its own writes them, so a standard error that nobody reads holds up nothing else.

use std::io::{self, Write};
use std::sync::{Mutex, OnceLock, PoisonError, mpsc};
use std::time::Duration;

use log::{Level, LevelFilter, Log, Metadata, Record};
use tracing_appender::non_blocking::{ErrorCounter, NonBlocking, NonBlockingBuilder, WorkerGuard};

/// Lines past these are dropped.
const QUEUED_LINES: usize = 1024;
const LONGEST_FLUSH: Duration = Duration::from_millis(200);

static DROPPED: OnceLock<ErrorCounter> = OnceLock::new();

pub fn dropped_lines() -> usize {
    DROPPED.get().map_or(0, ErrorCounter::dropped_lines)
}

/// Standard error, which says before a line how many were dropped.
struct Sink {
    warning: &'static str,
    told: usize,
}

impl Write for Sink {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if let dropped @ 1.. = dropped_lines() - self.told {
            self.told += dropped;
            let notice = format!(
                "{}{dropped} lines were dropped, since nobody read them\n",
                self.warning
            );
            io::stderr().write_all(notice.as_bytes())?;
        }
        io::stderr().write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// `text` with everything escaped that could start a line or steer a terminal.
pub fn printable(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        let steers = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match character.is_control() || steers {
            true => escaped.extend(character.escape_default()),
            false => escaped.push(character),
        }
    }
    escaped
}

struct Logger {
    to_journal: bool,
    queue: NonBlocking,
    /// Dropping it writes what is queued, and ends the log.
    writer: Mutex<Option<WorkerGuard>>,
}

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, record: &Record) {
        let (priority, word) = match record.level() {
            Level::Error => ("<3>", "error: "),
            Level::Warn => ("<4>", "warning: "),
            Level::Info => ("<6>", ""),
            Level::Debug | Level::Trace => ("<7>", "debug: "),
        };
        let prefix = if self.to_journal { priority } else { word };
        let line = format!("{prefix}{}\n", printable(&record.args().to_string()));
        let _ = self.queue.clone().write_all(line.as_bytes());
    }

    /// It is called once, on stopping.
    fn flush(&self) {
        // With a full queue the guard prints, and standard output may be as stuck as standard error.
        let writer = self
            .writer
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take();
        let (done, is_done) = mpsc::channel::<()>();
        let _ = std::thread::Builder::new().spawn(move || drop((writer, done)));
        let _ = is_done.recv_timeout(LONGEST_FLUSH);
    }
}

/// The variable is inherited by any child, so it counts only if it names this very stream.
#[cfg(target_os = "linux")]
fn is_journal() -> bool {
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;

    let (named, stream) = (std::env::var("JOURNAL_STREAM"), io::stderr());
    let file = stream.as_fd().try_clone_to_owned().map(std::fs::File::from);
    let actual = file.and_then(|file| file.metadata());
    actual.is_ok_and(|actual| named == Ok(format!("{}:{}", actual.dev(), actual.ino())))
}

#[cfg(not(target_os = "linux"))]
fn is_journal() -> bool {
    false
}

pub fn start_logging(level: LevelFilter) -> io::Result<()> {
    let to_journal = is_journal();
    let warning = if to_journal { "<4>" } else { "warning: " };
    let builder = NonBlockingBuilder::default().buffered_lines_limit(QUEUED_LINES);
    let (queue, writer) = builder.thread_name("log").finish(Sink { warning, told: 0 });
    DROPPED.get_or_init(|| queue.error_counter());
    let writer = Mutex::new(Some(writer));
    log::set_boxed_logger(Box::new(Logger {
        to_journal,
        queue,
        writer,
    }))
    .map_err(io::Error::other)?;
    log::set_max_level(level);
    Ok(())
}
