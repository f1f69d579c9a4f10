//! The targets for what people and chess programs write. `cargo test --test commands` calls them
//! too.

mod list;
mod pgn;
mod uci;

use std::io::{self, Read};

pub use list::list;
pub use pgn::pgn;
pub use uci::uci;

/// Gives its bytes a few at a time, as a pipe may.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = buffer.len().min(1 + self.0.len() % 61);
        self.0.read(&mut buffer[..len])
    }
}

/// A message may end up in a log or a terminal.
fn check_message(message: &str) {
    assert!(
        !message.contains(char::is_control) && message.len() < 1000,
        "{message:?}"
    );
}
