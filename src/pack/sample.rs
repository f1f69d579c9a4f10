//! Some of a stream's blocks, held in memory to learn from.

use rayon::prelude::*;

use super::{ANY, Cells};
use crate::format::Block;
use crate::format::codec::lz4;
use crate::index::{BLOCK_CELLS, Layout};
use crate::{Color, Result};

/// One side to move in one order of the pieces.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub cells: &'a dyn Cells,
    pub side: Color,
    pub layout: Layout,
}

impl<'a> View<'a> {
    pub fn natural(cells: &'a dyn Cells, side: Color) -> Self {
        Self {
            cells,
            side,
            layout: cells.natural_layout(side),
        }
    }

    pub fn read(&self, block: u64, values: &mut Block) -> Result<()> {
        self.cells
            .read_block(self.side, &self.layout, block, values)
    }
}

/// Blocks from all over a stream, in random order. Those with nothing to store are left out.
pub(super) struct Sample {
    blocks: Vec<(u64, Box<[u8]>)>,
    read: u64,
    /// How many of the stream's blocks each stands for.
    pub scale: f64,
}

impl Sample {
    /// Reads one block from each of `wanted` equal parts of the stream, or all if they are fewer.
    pub fn take(view: &View, wanted: u64) -> Result<Self> {
        Ok(Self::take_each(&[*view], wanted)?.remove(0))
    }

    /// Samples several orders of one side in one sweep, since alike places in them draw on the
    /// same parts of their source.
    pub fn take_each(views: &[View], wanted: u64) -> Result<Vec<Self>> {
        let totals = views.iter().map(|view| view.layout.block_count());
        let count = totals.fold(wanted.max(1), u64::min);
        let mut random = fastrand::Rng::with_seed(count);
        let mut places = Vec::new();
        for part in 0..count {
            let within = u64::from(random.u32(..));
            for (at, view) in views.iter().enumerate() {
                let [start, end] =
                    [part, part + 1].map(|part| part * view.layout.block_count() / count);
                places.push((at, start + (((end - start) * within) >> 32)));
            }
        }
        let scale = |view: &View| view.layout.block_count() as f64 / count as f64;
        let mut samples: Vec<Self> = views
            .iter()
            .map(|view| Self {
                blocks: Vec::new(),
                read: count,
                scale: scale(view),
            })
            .collect();
        // Small batches keep the threads near each other.
        for batch in places.chunks(places.len().div_ceil(64).clamp(16, 1024)) {
            let records = batch.par_iter().with_min_len(4).map(|&(at, block)| {
                let mut values = [0; BLOCK_CELLS];
                views[at].read(block, &mut values)?;
                // ANY wraps to 0, which keeps the high bytes out of most records.
                Ok(lz4::encode(&values.map(|value| value.wrapping_add(1)))
                    .as_slice()
                    .into())
            });
            let records: Vec<Box<[u8]>> = records.collect::<Result<_>>()?;
            for (&(at, block), record) in batch.iter().zip(records) {
                samples[at]
                    .blocks
                    .extend((!record.is_empty()).then_some((block, record)));
            }
        }
        samples
            .iter_mut()
            .for_each(|sample| random.shuffle(&mut sample.blocks));
        Ok(samples)
    }

    pub fn len(&self) -> usize {
        self.blocks.len()
    }

    /// The memory that a sample takes for each block that it reads.
    pub fn bytes_per_block(&self) -> f64 {
        let held = self.blocks.iter().map(|(_, record)| record.len() + 48);
        held.sum::<usize>() as f64 / self.read as f64
    }

    /// The number and the values of the sample's block `at`, counting round and round.
    pub fn block(&self, at: usize) -> (u64, Block) {
        let (block, record) = &self.blocks[at % self.blocks.len()];
        let mut values = [0; BLOCK_CELLS];
        lz4::decode(record, &mut values).expect("a record of our own decodes");
        (*block, values.map(|value| value.wrapping_add(ANY)))
    }

    /// What `measure` would add up to over the whole stream.
    pub fn total(&self, measure: impl Fn(u64, &Block) -> f64 + Sync) -> f64 {
        let each = (0..self.len()).into_par_iter().map(|at| {
            let (block, values) = self.block(at);
            measure(block, &values)
        });
        each.collect::<Vec<_>>().iter().sum::<f64>() * self.scale
    }
}
