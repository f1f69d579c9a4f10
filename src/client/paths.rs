//! Where the socket and the user's tables are, when nobody says.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::unistd::geteuid;

/// The socket of the system service.
pub const SYSTEM_SOCKET: &str = "/run/endbase/endbase.sock";

fn variable(name: &str) -> Option<PathBuf> {
    let value = std::env::var_os(name).filter(|value| !value.is_empty());
    value.map(PathBuf::from)
}

/// Stands in for the runtime folder of a user who has none.
fn fallback_runtime_dir() -> PathBuf {
    format!("/tmp/endbase-{}", geteuid()).into()
}

/// Whether `socket` is in the stand-in runtime folder, and somebody else has made that folder.
pub(crate) fn is_squatted(socket: &Path) -> bool {
    let folder = fallback_runtime_dir();
    let is_foreign = |found: std::fs::Metadata| found.uid() != geteuid().as_raw();
    socket.starts_with(&folder) && folder.symlink_metadata().is_ok_and(is_foreign)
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
    match has_service && (is_squatted(&own) || super::connection::dial(&own).is_err()) {
        true => system.to_owned(),
        false => own,
    }
}

/// The user's own folder of tables: `endbase` in `$XDG_DATA_HOME`, or in `~/.local/share`.
pub fn default_data_dir() -> Option<PathBuf> {
    let in_home = || Some(std::env::home_dir()?.join(".local/share"));
    Some(variable("XDG_DATA_HOME").or_else(in_home)?.join("endbase"))
}
