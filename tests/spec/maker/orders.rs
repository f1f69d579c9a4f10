//! Every shape of index, as excerpts of WDL with White to move.

use endbase::index::{BLOCK_CELLS, Layout};
use endbase::{Color, Layer, Position, Tablebase, Wdl};
use serde_json::json;

use super::draft::Draft;
use super::excerpt::{Sparse, exchanged, images};
use super::{Case, Maker, position_on};

const PAWNLESS: [&str; 11] = [
    "QkK", "kRK", "rQkK", "KkBB", "qKQk", "KkNNN", "RkKBB", "kKRRRq", "KkQQrr", "KkQRBrn",
    "KqRRRNk",
];
const PAWNS: [&str; 12] = [
    "PkK", "pKRk", "PPkK", "pPKk", "PkKRR", "PrRKk", "PPPKk", "ppPQKk", "PKkQQQ", "PppRRKk",
    "pPPPPkK", "PPPPPKk",
];
/// The blocks whose empty records leave room in a page for some others.
const SPAN: u64 = 3000;
const SPANS: u64 = 3;

pub fn make(maker: &mut Maker) {
    for (name, orders) in [
        ("orders-pawnless", &PAWNLESS[..]),
        ("orders-pawns", &PAWNS[..]),
    ] {
        let about = format!("The orders {}", orders.join(", "));
        let mut case = Case::new(name, "excerpt", "A1", &about);
        for order in orders {
            add_order(maker, &mut case, order.parse().unwrap());
        }
        maker.save(case);
    }
}

/// The outcome, where other people's tables or a mate in one can confirm it. A loss is left
/// out, since that is what the blocks without a record hold.
pub fn confirmed_outcome(maker: &Maker, position: &Position) -> Option<Wdl> {
    match position.piece_count() {
        ..=4 => maker
            .tables
            .probe_wdl(position)
            .ok()
            .filter(|&wdl| wdl != Wdl::Loss),
        _ => position
            .successors()
            .iter()
            .any(|(_, after)| after.is_checkmate())
            .then_some(Wdl::Win),
    }
}

/// Up to `count` positions in one span of blocks.
fn positions_near(maker: &mut Maker, layout: &Layout, count: usize) -> Vec<(Position, Wdl)> {
    let (blocks, mut random) = (layout.block_count(), maker.random.fork());
    let first = random.u64(..=blocks.saturating_sub(SPAN));
    let tries = (0..100_000).filter_map(|_| {
        let outer = layout.outer_squares(random.u64(first..blocks.min(first + SPAN)));
        let squares = layout.with_inner(outer, random.usize(..BLOCK_CELLS));
        let position = position_on(layout.pieces(), &squares, Color::White)?;
        Some((position, confirmed_outcome(maker, &position)?))
    });
    tries.take(count).collect()
}

fn add_order(maker: &mut Maker, case: &mut Case, layout: Layout) {
    let ending = layout.material();
    assert_eq!(ending, ending.ending(), "{layout}");
    let mut found = Vec::new();
    while found.len() < 24 {
        found.extend(positions_near(maker, &layout, (24 / SPANS) as usize));
    }
    let mut white = Sparse::new(Layer::Wdl, Color::White, layout);
    for (position, wdl) in found {
        white.set(&position, (wdl as i16 + 2) as u16);
        let image = maker.random.choice(images(&position)).unwrap();
        let (rule, shown) = match maker.random.u8(..4) {
            0 => ("A2", exchanged(&image)),
            _ => ("A1", image),
        };
        case.probes
            .push(json!({"fen": shown.to_string(), "wdl": wdl as i8, "rule": rule}));
    }
    let mut draft = Draft::new(ending, [white.section()]);
    if !ending.is_symmetric() {
        draft = draft.with(Sparse::new(Layer::Wdl, Color::Black, layout).section());
    }
    case.file(ending, draft.bytes());
}
