//! Ronald de Man's tables, read by shakmaty-syzygy.

use endbase::{Color, Folder, Layers, Material, Piece, Position, Setup, Square, Tablebase};
use rayon::prelude::*;
use shakmaty::Chess;
use testkit::theirs::position as theirs;

use crate::{reference, tables};

fn syzygy() -> shakmaty_syzygy::Tablebase<Chess> {
    // SAFETY: nothing changes the reference tables while they are mapped.
    #[allow(unsafe_code)]
    let mut syzygy = unsafe { shakmaty_syzygy::Tablebase::with_mmap_filesystem() };
    syzygy.add_directory(reference().join("syzygy")).unwrap();
    syzygy
}

/// Compares a position and, through its double pushes, those with an en passant right.
fn compare_wdl(
    tables: &Folder,
    syzygy: &shakmaty_syzygy::Tablebase<Chess>,
    position: &Position,
    chess: &Chess,
) {
    let expected = syzygy.probe_wdl_after_zeroing(chess).unwrap() as i8;
    assert_eq!(
        tables.probe_wdl(position).unwrap() as i8,
        expected,
        "{position}"
    );
    if position.material().pawn_count() > 1 {
        for (_, after) in position
            .successors()
            .iter()
            .filter(|(_, after)| after.en_passant().is_some())
        {
            compare_wdl(tables, syzygy, after, &theirs(after.setup()).unwrap());
        }
    }
}

/// Every placement up to symmetry, or one in `ENDBASE_ONE_IN` of them.
#[test]
#[ignore = "needs ENDBASE_REFERENCE"]
fn every_position_of_three_and_four_pieces_has_syzygys_wdl() {
    let (tables, syzygy) = (tables(), syzygy());
    let one_in = std::env::var("ENDBASE_ONE_IN").map_or(1, |text| text.parse().unwrap());
    let mut total = 0;
    for ending in Material::all_up_to(4) {
        let pieces: Vec<Piece> = ending.pieces().collect();
        let is_canonical =
            |king: &usize| king % 8 < 4 && (ending.pawn_count() > 0 || king / 8 <= king % 8);
        let kings: Vec<usize> = (0..64).filter(is_canonical).collect();
        let compared = kings.par_iter().map(|king| {
            let numbers = (0..2 << (6 * (pieces.len() - 1)))
                .step_by(one_in)
                .map(|rest: usize| rest << 6 | king);
            let legal = numbers.filter(|number| {
                let mut setup = Setup::new(Color::index(number >> (6 * pieces.len())));
                for (at, &piece) in pieces.iter().enumerate() {
                    setup.put(piece, Square::index(number >> (6 * at) & 63));
                }
                if (setup.by_color[0] | setup.by_color[1]).count_ones() as usize != pieces.len() {
                    return false;
                }
                let (position, chess) = (Position::try_from(setup).ok(), theirs(&setup));
                assert_eq!(position.is_some(), chess.is_some(), "{setup:?}");
                position
                    .zip(chess)
                    .inspect(|(position, chess)| compare_wdl(&tables, &syzygy, position, chess))
                    .is_some()
            });
            legal.count()
        });
        total += compared.sum::<usize>();
    }
    println!("{total} positions agree");
    assert!(total > 100_000_000 / one_in);
}

#[test]
#[ignore = "needs ENDBASE_REFERENCE"]
fn random_positions_in_both_colours_have_syzygys_wdl_and_dtz() {
    let (tables, syzygy) = (tables(), syzygy());
    let mut random = fastrand::Rng::with_seed(5);
    let mut compared = 0;
    for ending in tables
        .endings()
        .unwrap()
        .into_iter()
        .map(|info| info.ending)
        .filter(|ending| reference().join(format!("syzygy/{ending}.rtbz")).exists())
    {
        for material in [ending, ending.flipped()].repeat(150) {
            let position = testkit::random_position(material, &mut random);
            let chess = theirs(position.setup()).unwrap();
            let Ok(dtz) = syzygy.probe_dtz(&chess) else {
                continue;
            };
            compare_wdl(&tables, &syzygy, &position, &chess);
            let ours = tables.probe(&position, Layers::DTZ).unwrap().dtz.unwrap();
            // Syzygy's DTZ may be one ply short, and is -1 for a checkmated side.
            let short = if position.is_checkmate() {
                0
            } else {
                dtz.ignore_rounding().0
            };
            let allowed = [short, short + short.signum()];
            assert!(
                allowed.contains(&ours),
                "{position}: {ours} against {dtz:?}"
            );
            compared += 1;
        }
    }
    assert!(compared >= 35 * 300);
}
