//! Finished steps of packing, kept in scratch files so that an interrupted run skips them.
//!
//! A file's name is a hash of all that its step depends on besides the ending. Nothing is synced:
//! a file that fails its checksum is only a step to do again.

use std::fs;
use std::hash::{Hash, Hasher};

use endbase_core::{Error, Result};
use twox_hash::XxHash64;

use super::sample::View;
use super::{Effort, Packing};

/// The extension of the files. They are of no more use once their layer is finished.
pub const MEMO_EXTENSION: &str = "memo";

/// The steps of one kind of work on one stream.
pub(super) struct Memo<'a> {
    packing: &'a Packing<'a>,
    work: XxHash64,
    is_plain: bool,
}

impl<'a> Memo<'a> {
    /// `inputs` tell this work from any other on `view`.
    pub fn new(packing: &'a Packing, view: &View, inputs: impl Hash) -> Self {
        let mut work = XxHash64::default();
        let stream = (view.cells.layer().name(), view.side as u8);
        let writer = (
            env!("CARGO_PKG_VERSION"),
            packing.effort.name(),
            view.stands_alone,
        );
        (writer, stream, view.layout.to_string(), inputs).hash(&mut work);
        let is_plain = packing.effort == Effort::Quick && !view.stands_alone;
        Self {
            packing,
            work,
            is_plain,
        }
    }

    /// The bytes that `make` gave for `step`, in an earlier run or else now.
    pub fn recall(
        &self,
        step: impl Hash,
        make: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        // LZ4 is done again about as fast as it is read back.
        if !self.packing.resumable || self.is_plain {
            return make();
        }
        let mut key = self.work.clone();
        step.hash(&mut key);
        let key = key.finish();
        let checksum = |bytes: &[u8]| XxHash64::oneshot(key, bytes).to_le_bytes();
        let name = format!("{key:016x}.{MEMO_EXTENSION}");
        let path = self.packing.scratch.join(name);
        if let Ok(file) = fs::read(&path)
            && let Some((bytes, sum)) = file.split_last_chunk()
            && checksum(bytes) == *sum
        {
            return Ok(bytes.to_vec());
        }
        let bytes = make()?;
        fs::write(&path, [&bytes[..], &checksum(&bytes)].concat())
            .map_err(|error| Error::from(error).at(path.display()))?;
        Ok(bytes)
    }
}
