//! Distances that need no WDL of ours, from real endings.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use endbase::{Color, Folder, Layer, Layers, Material, Tablebase};
use endbase_core::format::codec::Codec;
use endbase_generate::pack::Cells;
use endbase_generate::solve::{Resources, Stored, solve};
use tempfile::TempDir;
use testkit::daemon::Daemon;
use testkit::{endbase, generate, random_position, small_tables, syzygy_tables};

/// DTM alone of endings with like pieces, with checkmates among draws, and with en passant.
fn mates() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        // The tests compare its bytes with what this build writes.
        let folder = testkit::scratch_root().join("standalone-mates");
        _ = fs::remove_dir_all(&folder);
        generate(&folder, &["KPvKP", "KNNvK", "KBBvK", "--layers", "dtm"]);
        folder
    })
}

fn codecs(folder: &Path, ending: &str, layer: Layer) -> Vec<Codec> {
    let tables = Folder::open(folder).unwrap();
    let entry = tables.catalog().entry(ending.parse().unwrap()).unwrap();
    let streams = entry.streams().filter(|stream| stream.layer == layer);
    streams.map(|stream| stream.codec).collect()
}

fn assert_ranks_as_quick(tables: &dyn Tablebase, ending: Material, layers: Layers, count: usize) {
    let (quick, mut random) = (
        Folder::open(small_tables()).unwrap(),
        fastrand::Rng::with_seed(9),
    );
    for position in (0..count).map(|_| random_position(ending, &mut random)) {
        let [found, wanted] =
            [tables, &quick].map(|it| (it.probe(&position, layers), it.moves(&position, layers)));
        assert_eq!(found, wanted, "{position}");
    }
}

fn copy(endings: &[&str], from: &Path, to: &Path) {
    for name in endings.iter().map(|ending| format!("{ending}.ebt")) {
        fs::copy(from.join(&name), to.join(&name)).unwrap();
    }
}

fn run(args: &[&str], folder: &Path) {
    let output = endbase().args(args).arg(folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn dtm_alone_makes_no_wdl_and_has_the_values_of_whole_tables() {
    let [alone, quick] = [mates(), small_tables()].map(|it| Folder::open(it).unwrap());
    let beside = Folder::open_all(&[mates(), small_tables()], 1 << 24).unwrap();
    for (_, header) in alone.files() {
        let streams = Vec::from_iter(header.streams.iter().map(|it| (it.layer, it.codec)));
        assert_eq!(
            streams,
            [(Layer::Dtm, Codec::Standalone)],
            "{}",
            header.ending
        );
        let [found, wanted] = [&alone, &quick].map(|it| it.statistics(header.ending).unwrap().dtm);
        assert_eq!(found, wanted, "{}", header.ending);
        assert_ranks_as_quick(&beside, header.ending, Layers::DTM, 20);
    }
}

#[test]
fn it_answers_beside_syzygy_files_and_from_the_shared_cache() {
    let daemon = Daemon::start(&[mates(), syzygy_tables()], &[]);
    let client = daemon.client();
    client.connect().unwrap();
    let folder = Folder::open_all(&[mates(), syzygy_tables()], 1 << 24).unwrap();
    for ending in ["KQvKR", "KRvKN", "KNNvK", "KPvK"].map(|it| it.parse().unwrap()) {
        assert_ranks_as_quick(&folder, ending, Layers::DTM, 50);
        assert_ranks_as_quick(&client, ending, Layers::DTM, 20);
    }
}

/// The side to move that is not stored comes from the moves of whole blocks.
#[test]
fn the_solver_reads_every_cell_as_whole_tables_have_it() {
    let folders = [mates(), small_tables()].map(|it| Folder::open(it).unwrap());
    for ending in ["KQvKR", "KBBvK", "KNNvK", "KRvKP", "KPvKP", "KPvK"]
        .map(|it| it.parse::<Material>().unwrap())
    {
        let cells = folders
            .each_ref()
            .map(|it| Stored::new(it, ending, Layer::Dtm, 1 << 28).unwrap());
        for side in Color::ALL {
            let layout = cells[0].natural_layout(side);
            for block in 0..layout.block_count() {
                let [found, wanted] = cells.each_ref().map(|cells| {
                    let mut values = [0; _];
                    cells.read_block(side, &layout, block, &mut values).unwrap();
                    values
                });
                assert!(found == wanted, "{layout}, {side:?}, block {block}");
            }
        }
    }
}

#[test]
fn promotions_that_are_answered_by_promotions_report_progress_and_resume() {
    let (tables, scratch) = (Folder::open(mates()).unwrap(), TempDir::new().unwrap());
    let is_searched = |name: &str| {
        let entry = tables.catalog().entry(name.parse().unwrap()).unwrap();
        entry.stream(Layer::Dtm, Color::Black).is_none()
    };
    assert!(
        ["KQvKP", "KRvKP", "KBvKP", "KNvKP"]
            .into_iter()
            .any(is_searched)
    );
    let (ending, path) = ("KPvKP".parse().unwrap(), scratch.path().join("journal"));
    let quick = Folder::open(small_tables()).unwrap().statistics(ending);
    let (expected, shares) = (quick.unwrap().dtm.unwrap(), Mutex::new(Vec::new()));
    let resources = Resources {
        journal: Some(&path),
        // Too little for the four endings of a reply at once.
        cache_bytes: 8 << 20,
        progress: &|share| shares.lock().unwrap().push(share),
        ..Resources::resident()
    };
    let passes = [(); 2].map(|()| {
        let solution = solve(&tables, ending, Layer::Dtm, &resources).unwrap();
        assert_eq!(*solution.depths(), expected);
        let journal = fs::read(&path).unwrap();
        fs::write(&path, &journal[..journal.len() / 5]).unwrap();
        let shares = std::mem::take(&mut *shares.lock().unwrap());
        assert!(shares.is_sorted());
        shares.iter().filter(|&&share| share <= 0.8).count()
    });
    assert!(passes[0] == 8 && (1..8).contains(&passes[1]), "{passes:?}");
}

#[test]
fn larger_endings_come_out_the_same_from_any_mixture_of_codecs() {
    let folder = TempDir::new().unwrap();
    let usual = |name: &str, usual: &Path| {
        let [ours, usual] = [folder.path(), usual].map(|it| fs::read(it.join(name)).unwrap());
        assert!(ours == usual, "{name}");
    };
    copy(&["KQvK", "KPvK", "KRvKN", "KRvKR"], mates(), folder.path());
    copy(&["KNvK", "KBvK", "KQvKR"], small_tables(), folder.path());
    generate(folder.path(), &["KRvK", "--effort", "max"]);
    generate(folder.path(), &["KRvKB"]);
    generate(folder.path(), &["KRvKP", "--layers", "dtm"]);
    usual("KRvKP.ebt", mates());
    assert_eq!(codecs(folder.path(), "KQvK", Layer::Wdl), []);

    generate(folder.path(), &["KPPvK", "--effort", "quick"]);
    usual("KPPvK.ebt", small_tables());
    assert_eq!(
        codecs(folder.path(), "KPvK", Layer::Dtm),
        [Codec::Standalone]
    );
}

#[test]
fn dtm_in_another_codec_gets_the_wdl_that_the_solver_needs_to_read_it() {
    let folder = TempDir::new().unwrap();
    let smaller = small_tables().join("KRvK.ebt");
    run(
        &[
            "repack",
            smaller.to_str().unwrap(),
            "--layers",
            "dtm",
            "--out",
        ],
        folder.path(),
    );
    generate(folder.path(), &["KRvKN", "--layers", "dtm"]);
    let tables = Folder::open(folder.path()).unwrap();
    let layers = ["KRvK", "KNvK", "KRvKN"].map(|it| tables.catalog().layers(it.parse().unwrap()));
    assert_eq!(
        layers,
        [Layers::WDL | Layers::DTM, Layers::DTM, Layers::DTM]
    );
}

#[test]
fn repack_turns_it_into_the_networks_form_and_back() {
    let (folder, back) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    copy(&["KRvKN", "KRvK", "KNvK"], mates(), folder.path());
    generate(
        folder.path(),
        &["KRvKN", "--layers", "wdl", "--effort", "quick"],
    );
    run(&["verify", "--deep"], folder.path());
    run(&["repack", "--effort", "default"], folder.path());
    assert_eq!(codecs(folder.path(), "KRvKN", Layer::Dtm), [Codec::Guided]);
    let ending = "KRvKN".parse().unwrap();
    assert_ranks_as_quick(
        &Folder::open(folder.path()).unwrap(),
        ending,
        Layers::DTM,
        50,
    );

    let out = back.path().to_str().unwrap();
    run(
        &[
            "repack", "--effort", "default", "--layers", "dtm", "--out", out,
        ],
        folder.path(),
    );
    assert_eq!(
        codecs(back.path(), "KRvKN", Layer::Dtm),
        [Codec::Standalone]
    );
    let beside = Folder::open_all(&[back.path(), syzygy_tables()], 1 << 24).unwrap();
    assert_ranks_as_quick(&beside, ending, Layers::DTM, 200);
}

#[test]
fn dtz_of_an_ending_without_our_wdl_stands_alone_too() {
    let folder = TempDir::new().unwrap();
    generate(
        folder.path(),
        &["KRvKP", "KBNvK", "--layers", "dtz", "--effort", "quick"],
    );
    let beside = Folder::open_all(&[folder.path(), small_tables()], 1 << 24).unwrap();
    for ending in ["KRvKP", "KBNvK"] {
        assert_eq!(
            codecs(folder.path(), ending, Layer::Dtz),
            [Codec::Standalone]
        );
        assert_ranks_as_quick(&beside, ending.parse().unwrap(), Layers::DTZ, 200);
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_kernels_or_the_threads() {
    let folder = TempDir::new().unwrap();
    let mut command = endbase();
    command.args([
        "generate",
        "KRvKN",
        "--layers",
        "dtm",
        "--threads",
        "1",
        "--dir",
    ]);
    let made = command
        .arg(folder.path())
        .env("ENDBASE_SIMD", "portable")
        .output()
        .unwrap();
    assert!(made.status.success(), "{made:?}");
    let [plain, usual] = [folder.path(), mates()].map(|it| fs::read(it.join("KRvKN.ebt")).unwrap());
    assert!(plain == usual);
}
