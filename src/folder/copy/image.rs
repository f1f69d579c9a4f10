//! The pages of a table that holds some of another's layers.
//!
//! They are made on the way, so the size is known beforehand, no scratch file is needed, and a copy
//! can resume at any page.

use std::path::{Path, PathBuf};

use endbase_core::format::{Header, Page, PayloadSink, TableFile};
use endbase_core::{Error, Layer, Layers, Result};
use sha2::{Digest, Sha256};

use crate::RegularFile;

pub(super) struct Image {
    path: PathBuf,
    original: Header,
    /// The original's header without the sections that are left out.
    chosen: Header,
    header: Header,
}

impl Image {
    /// With all of the original's layers, it is the original byte for byte.
    pub fn new(path: &Path, original: &Header, layers: Layers) -> Self {
        let (mut chosen, mut header) = (original.clone(), original.clone());
        if layers != original.layers() {
            chosen.streams.retain(|it| layers.contains(it.layer));
            chosen.statistics.retain(|section| {
                layers.contains(section.layer)
                    || (section.layer == Layer::Dtz && layers.contains(Layer::Wdl))
            });
            header = Header::lay_out(
                chosen.ending,
                chosen.streams.clone(),
                chosen.statistics.clone(),
            );
            let digest = Sha256::new()
                .chain_update(original.content_id.to_le_bytes())
                .chain_update([layers.bits()])
                .finalize();
            header.content_id = u64::from_le_bytes(std::array::from_fn(|at| digest[at]));
        }
        Self {
            path: path.to_owned(),
            original: original.clone(),
            chosen,
            header,
        }
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Calls `put` on each page from `start` on. Each has passed its checksum in the original.
    pub fn write_from(&self, start: u64, mut put: impl FnMut(&Page) -> Result<()>) -> Result<()> {
        let named = |error: Error| error.at_path(&self.path);
        let file = std::fs::File::open(&self.path).map_err(|error| named(error.into()))?;
        let table = TableFile::with_header(RegularFile(file), self.original.clone());
        if self.header == self.original {
            return table.each_page(start..self.header.page_count, |number, payload| {
                put(&self.header.page_of(number, payload.map_err(named)?))
            });
        }
        let sections = self.chosen.front_extents().map(|it| table.read_extent(it));
        let sections: Vec<_> = sections.collect::<Result<_>>().map_err(named)?;
        let payloads = |place: usize, skipped: u64, sink: PayloadSink| {
            let pages = self.chosen.streams[place].pages();
            table.each_page(pages.start + skipped..pages.end, |_, payload| {
                sink(payload.map_err(named)?)
            })
        };
        (self.header).write_pages(&self.header.front(&sections), start, payloads, put)
    }
}
