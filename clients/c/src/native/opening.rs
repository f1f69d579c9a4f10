//! The functions of `endbase.h` that open a handle, close it, and describe it.

use std::ffi::{CStr, CString, OsString, c_char, c_int, c_uint, c_void};
use std::time::Duration;

use super::status::{Failure, status_of};
use super::{Out, known_layers, required};
use crate::handle::{Handle, Listener, standard_error};
use crate::system::os_string;

const OPEN_EARLY: c_uint = 1;

type CListener = unsafe extern "C" fn(*mut c_void, *const c_char);

/// # Safety
/// `path` is null or a terminated string.
unsafe fn path_from(path: *const c_char) -> OsString {
    // SAFETY: the caller's duty.
    let path = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) });
    os_string(path.unwrap_or_default().to_bytes())
}

/// # Safety
/// `path` is null or a terminated string.
#[unsafe(no_mangle)]
unsafe extern "C" fn endbase_open(
    path: *const c_char,
    flags: c_uint,
    out: Out<Option<Box<Handle>>>,
) -> c_int {
    // SAFETY: the caller's duty.
    let path = unsafe { path_from(path) };
    status_of(|| {
        let out = required(out)?.write(None);
        if flags & !OPEN_EARLY != 0 {
            return Err(Failure::Argument("`flags` has an unknown bit"));
        }
        let (handle, present) = Handle::open(&path);
        if flags & OPEN_EARLY == 0 {
            present?;
        }
        *out = Some(Box::new(handle));
        Ok(())
    })
}

/// # Safety
/// `path` is null or a terminated string. Until the handle is closed, any thread may call
/// `listener` with `context`.
#[unsafe(no_mangle)]
unsafe extern "C" fn endbase_open_for_engine(
    path: *const c_char,
    listener: Option<CListener>,
    context: *mut c_void,
    out: Out<Option<Box<Handle>>>,
) -> c_int {
    // SAFETY: the caller's duty.
    let path = unsafe { path_from(path) };
    let address = context.expose_provenance();
    let forward = |listener: CListener| -> Listener {
        Box::new(move |message| {
            let message =
                CString::new(message.replace(['\0', '\r', '\n'], " ")).unwrap_or_default();
            let context = std::ptr::with_exposed_provenance_mut(address);
            // SAFETY: the caller's duty, and a closed handle has dropped this closure.
            unsafe { listener(context, message.as_ptr()) }
        })
    };
    status_of(|| {
        let out = required(out)?.write(None);
        let listener = listener.map_or_else(standard_error, forward);
        *out = Some(Box::new(Handle::for_engine(&path, listener)));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn endbase_close(handle: Option<Box<Handle>>) {
    status_of(|| {
        drop(handle);
        Ok(())
    });
}

/// 0 stands for a failure.
fn count_of(
    handle: Option<&Handle>,
    count: impl FnOnce(&Handle) -> Result<usize, Failure>,
) -> c_uint {
    let mut counted = 0;
    status_of(|| {
        counted = count(required(handle)?)? as c_uint;
        Ok(())
    });
    counted
}

#[unsafe(no_mangle)]
extern "C" fn endbase_max_pieces(handle: Option<&Handle>) -> c_uint {
    count_of(handle, |handle| Ok(handle.tables.max_pieces()))
}

#[unsafe(no_mangle)]
extern "C" fn endbase_pieces_to_expect(handle: Option<&Handle>) -> c_uint {
    count_of(handle, |handle| Ok(handle.pieces_to_expect()))
}

#[unsafe(no_mangle)]
extern "C" fn endbase_count_endings(handle: Option<&Handle>, layers: c_uint) -> c_uint {
    count_of(handle, |handle| {
        Ok(handle.count_endings(known_layers(layers)?)?)
    })
}

fn milliseconds_or(wait: Option<Duration>, otherwise: u32) -> u32 {
    wait.map_or(otherwise, |wait| wait.as_millis() as u32)
}

#[unsafe(no_mangle)]
extern "C" fn endbase_search_wait_ms(handle: Option<&Handle>, otherwise: u32) -> u32 {
    milliseconds_or(handle.and_then(|handle| handle.search_wait), otherwise)
}

#[unsafe(no_mangle)]
extern "C" fn endbase_root_wait_ms(handle: Option<&Handle>, otherwise: u32) -> u32 {
    milliseconds_or(handle.and_then(|handle| handle.root_wait), otherwise)
}
