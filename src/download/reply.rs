//! What a server answered, and what can go wrong with that.

use std::io::{self, Read};
use std::ops::Range;
use std::time::{Duration, SystemTime};

use endbase_core::Error;
use ureq::http::{HeaderName, Response, StatusCode, header};
use ureq::{Body, BodyReader};

pub(super) const WEB_PAGE: &str = "the server answers with a web page";

/// Why a request has failed.
pub(super) enum Setback {
    /// Another try may go better.
    Passing(String),
    Final(Error),
}

impl Setback {
    pub fn cut() -> Self {
        Self::Passing("the connection was cut".to_owned())
    }
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Final(error)
    }
}

impl From<io::Error> for Setback {
    fn from(error: io::Error) -> Self {
        ureq::Error::from(error).into()
    }
}

pub(super) fn is_cut(error: &ureq::Error) -> bool {
    use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    let cuts = [
        BrokenPipe,
        ConnectionAborted,
        ConnectionReset,
        UnexpectedEof,
    ];
    matches!(error, ureq::Error::Io(error) if cuts.contains(&error.kind()))
}

impl From<ureq::Error> for Setback {
    fn from(error: ureq::Error) -> Self {
        match error {
            _ if is_cut(&error) => Self::cut(),
            ureq::Error::Timeout(_) => Self::Passing("the server is silent".to_owned()),
            ureq::Error::Io(error) => Self::Passing(error.to_string()),
            ureq::Error::RequireHttpsOnly(_) => {
                Error::unavailable("the server redirects from HTTPS to plain HTTP").into()
            }
            ureq::Error::TooManyRedirects => {
                Error::unavailable("the server redirects in a circle").into()
            }
            // It may quote the server.
            other => Self::Passing(other.to_string().replace(char::is_control, " ")),
        }
    }
}

/// A response whose body is still to be read.
pub(super) struct Reply(pub Response<Body>);

/// What a reply holds of a file.
pub(super) struct Span {
    pub bytes: Range<u64>,
    /// The size of the whole file, if the server tells it.
    pub file_bytes: Option<u64>,
}

impl Reply {
    pub fn status(&self) -> StatusCode {
        self.0.status()
    }

    fn header(&self, name: HeaderName) -> Option<&str> {
        Some(self.0.headers().get(name)?.to_str().ok()?.trim())
    }

    /// Such as `the server answers 404 Not Found`.
    pub fn refusal(&self) -> String {
        let status = self.status();
        let reason = status.canonical_reason().unwrap_or_default();
        let who = match status {
            StatusCode::PROXY_AUTHENTICATION_REQUIRED => "proxy",
            _ => "server",
        };
        let text = format!("the {who} answers {} {reason}", status.as_u16());
        text.trim_end().to_owned()
    }

    pub fn is_web_page(&self) -> bool {
        let kind = self.header(header::CONTENT_TYPE);
        kind.is_some_and(|it| it.to_ascii_lowercase().contains("html"))
    }

    pub fn retry_after(&self) -> Option<Duration> {
        let value = self.header(header::RETRY_AFTER)?;
        if let Ok(seconds) = value.parse() {
            return Some(Duration::from_secs(seconds));
        }
        // The server's clock may be off, and both dates come from it.
        let date = |text| httpdate::parse_http_date(text).ok();
        let now = self.header(header::DATE).and_then(date);
        (date(value)?.duration_since(now.unwrap_or_else(SystemTime::now))).ok()
    }

    /// A server that ignores ranges sends the whole file.
    pub fn span(&self) -> Result<Span, Setback> {
        if self.status() == StatusCode::OK {
            let file_bytes = self.0.body().content_length();
            let bytes = 0..file_bytes.unwrap_or(u64::MAX);
            return Ok(Span { bytes, file_bytes });
        }
        if self.status() != StatusCode::PARTIAL_CONTENT {
            return Err(Error::unavailable(self.refusal()).into());
        }
        let parse = || {
            let range = self.header(header::CONTENT_RANGE)?.strip_prefix("bytes ")?;
            let (range, size) = range.split_once('/')?;
            let (first, last) = range.split_once('-')?;
            Some(Span {
                bytes: first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?,
                file_bytes: size.parse().ok(),
            })
        };
        Ok(parse().ok_or(Error::unavailable(
            "the server does not say which range it sends",
        ))?)
    }

    pub fn into_body(self) -> BodyReader<'static> {
        self.0.into_body().into_reader()
    }

    /// The body's first bytes, up to `limit`.
    pub fn start(self, limit: u64) -> Result<Vec<u8>, Setback> {
        let mut bytes = Vec::new();
        self.into_body().take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Reads a short body to its end, so that the connection can be used again.
    pub fn discard(self) {
        let _ = self.start(1 << 16);
    }
}
