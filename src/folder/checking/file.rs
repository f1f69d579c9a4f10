//! A table file that gives only bytes which have passed a checksum.

use std::ops::Deref;
use std::sync::Arc;
use std::time::{Duration, Instant};

use endbase_core::format::{PAYLOAD_BYTES, Part, ReadAt, TableFile};
use endbase_core::{Error, Layer, Material, Result};

use super::check::{Check, CheckOutcome, CheckProgress};
use super::queue::{BRIEF_WAIT, Queue};
use super::{CheckEvent, is_pending, lock};
use crate::{Format, Identity, OpenedFile};

/// What a probe that waits counts for at each look, beside one that has failed and moved on.
const WAITER_VOTES: u64 = 1000;
const GLANCE: Duration = Duration::from_millis(100);

/// How long a probe waits for a file's check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckWait {
    /// Until it ends.
    Whole,
    /// At most this long, and no longer than small files take.
    Brief(Duration),
}

impl CheckWait {
    /// An engine is on a clock, unless it gives a probe more than a week.
    #[inline]
    pub fn for_engine(timeout: Duration) -> Self {
        match timeout.as_secs() > 7 * 24 * 3600 {
            true => Self::Whole,
            false => Self::Brief(timeout),
        }
    }

    /// When a wait that begins now has to end.
    pub fn deadline(self) -> Option<Instant> {
        match self {
            Self::Whole => None,
            Self::Brief(most) => Some(Instant::now() + most.min(BRIEF_WAIT)),
        }
    }
}

/// Equal for two files only if their pages and guides may be taken for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ContentId {
    /// With the checksum of the header.
    Ebt(u64, u32),
    Syzygy {
        checksum: [u8; 16],
        file_bytes: u64,
        /// What the header said, which may have been before its check.
        header: (Material, Layer, usize),
        /// Unchecked pages count only for one writing of the file.
        writing: Option<[i64; 3]>,
    },
}

#[derive(Clone)]
pub struct CheckedFile {
    pub(super) opened: OpenedFile,
    /// `None` for an `.ebt` file, whose pages have checksums, and where `seals` is off.
    pub(super) check: Option<Arc<Check>>,
    pub(super) queue: Arc<Queue>,
}

impl Deref for CheckedFile {
    type Target = OpenedFile;

    fn deref(&self) -> &OpenedFile {
        &self.opened
    }
}

impl CheckedFile {
    fn is_unchecked(&self) -> bool {
        self.is_syzygy() && self.check.is_none() && self.seal.is_none()
    }

    /// Whether it is a Syzygy file with no seal at this moment.
    pub fn is_unsealed(&self) -> bool {
        self.is_unchecked() || self.check.as_ref().is_some_and(|it| !it.is_sealed())
    }

    /// Why it will give no value until it changes.
    pub fn refusal(&self) -> Option<Error> {
        self.check.as_ref()?.refusal()
    }

    /// Of two files that supply a layer, the one with less is used.
    pub fn precedence(&self) -> (bool, bool) {
        (self.is_syzygy(), self.refusal().is_some())
    }

    pub fn progress(&self) -> Option<CheckProgress> {
        self.check.as_ref().map(|it| it.progress())
    }

    pub fn content_id(&self) -> ContentId {
        match &self.format {
            Format::Ebt(header) => ContentId::Ebt(
                header.content_id,
                crc32fast::hash(&header.to_page()[..PAYLOAD_BYTES]),
            ),
            Format::Syzygy(file) => ContentId::Syzygy {
                checksum: file.checksum,
                file_bytes: file.table.file_bytes,
                header: (file.table.ending, file.table.layer, file.table.guide_bytes),
                writing: self.is_unchecked().then_some(self.identity.writing),
            },
        }
    }

    /// Whether it can be read now. If its check is pending, that gets `votes`, and the error is
    /// `NotYet`. It touches no drive.
    pub fn want(&self, votes: u64) -> Result<()> {
        let Some(check) = self.check.as_ref().filter(|it| !it.is_sealed()) else {
            return Ok(());
        };
        let sealed = check.seal();
        if is_pending(&sealed) {
            self.queue.want(check, votes);
        }
        sealed.map(drop)
    }

    /// Like [`CheckedFile::want`], after waiting for the check until `until`.
    pub fn want_by(&self, until: Instant) -> Result<()> {
        match (self.want(WAITER_VOTES), &self.check) {
            (wanted, Some(check)) if is_pending(&wanted) => {
                check.await_end(until);
                self.want(1)
            }
            (wanted, _) => wanted,
        }
    }

    /// Like [`CheckedFile::want_by`], for a probe that is in a hurry.
    pub fn want_briefly(&self, deadline: Instant) -> Result<()> {
        let mut wanted = self.want(1);
        if is_pending(&wanted) {
            let until = deadline.min(self.queue.brief_end());
            if Instant::now() < until {
                wanted = self.want_by(until);
            }
        }
        if is_pending(&wanted) {
            (self.queue.keeper.listener)(CheckEvent::Missed);
        }
        wanted
    }

    /// Waits for as long as its check takes.
    pub fn await_check(&self) -> Result<()> {
        let (listener, mut has_told) = (&self.queue.keeper.listener, false);
        loop {
            let wanted = self.want_by(Instant::now() + GLANCE);
            if let Some(check) = self.check.as_ref().filter(|_| is_pending(&wanted)) {
                listener(CheckEvent::Waiting(check.progress()));
                has_told = true;
            } else {
                if has_told {
                    listener(CheckEvent::Waited);
                }
                return wanted;
            }
        }
    }

    /// How long its drive has been over a read for a check.
    pub fn check_silence(&self) -> Duration {
        self.queue.silent_for()
    }

    /// Calls off its check, and waits until that has closed the file.
    pub fn withdraw(&self) {
        if let Some(check) = &self.check {
            check.end(CheckOutcome::Withdrawn);
            drop(lock(&check.reading));
        }
    }

    /// The bytes of `part`, and if that is a page, of the next `more` pages. They are never those
    /// of a file that has taken this one's place. It fails with `NotYet` while a check is pending.
    pub fn read(&self, bytes: &impl ReadAt, part: Part, more: u64) -> Result<Vec<u8>> {
        self.queue.ahead(|| match (&self.format, &self.check) {
            (Format::Ebt(header), _) => {
                TableFile::with_header(bytes, header.clone()).read_part(part, more)
            }
            (Format::Syzygy(file), Some(check)) => {
                let seal = check.seal()?;
                let vouch = |first, pages: &[u8]| check.vouch(&seal, first, pages);
                file.read_part(bytes, part, more, vouch)
            }
            (Format::Syzygy(file), None) => {
                let vouch = |first, pages: &[u8]| match &self.seal {
                    Some(seal) => seal.check(first, pages),
                    None if Identity::of(&self.path)?.writing == self.identity.writing => Ok(()),
                    None => Err(Error::unavailable(
                        "the file has changed since it was opened",
                    )),
                };
                file.read_part(bytes, part, more, vouch)
            }
        })
    }
}
