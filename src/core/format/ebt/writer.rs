//! The one writer of the container: where its sections go, and its pages in order.
//!
//! The *front* is the payload before the streams' pages: the header, the statistics and the guides.

use super::{
    Extent, Header, PAGE_BYTES, PAYLOAD_BYTES, Page, StatisticsSection, Stream, seal_page,
};
use crate::{Material, Result};

/// Takes the payloads of consecutive pages.
pub type PayloadSink<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

impl Header {
    /// The header of a file with these sections, of which only the lengths count. Its content ID
    /// is left at 0.
    pub fn lay_out(
        ending: Material,
        mut streams: Vec<Stream>,
        mut statistics: Vec<StatisticsSection>,
    ) -> Self {
        let mut offset = Self::encoded_len(streams.len() + statistics.len()) as u64;
        let guides = streams.iter_mut().map(|stream| &mut stream.guide);
        for extent in statistics.iter_mut().map(|it| &mut it.extent).chain(guides) {
            extent.offset = offset;
            offset += extent.len;
        }
        let mut page_count = offset.div_ceil(PAYLOAD_BYTES as u64);
        for stream in &mut streams {
            stream.first_page = page_count;
            page_count += stream.page_count;
        }
        Self {
            ending,
            content_id: 0,
            page_count,
            streams,
            statistics,
        }
    }

    /// The statistics and the guides, in the order in which [`Header::lay_out`] places them.
    pub fn front_extents(&self) -> impl Iterator<Item = Extent> {
        let guides = self.streams.iter().map(|stream| stream.guide);
        self.statistics.iter().map(|it| it.extent).chain(guides)
    }

    /// The front of a file that was laid out, given the bytes of its [`Header::front_extents`].
    pub fn front(&self, sections: &[impl AsRef<[u8]>]) -> Vec<u8> {
        let mut front = vec![0; Self::encoded_len(sections.len())];
        self.encode(&mut front);
        for section in sections {
            front.extend_from_slice(section.as_ref());
        }
        front
    }

    /// Page `number` of the file.
    pub fn page_of(&self, number: u64, payload: &[u8]) -> Page {
        let mut page = [0; PAGE_BYTES];
        page[..payload.len()].copy_from_slice(payload);
        seal_page(self.content_id, number, &mut page);
        page
    }

    /// Calls `put` on each page from `start` on, of a file that was laid out. `payloads` is told
    /// a stream's place in the header and how many of its pages to skip, and gives the rest.
    pub fn write_pages(
        &self,
        front: &[u8],
        start: u64,
        mut payloads: impl FnMut(usize, u64, PayloadSink) -> Result<()>,
        mut put: impl FnMut(&Page) -> Result<()>,
    ) -> Result<()> {
        let mut number = start;
        let mut sink = |payload: &[u8]| {
            number += 1;
            put(&self.page_of(number - 1, payload))
        };
        let mut chunks = front.chunks(PAYLOAD_BYTES).skip(start as usize);
        chunks.try_for_each(&mut sink)?;
        for (place, stream) in self.streams.iter().enumerate() {
            let skipped = start.saturating_sub(stream.first_page);
            payloads(place, skipped.min(stream.page_count), &mut sink)?;
        }
        Ok(())
    }

    /// Whether `first`, the payload that this header was read from, lists sections of a later
    /// release. Writing the file anew would lose them.
    pub fn omits_sections_of(&self, first: &[u8; PAYLOAD_BYTES]) -> bool {
        let listed = u16::from_le_bytes([first[10], first[11]]);
        usize::from(listed) > self.streams.len() + self.statistics.len()
    }
}
