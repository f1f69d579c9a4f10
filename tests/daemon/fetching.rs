//! What the daemon reads that nobody waits for, and long guides in parts.

use std::fs;
use std::iter::repeat;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::Duration;

use endbase::format::codec::Codec;
use endbase::format::{Description, FileId, Guide, PAGE_BYTES, Part, Racy, Stream, TableFile};
use endbase::pack::{StreamBuilder, write_table};
use endbase::wire::{Key, Request, SharedCache, Usage};
use endbase::{Color, ErrorKind, Layer, Layers, Position, Tablebase};

use crate::common::{small_tables, syzygy_tables};
use crate::daemon::{Daemon, eventually};
use crate::drive::Drive;
use crate::raw::{Raw, encoded};
use crate::stand_ins::stand_ins;
use crate::{KQVKR_SET, copy_of, kind_of, sample};

fn stream_of(folder: &Path, ending: &str, layer: Layer) -> Stream {
    let table = TableFile::open(&folder.join(format!("{ending}.ebt")), FileId(1)).unwrap();
    *table.header().stream(layer, Color::White).unwrap()
}

/// A client that asks for the pages of a daemon's only file by their numbers.
struct Wisher {
    raw: Raw,
    cache: SharedCache,
}

impl Wisher {
    fn of(daemon: &Daemon) -> Self {
        let mut raw = Raw::greeted(&daemon.socket());
        let cache = SharedCache::open(&raw.attach().1).unwrap();
        Self { raw, cache }
    }

    /// Returns once the daemon has heard it.
    fn want(&mut self, pages: impl IntoIterator<Item = u64>) {
        let keys = pages
            .into_iter()
            .map(|it| Key::new(FileId(1), Part::Page(it)));
        (self.raw).send(&encoded(&Request::Want(Usage::default(), keys.collect())));
        self.raw.status_of(&encoded(&Request::Endings));
    }

    fn has(&self, page: u64) -> bool {
        (self.cache.visit(Key::new(FileId(1), Part::Page(page)), 0)).is_some()
    }
}

fn await_reads(daemon: &Daemon) {
    eventually("all is read", || daemon.count("/reads/pending") == 0);
}

#[test]
fn neighbouring_wants_share_a_read() {
    let tables = copy_of(&["KQvKR"]);
    let first = stream_of(tables.path(), "KQvKR", Layer::Dtm).first_page;
    let daemon = Daemon::start(&[tables.path()], &[]);
    let (mut wisher, pages) = (Wisher::of(&daemon), [0, 1, 3, 6].map(|it| first + it));
    wisher.want(pages);
    await_reads(&daemon);
    assert!(pages.iter().all(|&page| wisher.has(page)) && !wisher.has(first - 1));
    assert_eq!(daemon.count("/reads/count"), 1);
}

#[test]
fn reading_ahead_goes_on_where_it_pays_and_dwindles_elsewhere() {
    let tables = copy_of(&["KQvKR"]);
    let pages = stream_of(tables.path(), "KQvKR", Layer::Dtm).pages();
    let pages_per_read = |step: usize| {
        let daemon = Daemon::start(&[tables.path()], &[]);
        let (mut wisher, mut before) = (Wisher::of(&daemon), 0);
        for page in pages.clone().step_by(step) {
            if !wisher.has(page) {
                before = daemon.count("/reads/ahead/pages");
            }
            wisher.want([page]);
            await_reads(&daemon);
        }
        let ahead = daemon.count("/reads/ahead/pages");
        (
            ahead - before,
            daemon.count("/reads/ahead/used") as f64 / ahead as f64,
        )
    };
    let ((_, in_order), (last, apart)) = (pages_per_read(1), pages_per_read(23));
    assert!(in_order > 0.95 && apart == 0.0, "{in_order} {apart}");
    assert!(last <= 8, "{last}");
}

#[test]
fn a_damaged_page_does_not_keep_its_neighbours_out() {
    let tables = copy_of(&["KQvKR"]);
    let damaged = stream_of(tables.path(), "KQvKR", Layer::Dtm).first_page + 50;
    let file = fs::File::options()
        .write(true)
        .open(tables.path().join("KQvKR.ebt"));
    (file
        .unwrap()
        .write_all_at(b"damage", damaged * PAGE_BYTES as u64))
    .unwrap();
    let daemon = Daemon::start(&[tables.path()], &[]);
    let mut wisher = Wisher::of(&daemon);
    eventually("the neighbours have come", || {
        wisher.want(damaged - 1..=damaged + 1);
        wisher.has(damaged - 1) && wisher.has(damaged + 1)
    });
    assert!(!wisher.has(damaged));
}

#[test]
#[ignore = "needs root"]
fn the_most_wanted_page_comes_first_and_a_stale_want_is_dropped() {
    let tables = copy_of(&["KQvKR"]);
    let first = stream_of(tables.path(), "KQvKR", Layer::Dtm).first_page;
    let drive = Drive::mount(tables.path());
    let daemon = Daemon::start(&[drive.path()], &["--read-timeout", "600"]);
    let (mut wisher, page) = (Wisher::of(&daemon), |nth: u64| first + 16 + 64 * nth);
    drive.set_hanging(true);
    let known = drive.reads().len();
    wisher.want((0..4).map(page));
    eventually("the readers are stuck", || drive.reads().len() >= known + 4);
    let stuck = daemon.count("/reads/pending");
    wisher.want([page(4)]);
    eventually("the want is stale", || {
        daemon.count("/reads/pending") == stuck
    });
    // So many votes outweigh any pause that a busy machine makes here.
    wisher.want((5..9).map(page).chain([page(6); 4000]).chain([page(9)]));
    let known = drive.reads().len();
    drive.release_one_read();
    eventually("a reader is free", || drive.reads().len() > known);
    let (_, offset, len) = drive.reads()[known];
    assert!((offset..offset + u64::from(len)).contains(&(page(6) * PAGE_BYTES as u64)));
    drive.set_hanging(false);
    await_reads(&daemon);
    assert!(!wisher.has(page(4)));
}

/// Rule S21.
#[test]
fn naming_a_root_fetches_what_is_in_reach_and_then_leaves_the_drive_alone() {
    let root: Position = "4k3/3r1n2/8/8/8/8/3QN3/4K3 w".parse().unwrap();
    let near: Position = "4k3/3r4/8/8/8/8/2Q5/4K3 w".parse().unwrap();
    for tables in [copy_of(&KQVKR_SET).path(), syzygy_tables()] {
        let daemon = Daemon::start(&[tables], &[]);
        let client = daemon.client();
        client.name_root(&root);
        eventually("reading has begun and ended", || {
            let reads = daemon.count("/reads/count");
            std::thread::sleep(Duration::from_millis(500));
            reads > 0 && daemon.count("/reads/count") == reads
        });
        assert_eq!(client.try_probe_wdl(&near), Ok(endbase::Wdl::Win));
        eventually("the use is counted", || {
            daemon.count("/reads/in_reach/used") + daemon.count("/reads/ahead/used") > 0
        });
    }
}

#[test]
fn a_restart_fetches_what_was_in_use_even_from_a_drive_that_comes_later() {
    let cases = sample(&KQVKR_SET, 40, Layers::WDL);
    for source in [copy_of(&KQVKR_SET).path(), syzygy_tables()] {
        let home = tempfile::tempdir().unwrap();
        let (list, folder) = (home.path().join("new/hot.json"), home.path().join("tables"));
        std::os::unix::fs::symlink(source, &folder).unwrap();
        let mut daemon = Daemon::start(&[&folder], &["--hot-list", list.to_str().unwrap()]);
        let probe_all = |daemon: &Daemon| {
            let client = daemon.client().without_shared_cache();
            for (position, value) in &cases {
                assert_eq!(client.probe_wdl(position), Ok(value.wdl));
            }
        };
        probe_all(&daemon);
        let used = daemon.count("/cache/used_bytes");
        daemon.stop();
        fs::remove_file(&folder).unwrap();
        daemon.restart();
        daemon.stop();
        daemon.restart();
        std::os::unix::fs::symlink(source, &folder).unwrap();
        eventually("all is back", || {
            let before = daemon.count("/cache/used_bytes");
            std::thread::sleep(Duration::from_millis(500));
            before >= used && daemon.count("/cache/used_bytes") == before
        });
        probe_all(&daemon);
        assert_eq!(daemon.count("/probes/misses"), 0);
    }
}

#[test]
fn a_file_that_is_no_hot_list_is_left_alone() {
    let tables = copy_of(&KQVKR_SET);
    let notes = tables.path().join("notes.txt");
    fs::write(&notes, "mine").unwrap();
    let mut daemon = Daemon::start(&[tables.path()], &["--hot-list", notes.to_str().unwrap()]);
    daemon.client().probe_wdl(&crate::deepest()).unwrap();
    daemon.await_log("leaving the hot list");
    assert!(daemon.stop().success());
    assert_eq!(fs::read_to_string(notes).unwrap(), "mine");
}

/// A trained table of the kit, with each page repeated for many short spans of its cells.
fn with_long_trained_streams(ending: &str, folder: &Path) {
    let kit = Path::new(env!("CARGO_MANIFEST_DIR")).join("format-tests/files/default");
    let name = format!("{ending}.ebt");
    let table = TableFile::open(&kit.join(&name), FileId(0)).unwrap();
    let streams = table.header().streams_of(Layer::Wdl).map(|stream| {
        assert_eq!(stream.codec, Codec::Outcome);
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
    with_long_trained_streams("KPvK", tables.path());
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

#[test]
fn distances_are_the_same_from_guides_in_parts_and_a_pin_has_both_forms() {
    let daemon = Daemon::start(&[small_tables()], &["--cache", "1M"]);
    assert!(Raw::greeted(&daemon.socket()).attach().0.parts_indexes);
    let client = daemon.client();
    for (position, value) in sample(&["KRvKP", "KQvKP", "KPvKP"], 600, Layers::ALL) {
        assert_eq!(client.probe(&position, Layers::ALL), Ok(value));
    }
    let table = TableFile::open(&small_tables().join("KRvKP.ebt"), FileId(1)).unwrap();
    let layer = Description::Ebt(table.header().clone()).layer_table(FileId(1), Layer::Dtm);
    let runs = Vec::from_iter(layer.runs(true).into_iter().map(|run| run.0));
    let stream = layer.stream(Color::White).unwrap();
    let forms = [stream.guide_item(), stream.head_item(), stream.part_item(0)];
    assert!(forms.iter().all(|item| runs.contains(item)));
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

#[test]
#[ignore = "needs root"]
fn a_whole_set_takes_one_read_for_each_file_and_none_while_idle() {
    let (folder, endings, _) = stand_ins();
    let drive = Drive::mount(folder.path());
    let daemon = Daemon::start(&[drive.path()], &["--rescan-interval", "0.1"]);
    eventually("all are served", || daemon.count("/endings") == 510);
    drive.drop_kernel_cache();
    daemon.client().rescan().unwrap();
    std::thread::sleep(Duration::from_millis(500));
    assert_eq!(drive.reads().len() as u64, endings);
}
