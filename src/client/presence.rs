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
    /// All is well again.
    Back,
}

pub(crate) type Report = Arc<dyn Fn(&Presence) + Send + Sync>;

impl Presence {
    /// Whether probes have stopped, and not resumed.
    pub fn is_away(&self) -> bool {
        *self != Self::Back
    }
}

impl fmt::Display for Presence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DaemonAway => "the tables are away: the daemon does not answer",
            Self::DriveAway => "the tables are away: `endbase status` says what ails their drive",
            Self::Back => "the tables are back",
        })
    }
}
