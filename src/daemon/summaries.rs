//! What is remembered of a file's long indexes, so that an evicted head costs only its model.

use std::collections::HashMap;
use std::sync::Mutex;

use endbase_core::Result;
use endbase_core::format::{Part, ReadAt, Stream, TableFile};

use super::lock;

/// So many parts of an index fit one read of 128 KiB.
const PARTS_PER_PIECE: u64 = 46;

/// For each head, the first cell of each part of its index, as far as they are read.
#[derive(Default)]
pub(super) struct Summaries(Mutex<HashMap<Part, Vec<u8>>>);

impl Summaries {
    fn known_parts(&self, stream: &Stream) -> u64 {
        lock(&self.0)
            .get(&stream.head_item().part)
            .map_or(0, Vec::len) as u64
            / 8
    }

    pub fn unread_bytes(&self, stream: &Stream) -> u64 {
        stream.index_bytes_after(self.known_parts(stream))
    }

    pub fn read_piece(&self, table: &TableFile<impl ReadAt>, stream: &Stream) -> Result<()> {
        let first = self.known_parts(stream);
        let more = table.read_summary(stream, first..first + PARTS_PER_PIECE)?;
        let mut summaries = lock(&self.0);
        let summary = summaries.entry(stream.head_item().part).or_default();
        // Another reader may have been quicker.
        if summary.len() as u64 == 8 * first {
            summary.extend(more);
        }
        Ok(())
    }

    /// The stream's head, or a part of its index and the next `more`.
    pub fn read(
        &self,
        table: &TableFile<impl ReadAt>,
        stream: &Stream,
        part: Part,
        more: u64,
    ) -> Result<Vec<u8>> {
        if let Part::Index(number) = part {
            let first = number - stream.first_page;
            return table.read_index_parts(stream, first..first + 1 + more);
        }
        while self.unread_bytes(stream) > 0 {
            self.read_piece(table, stream)?;
        }
        let summary = lock(&self.0)[&stream.head_item().part].clone();
        table.read_head(stream, &summary)
    }
}
