//! What the daemon reads that nobody waits for.

use std::fs;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::Duration;

use endbase::{Color, Layer, Layers, Position, Tablebase};
use endbase_client::wire::{Key, Request, SharedCache, Usage};
use endbase_core::format::{FileId, PAGE_BYTES, Part, Stream};
use endbase_folder::open_table;
use testkit::daemon::{Daemon, eventually};
use testkit::drive::Drive;
use testkit::stand_ins::stand_ins;
use testkit::syzygy_tables;

use crate::raw::{Raw, encoded};
use crate::{KQVKR_SET, copy_of, sample};

pub fn stream_of(folder: &Path, ending: &str, layer: Layer) -> Stream {
    let table = open_table(&folder.join(format!("{ending}.ebt")), FileId(1)).unwrap();
    *table.header().stream(layer, Color::White).unwrap()
}

/// A client that asks for the pages of a daemon's only file by their numbers.
pub struct Wisher {
    pub raw: Raw,
    pub cache: SharedCache,
}

impl Wisher {
    pub fn of(daemon: &Daemon) -> Self {
        let mut raw = Raw::greeted(&daemon.socket());
        let cache = SharedCache::open(&raw.attach().1).unwrap();
        Self { raw, cache }
    }

    /// Returns once the daemon has heard it.
    pub fn want(&mut self, pages: impl IntoIterator<Item = u64>) {
        let keys = pages
            .into_iter()
            .map(|it| Key::new(FileId(1), Part::Page(it)));
        (self.raw).send(&encoded(&Request::Want(Usage::default(), keys.collect())));
        self.raw.status_of(&encoded(&Request::Endings));
    }

    pub fn has(&self, page: u64) -> bool {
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
    let start = || Daemon::start(&[tables.path()], &["--hot-list", notes.to_str().unwrap()]);
    let use_and_stop = |mut daemon: Daemon, words: &str, text: &str| {
        daemon.client().probe_wdl(&crate::deepest()).unwrap();
        assert!(daemon.stop().success());
        assert!(daemon.log().contains(words), "{text}");
        assert_eq!(fs::read_to_string(&notes).unwrap(), text);
    };
    let daemon = start();
    fs::write(&notes, "came later").unwrap();
    use_and_stop(daemon, "it holds something else", "came later");
    for text in [
        "mine",
        r#"{"my thesis"#,
        "{}",
        r#"{"scores": [[1, 2]]}"#,
        "\n",
    ] {
        fs::write(&notes, text).unwrap();
        use_and_stop(start(), "leaving the hot list", text);
    }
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
