//! Whole stages against tables that the solver cannot see.

use std::path::PathBuf;
use std::sync::Arc;

use endbase_core::chess::squares_of;
use endbase_core::{Color, Layers, Material, Piece, Position, Setup, Square, Tablebase, Wdl};
use endbase_folder::Folder;
use endbase_generate::reach::{Goal, Settings, Solver};
use rayon::prelude::*;
use testkit::{random_position, small_tables, syzygy_tables};

use crate::support::{ALL, Bench, open, position};

/// How many of the compared positions were of the rarer kinds.
#[derive(Debug, Default)]
struct Seen {
    positions: u64,
    en_passant: u64,
    cursed: u64,
}

impl Seen {
    fn and(self, other: Self) -> Self {
        Self {
            positions: self.positions + other.positions,
            en_passant: self.en_passant + other.en_passant,
            cursed: self.cursed + other.cursed,
        }
    }
}

/// Compares one in so many of the positions with the pawns and pieces of `sample`.
fn compare_stage(solver: &Solver, truth: &Folder, sample: &Position, one_in: usize) -> Seen {
    let (pawns, others): (Vec<_>, Vec<_>) = sample.pieces().partition(|it| it.0.is_pawn());
    let placements = (0..2usize << (6 * others.len())).into_par_iter();
    let seen = placements.step_by(one_in).map(|number| {
        let (mut setup, mut seen) = (Setup::new(Color::index(number & 1)), Seen::default());
        let square = |at: usize| Square::index(number >> (1 + 6 * at) & 63);
        let placed = (others.iter().enumerate()).map(|(at, &(piece, _))| (piece, square(at)));
        let mut occupied = 0u64;
        for (piece, square) in placed.chain(pawns.iter().copied()) {
            occupied |= 1 << square as u8;
            setup.put(piece, square);
        }
        if occupied.count_ones() as usize != sample.piece_count() {
            return seen;
        }
        let pushed = sample.board(Piece::new(!setup.turn, endbase_core::Role::Pawn));
        let passed = squares_of(pushed).map(|at| Square::index(usize::from(at ^ 8)));
        for en_passant in passed.map(Some).chain([None]) {
            let position = Position::try_from(Setup {
                en_passant,
                ..setup
            });
            let Some(position) = position.ok().filter(|it| it.en_passant() == en_passant) else {
                continue;
            };
            let expected = truth.probe(&position, Layers::ALL).unwrap();
            let found = solver.probe(&position, expected.layers()).unwrap();
            match expected.rounded_dtz {
                Some(_) => testkit::assert_agrees(&position, &expected, &found),
                None => assert_eq!(found, expected, "{position}"),
            }
            seen.positions += 1;
            seen.en_passant += u64::from(en_passant.is_some());
            seen.cursed += u64::from(matches!(found.wdl, Wdl::CursedWin | Wdl::BlessedLoss));
        }
        seen
    });
    seen.reduce(Seen::default, Seen::and)
}

/// With pawns on neighbouring files, one of which has just been pushed or is about to be.
const EN_PASSANT: [&str; 3] = [
    "8/8/7k/8/1pP5/7K/8/8 b - c3",
    "8/8/7k/8/1p6/7K/2P5/8 w",
    "8/2p5/7k/1P6/8/7K/8/8 b",
];

#[test]
fn stages_that_are_solved_from_nothing_agree_with_the_tables() {
    let (bench, truth) = (Bench::bare(), open(small_tables()));
    let (mut random, mut seen) = (fastrand::Rng::with_seed(29), Seen::default());
    let endings = ["KPvKP", "KPvKP", "KPPvK", "KPvK", "KRvK"].map(|it| it.parse().unwrap());
    let colourings = endings
        .into_iter()
        .flat_map(|it: Material| [it, it.flipped()]);
    let samples = colourings.map(|material| random_position(material, &mut random));
    for sample in samples.chain(EN_PASSANT.map(position)) {
        bench.solve(&sample, ALL);
        let one_in = if sample.material().pawn_count() == 2 {
            1
        } else {
            13
        };
        seen = seen.and(compare_stage(&bench.solver, &truth, &sample, one_in));
        let [found, expected] = [&bench.solver as &dyn Tablebase, &*truth];
        assert_eq!(
            found.moves(&sample, Layers::ALL),
            expected.moves(&sample, Layers::ALL)
        );
    }
    assert!(
        seen.positions > 100_000 && seen.en_passant > 2_000,
        "{seen:?}"
    );
    // These were never asked for, but can be reached.
    for fen in ["8/1Q6/7k/8/8/7K/8/1r6 w", "8/8/7k/8/8/1p5K/8/2R5 w"] {
        compare_stage(&bench.solver, &truth, &position(fen), 1009);
    }
}

/// The files in `folder` for which `keeps` holds.
fn only(folder: &std::path::Path, keeps: impl Fn(Material) -> bool) -> Arc<Folder> {
    let kept = Folder::open_fixed(&[folder], 64 << 20, |file| keeps(file.ending()));
    Arc::new(kept.unwrap())
}

#[test]
fn exits_come_from_our_tables_by_blocks_and_by_probes() {
    let (sample, truth) = (position(EN_PASSANT[1]), open(small_tables()));
    let others = only(small_tables(), |ending| ending != sample.material());
    let by_blocks = Bench::beside(others.clone());
    let mut by_probes = Bench::bare();
    by_probes.solver = Solver::new(Some(others), Settings::at(by_probes.cache.path()));
    by_blocks.solve(&sample, ALL);
    compare_stage(&by_blocks.solver, &truth, &sample, 1);
    by_probes.solve(&sample, Goal::Layers(Layers::WDL | Layers::DTZ));
    assert_eq!(
        by_probes.solver.moves(&sample, Layers::DTZ),
        truth.moves(&sample, Layers::DTZ)
    );
    for file in [by_blocks.files(), by_probes.files()].concat() {
        assert!(
            file.to_string_lossy().contains("KPvKP"),
            "{}",
            file.display()
        );
    }
}

#[test]
fn exits_come_from_syzygy_files_and_dtm_is_added_to_them() {
    let (bench, truth) = (Bench::beside(open(syzygy_tables())), open(small_tables()));
    let sample = position("8/8/7k/8/8/1p5K/8/2R5 w");
    bench.solve(&sample, Goal::Layers(Layers::WDL));
    let is_solved = |ending| (bench.files().iter()).any(|it| it.to_string_lossy().contains(ending));
    assert!(is_solved("KRvKB") && !is_solved("KQvKR") && !is_solved("KPvK-"));
    bench.solve(&sample, ALL);
    compare_stage(&bench.solver, &truth, &sample, 7);
    let browne = position("K3r3/8/5k2/Q7/8/8/8/8 w");
    assert_eq!(
        bench.solver.probe(&browne, Layers::ALL).unwrap().dtm,
        Some(69)
    );
    let moves = bench.solver.moves(&browne, Layers::ALL).unwrap();
    assert_eq!(moves[0].value.dtm, Some(69));
}

fn number(variable: &str, default: usize) -> usize {
    std::env::var(variable).map_or(default, |text| text.parse().unwrap())
}

/// A stage of one of `endings`, each about as likely as any other.
fn random_stage(endings: &[Material], random: &mut fastrand::Rng) -> Position {
    let weight = |ending: &Material| 8usize.pow(ending.pawn_count() as u32);
    let weighted = endings
        .iter()
        .flat_map(|it| std::iter::repeat_n(*it, weight(it)));
    let ending = random.choice(Vec::from_iter(weighted)).unwrap();
    random_position(
        if random.bool() {
            ending
        } else {
            ending.flipped()
        },
        random,
    )
}

#[test]
#[ignore = "needs ENDBASE_TABLES, and takes long"]
fn random_stages_agree_with_the_hidden_tables() {
    let folder = PathBuf::from(std::env::var_os("ENDBASE_TABLES").expect("ENDBASE_TABLES"));
    let truth = open(&folder);
    let pieces = truth.max_pieces();
    let endings = truth.endings().unwrap().into_iter().map(|info| info.ending);
    // Without pawns a stage is a whole ending, which takes hours to probe.
    let is_wanted = |it: &Material| it.piece_count() == pieces && it.pawn_count() > 0;
    let endings = match std::env::var("ENDBASE_ENDING") {
        Ok(name) => vec![name.parse().unwrap()],
        Err(_) => Vec::from_iter(endings.filter(is_wanted)),
    };
    let exits = std::env::var_os("ENDBASE_EXITS").map_or(folder, PathBuf::from);
    let smaller = only(&exits, |ending| ending.piece_count() < pieces);
    let bench = Bench::with(Some(smaller), |settings| settings.cache_bytes = u64::MAX);
    let (mut random, mut seen) = (fastrand::Rng::with_seed(29), Seen::default());
    let (stages, one_in) = (number("ENDBASE_STAGES", 300), number("ENDBASE_ONE_IN", 1));
    for done in 1..=stages {
        let sample = random_stage(&endings, &mut random);
        let layers = truth.probe(&sample, Layers::ALL).unwrap().layers();
        bench.solve(&sample, Goal::Layers(layers));
        seen = seen.and(compare_stage(&bench.solver, &truth, &sample, one_in));
        println!("{done} stages of {pieces} pieces: {seen:?}");
    }
    assert!(seen.positions > 0);
}
