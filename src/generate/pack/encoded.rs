//! A stream that is encoded but not yet part of a table.

use std::fs::File;
use std::hash::Hasher;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::Path;

use endbase_core::format::codec::Codec;
use endbase_core::format::codec::guided::MAX_CHAIN;
use endbase_core::format::{
    DecodedBlocks, Extent, FileId, Guide, Item, MAX_RECORD_BYTES, PAYLOAD_BYTES, PageSource, Part,
    Racy, ReadAt, RecordWriter, Stream, TableFile, varint,
};
use endbase_core::index::{BLOCK_CELLS, Layout};
use endbase_core::{Color, Error, Layer, Result};
use endbase_folder::RegularFile;
use rayon::prelude::*;
use twox_hash::XxHash64;

use super::digests::Digests;
use super::guided::signs_of;
use super::memo::Memo;
use super::sample::View;
use super::{ANY, Cells, Packing, standalone};

/// The fewest blocks in one thread's hands.
const RUN: usize = 64;

/// The blocks in all hands between two writes. At six pieces 4,096 blocks come from one slice of
/// the solver's, which one thread unpacks, so each thread gets several slices.
fn batches(blocks: u64) -> impl Iterator<Item = Range<u64>> {
    let most = 4 * 4096 * rayon::current_num_threads() as u64;
    let len = (blocks / 32).next_multiple_of(4096).clamp(4096, most);
    (0..blocks.div_ceil(len)).map(move |at| at * len..blocks.min((at + 1) * len))
}

/// Splits `blocks` into chains of `chain`, for threads to share.
fn chains(blocks: Range<u64>, chain: u64) -> impl IndexedParallelIterator<Item = Range<u64>> {
    let count = (blocks.end - blocks.start).div_ceil(chain) as usize;
    let each = (0..count)
        .into_par_iter()
        .with_min_len(RUN / chain as usize);
    each.map(move |at| {
        let first = blocks.start + at as u64 * chain;
        first..blocks.end.min(first + chain)
    })
}

/// Collects a stream's pages in a scratch file.
pub struct StreamBuilder {
    stream: Stream,
    first_cells: Vec<u64>,
    pages: BufWriter<File>,
    digest: XxHash64,
}

impl StreamBuilder {
    pub fn new(
        layer: Layer,
        side: Color,
        codec: Codec,
        layout: Layout,
        scratch: &Path,
    ) -> Result<Self> {
        let (file, guide) = (FileId::default(), Extent::default());
        Ok(Self {
            stream: Stream {
                file,
                layer,
                side,
                codec,
                layout,
                guide,
                first_page: 0,
                page_count: 0,
            },
            first_cells: Vec::new(),
            pages: BufWriter::with_capacity(1 << 18, tempfile::tempfile_in(scratch)?),
            digest: XxHash64::default(),
        })
    }

    /// Adds a page, padded with zeros.
    pub fn push_page(&mut self, first_cell: u64, payload: &[u8]) -> Result<()> {
        let mut padded = [0; PAYLOAD_BYTES];
        padded[..payload.len()].copy_from_slice(payload);
        self.first_cells.push(first_cell);
        self.digest.write(&padded);
        Ok(self.pages.write_all(&padded)?)
    }

    /// Adds a record for each block of `view`. `encode` gives those of one chain, with `model`, and
    /// runs in parallel. It gives up and returns false at a record that is too long.
    pub(super) fn push_records(
        &mut self,
        view: &View,
        model: &[u8],
        packing: &Packing,
        encode: impl Fn(Range<u64>) -> Result<Vec<Vec<u8>>> + Sync,
    ) -> Result<bool> {
        let memo = Memo::new(packing, view, ("records", model));
        let mut records = RecordWriter::new(self.stream.layer == Layer::Wdl);
        let mut emit = |first_cell, payload: &[u8]| self.push_page(first_cell, payload);
        let blocks = view.layout.block_count();
        for range in batches(blocks) {
            let batch = memo.recall(&range, || {
                let batch = chains(range.clone(), view.chain).map(&encode);
                let mut joined = Vec::new();
                for record in batch.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
                    varint::write(&mut joined, record.len() as u64);
                    joined.extend(record);
                }
                Ok(joined)
            })?;
            let mut rest = &batch[..];
            while let Some(record) =
                varint::read(&mut rest).and_then(|len| rest.split_off(..len as usize))
            {
                if record.len() > MAX_RECORD_BYTES {
                    return Ok(false);
                }
                records.push(record, &mut emit)?;
            }
            (packing.progress)(range.end as f64 / blocks as f64);
        }
        records.finish(&mut emit).map(|()| true)
    }

    pub fn finish(mut self, model: &[u8]) -> Result<EncodedStream> {
        let guide = Guide::encode(model, &self.first_cells);
        self.digest.write(&guide);
        self.stream.guide.len = guide.len() as u64;
        self.stream.page_count = self.first_cells.len() as u64;
        let pages = self
            .pages
            .into_inner()
            .map_err(|error| error.into_error())?;
        Ok(EncodedStream {
            stream: self.stream,
            guide,
            pages,
            digest: self.digest.finish(),
            truths: Digests::new(0),
        })
    }
}

/// A guide and its pages, which count from 0. It can be read like a table's stream.
pub struct EncodedStream {
    pub stream: Stream,
    pub(super) guide: Vec<u8>,
    pages: File,
    /// A hash of the pages and then the guide.
    pub(super) digest: u64,
    /// What the solver gave for each block, until the stream is checked.
    pub(super) truths: Digests,
}

impl EncodedStream {
    /// Takes a stream out of a table as it is.
    pub fn copy_of(
        table: &TableFile<impl ReadAt>,
        stream: &Stream,
        scratch: &Path,
    ) -> Result<Self> {
        let guide = table.read_extent(stream.guide)?;
        let (model, index) = guide.split_at(Guide::new(stream, Racy::from(&guide)).model.len());
        let mut builder = StreamBuilder::new(
            stream.layer,
            stream.side,
            stream.codec,
            stream.layout,
            scratch,
        )?;
        table.each_page(stream.pages(), |number, payload| {
            let first_cell = index.as_chunks().0[(number - stream.first_page) as usize];
            builder.push_page(u64::from_le_bytes(first_cell), payload?)
        })?;
        builder.finish(model)
    }

    pub(super) fn with_digests(self, truths: Digests) -> Self {
        Self { truths, ..self }
    }

    /// Decodes every block and compares it with `cells`.
    pub(super) fn check(&self, cells: &dyn Cells, packing: &Packing) -> Result<()> {
        let Stream { side, layout, .. } = self.stream;
        let mut view = View::new(cells, side, layout);
        view.is_halved = self.stream.codec == Codec::Halved;
        view.stands_alone = self.stream.codec == Codec::Standalone;
        let memo = Memo::new(packing, &view, ("check", self.digest));
        let blocks = layout.block_count();
        for batch in batches(blocks) {
            let check = || self.check_blocks(&view, &batch).map(|()| Vec::new());
            memo.recall(&batch, check)?;
            (packing.progress)(batch.end as f64 / blocks as f64);
        }
        Ok(())
    }

    fn check_blocks(&self, view: &View, blocks: &Range<u64>) -> Result<()> {
        chains(blocks.clone(), MAX_CHAIN.into()).try_for_each(|blocks| {
            let wrong = match view.stands_alone {
                true => standalone::first_wrong(self, view, blocks),
                false => self.first_wrong(view, blocks),
            };
            wrong?.map_or(Ok(()), |block| {
                Err(Error::corrupt(format!(
                    "{}: block {block} does not decode to what was encoded",
                    self.stream
                )))
            })
        })
    }

    fn first_wrong(&self, view: &View, blocks: Range<u64>) -> Result<Option<u64>> {
        let (mut wanted, mut decoded) = ([0; BLOCK_CELLS], [0; BLOCK_CELLS]);
        let (stream, chain) = (&self.stream, DecodedBlocks::default());
        for block in blocks {
            if stream.codec.is_guided() {
                view.read_for_model(block, &mut wanted)?;
                let signs = signs_of(&wanted);
                chain.read_block(self, stream, block, &|_, _| Ok(signs.clone()), &mut decoded)?;
                wanted = wanted.map(|cell| if cell == ANY { ANY } else { cell / 2 });
            } else {
                view.read(block, &mut wanted)?;
                stream.read_block(self, block, &mut decoded)?;
            }
            let pairs = wanted.iter().zip(decoded.iter());
            let is_right = |same, (&wanted, &got)| same & ((wanted == ANY) | (wanted == got));
            if !pairs.fold(true, is_right) {
                return Ok(Some(block));
            }
        }
        Ok(None)
    }
}

impl PageSource for EncodedStream {
    fn with_item<R>(&self, item: Item, mut read: impl FnMut(Racy) -> R) -> Result<R> {
        let Part::Page(number) = item.part else {
            let Extent { offset, len } = self.stream.extent_of(item.part).unwrap_or_default();
            return Ok(read(Racy::from(
                &self.guide[offset as usize..][..len as usize],
            )));
        };
        let mut payload = [0; PAYLOAD_BYTES];
        RegularFile(&self.pages).read_at(&mut payload, number * PAYLOAD_BYTES as u64)?;
        Ok(read(Racy::from(&payload)))
    }
}
