use std::fs;
use std::path::Path;

use endbase::{Color, Layer, Position};
use endbase_core::format::codec::{Codec, lz4};
use endbase_core::format::{FileId, PAGE_BYTES, RecordWriter};
use endbase_folder::open_table;
use endbase_generate::pack::{EncodedStream, StreamBuilder, write_table};
use testkit::{endbase, small_tables};

use crate::support::*;

type Change = fn(u16) -> u16;

fn verify(path: &Path, flags: &[&str]) -> Outcome {
    run(endbase().arg("verify").args(flags).arg(path))
}

/// Rewrites the table with valid checksums and one changed cell: that of whichever of `fens` has
/// the stored side to move.
fn plant(path: &Path, layer: Layer, fens: &[&str], change: Change) {
    let (table, scratch) = (open_table(path, FileId(0)).unwrap(), path.parent().unwrap());
    let header = table.header();
    let mut positions = fens.iter().map(|fen| fen.parse::<Position>().unwrap());
    let stored = |position: Position| Some((position, *header.stream(layer, position.turn())?));
    let (position, stream) = positions.find_map(stored).unwrap();
    let cell = stream
        .layout
        .locate(stream.layout.squares(&position, false));
    let mut builder =
        StreamBuilder::new(layer, stream.side, Codec::Lz4, stream.layout, scratch).unwrap();
    let mut emit = |first_cell, payload: &[u8]| builder.push_page(first_cell, payload);
    let (mut records, mut values) = (RecordWriter::new(true), [0; _]);
    for block in 0..stream.layout.block_count() {
        stream.read_block(&table, block, &mut values).unwrap();
        if block == cell.block() {
            values[cell.offset()] = change(values[cell.offset()]);
        }
        records.push(&lz4::encode(&values), &mut emit).unwrap();
    }
    records.finish(&mut emit).unwrap();
    let others = header.streams.iter().filter(|&&other| other != stream);
    let mut streams: Vec<_> = others
        .map(|other| EncodedStream::copy_of(&table, other, scratch).unwrap())
        .collect();
    streams.push(builder.finish(&[]).unwrap());
    write_table(path, header.ending, &streams, &table.statistics().unwrap()).unwrap();
}

/// White wins both, with the kings where the index keeps them.
const ROOK_WINS: [&str; 2] = ["8/8/8/4k3/8/8/7R/1K6 w", "8/8/8/4k3/8/8/7R/1K6 b"];

#[test]
fn sound_tables_pass() {
    verify(small_tables(), &[]).ok().says("All 35 files passed");
    // The published count of legal KPvK positions is 331,352, and the index keeps half the board.
    let proved = verify(tables_for("KPvK").path(), &["--deep"]).ok();
    proved.says("WDL and DTZ proved in 165,676 positions; DTM proved in 165,676 positions");
}

#[test]
fn samples_of_endings_with_en_passant_and_twins_pass() {
    for name in ["KPvKP.ebt", "KBBvK.ebt", "KQvKR.ebt"] {
        let proved = verify(&small_tables().join(name), &["--deep", "--sample", "20000"]);
        proved.ok().says("DTM proved in 20,000 positions");
    }
}

#[test]
fn each_damaged_page_is_named_with_its_file_and_layer() {
    let folder = tables_for("KQvKR");
    let path = folder.path().join("KQvKR.ebt");
    let header = open_table(&path, FileId(0)).unwrap().header().clone();
    let page_of = |layer| header.stream(layer, Color::Black).unwrap().first_page + 1;
    let damaged = [Layer::Wdl, Layer::Dtm].map(|layer| (layer, page_of(layer)));
    for (_, page) in damaged {
        flip_bit(&path, page as usize * PAGE_BYTES + 100);
    }
    let mut report = verify(folder.path(), &[])
        .failed()
        .says("KQvK.ebt: OK")
        .says("1 of 3 files");
    for (layer, page) in damaged {
        report = report.says(&format!(
            "KQvKR.ebt: {layer} layer, Black to move: page {page} "
        ));
    }
}

#[test]
fn a_wrong_value_under_valid_checksums_is_found_by_the_proof_alone() {
    let changes: [(Layer, Change); 5] = [
        (Layer::Wdl, |_| 2),
        (Layer::Wdl, |_| 3),
        (Layer::Dtz, |plies| plies + 2),
        (Layer::Dtm, |moves| moves - 1),
        (Layer::Dtm, |_| 60_000),
    ];
    for (layer, change) in changes {
        let folder = tables_for("KRvK");
        plant(&folder.path().join("KRvK.ebt"), layer, &ROOK_WINS, change);
        verify(folder.path(), &[]).ok();
        verify(folder.path(), &["--deep"])
            .failed()
            .says(&format!("{layer} says"));
    }
}

#[test]
fn without_dtz_the_outcomes_are_still_checked() {
    let folder = layers_of("KRvK", "wdl");
    verify(folder.path(), &["--deep"])
        .ok()
        .says("no DTZ to prove progress");
    plant(
        &folder.path().join("KRvK.ebt"),
        Layer::Wdl,
        &ROOK_WINS,
        |_| 2,
    );
    verify(folder.path(), &["--deep"])
        .failed()
        .says("WDL says draw");
}

#[test]
fn a_proof_names_the_smaller_endings_that_it_lacks() {
    let folder = tables_for("KPvK");
    for name in ["KQvK.ebt", "KNvK.ebt"] {
        fs::remove_file(folder.path().join(name)).unwrap();
    }
    let path = folder.path().join("KPvK.ebt");
    verify(&path, &["--deep"])
        .failed()
        .says("cannot be proved without KNvK and KQvK");
    verify(
        &path,
        &["--deep", "--dir", small_tables().to_str().unwrap()],
    )
    .ok();
}

#[test]
fn nothing_to_check_is_a_failure() {
    let folder = tempfile::tempdir().unwrap();
    verify(folder.path(), &[]).failed().says("no .ebt file");
    verify(&folder.path().join("absent.ebt"), &[])
        .failed()
        .says("absent.ebt");
}

#[test]
fn a_file_with_no_readable_layer_is_not_called_proved() {
    let folder = tables_for("KNvK");
    let path = folder.path().join("KNvK.ebt");
    let statistics = open_table(&path, FileId(0)).unwrap().statistics().unwrap();
    write_table(&path, "KNvK".parse().unwrap(), &[], &statistics).unwrap();
    verify(&path, &[]).ok();
    verify(&path, &["--deep"])
        .failed()
        .says("nothing can be proved");
}
