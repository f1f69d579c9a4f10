//! The worked examples of `spec/format.md`, and that of codec 7, read from the documents.

use std::fs;

use endbase::{Color, Folder, Layer, Layers, Material, Position, Square, Tablebase};
use endbase_core::format::{FileId, PAGE_BYTES, PAYLOAD_BYTES, seal_page};
use endbase_core::index::{BLOCK_CELLS, Layout};
use endbase_folder::open_table;

use crate::kit;

const FORMAT: &str = include_str!("../../spec/format.md");
const CODECS: &str = include_str!("../../spec/codecs.md");

/// The text from the first `start` to the next `end`.
fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let rest = text.split_once(start).expect(start).1;
    rest.split_once(end).expect(end).0
}

/// The cells of the first table under `heading`.
fn table(heading: &str) -> Vec<Vec<&'static str>> {
    let section = FORMAT.split_once(&format!("{heading}\n")).expect(heading).1;
    let rows = between(section, "\n|", "\n\n").lines();
    let cells = |row: &'static str| {
        let cells = row.trim_matches('|').split('|');
        cells.map(|cell| cell.trim_matches([' ', '`'])).collect()
    };
    rows.skip(2).map(cells).collect()
}

fn layout(order: &str) -> Layout {
    order.parse().unwrap()
}

#[test]
fn the_examples_of_cells_hold() {
    let rows = table("### Examples of cells");
    assert!(rows.len() > 10);
    for row in rows {
        let [order, fen, squares, digits, block, cell] = row[..] else {
            panic!("{row:?}");
        };
        let (layout, position) = (layout(order), fen.parse::<Position>().unwrap());
        let material = position.material();
        let exchange = material != layout.material()
            || (material.is_symmetric() && position.turn() == Color::Black);
        let found = layout.locate(layout.squares(&position, exchange));
        let names = found.squares[..order.len()]
            .iter()
            .map(|&square| Square::index(square.into()).to_string());
        assert_eq!(names.collect::<Vec<_>>().join(" "), squares);
        assert_eq!(
            [found.block(), found.cell].map(|n| n.to_string()),
            [block, cell]
        );
        let outer = ..order.len() - 2;
        assert_eq!(
            layout.outer_squares(found.block())[outer],
            found.squares[outer]
        );
        let from_digits = digits.split(", ").fold((0, 1), |(block, count), digit| {
            let (digit, radix) = digit.split_once(" of ").unwrap();
            let [digit, radix] = [digit, radix].map(|text| text.parse::<u64>().unwrap());
            (block * radix + digit, count * radix)
        });
        assert_eq!(from_digits, (found.block(), layout.block_count()));
    }
}

/// The kit holds each of them, and so they are also checked against other people's tables.
#[test]
fn the_examples_of_values_are_probes_of_the_kit() {
    let cases = kit::cases();
    let rows = table("### Examples of values");
    assert!(rows.len() > 5);
    for row in rows {
        let holds = |case: &serde_json::Value| {
            let mut probes = case["probes"].as_array().unwrap().iter();
            probes.any(|probe| probe["fen"] == row[0] && probe["dtm"].is_i64())
        };
        let (folder, _) = cases.iter().find(|(_, case)| holds(case)).expect(row[0]);
        let tables = Folder::open(folder).unwrap();
        let value = tables.probe(&row[0].parse().unwrap(), Layers::ALL).unwrap();
        let category = value.category.map(|category| category as i32);
        let found = [Some(value.wdl as i32), value.dtz, value.dtm, category];
        assert_eq!(
            found.map(|n| n.unwrap().to_string()),
            row[1..5],
            "{}",
            row[0]
        );
    }
}

#[test]
fn the_example_of_a_halved_search_holds() {
    let tables = Folder::open(kit::root().join("files/halved")).unwrap();
    let rows = table("#### An example of the search");
    assert!(rows.len() > 5);
    for row in rows {
        let position = row[1].parse::<Position>().unwrap();
        let is_within = tables.mates_within(&position, row[2].parse().unwrap());
        assert_eq!(is_within.unwrap(), Some(row[4] == "True"), "{row:?}");
        let dtm = tables.probe(&position, Layers::DTM).unwrap().dtm.unwrap();
        let stored = (position.turn() == Color::White).then_some((dtm + 3) / 4);
        assert_eq!(stored, row[3].parse().ok(), "{row:?}");
    }
}

#[test]
fn the_example_of_the_standalone_codec_holds() {
    let path = kit::root().join("files/standalone-example/KRvKN.ebt");
    let file = open_table(&path, FileId::default()).unwrap();
    let stream = file.header().stream(Layer::Dtz, Color::White).unwrap();
    let mut numbers = [0; BLOCK_CELLS];
    stream.read_block(&file, 7, &mut numbers).unwrap();

    let text = between(CODECS, "**Standalone.**", "**The coder.**");
    let weighted = (0u64..).zip(numbers).map(|(at, it)| at * u64::from(it));
    let total = between(text, "adds up to ", ".").replace(',', "");
    assert_eq!(weighted.sum::<u64>().to_string(), total);
    let rows = Vec::from_iter(text.lines().filter_map(|line| {
        let fields = Vec::from_iter(line.trim_matches('|').split('|').map(str::trim));
        Some((fields[0].parse::<usize>().ok()?, *fields.last()?))
    }));
    assert!(rows.len() > 4);
    for (offset, number) in rows {
        assert_eq!(numbers[offset].to_string(), number, "offset {offset}");
    }
}

#[test]
fn the_printed_numbers_of_squares_hold() {
    let diagram = between(FORMAT, "pawn_number\n8", "    a   b");
    let (mut triangles, mut pawns) = (0, 0);
    for (line, rank) in format!("8{diagram}").lines().zip((0..8u8).rev()) {
        for (at, entry) in (0..).zip(line.split_whitespace().skip(1)) {
            let (Ok(number), square) = (entry.parse::<u64>(), 8 * rank + at % 8) else {
                continue;
            };
            if at < 8 {
                // With the leading piece on a1, the pair's digit is its partner's number.
                let placed = layout("KkQr").locate([0, square, 0, 0, 0, 0, 0, 0]);
                assert_eq!(placed.block(), number);
                triangles += 1;
            } else {
                // With the leading pawn on a2, the block is the other pawn's number.
                let placed = layout("PpKk").locate([8, square, 0, 0, 0, 0, 0, 0]);
                assert_eq!(placed.block(), number);
                pawns += 1;
            }
        }
    }
    assert_eq!((triangles, pawns), (36, 48));

    let bases = between(FORMAT, "PAIR_BASE = [", "]").split(", ");
    let leads = [0, 1, 9, 2, 10, 18, 3, 11, 19, 27];
    let found = leads.map(|lead| layout("KkQr").locate([lead, 0, 0, 0, 0, 0, 0, 0]).block());
    assert_eq!(
        bases.collect::<Vec<_>>(),
        found.map(|base| base.to_string())
    );

    let counts = (1..=5).map(|pawns| {
        layout(&("P".repeat(pawns) + "Kk"))
            .block_count()
            .to_string()
    });
    let printed = between(FORMAT, "lead_base(k, 24) is ", " for k");
    assert_eq!(counts.collect::<Vec<_>>().join(", "), printed);
}

#[test]
fn the_example_of_a_checksum_holds() {
    let mut page = [0; PAGE_BYTES];
    seal_page(1, 2, &mut page);
    let checksum = u32::from_le_bytes(*page.last_chunk().unwrap());
    let printed = between(FORMAT, "with `content_id` 1, has the `checksum` `", "`");
    assert_eq!(format!("{checksum:#010x}"), printed);
}

#[test]
fn the_dump_shows_the_file_and_leaves_out_no_byte_of_its_first_page() {
    let path = kit::root().join("files/quick/KNvKN.ebt");
    let bytes = fs::read(&path).unwrap();
    let mut unseen = bytes.clone();
    for line in between(FORMAT, "```dump\n", "```").lines() {
        let words = line.split('#').next().unwrap().split_whitespace();
        let mut numbers = words.map(|word| usize::from_str_radix(word, 16).unwrap());
        for (at, byte) in (numbers.next().unwrap_or(0)..).zip(numbers) {
            assert_eq!(usize::from(bytes[at]), byte, "{line}");
            unseen[at] = 0;
        }
    }
    assert_eq!(unseen[..PAGE_BYTES], [0; PAGE_BYTES]);

    let table = open_table(&path, FileId::default()).unwrap();
    assert_eq!(table.header().ending, "KNvKN".parse::<Material>().unwrap());
    assert_eq!(
        table.statistics().unwrap().dtz.unwrap().0[0].draws,
        1_567_216
    );
    let position = between(FORMAT, "To answer `", "`").parse().unwrap();
    for (layer, held) in [(Layer::Wdl, 4), (Layer::Dtm, 1)] {
        let stream = table.header().stream(layer, Color::White).unwrap();
        assert!(stream.guide.offset < PAYLOAD_BYTES as u64);
        let placement = stream.layout.locate(stream.layout.squares(&position, true));
        assert_eq!((placement.cell, placement.offset()), (819_336, 136));
        assert_eq!(stream.read_cell(&table, &placement).unwrap(), held);
    }
}
