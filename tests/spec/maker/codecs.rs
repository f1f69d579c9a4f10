//! Each codec as the trainer uses it, and as nothing would use it.

use std::collections::{BTreeMap, HashMap};
use std::fs;

use endbase::format::codec::context::SYMBOL_ROWS;
use endbase::format::codec::network::{OUTPUT_BIASES, Shape};
use endbase::format::codec::outcome::{self, Ranking};
use endbase::format::codec::{Codec, lz4};
use endbase::format::{Block, FileId, MemoryTable, PAYLOAD_BYTES};
use endbase::index::{BLOCK_CELLS, Layout};
use endbase::{Color, Folder, Layer, Layers, Position, Tablebase};
use serde_json::json;

use super::draft::*;
use super::excerpt::{Sparse, exchanged};
use super::orders::confirmed_outcome;
use super::{Case, Maker, cell_number, position_on};

use Color::{Black, White};
use Layer::{Dtm, Dtz, Wdl};

pub const OUTCOME: u16 = 2;
pub const CONTEXT: u16 = 3;
pub const AXES_BYTES: usize = 276;

pub fn make(maker: &mut Maker) {
    for case in [trained, odd_records, wild_outcomes, wild_contexts] {
        maker.save(case(maker));
    }
}

/// The positions of a block's live cells, with their offsets.
fn live_positions(layout: &Layout, side: Color, block: u64) -> Vec<(usize, Position)> {
    let outer = layout.outer_squares(block);
    let live = layout.live_cells(&outer, side);
    let offsets = (0..BLOCK_CELLS).filter(|at| live[at / 64] >> (at % 64) & 1 == 1);
    let position = |at| position_on(layout.pieces(), &layout.with_inner(outer, at), side);
    offsets.map(|at| (at, position(at).unwrap())).collect()
}

/// A slow reader takes seconds for a block of the context codec, so each stream gives one block.
fn trained(maker: &Maker) -> Case {
    let mut case = Case::new(
        "default",
        "whole",
        "A1",
        "Tables as the generator writes them at default effort",
    );
    let (tables, mut random) = (Folder::open(&maker.trained).unwrap(), maker.random.clone());
    for (path, header) in tables.files() {
        case.file(header.ending, fs::read(path).unwrap());
        let (name, layers) = (header.ending.to_string(), header.layers());
        let dtz = |one: &Position| tables.probe(one, Layers::DTZ).unwrap().dtz.unwrap();
        let count = if header.page_count == 1 { 2 } else { 30 };
        maker.expect(
            &mut case,
            &maker.sample(&name, count, |one| dtz(one) == 0),
            layers,
        );
        let slow: Vec<_> = header
            .streams
            .iter()
            .filter(|stream| stream.codec == Codec::Context)
            .collect();
        let Some(stream) = slow.first() else {
            continue;
        };
        let blocks = |one: &Position| -> Vec<u64> {
            let placements = slow
                .iter()
                .map(|other| other.layout.locate(other.layout.squares(one, false)));
            placements.map(|placement| placement.block()).collect()
        };
        let is_stored = |one: &Position| one.turn() == stream.side && dtz(one).abs() > 2;
        let first = maker.sample(&name, 1, is_stored)[0];
        let near = live_positions(&stream.layout, stream.side, blocks(&first)[0]);
        let near = near.into_iter().map(|(_, one)| one);
        let near = near.filter(|one| blocks(one) == blocks(&first) && is_stored(one));
        let mut positions = random.choose_multiple(near, 20);
        positions.extend([first, exchanged(&first)]);
        maker.expect(&mut case, &positions, layers);
    }
    case
}

/// One sequence of LZ4: literals, and then a match at a distance, of a length, if there is one.
pub fn sequence(literals: &[u8], copy: Option<(u16, usize)>) -> Vec<u8> {
    let extra = |count: usize| match count.checked_sub(15) {
        Some(rest) => [vec![255; rest / 255], vec![(rest % 255) as u8]].concat(),
        None => Vec::new(),
    };
    let matched = copy.map_or(0, |(_, length)| length - 4);
    let token = (literals.len().min(15) << 4 | matched.min(15)) as u8;
    let tail = copy.map(|(distance, _)| [&distance.to_le_bytes()[..], &extra(matched)].concat());
    [
        &[token],
        &extra(literals.len())[..],
        literals,
        &tail.unwrap_or_default(),
    ]
    .concat()
}

fn odd_records(maker: &Maker) -> Case {
    let about = "Lengths of nine bytes, records of literals over three pages, and blocks that end in a match";
    let mut case = Case::new("odd-records", "whole", "A1", about);
    let nine_bytes = |length: u64| {
        (0..9)
            .map(|at| (length >> (7 * at)) as u8 & 0x7f | u8::from(at < 8) << 7)
            .collect()
    };
    let encode = |(block, values): (u64, &Block)| {
        let low = values.map(|value| value as u8);
        let record = match block {
            1 => sequence(&[low, [0; BLOCK_CELLS]].concat(), None),
            4 => [
                sequence(&[&low[..], &[0]].concat(), Some((1, BLOCK_CELLS - 1))),
                sequence(&[], None),
            ]
            .concat(),
            7 => sequence(&low, None),
            _ => lz4::encode(values),
        };
        (block, record)
    };
    let records = (0..)
        .zip(&maker.blocks(Dtm, White, "KkQ", 0))
        .map(encode)
        .collect();
    let mut dtm =
        Section::stream(Dtm, White, LZ4, "KkQ").with_spelled_records(&records, nine_bytes);
    dtm.model = b"ignored".to_vec();
    let wins = (0..10)
        .map(|block| (block, vec![4, 0][..1 + block as usize % 2].to_vec()))
        .collect();
    let mut white = Section::stream(Wdl, White, LZ4, "KkQ").with_records(&wins);
    white.pages[0].1.resize(PAYLOAD_BYTES, 0xff);
    // A page in which no record starts, and one past the last cell.
    white.pages.insert(0, (0, vec![0xff; 9]));
    white.pages.push((10 * BLOCK_CELLS as u64, vec![0xff; 9]));
    let [_, black] = maker.lone_piece_wdl("KkQ");
    case.file("KQvK", Draft::new("KQvK", [white, black, dtm]).bytes());
    let (layout, mut random) = ("KkQ".parse().unwrap(), maker.random.clone());
    for block in 0..10 {
        let live = live_positions(&layout, White, block);
        let picks = [0, random.usize(..live.len()), live.len() - 1].map(|at| live[at].1);
        maker.expect(&mut case, &picks, Layers::DTM);
    }
    case
}

pub fn shape(
    layout: &Layout,
    [width, position_stride, context_stride]: [usize; 3],
    context_rows: usize,
) -> Shape {
    Shape {
        pieces: layout.pieces().len(),
        width,
        position_stride,
        context_stride,
        context_rows,
    }
}

/// Random weights, with those of the last layer up to `loudness`. The ignored bytes are noise too.
fn wild_network(shape: &Shape, loudness: i16, random: &mut fastrand::Rng) -> Vec<u8> {
    let mut network = shape.blank_network();
    network[3] = 0xff;
    random.fill(&mut network[6..]);
    for (at, weight) in network[16..320].as_chunks_mut().0.iter_mut().enumerate() {
        // Large biases would drown what the position says, so only one hidden unit has one.
        let bound = if at < 23 { 100 } else { loudness };
        *weight = random.i16(-bound..=bound).to_le_bytes();
    }
    network
}

fn noise(len: usize, random: &mut fastrand::Rng) -> Vec<u8> {
    (0..len).map(|_| random.u8(..)).collect()
}

/// Reads blocks of the file's first stream.
fn decoder(draft: &Draft) -> impl Fn(u64) -> Block + use<> {
    let table = MemoryTable::new(draft.bytes(), FileId::default()).unwrap();
    move |block| {
        let mut values = [0; BLOCK_CELLS];
        table.header().streams[0]
            .read_block(&table, block, &mut values)
            .unwrap();
        values
    }
}

/// Noise is right now and then. The probes are such cells, from each place and margin of the ranking.
fn wild_outcomes(maker: &Maker) -> Case {
    let about = "Random weights and pages, in each width, with strides from 0 to 255 and the least and greatest split";
    let mut case = Case::new("wild-outcomes", "excerpt", "A1", about);
    let mut random = maker.random.clone();
    for (order, sizes, loudness) in [
        ("pRkK", [32, 33, 0], 8),
        ("QkKr", [64, 7, 255], 100),
        ("nRkK", [128, 1, 128], i16::MAX),
        ("PppRRKk", [32, 2, 1], 30),
        ("PkK", [32, 0, 9], 0),
    ] {
        let layout: Layout = order.parse().unwrap();
        let mut model = wild_network(&shape(&layout, sizes, 1), loudness, &mut random);
        if loudness == 8 {
            // Draws and wins rank last, so that a true cell passes every step of the ranking.
            let biases = [290i16, 90, 0, 190, -90].map(i16::to_le_bytes);
            put(&mut model, OUTPUT_BIASES, biases.as_flattened());
        }
        let third = layout.cell_count() / 3 + 1001;
        let mut pages = Vec::new();
        for (first_cell, split) in [(0, 0u16), (third, 1777), (2 * third, 4044)] {
            model.extend(split.to_le_bytes().into_iter().chain(noise(2, &mut random)));
            pages.push((first_cell, noise(PAYLOAD_BYTES, &mut random)));
        }
        let ranker = outcome::Model::parse(&model, order.len(), 3).unwrap();
        let white = Section {
            model: model.clone(),
            pages,
            ..Section::stream(Wdl, White, OUTCOME, order)
        };
        let draft = Draft::new(
            layout.material(),
            [white, Section::constant(Wdl, Black, order, 1)],
        );
        let (decode, mut rankings) = (decoder(&draft), [Ranking::default(); BLOCK_CELLS]);
        let mut taken = HashMap::<_, u32>::new();
        let split_blocks = [third, 2 * third].map(|cell| cell / BLOCK_CELLS as u64);
        for block in split_blocks
            .into_iter()
            .chain((0..300).map(|_| random.u64(..layout.block_count())))
        {
            let (values, outer) = (decode(block), layout.outer_squares(block));
            ranker.rank_block(&outer, &layout.live_cells(&outer, White), &mut rankings);
            for (offset, position) in live_positions(&layout, White, block) {
                let (ranking, number) = (rankings[offset], values[offset]);
                let place = (0..5).position(|place| ranking.outcome(place) == number);
                let page = (block * BLOCK_CELLS as u64 + offset as u64) / third;
                let count = taken
                    .entry((place, ranking.margin(0).div_ceil(7), page))
                    .or_default();
                let true_here = || {
                    confirmed_outcome(maker, &position)
                        .filter(|&wdl| wdl as i16 + 2 == number as i16)
                };
                if let Some(wdl) = (*count < 3 && offset % 7 == block as usize % 7)
                    .then(true_here)
                    .flatten()
                {
                    case.probes
                        .push(json!({"fen": position.to_string(), "wdl": wdl as i8}));
                    *count += 1;
                }
            }
        }
        case.file(layout.material(), draft.bytes());
    }
    case
}

/// A random record decodes to some symbols. Their numbers are then chosen to make the block's
/// last cells true, and those depend on all that came before.
fn wild_contexts(maker: &Maker) -> Case {
    let about = "Random weights, axes and records, in each width, with 2 to 4,096 symbols and records of 2 to 16,383 bytes";
    let mut case = Case::new("wild-contexts", "excerpt", "A1", about);
    let mut random = maker.random.clone();
    for (order, layer, side, block, sizes, loudness, symbols, record_bytes) in [
        ("QkK", Dtm, Black, 1, [32, 5, 33], 30, 12, 16383),
        ("KkRR", Dtz, White, 250, [64, 1, 3], i16::MAX, 2, 700),
        (
            "PKkQQQQ",
            Dtm,
            White,
            2016 * 4000 + 44 * 43 / 2 + 9,
            [128, 1, 2],
            15,
            4096,
            3000,
        ),
        ("KkR", Dtm, White, 9, [32, 2, 2], 30, 10, 2),
    ] {
        let layout: Layout = order.parse().unwrap();
        let live = live_positions(&layout, side, block);
        // The number, where no other table is needed to reach the cell.
        let truth = |one: &Position| match layout.pieces().len() {
            ..=4 => cell_number(&maker.tables, layer, one).filter(|&number| number > 0),
            _ => confirmed_outcome(maker, one).map(|_| 1),
        };
        let attempt = |_| {
            let mut model = wild_network(
                &shape(&layout, sizes, SYMBOL_ROWS + symbols),
                loudness,
                &mut random,
            );
            model.extend(noise(AXES_BYTES, &mut random));
            for axis in [1, 2].map(|back| model.len() - back * AXES_BYTES / 2) {
                model[axis + 4..][..20].fill_with(|| random.i8(-2..=1) as u8);
            }
            // The record before ends where the page has room for only a length.
            let records = [
                (block - 1, noise(4086, &mut random)),
                (block, noise(record_bytes, &mut random)),
            ];
            let stream =
                Section::stream(layer, side, CONTEXT, order).with_records(&BTreeMap::from(records));
            let with = |values: &[u16]| {
                let model = model
                    .iter()
                    .copied()
                    .chain(values.iter().flat_map(|value| value.to_le_bytes()));
                Draft::new(
                    layout.material(),
                    [Section {
                        model: model.collect(),
                        ..stream.clone()
                    }],
                )
            };
            let mut values: Vec<u16> = (0..symbols as u16).map(|symbol| 1000 + symbol).collect();
            let decoded = decoder(&with(&values))(block);
            let mut chosen = Vec::new();
            for (offset, position) in live.iter().rev().filter(|(offset, _)| decoded[*offset] > 0) {
                let value = &mut values[usize::from(decoded[*offset] - 1000)];
                if let Some(number) =
                    truth(position).filter(|&number| *value >= 1000 || *value == number)
                {
                    *value = number;
                    chosen.push(*position);
                }
            }
            let is_varied = values.iter().filter(|&&value| value < 1000).count() >= symbols.min(8);
            chosen.truncate(16);
            (is_varied && chosen.len() == 16).then(|| (with(&values), chosen))
        };
        let (mut draft, chosen) = (0..200).find_map(attempt).expect(order);
        let mut wdl = Sparse::new(Wdl, side, layout);
        for position in &chosen {
            let probe = match layout.pieces().len() {
                ..=4 => maker.probe(position, layer.into()),
                _ => json!({"fen": position.to_string(), "wdl": 2, "dtz": null, "dtm": 1}),
            };
            wdl.set(position, (probe["wdl"].as_i64().unwrap() + 2) as u16);
            case.probes.push(probe);
        }
        draft
            .sections
            .extend([wdl.section(), Section::constant(Wdl, !side, order, 1)]);
        case.file(layout.material(), draft.bytes());
    }
    case
}
