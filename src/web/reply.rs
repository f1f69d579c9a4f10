//! What a request gets: a reply, or a refusal with its status.

use axum::body::Bytes;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use endbase_core::{Error, ErrorKind};
use serde::Serialize;

use super::limits::{MAX_REPLY_BYTES, MAX_TEXT_BYTES};

pub const CBOR: &str = "application/cbor";

#[derive(Clone)]
pub struct Reply {
    pub content_type: &'static str,
    pub body: Bytes,
    /// Whether the same request will get the same reply for as long as the files stay the same.
    pub lasts: bool,
}

impl Reply {
    pub fn new(content_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self {
            content_type,
            // The cache counts lengths, so spare capacity goes.
            body: body.into().into_boxed_slice().into(),
            lasts: true,
        }
    }

    pub fn json(value: &impl Serialize) -> Self {
        let body = serde_json::to_vec(value).expect("replies have only text for keys");
        Self::new("application/json", body)
    }

    pub fn cbor(value: &impl Serialize) -> Self {
        let mut body = Vec::new();
        ciborium::into_writer(value, &mut body).expect("writing to memory does not fail");
        Self::new(CBOR, body)
    }

    pub fn lasting(self, lasts: bool) -> Self {
        Self { lasts, ..self }
    }
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, self.content_type)], self.body).into_response()
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Tables(#[from] Error),
    #[error("{0}")]
    BadRequest(String),
    #[error("this server does not go by that name: start it with --allow-host NAME to add one")]
    OtherHost,
    #[error("only the explorer's own page may send this")]
    OtherOrigin,
    #[error("only a user of this machine may solve positions here")]
    NotLocal,
    #[error("this server does not solve positions: use `endbase solve`")]
    NoSolving,
    #[error("another position is being solved")]
    Solving,
    #[error("the text is longer than {} MiB: give fewer games", MAX_TEXT_BYTES >> 20)]
    TextTooLong,
    #[error("the answer is longer than {} MiB: give fewer games", MAX_REPLY_BYTES >> 20)]
    ReplyTooLong,
    #[error("the text did not arrive in time")]
    SlowClient,
    #[error("too many requests are waiting for the tables")]
    Busy,
    #[error("the answer takes longer than this server allows: see --timeout")]
    TooSlow,
    #[error("the server failed: its log has the cause")]
    Fault,
}

impl Refusal {
    pub fn bad_request(cause: impl ToString) -> Self {
        Self::BadRequest(cause.to_string())
    }

    pub fn without_paths(self) -> Self {
        match self {
            Self::Tables(error) => without_paths(error).into(),
            other => other,
        }
    }

    /// The name by which the page chooses its advice.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Tables(error) => error.kind().code(),
            Self::BadRequest(_) => "bad-request",
            Self::OtherHost | Self::OtherOrigin | Self::SlowClient => "refused",
            Self::NotLocal | Self::NoSolving => "refused",
            Self::Solving => "solving",
            Self::TextTooLong | Self::ReplyTooLong => "too-long",
            Self::Busy => "busy",
            Self::TooSlow => "too-slow",
            Self::Fault => "fault",
        }
    }

    pub fn status(&self) -> StatusCode {
        match self {
            Self::Tables(error) if error.is_absence() => StatusCode::NOT_FOUND,
            Self::Tables(error) if error.kind() == ErrorKind::NotYet => {
                StatusCode::SERVICE_UNAVAILABLE
            }
            Self::Tables(error) if is_fault(error) => StatusCode::INTERNAL_SERVER_ERROR,
            Self::Tables(_) | Self::BadRequest(_) => StatusCode::BAD_REQUEST,
            Self::OtherHost | Self::OtherOrigin => StatusCode::FORBIDDEN,
            Self::NotLocal | Self::NoSolving => StatusCode::FORBIDDEN,
            Self::Solving => StatusCode::CONFLICT,
            Self::TextTooLong | Self::ReplyTooLong => StatusCode::PAYLOAD_TOO_LARGE,
            Self::SlowClient => StatusCode::REQUEST_TIMEOUT,
            Self::Busy | Self::TooSlow => StatusCode::SERVICE_UNAVAILABLE,
            Self::Fault => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }
}

/// Whether `error` is the fault of a file, its drive or the daemon, and not of the position.
pub fn is_fault(error: &Error) -> bool {
    let is_unreadable = matches!(error.kind(), ErrorKind::BadFen | ErrorKind::IllegalPosition);
    !is_unreadable && !error.is_absence()
}

/// `error` in words that name none of this machine's files, folders or sockets.
pub fn without_paths(error: Error) -> Error {
    if !is_fault(&error) && error.path().is_none() {
        return error;
    } else if error.kind() == ErrorKind::NotYet {
        return Error::new(
            error.kind(),
            "a table is still being checked: try again soon",
        );
    }
    let code = error.kind().code();
    let message = format!("a table could not be read ({code}): the server's log has the cause");
    Error::new(error.kind(), message)
}
