//! Whether pages that nobody had asked for are used.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use endbase_core::format::FileId;

use super::wishes::Reason;

/// A file starts as if this share of this many pages had been used.
const PRIOR_SHARE: f32 = 0.3;
const PRIOR_PAGES: f32 = 256.0;
/// A file's past counts half after this long, so reading ahead is tried again where it has stopped.
const HALF_LIFE: Duration = Duration::from_secs(10);

/// Pages that were read, and those of them that were used.
#[derive(Clone, Copy, Default)]
pub(super) struct Total {
    pub read: u64,
    pub used: u64,
}

struct Recent {
    read: f32,
    used: f32,
    since: Instant,
}

impl Recent {
    fn now(&self) -> [f32; 2] {
        let kept = (-self.since.elapsed().div_duration_f32(HALF_LIFE)).exp2();
        [self.read * kept, self.used * kept]
    }
}

#[derive(Default)]
pub(super) struct Payoff {
    pub ahead: Total,
    pub guessed: Total,
    files: HashMap<FileId, Recent>,
}

impl Payoff {
    /// Counts a page that was read for `reason` as read, or else as used.
    pub fn count(&mut self, file: FileId, reason: Reason, is_used: bool) {
        let total = match reason {
            Reason::Ahead => &mut self.ahead,
            _ => &mut self.guessed,
        };
        *(if is_used {
            &mut total.used
        } else {
            &mut total.read
        }) += 1;
        if reason == Reason::Ahead {
            let mut counts = self.files.get(&file).map_or([0.0; 2], Recent::now);
            counts[usize::from(is_used)] += 1.0;
            let ([read, used], since) = (counts, Instant::now());
            self.files.insert(file, Recent { read, used, since });
        }
    }

    /// The chance that a page of `file` is used after being read ahead.
    pub fn of(&self, file: FileId) -> f32 {
        let [read, used] = self.files.get(&file).map_or([0.0; 2], Recent::now);
        ((used + PRIOR_PAGES * PRIOR_SHARE) / (read + PRIOR_PAGES)).min(1.0)
    }
}
