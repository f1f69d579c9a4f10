//! The file that tells a downloader what a folder holds, as `spec/mirror.md` defines it.

use std::collections::BTreeMap;
use std::path::Path;

use endbase_core::{Error, Layer, Result};
use serde::{Deserialize, Serialize};

use super::image::Image;
use super::{Format, OpenedFile};

pub const MIRROR_INDEX: &str = "endbase-index.json";

const VERSION: u64 = 1;
/// No sum of sizes overflows.
pub const MAX_FILE_BYTES: u64 = 1 << 48;

pub(super) const EBT: &str = "ebt";
pub(super) const SYZYGY: &str = "syzygy";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct MirrorIndex {
    version: u64,
    files: Vec<IndexEntry>,
}

/// One table. What a later release may add to is kept as text.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct IndexEntry {
    pub name: String,
    pub(super) format: String,
    pub(super) ending: String,
    pub bytes: u64,
    /// The size of a file with each layer alone.
    pub(super) layers: BTreeMap<String, u64>,
    pub(super) content_id: String,
    pub(super) sha256: String,
}

/// Whether it names a file in the folder itself, on any system.
fn is_plain(name: &str) -> bool {
    let is_special = |it: char| it.is_control() || "/\\:".contains(it);
    (1..=255).contains(&name.len()) && !name.starts_with('.') && !name.contains(is_special)
}

pub(super) fn ebt_content_id(content_id: u64) -> String {
    format!("{content_id:016x}")
}

impl IndexEntry {
    /// For `file` under the name of `path`, if an index can hold that name.
    pub(super) fn of(file: &OpenedFile, path: &Path, sha256: &str) -> Option<Self> {
        let name = path.file_name()?.to_str().filter(|it| is_plain(it))?;
        let description = file.description();
        let bytes_alone = |layer: Layer| match &file.format {
            Format::Ebt(header) => Image::new(header, layer.into()).header().file_bytes(),
            Format::Syzygy(it) => it.table.file_bytes,
        };
        let (format, content_id) = match &file.format {
            Format::Ebt(header) => (EBT, ebt_content_id(header.content_id)),
            Format::Syzygy(it) => (SYZYGY, format!("{:032x}", u128::from_be_bytes(it.checksum))),
        };
        let layers = description.layers().iter();
        Some(Self {
            name: name.to_owned(),
            format: format.to_owned(),
            ending: file.ending().to_string(),
            bytes: description.file_bytes(),
            layers: (layers.map(|it| (it.name().to_owned(), bytes_alone(it)))).collect(),
            content_id,
            sha256: sha256.to_owned(),
        })
    }

    fn fault(&self) -> Option<&'static str> {
        let is_digit = |it: u8| matches!(it, b'0'..=b'9' | b'a'..=b'f');
        let mut sizes = self.layers.values().chain([&self.bytes]);
        if !is_plain(&self.name) {
            Some("is not the name of a file in the folder")
        } else if !sizes.all(|it| (1..=MAX_FILE_BYTES).contains(it)) {
            Some("has a size that no table has")
        } else if self.sha256.len() != 64 || !self.sha256.bytes().all(is_digit) {
            Some("has a sha256 that is not 64 lower-case hexadecimal digits")
        } else {
            None
        }
    }
}

impl Default for MirrorIndex {
    fn default() -> Self {
        Self {
            version: VERSION,
            files: Vec::new(),
        }
    }
}

impl MirrorIndex {
    /// Every ending of up to seven pieces, in five files each, takes less than a third of it.
    pub const MAX_BYTES: u64 = 8 << 20;

    pub fn parse(text: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct AnyVersion {
            version: u64,
        }
        let refusal = |why: String| Error::unavailable(format!("it is not a sound index: {why}"));
        if text.len() as u64 > Self::MAX_BYTES {
            return Err(refusal("it has more than 8 MiB".to_owned()));
        }
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let malformed = |error: serde_json::Error| refusal(format!("{:.200}", error.to_string()));
        let AnyVersion { version } = serde_json::from_slice(text).map_err(malformed)?;
        if version != VERSION {
            let message = format!("an index of version {version} needs another release of Endbase");
            return Err(Error::unavailable(message));
        }
        let index: Self = serde_json::from_slice(text).map_err(malformed)?;
        for entry in &index.files {
            if let Some(fault) = entry.fault() {
                let name = format!("{:.80}", entry.name);
                return Err(refusal(format!("{name:?} {fault}")));
            }
        }
        Ok(index)
    }

    pub fn files(&self) -> &[IndexEntry] {
        &self.files
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut text = serde_json::to_vec_pretty(self).expect("its keys are text");
        text.push(b'\n');
        text
    }

    /// Whether it lists the very file that `entry` is about.
    pub(super) fn describes(&self, entry: &IndexEntry) -> bool {
        let mut named = self.files.iter().filter(|it| it.name == entry.name);
        named.any(|it| it.bytes == entry.bytes && it.content_id == entry.content_id)
    }

    pub(super) fn remove(&mut self, doomed: impl Fn(&str) -> bool) {
        self.files.retain(|it| !doomed(&it.name));
    }

    pub(super) fn set(&mut self, entry: IndexEntry) {
        self.remove(|name| name == entry.name);
        let place = self.files.partition_point(|it| it.name < entry.name);
        self.files.insert(place, entry);
    }
}
