//! The pages of a table that holds some of another's layers.
//!
//! They are made on the way, so the size is known beforehand, no scratch file is needed, and a copy
//! can resume at any page.

use std::ops::Range;

use endbase_core::format::{Header, Page, PayloadSink};
use endbase_core::{Layer, Layers, Result};
use sha2::{Digest, Sha256};

/// Gives the payloads of a run of the original's pages, each after it has passed its checksum.
pub(super) type OriginalPages<'a> = &'a mut dyn FnMut(Range<u64>, PayloadSink) -> Result<()>;

pub(super) struct Image {
    original: Header,
    /// The original's header without the sections that are left out.
    chosen: Header,
    header: Header,
}

impl Image {
    /// With all of the original's layers, it is the original byte for byte.
    pub fn new(original: &Header, layers: Layers) -> Self {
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
            original: original.clone(),
            chosen,
            header,
        }
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Calls `put` on each page from `start` on. It reads no page of the original that it does not
    /// need, and asks for them in few runs.
    pub fn write_from(
        &self,
        start: u64,
        read: OriginalPages,
        mut put: impl FnMut(&Page) -> Result<()>,
    ) -> Result<()> {
        if self.header == self.original {
            let mut number = start;
            return read(start..self.header.page_count, &mut |payload| {
                number += 1;
                put(&self.header.page_of(number - 1, payload))
            });
        }
        let is_past_front = (self.header.streams.first()).is_some_and(|it| start >= it.first_page);
        let front = match is_past_front {
            true => Vec::new(),
            false => self.header.front(&self.front_sections(read)?),
        };
        let payloads = |place: usize, skipped: u64, sink: PayloadSink| {
            let pages = self.chosen.streams[place].pages();
            read(pages.start + skipped..pages.end, sink)
        };
        self.header.write_pages(&front, start, payloads, put)
    }

    /// Sections share pages, and each page is read once.
    fn front_sections(&self, read: OriginalPages) -> Result<Vec<Vec<u8>>> {
        let extents = Vec::from_iter(self.chosen.front_extents());
        let mut runs = Vec::from_iter(extents.iter().map(|it| it.pages()));
        runs.sort_by_key(|run| run.start);
        runs.dedup_by(|next, run| {
            let is_joined = next.start <= run.end;
            if is_joined {
                run.end = run.end.max(next.end);
            }
            is_joined
        });
        let mut sections = vec![Vec::new(); extents.len()];
        for run in runs {
            let mut number = run.start;
            read(run, &mut |payload| {
                for (section, extent) in sections.iter_mut().zip(&extents) {
                    section.extend_from_slice(&payload[extent.within(number)]);
                }
                number += 1;
                Ok(())
            })?;
        }
        Ok(sections)
    }
}
