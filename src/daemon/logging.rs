//! Log lines on standard error, in the journal's form where it is listening.

use std::io::{self, Write};
use std::os::fd::AsFd;

use log::{Level, LevelFilter, Log, Metadata, Record};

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
        let _ = io::stderr().write_all(line.as_bytes());
    }

    fn flush(&self) {}
}

/// The variable is inherited by any child, so it counts only if it names this very stream.
fn is_journal() -> bool {
    let (named, stream) = (std::env::var("JOURNAL_STREAM"), io::stderr());
    let actual = nix::sys::stat::fstat(stream.as_fd());
    actual.is_ok_and(|actual| named == Ok(format!("{}:{}", actual.st_dev, actual.st_ino)))
}

pub fn start_logging(level: LevelFilter) {
    let to_journal = is_journal();
    let _ = log::set_boxed_logger(Box::new(Logger { to_journal }));
    log::set_max_level(level);
}
