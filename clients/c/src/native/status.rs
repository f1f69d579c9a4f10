//! Status codes, and the message that goes with a thread's last failure.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

use endbase_core::{Error, ErrorKind};

const OK: c_int = 0;
const BAD_ARGUMENT: c_int = 9;
const INTERNAL_ERROR: c_int = 10;

/// By status code.
const NAMES: [&CStr; 11] = [
    c"ok",
    c"not-yet",
    c"bad-fen",
    c"illegal-position",
    c"castling-rights",
    c"too-many-pieces",
    c"missing-table",
    c"corrupt-table",
    c"storage-unavailable",
    c"bad-argument",
    c"internal-error",
];

pub enum Failure {
    Probe(Error),
    Argument(&'static str),
    Panic,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Probe(error)
    }
}

impl Failure {
    fn code(&self) -> c_int {
        match self {
            Self::Probe(error) => match error.kind() {
                ErrorKind::NotYet => 1,
                ErrorKind::BadFen => 2,
                ErrorKind::IllegalPosition => 3,
                ErrorKind::CastlingRights => 4,
                ErrorKind::TooManyPieces => 5,
                ErrorKind::MissingTable => 6,
                ErrorKind::CorruptTable => 7,
                ErrorKind::StorageUnavailable => 8,
                _ => INTERNAL_ERROR,
            },
            Self::Argument(_) => BAD_ARGUMENT,
            Self::Panic => INTERNAL_ERROR,
        }
    }

    fn message(&self) -> Cow<'static, str> {
        match self {
            Self::Probe(error) => endbase_client::advise(error.clone(), "").to_string().into(),
            Self::Argument(message) => (*message).into(),
            Self::Panic => "a bug in Endbase stopped the call: see standard error".into(),
        }
    }
}

thread_local! {
    /// Kept apart from its text, so that "not yet" inside a search costs no allocation.
    static LAST_FAILURE: RefCell<Option<Failure>> = const { RefCell::new(None) };
    static LAST_MESSAGE: RefCell<CString> = RefCell::default();
}

/// Runs the body of a C function and gives its status.
#[inline]
pub fn status_of(body: impl FnOnce() -> Result<(), Failure>) -> c_int {
    match catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(Failure::Panic)) {
        Ok(()) => OK,
        Err(failure) => {
            let code = failure.code();
            // A call from a thread's own destructors finds this storage gone.
            _ = LAST_FAILURE.try_with(|last| last.replace(Some(failure)));
            code
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn endbase_status_name(status: c_int) -> *const c_char {
    let name = usize::try_from(status).ok().and_then(|at| NAMES.get(at));
    name.unwrap_or(&c"unknown").as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn endbase_last_error() -> *const c_char {
    let failure = LAST_FAILURE.try_with(RefCell::take).ok().flatten();
    let text = LAST_MESSAGE.try_with(|text| {
        if let Some(failure) = failure {
            text.replace(CString::new(failure.message().replace('\0', " ")).unwrap_or_default());
        }
        text.borrow().as_ptr()
    });
    text.unwrap_or(c"".as_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(pointer: *const c_char) -> String {
        // SAFETY: both functions under test return a terminated string that is still alive.
        unsafe { CStr::from_ptr(pointer) }.to_str().unwrap().into()
    }

    #[test]
    fn a_panic_becomes_a_status() {
        let status = status_of(|| panic!("on purpose"));
        assert_eq!(text(endbase_status_name(status)), "internal-error");
        assert!(text(endbase_last_error()).contains("a bug in Endbase"));
    }

    #[test]
    fn each_kind_has_the_name_of_its_json_code() {
        use ErrorKind::*;
        for kind in [
            NotYet,
            BadFen,
            IllegalPosition,
            CastlingRights,
            TooManyPieces,
            MissingTable,
            CorruptTable,
            StorageUnavailable,
        ] {
            let status = status_of(|| Err(Error::new(kind, "why").into()));
            assert_eq!(text(endbase_status_name(status)), kind.code());
            assert_eq!(text(endbase_last_error()), "why");
        }
        assert_eq!(text(endbase_status_name(-1)), "unknown");
    }

    #[test]
    fn the_header_numbers_each_status_as_the_library_does() {
        let header = include_str!("../../include/endbase.h");
        for (code, name) in NAMES.iter().enumerate() {
            let name = name.to_str().unwrap().to_uppercase().replace('-', "_");
            assert!(
                header.contains(&format!("ENDBASE_{name} = {code}")),
                "{name}"
            );
        }
    }
}
