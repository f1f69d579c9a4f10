//! Our reader of Syzygy files against our own tables. The two share the rules of chess alone.

use endbase::{Color, Folder, Layers, Material, Piece, Position, Setup, Square, Tablebase, Wdl};
use rayon::prelude::*;

use crate::{common, reference, tables};

/// The reference's files, and those in `ENDBASE_SYZYGY`.
fn syzygy() -> Folder {
    let more = std::env::var_os("ENDBASE_SYZYGY").map(Into::into);
    let roots: Vec<_> = [reference().join("syzygy")]
        .into_iter()
        .chain(more)
        .collect();
    let tables = Folder::open_all(&roots, 1 << 30).unwrap();
    assert!(tables.skipped().is_empty(), "{:?}", tables.skipped());
    tables
}

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// Positions, and among them those with DTZ, en passant, and a cursed or blessed result.
type Counts = [usize; 4];

fn sum(a: Counts, b: Counts) -> Counts {
    std::array::from_fn(|at| a[at] + b[at])
}

/// Compares a position and, through its double pushes, those with an en passant right.
fn compare(ours: &Folder, syzygy: &Folder, position: &Position, layers: Layers) -> Counts {
    let [found, truth] = [syzygy, ours].map(|tables| tables.probe(position, layers).unwrap());
    common::assert_agrees(position, &found, &truth);
    let is_spoiled = matches!(truth.wdl, Wdl::CursedWin | Wdl::BlessedLoss);
    let own = [
        true,
        truth.dtz.is_some(),
        position.en_passant().is_some(),
        is_spoiled,
    ]
    .map(usize::from);
    let pushes = (position.material().pawn_count() > 1).then(|| position.successors());
    let pushes = pushes
        .iter()
        .flatten()
        .filter(|(_, after)| after.en_passant().is_some());
    pushes
        .map(|(_, after)| compare(ours, syzygy, after, Layers::DTZ))
        .fold(own, sum)
}

/// Every placement up to symmetry, or one in `ENDBASE_ONE_IN` of them. DTZ is compared for one in
/// `ENDBASE_DTZ_ONE_IN` of those.
#[test]
#[ignore = "needs ENDBASE_REFERENCE"]
fn syzygy_files_agree_on_every_position_of_three_and_four_pieces() {
    let (ours, syzygy) = (tables(), syzygy());
    let (one_in, dtz_one_in) = (
        setting("ENDBASE_ONE_IN", 1),
        setting("ENDBASE_DTZ_ONE_IN", 101),
    );
    let mut total = Counts::default();
    for ending in Material::all_up_to(4) {
        let pieces: Vec<Piece> = ending.pieces().collect();
        let is_canonical =
            |king: &usize| king % 8 < 4 && (ending.pawn_count() > 0 || king / 8 <= king % 8);
        let kings: Vec<usize> = (0..64).filter(is_canonical).collect();
        let counts = kings.par_iter().map(|king| {
            let numbers = (0..2 << (6 * (pieces.len() - 1))).step_by(one_in);
            let legal = numbers.filter_map(|rest: usize| {
                let number = rest << 6 | king;
                let mut setup = Setup::new(Color::index(number >> (6 * pieces.len())));
                for (at, &piece) in pieces.iter().enumerate() {
                    setup.put(piece, Square::index(number >> (6 * at) & 63));
                }
                Position::try_from(setup)
                    .ok()
                    .filter(|it| it.piece_count() == pieces.len())
            });
            let layers = (0..).map(|at| {
                if at % dtz_one_in == 0 {
                    Layers::DTZ
                } else {
                    Layers::WDL
                }
            });
            let counts = legal
                .zip(layers)
                .map(|(it, layers)| compare(&ours, &syzygy, &it, layers));
            counts.fold(Counts::default(), sum)
        });
        total = sum(total, counts.reduce(Counts::default, sum));
    }
    println!("positions, with DTZ, en passant, spoiled: {total:?}");
    assert!(total[0] > 100_000_000 / one_in && total[2] > 0);
}

/// `ENDBASE_POSITIONS` of each larger ending that both have, in both colours.
#[test]
#[ignore = "needs ENDBASE_REFERENCE"]
fn syzygy_files_agree_on_random_positions_of_larger_endings() {
    let (ours, syzygy) = (tables(), syzygy());
    let count = setting("ENDBASE_POSITIONS", 20_000);
    let only = std::env::var("ENDBASE_ENDING").ok();
    let is_wanted = |ending: &Material| {
        ending.piece_count() > 4
            && ours.catalog().entry(*ending).is_some()
            && only.as_ref().is_none_or(|it| *it == ending.to_string())
    };
    let endings: Vec<_> = syzygy
        .endings()
        .unwrap()
        .iter()
        .map(|it| it.ending)
        .filter(is_wanted)
        .collect();
    if endings.is_empty() {
        println!("skipped: ENDBASE_TABLES has none of the larger endings");
    }
    for ending in endings {
        let counts = (0..count).into_par_iter().map(|seed| {
            let material = [ending, ending.flipped()][seed % 2];
            let position =
                common::random_position(material, &mut fastrand::Rng::with_seed(seed as u64));
            compare(&ours, &syzygy, &position, Layers::DTZ)
        });
        let counts = counts.reduce(Counts::default, sum);
        println!("{ending}: positions, with DTZ, en passant, spoiled: {counts:?}");
        assert!(counts[1] >= count);
    }
}

#[test]
#[ignore = "needs ENDBASE_REFERENCE"]
fn syzygy_files_match_their_checksums() {
    let syzygy = syzygy();
    for file in syzygy.opened() {
        let sealing = endbase::format::syzygy::Sealing::open(&file.path).unwrap();
        assert_eq!(sealing.faults(None, |_| {}), [], "{}", file.path.display());
    }
    assert!(syzygy.opened().count() >= 70);
}
