//! Excerpts of tables that are too large for the kit: only the cells that a case needs are true.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use endbase::format::Block;
use endbase::format::codec::lz4;
use endbase::index::{BLOCK_CELLS, Layout, Symmetry};
use endbase::{Color, Layer, Layers, Material, Piece, Position, Setup, Square, Tablebase, Wdl};
use serde_json::json;

use super::draft::{Draft, LZ4, Section};
use super::{Case, Maker, cell_number, position};

use Color::{Black, White};

fn moved(position: &Position, exchange: bool, to: impl Fn(u8) -> u8) -> Position {
    let square = |square: Square| Square::index(to(square as u8).into());
    let color = |color: Color| if exchange { !color } else { color };
    let mut setup = Setup::new(color(position.turn()));
    (setup.en_passant, setup.clock) = (position.en_passant().map(square), position.clock());
    for (piece, at) in position.pieces() {
        setup.put(Piece::new(color(piece.color), piece.role), square(at));
    }
    Position::try_from(setup).unwrap()
}

pub fn exchanged(position: &Position) -> Position {
    moved(position, true, |square| square ^ 56)
}

/// The position under each symmetry of its board.
pub fn images(position: &Position) -> Vec<Position> {
    let count = if position.material().pawn_count() > 0 {
        2
    } else {
        8
    };
    let symmetry = |at: usize| Symmetry {
        flip: [0, 7, 56, 63][at % 4],
        transpose: at >= 4,
    };
    (0..count)
        .map(|at| moved(position, false, |square| symmetry(at).square(square)))
        .collect()
}

/// The position in the table's colours, with no en passant right.
fn as_stored(position: &Position) -> Position {
    let material = position.material();
    let exchange =
        material != material.ending() || (material.is_symmetric() && position.turn() == Black);
    let oriented = if exchange {
        exchanged(position)
    } else {
        *position
    };
    Position::try_from(Setup {
        en_passant: None,
        clock: 0,
        ..*oriented.setup()
    })
    .unwrap()
}

/// Some cells of one stream.
pub struct Sparse {
    pub layer: Layer,
    pub side: Color,
    pub layout: Layout,
    pub blocks: BTreeMap<u64, Box<Block>>,
}

impl Sparse {
    /// What the other cells of its blocks hold: a rare outcome, or a short distance.
    const FILLER: u16 = 1;

    pub fn new(layer: Layer, side: Color, layout: Layout) -> Self {
        Self {
            layer,
            side,
            layout,
            blocks: BTreeMap::new(),
        }
    }

    pub fn set(&mut self, position: &Position, number: u16) {
        for image in images(&as_stored(position)) {
            let placement = self.layout.locate(self.layout.squares(&image, false));
            let block = self.blocks.entry(placement.block());
            block.or_insert_with(|| Box::new([Self::FILLER; BLOCK_CELLS]))[placement.offset()] =
                number;
        }
    }

    pub fn section(&self) -> Section {
        let order = self.layout.to_string();
        let records = self
            .blocks
            .iter()
            .map(|(&block, values)| (block, lz4::encode(values)));
        match self.blocks.is_empty() {
            true => Section::constant(self.layer, self.side, &order, Self::FILLER),
            false => {
                Section::stream(self.layer, self.side, LZ4, &order).with_records(&records.collect())
            }
        }
    }
}

/// The cells that answering some positions may read, in whichever endings.
struct Excerpt<'a> {
    maker: &'a Maker,
    /// The side that has a stream of an ending's distance, if either has.
    stored: fn(&str, Layer) -> Option<Color>,
    streams: HashMap<(Material, Layer, Color), Sparse>,
}

impl Excerpt<'_> {
    fn sides(&self, ending: Material, layer: Layer) -> Vec<Color> {
        match (layer, (self.stored)(&ending.to_string(), layer)) {
            (Layer::Wdl, _) => ending.sides().to_vec(),
            (_, Some(_)) if ending.is_symmetric() => vec![White],
            (_, side) => Vec::from_iter(side),
        }
    }

    fn keep_cell(&mut self, layer: Layer, position: &Position) {
        let position = as_stored(position);
        let (ending, side) = (position.material(), position.turn());
        if let Some(number) = cell_number(&self.maker.tables, layer, &position) {
            let fresh = || Sparse::new(layer, side, Layout::standard(ending));
            self.streams
                .entry((ending, layer, side))
                .or_insert_with(fresh)
                .set(&position, number);
        }
    }

    fn keep_wdl(&mut self, position: &Position) {
        if position.material() != Material::KINGS {
            self.keep_cell(Layer::Wdl, position);
        }
        for (mv, after) in position.successors() {
            if Some(mv.to) == position.en_passant() {
                self.keep_wdl(&after);
            }
        }
    }

    fn keep(&mut self, layer: Layer, position: &Position) {
        self.keep_wdl(position);
        let (ending, side) = (position.material().ending(), as_stored(position).turn());
        let sides = self.sides(ending, layer);
        if ending == Material::KINGS || sides.is_empty() {
            return;
        }
        if sides.contains(&side) {
            self.keep_cell(layer, position);
        }
        let searched = !sides.contains(&side) || position.en_passant().is_some();
        for (_, after) in position.successors() {
            if after.clock() == 0 && layer == Layer::Dtz {
                self.keep_wdl(&after);
            } else if searched {
                self.keep(layer, &after);
            }
        }
    }

    fn add_files(&self, case: &mut Case) {
        let endings: BTreeSet<Material> = self.streams.keys().map(|key| key.0).collect();
        for ending in endings {
            let mut sections = Vec::new();
            for layer in Layer::ALL {
                for side in self.sides(ending, layer) {
                    let none = Sparse::new(layer, side, Layout::standard(ending));
                    sections.push(
                        self.streams
                            .get(&(ending, layer, side))
                            .unwrap_or(&none)
                            .section(),
                    );
                }
            }
            case.file(ending, Draft::new(ending, sections).bytes());
        }
    }
}

impl Maker {
    /// Gives `case` the files that `positions` need.
    fn add_excerpts(
        &self,
        case: &mut Case,
        positions: &[Position],
        stored: fn(&str, Layer) -> Option<Color>,
    ) {
        let mut excerpt = Excerpt {
            maker: self,
            stored,
            streams: HashMap::new(),
        };
        for position in positions {
            excerpt.keep(Layer::Dtz, position);
            excerpt.keep(Layer::Dtm, position);
        }
        excerpt.add_files(case);
    }

    fn excerpt(
        &self,
        mut case: Case,
        positions: &[Position],
        stored: fn(&str, Layer) -> Option<Color>,
    ) -> Case {
        self.add_excerpts(&mut case, positions, stored);
        let both: Vec<_> = positions
            .iter()
            .flat_map(|one| [*one, exchanged(one)])
            .collect();
        self.expect(&mut case, &both, Layers::ALL);
        case
    }
}

pub fn make(maker: &mut Maker) {
    for case in [
        en_passant,
        only_move,
        fifty_moves,
        promotions,
        absent_successor,
        long_mate,
    ] {
        maker.save(case(maker));
    }
}

fn en_passant(maker: &Maker) -> Case {
    let value = |one: &Position| maker.tables.probe(one, Layers::ALL).unwrap();
    let without = |one: &Position| {
        Position::try_from(Setup {
            en_passant: None,
            ..*one.setup()
        })
        .unwrap()
    };
    let pushed = |one: &Position| {
        let mut successors = one.successors().into_iter().map(|(_, after)| after);
        successors.find(|after| after.en_passant().is_some())
    };
    let before = |test: &dyn Fn(&Position, &Position) -> bool| {
        maker.sample("KPvKP", 3, |one| {
            pushed(one).is_some_and(|after| test(one, &after))
        })
    };
    // The push would win at once but for the capture; the right changes WDL; only DTM; nothing.
    let mut positions =
        before(&|one, after| value(&without(after)).wdl == Wdl::Loss && value(one).dtz != Some(1));
    let rights = [
        before(&|_, after| value(after).wdl != value(&without(after)).wdl),
        before(&|_, after| {
            value(&without(after)).wdl == Wdl::Win && value(after).dtm != value(&without(after)).dtm
        }),
        before(&|_, after| value(after) == value(&without(after)) && value(after).wdl != Wdl::Draw),
    ];
    positions.extend(rights.concat().iter().filter_map(pushed));
    positions.extend(
        [
            "8/8/7k/8/1pP5/7K/8/8 b - c3 0 1",
            "8/8/7k/8/1pP5/7K/8/8 b - - 0 1",
        ]
        .map(position),
    );
    let case = Case::new(
        "en-passant",
        "excerpt",
        "A3",
        "Rights that matter, and double steps that create them",
    );
    // No pawn can have come from g7, so the square is ignored.
    let occupied_start = "8/3K2k1/8/6pP/8/8/8/8 w - g6 0 1";
    positions.push(position(occupied_start));
    let mut case = maker.excerpt(case, &positions, |_, _| Some(Black));
    case.probes.last_chunk_mut::<2>().unwrap()[0]["fen"] = json!(occupied_start);
    case
}

/// The cell holds a stalemate, which does not happen.
fn only_move(maker: &Maker) -> Case {
    let mut case = Case::new(
        "en-passant-only",
        "excerpt",
        "A3",
        "En passant is the only move, and loses",
    );
    let [with, without] =
        ["a3", "-"].map(|right| position(&format!("8/8/8/8/Pp6/1K6/5Q2/7k b - {right} 0 1")));
    let [(_, after)] = with.successors()[..] else {
        panic!("one move");
    };
    maker.add_excerpts(&mut case, &[after], |_, _| Some(White));
    let mut wdl = Sparse::new(Layer::Wdl, Black, "pPKkQ".parse().unwrap());
    wdl.set(&without, 2);
    let others = [
        (Layer::Wdl, White),
        (Layer::Dtz, Black),
        (Layer::Dtm, Black),
    ];
    let others = others.map(|(layer, side)| Sparse::new(layer, side, wdl.layout).section());
    case.file(
        "KQPvKP",
        Draft::new("KQPvKP", others).with(wdl.section()).bytes(),
    );
    let dtm = -1
        - maker
            .tables
            .probe(&after, Layers::DTM)
            .unwrap()
            .dtm
            .unwrap();
    case.probes.extend([
        json!({"fen": with.to_string(), "wdl": -2, "dtz": -1, "dtm": dtm, "category": "loss"}),
        json!({"fen": without.to_string(), "wdl": 0, "dtz": 0, "dtm": 0, "category": "draw"}),
    ]);
    case
}

fn fifty_moves(maker: &Maker) -> Case {
    let start = position("7b/8/6b1/8/5Nk1/4K3/8/8 b - - 0 1");
    let best = |one: &Position| one.play(maker.tables.moves(one, Layers::DTZ).unwrap()[0].mv);
    let line = std::iter::successors(Some(start), |one| Some(best(one)?.with_clock(0)));
    // From 102 plies down to 99.
    let mut positions: Vec<_> = line.skip(7).take(4).chain([start]).collect();
    positions.extend([39, 40].map(|clock| position("K3r3/8/5k2/Q7/8/8/8/8 w").with_clock(clock)));
    let case = Case::new(
        "fifty-moves",
        "excerpt",
        "A4",
        "Distances on each side of 100 plies, stored and sought",
    );
    maker.excerpt(case, &positions, |_, layer| {
        Some(if layer == Layer::Dtz { Black } else { White })
    })
}

const PROMOTIONS: [&str; 3] = [
    "8/k1P5/2K5/8/8/8/8/8 w",
    "8/6P1/8/8/3k4/8/8/K7 w",
    "8/6P1/8/8/3k4/8/8/K7 b",
];

fn promotions(maker: &Maker) -> Case {
    let about =
        "A side without a stream promotes, to a rook if need be, into a side without a stream";
    let case = Case::new("promotions", "excerpt", "A4", about);
    maker.excerpt(case, &PROMOTIONS.map(position), |ending, _| {
        Some(if ending == "KPvK" { Black } else { White })
    })
}

fn absent_successor(maker: &Maker) -> Case {
    let about = "DTM is sought through a promotion into an ending that lacks it";
    let mut case = Case::new("absent-successor", "excerpt", "A6", about);
    let positions = PROMOTIONS.map(position);
    maker.add_excerpts(&mut case, &positions, |ending, _| {
        (ending == "KPvK").then_some(Black)
    });
    maker.expect(&mut case, &positions[..2], Layers::DTZ);
    maker.expect(&mut case, &positions[2..], Layers::ALL);
    case
}

/// The longest mate of six pieces, by Lewis Stiller: 262 moves, which takes a cell's high byte.
fn long_mate(_: &Maker) -> Case {
    let mut case = Case::new("long-mate", "excerpt", "A1", "A cell above 255");
    let deepest = position("6N1/5KR1/2n5/8/8/8/2n5/1k6 w - - 0 1");
    let layout = "KkRNnn".parse().unwrap();
    let streams = [(Layer::Wdl, 3), (Layer::Dtm, 262)].map(|(layer, number)| {
        let mut stream = Sparse::new(layer, White, layout);
        stream.set(&deepest, number);
        stream.section()
    });
    let draft =
        Draft::new("KRNvKNN", streams).with(Sparse::new(Layer::Wdl, Black, layout).section());
    case.file("KRNvKNN", draft.bytes());
    case.probes
        .push(json!({"fen": deepest.to_string(), "dtz": null, "dtm": 523}));
    case
}
