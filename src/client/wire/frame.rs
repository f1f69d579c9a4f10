//! The header of every message, and cutting a stream into messages.

use std::io;

use byteorder::{ByteOrder, LE};
use endbase_core::{Error, ErrorKind};

pub const HEADER_BYTES: usize = 12;

/// What a request asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kind(pub u16);

impl Kind {
    pub const HELLO: Self = Self(1);
    pub const PROBE: Self = Self(2);
    pub const MOVES: Self = Self(3);
    pub const ENDINGS: Self = Self(4);
    pub const STATISTICS: Self = Self(5);
    pub const STATUS: Self = Self(6);
    pub const RESCAN: Self = Self(7);
    pub const EJECT: Self = Self(8);
    pub const ATTACH: Self = Self(9);
    pub const WANT: Self = Self(10);
    pub const OPTIONS: Self = Self(11);
    pub const ROOT: Self = Self(12);
}

/// Whether a request succeeded, or why not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Status(pub u16);

impl Status {
    pub const OK: Self = Self(0);
    pub const BAD_REQUEST: Self = Self(16);
    pub const UNKNOWN_KIND: Self = Self(17);
    pub const UNSUPPORTED_VERSION: Self = Self(18);
    pub const TOO_LARGE: Self = Self(19);
    pub const BUSY: Self = Self(20);
    pub const DENIED: Self = Self(21);
    /// Not the reply yet: the request is in hand.
    pub const WORKING: Self = Self(22);

    /// The errors of a probe, from status 1.
    const ERRORS: [ErrorKind; 8] = [
        ErrorKind::BadFen,
        ErrorKind::IllegalPosition,
        ErrorKind::CastlingRights,
        ErrorKind::TooManyPieces,
        ErrorKind::MissingTable,
        ErrorKind::CorruptTable,
        ErrorKind::StorageUnavailable,
        ErrorKind::NotYet,
    ];

    /// Whether it is one that a position can get.
    pub(super) fn is_probe_error(self) -> bool {
        (1..Self::BAD_REQUEST.0).contains(&self.0)
    }

    /// To a caller, a daemon that refuses for reasons of its own is one that does not deliver.
    pub(super) fn error_kind(self) -> ErrorKind {
        let known = Self::ERRORS.get(usize::from(self.0).wrapping_sub(1));
        *known.unwrap_or(&ErrorKind::StorageUnavailable)
    }
}

impl From<ErrorKind> for Status {
    fn from(kind: ErrorKind) -> Self {
        let place = Self::ERRORS.iter().position(|&known| known == kind);
        place.map_or(Self::BAD_REQUEST, |place| Self(place as u16 + 1))
    }
}

/// A reply that gives a reason in place of an answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{error}")]
pub struct Refusal {
    pub status: Status,
    pub error: Error,
}

impl Refusal {
    #[cold]
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        let error = Error::new(status.error_kind(), message.into());
        Self { status, error }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = error.kind().into();
        Self { status, error }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        refusal.error
    }
}

/// A message's header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    /// The bytes of the body.
    pub length: usize,
    pub tag: u32,
    pub kind: Kind,
    pub status: Status,
}

impl Frame {
    /// The header at the start of `bytes`, if all of it is there.
    #[inline]
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let header = bytes.first_chunk::<HEADER_BYTES>()?;
        Some(Self {
            length: LE::read_u32(header) as usize,
            tag: LE::read_u32(&header[4..]),
            kind: Kind(LE::read_u16(&header[8..])),
            status: Status(LE::read_u16(&header[10..])),
        })
    }
}

/// Appends a message whose body `put_body` appends.
#[inline]
pub fn write_message(
    out: &mut Vec<u8>,
    tag: u32,
    kind: Kind,
    status: Status,
    put_body: impl FnOnce(&mut Vec<u8>),
) {
    let start = out.len();
    out.extend([0; HEADER_BYTES]);
    put_body(out);
    let length = out.len() - start - HEADER_BYTES;
    LE::write_u32_into(&[length as u32, tag], &mut out[start..][..8]);
    LE::write_u16_into(&[kind.0, status.0], &mut out[start + 8..][..4]);
}

/// Bytes that have arrived and are not yet taken as messages.
#[derive(Default)]
pub struct Inbox {
    buffer: Vec<u8>,
    start: usize,
    end: usize,
}

impl Inbox {
    const LEAST_BYTES: usize = 4096;

    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    /// The next message's header, whether or not its body is here.
    #[inline]
    pub fn peek(&self) -> Option<Frame> {
        Frame::parse(&self.buffer[self.start..self.end])
    }

    /// Whether all of the next message is here.
    #[inline]
    pub fn is_ready(&self) -> bool {
        self.peek()
            .is_some_and(|frame| frame.length <= self.end - self.start - HEADER_BYTES)
    }

    #[inline]
    pub fn take(&mut self) -> Option<(Frame, &[u8])> {
        let frame = self.peek().filter(|_| self.is_ready())?;
        self.start += HEADER_BYTES + frame.length;
        Some((frame, &self.buffer[self.start - frame.length..self.start]))
    }

    /// Calls `read` once, with room for the next message. The caller has checked its length.
    #[inline]
    pub fn fill(&mut self, read: impl FnOnce(&mut [u8]) -> io::Result<usize>) -> io::Result<usize> {
        let needed = HEADER_BYTES + self.peek().map_or(0, |frame| frame.length);
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        if self.buffer.len() < needed {
            self.buffer.resize(needed.max(Self::LEAST_BYTES), 0);
        }
        let count = read(&mut self.buffer[self.end..])?;
        self.end += count;
        Ok(count)
    }
}
