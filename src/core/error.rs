//! The one error type of the probing interface.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use crate::{Layer, Material};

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

/// A kind and some fields for programs, and a message for people.
///
/// It displays as its [message](Error::message), and then any [advice](Error::advice). Two errors
/// are equal if their kinds and messages are.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    cause: Cause,
}

/// Making or cloning all but the last allocates nothing, which probes inside a search rely on.
#[derive(Clone, Debug)]
enum Cause {
    Fixed(&'static str),
    /// An ending, or only one layer of it.
    Missing(Material, Option<Layer>),
    TooManyPieces {
        pieces: u8,
        limit: u8,
    },
    Detailed(Arc<Details>),
}

#[derive(Clone, Debug, Default)]
pub struct Details {
    pub message: String,
    pub advice: Option<String>,
    pub ending: Option<Material>,
    pub layer: Option<Layer>,
    pub path: Option<PathBuf>,
    pub page: Option<u64>,
    pub io_kind: Option<io::ErrorKind>,
}

/// The result of a probe.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// A `&'static str` message allocates nothing.
    #[inline]
    pub fn new(kind: ErrorKind, message: impl Into<Cow<'static, str>>) -> Self {
        let cause = match message.into() {
            Cow::Borrowed(message) => Cause::Fixed(message),
            Cow::Owned(message) => Cause::Detailed(Arc::new(Details {
                message,
                ..Details::default()
            })),
        };
        Self { kind, cause }
    }

    #[doc(hidden)]
    pub fn detailed(kind: ErrorKind, details: Details) -> Self {
        let cause = Cause::Detailed(Arc::new(details));
        Self { kind, cause }
    }

    #[inline]
    #[doc(hidden)]
    pub fn corrupt(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(ErrorKind::CorruptTable, message)
    }

    #[inline]
    #[doc(hidden)]
    pub fn unavailable(message: impl Into<Cow<'static, str>>) -> Self {
        Self::new(ErrorKind::StorageUnavailable, message)
    }

    #[inline]
    #[doc(hidden)]
    pub fn not_yet() -> Self {
        Self::new(ErrorKind::NotYet, "a page is still on its way")
    }

    #[doc(hidden)]
    pub fn missing(ending: Material, layer: Option<Layer>) -> Self {
        let (kind, cause) = (ErrorKind::MissingTable, Cause::Missing(ending, layer));
        Self { kind, cause }
    }

    #[doc(hidden)]
    pub fn too_many_pieces(pieces: usize, limit: usize) -> Self {
        let (pieces, limit) = (pieces as u8, limit as u8);
        Self {
            kind: ErrorKind::TooManyPieces,
            cause: Cause::TooManyPieces { pieces, limit },
        }
    }

    #[doc(hidden)]
    pub fn failed_page(number: u64) -> Self {
        Self::corrupt(format!("page {number} fails its checksum")).with(|it| it.page = Some(number))
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Whether it says only that no table at hand covers the position.
    #[doc(hidden)]
    pub fn is_absence(&self) -> bool {
        use ErrorKind::{CastlingRights, MissingTable, TooManyPieces};
        matches!(self.kind, CastlingRights | MissingTable | TooManyPieces)
    }

    /// What went wrong, in words for people.
    pub fn message(&self) -> Cow<'_, str> {
        match &self.cause {
            Cause::Fixed(message) => Cow::Borrowed(message),
            Cause::Detailed(details) => Cow::Borrowed(&details.message),
            _ => self.to_string().into(),
        }
    }

    /// What the user can do about it, if a program on the error's way has said so.
    pub fn advice(&self) -> Option<&str> {
        self.details()?.advice.as_deref()
    }

    /// Sets the [advice](Error::advice), in place of any other.
    #[cold]
    pub fn with_advice(self, advice: impl Into<String>) -> Self {
        self.with(|it| it.advice = Some(advice.into()))
    }

    /// The ending whose table is absent or could not be read.
    pub fn ending(&self) -> Option<Material> {
        match self.cause {
            Cause::Missing(ending, _) => Some(ending),
            _ => self.details()?.ending,
        }
    }

    /// The layer that is absent or could not be read, where it is not the whole ending.
    pub fn layer(&self) -> Option<Layer> {
        match self.cause {
            Cause::Missing(_, layer) => layer,
            _ => self.details()?.layer,
        }
    }

    /// The file or folder at fault.
    pub fn path(&self) -> Option<&Path> {
        self.details()?.path.as_deref()
    }

    /// The operating system's reason, if it gave one.
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        self.details()?.io_kind
    }

    /// Says where it went wrong, before the cause.
    #[cold]
    pub fn at(self, place: impl fmt::Display) -> Self {
        self.with(|it| it.message = format!("{place}: {}", it.message))
    }

    /// Like [`Error::at`], for the file or folder that [`Error::path`] then gives.
    #[cold]
    pub fn at_path(self, path: &Path) -> Self {
        (self.at(path.display())).with(|it| it.path = Some(path.to_owned()))
    }

    /// Sets the fields alone.
    pub(crate) fn in_layer(self, ending: Material, layer: Layer) -> Self {
        self.with(|it| (it.ending, it.layer) = (Some(ending), Some(layer)))
    }

    #[doc(hidden)]
    pub fn in_ending(self, ending: Material) -> Self {
        self.with(|it| it.ending = Some(ending))
    }

    /// Names the page, unless the message does.
    pub(crate) fn on_page(self, number: u64) -> Self {
        match self.details().and_then(|it| it.page) {
            Some(_) => self,
            None => (self.at(format_args!("page {number}"))).with(|it| it.page = Some(number)),
        }
    }

    fn details(&self) -> Option<&Details> {
        match &self.cause {
            Cause::Detailed(details) => Some(details),
            _ => None,
        }
    }

    #[cold]
    fn with(self, change: impl FnOnce(&mut Details)) -> Self {
        let mut details = self.details().cloned().unwrap_or_else(|| Details {
            message: self.to_string(),
            ending: self.ending(),
            layer: self.layer(),
            ..Details::default()
        });
        change(&mut details);
        Self::detailed(self.kind, details)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            Cause::Fixed(message) => f.write_str(message),
            Cause::Detailed(details) => match &details.advice {
                Some(advice) => write!(f, "{}: {advice}", details.message),
                None => f.write_str(&details.message),
            },
            Cause::TooManyPieces { pieces, limit } => {
                write!(
                    f,
                    "the position has {pieces} pieces, and tables go up to {limit}"
                )
            }
            Cause::Missing(ending, Some(layer)) => write!(f, "no {layer} layer for {ending}"),
            Cause::Missing(ending, None) => write!(f, "no table for {ending}"),
        }
    }
}

impl std::error::Error for Error {}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.message() == other.message()
    }
}

impl Eq for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        let ours = match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::corrupt("the file is cut short"),
            io::ErrorKind::InvalidData => Self::corrupt(error.to_string()),
            _ => Self::unavailable(error.to_string()),
        };
        ours.with(|it| it.io_kind = Some(error.kind()))
    }
}
