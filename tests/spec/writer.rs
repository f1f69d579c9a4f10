//! What `endbase generate` writes, against the rules for a writer.

use std::collections::{BTreeMap, HashSet};
use std::fs;

use endbase::{
    Color, Folder, Layer, Layers, Material, Piece, Position, Setup, Square, Tablebase, Wdl,
};
use endbase_core::format::codec::Codec;
use endbase_core::format::codec::standalone::{read_block, symbol};
use endbase_core::format::{FileId, Guide};
use endbase_core::index::BLOCK_CELLS;
use endbase_folder::open_table;
use testkit::{endbase, small_tables};

use crate::kit;

/// Rules W1, W3, W4.
#[test]
fn files_are_sound_distinct_and_zero_where_they_should_be() {
    let mut content_ids = HashSet::new();
    let paths = kit::tables_in(small_tables());
    for path in &paths {
        let table = open_table(path, FileId::default()).unwrap();
        assert!(table.faults().is_empty(), "{}", path.display());
        content_ids.insert(table.header().content_id);
        let payload = table.read_page(0).unwrap();
        assert_eq!(payload[12..16], [0; 4]);
        for entry in payload[48..].chunks(48).take(payload[10].into()) {
            assert_eq!([entry[2] & !1, entry[3]], [0; 2]);
            if entry[0] == 2 {
                assert_eq!([&entry[5..16], &entry[32..]].concat(), [0; 27]);
            }
        }
    }
    assert_eq!((paths.len(), content_ids.len()), (35, 35));
}

/// Rule W3.
#[test]
fn one_changed_cell_changes_the_content_id() {
    use endbase_generate::pack::{StreamBuilder, write_table};

    let (folder, ending) = (tempfile::tempdir().unwrap(), "KQvK".parse().unwrap());
    let content_ids = [3, 4].map(|value| {
        let layout = "KkQ".parse().unwrap();
        let builder =
            StreamBuilder::new(Layer::Dtm, Color::White, Codec::Lz4, layout, folder.path());
        let mut builder = builder.unwrap();
        builder.push_page(0, &[0, 0, 1, value]).unwrap();
        let (path, streams) = (
            folder.path().join("KQvK.ebt"),
            [builder.finish(&[]).unwrap()],
        );
        let header = write_table(&path, ending, &streams, &Default::default()).unwrap();
        assert_eq!(fs::metadata(path).unwrap().len(), header.file_bytes());
        header.content_id
    });
    assert_ne!(content_ids[0], content_ids[1]);
}

/// The values come from the kit's frozen tables, which were checked against Syzygy and Gaviota.
///
/// Rule W2.
#[test]
fn every_cell_that_is_not_free_holds_its_number() {
    let frozen = Folder::open(kit::root().join("files/quick")).unwrap();
    let table = open_table(&small_tables().join("KRvK.ebt"), FileId::default()).unwrap();
    let (mut values, mut checked) = ([0; BLOCK_CELLS], 0);
    for stream in &table.header().streams {
        let layout = stream.layout;
        for block in 0..layout.block_count() {
            stream.read_block(&table, block, &mut values).unwrap();
            for (offset, &held) in values.iter().enumerate() {
                let squares = layout.with_inner(layout.outer_squares(block), offset);
                let position = position_on(layout.pieces(), &squares, stream.side);
                let wanted = position.and_then(|at| cell_number(&frozen, stream.layer, &at));
                assert!(
                    wanted.is_none_or(|wanted| wanted == held),
                    "{stream}: {position:?}"
                );
                checked += usize::from(wanted.is_some());
            }
        }
    }
    assert!(checked > 100_000);
}

/// Rule W6.
#[test]
fn standalone_mates_say_who_wins_in_every_live_cell() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = ["generate", "KPvK", "--layers", "dtm", "--dir"];
    let made = endbase().args(arguments).arg(folder.path()).output();
    assert!(made.unwrap().status.success());
    let frozen = Folder::open(kit::root().join("files/quick")).unwrap();
    let table = open_table(&folder.path().join("KPvK.ebt"), FileId::default()).unwrap();
    let mut symbols_seen = HashSet::new();
    for stream in &table.header().streams {
        assert_eq!(
            (stream.layer, stream.codec),
            (Layer::Dtm, Codec::Standalone)
        );
        let layout = stream.layout;
        for block in (0..layout.block_count()).step_by(5) {
            let read = |guide: &Guide| read_block(&table, stream, guide, block);
            let symbols = stream.with_guide(&table, read).unwrap().unwrap();
            for (offset, held) in symbols.into_iter().enumerate() {
                let squares = layout.with_inner(layout.outer_squares(block), offset);
                let Some(position) = position_on(layout.pieces(), &squares, stream.side) else {
                    continue;
                };
                let value = frozen.probe(&position, Layers::DTM).unwrap();
                let is_true = match (held, value.wdl) {
                    // The only capture leaves two kings.
                    (symbol::BLANK, Wdl::Draw) => {
                        (position.successors().iter()).any(|(_, after)| after.piece_count() == 2)
                    }
                    (_, Wdl::Draw) => held == symbol::DRAW,
                    _ => held == symbol::of_plies(value.dtm.unwrap().unsigned_abs() as u16),
                };
                assert!(is_true, "{position} has the symbol {held}");
                symbols_seen.insert(held);
            }
        }
    }
    assert!(symbols_seen.len() > 10 && symbols_seen.contains(&symbol::DRAW));
}

/// Counts every list of squares with White to move, by the formulas of the document.
///
/// Rule W5.
#[test]
fn statistics_count_positions_as_the_document_says() {
    let tables = Folder::open(small_tables()).unwrap();
    for (name, symmetries) in [("KQvK", 8), ("KPvK", 2)] {
        let ending: Material = name.parse().unwrap();
        let pieces: Vec<Piece> = ending.pieces().collect();
        let dtm = |position: &Position| tables.probe(position, Layers::DTM).unwrap().dtm.unwrap();
        let mut counted = BTreeMap::<i32, u64>::new();
        for number in 0..64u32.pow(3) {
            let squares = [0, 6, 12].map(|shift| (number >> shift & 63) as u8);
            if let Some(position) = position_on(&pieces, &squares, Color::White) {
                let diagonal = symmetries == 8 && squares.iter().all(|square| square % 9 == 0);
                *counted.entry(dtm(&position)).or_default() += if diagonal { 3 } else { 1 };
            }
        }
        let [white, _] = tables.statistics(ending).unwrap().dtm.unwrap().0;
        let wins = (0..).zip(white.wins.iter().copied());
        let stated = wins
            .chain([(0, white.draws)])
            .filter(|&(_, count)| count > 0);
        let stated = stated.map(|(plies, count)| (plies, count * symmetries));
        assert_eq!(counted, stated.collect(), "{name}");
        let deepest = white.wins.len() as i32 - 1;
        assert!(!white.deepest_wins.is_empty());
        assert!(white.deepest_wins.iter().all(|at| dtm(at) == deepest));
    }
}

/// The legal position with `pieces` on `squares`, if there is one.
fn position_on(pieces: &[Piece], squares: &[u8], turn: Color) -> Option<Position> {
    let (mut setup, mut taken) = (Setup::new(turn), 0u64);
    for (&piece, &square) in pieces.iter().zip(squares) {
        setup.put(piece, Square::index(square.into()));
        taken |= 1 << square;
    }
    let apart = taken.count_ones() as usize == pieces.len();
    Position::try_from(setup).ok().filter(|_| apart)
}

/// What `position`'s cell holds, or `None` if it is free.
fn cell_number(tables: &Folder, layer: Layer, position: &Position) -> Option<u16> {
    let value = tables.probe(position, layer.into()).unwrap();
    match (layer, value.distance(layer)) {
        (Layer::Wdl, _) => Some((value.wdl as i16 + 2) as u16),
        _ if value.wdl == Wdl::Draw => None,
        (Layer::Dtz, dtz) => dtz
            .filter(|&dtz| dtz != 1)
            .map(|dtz| dtz.unsigned_abs() as u16),
        (_, dtm) => dtm.map(|dtm| dtm.unsigned_abs().div_ceil(2) as u16),
    }
}
