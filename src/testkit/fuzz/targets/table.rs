use endbase::{Color, ErrorKind, Layer, Layers, Position, Result, Setup, Square, Wdl};
use endbase_core::format::codec::context::SYMBOL_ROWS;
use endbase_core::format::codec::network::Shape;
use endbase_core::format::codec::standalone::PRIORS;
use endbase_core::format::codec::{Codec, guided};
use endbase_core::format::{
    DecodedBlocks, Description, Extent, FileId, Header, MemoryTable, PAGE_BYTES, PAYLOAD_BYTES,
    Signs, Stream, seal_page,
};
use endbase_core::index::{BLOCK_CELLS, Layout, REGIONS, Squares};
use endbase_core::probe::{Catalog, Prober};

const ORDERS: [&str; 8] = [
    "KkQ", "PkK", "KkNN", "pPRKk", "KkQQQ", "kKRRRq", "PPPPPKk", "PppRRKk",
];

/// The input is a file, which gets valid checksums here. Without the first byte of a file's
/// magic it is a recipe for one stream, which reaches the decoders in far fewer bytes.
pub fn table(input: &[u8]) {
    let Some((&[kind, choice, seed], recipe)) = input.split_first_chunk() else {
        return;
    };
    let mut bytes = if kind == 0x89 {
        input.to_vec()
    } else {
        cooked(kind, choice, recipe)
    };
    // A file may leave out the zeros that end its last page.
    bytes.resize(bytes.len().next_multiple_of(PAGE_BYTES), 0);
    let content_id = u64::from_le_bytes(*bytes[16..].first_chunk().unwrap());
    for (number, page) in (0..).zip(bytes.as_chunks_mut().0) {
        seal_page(content_id, number, page);
    }
    if let Some(table) = accepted(MemoryTable::new(bytes, FileId::default())) {
        exercise(
            &table,
            &mut fastrand::Rng::with_seed(content_id ^ u64::from(seed)),
        );
    }
}

fn accepted<T>(result: Result<T>) -> Option<T> {
    let expected = [
        ErrorKind::CorruptTable,
        ErrorKind::MissingTable,
        ErrorKind::TooManyPieces,
    ];
    result
        .inspect_err(|error| assert!(expected.contains(&error.kind()), "{error}"))
        .ok()
}

/// A file whose one stream has a model of the right length, and three pages, all made of `recipe`.
fn cooked(kind: u8, choice: u8, recipe: &[u8]) -> Vec<u8> {
    let layout: Layout = ORDERS[usize::from(choice) % ORDERS.len()].parse().unwrap();
    let mut source = recipe.iter().copied().chain([0]).cycle();
    let mut take = |count: usize| source.by_ref().take(count).collect::<Vec<u8>>();
    let [strides, low, high, second, third] = take(5)[..] else {
        unreachable!("the source never ends");
    };
    let symbols = 1 + usize::from(u16::from_le_bytes([low, high]) % 4096);
    let (codec, layer, context_rows, tail) = match kind % 3 {
        0 if kind >= 128 => (Codec::Standalone, Layer::Dtm, 0, 0),
        0 => (Codec::Lz4, Layer::Dtz, 0, 0),
        1 if kind >= 128 => (Codec::Regional, Layer::Wdl, 1, 12),
        1 => (Codec::Outcome, Layer::Wdl, 1, 12),
        _ if kind >= 128 => (
            [Codec::Guided, Codec::Halved][usize::from(kind % 2)],
            Layer::Dtm,
            guided::SYMBOL_ROWS + symbols,
            268 + 2 * symbols,
        ),
        _ => (
            Codec::Context,
            Layer::Dtm,
            SYMBOL_ROWS + symbols,
            276 + 2 * symbols,
        ),
    };
    let shape = Shape {
        pieces: layout.pieces().len() - usize::from(codec == Codec::Regional),
        width: 32 << (kind / 3 % 3),
        position_stride: usize::from(strides % 8),
        context_stride: usize::from(strides / 32),
        context_rows,
    };
    let pages = take(3 * PAYLOAD_BYTES);
    let mut guide = shape.blank_network();
    let weights = guide.len() - 6;
    guide.splice(6.., take(weights + tail));
    if codec == Codec::Regional {
        let others = guide[..guide.len() - tail].repeat(REGIONS - 1);
        guide.splice(..0, others);
    }
    if codec.has_ribbons() {
        // Most splits are then within their page.
        guide
            .iter_mut()
            .rev()
            .skip(2)
            .step_by(4)
            .take(3)
            .for_each(|high| *high %= 16);
    }
    if codec.is_guided() {
        // Most settings are then in range.
        let settings = guide.len() - tail;
        guide[settings] = 1 + guide[settings] % 3;
        guide[settings + 3] = 0;
    }
    if codec == Codec::Standalone {
        guide = take(1 + 2 * PRIORS + (256 << (strides % 9)));
        guide[0] %= 10;
    }
    let first_cells = [0, u64::from(second), u64::from(second) + u64::from(third)];
    guide.extend(
        first_cells
            .iter()
            .flat_map(|first| (first * 512).to_le_bytes()),
    );

    let stream = Stream {
        file: FileId::default(),
        layer,
        side: Color::White,
        codec,
        layout,
        guide: Extent {
            offset: 4 * PAYLOAD_BYTES as u64,
            len: guide.len() as u64,
        },
        first_page: 1,
        page_count: 3,
    };
    let header = Header {
        ending: layout.material(),
        content_id: 0,
        page_count: stream.guide.pages().end,
        streams: Color::ALL.map(|side| Stream { side, ..stream }).to_vec(),
        statistics: Vec::new(),
    };
    let space = [&header.to_page()[..PAYLOAD_BYTES], &pages, &guide].concat();
    let pages = space
        .chunks(PAYLOAD_BYTES)
        .map(|payload| [payload, &[0; 4]].concat());
    let mut bytes = pages.collect::<Vec<_>>().concat();
    bytes.truncate(header.file_bytes() as usize);
    bytes
}

fn exercise(table: &MemoryTable, random: &mut fastrand::Rng) {
    let header = table.header();
    assert_eq!(
        Header::parse(&header.to_page(), FileId::default()).as_ref(),
        Ok(header)
    );
    let is_sound = table.faults().is_empty();
    if let Some(statistics) = accepted(table.statistics()) {
        let outcomes = statistics.outcomes(Color::White).unwrap_or_default();
        assert!(outcomes.iter().sum::<u64>() <= 1 << 42);
    }
    let mut catalog = Catalog::default();
    catalog.add(FileId::default(), &Description::Ebt(header.clone()));
    let Some(stream) = random.choice(&header.streams) else {
        return;
    };

    // Mostly an early block, since that is where a short input has its records.
    let layout = stream.layout;
    let limit = if random.u8(..4) == 0 { u64::MAX } else { 10 };
    let block = random.u64(..layout.block_count().min(limit));
    let mut values = [0; BLOCK_CELLS];
    let whole = accepted(stream.read_block(table, block, &mut values));
    let outer = layout.outer_squares(block);
    let live = layout.live_cells(&outer, stream.side);
    let start = random.usize(..BLOCK_CELLS);
    let mut offsets = (start..BLOCK_CELLS).chain(0..start);
    let Some(offset) = offsets.find(|at| live[at / 64] >> (at % 64) & 1 == 1) else {
        return;
    };
    let squares = layout.with_inner(outer, offset);
    // The context codec reads a cell by decoding its block again, which is slow and shows nothing.
    if stream.codec.is_guided() {
        let lost = |_: &Squares| Ok(Wdl::Loss);
        let signs = |stream: &Stream, block| Signs::by_asking(stream, block, lost);
        accepted(DecodedBlocks::default().read_block(table, stream, block, &signs, &mut values));
    } else if stream.codec != Codec::Context {
        let single = accepted(stream.read_cell(table, &layout.locate(squares)));
        assert!(!is_sound || whole.is_none() || single == Some(values[offset]));
    }

    let mut setup = Setup::new(stream.side);
    for (&piece, square) in layout.pieces().iter().zip(squares) {
        setup.put(piece, Square::index(square.into()));
    }
    setup.clock = random.u32(..120);
    let (position, prober) = (
        Position::try_from(setup).unwrap(),
        Prober::new(&catalog, table),
    );
    accepted(prober.probe(&position, Layers::ALL));
    if random.u8(..8) == 0 {
        accepted(prober.moves(&position, Layers::ALL));
    }
}
