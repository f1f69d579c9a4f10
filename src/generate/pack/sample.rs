//! Some of a stream's blocks, held in memory to learn from.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use endbase_core::format::Block;
use endbase_core::format::codec::lz4;
use endbase_core::index::{BLOCK_CELLS, Layout, LeadPawn};
use endbase_core::{Color, Layer, Result};
use rayon::prelude::*;

use super::{ANY, Blanking, Cells, signed};

/// One side to move in one order of the pieces.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub cells: &'a dyn Cells,
    pub side: Color,
    pub layout: Layout,
    /// Blocks are coded in chains of this many, which is a power of two.
    pub chain: u64,
    /// Whether its model gets DTM at half resolution.
    pub is_halved: bool,
    /// Whether it is for the codec that stands alone.
    pub stands_alone: bool,
    /// The one region that samples come from, if not from all.
    pub region: Option<usize>,
}

impl<'a> View<'a> {
    pub fn natural(cells: &'a dyn Cells, side: Color) -> Self {
        Self::new(cells, side, cells.natural_layout(side))
    }

    pub fn new(cells: &'a dyn Cells, side: Color, layout: Layout) -> Self {
        Self {
            cells,
            side,
            layout,
            chain: 1,
            is_halved: false,
            stands_alone: false,
            region: None,
        }
    }

    fn blocks(&self) -> Range<u64> {
        match LeadPawn::of(&self.layout).zip(self.region) {
            Some((lead, region)) => lead.blocks(&self.layout, region),
            None => 0..self.layout.block_count(),
        }
    }

    /// Those that samples come from.
    pub fn block_count(&self) -> u64 {
        self.blocks().end - self.blocks().start
    }

    /// A block as the layer's trained codec takes it.
    pub fn read_for_model(&self, block: u64, values: &mut Block) -> Result<()> {
        if self.cells.layer() == Layer::Wdl {
            return self.read(block, values);
        }
        let blanking = match self.stands_alone {
            true => Blanking::Outlined,
            false => Blanking::Decided,
        };
        (self.cells).read_signed(self.side, &self.layout, block, blanking, values)?;
        if self.is_halved {
            let halved = |cell: u16| signed((cell / 2).div_ceil(2), cell % 2 == 1);
            *values = values.map(|cell| if cell == ANY { ANY } else { halved(cell) });
        }
        Ok(())
    }

    pub fn read(&self, block: u64, values: &mut Block) -> Result<()> {
        self.cells
            .read_block(self.side, &self.layout, block, values)
    }
}

/// A block of a [`Sample`].
pub(super) struct Sampled {
    pub number: u64,
    pub values: Block,
    /// The block before it in its chain, if that has anything to store.
    pub before: Option<Block>,
}

struct Held {
    number: u64,
    record: Arc<[u8]>,
    before: Option<Arc<[u8]>>,
}

fn expand(record: &[u8]) -> Block {
    let mut values = [0; BLOCK_CELLS];
    lz4::decode(record, &mut values).expect("a record of our own decodes");
    values.map(|value| value.wrapping_add(ANY))
}

/// Blocks from all over a stream, in random order. Those with nothing to store are left out.
pub(super) struct Sample {
    blocks: Vec<Held>,
    read: u64,
    chain: u64,
    /// How many of the stream's blocks each stands for.
    pub scale: f64,
}

impl Sample {
    /// Reads about `wanted` blocks, as one chain from each of some equal parts of the stream.
    pub fn take(view: &View, wanted: u64) -> Result<Self> {
        Ok(Self::take_each(&[*view], wanted)?.remove(0))
    }

    /// Samples several orders of one side in one sweep, since alike places in them draw on the
    /// same parts of their source.
    pub fn take_each(views: &[View], wanted: u64) -> Result<Vec<Self>> {
        let chain = views[0].chain;
        let chains = |view: &View| view.block_count().div_ceil(chain);
        let count = views
            .iter()
            .map(chains)
            .fold(wanted.div_ceil(chain).max(1), u64::min);
        let mut random = fastrand::Rng::with_seed(count);
        let mut places = Vec::new();
        for part in 0..count {
            let within = u64::from(random.u32(..));
            for (at, view) in views.iter().enumerate() {
                let [start, end] = [part, part + 1].map(|part| part * chains(view) / count);
                let first =
                    view.blocks().start + chain * (start + (((end - start) * within) >> 32));
                let end = view.blocks().end.min(first + chain);
                places.extend((first..end).map(|block| (at, block)));
            }
        }
        let scale = |view: &View| chains(view) as f64 / count as f64;
        let mut samples: Vec<Self> = views
            .iter()
            .map(|view| Self {
                blocks: Vec::new(),
                read: count * chain,
                chain,
                scale: scale(view),
            })
            .collect();
        // Small batches keep the threads near each other.
        for batch in places.chunks(places.len().div_ceil(64).clamp(16, 1024)) {
            let records = batch.par_iter().with_min_len(4).map(|&(at, block)| {
                let mut values = [0; BLOCK_CELLS];
                views[at].read_for_model(block, &mut values)?;
                // ANY wraps to 0, which keeps the high bytes out of most records.
                Ok(lz4::encode(&values.map(|value| value.wrapping_add(1)))
                    .as_slice()
                    .into())
            });
            let records: Vec<Arc<[u8]>> = records.collect::<Result<_>>()?;
            for (&(at, number), record) in batch.iter().zip(records) {
                let blocks = &mut samples[at].blocks;
                let follows = |last: &&Held| number % chain != 0 && last.number + 1 == number;
                let before = blocks
                    .last()
                    .filter(follows)
                    .map(|last| last.record.clone());
                blocks.extend((!record.is_empty()).then_some(Held {
                    number,
                    record,
                    before,
                }));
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
        let held = self.blocks.iter().map(|held| held.record.len() + 80);
        held.sum::<usize>() as f64 / self.read as f64
    }

    /// The sample's block `at`, counting round and round.
    pub fn block(&self, at: usize) -> Sampled {
        let held = &self.blocks[at % self.blocks.len()];
        Sampled {
            number: held.number,
            values: expand(&held.record),
            before: held.before.as_deref().map(expand),
        }
    }

    /// What `measure` would add up to over the whole stream.
    pub fn total(&self, measure: impl Fn(&Sampled) -> f64 + Sync) -> Total {
        let each = (0..self.len()).into_par_iter();
        let each: Vec<f64> = each.map(|at| measure(&self.block(at))).collect();
        // The chains are what was drawn, and one that has no block here measures 0.
        let mut chains = BTreeMap::<u64, f64>::new();
        for (held, measured) in self.blocks.iter().zip(each) {
            *chains.entry(held.number / self.chain).or_default() += measured;
        }
        let (drawn, sum) = (
            (self.read / self.chain) as f64,
            chains.values().sum::<f64>(),
        );
        let squares: f64 = chains.values().map(|measured| measured * measured).sum();
        let variance = (squares - sum * sum / drawn).max(0.0) / (drawn - 1.0).max(1.0);
        Total {
            value: sum * self.scale,
            standard_error: (drawn * variance * (self.scale - 1.0) * self.scale).sqrt(),
        }
    }
}

/// A sum over a stream, judged by a sample.
#[derive(Clone, Copy, Debug)]
pub struct Total {
    pub value: f64,
    /// That of a simple random sample. Taking one chain from each part of the stream errs less.
    pub standard_error: f64,
}
