//! Checked reads from one table file.

use super::{
    Depths, Extent, FileId, Guide, Header, Item, PAGE_BYTES, PageSource, Part, Payload, Racy,
    ReadAt, Statistics, check_page,
};
use crate::{Error, ErrorKind, Layer, Result};

/// A table and its header. As a [`PageSource`] it reads and checks anew each time.
pub struct TableFile<R> {
    bytes: R,
    header: Header,
}

/// A table held in memory, for tests and fuzzers.
pub type MemoryTable = TableFile<Vec<u8>>;

/// Damage that [`TableFile::faults`] found.
#[derive(Clone, Debug)]
pub struct Fault {
    /// The sections that it touches, such as `DTM layer, White to move`.
    pub place: String,
    pub page: Option<u64>,
    pub error: Error,
}

impl<R: ReadAt> TableFile<R> {
    /// Reads the header, and checks that the file is as long as it says.
    pub fn new(bytes: R, id: FileId) -> Result<Self> {
        let size = bytes.size()?;
        let mut page = [0; PAGE_BYTES];
        bytes.read_at(&mut page[..size.min(PAGE_BYTES as u64) as usize], 0)?;
        let header = match Header::parse(&page, id) {
            Err(_) if size < PAGE_BYTES as u64 => Err(Error::corrupt(format!(
                "{size} bytes are too few for an Endbase table"
            ))),
            parsed => parsed.map_err(|error| error.at("header")),
        }?;
        let expected = header.file_bytes();
        if size != expected {
            let how = if size < expected {
                "cut short"
            } else {
                "too long"
            };
            return Err(Error::corrupt(format!(
                "the file is {how}: it has {size} bytes, and its header says {expected}"
            )));
        }
        Ok(Self { bytes, header })
    }

    /// A table whose header was read earlier. If the file has changed since, its pages fail.
    pub fn with_header(bytes: R, header: Header) -> Self {
        Self { bytes, header }
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn read_page(&self, number: u64) -> Result<Payload> {
        let mut page = [0; PAGE_BYTES];
        self.bytes.read_at(&mut page, number * PAGE_BYTES as u64)?;
        check_page(self.header.content_id, number, &page).copied()
    }

    /// Reads `extent` in a few large reads. Memory grows only as pages pass their checks.
    pub fn read_extent(&self, extent: Extent) -> Result<Vec<u8>> {
        let mut joined = Vec::new();
        self.each_page(extent.pages(), |number, payload| {
            joined.extend_from_slice(&payload?[extent.within(number)]);
            Ok(())
        })?;
        Ok(joined)
    }

    /// Calls `visit` on each of `pages` or its fault, until `visit` fails.
    pub fn each_page(
        &self,
        pages: std::ops::Range<u64>,
        mut visit: impl FnMut(u64, Result<&Payload>) -> Result<()>,
    ) -> Result<()> {
        const RUN: u64 = 64;
        let mut run = Vec::new();
        for first in pages.clone().step_by(RUN as usize) {
            run.resize((pages.end - first).min(RUN) as usize, [0; PAGE_BYTES]);
            let whole = self
                .bytes
                .read_at(run.as_flattened_mut(), first * PAGE_BYTES as u64)
                .is_ok();
            for (number, page) in (first..).zip(&run) {
                match whole {
                    true => visit(number, check_page(self.header.content_id, number, page))?,
                    false => visit(
                        number,
                        self.read_page(number).as_ref().map_err(Error::clone),
                    )?,
                }
            }
        }
        Ok(())
    }

    /// The bytes of `part`, and if that is a page, of the next `more` pages.
    pub fn read_part(&self, part: Part, more: u64) -> Result<Vec<u8>> {
        let (layer, extent) = self.header.locate(part, more)?;
        self.read_named(extent, layer, part)
    }

    /// Reads `extent`, which belongs to `part`, and names that in an error.
    pub(super) fn read_named(&self, extent: Extent, layer: Layer, part: Part) -> Result<Vec<u8>> {
        self.read_extent(extent).map_err(|error| {
            let error = match error.kind() {
                ErrorKind::CorruptTable => error.at(self.header.describe(part)),
                _ => error,
            };
            error.in_layer(self.header.ending, layer)
        })
    }

    pub fn statistics(&self) -> Result<Statistics> {
        let mut statistics = Statistics::default();
        for section in &self.header.statistics {
            let bytes = self.read_extent(section.extent)?;
            statistics.set(section.layer, Depths::decode(self.header.ending, &bytes)?);
        }
        Ok(statistics)
    }

    /// Checks every page's checksum and then, if all hold, the indexes and the statistics.
    pub fn faults(&self) -> Vec<Fault> {
        let mut faults = Vec::new();
        let _ = self.each_page(0..self.header.page_count, |number, payload| {
            faults.extend(payload.err().map(|error| Fault {
                place: self.header.describe_page(number),
                page: Some(number),
                error: error.on_page(number),
            }));
            Ok(())
        });
        if !faults.is_empty() {
            return faults;
        }
        let indexes = self.header.streams.iter().map(|stream| {
            let guide = self.read_extent(stream.guide);
            (
                stream.to_string(),
                guide.and_then(|guide| Guide::new(stream, Racy::from(&guide)).check(stream)),
            )
        });
        let checks = indexes.chain([("statistics".to_owned(), self.statistics().map(drop))]);
        checks
            .filter_map(|(place, check)| {
                Some(Fault {
                    place,
                    page: None,
                    error: check.err()?,
                })
            })
            .collect()
    }
}

impl<R: ReadAt> PageSource for TableFile<R> {
    fn with_item<T>(&self, item: Item, mut read: impl FnMut(Racy) -> T) -> Result<T> {
        Ok(read(Racy::from(&self.read_part(item.part, 0)?)))
    }
}
