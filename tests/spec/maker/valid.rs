//! Whole tables: the writer's own, and legal ones that it would never write.

use std::collections::BTreeMap;
use std::fs;

use endbase::format::Block;
use endbase::format::codec::lz4;
use endbase::index::Layout;
use endbase::{Color, Layer, Layers, Material, Position, Tablebase, Wdl};
use serde_json::json;

use super::draft::{self, Draft, LZ4, Section, entry, put, put_u64};
use super::excerpt::exchanged;
use super::{Case, Maker, cell_number, position, position_on};

use Color::{Black, White};
use Layer::{Dtm, Dtz, Wdl as Outcomes};

impl Maker {
    /// Every block of a stream, with `free` in each cell that is free.
    pub fn blocks(&self, layer: Layer, side: Color, order: &str, free: u16) -> Vec<Block> {
        let layout: Layout = order.parse().unwrap();
        let block = |block| {
            std::array::from_fn(|offset| {
                let squares = layout.with_inner(layout.outer_squares(block), offset);
                let position = position_on(layout.pieces(), &squares, side);
                let number = position.and_then(|at| cell_number(&self.tables, layer, &at));
                number.unwrap_or(free)
            })
        };
        (0..layout.block_count()).map(block).collect()
    }

    pub fn whole(&self, layer: Layer, side: Color, order: &str, free: u16) -> Section {
        let blocks = self.blocks(layer, side, order, free);
        let records: BTreeMap<_, _> = (0..).zip(blocks.iter().map(lz4::encode)).collect();
        Section::stream(layer, side, LZ4, order).with_records(&records)
    }

    /// The WDL of KQvK or KRvK, which White wins whenever it is to move.
    pub fn lone_piece_wdl(&self, order: &str) -> [Section; 2] {
        [
            Section::constant(Outcomes, White, order, 4),
            self.whole(Outcomes, Black, order, 0),
        ]
    }

    pub fn true_statistics(&self, ending: &str, layer: Layer) -> Section {
        let ending = ending.parse().unwrap();
        let statistics = self.tables.statistics(ending).unwrap();
        Section::statistics(layer, &statistics.depths(layer).unwrap().encode(ending))
    }

    /// Random positions, every third with the colours exchanged.
    pub fn mixed(&self, ending: &str, count: usize) -> Vec<Position> {
        let positions = self.sample(ending, count, |_| true).into_iter().enumerate();
        positions
            .map(|(at, one)| if at % 3 == 2 { exchanged(&one) } else { one })
            .collect()
    }
}

/// KNvK, in which every position is drawn, in one page.
pub fn drawn() -> Draft {
    drawn_as("KNvK", "KkN")
}

pub fn drawn_as(ending: &str, order: &str) -> Draft {
    let streams = [
        (Outcomes, White, 2),
        (Outcomes, Black, 2),
        (Dtz, White, 0),
        (Dtm, White, 0),
    ];
    Draft::new(
        ending,
        streams.map(|(layer, side, value)| Section::constant(layer, side, order, value)),
    )
}

pub fn make(maker: &mut Maker) {
    let cases = [
        quick,
        free_cells,
        scattered,
        overlapping,
        split,
        absent_layers,
        unknown_sections,
        later_codec,
    ];
    for case in cases {
        maker.save(case(maker));
    }
}

/// One of the deepest wins and losses of each side.
fn extremes(maker: &Maker, ending: Material) -> Vec<Position> {
    let depths = maker.tables.statistics(ending).unwrap().dtm.unwrap().0;
    let lists = depths
        .iter()
        .flat_map(|side| [&side.deepest_wins, &side.deepest_losses]);
    lists.filter_map(|list| list.first().copied()).collect()
}

fn quick(maker: &Maker) -> Case {
    let mut case = Case::new(
        "quick",
        "whole",
        "A1",
        "Tables as the generator writes them at quick effort",
    );
    for name in [
        "KQvK", "KRvK", "KBvK", "KNvK", "KPvK", "KNNvK", "KNvKN", "KBvKB", "KBvKN",
    ] {
        case.file(
            name,
            fs::read(maker.source.join(format!("{name}.ebt"))).unwrap(),
        );
        let ending: Material = name.parse().unwrap();
        let count = if ["KQvK", "KRvK", "KPvK"].contains(&name) {
            30
        } else {
            4
        };
        for one in [maker.sample(name, count, |_| true), extremes(maker, ending)].concat() {
            for one in [one, exchanged(&one)] {
                let mut probe = maker.probe(&one, Layers::ALL);
                if one.material() != ending || (ending.is_symmetric() && one.turn() == Black) {
                    probe["rule"] = json!("A2");
                }
                case.probes.push(probe);
            }
        }
    }
    let by_hand = [
        ("A1", "8/8/8/8/8/2K4R/8/1k6 b - - 0 1"),
        ("A1", "8/8/8/1k6/8/8/K5P1/8 w - - 0 1"),
        ("A1", "7K/6Q1/8/8/8/3k4/8/8 w - - 0 1"),
        ("A1", "k7/8/1Q6/8/8/8/8/7K b - - 0 1"),
        ("A1", "R6k/8/7K/8/8/8/8/8 b - - 0 1"),
        ("A3", "8/8/7k/8/2P5/7K/8/8 b - c3 0 1"),
        ("A6", "8/8/8/3k4/8/8/8/K7 w - - 0 1"),
        ("A10", "R6k/8/7K/8/8/8/8/8 b - - 100 1"),
        ("A10", "7k/8/6K1/8/8/8/8/R7 w - - 99 1"),
        ("A10", "7k/8/6K1/8/8/8/8/R7 w - - 100 1"),
        ("A10", "8/8/8/8/8/2K4R/8/1k6 b - - 96 1"),
        ("A10", "8/8/8/8/8/2K4R/8/1k6 b - - 97 1"),
        ("A10", "k7/8/1Q6/8/8/8/8/7K b - - 120 1"),
    ];
    for (rule, fen) in by_hand {
        let mut probe = maker.probe(&position(fen), Layers::ALL);
        (probe["fen"], probe["rule"]) = (json!(fen), json!(rule));
        case.probes.push(probe);
    }
    for (rule, fen, error) in [
        ("A6", "K3r3/8/5k2/Q7/8/8/8/8 w - - 0 1", "missing-table"),
        ("A11", "4k3/8/8/8/8/8/8/K3R3 w - - 0 1", "illegal-position"),
        ("A11", "8/8/8/8/8/1k6/K7/7R w - - 0 1", "illegal-position"),
        ("A11", "K6P/8/5k2/8/8/8/8/8 w - - 0 1", "illegal-position"),
        ("A11", "K7/8/8/8/8/8/8/R7 w - - 0 1", "illegal-position"),
        ("A11", "4k3/8/8/8/8/8/8/4K2R w K - 0 1", "castling-rights"),
        (
            "A11",
            "4k3/ppp5/8/8/8/8/PPP5/4K3 w - - 0 1",
            "too-many-pieces",
        ),
    ] {
        case.refuses(rule, fen, &[error]);
    }
    case
}

fn free_cells(maker: &Maker) -> Case {
    let about = "Free cells hold numbers that no position has, in WDL too";
    let mut case = Case::new("free-cells", "whole", "A5", about);
    let sections = [
        maker.whole(Outcomes, White, "kKR", 0xffff),
        maker.whole(Outcomes, Black, "KRk", 5),
        maker.whole(Dtz, White, "RKk", 77),
        maker.whole(Dtm, Black, "kRK", 99),
    ];
    case.file("KRvK", Draft::new("KRvK", sections).bytes());
    let dtz = |one: &Position| maker.tables.probe(one, Layers::DTZ).unwrap().dtz.unwrap();
    for plies in [0, 1, -2, 3] {
        maker.expect(
            &mut case,
            &maker.sample("KRvK", 5, |one| dtz(one) == plies),
            Layers::ALL,
        );
    }
    maker.expect(&mut case, &maker.mixed("KRvK", 20), Layers::ALL);
    case
}

fn scattered(maker: &Maker) -> Case {
    let about = "Guides come last and span pages, and all that a reader ignores is set";
    let mut case = Case::new("scattered", "whole", "A9", about);
    let [white, black] = maker.lone_piece_wdl("QKk");
    let mut statistics = maker.true_statistics("KQvK", Dtz);
    statistics.model.extend(b"a later field");
    (statistics.side, statistics.codec, statistics.order) = (9, 999, "ignored!".to_owned());
    let distances = [
        maker.whole(Dtm, White, "kQK", 0),
        maker.whole(Dtz, Black, "KQk", 0),
    ];
    let mut draft = Draft::new(
        "KQvK",
        [statistics, black]
            .into_iter()
            .chain(distances)
            .chain([white]),
    );
    draft.scattered = true;
    for (section, flags) in draft
        .sections
        .iter_mut()
        .zip([0xffff, 0xfffe, 1, 0x8001, 2])
    {
        section.flags = flags;
    }
    case.file("KQvK", draft.edited(|space| put(space, 12, b"rsvd")));
    maker.expect(&mut case, &maker.mixed("KQvK", 40), Layers::ALL);
    case
}

fn overlapping(maker: &Maker) -> Case {
    let about = "Streams share one guide, or find theirs in the header or at the very end";
    let mut case = Case::new("overlapping", "whole", "A9", about);
    let bytes = drawn_as("KBvK", "BkK").edited(|space| {
        let offsets = [entry(4), entry(4), draft::VERSION, space.len() - 2];
        for (number, offset) in offsets.into_iter().enumerate() {
            put_u64(space, entry(number) + draft::EXTENT_OFFSET, offset as u64);
            put_u64(space, entry(number) + draft::FIRST_PAGE, number as u64 % 2);
        }
    });
    case.file("KBvK", bytes);
    maker.expect(&mut case, &maker.mixed("KBvK", 6), Layers::ALL);
    case
}

fn split(maker: &Maker) -> Case {
    let about =
        "One ending's layers lie in several files with misleading names, and one holds nothing";
    let mut case = Case::new("split", "whole", "A7", about);
    let dtz = [White, Black].map(|side| maker.whole(Dtz, side, "KkQ", 0));
    case.file(
        "KRvK",
        Draft::new("KQvK", maker.lone_piece_wdl("kKQ")).bytes(),
    );
    case.file("KQvK", Draft::new("KQvK", []).bytes());
    case.file("distance to zero", Draft::new("KQvK", dtz).bytes());
    case.file(
        "KPvK",
        Draft::new("KQvK", [maker.whole(Dtm, Black, "QkK", 0)]).bytes(),
    );
    maker.expect(&mut case, &maker.mixed("KQvK", 20), Layers::ALL);
    case.refuses("A7", "7k/8/6K1/8/8/8/8/R7 w - - 0 1", &["missing-table"]);
    case
}

fn absent_layers(maker: &Maker) -> Case {
    let about = "KRvK has WDL alone, KNvK lacks DTM, and KBvK has all but WDL";
    let mut case = Case::new("absent-layers", "whole", "A6", about);
    case.file(
        "KRvK",
        Draft::new("KRvK", maker.lone_piece_wdl("RkK")).bytes(),
    );
    case.file(
        "KNvK",
        Draft::new("KNvK", drawn().sections.into_iter().take(3)).bytes(),
    );
    case.file(
        "KBvK",
        Draft::new("KBvK", drawn_as("KBvK", "KkB").sections.split_off(2)).bytes(),
    );
    let is_drawn = |one: &Position| maker.tables.probe_wdl(one).unwrap() == Wdl::Draw;
    let with_clocks = [
        "R6k/8/7K/8/8/8/8/8 b - - 7 1",
        "8/8/8/8/8/2K4R/8/1k6 b - - 7 1",
        "8/8/8/8/8/2K4R/8/1k6 b - - 100 1",
    ];
    let positions = [
        maker.mixed("KRvK", 8),
        maker.sample("KRvK", 2, is_drawn),
        with_clocks.map(position).to_vec(),
    ];
    maker.expect(&mut case, &positions.concat(), Layers::WDL);
    maker.expect(&mut case, &maker.mixed("KNvK", 3), Layers::DTZ);
    case.refuses(
        "A6",
        &maker.mixed("KBvK", 1)[0].to_string(),
        &["missing-table"],
    );
    case
}

/// Sections that no version will assign. None of their other fields would pass in a known one.
pub fn unknown(number: usize) -> Section {
    let stream = Section {
        side: 7,
        order: "anything".to_owned(),
        flags: 0xfffe,
        ..drawn().sections[0].clone()
    };
    match number % 4 {
        0 => Section {
            kind: 0x8001,
            ..stream
        },
        1 => Section {
            layer: 0x80,
            ..stream
        },
        2 => Section {
            codec: 0x8000,
            ..stream
        },
        _ => Section { kind: 2, ..stream },
    }
}

fn unknown_sections(maker: &Maker) -> Case {
    let about = "84 sections, most of an unknown kind, layer or codec";
    let mut case = Case::new("unknown-sections", "whole", "A8", about);
    let twin = Section {
        codec: 0x8100,
        model: vec![4, 0],
        ..drawn().sections[0].clone()
    };
    let paged = Section {
        pages: vec![(9, vec![0xff; 99])],
        ..unknown(0)
    };
    let sections = [twin, paged]
        .into_iter()
        .chain((0..78).map(unknown))
        .chain(drawn().sections);
    case.file("KNvK", Draft::new("KNvK", sections).bytes());
    maker.expect(&mut case, &maker.mixed("KNvK", 6), Layers::ALL);
    case
}

fn later_codec(maker: &Maker) -> Case {
    let about = "One side of WDL is in an unknown codec, so the file supplies only its distances";
    let mut case = Case::new("later-codec", "whole", "A8", about);
    for (ending, order) in [("KNvK", "KkN"), ("KBvK", "KkB")] {
        let mut draft = drawn_as(ending, order);
        draft.sections[1].codec = 0x8000;
        case.file(ending, draft.bytes());
    }
    case.file(
        "outcomes",
        Draft::new("KNvK", drawn().sections.into_iter().take(2)).bytes(),
    );
    maker.expect(&mut case, &maker.mixed("KNvK", 6), Layers::ALL);
    case.refuses("A8", "8/8/8/3k4/8/8/8/KB6 w - - 0 1", &["missing-table"]);
    case
}
