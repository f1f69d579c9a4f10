//! The library's errors as the exceptions of `endbase._errors`.

use std::io;
use std::path::Path;

use endbase_core::{Error, ErrorKind, Layer};
use pyo3::prelude::*;

/// Whether no daemon was reached, as opposed to one table that was not.
pub fn is_of_the_connection(error: &Error) -> bool {
    error.kind() == ErrorKind::StorageUnavailable
        && error.io_kind().is_some()
        && (error.path(), error.ending()) == (None, None)
}

fn code(error: &Error) -> &'static str {
    match is_of_the_connection(error) && error.io_kind() == Some(io::ErrorKind::InvalidData) {
        true => "bad-reply",
        false => error.kind().code(),
    }
}

/// An instance of `endbase.Error`.
pub fn exception<'py>(py: Python<'py>, error: &Error) -> PyResult<Bound<'py, PyAny>> {
    let fields = (
        code(error),
        error.to_string(),
        error.ending().map(|ending| ending.to_string()),
        error.layer().map(Layer::name),
        error.path().map(Path::as_os_str),
        error.advice(),
    );
    (py.import("endbase._errors")?).call_method1("from_fields", fields)
}

#[cold]
pub fn raise(py: Python, error: &Error) -> PyErr {
    exception(py, error).map_or_else(|failure| failure, PyErr::from_value)
}
