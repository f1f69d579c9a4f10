//! A drive, perhaps with a daemon, and what can go wrong with them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::sys::signal::Signal;
use tempfile::TempDir;

use crate::daemon::Daemon;
use crate::drive::Drive;

const SLOW_READ: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    None,
    DriveSlow,
    DriveHangs,
    DriveFails,
    DrivePulled,
    DaemonStopped,
    DaemonKilled,
}

impl Fault {
    /// Those under which no new page arrives.
    pub const OUTAGES: [Self; 5] = [
        Self::DriveHangs,
        Self::DriveFails,
        Self::DrivePulled,
        Self::DaemonStopped,
        Self::DaemonKilled,
    ];
}

pub struct Site {
    drive: Option<Drive>,
    pub daemon: Option<Daemon>,
    source: PathBuf,
    mount_point: TempDir,
}

impl Site {
    /// A mirror of `source`, for engines that read it themselves.
    pub fn new(source: &Path) -> Self {
        let mount_point = TempDir::new().unwrap();
        Self {
            drive: Some(Drive::mount_at(source, mount_point.path())),
            daemon: None,
            source: source.into(),
            mount_point,
        }
    }

    pub fn with_daemon(source: &Path, arguments: &[&str]) -> Self {
        let mut site = Self::new(source);
        site.daemon = Some(Daemon::start(&[site.mount_point.path()], arguments));
        site.await_tables();
        site
    }

    /// Returns once the daemon lists the tables on the drive.
    fn await_tables(&self) {
        let daemon = self.daemon.as_ref().unwrap();
        crate::daemon::eventually("the tables are listed", || daemon.count("/max_pieces") > 0);
    }

    /// An engine's `SyzygyPath`.
    pub fn path(&self) -> PathBuf {
        let folder = || self.mount_point.path().into();
        self.daemon.as_ref().map_or_else(folder, Daemon::socket)
    }

    /// A fault of the daemon does nothing where there is none.
    pub fn begin(&mut self, fault: Fault) {
        let drive = self.drive.as_ref().unwrap();
        // The kernel would soon hold all of these small tables, unlike a real set.
        drive.drop_kernel_cache();
        match (fault, &mut self.daemon) {
            (Fault::DriveSlow, _) => drive.set_delay(SLOW_READ),
            (Fault::DriveHangs, _) => drive.set_hanging(true),
            (Fault::DriveFails, _) => drive.set_failing(true),
            (Fault::DrivePulled, _) => self.drive = None,
            (Fault::DaemonStopped, Some(daemon)) => daemon.signal(Signal::SIGSTOP),
            (Fault::DaemonKilled, Some(daemon)) => daemon.kill(),
            _ => {}
        }
    }

    pub fn end(&mut self, fault: Fault) {
        let plug_in = || Drive::mount_at(&self.source, self.mount_point.path());
        let drive = self.drive.get_or_insert_with(plug_in);
        drive.set_delay(Duration::ZERO);
        drive.set_hanging(false);
        drive.set_failing(false);
        match (fault, &mut self.daemon) {
            (Fault::DaemonStopped, Some(daemon)) => daemon.signal(Signal::SIGCONT),
            (Fault::DaemonKilled, Some(daemon)) => daemon.restart(),
            _ => {}
        }
    }
}
