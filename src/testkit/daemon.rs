//! A real `endbase serve` on a socket of its own.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use endbase::client::Client;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::TempDir;

/// Far longer than anything takes, so that a loaded machine fails no test.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Polls until `holds`, and panics if that takes longer than [`PATIENCE`].
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Dropping it kills the process.
pub struct Daemon {
    child: Child,
    args: Vec<OsString>,
    home: TempDir,
}

impl Daemon {
    /// Serves `dirs` with these further arguments, and returns once the daemon answers.
    pub fn start(dirs: &[&Path], args: &[&str]) -> Self {
        Self::start_with(dirs, args, |_| {})
    }

    /// Like [`Daemon::start`], and `adjust` may change the command of this first start.
    pub fn start_with(dirs: &[&Path], args: &[&str], adjust: impl FnOnce(&mut Command)) -> Self {
        let home = tempfile::tempdir().unwrap();
        let dirs = dirs.iter().flat_map(|&dir| ["--dir".into(), dir.into()]);
        let args: Vec<OsString> = dirs.chain(args.iter().map(Into::into)).collect();
        let mut command = Self::command(home.path(), &args);
        adjust(&mut command);
        let child = command.spawn().unwrap();
        let mut daemon = Self { child, args, home };
        daemon.await_answer();
        daemon
    }

    fn command(home: &Path, args: &[OsString]) -> Command {
        let log = File::options()
            .create(true)
            .append(true)
            .open(home.join("log"))
            .unwrap();
        let mut command = crate::endbase();
        command
            .arg("serve")
            .args(args)
            .arg("--socket")
            .arg(home.join("socket"));
        command
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        command
    }

    fn await_answer(&mut self) {
        eventually("the daemon answers", || {
            assert!(self.is_running(), "the daemon has exited:\n{}", self.log());
            self.client().status().is_ok()
        });
    }

    pub fn socket(&self) -> PathBuf {
        self.home.path().join("socket")
    }

    /// A new client, which has not connected yet.
    pub fn client(&self) -> Client {
        Client::at(self.socket()).with_timeout(PATIENCE)
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn status(&self) -> Value {
        serde_json::from_str(&self.client().status().unwrap()).unwrap()
    }

    /// A number in the status, such as `/reads/count`.
    pub fn count(&self, pointer: &str) -> u64 {
        self.status().pointer(pointer).unwrap().as_u64().unwrap()
    }

    /// All that it has printed, over all restarts.
    pub fn log(&self) -> String {
        fs::read_to_string(self.home.path().join("log")).unwrap()
    }

    /// The log is written behind the work that it tells of.
    #[track_caller]
    pub fn await_log(&self, words: &str) {
        eventually(words, || self.log().contains(words));
    }

    /// `RssAnon` plus `RssShmem`, in bytes.
    pub fn memory(&self) -> u64 {
        self.resident("RssAnon:") + self.resident("RssShmem:")
    }

    /// A field of `/proc/PID/status`, in bytes.
    pub fn resident(&self, field: &str) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap();
        let mut words = status.split_whitespace().skip_while(|&word| word != field);
        words.nth(1).unwrap().parse::<u64>().unwrap() * 1024
    }

    pub fn descriptors(&self) -> usize {
        fs::read_dir(format!("/proc/{}/fd", self.pid()))
            .unwrap()
            .count()
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.pid() as i32), signal).unwrap();
    }

    /// Sends SIGTERM and waits for the end.
    pub fn stop(&mut self) -> ExitStatus {
        self.signal(Signal::SIGTERM);
        eventually("the daemon stops", || !self.is_running());
        self.child.wait().unwrap()
    }

    /// Sends SIGKILL, which leaves the socket file behind.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    /// Kills it if it runs, and starts it again on the same socket.
    pub fn restart(&mut self) {
        self.kill();
        self.child = Self::command(self.home.path(), &self.args).spawn().unwrap();
        self.await_answer();
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.child.kill();
        // A thread that is stuck in a hanging drive delays the exit until the drive is dropped too.
        let started = Instant::now();
        while self.is_running() && started.elapsed() < Duration::from_secs(2) {
            std::thread::sleep(Duration::from_millis(2));
        }
        if std::thread::panicking() {
            eprintln!("The daemon's log:\n{}", self.log());
        }
    }
}
