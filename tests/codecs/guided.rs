//! Distances that need WDL and the smaller endings, from the kit's tables of real endings.

use std::fs;
use std::path::{Path, PathBuf};

use endbase::study::Study;
use endbase::{Folder, Layer, Layers, Position, Setup, Tablebase};
use endbase_core::format::codec::Codec;
use endbase_core::format::{DecodedBlocks, Signs, Stream};
use endbase_core::index::{BLOCK_CELLS, Layout, Placement};
use endbase_core::probe::Prober;
use tempfile::TempDir;
use testkit::daemon::Daemon;
use testkit::{endbase, random_position, small_tables, syzygy_tables};

fn kit(case: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("format-tests/files")
        .join(case)
}

fn positions(ending: &str, count: usize) -> Vec<Position> {
    let (ending, mut random) = (ending.parse().unwrap(), fastrand::Rng::with_seed(4));
    (0..count)
        .map(|_| random_position(ending, &mut random))
        .collect()
}

fn assert_mates_as_quick(tables: &dyn Tablebase, ending: &str, count: usize) {
    let quick = Folder::open(small_tables()).unwrap();
    for position in positions(ending, count) {
        let [found, wanted] = [tables, &quick].map(|it| it.probe(&position, Layers::DTM));
        assert_eq!(found, wanted, "{position}");
    }
}

/// Runs the program, and gives what it said on standard error.
fn run(args: &[&str], paths: &[&Path]) -> String {
    let output = endbase().args(args).args(paths).output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{said}");
    said
}

/// A folder with only the DTM of `table`.
fn mates_of(table: &Path) -> TempDir {
    let folder = TempDir::new().unwrap();
    let said = run(
        &["repack", "--layers", "dtm", "--out"],
        &[folder.path(), table],
    );
    assert!(
        said.contains("need the WDL of") && said.contains("need the DTM of"),
        "{said}"
    );
    folder
}

#[test]
fn the_signs_come_from_wdl_in_any_file_codec_or_format() {
    let mates = mates_of(&kit("guided").join("KRvKN.ebt"));
    let smaller = ["KRvK.ebt", "KNvK.ebt"].map(|name| small_tables().join(name));
    for outcomes in [&kit("guided"), small_tables(), syzygy_tables()] {
        let roots = [mates.path(), outcomes, &smaller[0], &smaller[1]];
        let tables = Folder::open_all(&roots, 1 << 20).unwrap();
        let entry = tables.catalog().entry("KRvKN".parse().unwrap()).unwrap();
        let mut streams = entry.table(Layer::Dtm).unwrap().streams();
        assert_eq!(streams.next().unwrap().codec, Codec::Guided);
        assert_mates_as_quick(&tables, "KRvKN", 300);
    }
}

#[test]
fn signs_in_any_order_are_those_of_single_probes() {
    let mut random = fastrand::Rng::with_seed(6);
    for (folder, orders) in [
        (&*kit("guided"), &["KkRn", "RnkK", "knRK", "KRnk"][..]),
        (&kit("default"), &["PkK", "RKk", "kRK"]),
        (small_tables(), &["KkBB", "PRkK", "PpkK", "krQK"]),
    ] {
        let tables = Folder::open(folder).unwrap();
        for layout in orders.iter().map(|it| it.parse::<Layout>().unwrap()) {
            let entry = tables.catalog().entry(layout.material()).unwrap();
            for outcomes in entry.table(Layer::Wdl).unwrap().streams() {
                for block in [(); 4].map(|()| random.u64(..layout.block_count())) {
                    let stream = Stream {
                        layout,
                        ..*outcomes
                    };
                    let probed = Signs::by_asking(&stream, block, |squares| {
                        let setup = Setup::placing(layout.pieces(), squares, stream.side);
                        tables.probe_wdl(&setup.try_into()?)
                    });
                    let read = Signs::read(tables.prober().source, outcomes, &layout, block);
                    assert_eq!(read.unwrap(), probed.unwrap(), "{layout}, block {block}");
                }
            }
        }
    }
}

#[test]
fn a_block_that_is_decoded_in_steps_is_the_same() {
    let mut random = fastrand::Rng::with_seed(7);
    for (case, ending) in [("guided", "KRvKN"), ("halved", "KRvK")] {
        let tables = Folder::open(kit(case)).unwrap();
        let whole = Prober::new(tables.catalog(), tables.prober().source);
        let entry = tables.catalog().entry(ending.parse().unwrap()).unwrap();
        for stream in entry.streams().filter(|it| it.codec.is_guided()) {
            let (layout, blocks) = (&stream.layout, DecodedBlocks::default());
            let first = random.u64(..layout.block_count() - 4);
            for block in [2, 0, 3, 1].map(|later| first + later) {
                let wanted = whole.block(stream, block).unwrap();
                for offset in random.usize(..1000)..BLOCK_CELLS - random.usize(..3000) {
                    let placement = Placement {
                        squares: layout.with_inner(layout.outer_squares(block), offset),
                        cell: block * BLOCK_CELLS as u64 + offset as u64,
                    };
                    let found = whole.keeping(&blocks).cell(stream, &placement);
                    assert_eq!(found, Ok(wanted[offset]), "{stream}, block {block}");
                }
            }
        }
    }
}

#[test]
fn halved_mates_rank_and_bound_as_whole_ones_in_any_cache() {
    let [quick, tables] = [small_tables(), &kit("halved")].map(|it| Folder::open(it).unwrap());
    let few_blocks = DecodedBlocks::within(0);
    for position in positions("KRvK", 30) {
        let plies = quick.probe(&position, Layers::DTM).unwrap().dtm.unwrap();
        for prober in [tables.prober(), tables.prober().keeping(&few_blocks)] {
            let ranked = prober.moves(&position, Layers::DTM);
            assert_eq!(ranked, quick.moves(&position, Layers::DTM), "{position}");
            for bound in plies.abs() - 3..plies.abs() + 3 {
                let found = prober.mates_within(&position, bound);
                assert_eq!(found, quick.mates_within(&position, bound), "{position}");
            }
        }
    }
}

#[test]
fn a_mate_whose_smaller_ending_is_missing_is_absent_and_status_says_why() {
    let (quick, folder) = (
        Folder::open(small_tables()).unwrap(),
        TempDir::new().unwrap(),
    );
    fs::copy(
        kit("guided").join("KRvKN.ebt"),
        folder.path().join("KRvKN.ebt"),
    )
    .unwrap();
    let daemon = Daemon::start(&[folder.path(), syzygy_tables()], &[]);
    let (client, mut absent) = (daemon.client(), 0);
    for position in positions("KRvKN", 300) {
        let [found, wanted] = [&client as &dyn Tablebase, &quick]
            .map(|it| it.probe(&position, Layers::DTM).unwrap().dtm);
        assert!(found.is_none() || found == wanted, "{position}");
        absent += usize::from(found.is_none());
    }
    assert!((20..200).contains(&absent), "{absent}");
    let status = daemon.status()["incomplete"].to_string();
    assert!(
        status.contains(r#""layer":"dtm","needs":["KNvK","KRvK"]"#),
        "{status}"
    );
}

#[test]
fn a_client_decodes_them_from_the_shared_cache() {
    for (case, ending) in [("guided", "KRvKN"), ("halved", "KRvK")] {
        let daemon = Daemon::start(&[&kit(case)], &[]);
        let client = daemon.client();
        client.connect().unwrap();
        assert_mates_as_quick(&client, ending, 100);
        daemon.signal(nix::sys::signal::Signal::SIGSTOP);
        assert_mates_as_quick(&client, ending, 100);
        daemon.signal(nix::sys::signal::Signal::SIGCONT);
    }
}

#[test]
fn lines_are_those_of_whole_distances() {
    let quick = Folder::open(small_tables()).unwrap();
    for (case, ending) in [("guided", "KRvKN"), ("halved", "KRvK")] {
        let tables = Folder::open(kit(case)).unwrap();
        for position in positions(ending, 30) {
            let Some(plies @ 1..) = quick
                .probe(&position, Layers::DTM)
                .unwrap()
                .dtm
                .map(i32::abs)
            else {
                continue;
            };
            let line = Study::new(&tables).line(&position).unwrap();
            assert_eq!(line.steps.len(), plies as usize, "{position}");
            for step in line.steps {
                let ranked = quick.moves(&step.before, Layers::DTM).unwrap();
                let played = ranked.iter().find(|it| it.mv == step.mv).unwrap();
                assert_eq!(
                    played.value.dtm,
                    quick.probe(&step.before, Layers::DTM).unwrap().dtm
                );
            }
        }
    }
}

/// The solver reads smaller endings as `repack` does.
#[test]
fn repack_reads_them_whole_and_upgrades_the_context_codec() {
    for (case, ending, effort) in [
        ("guided", "KRvKN", "quick"),
        ("halved", "KRvK", "quick"),
        ("default", "KRvK", "default"),
    ] {
        let (out, table) = (
            TempDir::new().unwrap(),
            kit(case).join(format!("{ending}.ebt")),
        );
        run(
            &["repack", "--effort", effort, "--out"],
            &[out.path(), &table],
        );
        let tables = Folder::open_all(&[out.path(), small_tables()], 1 << 20).unwrap();
        let (_, header) = tables.files().next().unwrap();
        let is_guided = header.streams.iter().any(|it| it.codec == Codec::Guided);
        assert_eq!(is_guided, effort == "default");
        assert_mates_as_quick(&tables, ending, 20_000);
    }
}
