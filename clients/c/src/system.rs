//! What the operating system makes of a C string, and of a library with threads of its own.

use std::ffi::OsString;

#[cfg(unix)]
pub fn os_string(text: &[u8]) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(text.to_vec())
}

/// UTF-8, or else the system's code page, which older chess programs send.
#[cfg(windows)]
pub fn os_string(text: &[u8]) -> OsString {
    use windows_sys::Win32::Globalization::{CP_ACP, MultiByteToWideChar};

    if let Ok(text) = str::from_utf8(text) {
        return text.into();
    }
    let len = i32::try_from(text.len()).unwrap_or(0);
    let mut wide = vec![0; text.len()];
    // SAFETY: both buffers have `len` items.
    let count =
        unsafe { MultiByteToWideChar(CP_ACP, 0, text.as_ptr(), len, wide.as_mut_ptr(), len) };
    std::os::windows::ffi::OsStringExt::from_wide(&wide[..count as usize])
}

/// The linker sees to it on Linux, and macOS unloads no library that has thread-local values.
#[cfg(unix)]
pub fn stay_loaded() {}

/// Helper threads may outlive the last call, so `FreeLibrary` must leave their code in place.
#[cfg(windows)]
pub fn stay_loaded() {
    use windows_sys::Win32::System::LibraryLoader::{
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
    };

    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    // SAFETY: with these flags the name is any address inside the module, and is not read.
    unsafe { GetModuleHandleExW(flags, stay_loaded as *const u16, &mut std::ptr::null_mut()) };
}
