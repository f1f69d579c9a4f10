mod adviser;
mod commands;
mod session;

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read};
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};

use super::tables::Source;
use adviser::{Advice, Adviser};
use session::{SHUTDOWN_TIME, Session};

/// Give any UCI engine perfect endings
///
/// Set this command as the engine in your chess program. In a position that the tables cover it
/// moves at once. Elsewhere, or if the tables are slow or away, the engine plays.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  endbase uci -- /usr/games/stockfish")]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// The longest wait for the tables before the engine takes over. A short clock shortens it
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 2000)]
    timeout: u32,
    /// The engine and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "ENGINE")]
    engine: Vec<OsString>,
}

/// What the session waits for. `None` is the end of a stream.
enum Event {
    Gui(Option<Vec<u8>>),
    Engine(Option<Vec<u8>>),
    Tables(Advice),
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
    relay(io::stdin(), Event::Gui, sender.clone());
    relay(from_engine, Event::Engine, sender.clone());
    let adviser = Adviser::start(args.source, sender);
    let timeout = Duration::from_millis(args.timeout.into());
    let was_told_to_quit = Session::new(to_engine, adviser, timeout).run(&events);
    let status = reap(engine)?;
    ensure!(
        was_told_to_quit?,
        "the engine {name} stopped by itself ({status})"
    );
    Ok(ExitCode::SUCCESS)
}

/// Passes on lines as bytes, since names and paths in them need not be UTF-8.
fn relay(
    input: impl Read + Send + 'static,
    event: fn(Option<Vec<u8>>) -> Event,
    sender: Sender<Event>,
) {
    thread::spawn(move || {
        let lines = BufReader::new(input).split(b'\n').map_while(Result::ok);
        let lines = lines.map(|line| line.trim_ascii_end().to_vec());
        let mut events = lines.map(Some).chain([None]).map(event);
        events.try_for_each(|event| sender.send(event)).ok()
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
