//! The shared cache: its layout, what it keeps, and what a hit costs.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::fs::File;
use std::os::unix::fs::FileExt;

use endbase::{Color, Layer, Layers, Tablebase};
use endbase_client::wire::{CacheWriter, Key, Request, SharedCache, Status, Usage};
use endbase_core::format::{Description, FileId};
use endbase_folder::open_table;
use nix::fcntl::{FallocateFlags, FcntlArg, SealFlag, fallocate, fcntl};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::signal::Signal;
use testkit::daemon::{Daemon, eventually};
use testkit::small_tables;

use crate::raw::{Raw, encoded, listing};
use crate::{KQVKR_SET, copy_of, deepest, many_tables, sample};

const SPECIFICATION: &str = include_str!("../../spec/shared-cache.md");
/// Together, many times larger than any cache here.
const LARGE: [&str; 5] = ["KQvKR", "KRvKN", "KRvKB", "KBNvK", "KQvKP"];

thread_local!(static ALLOCATED: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[allow(unsafe_code, reason = "nothing else can count allocations")]
// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn bytes_allocated_by(work: impl FnOnce()) -> usize {
    let before = ALLOCATED.get();
    work();
    ALLOCATED.get() - before
}

#[test]
fn the_listed_candidates_are_the_codes() {
    let rows = SPECIFICATION
        .lines()
        .filter_map(|line| line.strip_prefix("| `0x0000"));
    let checked = rows.inspect(|row| {
        let cells: Vec<_> = row
            .split('|')
            .map(|cell| cell.trim_matches([' ', '`']))
            .collect();
        let key = Key(u64::from_str_radix(cells[0], 16).unwrap());
        let candidates = key.candidates(cells[2].parse::<usize>().unwrap() - 1);
        assert!(
            candidates
                .map(|slot| slot.to_string())
                .eq(cells[3].split(", "))
        );
    });
    assert_eq!(checked.filter(|row| !row.is_empty()).count(), 3);
}

/// Rules M4, M7.
#[test]
fn the_worked_want_leaves_the_listed_memory() {
    let tables = copy_of(&["KQvKR"]);
    let daemon = Daemon::start(&[tables.path()], &["--cache", "64K"]);
    let mut raw = Raw::greeted(&daemon.socket());
    let (attachment, memory) = raw.attach();
    let nothing = [0, 1 << 32, (1 << 32) + 999_999, (2 << 32) + 5, u64::MAX].map(Key);
    raw.send(&encoded(&Request::Want(
        Usage::default(),
        nothing[..].into(),
    )));
    listing(SPECIFICATION, "transcript")
        .iter()
        .for_each(|(_, bytes)| raw.send(bytes));
    let holds = |at: u64, expected: &[u8]| {
        let mut found = vec![0; expected.len()];
        memory.read_exact_at(&mut found, at).unwrap();
        found == expected
    };
    let lines = listing(SPECIFICATION, "memory");
    assert_eq!(lines.len(), 6);
    for (offset, bytes) in lines {
        eventually(offset, || {
            holds(u64::from_str_radix(&offset[..4], 16).unwrap(), &bytes)
        });
    }
    let table = open_table(&tables.path().join("KQvKR.ebt"), FileId(0)).unwrap();
    assert_eq!(
        attachment.files,
        [(FileId(1), Description::Ebt(table.header().clone()))]
    );
    let stream = table.header().stream(Layer::Wdl, Color::White).unwrap();
    assert!(holds(0x2000, &table.read_extent(stream.guide).unwrap()));
    assert!(holds(64, &attachment.generation.to_le_bytes()) && holds(72, &4u64.to_le_bytes()));
    assert_eq!(raw.status_of(&encoded(&Request::Endings)), Status::OK);
    assert_eq!(
        (daemon.count("/reads/count"), daemon.count("/probes/misses")),
        (1, 1)
    );
}

/// Rule M1.
#[test]
fn a_client_cannot_change_the_cache() {
    let daemon = Daemon::start(&[small_tables()], &["--cache", "64K"]);
    let memory = Raw::greeted(&daemon.socket()).attach().1;
    let seals = SealFlag::from_bits_truncate(fcntl(&memory, FcntlArg::F_GET_SEALS).unwrap());
    assert!(seals.contains(SealFlag::F_SEAL_FUTURE_WRITE | SealFlag::F_SEAL_SEAL));
    assert!(memory.write_at(b"x", 8192).is_err());
    assert!(memory.set_len(0).is_err() && memory.set_len(1 << 20).is_err());
    let hole = FallocateFlags::FALLOC_FL_PUNCH_HOLE | FallocateFlags::FALLOC_FL_KEEP_SIZE;
    assert!(fallocate(&memory, hole, 0, 4096).is_err());
}

/// Rule U1.
#[test]
fn memory_that_is_unsealed_or_of_another_layout_is_not_used() {
    let mut sound = vec![0; 65536];
    CacheWriter::create(65536)
        .unwrap()
        .1
        .read_exact_at(&mut sound, 0)
        .unwrap();
    let opens = |change: Option<(usize, u8)>, seals| {
        let memory = File::from(memfd_create(c"test", MFdFlags::MFD_ALLOW_SEALING).unwrap());
        memory.write_all_at(&sound, 0).unwrap();
        change.inspect(|&(at, byte)| memory.write_all_at(&[byte], at as u64).unwrap());
        fcntl(&memory, FcntlArg::F_ADD_SEALS(seals)).unwrap();
        SharedCache::open(&memory).is_ok()
    };
    assert!(opens(None, SealFlag::F_SEAL_SHRINK) && !opens(None, SealFlag::F_SEAL_GROW));
    for change in [
        (0, b'e'),
        (8, 1),
        (8, 3),
        (16, 63),
        (16, 0),
        (23, 64),
        (24, 1),
        (25, 16),
        (27, 1),
    ] {
        assert!(!opens(Some(change), SealFlag::F_SEAL_SHRINK), "{change:?}");
    }
}

#[test]
fn a_hit_needs_no_daemon_and_no_allocation() {
    check_hits(copy_of(&KQVKR_SET).path());
    check_hits(testkit::syzygy_tables());
}

fn check_hits(tables: &std::path::Path) {
    let daemon = Daemon::start(&[tables], &[]);
    let (client, cases) = (daemon.client(), sample(&KQVKR_SET, 1000, Layers::WDL));
    let absent = sample(&["KPvKP"], 1, Layers::WDL)[0].0;
    client.connect().unwrap();
    let probe_all = || {
        for (position, value) in &cases {
            assert_eq!(client.probe_wdl(position), Ok(value.wdl));
            assert_eq!(client.try_probe_wdl(position), Ok(value.wdl));
        }
        assert!(client.try_probe_wdl(&absent).is_err());
    };
    probe_all();
    daemon.signal(Signal::SIGSTOP);
    assert_eq!(bytes_allocated_by(probe_all), 0);
    daemon.signal(Signal::SIGCONT);
    eventually("the hits are reported", || {
        daemon.count("/probes/hits") >= 3000
    });
}

#[test]
fn a_client_of_a_thousand_tables_stays_small() {
    let (tables, _) = many_tables();
    let daemon = Daemon::start(&[tables.path()], &[]);
    eventually("all are open", || daemon.count("/tables") == 1025);
    let allocated = bytes_allocated_by(|| daemon.client().connect().unwrap());
    assert!((1 << 18..8 << 20).contains(&allocated), "{allocated}");
}

/// How many reads it takes to probe `endings` at random.
fn reads_for(daemon: &Daemon, endings: &[&str], count: usize, layers: Layers) -> u64 {
    let client = daemon.client().without_shared_cache();
    let before = daemon.count("/reads/count");
    for (position, value) in sample(endings, count, layers) {
        assert_eq!(client.probe(&position, layers), Ok(value));
    }
    daemon.count("/reads/count") - before
}

#[test]
fn a_scan_of_dtm_does_not_push_out_wdl() {
    let daemon = Daemon::start(&[small_tables()], &["--cache", "6M"]);
    let wdl_reads = reads_for(&daemon, &LARGE, 5000, Layers::WDL);
    assert!((800..1300).contains(&wdl_reads), "{wdl_reads}");
    assert!(reads_for(&daemon, &LARGE, 3000, Layers::DTM) > 1536);
    assert_eq!(reads_for(&daemon, &LARGE, 5000, Layers::WDL), 0);
}

#[test]
fn a_page_that_is_only_ever_hit_in_shared_memory_is_kept() {
    let daemon = Daemon::start(&[small_tables()], &["--cache", "512K"]);
    let (engine, scanner) = (daemon.client(), daemon.client().without_shared_cache());
    engine.connect().unwrap();
    engine.probe_wdl(&deepest()).unwrap();
    for cases in sample(&LARGE, 240, Layers::WDL).chunks(8) {
        cases
            .iter()
            .for_each(|(position, _)| drop(scanner.probe_wdl(position)));
        let hits = daemon.count("/probes/hits");
        engine.try_probe_wdl(&deepest()).unwrap();
        eventually("the hit is reported", || {
            daemon.count("/probes/hits") > hits
        });
    }
    assert!(daemon.count("/reads/count") > 140);
}

#[test]
fn pinned_layers_are_preloaded_and_outlive_any_scan() {
    let args = [
        "--cache", "2M", "--pin", "kqkr:wdl", "--pin", "KRvK", "--pin", "KRvKN",
    ];
    let daemon = Daemon::start(&[small_tables()], &args);
    eventually("the pins are loaded", || {
        daemon.status()["problems"].to_string().contains("--cache")
    });
    let problem = daemon.status()["problems"].to_string();
    assert!(
        problem.contains("KRvKN") && !problem.contains("KQvKR"),
        "{problem}"
    );
    for scanned in [1500, 1501] {
        assert_eq!(reads_for(&daemon, &["KQvKR"], 2000, Layers::WDL), 0);
        assert_eq!(reads_for(&daemon, &["KRvK"], 200, Layers::ALL), 0);
        assert!(reads_for(&daemon, &LARGE, scanned, Layers::ALL) > 512);
    }
}
