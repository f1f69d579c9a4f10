//! The pages of a table that holds some of another's layers.
//!
//! They are made on the way, so the size is known beforehand, no scratch file is needed, and a copy
//! can resume at any page.

use std::path::{Path, PathBuf};

use endbase::folder::{RegularFile, open_table};
use endbase::format::{
    Extent, FileId, Header, PAGE_BYTES, PAYLOAD_BYTES, Page, TableFile, seal_page,
};
use endbase::{Error, Layer, Layers, Result};
use sha2::{Digest, Sha256};

pub struct Image {
    path: PathBuf,
    original: Header,
    header: Header,
    /// Where the statistics and guides that follow the new header lie in the original.
    front: Vec<Extent>,
}

/// Page `number` of the file with this header.
fn sealed(header: &Header, number: u64, payload: &[u8]) -> Page {
    let mut page = [0; PAGE_BYTES];
    page[..payload.len()].copy_from_slice(payload);
    seal_page(header.content_id, number, &mut page);
    page
}

impl Image {
    /// With all of the original's layers, it is the original byte for byte.
    pub fn new(path: &Path, original: &Header, layers: Layers) -> Self {
        let mut image = Self {
            path: path.to_owned(),
            original: original.clone(),
            header: original.clone(),
            front: Vec::new(),
        };
        if layers != original.layers() {
            image.keep_only(layers);
        }
        image
    }

    fn keep_only(&mut self, layers: Layers) {
        let header = &mut self.header;
        header
            .streams
            .retain(|stream| layers.contains(stream.layer));
        header.statistics.retain(|section| {
            layers.contains(section.layer)
                || (section.layer == Layer::Dtz && layers.contains(Layer::Wdl))
        });
        let mut offset = Header::encoded_len(header.streams.len() + header.statistics.len()) as u64;
        let statistics = header
            .statistics
            .iter_mut()
            .map(|section| &mut section.extent);
        for extent in statistics.chain(header.streams.iter_mut().map(|stream| &mut stream.guide)) {
            self.front.push(*extent);
            extent.offset = offset;
            offset += extent.len;
        }
        header.page_count = offset.div_ceil(PAYLOAD_BYTES as u64);
        for stream in &mut header.streams {
            stream.first_page = header.page_count;
            header.page_count += stream.page_count;
        }
        let digest = Sha256::new()
            .chain_update(header.content_id.to_le_bytes())
            .chain_update([layers.bits()])
            .finalize();
        header.content_id = u64::from_le_bytes(std::array::from_fn(|at| digest[at]));
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Calls `put` on each page from `start` on. Each has passed its checksum in the original.
    pub fn write_from(&self, start: u64, mut put: impl FnMut(&Page) -> Result<()>) -> Result<()> {
        let named = |error: Error| error.at_path(&self.path);
        let file = std::fs::File::open(&self.path).map_err(|error| named(error.into()))?;
        let table = TableFile::with_header(RegularFile(file), self.original.clone());
        // Runs of pages: their numbers in the original, and the new number of the first.
        let mut runs = vec![(0..self.header.page_count, 0)];
        if self.header != self.original {
            let mut front = vec![0; Header::encoded_len(self.front.len())];
            self.header.encode(&mut front);
            for &extent in &self.front {
                front.extend(table.read_extent(extent).map_err(named)?);
            }
            for (number, payload) in (0..).zip(front.chunks(PAYLOAD_BYTES)).skip(start as usize) {
                put(&sealed(&self.header, number, payload))?;
            }
            let run = |stream: &endbase::format::Stream| {
                let original = self.original.stream(stream.layer, stream.side)?;
                Some((original.pages(), stream.first_page))
            };
            runs = self.header.streams.iter().filter_map(run).collect();
        }
        for (pages, first) in runs {
            let resumed = (pages.start + start.saturating_sub(first)).min(pages.end);
            table.each_page(resumed..pages.end, |number, payload| {
                put(&sealed(
                    &self.header,
                    number - pages.start + first,
                    payload.map_err(named)?,
                ))
            })?;
        }
        Ok(())
    }
}

/// Shows `each` the pages of the table at `path`, once each has passed its checksum.
pub fn each_checked_page(path: &Path, mut each: impl FnMut(&[u8])) -> Result<()> {
    let table = open_table(path, FileId::default())?;
    let header = table.header();
    table.each_page(0..header.page_count, |number, payload| {
        // The page has passed, so this is the checksum that it has.
        payload.map(|payload| each(&sealed(header, number, payload)))
    })
}
