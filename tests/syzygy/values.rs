//! What Syzygy files answer, alone and beside our own.

use endbase::{ErrorKind, Folder, Layers, Position, Tablebase, Wdl};
use testkit::{assert_agrees, small_tables, syzygy_tables, theirs};

use crate::{SYZYGY_ENDINGS, copy_of, run, sample};

#[test]
fn values_are_ours_but_for_rounding_and_the_files_are_ones_that_shakmaty_reads() {
    let tables = Folder::open(syzygy_tables()).unwrap();
    let mut oracle = shakmaty_syzygy::Tablebase::new();
    oracle.add_directory(syzygy_tables()).unwrap();
    let mut rounded = 0;
    for (position, ours) in sample(&SYZYGY_ENDINGS, 2000) {
        let value = tables.probe(&position, Layers::ALL).unwrap();
        assert_agrees(&position, &value, &ours);
        assert_eq!(value.dtm, None);
        rounded += usize::from(value.rounded_dtz.is_some());
        let chess = theirs::position(position.setup()).unwrap();
        assert_eq!(
            oracle.probe_wdl_after_zeroing(&chess).unwrap() as i8,
            ours.wdl as i8
        );
    }
    assert!(rounded > 500, "{rounded}");
}

#[test]
fn the_category_is_absent_exactly_where_rounding_hides_it() {
    let (tables, ours) = (
        Folder::open(syzygy_tables()).unwrap(),
        Folder::open(small_tables()).unwrap(),
    );
    let mut hidden = 0;
    for (position, _) in sample(&["KQvKR", "KRvK"], 100) {
        let Some(dtz) = tables.probe(&position, Layers::DTZ).unwrap().rounded_dtz else {
            continue;
        };
        let edge = 100 - dtz.shortest().unsigned_abs();
        for clock in edge - 1..=edge + 1 {
            let position = position.with_clock(clock);
            let [found, truth] =
                [&tables, &ours].map(|it| it.probe(&position, Layers::DTZ).unwrap().category);
            assert_eq!(found, truth.filter(|_| clock != edge), "{position}");
        }
        hidden += 1;
    }
    assert!(hidden > 30);
}

/// The winner follows Syzygy's ranking, with no ply to spare, against our exact defence.
#[test]
fn the_first_move_never_lets_a_win_slip() {
    let ours = Folder::open(small_tables()).unwrap();
    let dtm = tempfile::tempdir().unwrap();
    let (from, to) = (small_tables().to_str().unwrap(), dtm.path());
    assert!(
        run(
            &[
                "copy", "KQvKR", "KBNvK", "--layers", "dtm", "--from", from, "--to"
            ],
            &[to]
        )
        .0
    );
    let tables = Folder::open_all(&[syzygy_tables(), dtm.path()], 1 << 24).unwrap();
    let wins = sample(&["KQvKR", "KBNvK"], 60)
        .into_iter()
        .filter(|it| it.1.wdl == Wdl::Win);
    for ((start, _), layers) in wins.zip([Layers::DTZ, Layers::ALL].into_iter().cycle()) {
        let value = tables.probe(&start, Layers::DTZ).unwrap();
        let plies = value
            .dtz
            .or(value.rounded_dtz.map(|dtz| dtz.longest()))
            .unwrap();
        let mut position = start.with_clock(100 - plies as u32);
        while !position.is_checkmate() {
            assert!(position.clock() < 100, "{start} with {layers}");
            let moves = match position.turn() == start.turn() {
                true => tables.moves(&position, layers),
                false => ours.moves(&position, Layers::DTZ),
            };
            position = position.play(moves.unwrap()[0].mv).unwrap();
        }
        assert_ne!(position.turn(), start.turn());
    }
}

#[test]
fn the_formats_mix_by_ending_and_by_layer_and_ours_wins() {
    // Captures lead from Syzygy's KQvKR into our KQvK, and from our KRvKN into Syzygy's KRvK.
    let wdl = copy_of(&[
        "KQvKR.rtbw",
        "KRvK.rtbw",
        "KNvK.rtbw",
        "KRvKN.rtbw",
        "KQvK.rtbw",
    ]);
    let dtz = copy_of(&["KQvKR.rtbz", "KRvKN.rtbz", "KQvK.rtbz"]);
    let own = copy_of(&["KQvK.ebt", "KRvKN.ebt"]);
    let from = small_tables().to_str().unwrap();
    assert!(
        run(
            &[
                "copy", "KQvKR", "KRvKN", "--layers", "dtm", "--from", from, "--to"
            ],
            &[own.path()]
        )
        .0
    );
    let tables = Folder::open_all(&[wdl.path(), dtz.path(), own.path()], 1 << 24).unwrap();
    for (position, ours) in sample(&["KQvKR", "KRvKN", "KQvK"], 600) {
        let value = tables.probe(&position, Layers::ALL).unwrap();
        assert_agrees(&position, &value, &ours);
        assert_eq!(value.dtm, ours.dtm);
        if position.material().ending().to_string() != "KQvKR" {
            assert_eq!(value, ours);
        }
    }
    let statistics = Folder::open(wdl.path())
        .unwrap()
        .statistics("KQvKR".parse().unwrap())
        .unwrap();
    assert!(statistics.dtz.is_none() && statistics.dtm.is_none());
}

#[test]
fn a_half_downloaded_set_gives_what_it_has_and_names_the_rest() {
    let folder = copy_of(&[
        "KQvKR.rtbw",
        "KQvKR.rtbz",
        "KQvK.rtbw",
        "KBNvK.rtbw",
        "KRvKN.rtbw",
    ]);
    let resize = |name: &str, lens: &[fn(u64) -> u64]| {
        let file = std::fs::File::options()
            .write(true)
            .open(folder.path().join(name))
            .unwrap();
        let whole = file.metadata().unwrap().len();
        lens.iter()
            .for_each(|len| file.set_len(len(whole)).unwrap());
    };
    resize("KQvKR.rtbz", &[|whole| whole - 64]);
    resize("KRvKN.rtbw", &[|whole| whole / 2, |whole| whole]);
    let tables = Folder::open(folder.path()).unwrap();
    let probe = |fen: &str| tables.probe(&fen.parse::<Position>().unwrap(), Layers::ALL);
    let value = probe("K3r3/8/5k2/Q7/8/8/8/8 w").unwrap();
    assert_eq!((value.wdl, value.dtz_ignoring_rounding()), (Wdl::Win, None));
    let error = probe("8/8/8/4k3/8/8/r7/QK6 b").unwrap_err();
    assert_eq!(
        (error.kind(), error.ending()),
        (ErrorKind::MissingTable, "KRvK".parse().ok())
    );
    let error = probe("8/8/8/4k3/8/n7/8/R3K3 w").unwrap_err();
    assert!(
        error.kind() == ErrorKind::CorruptTable && error.to_string().contains("download"),
        "{error}"
    );
    assert!(tables.skipped()[0].error.to_string().contains("cut short"));
}
