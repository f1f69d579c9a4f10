//! Debian's Ethereal, unmodified, with a library of our choice as its Fathom.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

const PROGRAM: &str = "/usr/games/ethereal-chess";
/// Only a broken engine is silent for this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// The counters of a search's latest `info` line, and at the end its move.
#[derive(Clone, Debug, Default)]
pub struct Search {
    pub nodes: u64,
    pub milliseconds: u64,
    pub table_hits: u64,
    pub best_move: Option<String>,
}

impl Search {
    /// Ethereal plays a root probe's move without searching.
    pub fn came_from_root_probe(&self) -> bool {
        self.nodes == 0 && self.table_hits == 1
    }

    fn update(&mut self, line: &str) {
        let words: Vec<&str> = line.split_whitespace().collect();
        for pair in words.windows(2) {
            match (pair[0], pair[1].parse()) {
                ("nodes", Ok(count)) => self.nodes = count,
                ("time", Ok(count)) => self.milliseconds = count,
                ("tbhits", Ok(count)) => self.table_hits = count,
                ("bestmove", _) => self.best_move = Some(pair[1].into()),
                _ => {}
            }
        }
    }
}

pub struct Ethereal {
    child: Child,
    lines: Receiver<String>,
    search: Search,
}

impl Ethereal {
    /// `libraries` holds a `libfathom.so.1`, whose `tb_init` gets `tables`.
    pub fn start(libraries: &Path, tables: &Path, environment: &[(&str, &str)]) -> Self {
        let mut child = Command::new(PROGRAM)
            .env("LD_LIBRARY_PATH", libraries)
            .envs(environment.iter().copied())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("the package ethereal-chess is installed");
        let output = BufReader::new(child.stdout.take().unwrap()).lines();
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            output
                .map_while(Result::ok)
                .try_for_each(|l| sender.send(l))
        });
        let mut engine = Self {
            child,
            lines,
            search: Search::default(),
        };
        let option = format!("setoption name SyzygyPath value {}", tables.display());
        engine.send(&option);
        engine.synchronise();
        engine
    }

    pub fn send(&mut self, command: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{command}").unwrap();
    }

    fn next_line(&self) -> String {
        let line = self.lines.recv_timeout(PATIENCE);
        line.expect("the engine died or hangs")
    }

    fn synchronise(&mut self) {
        self.send("isready");
        while self.next_line() != "readyok" {}
    }

    /// Starts a search that knows nothing of earlier ones.
    pub fn go(&mut self, fen: &str, limit: &str) {
        self.synchronise();
        self.search = Search::default();
        self.send(&format!("ucinewgame\nposition fen {fen}\ngo {limit}"));
    }

    /// Follows the search until `enough`, or to its end.
    pub fn follow(&mut self, enough: impl Fn(&Search) -> bool) -> Search {
        while self.search.best_move.is_none() && !enough(&self.search) {
            let line = self.next_line();
            self.search.update(&line);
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
impl Drop for Ethereal {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
