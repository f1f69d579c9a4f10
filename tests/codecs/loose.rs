//! A stream in memory with no file round it, and made-up networks to put in it.

use endbase::{Color, Layer, Result, Wdl};
use endbase_core::format::codec::Codec;
use endbase_core::format::codec::network::Shape;
use endbase_core::format::{
    Block, DecodedBlocks, Extent, FileId, Guide, Item, PAYLOAD_BYTES, PageSource, Part, Racy,
    Signs, Stream,
};
use endbase_core::index::{BLOCK_CELLS, Placement, Squares};

#[derive(Clone)]
pub struct Loose {
    pub codec: Codec,
    pub order: &'static str,
    pub model: Vec<u8>,
    /// Each page's first cell, and the start of its payload.
    pub pages: Vec<(u64, Vec<u8>)>,
}

impl Loose {
    pub fn stream(&self) -> Stream {
        Stream {
            file: FileId::default(),
            layer: if self.codec.has_ribbons() {
                Layer::Wdl
            } else {
                Layer::Dtm
            },
            side: Color::White,
            codec: self.codec,
            layout: self.order.parse().unwrap(),
            guide: Extent {
                offset: 0,
                len: (self.model.len() + 8 * self.pages.len()) as u64,
            },
            first_page: 0,
            page_count: self.pages.len() as u64,
        }
    }

    /// A guided stream has the signs of the specification's example.
    pub fn block(&self, block: u64) -> Result<Block> {
        let mut values = [0; BLOCK_CELLS];
        let outcome = |squares: &Squares| {
            Ok(match (squares[2] / 3 + squares[3] / 5) % 7 {
                0 => Wdl::Loss,
                1 | 2 => Wdl::Win,
                _ => Wdl::Draw,
            })
        };
        let signs = |stream: &Stream, block| Signs::by_asking(stream, block, outcome);
        DecodedBlocks::default()
            .read_block(self, &self.stream(), block, &signs, &mut values)
            .map(|()| values)
    }

    pub fn cell(&self, cell: u64) -> Result<u16> {
        let (stream, cells) = (self.stream(), BLOCK_CELLS as u64);
        let outer = stream.layout.outer_squares(cell / cells);
        let squares = stream.layout.with_inner(outer, (cell % cells) as usize);
        stream.read_cell(self, &Placement { squares, cell })
    }

    pub fn live_offsets(&self, block: u64) -> Vec<usize> {
        let layout = self.stream().layout;
        let live = layout.live_cells(&layout.outer_squares(block), Color::White);
        (0..BLOCK_CELLS)
            .filter(|at| live[at / 64] >> (at % 64) & 1 == 1)
            .collect()
    }
}

impl PageSource for Loose {
    fn with_item<R>(&self, item: Item, mut read: impl FnMut(Racy) -> R) -> Result<R> {
        let Part::Page(number) = item.part else {
            let first_cells: Vec<u64> = self.pages.iter().map(|page| page.0).collect();
            let guide = Guide::encode(&self.model, &first_cells);
            let Extent { offset, len } = self.stream().extent_of(item.part).unwrap();
            return Ok(read(Racy::from(&guide[offset as usize..][..len as usize])));
        };
        let (start, mut payload) = (&self.pages[number as usize].1, [0; PAYLOAD_BYTES]);
        payload[..start.len()].copy_from_slice(start);
        Ok(read(Racy::from(&payload)))
    }
}

/// A page that holds one record.
pub fn record_page(record: &[u8]) -> (u64, Vec<u8>) {
    let length = [record.len() as u8 | 0x80, (record.len() >> 7) as u8];
    (0, [&[0, 0], &length, record].concat())
}

/// The network of the specification's example, written as the specification lays it out.
fn example_network(pieces: usize, context_rows: usize) -> Vec<u8> {
    let shape = Shape {
        pieces,
        width: 32,
        position_stride: 3,
        context_stride: 3,
        context_rows,
    };
    let words =
        |count: i16, entry: fn(i16) -> i16| (0..count).flat_map(move |at| entry(at).to_le_bytes());
    let mut bytes = vec![32, 3, 3, 0, context_rows as u8, (context_rows >> 8) as u8];
    bytes.resize(16, 0);
    bytes.extend(words(8, |i| 20 * i - 90));
    bytes.extend(words(16, |i| 10 * i - 40));
    bytes.extend(words(128, |i| 20 * (i * i % 41) - 400));
    bytes.extend((0..512).map(|i: i32| (i * i % 23 - 8) as u8));
    bytes.extend((0..shape.rows_len()).map(|i| (100 + i * i % 67) as u8));
    bytes
}

pub fn example_outcomes() -> Loose {
    let mut model = example_network(3, 1);
    model.extend(1000u16.to_le_bytes().into_iter().chain([7, 9]));
    let payload = (0..PAYLOAD_BYTES).map(|i| (i * i % 251) as u8).collect();
    Loose {
        codec: Codec::Outcome,
        order: "KkR",
        model,
        pages: vec![(0, payload)],
    }
}

pub fn example_regional() -> Loose {
    let (network, outcomes) = (example_network(2, 1), example_outcomes());
    let (head, rows) = network.split_at(320 + 16 * 32);
    let of_region = |region| {
        head.iter()
            .copied()
            .chain(rows.iter().map(move |byte| byte + region))
    };
    let entry = outcomes.model.last_chunk::<4>().unwrap();
    Loose {
        codec: Codec::Regional,
        order: "PKk",
        model: (0..24).flat_map(of_region).chain(*entry).collect(),
        ..outcomes
    }
}

/// The axes with this many `steps`, and the values.
fn example_tail(steps: i8) -> Vec<u8> {
    let mut tail = Vec::new();
    let rules: [fn(i8) -> [i8; 2]; 2] = [|k| [k % 3 - 1, -(k % 2)], |k| [k % 4 - 2, k % 3 - 1]];
    for step in rules {
        tail.extend([24, 40, 12, 4]);
        tail.extend((0..steps).flat_map(step).map(|part| part as u8));
        tail.extend((0..112).map(|i: u32| (7 * i % 90) as u8));
    }
    tail.extend((100..120).flat_map(u16::to_le_bytes));
    tail
}

fn example_page(block: u64) -> (u64, Vec<u8>) {
    let record: Vec<u8> = (0..300).map(|i: u32| ((200 + i * i) % 251) as u8).collect();
    (block * BLOCK_CELLS as u64, record_page(&record).1)
}

pub fn example_distances() -> Loose {
    Loose {
        codec: Codec::Context,
        order: "KkR",
        model: [example_network(3, 442 + 20), example_tail(11)].concat(),
        pages: vec![example_page(0)],
    }
}

pub fn example_guided() -> Loose {
    Loose {
        codec: Codec::Guided,
        order: "KkRn",
        model: [
            example_network(4, 554 + 20),
            vec![2, 16, 8, 0],
            example_tail(8),
        ]
        .concat(),
        pages: vec![example_page(6), example_page(7)],
    }
}
