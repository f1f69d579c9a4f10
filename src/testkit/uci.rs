//! A UCI engine in a process of its own.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// Only a broken engine is silent for this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// Variables for an engine's environment.
pub type Environment<'a> = &'a [(&'a str, &'a str)];

/// The counters of a search's latest `info` line, and at the end its move.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Search {
    pub nodes: u64,
    pub milliseconds: u64,
    pub table_hits: u64,
    /// By `multipv`, the latest score, such as `mate 3`, and its moves.
    pub lines: Vec<(String, Vec<String>)>,
    /// Every such line, in order.
    pub printed: Vec<(String, Vec<String>)>,
    pub best_move: Option<String>,
}

impl Search {
    /// Ethereal plays a root probe's move without searching.
    pub fn came_from_root_probe(&self) -> bool {
        self.nodes == 0 && self.table_hits == 1
    }

    pub fn score(&self) -> &str {
        &self.lines[0].0
    }

    fn update(&mut self, line: &str) {
        let words: Vec<&str> = line.split_whitespace().collect();
        let (mut number, mut score) = (1, String::new());
        for (at, pair) in words.windows(2).enumerate() {
            match (pair[0], pair[1].parse()) {
                ("string", _) => return,
                ("nodes", Ok(count)) => self.nodes = count,
                ("time", Ok(count)) => self.milliseconds = count,
                ("tbhits", Ok(count)) => self.table_hits = count,
                ("multipv", Ok(count)) => number = count as usize,
                ("cp" | "mate", _) => score = pair.join(" "),
                ("pv", _) => {
                    self.lines
                        .resize(self.lines.len().max(number), Default::default());
                    let moves = words[at + 1..].iter().map(|&word| word.into());
                    self.lines[number - 1] = (score.clone(), moves.collect());
                    self.printed.push(self.lines[number - 1].clone());
                }
                ("bestmove", _) => self.best_move = Some(pair[1].into()),
                _ => {}
            }
        }
    }
}

/// Why an engine gave no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Silence {
    Late,
    Dead,
}

pub struct Engine {
    child: Child,
    lines: Receiver<String>,
    search: Search,
    messages: Arc<Mutex<Vec<String>>>,
}

/// Where `tests/matches/build-stockfish` has put `stock`, or `ours`.
pub fn stockfish_program(name: &str) -> PathBuf {
    let path = crate::scratch_root().with_file_name("stockfish").join(name);
    assert!(
        path.exists(),
        "no {}: run tests/matches/build-stockfish",
        path.display()
    );
    path
}

impl Engine {
    /// Debian's Ethereal, unmodified. `libraries` holds the `libfathom.so.1` for it.
    pub fn ethereal(libraries: &Path, tables: &Path, environment: Environment) -> Self {
        let mut command = Command::new("/usr/games/ethereal-chess");
        command.env("LD_LIBRARY_PATH", libraries);
        Self::start(command, tables, environment)
    }

    /// `name` is `stock` or `ours`.
    pub fn stockfish(name: &str, tables: &Path, environment: Environment) -> Self {
        Self::start(Command::new(stockfish_program(name)), tables, environment)
    }

    /// Stock Stockfish behind `endbase uci`, which waits for the tables in `folder`.
    pub fn behind_uci(folder: &Path) -> Self {
        let mut command = crate::endbase();
        command.args(["uci", "--timeout", "60000", "--dir"]);
        command
            .arg(folder)
            .arg("--")
            .arg(stockfish_program("stock"));
        let mut engine = Self::spawn(command);
        engine.synchronise();
        engine
    }

    pub fn start(mut command: Command, tables: &Path, environment: Environment) -> Self {
        let seals = crate::scratch_root().join("engine-seals");
        command.env("ENDBASE_SEALS", seals);
        command.envs(environment.iter().copied());
        let mut engine = Self::spawn(command);
        engine.set("SyzygyPath", tables.display());
        engine.synchronise();
        engine
    }

    /// Starts it, and sends it nothing.
    pub fn spawn(mut command: Command) -> Self {
        let pipes = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = pipes
            .spawn()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let (sender, lines) = channel();
        let messages = Arc::<Mutex<Vec<String>>>::default();
        let output: Box<dyn Read + Send> = Box::new(child.stdout.take().unwrap());
        let errors = Box::new(child.stderr.take().unwrap());
        for (stream, sender) in [(output, Some(sender)), (errors, None)] {
            let messages = messages.clone();
            std::thread::spawn(move || {
                for line in BufReader::new(stream).lines().map_while(Result::ok) {
                    if let Some((_, message)) = line.split_once("endbase: ") {
                        messages.lock().unwrap().push(message.into());
                    }
                    sender.as_ref().inspect(|sender| _ = sender.send(line));
                }
            });
        }
        let search = Search::default();
        Self {
            child,
            lines,
            search,
            messages,
        }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// How many of Endbase's messages have had `words` in them, on either stream.
    pub fn times_said(&self, words: &str) -> usize {
        let messages = self.messages.lock().unwrap();
        messages.iter().filter(|it| it.contains(words)).count()
    }

    /// A dead engine shows when its answer is awaited.
    pub fn send(&mut self, command: &str) {
        _ = writeln!(self.child.stdin.as_mut().unwrap(), "{command}");
    }

    pub fn set(&mut self, option: &str, value: impl std::fmt::Display) {
        self.send(&format!("setoption name {option} value {value}"));
    }

    fn line_by(&self, deadline: Instant) -> Result<String, Silence> {
        let line = self
            .lines
            .recv_timeout(deadline.saturating_duration_since(Instant::now()));
        line.map_err(|error| match error {
            RecvTimeoutError::Timeout => Silence::Late,
            RecvTimeoutError::Disconnected => Silence::Dead,
        })
    }

    /// What it prints until it is ready.
    pub fn try_synchronise(&mut self) -> Result<Vec<String>, Silence> {
        self.send("isready");
        let lines = std::iter::repeat_with(|| self.line_by(Instant::now() + PATIENCE));
        lines
            .take_while(|line| line.as_deref() != Ok("readyok"))
            .collect()
    }

    pub fn synchronise(&mut self) -> Vec<String> {
        self.try_synchronise().expect("the engine answers")
    }

    /// Starts a search that knows nothing of earlier ones. `fen` may be followed by `moves`.
    pub fn go(&mut self, fen: &str, limit: &str) {
        self.send("ucinewgame");
        self.synchronise();
        self.go_on(fen, limit);
    }

    /// Starts a search in the same game.
    pub fn go_on(&mut self, fen: &str, limit: &str) {
        self.search = Search::default();
        self.send(&format!("position fen {fen}\ngo {limit}"));
    }

    /// Follows the search until `enough`, or to its end.
    pub fn follow(&mut self, enough: impl Fn(&Search) -> bool) -> Search {
        while self.search.best_move.is_none() && !enough(&self.search) {
            let line = self.line_by(Instant::now() + PATIENCE);
            self.search.update(&line.expect("the engine answers"));
        }
        self.search.clone()
    }

    /// Reads what the engine has said so far.
    pub fn catch_up(&mut self) -> Search {
        for line in self.lines.try_iter() {
            self.search.update(&line);
        }
        self.search.clone()
    }

    pub fn finish(&mut self) -> Search {
        self.follow(|_| false)
    }

    pub fn finish_by(&mut self, deadline: Instant) -> Result<Search, Silence> {
        while self.search.best_move.is_none() {
            let line = self.line_by(deadline)?;
            self.search.update(&line);
        }
        Ok(self.search.clone())
    }

    pub fn search(&mut self, fen: &str, limit: &str) -> Search {
        self.go(fen, limit);
        self.finish()
    }

    pub fn quit(mut self) {
        self.send("quit");
        assert!(self.child.wait().unwrap().success());
    }
}

/// Sends SIGKILL.
impl Drop for Engine {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
