mod adviser;
mod commands;
mod engine;
mod options;
mod search;
mod session;

use std::ffi::OsString;
use std::io::{self, Read};
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use endbase::study::input::Lines;

use super::tables::Source;
use super::terminal::RuleFlag;
use adviser::{Advice, Adviser};
use engine::Engine;
use session::{SHUTDOWN_TIME, Session};

/// How many of the program's lines are read ahead of the session, which bounds the memory.
const BACKLOG: usize = 64;

/// Give any UCI engine perfect endings
///
/// Set this command as the engine in your chess program. In a position that the tables cover it
/// moves at once. Elsewhere, or if the tables are slow or away, the engine plays.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  endbase uci -- /usr/games/stockfish")]
pub struct Args {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    rule: RuleFlag,
    /// The longest wait for the tables before the engine takes over. A short clock shortens it
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 2000)]
    timeout: u32,
    /// The engine and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "ENGINE")]
    engine: Vec<OsString>,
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

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let name = args.engine[0].display();
    let mut engine = Command::new(&args.engine[0])
        .args(&args.engine[1..])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot start the engine {name}"))?;
    let pipes = engine.stdin.take().zip(engine.stdout.take());
    let (to_engine, from_engine) = pipes.context("the engine has no pipes")?;
    let (sender, events) = mpsc::channel();
    relay_gui(sender.clone());
    relay_engine(from_engine, sender.clone());
    let adviser = Adviser::start(args.source, sender);
    let timeout = Duration::from_millis(args.timeout.into());
    let session = Session::new(Engine::new(to_engine), adviser, timeout, args.rule.get());
    let was_told_to_quit = session.run(&events);
    let status = reap(engine)?;
    ensure!(
        was_told_to_quit?,
        "the engine {name} stopped by itself ({status})"
    );
    Ok(ExitCode::SUCCESS)
}

/// The end of the input counts as `quit`.
fn relay_gui(events: Sender<Event>) {
    thread::spawn(move || {
        let (room, freed) = mpsc::channel();
        let lines = Lines::new(io::stdin()).map_while(Result::ok);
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
