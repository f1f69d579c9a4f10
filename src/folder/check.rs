//! Reading a table of either format from end to end.

use std::path::Path;

use endbase_core::Result;
use endbase_core::format::FileId;
use sha2::{Digest, Sha256};

use super::{Format, OpenedFile, Sealing, open_table};

/// Reads a table from the drive, not from the kernel's cache, checks all of it, and gives its
/// SHA-256. `progress` hears the length of each run of bytes.
pub fn checked_digest(path: &Path, progress: impl Fn(u64)) -> Result<String> {
    super::system::forget_cached(path);
    let file = OpenedFile::open(path, &[])?;
    let mut digest = Sha256::new();
    let mut add = |bytes: &[u8]| {
        progress(bytes.len() as u64);
        digest.update(bytes);
        Ok(())
    };
    match file.format {
        Format::Ebt(_) => {
            let table = open_table(path, FileId::default())?;
            let header = table.header();
            // A page that has passed has the checksum that it gets here.
            table.each_page(0..header.page_count, |number, payload| {
                add(&header.page_of(number, payload?))
            })?
        }
        Format::Syzygy(_) => Sealing::open(path)?.check(|_, bytes| add(bytes))?,
    }
    Ok(format!("{:x}", digest.finalize()))
}
