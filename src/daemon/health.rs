//! How each folder and its drives are doing.

use std::time::Duration;

use super::Daemon;
use super::problem::with_cure;
use super::watch::Watch;

/// A drive that is silent for less is not worth a word from every engine.
const NOTICED: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Health {
    Ready,
    Hanging,
    Ejected,
    /// Nothing has been at the path since the daemon started.
    NeverSeen,
    /// It had tables, and now has none or is gone itself.
    Pulled,
    Unreadable(String),
}

impl Health {
    /// `state` in the status, which has four values.
    pub fn state(&self) -> &'static str {
        match self {
            Self::Ready => "ready",
            Self::Hanging => "hanging",
            Self::Ejected => "ejected",
            Self::NeverSeen | Self::Pulled | Self::Unreadable(_) => "unreadable",
        }
    }

    pub fn reason(&self) -> Option<&'static str> {
        match self {
            Self::NeverSeen => Some("never-seen"),
            Self::Pulled => Some("pulled"),
            _ => None,
        }
    }

    pub fn advice(&self) -> Option<&str> {
        Some(match self {
            Self::Ready => return None,
            Self::Hanging => "its drive does not answer: wait for it, or plug it in afresh",
            Self::Ejected => "unmount its drive, or run `endbase eject --undo`",
            Self::NeverSeen => {
                "no such folder has existed since the daemon started: correct the path in --dir \
                 or `dir`, or mount its drive"
            }
            Self::Pulled => "its drive was pulled out: plug it in and mount it again",
            Self::Unreadable(why) => why,
        })
    }
}

impl Daemon {
    pub(super) fn health(&self, watch: &Watch) -> Health {
        let limit = self.config.read_timeout;
        if watch.busy_for() > limit
            || self.any_device(&watch.devices(), |it| it.silent_for() > limit)
        {
            return Health::Hanging;
        }
        let contents = watch.contents();
        let mut tables = contents
            .files
            .iter()
            .filter_map(|it| it.table.as_ref().ok());
        if tables.any(|table| table.opened.check_silence() > limit) {
            return Health::Hanging;
        }
        let fault = contents.unreadable.iter().find(|it| it.path == watch.root);
        match fault.map(|it| (it.error.io_kind(), &it.error)) {
            _ if contents.is_ejected => Health::Ejected,
            Some((Some(std::io::ErrorKind::PermissionDenied), error)) => {
                Health::Unreadable(with_cure(error))
            }
            _ if contents.files.is_empty() && !contents.gone.is_empty() => Health::Pulled,
            Some((Some(std::io::ErrorKind::NotFound), _)) if contents.has_existed => Health::Pulled,
            Some((Some(std::io::ErrorKind::NotFound), _)) => Health::NeverSeen,
            Some((_, error)) => Health::Unreadable(with_cure(error)),
            None => Health::Ready,
        }
    }

    /// How many folders have tables that cannot be read now.
    pub(super) fn folders_away(&self) -> usize {
        let is_away = |watch: &Watch| {
            let contents = watch.contents();
            let has_left = contents.files.is_empty() && !contents.gone.is_empty();
            drop(contents);
            has_left
                || self.any_device(&watch.devices(), |it| {
                    it.is_failing() || it.silent_for() > NOTICED
                })
        };
        self.library
            .watches()
            .iter()
            .filter(|it| is_away(it))
            .count()
    }
}
