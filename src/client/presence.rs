//! Telling an engine's user that the tables have gone, and that they have returned.

use std::fmt;
use std::sync::Arc;

/// A change in whether probes that miss the cache can be answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Presence {
    /// The daemon has gone, or does not answer.
    DaemonAway,
    /// A drive hangs, fails or has been pulled out.
    DriveAway,
    /// The daemon answers, and its socket passes no shared memory.
    CacheUnshared,
    /// The daemon answers, and its shared cache has a layout that this library cannot read.
    CacheOfOtherLayout,
    /// Syzygy files are being checked, and have no values yet. It is told only once, and no
    /// [`Presence::Back`] follows.
    Checking,
    /// All is well again.
    Back,
}

pub(crate) type Report = Arc<dyn Fn(&Presence) + Send + Sync>;

impl Presence {
    /// Whether probes have stopped, and not resumed.
    pub fn is_away(&self) -> bool {
        matches!(self, Self::DaemonAway | Self::DriveAway)
    }
}

impl fmt::Display for Presence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DaemonAway => "the tables are away: the daemon does not answer",
            Self::DriveAway => "the tables are away: `endbase status` says what ails their drive",
            Self::CacheUnshared => {
                "the daemon's cache cannot be shared through this socket, as when it is forwarded, \
                 so a search gets few table hits or none: run `endbase serve` on this machine, or \
                 in a container mount the socket's folder"
            }
            Self::CacheOfOtherLayout => {
                "the daemon's cache has another layout than this library reads, so a search gets \
                 few table hits or none: use a daemon and a library of one release of Endbase"
            }
            Self::Checking => {
                "Syzygy files are being checked before their first use, and their probes fail until then"
            }
            Self::Back => "the tables are back",
        })
    }
}
