//! A stand-in for the WDL of KRPvKRP, which takes hours to make. It has that layer's size and codec,
//! so a probe does the same work in as much memory. Its values mean nothing.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use endbase::{Color, Layer, Material};
use endbase_core::format::codec::Codec;
use endbase_core::format::codec::network::{MAX_WIDTH, OUTPUT_BIASES, SCORE_PER_BIT, Shape};
use endbase_core::format::codec::outcome::PAGE_STARTS;
use endbase_core::format::{Extent, FileId, Guide, Header, PAYLOAD_BYTES, Stream};
use endbase_core::index::{Layout, REGIONS};

/// With the networks, this makes 251 MB.
const PAGES: u64 = 59_000;
/// How sure the networks are. One probe in two to this power needs its correction.
const MARGIN_BITS: i32 = 5;

fn guide(layout: &Layout) -> Vec<u8> {
    let shape = Shape {
        pieces: layout.pieces().len() - 1,
        width: MAX_WIDTH,
        position_stride: MAX_WIDTH,
        context_stride: MAX_WIDTH,
        context_rows: 1,
    };
    let mut network = shape.blank_network();
    let bias = (MARGIN_BITS * SCORE_PER_BIT) as i16;
    network[OUTPUT_BIASES..][..2].copy_from_slice(&bias.to_le_bytes());
    let entry = (PAGE_STARTS as u32 * 3 / 4).to_le_bytes();
    let model = [network.repeat(REGIONS), entry.repeat(PAGES as usize)].concat();
    let first_cells = (0..PAGES).map(|page| page * layout.cell_count() / PAGES);
    Guide::encode(&model, &Vec::from_iter(first_cells))
}

pub fn write_stand_in(folder: &Path) {
    let ending: Material = "KRPvKRP".parse().unwrap();
    let layout = Layout::standard(ending);
    let guide = guide(&layout);
    // Both sides have the same pieces, so one side to move serves both.
    let stream = Stream {
        file: FileId(0),
        layer: Layer::Wdl,
        side: Color::White,
        codec: Codec::Regional,
        layout,
        guide: Extent {
            offset: 0,
            len: guide.len() as u64,
        },
        first_page: 0,
        page_count: PAGES,
    };
    let header = Header::lay_out(ending, vec![stream], Vec::new());
    let front = header.front(&[guide]);
    let mut file = BufWriter::new(File::create(folder.join(format!("{ending}.ebt"))).unwrap());
    let (mut random, mut payload) = (fastrand::Rng::with_seed(1), [0; PAYLOAD_BYTES]);
    let written = header.write_pages(
        &front,
        0,
        |_, _, sink| {
            (0..PAGES).try_for_each(|_| {
                random.fill(&mut payload);
                sink(&payload)
            })
        },
        |page| Ok(file.write_all(page)?),
    );
    written.unwrap();
    file.flush().unwrap();
}
