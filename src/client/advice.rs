//! What a program tells its user to do about a missing table.

use endbase_core::probe::MAX_GENERATED_PIECES;
use endbase_core::{Error, ErrorKind};

/// Gives `error` the way to get its table as [advice](Error::advice), if a table is missing.
/// `generate_flags`, such as ` --dir /mnt/tb`, end the command that makes one.
pub fn advise(error: Error, generate_flags: &str) -> Error {
    let Some(ending) = (error.ending()).filter(|_| error.kind() == ErrorKind::MissingTable) else {
        return error;
    };
    error.with_advice(match ending.piece_count() <= MAX_GENERATED_PIECES {
        true => format!("make it with `endbase generate {ending}{generate_flags}`"),
        false => format!("add Syzygy's {ending}.rtbw to the tables"),
    })
}
