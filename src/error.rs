//! The one error type of the probing interface.

use std::borrow::Cow;

/// Why a position got no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not a position.
    BadFen,
    /// The board breaks a rule of chess.
    IllegalPosition,
    /// A side may still castle, which no table covers.
    CastlingRights,
    /// The position has more pieces than any table.
    TooManyPieces,
    /// A table that the answer needs is absent.
    MissingTable,
    /// A table that the answer needs is damaged.
    CorruptTable,
    /// The drive or the daemon did not deliver in time, or at all.
    StorageUnavailable,
    /// A probe that may not wait needs a page that is still on its way.
    NotYet,
}

impl ErrorKind {
    /// The name that JSON output uses, such as `missing-table`.
    pub fn code(self) -> &'static str {
        match self {
            Self::BadFen => "bad-fen",
            Self::IllegalPosition => "illegal-position",
            Self::CastlingRights => "castling-rights",
            Self::TooManyPieces => "too-many-pieces",
            Self::MissingTable => "missing-table",
            Self::CorruptTable => "corrupt-table",
            Self::StorageUnavailable => "storage-unavailable",
            Self::NotYet => "not-yet",
        }
    }
}

/// A kind for programs and a message for people.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: Cow<'static, str>,
}

/// The result of a probe.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// A `&'static str` message allocates nothing, which probes inside a search rely on.
    pub fn new(kind: ErrorKind, message: impl Into<Cow<'static, str>>) -> Self {
        let message = message.into();
        Self { kind, message }
    }

    pub(crate) fn corrupt(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(ErrorKind::CorruptTable, message)
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Says where it went wrong, before the cause.
    #[cold]
    pub fn at(self, place: impl std::fmt::Display) -> Self {
        Self::new(self.kind, format!("{place}: {}", self.message))
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::UnexpectedEof => Self::corrupt("the file is cut short"),
            _ => Self::new(ErrorKind::StorageUnavailable, error.to_string()),
        }
    }
}
