//! Perfect endings for any UCI engine, by standing between it and a chess program.

mod adviser;
#[doc(hidden)]
pub mod commands;
mod engine;
#[doc(hidden)]
pub mod options;
mod report;
mod search;
mod session;
mod shortlist;

use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use adviser::{Advice, Adviser};
use endbase_client::{Tables, TablesOptions};
use endbase_core::{Error, Result};
use engine::Engine;
use session::{SHUTDOWN_TIME, Session};

use super::FiftyMoveRule;
use super::input::Lines;

/// How many of the program's lines are read ahead of the session, which bounds the memory.
const BACKLOG: usize = 64;

/// Where a [`Proxy`] finds its tables. It asks again after a failure, since they may come later.
pub trait TableSource: Send + Sync + 'static {
    /// Opens the tables. `warn` hears why a daemon that is there was passed over.
    fn open(&self, options: &TablesOptions, warn: &mut dyn FnMut(Error)) -> Result<Tables>;

    /// Whether [`TableSource::open`] would find other tables once the daemon has gone.
    fn has_fallback(&self) -> bool {
        false
    }

    /// `error` as the user should read it.
    fn explain(&self, error: Error) -> Error {
        error
    }
}

/// Why a [`Proxy`] ended before it was told to quit.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProxyError {
    /// The engine's command could not be run.
    #[error("cannot start the engine {name}")]
    NotStarted {
        /// The engine's program.
        name: String,
        /// What the system said.
        source: io::Error,
    },
    /// The engine crashed or left.
    #[error("the engine {name} stopped by itself ({status})")]
    Stopped {
        /// The engine's program.
        name: String,
        /// How it ended.
        status: ExitStatus,
    },
    /// The chess program could not be written to.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// A UCI engine made of tables and another engine.
pub struct Proxy<S> {
    /// The tables.
    pub source: S,
    /// If this ignores the rule, no UCI option brings it back.
    pub rule: FiftyMoveRule,
    /// The longest wait for the tables before the engine takes over.
    pub timeout: Duration,
}

/// What the session waits for. Lines are bytes, since names and paths need not be UTF-8.
enum Event {
    Gui(GuiLine),
    /// `None` is the end of its output.
    Engine(Option<Vec<u8>>),
    /// With the number of the question.
    Tables(u64, Advice),
    /// The daemon or its drive delivers again.
    TablesBack,
    /// Syzygy files have no values until they have been checked.
    TablesUnchecked,
}

/// Dropping it lets one more line be read.
struct GuiLine {
    bytes: Vec<u8>,
    is_cut: bool,
    room: Sender<()>,
}

impl Drop for GuiLine {
    fn drop(&mut self) {
        let _ = self.room.send(());
    }
}

impl<S: TableSource> Proxy<S> {
    /// Starts `engine`, and answers the commands in `input` until `quit` or their end.
    pub fn run(
        self,
        engine: &mut Command,
        input: impl Read + Send + 'static,
        output: &mut dyn Write,
    ) -> Result<(), ProxyError> {
        let name = engine.get_program().display().to_string();
        let mut child = match engine.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn() {
            Ok(child) => child,
            Err(source) => return Err(ProxyError::NotStarted { name, source }),
        };
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (to_engine, from_engine) = pipes.expect("both are piped");
        let (sender, events) = mpsc::channel();
        relay_gui(input, sender.clone());
        relay_engine(from_engine, sender.clone());
        let adviser = Adviser::start(Box::new(self.source), sender);
        let engine = Engine::new(to_engine);
        let was_told_to_quit =
            Session::new(engine, adviser, output, self.timeout, self.rule).run(&events);
        let status = reap(child)?;
        match was_told_to_quit? {
            true => Ok(()),
            false => Err(ProxyError::Stopped { name, status }),
        }
    }
}

/// The end of the input counts as `quit`.
fn relay_gui(input: impl Read + Send + 'static, events: Sender<Event>) {
    thread::spawn(move || {
        let (room, freed) = mpsc::channel();
        let lines = Lines::new(input).map_while(Result::ok);
        let lines = lines.map(|line| (line.bytes, line.is_cut));
        for (read, (bytes, is_cut)) in lines.chain([(b"quit".into(), false)]).enumerate() {
            if read >= BACKLOG {
                freed.recv().ok()?;
            }
            let unmarked = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
            let (bytes, room) = (unmarked.trim_ascii_end().to_vec(), room.clone());
            events
                .send(Event::Gui(GuiLine {
                    bytes,
                    is_cut,
                    room,
                }))
                .ok()?;
        }
        Some(())
    });
}

fn relay_engine(output: impl Read + Send + 'static, events: Sender<Event>) {
    thread::spawn(move || {
        let lines = Lines::new(output).map_while(Result::ok);
        let lines = lines.map(|line| Some(line.bytes.trim_ascii_end().to_vec()));
        lines
            .chain([None])
            .try_for_each(|line| events.send(Event::Engine(line)).ok())
    });
}

fn reap(mut engine: Child) -> io::Result<ExitStatus> {
    let deadline = Instant::now() + SHUTDOWN_TIME;
    while engine.try_wait()?.is_none() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(5));
    }
    engine.kill()?;
    engine.wait()
}
