//! Guides in pieces: heads, the parts of an index, and the networks of regions.

use std::fs;
use std::iter::repeat;
use std::os::unix::fs::FileExt;
use std::path::Path;

use endbase::{Color, ErrorKind, Layer, Layers, Tablebase};
use endbase_client::wire::Key;
use endbase_core::format::codec::Codec;
use endbase_core::format::{Description, FileId, Guide, PAGE_BYTES, Racy, Stream};
use endbase_folder::open_table;
use endbase_generate::pack::{StreamBuilder, write_table};
use testkit::daemon::{Daemon, eventually};
use testkit::{generate, small_tables};

use crate::fetching::{Wisher, stream_of};
use crate::raw::Raw;
use crate::{copy_of, kind_of, sample};

/// A trained table of the kit, with each page repeated for many short spans of its cells.
fn with_long_trained_streams(case: &str, ending: &str, folder: &Path) {
    let kit = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("format-tests/files")
        .join(case);
    let name = format!("{ending}.ebt");
    let table = open_table(&kit.join(&name), FileId(0)).unwrap();
    let streams = table.header().streams_of(Layer::Wdl).map(|stream| {
        assert!(stream.codec.has_ribbons());
        let bytes = table.read_extent(stream.guide).unwrap();
        let (
            guide,
            Stream {
                side,
                codec,
                layout,
                ..
            },
        ) = (Guide::new(stream, Racy::from(&bytes)), *stream);
        let mut model = bytes[..bytes.len() - 12 * stream.page_count as usize].to_vec();
        let mut builder = StreamBuilder::new(Layer::Wdl, side, codec, layout, folder).unwrap();
        let (mut cell, mut random) = (0, fastrand::Rng::with_seed(1));
        while cell < layout.cell_count() {
            let span = guide.find(&table, stream, cell).unwrap();
            builder
                .push_page(cell, &table.read_page(span.page).unwrap())
                .unwrap();
            model.extend(span.entry.to_le_bytes());
            cell = span
                .cells
                .end
                .min(cell + random.u64(1..layout.cell_count() / 500));
        }
        builder.finish(&model).unwrap()
    });
    let streams = Vec::from_iter(streams);
    write_table(
        &folder.join(name),
        table.header().ending,
        &streams,
        &Default::default(),
    )
    .unwrap();
}

/// Rule M9.
#[test]
fn a_head_and_its_parts_are_as_specified_and_give_the_same_values() {
    let tables = tempfile::tempdir().unwrap();
    with_long_trained_streams("default", "KPvK", tables.path());
    let stream = stream_of(tables.path(), "KPvK", Layer::Wdl);
    let daemon = Daemon::start(&[tables.path()], &["--cache", "256K"]);
    let mut wisher = Wisher::of(&daemon);
    assert!(wisher.raw.attach().0.parts_indexes);
    let client = daemon.client();
    client.connect().unwrap();
    for (position, value) in sample(&["KPvK"], 3000, Layers::WDL) {
        assert_eq!(client.probe_wdl(&position), Ok(value.wdl));
        assert_eq!(client.probe_wdl(&position), Ok(value.wdl));
    }
    assert!(!wisher.has(0xffff_0000));

    let mut item = |number: u64, len: usize| {
        wisher.want([number]);
        eventually("it has come", || wisher.has(number));
        wisher
            .cache
            .visit(Key(1 << 32 | number), len)
            .unwrap()
            .1
            .to_vec()
    };
    let (whole, pages) = (
        item(0xffff_0000, stream.guide.len as usize),
        stream.page_count as usize,
    );
    let (model, rest) = whole.split_at(whole.len() - 12 * pages);
    let (entries, cells) = rest.split_at(4 * pages);
    let firsts = cells.chunks(8 * 340).flat_map(|part| &part[..8]);
    let head = Vec::from_iter(model.iter().chain(firsts).copied());
    assert!(pages > 2 * 340 && item(0xffff_0020, head.len()) == head);
    for part in 0..pages.div_ceil(340) {
        let cells = cells[8 * 340 * part..]
            .iter()
            .chain(repeat(&0xff))
            .take(8 * 341);
        let entries = entries[4 * 340 * part..]
            .iter()
            .chain(repeat(&0))
            .take(4 * 340);
        let found = item(0x8000_0000 + stream.first_page + part as u64, 4088);
        assert!(found.iter().eq(cells.chain(entries)), "part {part}");
    }
}

/// Rule M10.
#[test]
fn a_region_costs_its_own_network() {
    let tables = tempfile::tempdir().unwrap();
    with_long_trained_streams("regional", "KPvK", tables.path());
    let stream = stream_of(tables.path(), "KPvK", Layer::Wdl);
    assert!(stream.is_long() && stream.codec == Codec::Regional);
    let daemon = Daemon::start(&[tables.path()], &["--cache", "256K"]);
    let (mut wisher, client) = (Wisher::of(&daemon), daemon.client());
    client.connect().unwrap();
    let on_b3 = "7k/8/8/8/8/1P6/8/K7 w".parse().unwrap();
    eventually("a probe hits", || client.try_probe_wdl(&on_b3).is_ok());
    wisher.want([0xffff_0010, 0xffff_0030, 0xffff_0040 + 24, 0xffff_0000]);
    eventually("the guide has come", || wisher.has(0xffff_0000));
    let held = (0xffff_0000..0xffff_0100).filter(|&number| wisher.has(number));
    assert_eq!(
        Vec::from_iter(held),
        [0xffff_0000, 0xffff_0020, 0xffff_0047]
    );

    let table = open_table(&tables.path().join("KPvK.ebt"), FileId(1)).unwrap();
    let whole = table.read_extent(stream.guide).unwrap();
    let (networks, guide) = whole.split_at(whole.len() - 12 * stream.page_count as usize);
    let network = networks.chunks(networks.len() / 24).nth(7).unwrap();
    for (number, wanted) in [(0xffff_0000, guide), (0xffff_0047, network)] {
        let found = wisher.cache.visit(Key(1 << 32 | number), wanted.len());
        assert!(found.unwrap().1.to_vec() == wanted);
    }
    for (position, value) in sample(&["KPvK"], 3000, Layers::WDL) {
        assert_eq!(client.probe_wdl(&position), Ok(value.wdl));
        assert_eq!(client.probe_wdl(&position), Ok(value.wdl));
    }
    let layer = Description::Ebt(table.header().clone()).layer_table(FileId(1), Layer::Wdl);
    assert!(layer.runs(true).contains(&(stream.network_item(23), 1)));
}

/// A distance codec reads WDL in runs of cells, which cross regions within a page.
#[test]
fn distances_are_the_same_beside_regional_outcomes() {
    let tables = copy_of(&["KQvK", "KRvK", "KBvK", "KNvK"]);
    generate(tables.path(), &["KPvK"]);
    let kit = Path::new(env!("CARGO_MANIFEST_DIR")).join("format-tests/files/regional");
    let daemon = Daemon::start(&[&kit, tables.path()], &[]);
    let client = daemon.client();
    for (position, value) in sample(&["KPvK"], 500, Layers::ALL) {
        assert_eq!(client.probe(&position, Layers::ALL), Ok(value));
    }
}

#[test]
fn distances_are_the_same_from_guides_in_parts_and_a_pin_has_that_form() {
    let daemon = Daemon::start(&[small_tables()], &["--cache", "1M"]);
    assert!(Raw::greeted(&daemon.socket()).attach().0.parts_indexes);
    let client = daemon.client();
    for (position, value) in sample(&["KRvKP", "KQvKP", "KPvKP"], 600, Layers::ALL) {
        assert_eq!(client.probe(&position, Layers::ALL), Ok(value));
    }
    let table = open_table(&small_tables().join("KRvKP.ebt"), FileId(1)).unwrap();
    let layer = Description::Ebt(table.header().clone()).layer_table(FileId(1), Layer::Dtm);
    let runs = Vec::from_iter(layer.runs(true).into_iter().map(|run| run.0));
    let stream = layer.stream(Color::White).unwrap();
    let forms = [stream.guide_item(), stream.head_item(), stream.part_item(0)];
    assert_eq!(forms.map(|item| runs.contains(&item)), [false, true, true]);
}

#[test]
fn a_damaged_index_fails_its_head() {
    let tables = copy_of(&["KRvKP"]);
    let stream = stream_of(tables.path(), "KRvKP", Layer::Dtm);
    assert!(stream.is_long());
    let file = fs::File::options()
        .write(true)
        .open(tables.path().join("KRvKP.ebt"));
    let page = stream.guide.pages().start + 1;
    (file
        .unwrap()
        .write_all_at(b"damage", page * PAGE_BYTES as u64))
    .unwrap();
    let daemon = Daemon::start(&[tables.path()], &["--cache", "128K"]);
    let position = "8/8/8/8/8/k7/p7/2K4R w".parse().unwrap();
    let won = "8/p7/k7/8/8/8/8/2K4R w".parse().unwrap();
    assert!(daemon.client().probe_wdl(&position).is_ok());
    let probed = daemon.client().probe(&won, Layers::DTM);
    assert_eq!(kind_of(probed), Some(ErrorKind::CorruptTable));
}
