//! Errors as they cross the socket: as fields where the connection has asked for that, else as text.

use std::io;

use endbase_core::error::Details;
use endbase_core::{Error, Layer};

use super::fields::{Fields, put_text};
use super::{Options, Refusal, Status};
use crate::system::path_from;

const NO_LAYER: u8 = 255;
const MAX_PATH_BYTES: usize = 4096;
/// The operating system's reasons, from number 1. The first stands for all that are not listed.
const REASONS: [io::ErrorKind; 6] = [
    io::ErrorKind::Other,
    io::ErrorKind::NotFound,
    io::ErrorKind::PermissionDenied,
    io::ErrorKind::UnexpectedEof,
    io::ErrorKind::InvalidData,
    io::ErrorKind::TimedOut,
];

impl Refusal {
    /// Appends the body.
    pub fn encode(&self, options: Options, out: &mut Vec<u8>) {
        match options.error_fields && self.status.is_probe_error() {
            true => put_error_fields(out, &self.error),
            false => out.extend(self.error.to_string().as_bytes()),
        }
    }

    /// Reads the body of a reply with `status`. Any bytes at all give a result.
    pub fn decode(status: Status, options: Options, body: &[u8]) -> Self {
        match options.error_fields && status.is_probe_error() {
            true => take_error_fields(&mut Fields(body), status)
                .map_or_else(|malformed| malformed, |error| Self { status, error }),
            false => Self::new(status, String::from_utf8_lossy(body)),
        }
    }
}

/// Appends the status and the error of one position.
pub(super) fn put_error(out: &mut Vec<u8>, error: &Error, options: Options) {
    out.push(Status::from(error.kind()).0 as u8);
    match options.error_fields {
        true => put_error_fields(out, error),
        false => put_text(out, &error.to_string()),
    }
}

/// The error of one position, which follows its `status`.
pub(super) fn take_error(
    fields: &mut Fields,
    status: Status,
    options: Options,
) -> Result<Error, Refusal> {
    match options.error_fields {
        true => take_error_fields(fields, status),
        false => Ok(Refusal::new(status, fields.text()?).into()),
    }
}

pub(super) fn put_error_fields(out: &mut Vec<u8>, error: &Error) {
    put_text(out, &error.message());
    put_text(out, error.advice().unwrap_or_default());
    put_text(
        out,
        &error.ending().map_or_else(String::new, |it| it.to_string()),
    );
    out.push(error.layer().map_or(NO_LAYER, |layer| layer as u8));
    let number = |reason| 1 + REASONS.iter().position(|&it| it == reason).unwrap_or(0) as u8;
    out.push(error.io_kind().map_or(0, number));
    let path = error.path().map(|path| path.as_os_str().as_encoded_bytes());
    let path = (path.filter(|path| path.len() <= MAX_PATH_BYTES)).unwrap_or_default();
    out.extend((path.len() as u16).to_le_bytes());
    out.extend(path);
}

pub(super) fn take_error_fields(fields: &mut Fields, status: Status) -> Result<Error, Refusal> {
    let (message, advice, ending) = (fields.text()?, fields.text()?, fields.text()?);
    let (layer, reason, path_len) = (fields.u8()?, usize::from(fields.u8()?), fields.u16()?);
    let path = fields.bytes(path_len.into())?;
    let details = Details {
        message: message.to_owned(),
        advice: (!advice.is_empty()).then(|| advice.to_owned()),
        ending: ending.parse().ok(),
        layer: Layer::from_number(layer),
        path: (!path.is_empty()).then(|| path_from(path).to_owned()),
        page: None,
        io_kind: (reason.checked_sub(1)).map(|at| *REASONS.get(at).unwrap_or(&REASONS[0])),
    };
    Ok(Error::detailed(status.error_kind(), details))
}
