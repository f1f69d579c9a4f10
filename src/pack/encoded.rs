//! A stream that is encoded but not yet part of a table.

use std::fs::File;
use std::hash::Hasher;
use std::io::{BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use rayon::prelude::*;
use twox_hash::XxHash64;

use super::{ANY, Cells, Job};
use crate::format::codec::Codec;
use crate::format::{
    Block, Extent, FileId, Guide, MAX_RECORD_BYTES, PAYLOAD_BYTES, PageSource, Payload, ReadAt,
    RecordWriter, Stream, TableFile,
};
use crate::index::{BLOCK_CELLS, Layout};
use crate::{Color, Error, Layer, Result};

/// Blocks in one thread's hands, and in all hands between two writes.
const RUN: usize = 64;
const BATCH: u64 = 4096;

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

    /// Adds a record for each block of `cells`, encoded in parallel. It gives up and returns
    /// false at a record that is too long.
    pub fn push_records(
        &mut self,
        cells: &dyn Cells,
        job: &Job,
        encode: impl Fn(u64, &mut Block) -> Vec<u8> + Sync,
    ) -> Result<bool> {
        let Stream {
            layer,
            side,
            layout,
            ..
        } = self.stream;
        let mut records = RecordWriter::new(layer == Layer::Wdl);
        let mut emit = |first_cell, payload: &[u8]| self.push_page(first_cell, payload);
        for first in (0..layout.block_count()).step_by(BATCH as usize) {
            let len = (layout.block_count() - first).min(BATCH) as usize;
            let batch = (0..len).into_par_iter().with_min_len(RUN).map_init(
                || [0; BLOCK_CELLS],
                |values, at| {
                    cells.read_block(side, &layout, first + at as u64, values)?;
                    Ok(encode(first + at as u64, values))
                },
            );
            for record in batch.collect::<Result<Vec<_>>>()? {
                if record.len() > MAX_RECORD_BYTES {
                    return Ok(false);
                }
                records.push(&record, &mut emit)?;
            }
            (job.progress)((first + len as u64) as f64 / layout.block_count() as f64);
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
}

impl EncodedStream {
    /// Takes a stream out of a table as it is.
    pub fn copy_of(
        table: &TableFile<impl ReadAt>,
        stream: &Stream,
        scratch: &Path,
    ) -> Result<Self> {
        let guide = table.read_extent(stream.guide)?;
        let (model, index) = guide.split_at(Guide::new(stream, &guide).model.len());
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

    /// Decodes every block and compares it with `cells`.
    pub fn check_against(&self, cells: &dyn Cells) -> Result<()> {
        self.check_with_progress(cells, &|_| ())
    }

    pub(super) fn check_with_progress(
        &self,
        cells: &dyn Cells,
        progress: &dyn Fn(f64),
    ) -> Result<()> {
        let stream = &self.stream;
        let blocks = stream.layout.block_count();
        for first in (0..blocks).step_by(BATCH as usize) {
            let batch = (0..(blocks - first).min(BATCH) as usize)
                .into_par_iter()
                .with_min_len(RUN);
            batch.try_for_each_init(
                || ([0; BLOCK_CELLS], [0; BLOCK_CELLS]),
                |(wanted, decoded), at| {
                    let block = first + at as u64;
                    cells.read_block(stream.side, &stream.layout, block, wanted)?;
                    stream.read_block(self, block, decoded)?;
                    let pairs = wanted.iter().zip(decoded.iter());
                    match pairs.fold(true, |same, (&wanted, &got)| {
                        same & ((wanted == ANY) | (wanted == got))
                    }) {
                        true => Ok(()),
                        false => Err(Error::corrupt(format!(
                            "{stream}: block {block} does not decode to what was encoded"
                        ))),
                    }
                },
            )?;
            progress(blocks.min(first + BATCH) as f64 / blocks as f64);
        }
        Ok(())
    }
}

impl PageSource for EncodedStream {
    fn with_guide<R>(&self, _: &Stream, mut read: impl FnMut(&[u8]) -> R) -> Result<R> {
        Ok(read(&self.guide))
    }

    fn with_page<R>(
        &self,
        _: &Stream,
        number: u64,
        mut read: impl FnMut(&Payload) -> R,
    ) -> Result<R> {
        let mut payload = [0; PAYLOAD_BYTES];
        self.pages
            .read_exact_at(&mut payload, number * PAYLOAD_BYTES as u64)?;
        Ok(read(&payload))
    }
}
