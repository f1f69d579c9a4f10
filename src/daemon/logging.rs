//! Log lines on standard error, in the journal's form where it is listening.
//!
//! A thread of its own writes them, so a standard error that nobody reads holds up nothing else.

use std::io::{self, Write};
use std::os::fd::AsFd;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Duration;

use log::{Level, LevelFilter, Log, Metadata, Record};

/// Lines past these are dropped.
const QUEUED_LINES: usize = 1024;
const LONGEST_FLUSH: Duration = Duration::from_millis(200);

static DROPPED: AtomicU64 = AtomicU64::new(0);

pub(super) fn dropped_lines() -> u64 {
    DROPPED.load(Relaxed)
}

enum Message {
    Line(String),
    /// Answered once all before it is written.
    Flush(SyncSender<()>),
}

fn write_lines(messages: Receiver<Message>, warning: &str) {
    let mut told = 0;
    for message in messages {
        let dropped = dropped_lines() - told;
        if dropped > 0 {
            told += dropped;
            let line = format!("{warning}{dropped} lines were dropped, since nobody read them\n");
            let _ = io::stderr().write_all(line.as_bytes());
        }
        match message {
            Message::Line(line) => _ = io::stderr().write_all(line.as_bytes()),
            Message::Flush(done) => _ = done.try_send(()),
        }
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
    queue: SyncSender<Message>,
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
        if self.queue.try_send(Message::Line(line)).is_err() {
            DROPPED.fetch_add(1, Relaxed);
        }
    }

    fn flush(&self) {
        let (done, is_done) = mpsc::sync_channel(1);
        if self.queue.try_send(Message::Flush(done)).is_ok() {
            let _ = is_done.recv_timeout(LONGEST_FLUSH);
        }
    }
}

/// The variable is inherited by any child, so it counts only if it names this very stream.
fn is_journal() -> bool {
    let (named, stream) = (std::env::var("JOURNAL_STREAM"), io::stderr());
    let actual = nix::sys::stat::fstat(stream.as_fd());
    actual.is_ok_and(|actual| named == Ok(format!("{}:{}", actual.st_dev, actual.st_ino)))
}

pub fn start_logging(level: LevelFilter) -> io::Result<()> {
    let (to_journal, (queue, messages)) = (is_journal(), mpsc::sync_channel(QUEUED_LINES));
    let warning = if to_journal { "<4>" } else { "warning: " };
    super::spawn("log", move || write_lines(messages, warning))?;
    let _ = log::set_boxed_logger(Box::new(Logger { to_journal, queue }));
    log::set_max_level(level);
    Ok(())
}
