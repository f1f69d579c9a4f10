//! What is wrong with a file or folder, and its cure.

use std::io;
use std::path::PathBuf;
use std::sync::LazyLock;

use endbase_core::Error;
use nix::unistd::{User, geteuid};

/// Something that the operator should know about a file or folder.
#[derive(Clone)]
pub(super) struct Problem {
    pub path: PathBuf,
    pub message: String,
}

static USER: LazyLock<String> = LazyLock::new(|| match User::from_uid(geteuid()) {
    Ok(Some(user)) => user.name,
    _ => geteuid().to_string(),
});

/// The message of `error`, and the cure if it is a lack of permission.
pub(super) fn with_cure(error: &Error) -> String {
    let user = &*USER;
    match error.io_kind() == Some(io::ErrorKind::PermissionDenied) {
        true => format!(
            "the daemon's user, {user}, may not read it. Mount the drive where every user can \
             (exFAT and FAT need `-o umask=022`), or run `setfacl -m u:{user}:rX` on it and on \
             the folders above it"
        ),
        false => error.to_string(),
    }
}
