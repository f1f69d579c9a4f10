//! Where the socket and the user's tables are, when nobody says.

use std::path::{Path, PathBuf};

use endbase_folder::UserFolder;

use crate::system::{dial, fallback_runtime_dir, is_squatted};

/// The socket of the system service.
pub const SYSTEM_SOCKET: &str = "/run/endbase/endbase.sock";

fn variable(name: &str) -> Option<PathBuf> {
    let value = std::env::var_os(name).filter(|value| !value.is_empty());
    value.map(PathBuf::from)
}

/// Where `endbase serve` listens by default: `$ENDBASE_SOCKET`, else `endbase.sock` in
/// `$XDG_RUNTIME_DIR`, or in `/tmp/endbase-UID` where that is not set.
pub fn user_socket() -> PathBuf {
    variable("ENDBASE_SOCKET").unwrap_or_else(|| {
        let folder = variable("XDG_RUNTIME_DIR").unwrap_or_else(fallback_runtime_dir);
        folder.join("endbase.sock")
    })
}

/// The socket that [`Client::new`](super::Client::new) would use now: [`user_socket`], unless
/// `$ENDBASE_SOCKET` is not set, nobody listens there, and [`SYSTEM_SOCKET`] exists.
pub fn default_socket() -> PathBuf {
    let (own, system) = (user_socket(), Path::new(SYSTEM_SOCKET));
    // A folder that this user may not enter hides the socket, and connecting then says so.
    let has_service = variable("ENDBASE_SOCKET").is_none() && system.try_exists().unwrap_or(true);
    match has_service && (is_squatted(&own) || dial(&own).is_err()) {
        true => system.to_owned(),
        false => own,
    }
}

/// The user's own folder of tables. On Linux it is `endbase` in `$XDG_DATA_HOME`, or in
/// `~/.local/share`. It is `endbase/tables` in `%LOCALAPPDATA%` on Windows, and in
/// `~/Library/Application Support` on macOS.
pub fn default_data_dir() -> Option<PathBuf> {
    UserFolder::Data.path()
}
