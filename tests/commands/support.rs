//! Running the program, and tables to run it on.

use std::fs;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use endbase::Material;
use serde_json::Value;
use tempfile::TempDir;
use testkit::{endbase, small_tables};

pub const BROWNE: &str = "K3r3/8/5k2/Q7/8/8/8/8 w - - 0 1";
/// Only a hang takes this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Outcome {
    pub code: Option<i32>,
    pub bytes: Vec<u8>,
    pub out: String,
    pub err: String,
}

impl Outcome {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn failed(self) -> Self {
        assert_eq!(self.code, Some(1), "{}{}", self.out, self.err);
        self
    }

    /// Asserts that standard output or standard error has `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = format!("{}{}", self.out, self.err);
        assert!(said.contains(text), "no {text:?} in:\n{said}");
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).expect(&self.out)
    }
}

pub fn feed(command: &mut Command, input: impl AsRef<[u8]>) -> Outcome {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_ref()).unwrap();
    file.rewind().unwrap();
    let output = command.stdin(file).output().unwrap();
    Outcome {
        code: output.status.code(),
        out: String::from_utf8_lossy(&output.stdout).into(),
        err: String::from_utf8_lossy(&output.stderr).into(),
        bytes: output.stdout,
    }
}

pub fn run(command: &mut Command) -> Outcome {
    feed(command, "")
}

/// `endbase NAME --dir FOLDER`.
pub fn on(folder: &Path, name: &str) -> Command {
    let mut command = endbase();
    command.arg(name).arg("--dir").arg(folder);
    command
}

/// `endbase NAME` on all tables of 3 and 4 pieces.
pub fn command(name: &str) -> Command {
    on(small_tables(), name)
}

/// A folder of one's own, with `ending` and those that it leads to.
pub fn tables_for(ending: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    for ending in Material::with_successors([ending.parse().unwrap()]) {
        let name = format!("{ending}.ebt");
        fs::copy(small_tables().join(&name), folder.path().join(&name)).unwrap();
    }
    folder
}

pub fn copy_to(target: &Path, args: &[&str]) -> Outcome {
    run(command("copy").arg("--to").arg(target).args(args))
}

/// Like [`tables_for`], with only some layers.
pub fn layers_of(ending: &str, layers: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    copy_to(folder.path(), &[ending, "--layers", layers]).ok();
    folder
}

pub fn flip_bit(path: &Path, offset: usize) {
    let mut bytes = fs::read(path).unwrap();
    bytes[offset] ^= 0x10;
    fs::write(path, bytes).unwrap();
}

/// The pieces of `input` up to each `end` byte, read on a thread so that a wait can time out.
pub fn pieces_of(input: impl Read + Send + 'static, end: u8) -> Receiver<String> {
    let (sender, pieces) = mpsc::channel();
    std::thread::spawn(move || {
        let mut read = BufReader::new(input).split(end).map_while(Result::ok);
        read.try_for_each(|piece| sender.send(String::from_utf8_lossy(&piece).into()))
    });
    pieces
}

/// A running program that answers lines with lines.
pub struct Conversation {
    pub child: Child,
    input: ChildStdin,
    lines: Receiver<String>,
}

impl Conversation {
    pub fn start(command: &mut Command) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        Self {
            input: child.stdin.take().unwrap(),
            lines: pieces_of(child.stdout.take().unwrap(), b'\n'),
            child,
        }
    }

    pub fn send(&mut self, line: &str) {
        writeln!(self.input, "{line}").unwrap();
    }

    /// The lines up to and including the next that starts with `start`.
    #[track_caller]
    pub fn until(&mut self, start: &str) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        while lines.last().is_none_or(|last| !last.starts_with(start)) {
            match self.lines.recv_timeout(PATIENCE) {
                Ok(line) => lines.push(line),
                Err(error) => panic!("no {start:?} after {lines:?}: {error}"),
            }
        }
        lines
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
